import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce } from "../common/listen.js";
import type { ISave } from "../common/records.js";
import { Failure } from "../common/result.js";

/** The highest New Game+ cycle. */
export const MaxCycle = 2 ** 31 - 1;

/** The refusal of a save that would put a title or death screen over real progress. */
export function notInProgress(): Failure {
    return new Failure("notInProgress", "No game is in progress. Load or start a new game first.");
}

/** What is true of the game being played, apart from its objects. */
export class Playthrough {
    public playTimeMs = 0;
    /** The play time at the player's last input. Conflicts go by it, since a tab that is left open gains play time. */
    public activeTimeMs = 0;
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
    /** "ended" is after `endRunAsync`, and "quit" after `quitAsync`. */
    private _progress: "never" | "playing" | "ended" | "quit" = "never";
    /** The slot of each run that has ended, in order. */
    private readonly _endedRuns: string[] = [];
    private _calls = 0;
    private _currentSlotCall = 0;
    private readonly _blocks = new Set<{ reason: string }>();

    public constructor(private readonly _maxRewindPoints: number) {}

    public get isInProgress(): boolean {
        return this._progress === "playing";
    }

    /** A load of the world or a new game has put a game in progress. */
    public begin(): void {
        this._progress = "playing";
    }

    /** So does a travel or a save of the world, unless a game has ended or been quit since. */
    public onPlayed(): void {
        this._progress = this._progress === "never" ? "playing" : this._progress;
    }

    public quit(): void {
        this._progress = "quit";
    }

    /** Ends the run. Returns a function that takes it up again, for when its slot cannot be deleted. */
    public endRun(): () => void {
        const [run, progress] = [this.run!, this._progress];
        const index = this._endedRuns.push(run) - 1;
        this.forget();
        this._progress = "ended";
        const { epoch } = this;
        return () => {
            this._endedRuns[index] = "";
            if (epoch === this.epoch) {
                this.run ??= run;
                this._progress = progress;
            }
        };
    }

    /** For a load under way: returns a function that tells whether the run in a slot has ended since this call. */
    public watchRuns(): (slot: string) => boolean {
        const count = this._endedRuns.length;
        return (slot) => this._endedRuns.includes(slot, count);
    }

    /**
     * Throws "notInProgress" unless the world or the players may be saved now. Returns true where that depends on the
     * profile's holding no save.
     */
    public checkMaySave(isAutomatic: boolean): boolean {
        if (this._progress === "quit" || (this._progress === "ended" && isAutomatic)) {
            throw notInProgress();
        }
        return this._progress === "never" && isAutomatic;
    }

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

    public onInput(): void {
        this.activeTimeMs = this.playTimeMs;
    }

    /** Returns the play time that it has added. */
    public tick(elapsedMs: number): number {
        const playedMs = this.isPlayTimePaused ? 0 : elapsedMs;
        this.playTimeMs += playedMs;
        return playedMs;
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
