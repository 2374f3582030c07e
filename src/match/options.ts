import { check, checkCallback, checkInteger } from "../common/checks.js";
import type { HavokHistory } from "../liveness/havokHistory.js";

/* eslint-disable @typescript-eslint/no-explicit-any -- Each spawner has a subject and args of its own types. */
/** How `spawn` makes one kind of subject. */
export interface ISpawner {
    /** Builds the subject, from `args` alone. A replay that spawns it with the same key and args gets the same one. */
    create(args: any): object;
    /** Sets its starting state, such as its place and velocity. It is called every time. */
    init?(subject: any, args: any): void;
}
/* eslint-enable @typescript-eslint/no-explicit-any */

/** Options of a `Match`. */
export interface IMatchOptions<Input> {
    /** This player's input now, as plain data of at most 256 bytes. It is called at most once for a tick. */
    readInput(): Input;
    /**
     * One tick. `inputs` has the match's players at that tick, in the same order on every peer; one who has dropped
     * or is silent has undefined. What it throws is the issue "callbackFailed".
     */
    step(tick: number, inputs: ReadonlyMap<string, Input | undefined>): void;
    /** Rolled back, hashed and sent with the rest; `step` calls its `step`. A peer predicts up to its `historyTicks` less 2. */
    physics?: HavokHistory;
    /**
     * The game's own plain state, such as scores. It is rolled back in place, hashed and sent to a late joiner. It may
     * hold plain objects, class instances, arrays, typed arrays, maps, sets, dates, vectors, nodes and spawned
     * subjects.
     */
    state?: object;
    /** All that `spawn` can make, by name, so that a late joiner can make it too. */
    spawners?: Record<string, ISpawner>;
    /**
     * How many ticks after it is read an input takes effect, at most 60. Default: chosen from the round trip. That is a
     * third of it, up to 0.1 s, or more if the history is too short for the rest.
     */
    inputDelayTicks?: number;
}

/** What a replay needs too. */
export type GameOptions<Input> = Omit<IMatchOptions<Input>, "readInput">;

/** A keyframe is known one tick after its state, and a snapshot must not be of the history's oldest tick. */
export const SpareHistoryTicks = 2;

/** Throws when an option is invalid. */
export function checkGameOptions<Input>(options: GameOptions<Input>): void {
    check(typeof options?.step === "function", "step", "a function", options?.step);
    const { physics, state = {}, spawners = {}, inputDelayTicks = 0 } = options;
    check(typeof state === "object" && state !== null, "state", "an object", state);
    check(typeof spawners === "object" && spawners !== null, "spawners", "an object", spawners);
    for (const [name, spawner] of Object.entries(spawners)) {
        check(typeof spawner?.create === "function", `spawners.${name}.create`, "a function", spawner?.create);
        checkCallback(`spawners.${name}.init`, spawner.init);
    }
    checkInteger("inputDelayTicks", inputDelayTicks, 0, 60);
    check(physics === undefined || typeof physics?.startTick === "function", "physics", "a HavokHistory", physics);
    checkInteger("The historyTicks of physics", physics?.historyTicks ?? SpareHistoryTicks, SpareHistoryTicks);
}
