import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Node } from "@babylonjs/core/node.js";
import { type IDisposable, Scene } from "@babylonjs/core/scene.js";
import { guard } from "../common/notify.js";
import { type IRecord, SavedRef } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { attachedToBonesOf } from "../motion/bones.js";
import { endingContacts } from "../motion/contacts.js";
import type { ValueBinding } from "../values/binding.js";
import { isSameValue, NoValue } from "../values/storedData.js";
import { registryOf } from "./builds.js";
import { Capture } from "./capture.js";
import { walk } from "./content.js";
import { entries, type Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { describeOwner } from "./metadata.js";
import { contentOwners, isSpawnRoot, type Owner } from "./owner.js";
import type { IOwnersListener } from "./owners.js";
import { reparent } from "./places.js";

/** Takes objects out of the game without recording them as destroyed. */
export class Unloader {
    /** For each saved node, the saved descendants that the game has disposed. */
    public readonly disposedUnder = new WeakMap<Node, [Owner, string][]>();
    /** The records that disposed handlers have left, each with that handler's values. */
    private readonly _leftByHandlers = new WeakMap<IRecord, ValueBinding>();
    /** How many calls that dispose of unloaded content are on the stack. */
    private _unloadDepth = 0;

    public constructor(
        private readonly _state: GameState,
        private readonly _homeScene: Scene,
        private readonly _listener: IOwnersListener,
    ) {}

    /** Whether what is disposed now goes with unloaded content. */
    public get isUnloading(): boolean {
        return this._unloadDepth > 0;
    }

    /** Stops saving owners and disposes of their content. What others have put in it is taken out first. */
    public close(owners: readonly Owner[], beforeDisposal?: () => void): void {
        const closing = new Set(owners);
        // A node that the game has moved out of some content is still that content's.
        const tops = owners.map((owner) =>
            owner.content
                ? [
                      ...owner.roots,
                      ...owner.ownLooseNodes,
                      ...[...owner.entries.values(), ...owner.duplicates].flatMap(({ node }) => node ?? []),
                  ]
                : [],
        );
        owners.forEach((owner, index) => this._separate(owner, tops[index], closing));
        const contents = owners.flatMap(({ content }) => content ?? []);
        const { sweeper } = this._state.owners;
        for (const content of contents) {
            if (!(content instanceof TransformNode)) {
                sweeper?.spare(content, (node) => closing.has(contentOwners.get(node)!));
            }
        }
        const going = this._state.settings.types.hasFactories
            ? owners.flatMap((owner) => [...owner.entries.values()])
            : [];
        owners.forEach((owner) => this._state.owners.forget(owner));
        this.disposeUnloaded([...contents, ...tops.flat()], () => {
            beforeDisposal?.();
            going.forEach((entry) => entry.leave(this._state.references()));
        });
        sweeper?.sweep();
    }

    /** Disposes of things that are only being unloaded. Nothing that goes or is spawned meanwhile counts as gameplay. */
    public disposeUnloaded(things: readonly IDisposable[], before?: () => void): void {
        const build = this._state.owners.builds.begin(this._homeScene);
        const attempt = (step: () => void): unknown =>
            guard("Unloading content", () => endingContacts(() => build.run(step)), this._state.report);
        this._unloadDepth++;
        attempt(() => before?.());
        for (const thing of things) {
            if (thing instanceof Scene) {
                this._state.owners.unwatch(thing);
            }
            attempt(() => (thing instanceof Node && thing.isDisposed()) || thing.dispose());
        }
        build.isAdopted = true;
        build.end();
        this._unloadDepth--;
    }

    /** Leaves the records of a tree's saved nodes pending. The caller disposes of the nodes. */
    public unloadTree(root: Node): void {
        const owned = [root, ...root.getDescendants()].flatMap((node) => entries.get(node) ?? []);
        // All are captured before any is removed, since their values may name one another.
        const capture = new Capture(this._state.references(), "lenient");
        const records = owned.map((entry) => entry.owner && capture.record(entry));
        // What the game disposed of in this tree must not come back when the tree is made again.
        for (const [owner, id] of this.disposedUnder.get(root) ?? []) {
            const record = owner.disposed.get(id);
            if (record && owner.disposed.delete(id) && !owner.isClosed) {
                this._state.pending.putRecord(owner.key, owner.metadata, { ...record, mayBeAbsent: true });
            }
        }
        owned.forEach((entry, index) => {
            registryOf(root.getScene()).unassigned.delete(entry);
            if (entry.owner) {
                this.unloadEntry(entry, records[index]!);
            }
        });
    }

    /** Removes an entry, and leaves its record pending for the next object with its id. */
    public unloadEntry(entry: Entry, captured?: IRecord): void {
        const { pending } = this._state;
        const owner = entry.owner!;
        if (isSpawnRoot(entry)) {
            return this._listener.onSpawnEnded(owner, "unloaded");
        }
        if (!owner.duplicates.has(entry)) {
            if (!pending.get(owner.key, entry.id)) {
                const record = captured ?? new Capture(this._state.references(), "lenient").record(entry);
                const kept = { ...record, mayBeAbsent: true };
                pending.putRecord(owner.key, owner.metadata, kept);
                if (!entry.node) {
                    this._leftByHandlers.set(kept, entry.values);
                }
            }
            entry.formerRef = new SavedRef(owner.key, entry.id);
            this._state.owners.initialValues.remember(entry);
            void (entry.node && this._state.relinker.noteUnloaded(owner.key));
        }
        const heir = owner.remove(entry);
        if (heir) {
            this._listener.onJoined([heir]);
        }
    }

    /** Lets a new handler go on from the unloaded one with its id, if both read the same value. */
    public resumeHandler(owner: Owner, entry: Entry): void {
        const { pending } = this._state;
        const record = pending.get(owner.key, entry.id);
        const earlier = record && this._leftByHandlers.get(record);
        if (earlier && isSameValue(record, entry.values.peek() ?? NoValue)) {
            // It reads what the earlier handler did, so its present value is no initial one, and it needs no `load`.
            // That also ends the cycle of a `load` that makes its component register again.
            entry.values.takeBuiltFrom(earlier);
            pending.take(owner.key, entry.id);
        }
    }

    /** Notes that the game has disposed of a saved node, for when an ancestor is unloaded. */
    public noteDisposed(owner: Owner, entry: Entry): void {
        for (let each = entry.initialParent; each; each = each.parent) {
            if (entries.has(each)) {
                (this.disposedUnder.get(each) ?? this.disposedUnder.set(each, []).get(each)!).push([owner, entry.id]);
            }
        }
    }

    /** Names a node that went with content that it is no part of. */
    public reportCollateral(node: Node, cause: string): void {
        const message = `"${node.name}" ${cause}, so it is missing until it is built again. Its state is kept.`;
        this._state.report({ code: "missingObject", message });
    }

    /** Takes other owners' nodes out of content that is going, and unloads their instances of its meshes. */
    private _separate(owner: Owner, tops: readonly Node[], closing: ReadonlySet<Owner>): void {
        const isForeign = (node: Node): boolean => {
            const holder = entries.get(node)?.owner ?? contentOwners.get(node);
            return holder ? !closing.has(holder) && !holder.isClosed : this._state.world.isPlayersNode(node);
        };
        const [foreign, seen] = [new Set<Node>(), new Set<Node>()];
        for (const top of tops) {
            walk(top, (node) => (isForeign(node) ? !foreign.add(node) : seen.size < seen.add(node).size));
        }
        attachedToBonesOf([...seen]).forEach((node) => isForeign(node) && foreign.add(node));
        const references = this._state.references();
        for (const node of foreign) {
            const entry = entries.get(node);
            const isKeptSpawn =
                owner.metadata.kind === "spawn" && this._state.pending.metadataOf(owner.key)?.cell !== undefined;
            if (entry && (owner.metadata.kind === "cell" || isKeptSpawn)) {
                entry.pendingParent = references.anchorsOfParent(node);
                this._state.relinker.noteWaiting(entry);
            }
        }
        foreign.forEach((node) => guard("An observer", () => reparent(node as Pawn, null), this._state.report));
        // Babylon disposes of a mesh's instances with it.
        for (const instance of [...seen].flatMap((node) => (node as Mesh).instances ?? []).filter(isForeign)) {
            const cause = `is an instance of a mesh that went with ${describeOwner(owner.metadata)}`;
            this.reportCollateral(instance, cause);
            this.unloadTree(instance);
        }
    }
}
