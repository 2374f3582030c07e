import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { disposeOnce } from "../common/listen.js";
import { attachWaiting, attachWaitingOn } from "../common/nodeBehavior.js";
import { SavedRef } from "../common/records.js";
import { soon } from "../common/soon.js";
import type { Pawn } from "../common/types.js";
import { isSameValue } from "../values/freeValues.js";
import { assetsByHost } from "./aspects.js";
import { Builds, type IArrival, type IBuild, type Registry, registryOf } from "./builds.js";
import { isChangesOnly, withHashOf } from "./changesOnly.js";
import { addToScene, type Content, rootsOf, walk } from "./content.js";
import { defaultId, entries, type Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { InitialValues } from "./initialValues.js";
import { keyOf } from "./metadata.js";
import { contentOwnerOf, contentOwners, Owner } from "./owner.js";
import { Removals } from "./removals.js";
import { Unloader } from "./unloader.js";

/** What the world does when entries come and go. */
export interface IOwnersListener {
    /** These came on their own, not with some content, and records may be pending for them. */
    onJoined(entries: Entry[]): void;
    /** The game has disposed of or destroyed a spawn's root, or it is to be unloaded. */
    onSpawnEnded(owner: Owner, how: "removed" | "destroyed" | "unloaded"): void;
    /** The game has destroyed a node that may be part of a cell that is still loading, under one of these ids. */
    onDestroyedWhileLoading(ids: readonly string[], position: Vector3): void;
}

/**
 * Whose each saved object is. A node is the owner's whose builder returned it, or whose content it is put under.
 * Any other is its scene's owner's, as soon as no build under way can claim it.
 */
export class Owners {
    public readonly game: Owner;
    public readonly builds = new Builds();
    public readonly initialValues = new InitialValues();
    public readonly unloader: Unloader;
    public readonly removals: Removals;
    private readonly _byKey = new Map<string, Owner>();
    /** Each watched scene's registry, with the owner of the nodes that no content holds. */
    private readonly _scenes = new Map<Registry, Owner>();
    private readonly _hashedGameIds = new Set<string>();
    // Not at once: games often add the behavior first, and then the parent that says whose the node is.
    private readonly _assignSoon = soon(() => this.assign());

    public constructor(
        private readonly _state: GameState,
        private readonly _homeScene: Scene,
        private readonly _listener: IOwnersListener,
    ) {
        this.unloader = new Unloader(_state, _homeScene, _listener);
        this.removals = new Removals(_state, _listener);
        this.game = new Owner(keyOf("game"), { kind: "game" }, _state.settings.changesOnly);
        this.open(this.game);
        this._watch(_homeScene, this.game);
    }

    public get(key: string): Owner | undefined {
        return this._byKey.get(key);
    }

    public all(): Owner[] {
        return [...this._byKey.values()];
    }

    public allEntries(): Entry[] {
        const all: Entry[] = [];
        this._byKey.forEach((owner) => owner.entries.forEach((entry) => all.push(entry)));
        return all;
    }

    /** The same, one by one, while owners and entries come and go. */
    public *eachEntry(): Iterator<Entry> {
        for (const owner of this._byKey.values()) {
            yield* owner.entries.values();
        }
    }

    /** The saved nodes that a build under way may still claim, each with the owner that it gets if none does. */
    public undecided(): [Entry, Owner][] {
        return [...this._scenes].flatMap(([{ unassigned }, owner]) =>
            Array.from(unassigned.keys(), (entry): [Entry, Owner] => [entry, owner]),
        );
    }

    /** Starts saving an owner that has no content. */
    public open(owner: Owner): void {
        this._byKey.set(owner.key, owner);
    }

    /** Gives an owner another key. */
    public rekey(owner: Owner, key: string): void {
        this._byKey.delete(owner.key);
        owner.key = key;
        this.open(owner);
    }

    /** Adds a handler or a player's values until disposed. Its value then stays pending for the next with its id. */
    public addHandler(owner: Owner, entry: Entry): IDisposable {
        entry.values.noteInitial(entry.id, this._state.settings.types);
        this.initialValues.recall(entry, owner);
        this._add(owner, entry);
        this.unloader.resumeHandler(owner, entry);
        this._listener.onJoined([entry]);
        return disposeOnce(() => entry.owner && this.unloader.unloadEntry(entry));
    }

    /** Gives an owner to each new saved node that no build under way may still claim. */
    public assign(): void {
        attachWaiting();
        const joined: Entry[] = [];
        const disposed: Entry[] = [];
        const [firstWanted, first] = [this.builds.firstClaimable("wanted"), this.builds.firstClaimable("any")];
        for (const [{ unassigned }, sceneOwner] of this._scenes) {
            for (const [entry, arrival] of unassigned) {
                const { node, asset } = entry;
                arrival.parent = !node || node.isDisposed() ? arrival.parent : node.parent;
                const holder = contentOwners.get(node!) ?? contentOwnerOf(arrival.parent);
                if (holder || arrival.count < firstWanted) {
                    unassigned.delete(entry);
                    entry.isOwnerUncertain = !holder && arrival.count >= first;
                    const isInContent =
                        holder !== undefined && (!asset || asset.belongsTo(holder, this._state.pending));
                    if (this._join(isInContent ? holder : sceneOwner, entry, arrival, isInContent)) {
                        ((node ?? asset!).isDisposed() ? disposed : joined).push(entry);
                    }
                } else {
                    arrival.hasWaited = true;
                }
            }
        }
        // Only now, so that the namesakes that came with them have their numbers.
        disposed.forEach((entry) => this.removals.recordDisposal(entry, entry.owner!));
        if (joined.length > 0) {
            this._listener.onJoined(joined);
        }
    }

    /** Makes the saved nodes of what a builder returned the owner's, with their present state as the initial one. */
    public adopt(owner: Owner, content: Content, build: IBuild): void {
        addToScene(content);
        owner.content = content;
        owner.roots = rootsOf(content);
        owner.firstUniqueId = build.firstUniqueId;
        this.open(owner);
        this.adoptMore(owner, [...owner.roots, ...build.spawned.splice(0)], build);
    }

    /** The same for trees that join some content later. Returns their entries. */
    public adoptMore(owner: Owner, roots: readonly Node[], build: IBuild): Entry[] {
        const nodes = this._claim(owner, roots, build);
        const assets = nodes.flatMap((node) => assetsByHost.get(node) ?? []);
        return [
            ...nodes.flatMap((node) => this._adoptNode(owner, node) ?? []),
            ...assets.filter((entry) => this._adoptAsset(owner, entry, build.scene)),
        ];
    }

    /** The same for a map that has a scene of its own, whose later nodes are the map's too. */
    public adoptScene(owner: Owner, scene: Scene): void {
        attachWaiting();
        this.open(owner);
        for (const entry of [...registryOf(scene).unassigned.keys()]) {
            if (entry.node) {
                this._adoptNode(owner, entry.node);
            } else {
                this._adoptAsset(owner, entry, scene);
            }
        }
        this._watch(scene, owner);
    }

    /** Disposes of content that nobody wants any more, and leaves no trace of it in saves. */
    public discard(content: Content, build: IBuild, beforeDisposal?: () => void): void {
        const owner = new Owner("", { kind: "map" });
        owner.content = content;
        owner.roots = rootsOf(content);
        for (const node of this._claim(owner, [...owner.roots, ...build.spawned.splice(0)], build)) {
            const entry = this._release(node);
            if (entry) {
                owner.add(entry);
            }
        }
        this.unloader.close([owner], beforeDisposal);
    }

    /** Ends a build that threw. What it made gets an owner while it still counts as a build, so that saves do not miss it. */
    public endFailed(build: IBuild): void {
        build.abort();
        this.assign();
        build.end();
    }

    /** Stops saving an owner, and leaves its content as it is. */
    public forget(owner: Owner): void {
        for (const entry of [...owner.entries.values(), ...owner.duplicates]) {
            entry.formerRef = owner.duplicates.has(entry) ? undefined : new SavedRef(owner.key, entry.id);
            entry.owner = null;
            this.initialValues.remember(entry);
        }
        owner.entries.clear();
        Object.assign(owner, { isClosed: true, roots: [], content: undefined, lastSection: undefined });
        if (this._byKey.get(owner.key) === owner) {
            this._byKey.delete(owner.key);
        }
    }

    /** Stops giving owners to the new nodes of a scene. */
    public unwatch(scene: Scene): void {
        registryOf(scene).listener = null;
        this._scenes.delete(registryOf(scene));
    }

    /** Hands the game's saved nodes back, for another plugin on the same scene. */
    public dispose(): void {
        this._scenes.forEach((_, registry) => (registry.listener = null));
        this._scenes.clear();
        for (const entry of [...this.game.entries.values(), ...this.game.duplicates]) {
            entry.owner = null;
            entry.pendingValue = undefined;
            if (entry.node || entry.asset) {
                registryOf(this._homeScene).add(entry);
            }
        }
        this.game.entries.clear();
        this._byKey.clear();
    }

    private _watch(scene: Scene, owner: Owner): void {
        const registry = registryOf(scene);
        this._scenes.set(registry, owner);
        registry.listener = {
            types: this._state.settings.types,
            onAdded: () => this._assignSoon(),
            onAspectsAdded: (added) => {
                const references = this._state.references();
                added.forEach((entry) => entry.pendingAspects && this._state.applier.applyAspects(entry, references));
            },
            onRemoved: (entry, isDisposed) => this.removals.onRemoved(entry, isDisposed, registry),
            onDestroyed: (entry) => this.removals.onDestroyed(entry),
            onUnloading: (entry) => {
                this.assign();
                // A node that the game unloads is no cell's, even if one is still loading.
                for (const [each, arrival] of registry.unassigned) {
                    if (each === entry || each.node?.isDescendantOf(entry.node!)) {
                        this._join(owner, each, arrival, false);
                    }
                }
                this.unloader.unloadTree(entry.node!);
            },
        };
        this._assignSoon();
    }

    /** Returns whether the entry is the owner's now. */
    private _join(owner: Owner, entry: Entry, { parent, batch }: IArrival, isInContent: boolean): boolean {
        if (owner.isClosed || ((entry.node ?? entry.asset!).isDisposed() && entry.isOwnerUncertain)) {
            return false;
        }
        entry.id = isInContent && entry.node ? idWithin(owner, entry, parent) : entry.id;
        entry.noteBodySetUp();
        if (!entry.values.hasInitial) {
            entry.values.noteInitial(entry.id, this._state.settings.types);
        }
        entry.aspects?.completeInitial(this._state.settings.types);
        this.initialValues.recall(entry, owner);
        this._add(owner, entry, batch);
        if (owner === this.game && isChangesOnly(entry) && !this._hashedGameIds.has(entry.id)) {
            this._hashedGameIds.add(entry.id);
            owner.metadata = withHashOf(entry, owner.metadata, this._state.settings.version);
        }
        if (entry.isDestroyed) {
            this.removals.keepDestroyed(entry, owner);
        }
        return true;
    }

    private _adoptNode(owner: Owner, node: Node): Entry | undefined {
        const hasWaited = registryOf(node.getScene()).unassigned.get(entries.get(node)!)?.hasWaited;
        const entry = this._release(node);
        if (entry) {
            const { settings, world } = this._state;
            const earlier = entry.values.last;
            entry.isOwnerUncertain = false;
            entry.id = idWithin(owner, entry, node.parent);
            entry.values.noteInitial(entry.id, settings.types);
            // It has been in the scene while its cell loaded, so the change may be the player's rather than the loader's.
            entry.isStoredWhole =
                hasWaited === true && owner.metadata.kind === "cell" && !isSameValue(earlier, entry.values.last);
            this.initialValues.recall(entry, owner);
            const wasDestroyed = entry.initial.isDestroyed;
            entry.noteInitialNode();
            entry.aspects?.noteInitial(settings.types);
            this._add(owner, entry, owner);
            if (entry.isDestroyed && owner.metadata.kind === "cell") {
                // The player may have taken it while the rest of the cell was loading.
                entry.initial = { ...entry.initial, isDestroyed: wasDestroyed };
                this.removals.keepDestroyed(entry, owner);
            }
            // Where a builder puts a pawn depends on how the player arrives.
            if (isChangesOnly(entry) && !world.pawns.has(node)) {
                owner.metadata = withHashOf(entry, owner.metadata, settings.version);
            }
        }
        return entry;
    }

    /** Returns whether the asset is the owner's now. */
    private _adoptAsset(owner: Owner, entry: Entry, scene: Scene): boolean {
        const { unassigned } = registryOf(scene);
        if (
            !unassigned.has(entry) ||
            entry.asset!.isDisposed() ||
            !entry.asset!.belongsTo(owner, this._state.pending)
        ) {
            return false;
        }
        const { types, version } = this._state.settings;
        unassigned.delete(entry);
        if (!entry.pendingValue) {
            entry.aspects!.noteInitial(types);
        }
        this._add(owner, entry, owner);
        if (isChangesOnly(entry) && !entry.asset!.mayBeShared) {
            owner.metadata = withHashOf(entry, owner.metadata, version);
        }
        return true;
    }

    /** Takes a node's entry, if it has one, from the registry or from its owner. */
    private _release(node: Node): Entry | undefined {
        attachWaitingOn(node as Pawn);
        const entry = entries.get(node);
        if (entry) {
            registryOf(node.getScene()).unassigned.delete(entry);
            entry.owner?.remove(entry);
        }
        return entry;
    }

    private _add(owner: Owner, entry: Entry, batch?: object): void {
        const issue = owner.add(entry, batch, (id) => this._state.pending.get(owner.key, id) !== undefined);
        if (issue && !entry.isOwnerUncertain) {
            this._state.report(issue);
        }
    }

    /** Marks the nodes of some trees as the owner's, and returns them. */
    private _claim(owner: Owner, roots: readonly Node[], build: IBuild): Node[] {
        const claimed: Node[] = [];
        for (const root of roots.filter((each) => !each.isDisposed())) {
            // A builder may hang an older pawn, camera or saved node under its new root; that stays whose it was.
            const isForeign = (node: Node): boolean =>
                node.uniqueId < build.firstUniqueId &&
                root.uniqueId > build.firstUniqueId &&
                (entries.has(node) || this._state.world.isPlayersNode(node));
            walk(root, (node) => {
                const holder = contentOwners.get(node);
                if (node === root ? holder === owner : isForeign(node) || holder?.isClosed === false) {
                    return false;
                }
                contentOwners.set(node, owner);
                return claimed.push(node) > 0;
            });
        }
        return claimed;
    }
}

/** An entry's id within some content, unless the game gave one. */
function idWithin({ roots, metadata }: Owner, { node, options }: Entry, parent: Node | null): string {
    const root = roots.length === 1 ? roots[0] : undefined;
    return options.id ?? (node === root ? (metadata.prefab ?? node.id) : defaultId(node!, root, parent));
}
