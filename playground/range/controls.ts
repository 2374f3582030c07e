// The keys, a gamepad, and the buttons that stand in for the keys on a touch screen. Each names its key in `data-key`.
import type { IInput } from "./game.js";

const GameKeys = ["KeyW", "KeyA", "KeyS", "KeyD", "Space"];
/** A stick that is pushed less than this is at rest. */
const DeadZone = 0.15;

export class Controls {
    private _hasPlayed = false;
    private readonly _held = new Set<string>();
    /** Pressed since the last tick, so that a tap that is shorter than a tick still counts. */
    private readonly _tapped = new Set<string>();

    public constructor() {
        // On the window, so that they work wherever the focus is.
        addEventListener("keydown", (event) => {
            if (event.ctrlKey || event.metaKey || event.altKey) {
                return;
            }
            if (GameKeys.includes(event.code)) {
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
        const pad = navigator.getGamepads?.().find(Boolean);
        const [x = 0, y = 0] = pad?.axes.map((value) => (Math.abs(value) < DeadZone ? 0 : value)) ?? [];
        const input = {
            steer: x || Number(isDown("KeyD")) - Number(isDown("KeyA")),
            drive: -y || Number(isDown("KeyW")) - Number(isDown("KeyS")),
            fire: isDown("Space") || Boolean(pad?.buttons[0]?.pressed),
        };
        this._hasPlayed ||= Boolean(input.steer || input.drive || input.fire);
        this._tapped.clear();
        return this._hasPlayed ? input : undefined;
    }

    private _press(key: string): void {
        this._held.add(key);
        this._tapped.add(key);
    }
}
