// A game may go on setting its scene up after `SaveAll`. A new game starts from what that has done, as a fresh start would.
import type { Scene } from "@babylonjs/core/scene.js";
import type { IRecord } from "../common/records.js";
import { registryOf } from "../state/builds.js";
import { changesOf } from "../state/builtState.js";
import type { Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";

/** What has changed between a `SaveAll` and the next frame, in a game that has not saved, loaded or started by then. */
export class SetUp {
    /** Null for one that is as built. */
    private readonly _records = new Map<Entry, IRecord | null>();
    private _isDue = false;
    private _isOver = false;

    public constructor(private readonly _scene: Scene) {}

    /** `SaveAll` has been called. */
    public begin(): void {
        if (!this._isOver && !this._isDue && !registryOf(this._scene).isClosed) {
            this._isDue = true;
            this._scene.onBeforeAnimationsObservable.addOnce(() => this._note());
        }
    }

    /** The game loads or starts. */
    public end(): void {
        this._note();
        this._isOver = true;
    }

    /** A game that saves before it has loaded or started has been in play from the first. */
    public onSave(): void {
        void (this._isOver || this._records.clear());
        [this._isOver, this._isDue] = [true, false];
    }

    /** For a new game: makes the records pending, but for those of objects that it carries over. */
    public restore({ pending, owners: { game } }: GameState): void {
        this._records.forEach((record, entry) => {
            const isThere = entry.owner === game || (!entry.owner && game.disposed.has(entry.id));
            if (record && isThere && !pending.get(game.key, entry.id)) {
                pending.putRecord(game.key, game.metadata, { ...record, id: entry.id });
            }
        });
    }

    private _note(): void {
        const state = this._isDue ? registryOf(this._scene).listener?.state : undefined;
        this._isDue = false;
        // What a record cannot hold is for a save to name.
        const capture = state?.beginCapture("lenient", () => undefined);
        for (const entry of state?.owners.game.entries.values() ?? []) {
            if (entry.options.isImplicit && !entry.builds && !this._records.has(entry)) {
                this._records.set(entry, changesOf(entry, capture!.record(entry)));
            }
        }
    }
}
