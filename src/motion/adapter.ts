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

/** Puts `methods` in front of an object's own, and returns what undoes that. */
export function shadow<T extends object>(target: T, methods: Partial<T>): () => void {
    const originals: Partial<T> = {};
    for (const name in methods) {
        originals[name] = target[name];
    }
    Object.assign(target, methods);
    // Assigned back rather than deleted: `delete` would make every later access to the object slow.
    return () => void Object.assign(target, originals);
}
