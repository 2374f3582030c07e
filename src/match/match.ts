import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { check } from "../common/checks.js";
import { failWith, type Result, succeed } from "../common/result.js";
import { checkTick } from "../liveness/options.js";
import type { RollbackLoop } from "../liveness/rollbackLoop.js";
import type { NetClient } from "../net/netClient.js";
import type { IDriver } from "./driver.js";
import { checkGameOptions, type IMatchOptions } from "./options.js";
import { Playback } from "./playback.js";
import { Session } from "./session.js";

/** What a `Match` that plays a replay has in addition. */
export interface IReplay {
    /** The tick that it starts at: 0, or the one at which its peer joined. */
    readonly startTick: number;
    /** The tick after its last. */
    readonly endTick: number;
    /** Goes to the state that `tick` begins with, or to the nearest that it has. The ticks between run no `whenConfirmed`. */
    seek(tick: number): void;
}

/**
 * One peer's game in an online match, with input delay, prediction and rollback. Its issues go to its client.
 * @example
 * const match = new Match(client, { readInput, step, physics, state });
 * engine.runRenderLoop(() => {
 *     match.update();
 *     scene.render();
 * });
 */
export class Match<Input> implements IDisposable {
    /** The loop that it drives. Use its `liveness` and `track`, and leave the rest to the match. */
    public readonly loop: RollbackLoop;

    private readonly _driver: IDriver<Input>;
    private _updatedAt?: number;
    private _isUpdating = false;
    private _isDisposed = false;

    /**
     * Joins the match of the client's server, now or when it starts. A `NetClient` that takes over from this one takes
     * the match over too. Throws when an option is invalid, or when the client has a match that is not disposed.
     */
    public constructor(client: NetClient, options: IMatchOptions<Input>) {
        if (client instanceof Playback) {
            this._driver = client;
        } else {
            check(Boolean(client?._matchPort), "client", "a NetClient", client);
            checkGameOptions(options);
            check(typeof options.readInput === "function", "readInput", "a function", options.readInput);
            this._driver = new Session(client._matchPort, options);
        }
        this.loop = this._driver.simulation.loop;
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "Match";
    }

    /**
     * Plays a recorded match with no network, on a level that has just been built: `update` goes on in real time, and
     * `seek` to any tick. Fails as "damaged", as "newerVersion", and as "invalidInput" for another level or a bad option.
     */
    public static Replay<Input>(
        bytes: Uint8Array,
        options: Omit<IMatchOptions<Input>, "readInput">,
    ): Result<{ match: Match<Input> & IReplay }> {
        try {
            checkGameOptions(options);
            const playback = new Playback(bytes, options);
            const match = new Match<Input>(playback as never, options as never);
            const { origin, log } = playback.recording;
            const seek = (tick: number): void => match._exclusively("seek", () => playback.seek(checkTick(tick)));
            return succeed({ match: Object.assign(match, { startTick: origin.tick, endTick: log.end, seek }) });
        } catch (error) {
            return failWith(error);
        }
    }

    /**
     * As of the last `update`: "waiting" for the start; "catchingUp" while it awaits a snapshot or is behind; "stalled"
     * while it has no connection, or has predicted as far as it can; "ended" once it is at the match's last tick.
     */
    public get status(): "waiting" | "catchingUp" | "playing" | "stalled" | "ended" {
        return this._driver.status;
    }

    /** The last tick whose inputs are final and simulated; -1 before the first. */
    public get confirmedTick(): number {
        return this._driver.simulation.unconfirmedTick - 1;
    }

    /** The usual round trip to the relay, the input delay that is in use, and how far the last rollback went. */
    public get stats(): { roundTripMs: number; inputDelayTicks: number; rollbackTicks: number } {
        const { roundTripMs, inputDelayTicks, simulation } = this._driver;
        return { roundTripMs, inputDelayTicks, rollbackTicks: simulation.rollbackTicks };
    }

    /** Call it once a frame. It reads input, rolls back, and runs the ticks that are due. Throws for an invalid input. */
    public update(): void {
        this._exclusively("update", () => {
            const now = performance.now();
            const elapsedMs = now - (this._updatedAt ?? now);
            this._updatedAt = now;
            const fraction = this._driver.update(now, elapsedMs);
            if (!this._isDisposed) {
                this._driver.simulation.smoothing.show(fraction, elapsedMs);
            }
        });
    }

    /**
     * Inside `step`: a predicted spawn. `key` tells it from the tick's other spawns, and `args` are plain data, vectors
     * or subjects. A node gets a `LivenessBehavior`. End it with `loop.liveness.despawn`.
     */
    public spawn<T extends object>(spawner: string, key: string, args?: unknown): T {
        return this._driver.simulation.spawn(spawner, key, args) as T;
    }

    /** Inside `step`: from 0 up to 1, the same on every peer and in every replay. */
    public random(): number {
        return this._driver.simulation.random();
    }

    /** Inside `step`: runs once, when this tick is confirmed, and never for a wrong guess. For sounds and effects. */
    public whenConfirmed(callback: () => void): void {
        check(typeof callback === "function", "callback", "a function", callback);
        this._driver.simulation.whenConfirmed(callback);
    }

    /** Draws that node between ticks, and eases its corrections, until disposed. What `step` sees does not change. */
    public smooth(node: TransformNode): IDisposable {
        check(Boolean(node?.position && node.scaling), "node", "a mesh or transform node", node);
        return this._driver.simulation.smoothing.add(node);
    }

    /** The match so far, for `Match.Replay`: from its start, or from when this peer joined. Throws before either. */
    public exportReplay(): Uint8Array {
        return this._driver.exportReplay();
    }

    /** Leaves the match, and destroys its loop's subjects. The client keeps its seat, and `physics` stays the game's. */
    public dispose(): void {
        if (!this._isDisposed) {
            this._isDisposed = true;
            this._driver.dispose();
            this._driver.simulation.dispose();
        }
    }

    private _exclusively(name: string, work: () => void): void {
        if (this._isUpdating) {
            throw new Error(`Match.${name} was called from inside a step or a callback of the match.`);
        }
        if (this._isDisposed) {
            return;
        }
        this._isUpdating = true;
        try {
            this._driver.simulation.smoothing.hide();
            work();
        } finally {
            this._isUpdating = false;
        }
    }
}
