import { check, checkCallback } from "../common/checks.js";

/**
 * What a tracker calls when a subject's liveness changes. What they throw is logged. Rewinds call them too, so they are
 * for looks.
 */
export interface ILivenessCallbacks<T> {
    /** The subject is back in the game. */
    onRespawn?(subject: T): void;
    /** The subject is out of the game, but a rollback may bring it back. */
    onDespawn?(subject: T): void;
    /** The subject is gone for good: free it here. */
    onDestroy?(subject: T): void;
}

/** How a subject is registered. */
export interface ILivenessOptions<T> extends ILivenessCallbacks<T> {
    /** The first tick at which it is alive. Default: the tracker's `tick`. */
    spawnTick?: number;
}

/** How `predictSpawn` makes a subject. */
export interface IPredictSpawnOptions<T> extends ILivenessCallbacks<T> {
    /** Only builds the subject; it is called once for a key. */
    create(): T;
    /** Sets its starting state; it is called every time. */
    init(subject: T): void;
}

/** Any integer, negative too. */
export function checkTick(tick: number, name = "tick"): number {
    check(Number.isSafeInteger(tick), name, "an integer", tick);
    return tick;
}

/** Throws on a bad spawn tick or callback. */
export function checkLivenessOptions<T>(options: ILivenessOptions<T>): void {
    checkTick(options.spawnTick ?? 0, "spawnTick");
    checkCallback("onRespawn", options.onRespawn);
    checkCallback("onDespawn", options.onDespawn);
    checkCallback("onDestroy", options.onDestroy);
}
