import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { type IBindings, type MenuCommand, menuCommands } from "./controls.js";

/** Buttons of the standard gamepad mapping. */
const padButtons: Record<MenuCommand, number> = { confirm: 0, back: 1, up: 12, down: 13, left: 14, right: 15 };
/** The left stick's axis and side for each direction. */
const padAxes: Partial<Record<MenuCommand, number[]>> = { up: [1, -1], down: [1, 1], left: [0, -1], right: [0, 1] };
const StickThreshold = 0.6;
const [FirstRepeatMs, RepeatMs] = [450, 120];

/** Every input that is listening. Where several share a key or a gamepad, the latest alone hears it. */
const listening: MenuInput[] = [];

const repeats = (command: MenuCommand): boolean => command in padAxes;

/** Turns one player's keys and gamepad into menu commands, until disposed. */
export class MenuInput {
    private readonly _window: Nullable<Window>;
    /** For each command that a gamepad holds down: the time left until it repeats. */
    private readonly _held = new Map<MenuCommand, number>();
    private _isOnGamepad: boolean;

    public constructor(
        engine: AbstractEngine,
        private readonly _bindings: IBindings,
        private readonly _onCommand: (command: MenuCommand) => void,
    ) {
        this._window = engine.getHostWindow();
        this._isOnGamepad = _bindings.keys.confirm.length === 0;
        listening.push(this);
        // In the capture phase the key that opened the menu has passed, and the key that closes it can be stopped
        // before the game's own listener opens the menu again.
        this._window?.addEventListener("keydown", this._onKeyDown, true);
        // Likewise the button that opened it counts only after its release.
        const pads = this._pads();
        menuCommands.filter((command) => isDown(pads, command)).forEach((command) => this._held.set(command, Infinity));
    }

    /** The key to name in a hint, on the device that was used last. */
    public codeOf(command: "confirm" | "back"): string {
        const button = command === "confirm" ? "GamepadA" : "GamepadB";
        return this._isOnGamepad ? button : (this._bindings.keys[command][0] ?? button);
    }

    /** Reads the gamepads; call it once a frame. */
    public poll(elapsedMs: number): void {
        const pads = this._pads();
        const ownPads = pads.filter((pad) => listening.findLast((input) => input._takes(pad)) === this);
        for (const command of menuCommands) {
            const waitMs = this._held.get(command);
            if (!isDown(pads, command)) {
                this._held.delete(command);
            } else if (waitMs !== undefined && waitMs > elapsedMs) {
                this._held.set(command, waitMs - elapsedMs);
            } else {
                this._held.set(command, !repeats(command) ? Infinity : waitMs === undefined ? FirstRepeatMs : RepeatMs);
                if (isDown(ownPads, command) && listening.includes(this)) {
                    this._isOnGamepad = true;
                    this._onCommand(command);
                }
            }
        }
    }

    public dispose(): void {
        this._window?.removeEventListener("keydown", this._onKeyDown, true);
        listening.splice(0, listening.length, ...listening.filter((input) => input !== this));
    }

    private _takes({ index }: Gamepad): boolean {
        return this._bindings.gamepad === "any" || this._bindings.gamepad === index;
    }

    private _pads(): Gamepad[] {
        try {
            const pads = this._window?.navigator.getGamepads() ?? [];
            return [...pads].filter((pad): pad is Gamepad => pad !== null && this._takes(pad));
        } catch {
            // A frame whose permissions policy forbids gamepads throws, and some insecure pages lack the function.
            return [];
        }
    }

    private _commandOf(code: string): MenuCommand | undefined {
        return menuCommands.find((command) => this._bindings.keys[command].includes(code));
    }

    private readonly _onKeyDown = (event: KeyboardEvent): void => {
        const command = this._commandOf(event.code);
        const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
        const isOwn = listening.findLast((input) => input._commandOf(event.code)) === this;
        if (command && isOwn && !isShortcut && !isForPage(event)) {
            event.preventDefault();
            event.stopImmediatePropagation();
            if (!event.repeat || repeats(command)) {
                this._isOnGamepad = false;
                this._onCommand(command);
            }
        }
    };
}

function isDown(pads: readonly Gamepad[], command: MenuCommand): boolean {
    const [axis, side] = padAxes[command] ?? [0, 0];
    return pads.some((pad) => pad.buttons[padButtons[command]]?.pressed || pad.axes[axis] * side > StickThreshold);
}

/** Whether the key is being typed into a field of the page, such as a chat box. */
function isForPage(event: KeyboardEvent): boolean {
    const [target] = event.composedPath() as Partial<HTMLElement>[];
    return target.matches?.(":read-write, select") ?? false;
}
