// Keys, gamepads and touch, for the game itself. The library's screens read their own.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { touch } from "./touch.js";

/** What a player asks for in one frame. The flags are true only in the frame of the press. */
export interface IIntent {
    direction: Vector3;
    jump: boolean;
    use: boolean;
    menu: boolean;
    retry: boolean;
}

export const Idle: IIntent = { direction: Vector3.Zero(), jump: false, use: false, menu: false, retry: false };

/** For each action: the first player's key, the second player's, and the button of a standard gamepad. */
const bindings = {
    up: ["KeyW", "ArrowUp", 12],
    down: ["KeyS", "ArrowDown", 13],
    left: ["KeyA", "ArrowLeft", 14],
    right: ["KeyD", "ArrowRight", 15],
    jump: ["Space", "ShiftRight", 0],
    use: ["KeyE", "Enter", 2],
    menu: ["Escape", "Backspace", 9],
    retry: ["KeyR", "Delete", 3],
} as const;

type Action = keyof typeof bindings;

export const keyHelp = [
    { use: "E", all: ["WASD move", "Space jump", "E use", "Esc save menu", "R retry"] },
    { use: "Enter", all: ["Arrows move", "Right Shift jump", "Enter use", "Backspace save menu", "Del retry"] },
];
export const padHelp = ["Stick move", "A jump", "X use", "Start save menu", "Y retry"];

/** A browser lists a gamepad once one of its buttons has been pressed. A wheel or a throttle has no standard mapping. */
const getPads = () => navigator.getGamepads().filter((pad): pad is Gamepad => pad?.mapping === "standard");
export const hasGamepad = () => getPads().length > 0;

const held = new Set<string>();
/** Kept until the frame's end, so that a tap between two slow frames counts. */
const tapped = new Set<string>();
let buttonsBefore = new Set<string>();

let isTabbing = false;

addEventListener("pointerdown", () => (isTabbing = false));
addEventListener("keydown", (event) => {
    const isBound = Object.values(bindings).some((codes) => codes.some((code) => code === event.code));
    isTabbing ||= event.code === "Tab";
    // A switch that was only clicked keeps the focus, but not the keys. One that was tabbed to keeps its own.
    const target = event.target as Element;
    const isSwitchKey = isTabbing && /^(Space|Enter|Arrow)/.test(event.code) && target.matches("header *");
    const isForPage = isSwitchKey || target.matches("#dialog *, :read-write");
    if (isBound && !isForPage && !event.ctrlKey && !event.metaKey && !event.altKey) {
        event.preventDefault();
        held.add(event.code);
        if (!event.repeat) {
            tapped.add(event.code);
        }
    }
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());

/** Reads every player's intent; call it once a frame. A lone player has both sets of keys, and any gamepad. */
export function readIntents(playerCount: number): IIntent[] {
    const pads = getPads();
    const buttons = new Set(
        pads.flatMap((pad) => pad.buttons.flatMap(({ pressed }, index) => (pressed ? [`${pad.index} ${index}`] : []))),
    );
    const intents = Array.from({ length: playerCount }, (_, player) => {
        const ownPads = pads.filter((pad) => playerCount === 1 || pad.index === player);
        const keysOf = (action: Action) =>
            (playerCount === 1 ? [0, 1] : [player]).map((set) => `${bindings[action][set]}`);
        const buttonsOf = (action: Action) => ownPads.map((pad) => `${pad.index} ${bindings[action][2]}`);
        const isDown = (action: Action) =>
            Number(keysOf(action).some((key) => held.has(key)) || buttonsOf(action).some((id) => buttons.has(id)));
        const isPressed = (action: Action) =>
            (player === 0 && touch.tapped.has(action)) ||
            keysOf(action).some((key) => tapped.has(key)) ||
            buttonsOf(action).some((id) => buttons.has(id) && !buttonsBefore.has(id));

        const direction = new Vector3(isDown("right") - isDown("left"), 0, isDown("up") - isDown("down"));
        if (player === 0) {
            direction.addInPlaceFromFloats(touch.x, 0, touch.z);
        }
        for (const pad of ownPads) {
            const [x, y] = pad.axes;
            if (Math.hypot(x, y) > 0.25) {
                direction.addInPlaceFromFloats(x, 0, -y);
            }
        }
        direction.scaleInPlace(1 / Math.max(1, direction.length()));
        return {
            direction,
            jump: isPressed("jump"),
            use: isPressed("use"),
            menu: isPressed("menu"),
            retry: isPressed("retry"),
        };
    });
    tapped.clear();
    touch.tapped.clear();
    buttonsBefore = buttons;
    return intents;
}
