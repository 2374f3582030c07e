import type { Simulation } from "./simulation.js";

export type MatchStatus = "waiting" | "catchingUp" | "playing" | "stalled" | "ended";

/** What moves a match on: its relay, or a replay's clock. */
export interface IDriver<Input> {
    readonly simulation: Simulation<Input>;
    readonly status: MatchStatus;
    readonly roundTripMs: number;
    readonly inputDelayTicks: number;
    /** Returns how much of the last tick to draw, from 0 to 1. */
    update(now: number, elapsedMs: number): number;
    exportReplay(): Uint8Array;
    dispose(): void;
}
