import { hasValue, type IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { treeOf } from "../motion/bones.js";
import type { Registry } from "./builds.js";
import { Capture } from "./capture.js";
import { entries, type Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { contentOwnerOf, isSpawnRoot, type Owner } from "./owner.js";
import type { IOwnersListener } from "./owners.js";

/** Decides whether an object that the game removes is gone for good, or only until it is built again. */
export class Removals {
    /** What a player's nodes were like when it left. Games then dispose of them, which must not be saved as a destruction. */
    private _leftBehind = new WeakMap<Entry, { player: string; record: IRecord }>();

    public constructor(
        private readonly _state: GameState,
        private readonly _listener: IOwnersListener,
    ) {}

    /** Notes the state of the game's own nodes that a leaving player has, for when the game disposes of them. */
    public noteLeftBehind(player: string, pawn: Pawn, recordOf: (entry: Entry) => IRecord): void {
        for (const entry of treeOf(pawn).flatMap((node) => entries.get(node) ?? [])) {
            if (entry.owner === this._state.owners.game) {
                this._leftBehind.set(entry, { player, record: recordOf(entry) });
            }
        }
    }

    /** A load or a new game has replaced an entry's state. The next restore resets it, unless it has a record. */
    public markReplaced(entry: Entry): void {
        entry.restoring = "replaced";
        entry.pendingAspects = undefined;
        this._leftBehind.delete(entry);
    }

    /** A load or a new game has replaced every entry's state. */
    public onAllReplaced(): void {
        this._leftBehind = new WeakMap();
    }

    /** A node was disposed of, or lost its `SaveBehavior`. */
    public onRemoved(entry: Entry, isDisposed: boolean, registry: Registry): void {
        const { builds, unloader } = this._state.owners;
        const { owner } = entry;
        const arrival = registry.unassigned.get(entry);
        // What a builder disposes of was never part of the game.
        const isInBuild = builds.current !== undefined || this._state.world.isBetweenMaps;
        if (arrival && (!isDisposed || isInBuild || contentOwnerOf(arrival.parent))) {
            registry.unassigned.delete(entry);
            entry.leave();
        } else if (arrival) {
            this._state.owners.assign();
        }
        if (!owner) {
            return;
        }
        const isLoading = isDisposed && !isInBuild && this._noteIfLoading(entry);
        const noted = this._leftBehind.get(entry);
        const left = noted && this._state.world.pawnOf(noted.player) === undefined ? noted.record : undefined;
        if (isDisposed && (left || (unloader.isUnloading && !entry.mayBeAdopted))) {
            if (!left && entry.node) {
                unloader.reportCollateral(entry.node, "was disposed as other content was unloaded");
            }
            unloader.unloadEntry(entry, left);
        } else if (isSpawnRoot(entry)) {
            owner.remove(entry);
            this._listener.onSpawnEnded(owner, "removed");
        } else if (isDisposed && (isLoading || !entry.mayBeAdopted)) {
            this._recordDisposal(entry, owner);
        } else if (
            !isDisposed &&
            entry.options.isImplicit &&
            typeof entry.restoring === "object" &&
            hasValue(entry.restoring.record)
        ) {
            // The game's own behavior takes over, and gets the value that has waited for it.
            unloader.unloadEntry(entry);
        } else {
            owner.namesakes?.remove(entry);
            owner.remove(entry);
        }
    }

    /** A node has got its owner after the game had disposed of it. */
    public onDisposedBeforeJoining(entry: Entry): void {
        const owner = entry.owner!;
        void (this._noteIfLoading(entry) || !entry.mayBeAdopted
            ? this._recordDisposal(entry, owner)
            : owner.remove(entry));
    }

    /** Removes an entry, and leaves a record that says that the game disposed of it. */
    private _recordDisposal(entry: Entry, owner: Owner): void {
        const silent = this._state.references(() => undefined);
        if (!owner.duplicates.has(entry)) {
            this._state.pending.take(owner.key, entry.id);
        }
        owner.remove(entry, new Capture(silent, "lenient").disposedRecord(entry));
        this._state.owners.unloader.noteDisposed(owner, entry);
    }

    /** The game has called `destroy()`. */
    public onDestroyed(entry: Entry): void {
        const { builds } = this._state.owners;
        if (builds.current && (!entry.owner || entry.mayBeAdopted)) {
            // A loader that destroys its own node builds it that way.
            entry.initial = { ...entry.initial, isDestroyed: true };
        } else {
            void (!entry.owner && builds.before(entry.node!) && this._state.owners.assign());
            this._noteIfLoading(entry);
        }
        if (entry.owner) {
            this.keepDestroyed(entry, entry.owner);
        }
        this._state.callbacks.notifyDestroyed(entry, this._state.report);
        if (entry.owner && isSpawnRoot(entry)) {
            this._listener.onSpawnEnded(entry.owner, "destroyed");
        }
    }

    /** The game has removed a node. Returns whether that may be part of a cell that is still loading, which is then told. */
    private _noteIfLoading(entry: Entry): boolean {
        const { node, owner } = entry;
        if (!node || !entry.builds?.some((build) => this._state.owners.builds.isWanted(build))) {
            return false;
        }
        // Which of several namesakes it is cannot be told yet.
        if (!owner?.namesakes?.has(entry.name)) {
            this._listener.onDestroyedWhileLoading(entry);
        }
        return true;
    }

    /** A record that the node has yet to take must not bring it back. */
    public keepDestroyed({ id }: Entry, { key, metadata }: Owner): void {
        const record = this._state.pending.get(key, id);
        if (record) {
            this._state.pending.putRecord(key, metadata, { ...record, isDestroyed: true });
        }
    }
}
