import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkName, checkText } from "../common/checks.js";
import type { Result } from "../common/result.js";
import type { IScope, ISlotInfo, SaveKind } from "../common/slotInfo.js";
import { callAsync } from "../flows/call.js";
import type { LoadPhase } from "../flows/context.js";
import type { IImportedValues } from "../flows/importValues.js";
import { Loads } from "../flows/load.js";
import { addRewindPoint, type ISaveOptions, saveAsync } from "../flows/save.js";
import {
    deleteAsync,
    endRunAsync,
    importAsync,
    importValuesAsync,
    renameAsync,
    setProfile,
} from "../flows/slotCare.js";
import { Entry } from "../state/entry.js";
import { copyPlainValue } from "../values/freeValues.js";
import type { SavedValues } from "../values/savedValues.js";
import type { Runtime } from "./runtime.js";

/**
 * Saving, loading and the slots: `game.saves`. A slot's name is compared in Unicode NFC, and is never read as a path.
 * Calls on one slot run in order, and only a rename holds up other slots. A call uses the profile that was set when it
 * was made.
 */
export class Saves {
    /** Fires once a save is captured and its slot is known. A refused save fires nothing. */
    public readonly onSaveStartedObservable: Observable<{ slot: string; kind: SaveKind }>;
    /**
     * Fires once a started save is durable or has failed, and for an autosave or checkpoint that fails before it
     * starts. One that is only refused ("busy", "blocked", "notInProgress") fires nothing.
     */
    public readonly onSaveFinishedObservable: Observable<{ slot: string; result: Result<{ info: ISlotInfo }> }>;
    /** Fires as a load begins. `slot` is null for a retry, a rewind and "Continue". */
    public readonly onLoadStartedObservable: Observable<{ slot: Nullable<string> }>;
    /**
     * Fires during a load. `progress` runs from 0 to 1 within each phase. The phase is "waitingForWorld" until the
     * world is ready.
     */
    public readonly onLoadProgressObservable: Observable<{ phase: LoadPhase; progress: number }>;
    /** Fires once for each started load, before the world is ready. */
    public readonly onLoadFinishedObservable: Observable<{ slot: Nullable<string>; result: Result }>;
    /** Fires when a listing would give something else: after this game's own calls, another tab's, or a sync. */
    public readonly onSlotsChangedObservable: Observable<void>;
    private readonly _runtime: Runtime;
    private readonly _loads: Loads;

    /** @internal */
    public constructor(runtime: Runtime) {
        this._runtime = runtime;
        this._loads = new Loads(runtime);
        this.onSaveStartedObservable = runtime.events.saveStarted;
        this.onSaveFinishedObservable = runtime.events.saveFinished;
        this.onLoadStartedObservable = runtime.events.loadStarted;
        this.onLoadProgressObservable = runtime.events.loadProgress;
        this.onLoadFinishedObservable = runtime.events.loadFinished;
        this.onSlotsChangedObservable = runtime.slots.changed;
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "Saves";
    }

    /**
     * The namespace of the slots. Changing it forgets the current slot, the run, the checkpoint and the rewind points.
     */
    public get profile(): string {
        return this._runtime.slots.profile;
    }

    public set profile(name: string) {
        setProfile(this._runtime, name);
    }

    /** The place name that later saves record. */
    public get location(): Nullable<string> {
        return this._runtime.playthrough.location;
    }

    public set location(name: Nullable<string>) {
        check(name === null || typeof name === "string", "location", "a text or null", name);
        this._runtime.playthrough.location = name;
        this._runtime.playthrough.locationCount++;
    }

    /** While true, frames add no play time. Default false. */
    public get isPlayTimePaused(): boolean {
        return this._runtime.playthrough.isPlayTimePaused;
    }

    public set isPlayTimePaused(value: boolean) {
        this._runtime.playthrough.isPlayTimePaused = value;
    }

    /** The slot last saved to, or whose world was last loaded; null in a new game. */
    public get currentSlot(): Nullable<string> {
        return this._runtime.playthrough.currentSlot;
    }

    /** The slot of the run that is on, or null. */
    public get run(): Nullable<string> {
        return this._runtime.playthrough.run;
    }

    /** The play time: milliseconds in which frames were drawn and `isPlayTimePaused` was false. */
    public get playTimeMs(): number {
        return this._runtime.playthrough.playTimeMs;
    }

    /**
     * How often New Game+ has been started; 0 in a first playthrough. At most 2,147,483,647. Every load of a world sets
     * it to the save's.
     */
    public get newGamePlusCycle(): number {
        return this._runtime.playthrough.cycle;
    }

    /** Whether a save is waiting or being written. */
    public get isSaving(): boolean {
        return this._runtime.slots.isSaving;
    }

    /** The reason of each block that is on. */
    public get blockReasons(): readonly string[] {
        return this._runtime.playthrough.blockReasons;
    }

    /**
     * Captures the game at the call. `slot` is any text of 1 to 128 characters. Resolves once the save is durable.
     * Before a game's first map, only a manual save or a save of groups goes through.
     */
    public saveAsync(slot: string, options?: ISaveOptions): Promise<Result<{ info: ISlotInfo }>> {
        return saveAsync(this._runtime, "manual", slot, options);
    }

    /** Saves to "Quick Save". */
    public quickSaveAsync(options?: ISaveOptions): Promise<Result<{ info: ISlotInfo }>> {
        return saveAsync(this._runtime, "quick", undefined, options);
    }

    /**
     * Saves to the empty or oldest one of "Autosave 1" and up. With a scope, it is merged into the playthrough's newest
     * one. A copy that is damaged past its start does not keep its slot from being used, and stays as an extra copy.
     */
    public autosaveAsync(options?: ISaveOptions): Promise<Result<{ info: ISlotInfo }>> {
        return saveAsync(this._runtime, "auto", undefined, options);
    }

    /** Saves to "Checkpoint", or "Checkpoint 2" and up beside an earlier playthrough's, and keeps a copy in memory for `retryAsync`. */
    public checkpointAsync(options?: ISaveOptions): Promise<Result<{ info: ISlotInfo }>> {
        return saveAsync(this._runtime, "checkpoint", undefined, options);
    }

    /**
     * Loads a slot, or the parts of it that `scope` names. Resolves once its map has started. Without `world`, a pawn
     * that was saved in another map stays where it is. Without `players`, objects that are parented to a pawn stay
     * there. A value for a node that only `SaveAll` saves now is the issue "missingObject".
     */
    public loadAsync(slot: string, options?: { scope?: IScope }): Promise<Result<{ info: ISlotInfo }>> {
        return this._loads.loadAsync(slot, options?.scope);
    }

    /**
     * "Continue": the newest save that opens and has a world, of one kind if given. "notFound" only if none is stored.
     * If no slot opens, it has the status of the newest. If the store cannot read the newest, it is "storageFailed".
     */
    public loadLatestAsync(kind?: SaveKind): Promise<Result<{ info: ISlotInfo }>> {
        return this._loads.loadLatestAsync(kind);
    }

    /** Loads the last checkpoint from memory. Play time goes on. */
    public retryAsync(): Promise<Result> {
        return this._loads.retryAsync();
    }

    /** Keeps the game as it is now in memory, for `rewindAsync`. The oldest of more than `rewindPoints` is dropped. */
    public addRewindPoint(): Result {
        return addRewindPoint(this._runtime);
    }

    /** Goes back `steps` rewind points, default 1, and uses them up. Play time goes on. */
    public rewindAsync(steps?: number): Promise<Result> {
        return this._loads.rewindAsync(steps);
    }

    /**
     * The profile's slots, newest first. A save without the world is `isPartial`. A slot whose newest copy is damaged
     * shows its backup. One that has none, is locked, or is of a newer format is left out, with the issue
     * "skippedSave"; one of a newer game version is listed, and can be exported. Only the start of a copy is read, so
     * damage further in shows at the load.
     *
     * The loser of a conflict has a name such as "Slot 1 (conflict 5f1c-12)", and unless it is an autosave or a
     * checkpoint, it stays until it is deleted or saved over. One that is neither, and has a slot to itself, keeps that
     * slot's name, and is an ordinary save once a later save ends the conflict.
     */
    public listAsync(): Promise<Result<{ slots: ISlotInfo[] }>> {
        return callAsync(this._runtime, () => this._runtime.slots.askAsync((each) => each.listAsync()));
    }

    /** Deletes a slot with its backups. The oldest copy goes first. */
    public deleteAsync(slot: string): Promise<Result> {
        return deleteAsync(this._runtime, slot);
    }

    /**
     * Renames a slot, which keeps its date and its rank for "Continue". A name that is taken is "invalidInput". Its
     * backups move too. A crash may leave both names.
     */
    public renameAsync(slot: string, newSlot: string): Promise<Result> {
        return renameAsync(this._runtime, slot, newSlot);
    }

    /** The slot's save as one self-contained file. */
    public exportAsync(slot: string): Promise<Result<{ bytes: Uint8Array<ArrayBuffer> }>> {
        return callAsync(this._runtime, () => {
            const name = checkName("A slot's name", slot);
            return this._runtime.slots.askAsync((each) => each.exportAsync(name));
        });
    }

    /**
     * Checks a file as a load would, and stores it as the slot's newest copy. For "Continue" it ranks by its date. It
     * stays below any save that continues it. A file that is empty, of another kind or of another game is
     * "invalidInput", one that is changed or cut off is "damaged" or with a seal "tampered", and the other refusals are
     * "newerVersion" and "tooLarge".
     */
    public importAsync(slot: string, file: Uint8Array | ArrayBuffer | Blob): Promise<Result<{ info: ISlotInfo }>> {
        return importAsync(this._runtime, slot, file);
    }

    /**
     * Makes a slot from a game's earlier, hand-written save, without touching the running game. Leave `save` unchanged
     * until this settles.
     */
    public importValuesAsync(slot: string, save: IImportedValues): Promise<Result<{ info: ISlotInfo }>> {
        return importValuesAsync(this._runtime, slot, save);
    }

    /** Writes waiting saves at once, and fails when one of them did. It still works after `dispose`. */
    public flushAsync(): Promise<Result> {
        return this._runtime.slots.askAsync((each) => each.flushAsync());
    }

    /**
     * Ends a "conflict" in this tab's favour: "Continue" takes its next save, and the other side's are kept. A manual
     * or quick save, a full load and a new game end one too, but a retry, rewind, part load, listing, import, rename or
     * failed save does not.
     *
     * The winner of a conflict has the most play time up to the last key press, click or touch, then the most play
     * time, and then the latest date. If a tab that was already behind saves and loses, only that tab gets the status.
     * A game is never in conflict with saves that were there when it first used the profile, at which time it reads the
     * start of each. A save of single players conflicts only within its own slot. Saves of release 0.1.0 do not record
     * what they continue, and rank in the order in which they were written.
     */
    public takeOver(): void {
        this._runtime.slots.tell((each) => each.takeOver());
    }

    /**
     * Adds a handler for state that belongs to no node, such as quests. Once disposed, its value waits for the next
     * with its id.
     */
    public register<T, State extends object = object>(
        options: { id: string; group?: string } & SavedValues<T, State>,
    ): IDisposable {
        const { owners } = this._runtime.worldParts.state;
        this._runtime.checkAlive();
        checkText("A handler's id", options?.id);
        return owners.addHandler(owners.game, new Entry(options));
    }

    /** Refuses saves, rewind points and New Game+ until disposed. */
    public block(reason: string): IDisposable {
        return this._runtime.playthrough.block(checkText("A block's reason", reason));
    }

    /**
     * One-life play: while a run is on, every save goes to its slot. Loading that slot resumes the run. Loading another
     * slot leaves the run and keeps its save.
     */
    public startRun(slot: string): void {
        this._runtime.playthrough.run = checkName("A slot's name", slot);
    }

    /**
     * Ends the run, deletes its slot, and forgets the checkpoint and rewind points. "notFound" when no run is on. It
     * stays ended, whatever load or autosave was under way, and another tab or device that saves it gets
     * "notInProgress". A profile remembers its last 32 ended runs.
     */
    public endRunAsync(): Promise<Result> {
        return endRunAsync(this._runtime);
    }

    /** Data outside the slots, such as settings; no load or new game touches it. Undefined until written. */
    public readProfileAsync(): Promise<Result<{ data: unknown }>> {
        return callAsync(this._runtime, () => this._runtime.slots.askAsync((each) => each.readProfileAsync()));
    }

    /**
     * Replaces the profile's data by a copy of any value that a save can hold, without nodes, classes or cycles. It has
     * backups as a slot does, and the last write wins.
     */
    public writeProfileAsync(data: unknown): Promise<Result> {
        return callAsync(this._runtime, () => this._runtime.slots.writeProfileAsync(copyPlainValue(data, "profile")));
    }
}
