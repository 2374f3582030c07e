import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce } from "../common/listen.js";
import type { ISave } from "../common/records.js";
import { Failure } from "../common/result.js";

/** The highest New Game+ cycle. */
export const MaxCycle = 2 ** 31 - 1;

/** What is true of the game being played, apart from its objects. */
export class Playthrough {
    public playTimeMs = 0;
    public isPlayTimePaused = false;
    public cycle = 0;
    public location: Nullable<string> = null;
    /** How often the game has named a place. */
    public locationCount = 0;
    public currentSlot: Nullable<string> = null;
    /** The slot of the one-life run that is on. */
    public run: Nullable<string> = null;
    public checkpoint: Nullable<ISave> = null;
    /** Oldest first. */
    public rewindPoints: readonly ISave[] = [];
    /** Rises whenever another game begins, so that a call still under way can tell that it is about the old one. */
    public epoch = 0;
    private _calls = 0;
    private _currentSlotCall = 0;
    private readonly _blocks = new Set<{ reason: string }>();

    public constructor(private readonly _maxRewindPoints: number) {}

    public get blockReasons(): readonly string[] {
        return Array.from(this._blocks, ({ reason }) => reason);
    }

    public block(reason: string): IDisposable {
        const block = { reason };
        this._blocks.add(block);
        return disposeOnce(() => this._blocks.delete(block));
    }

    public refuseIfBlocked(): void {
        if (this._blocks.size > 0) {
            throw new Failure("blocked", `Saving is blocked: ${this.blockReasons.join(", ")}.`);
        }
    }

    public tick(elapsedMs: number): void {
        if (!this.isPlayTimePaused) {
            this.playTimeMs += elapsedMs;
        }
    }

    /** For a save under way: sets the current slot, unless another game has begun or a later save has set it. */
    public beginSlotChange(): (slot: string) => void {
        const [epoch, call] = [this.epoch, ++this._calls];
        return (slot) => {
            if (epoch === this.epoch && call > this._currentSlotCall) {
                this._currentSlotCall = call;
                this.currentSlot = slot;
            }
        };
    }

    public addRewindPoint(save: ISave): void {
        this.rewindPoints = [...this.rewindPoints, save].slice(-this._maxRewindPoints);
    }

    /** Lets go of the slot, the run and the retries. */
    public forget(): void {
        this.epoch++;
        this.currentSlot = this.run = this.checkpoint = null;
        this.rewindPoints = [];
    }
}
