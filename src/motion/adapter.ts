import type { Fields } from "../common/fields.js";

/** What the suspensions of a node and its ancestors ask for, as bits. */
export type MotionState = number;
/** No suspension. */
export const Free = 0;
/** Paused or pinned: still in the world. */
export const Stopped = 1;
/** Out of the world. */
export const Removed = 2;

/** One thing that moves a node: its body, its character controller, its camera inputs or the game's own mover. */
export interface IAdapter {
    /** What `LinkMover` was given, for a link. */
    readonly mover?: object;
    /** Does nothing when the state is the same. */
    setState(state: MotionState): void;
    /** Goes to where the node is now. */
    place(): void;
    /** Linear then angular, or null when it has none to save. */
    readVelocity?(): number[] | null;
    /** Null means at rest. */
    writeVelocity?(velocity: readonly number[] | null): void;
}

type Method = (this: unknown, ...args: unknown[]) => unknown;

/** The replacements that have been undone, each with what it now passes its calls on to. */
const undone = new WeakMap<Method, unknown>();

/**
 * Replaces members of one object, and returns what undoes that. A wrapper that the game adds meanwhile stays, and then
 * reaches the original method through ours. Shadows of one method can be undone in any order.
 */
export function shadow<T extends object>(target: T, members: Partial<T>): () => void {
    const undos = Object.entries(members).map(([name, value]) => replace(target as Fields, name, value));
    return () => undos.splice(0).forEach((undo) => undo());
}

function replace(target: Fields, name: string, value: unknown): () => void {
    let original = target[name];
    if (typeof original === "function" && !Object.hasOwn(target, name)) {
        // `delete` would make every later access to the object slow, so this stays in place of the inherited method.
        // It looks that up at each call, since the game may wrap it on the class.
        original = function (this: unknown, ...args: unknown[]): unknown {
            return Object.getPrototypeOf(target)[name].apply(this, args);
        };
    }
    let current = value;
    const forward: Method = function (...args) {
        return (current as Method).apply(this, args);
    };
    const installed = (target[name] = typeof value === "function" ? forward : value);
    return () => {
        while (undone.has(original as Method)) {
            original = undone.get(original as Method);
        }
        undone.set(forward, (current = original));
        if (target[name] === installed) {
            target[name] = original;
        }
    };
}
