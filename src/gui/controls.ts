import { check, checkChoice, checkInteger } from "../common/checks.js";

/** What a key or a gamepad button asks of a menu. */
export type MenuCommand = "up" | "down" | "left" | "right" | "confirm" | "back";

/** Which keys and which gamepad drive one player's menu. */
export interface IMenuControls {
    /**
     * `KeyboardEvent.code` values; a command that is left out keeps its default, and `[]` gives it no key.
     * The first of several local players has WASD, Space and Escape, the second the arrows, Enter and Backspace,
     * and later ones no keys. A lone player has both sets.
     */
    keys?: Partial<Record<MenuCommand, readonly string[]>>;
    /**
     * A `Gamepad.index`. Default: the player's place among several local players, from 0; for a lone one "any".
     * A device without the standard mapping, such as a wheel or a throttle, is read only when its index is given here.
     */
    gamepad?: number | "any" | "none";
}

/** Controls with their defaults filled in. */
export interface IBindings {
    keys: Record<MenuCommand, readonly string[]>;
    takes(pad: Gamepad): boolean;
}

export const menuCommands: readonly MenuCommand[] = ["up", "down", "left", "right", "confirm", "back"];

/** Each command's keys for the first and for the second player. */
const defaultKeys: Record<MenuCommand, string[][]> = {
    up: [["KeyW"], ["ArrowUp"]],
    down: [["KeyS"], ["ArrowDown"]],
    left: [["KeyA"], ["ArrowLeft"]],
    right: [["KeyD"], ["ArrowRight"]],
    confirm: [["Space"], ["Enter", "NumpadEnter"]],
    back: [["Escape"], ["Backspace"]],
};

/** Throws for controls that could not be bound. */
export function checkControls(controls: IMenuControls = {}): IMenuControls {
    for (const [command, codes = []] of Object.entries(controls.keys ?? {})) {
        checkChoice("A key of controls.keys", command, menuCommands);
        const isList = Array.isArray(codes) && codes.every((code) => typeof code === "string");
        check(isList, `controls.keys.${command}`, 'a list of key codes, such as ["KeyW"]', codes);
    }
    if (typeof controls.gamepad === "number") {
        checkInteger("controls.gamepad", controls.gamepad);
    } else {
        checkChoice("controls.gamepad", controls.gamepad ?? "any", ["any", "none"]);
    }
    return controls;
}

/** The bindings of the player at `index` among `count` who share this machine. */
export function bind(index: number, count: number, controls: IMenuControls = {}): IBindings {
    const isAlone = count <= 1;
    const keysOf = (command: MenuCommand): readonly string[] =>
        controls.keys?.[command] ?? (isAlone ? defaultKeys[command].flat() : (defaultKeys[command][index] ?? []));
    const gamepad = controls.gamepad ?? (isAlone ? "any" : index);
    return {
        keys: Object.fromEntries(menuCommands.map((command) => [command, keysOf(command)])) as IBindings["keys"],
        // Without a mapping, an axis may be a pedal that rests at one end, and a button a switch that stays on.
        takes: (pad) =>
            pad.index === controls.gamepad || (pad.mapping !== "" && (gamepad === "any" || gamepad === pad.index)),
    };
}

/** How a hint writes a `KeyboardEvent.code`, or "GamepadA" and "GamepadB". */
export function defaultKeyName(code: string): string {
    return code === "Escape" ? "Esc" : code.replace(/^(Key|Digit)/, "").replace(/^Gamepad(.)/, "($1)");
}
