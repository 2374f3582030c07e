import type { IFrame } from "./frames.js";
import type { Input } from "./input.js";

interface IPlayer {
    /** Holds until the next one is due. */
    input: Input | null;
    /** The inputs for ticks that are still open, oldest first. */
    queue: { tick: number; input: Input | null }[];
    /** The tick at which `input` took effect. */
    since: number;
}

/** A relay's players, in the order in which they came, and their inputs. */
export class Roster {
    private readonly _players = new Map<string, IPlayer>();
    /** Those who watch until a place is free. */
    private readonly _waiting = new Set<string>();
    /** The list is replaced, never changed, so frames can be compared by it. */
    private _ids: readonly string[] = [];

    /** An input that is not renewed for `staleTicks` ends, so that a hidden tab's pawn does not run on. */
    public constructor(
        private readonly _maxPlayers: number,
        private readonly _staleTicks: number,
    ) {}

    public has(id: string): boolean {
        return this._players.has(id);
    }

    public add(id: string): void {
        this._waiting.add(id);
        this._fill();
    }

    public remove(id: string): void {
        this._waiting.delete(id);
        if (this._players.delete(id)) {
            this._ids = [...this._players.keys()];
            this._fill();
        }
    }

    /** The player gives no input from now on. */
    public silence(id: string): void {
        Object.assign(this._players.get(id) ?? {}, { input: null, queue: [] });
    }

    /** An input for a tick that has closed takes effect at the next. */
    public addInput(id: string, tick: number, input: Input | null): void {
        this._players.get(id)?.queue.push({ tick, input });
    }

    public close(tick: number): IFrame {
        const inputs = Array.from(this._players.values(), (player) => {
            while (player.queue[0]?.tick <= tick) {
                player.input = player.queue.shift()!.input;
                player.since = tick;
            }
            return tick - player.since > this._staleTicks ? null : player.input;
        });
        return { players: this._ids, inputs };
    }

    private _fill(): void {
        for (const id of this._waiting) {
            if (this._players.size < this._maxPlayers) {
                this._waiting.delete(id);
                this._players.set(id, { input: null, queue: [], since: 0 });
                this._ids = [...this._players.keys()];
            }
        }
    }
}
