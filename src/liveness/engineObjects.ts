import { isHavokObject } from "../motion/internals.js";

/** Members that only Babylon's own objects have. */
const Marks = ["getScene", "getEngine", "scenes", "_scene", "notifyObservers"];

/**
 * Whether an object is part of the engine, such as a node, a body, a joint or an observable. Its fields lead to the
 * whole scene and to Havok's memory, so nothing that copies or compares the game's state may enter it.
 */
export function isEngineObject(value: object): boolean {
    return Marks.some((name) => name in value) || ("body" in value && "transformNode" in value) || isHavokObject(value);
}
