import type { TargetCamera } from "@babylonjs/core/Cameras/targetCamera.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";

/** A stick, or a part of a headset's rotation, that moves less than this is drifting. */
const MinMove = 0.15;

/** Tells when the player uses the page, so that a tab which is left open can be told from one that is played. */
export class PlayerInput implements IDisposable {
    private readonly _window = globalThis.window as Window | undefined;
    private readonly _listening = new AbortController();
    /** The gamepads' and the headset's values at their last move. */
    private _values: number[] = [];

    public constructor(private readonly _onInput: () => void) {
        const listener = (event: Event): void => {
            const { ctrlKey, metaKey, altKey, key } = event as KeyboardEvent;
            // The keys that close, reload or leave a tab are no play.
            if (!(ctrlKey || metaKey || altKey || key === "F5")) {
                _onInput();
            }
        };
        for (const type of ["keydown", "pointerdown"]) {
            this._window?.addEventListener?.(type, listener, { capture: true, signal: this._listening.signal });
        }
    }

    /** Reads gamepads and a headset, which send no events. Outside a page, every frame counts as played. */
    public poll({ activeCamera }: Scene): void {
        if (!this._window) {
            return this._onInput();
        }
        const isHeadset = activeCamera?.getClassName() === "WebXRCamera";
        const values: number[] = isHeadset ? (activeCamera as TargetCamera).rotationQuaternion!.asArray() : [];
        try {
            for (const pad of this._window.navigator.getGamepads()) {
                values.push(...(pad?.axes ?? []), ...(pad?.buttons ?? []).map(({ value }) => value));
            }
        } catch {
            // A page that may not use gamepads has none.
        }
        if (values.length !== this._values.length) {
            // A gamepad has come or gone.
            this._values = values;
        } else if (values.some((value, index) => Math.abs(value - this._values[index]) > MinMove)) {
            this._values = values;
            this._onInput();
        }
    }

    public dispose(): void {
        this._listening.abort();
    }
}
