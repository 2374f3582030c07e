import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { hasValue, type IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { treeOf } from "../motion/bones.js";
import { readTransform } from "../motion/place.js";
import { NoValue } from "../values/freeValues.js";
import { type Registry, registryOf } from "./builds.js";
import { Capture } from "./capture.js";
import { defaultId, entries, type Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { contentOwnerOf, isSpawnRoot, type Owner } from "./owner.js";
import type { IOwnersListener } from "./owners.js";

/** Decides whether an object that the game removes is gone for good, or only until it is built again. */
export class Removals {
    /** What a player's nodes were like when it left. Games then dispose of them, which is no death. */
    private readonly _leftBehind = new WeakMap<Entry, { player: string; record: IRecord }>();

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
        entry.pendingValue = NoValue;
        entry.pendingAspects = undefined;
        entry.loadFailure = undefined;
        this._leftBehind.delete(entry);
    }

    /** A node was disposed of, or lost its `SaveBehavior`. */
    public onRemoved(entry: Entry, isDisposed: boolean, registry: Registry): void {
        const { builds, unloader } = this._state.owners;
        const { owner } = entry;
        const arrival = registry.unassigned.get(entry);
        if (arrival) {
            // What the game disposes of while a cell loads stays unassigned, until it is known whose loss it is.
            const isInBuild = builds.current !== undefined || contentOwnerOf(arrival.parent) !== undefined;
            if (!isDisposed || isInBuild || this._state.world.isBetweenMaps) {
                registry.unassigned.delete(entry);
            } else if (arrival.count < builds.firstClaimable("any")) {
                this._state.owners.assign();
            } else {
                this._onDestroyedWhileLoading(entry);
            }
        }
        if (!owner) {
            return;
        }
        const noted = this._leftBehind.get(entry);
        const left = noted && this._state.world.pawnOf(noted.player) === undefined ? noted.record : undefined;
        if (isDisposed && (left || (unloader.isUnloading && !entry.isOwnerUncertain))) {
            if (!left && entry.node) {
                unloader.reportCollateral(entry.node, "was disposed as other content was unloaded");
            }
            unloader.unloadEntry(entry, left);
        } else if (isSpawnRoot(entry)) {
            owner.remove(entry);
            this._listener.onSpawnEnded(owner, "removed");
        } else if (isDisposed && !entry.isOwnerUncertain) {
            this.recordDisposal(entry, owner);
        } else if (!isDisposed && entry.options.isImplicit && hasValue(entry.pendingValue ?? NoValue)) {
            // The game's own behavior takes over, and gets the value that has waited for it.
            unloader.unloadEntry(entry);
        } else {
            owner.remove(entry);
        }
    }

    /** Removes an entry, and leaves a record that says that the game disposed of it. */
    public recordDisposal(entry: Entry, owner: Owner): void {
        const silent = this._state.references(() => undefined);
        if (!owner.duplicates.has(entry)) {
            this._state.pending.take(owner.key, entry.id);
        }
        owner.remove(entry, new Capture(silent, "lenient").disposedRecord(entry));
        this._state.owners.unloader.noteDisposed(owner, entry);
    }

    /** The game has called `destroy()`. */
    public onDestroyed(entry: Entry): void {
        const { owner } = entry;
        if (owner) {
            this.keepDestroyed(entry, owner);
        } else if (this._state.owners.builds.current) {
            // A loader that destroys its own node builds it that way.
            entry.initial = { ...entry.initial, isDestroyed: true };
        } else {
            this._onDestroyedWhileLoading(entry);
        }
        this._state.applier.notifyDestroyed(entry, this._state.report);
        if (entry.owner && isSpawnRoot(entry)) {
            this._listener.onSpawnEnded(entry.owner, "destroyed");
        }
    }

    /** The loader has not said yet what its root is, so the id may or may not start with the top node's. */
    private _onDestroyedWhileLoading(entry: Entry): void {
        const { node, options } = entry;
        const unassigned = node && registryOf(node.getScene()).unassigned;
        const arrival = unassigned?.get(entry);
        if (!arrival || arrival.count < this._state.owners.builds.firstClaimable("wanted")) {
            return;
        }
        const parent = node!.isDisposed() ? arrival.parent : node!.parent;
        const path = defaultId(node!, undefined, parent);
        // Which of several namesakes it is cannot be told yet.
        if (
            ![...unassigned!.keys()].some(
                (each) => each !== entry && each.node?.id === node!.id && each.node.parent === parent,
            )
        ) {
            let top = parent;
            while (top?.parent) {
                top = top.parent;
            }
            const ids = options.id === undefined ? [path, defaultId(node!, top ?? undefined, parent)] : [options.id];
            const local = Vector3.FromArray(readTransform(node!));
            const position = parent ? Vector3.TransformCoordinates(local, parent.computeWorldMatrix(true)) : local;
            this._listener.onDestroyedWhileLoading(ids, position);
        }
    }

    /** A record that the node has yet to take must not bring it back. */
    public keepDestroyed({ id }: Entry, { key, metadata }: Owner): void {
        const record = this._state.pending.get(key, id);
        if (record) {
            this._state.pending.putRecord(key, metadata, { ...record, isDestroyed: true });
        }
    }
}
