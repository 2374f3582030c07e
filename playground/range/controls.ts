// The keys, and the buttons that stand in for them on a touch screen. Each button names its key in `data-key`.
import type { IInput } from "./duel.js";

const GameKeys = ["KeyA", "KeyD", "KeyS", "Space"];

export class Controls {
    public isPaused = false;
    private _hasPlayed = false;
    private readonly _held = new Set<string>();
    /** Pressed since the last tick, so that a tap that is shorter than a tick still counts. */
    private readonly _tapped = new Set<string>();

    public constructor(private readonly _pauseButton: HTMLElement) {
        // On the window, so that they work wherever the focus is.
        addEventListener("keydown", (event) => {
            if (event.ctrlKey || event.metaKey || event.altKey) {
                return;
            }
            if (event.code === "KeyP" && !event.repeat) {
                this._togglePause();
            } else if (GameKeys.includes(event.code)) {
                event.preventDefault();
                this._press(event.code);
            }
        });
        addEventListener("keyup", (event) => {
            // Or Space would also click the button that has the focus.
            if (this._held.delete(event.code)) {
                event.preventDefault();
            }
        });
        addEventListener("blur", () => this._held.clear());

        _pauseButton.addEventListener("click", () => this._togglePause());
        for (const button of document.querySelectorAll<HTMLElement>("[data-key]")) {
            const key = button.dataset.key!;
            button.addEventListener("pointerdown", ({ pointerId }) => {
                button.setPointerCapture(pointerId);
                this._press(key);
            });
            button.addEventListener("lostpointercapture", () => this._held.delete(key));
            button.addEventListener("contextmenu", (event) => event.preventDefault());
        }
    }

    /** The input for the next tick, or undefined until the player has pressed something. */
    public read(): IInput | undefined {
        const isDown = (key: string) => this._held.has(key) || this._tapped.has(key);
        const move = Number(isDown("KeyD")) - Number(isDown("KeyA"));
        const input = { move, fire: isDown("Space"), shield: isDown("KeyS") };
        this._tapped.clear();
        return this._hasPlayed ? input : undefined;
    }

    private _press(key: string): void {
        this._held.add(key);
        this._tapped.add(key);
        this._hasPlayed = true;
    }

    private _togglePause(): void {
        this.isPaused = !this.isPaused;
        this._pauseButton.setAttribute("aria-pressed", String(this.isPaused));
    }
}
