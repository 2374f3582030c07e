import type { IDisposable, Scene } from "@babylonjs/core/scene.js";

/** Tells when the player uses the page, so that a tab which is left open can be told from one that is played. */
export class PlayerInput implements IDisposable {
    private readonly _window = globalThis.window as Window | undefined;
    private readonly _listening = new AbortController();

    public constructor(onInput: () => void) {
        const listener = (event: Event): void => {
            const { ctrlKey, metaKey, altKey, key } = event as KeyboardEvent;
            // The keys that close, reload or leave a tab are no play.
            if (!(ctrlKey || metaKey || altKey || key === "F5")) {
                onInput();
            }
        };
        for (const type of ["keydown", "pointerdown"]) {
            this._window?.addEventListener?.(type, listener, { capture: true, signal: this._listening.signal });
        }
    }

    /** False where a game can be played without such events: outside a page, in a headset, or with a gamepad. */
    public isHeard(scene: Scene): boolean {
        if (!this._window || scene.activeCamera?.getClassName() === "WebXRCamera") {
            return false;
        }
        try {
            return !this._window.navigator.getGamepads().some(Boolean);
        } catch {
            // A page that may not use gamepads has none.
            return true;
        }
    }

    public dispose(): void {
        this._listening.abort();
    }
}
