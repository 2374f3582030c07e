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
    /** Whether Tab is kept from moving the focus to a control of the page, which would then take the game's keys. */
    public keepsFocus = false;
    private readonly _window: Nullable<Window>;
    /**
     * The time until each held button repeats, by gamepad and command. Other players' gamepads are in it too,
     * so that a button which is down as its gamepad changes hands is not a press.
     */
    private _held = new Map<string, number>();
    /** What the player used last. */
    private _device: "keys" | "gamepad" | "touch";

    /** `_getBindings` is asked at each use, since players come and go while a menu is open. */
    public constructor(
        engine: AbstractEngine,
        private readonly _getBindings: () => IBindings,
        private readonly _onCommand: (command: MenuCommand) => void,
    ) {
        this._window = engine.getHostWindow();
        this._device = this._window?.matchMedia("(pointer: coarse)").matches ? "touch" : "keys";
        listening.push(this);
        this._releasePointer();
        // In the capture phase the key that opened the menu has passed, and the key that closes it can be stopped
        // before the game's own listener opens the menu again.
        this._window?.addEventListener("keydown", this._onKeyDown, true);
        // Likewise the button that opened it counts only after its release.
        this._readPads().forEach(({ id }) => this._held.set(id, Infinity));
    }

    /** The key to name in a hint, on the device that was used last; undefined on a touch screen. */
    public codeOf(command: "confirm" | "back"): string | undefined {
        const button = command === "confirm" ? "GamepadA" : "GamepadB";
        return { keys: this._getBindings().keys[command][0] ?? button, gamepad: button, touch: undefined }[
            this._device
        ];
    }

    /** Reads the gamepads; call it once a frame. */
    public poll(elapsedMs: number): void {
        // A game may lock it again at each click on its canvas.
        this._releasePointer();
        const before = this._held;
        this._held = new Map();
        for (const { id, pad, command } of this._readPads()) {
            const waitMs = before.get(id);
            if (waitMs !== undefined && waitMs > elapsedMs) {
                this._held.set(id, waitMs - elapsedMs);
                continue;
            }
            this._held.set(id, !repeats(command) ? Infinity : waitMs === undefined ? FirstRepeatMs : RepeatMs);
            if (listening.findLast((input) => input._getBindings().takes(pad)) === this) {
                this._device = "gamepad";
                this._onCommand(command);
            }
        }
    }

    public dispose(): void {
        this._window?.removeEventListener("keydown", this._onKeyDown, true);
        listening.splice(0, listening.length, ...listening.filter((input) => input !== this));
    }

    /** A locked pointer cannot reach a menu. */
    private _releasePointer(): void {
        if (this._window?.document.pointerLockElement) {
            this._window.document.exitPointerLock();
        }
    }

    /** The commands that are held down on any gamepad. */
    private _readPads(): { id: string; pad: Gamepad; command: MenuCommand }[] {
        let pads: Gamepad[] = [];
        try {
            pads = [...(this._window?.navigator.getGamepads() ?? [])].filter((pad) => pad !== null);
        } catch {
            // A frame whose permissions policy forbids gamepads throws, and some insecure pages lack the function.
        }
        return pads.flatMap((pad) =>
            menuCommands
                .filter((command) => isDown(pad, command))
                .map((command) => ({ id: `${pad.index} ${command}`, pad, command })),
        );
    }

    private _commandOf(code: string): MenuCommand | undefined {
        const { keys } = this._getBindings();
        return menuCommands.find((command) => keys[command].includes(code));
    }

    private readonly _onKeyDown = (event: KeyboardEvent): void => {
        const command = this._commandOf(event.code);
        const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
        const isOwn = listening.findLast((input) => input._commandOf(event.code)) === this;
        if (command && isOwn && !isShortcut && !isForPage(event)) {
            event.preventDefault();
            event.stopImmediatePropagation();
            if (!event.repeat || repeats(command)) {
                this._device = "keys";
                this._onCommand(command);
            }
        } else if (this.keepsFocus && event.code === "Tab" && !isShortcut && !isForPage(event)) {
            event.preventDefault();
        }
    };
}

function isDown(pad: Gamepad, command: MenuCommand): boolean {
    const [axis, side] = padAxes[command] ?? [0, 0];
    return pad.buttons[padButtons[command]]?.pressed || pad.axes[axis] * side > StickThreshold;
}

/** Whether the key is for a field of the page, such as a chat box, or for a dialog. */
function isForPage(event: KeyboardEvent): boolean {
    const [target] = event.composedPath() as Partial<HTMLElement>[];
    return target.matches?.(":read-write, select, dialog:modal, dialog:modal *, [popover][role=dialog] *") ?? false;
}
