import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { disposeOnce } from "../common/listen.js";
import { attachWaiting, attachWaitingOn } from "../common/nodeBehavior.js";
import { SavedRef } from "../common/records.js";
import { soon } from "../common/soon.js";
import type { Pawn } from "../common/types.js";
import { treeOf } from "../motion/bones.js";
import { drivenWatch } from "../motion/driven.js";
import { givenVectors, watchGiven } from "../motion/givenVectors.js";
import { readTransform } from "../motion/place.js";
import { assetsByHost } from "./aspects.js";
import { Builds, type IArrival, type IBuild, type IRegistryListener, type Registry, registryOf } from "./builds.js";
import { withHashOf } from "./builtState.js";
import { addToScene, type Content, rootsOf, walk } from "./content.js";
import { defaultId, entries, type Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { InitialValues } from "./initialValues.js";
import { extraOf, keyOf } from "./metadata.js";
import { spawnedAs } from "./namesakes.js";
import { contentOwnerOf, contentOwners, Owner } from "./owner.js";
import { Removals } from "./removals.js";
import type { Sweeper } from "./sweeper.js";
import { EntryColumns, type ITable, LargeGameEntries, OwnerColumns } from "./table.js";
import { Unloader } from "./unloader.js";
import { WorldMatrices } from "./worldMatrices.js";

/** What the world does when entries come and go. */
export interface IOwnersListener {
    /** The game has so many entries that the time of a save matters. */
    onLarge(): void;
    /** These came on their own, not with some content, and records may be pending for them. */
    onJoined(entries: Entry[]): void;
    /** The game has disposed of or destroyed a spawn's root, or it is to be unloaded. */
    onSpawnEnded(owner: Owner, how: "removed" | "destroyed" | "unloaded"): void;
    /** The game has destroyed a node that may be part of a cell that is still loading. */
    onDestroyedWhileLoading(entry: Entry): void;
}

/**
 * Whose each saved object is. A node is the owner's whose builder returned it, or whose content it is put under.
 * Any other is its scene's owner's at once, and changes owners if a build that is under way returns it later.
 */
export class Owners {
    public readonly game: Owner;
    public readonly table: ITable = { entries: new EntryColumns(), owners: new OwnerColumns() };
    public readonly builds = new Builds();
    public readonly initialValues = new InitialValues();
    public readonly unloader: Unloader;
    public readonly removals: Removals;
    /** Undefined until its code has been downloaded. */
    public sweeper: Sweeper | undefined;
    /** By a former cell's key and an id in it: the entry that has taken that record. */
    private readonly _heirs = new Map<string, WeakRef<Entry>>();
    private readonly _byKey = new Map<string, Owner>();
    /** Each watched scene's registry, with the owner of the nodes that no content holds. */
    private readonly _scenes = new Map<Registry, Owner>();
    private readonly _hashedGameIds = new Set<string>();
    // Not at once: games often add the behavior first, and then the parent that says whose the node is.
    private readonly _assignSoon = soon(() => this.assign());

    public constructor(
        private readonly _state: GameState,
        public readonly homeScene: Scene,
        private readonly _listener: IOwnersListener,
    ) {
        drivenWatch.onDriven = unsettle;
        this.unloader = new Unloader(_state, homeScene, _listener);
        this.removals = new Removals(_state, _listener);

        this.game = new Owner(keyOf("game"), { kind: "game" }, _state.settings.changesOnly);
        this.open(this.game);
        this._watch(homeScene, this.game);
    }

    public get(key: string): Owner | undefined {
        return this._byKey.get(key);
    }

    public all(): Owner[] {
        return [...this._byKey.values()];
    }

    /** Those for which `passes` holds. It is given each one's slot, with which it can spare itself fetching the owner. */
    public some(passes: (slot: number, owner: Owner) => boolean): Owner[] {
        const some: Owner[] = [];
        this.table.owners.slots.forEach((slot, owner) => passes(slot, owner) && some.push(owner));
        return some;
    }

    public allEntries(): Entry[] {
        const all: Entry[] = [];
        this._byKey.forEach((owner) => owner.entries.forEach((entry) => all.push(entry)));
        return all;
    }

    /** The same, one by one, while owners and entries come and go. */
    public *eachEntry(): Iterable<Entry> {
        for (const owner of this._byKey.values()) {
            yield* owner.entries.values();
        }
    }

    /** The entry that has taken the record of an object of a former cell. */
    public heirOf(key: string, id: string): Entry | undefined {
        const heir = this._heirs.get(`${key} ${id}`)?.deref();
        return heir?.owner ? heir : undefined;
    }

    public setHeir(key: string, id: string, entry: Entry): void {
        this._heirs.set(`${key} ${id}`, new WeakRef(entry));
    }

    /** Starts saving an owner that has no content. */
    public open(owner: Owner): void {
        const former = this._byKey.get(owner.key);
        void (former !== owner && former?.leave());
        this._byKey.set(owner.key, owner);
        void (former !== owner && owner.enter(this.table));
    }

    /** Gives an owner another key. */
    public rekey(owner: Owner, key: string): void {
        this._byKey.delete(owner.key);
        owner.key = key;
        this.open(owner);
    }

    /** Adds a handler or a player's values until disposed. Its value then stays pending for the next with its id. */
    public addHandler(owner: Owner, entry: Entry): IDisposable {
        entry.join(this._context);
        this.initialValues.recall(entry, owner);
        this._add(owner, entry);
        this.unloader.resumeHandler(owner, entry);
        this._listener.onJoined([entry]);
        return disposeOnce(() => entry.owner && this.unloader.unloadEntry(entry));
    }

    /** Gives an owner to each new saved node. */
    public assign(): void {
        attachWaiting();
        const joined: Entry[] = [];
        const disposed: Entry[] = [];

        for (const [{ unassigned }, sceneOwner] of this._scenes) {
            for (const [entry, arrival] of unassigned) {
                const { node, asset } = entry;
                arrival.parent = !node || node.isDisposed() ? arrival.parent : node.parent;
                const holder = contentOwners.get(node!) ?? contentOwnerOf(arrival.parent);
                const made = node ?? asset!.host;
                unassigned.delete(entry);
                entry.builds = holder || !made ? undefined : this.builds.before(made);
                const isInContent = holder !== undefined && (!asset || asset.belongsTo(holder, this._state.pending));
                if (this._join(isInContent ? holder : sceneOwner, entry, arrival, isInContent)) {
                    ((node ?? asset!).isDisposed() ? disposed : joined).push(entry);
                }
            }
        }
        // Only now, so that the namesakes that came with them have their numbers.
        disposed.forEach((entry) => this.removals.onDisposedBeforeJoining(entry));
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
        this.adoptMore(owner, build, owner.roots);
    }

    /** The same for what a later build has spawned into some content. Returns its entries. */
    public adoptMore(owner: Owner, build: IBuild, roots: readonly Node[] = []): Entry[] {
        const nodes = this._claim(owner, roots, build);
        const assets = nodes.flatMap((node) => assetsByHost.get(node) ?? []);
        const matrices = new WorldMatrices();
        this._noteMade(owner, nodes, build);
        return [
            ...nodes.flatMap((node) => this._adoptNode(owner, node, matrices) ?? []),
            ...assets.filter((entry) => this._adoptAsset(owner, entry, build.scene)),
        ];
    }

    /** The same for a map that has a scene of its own, whose later nodes are the map's too. */
    public adoptScene(owner: Owner, scene: Scene): void {
        attachWaiting();
        this.open(owner);
        for (const entry of [...registryOf(scene).unassigned.keys()]) {
            if (entry.node) {
                this._adoptNode(owner, entry.node, new WorldMatrices());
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
        const nodes = this._claim(owner, owner.roots, build);
        this._noteMade(owner, nodes, build);
        for (const node of nodes) {
            assetsByHost.get(node)?.forEach((asset) => asset.mayBeAdopted && this._releaseEntry(asset, build.scene));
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
            this.initialValues.remember(entry);
            entry.leave();
        }
        this._state.relinker.noteUnloaded(owner.key);
        this._state.world.whenRestorable(() => this.sweeper!.release(owner));
        owner.entries.clear();
        owner.leave();
        Object.assign(owner, {
            isClosed: true,
            roots: [],
            looseNodes: [],
            content: undefined,

            namesakes: undefined,
        });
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
        registryOf(this.homeScene).closedWorld?.dispose();
        for (const entry of [...this.game.entries.values(), ...this.game.duplicates]) {
            entry.leave();
            entry.restoring = undefined;
            entry.id = entry.name;
            if (entry.node || entry.asset) {
                registryOf(this.homeScene).add(entry);
            }
        }
        this.game.entries.clear();
        this._byKey.forEach((owner) => owner.leave());
        this._byKey.clear();
    }

    private get _context(): IRegistryListener["context"] {
        return { types: this._state.settings.types, shares: this._state.shares };
    }

    /** Notes what a build has made beside `nodes`. A container lists that itself. */
    private _noteMade(owner: Owner, nodes: readonly Node[], build: IBuild): void {
        const lastUniqueId = build.scene.getUniqueId();
        this._state.world.whenRestorable(() => this.sweeper!.adopt(owner, nodes, build, lastUniqueId));
        build.isAdopted = true;
    }

    private _watch(scene: Scene, owner: Owner): void {
        const registry = registryOf(scene);
        this._scenes.set(registry, owner);
        registry.listener = {
            state: this._state,
            context: this._context,
            onAdded: () => this._assignSoon(),
            onAspectsAdded: (added) => {
                const references = this._state.references();
                added.forEach((entry) => entry.pendingAspects && this._state.relinker.applyAspects(entry, references));
            },
            onRemoved: (entry, isDisposed) => this.removals.onRemoved(entry, isDisposed, registry),
            onDestroyed: (entry) => this.removals.onDestroyed(entry),
            onUnloading: (entry) => {
                this.assign();
                // A node that the game unloads is no cell's, even if one is still loading.
                treeOf(entry.node!).forEach((node) => entries.has(node) && (entries.get(node)!.builds = undefined));
                this.unloader.unloadTree(entry.node!);
            },
        };
        this._assignSoon();
    }

    /** Returns whether the entry is the owner's now. */
    private _join(owner: Owner, entry: Entry, { parent, batch }: IArrival, isInContent: boolean): boolean {
        if (owner.isClosed) {
            return false;
        }
        if (isInContent && entry.node) {
            nameWithin(owner, entry, parent);
        }
        entry.noteBodySetUp();
        entry.join(this._context);
        this.initialValues.recall(entry, owner);
        this._add(owner, entry, batch);
        if (owner === this.game && entry.isChangesOnly && !entry.builds && !this._hashedGameIds.has(entry.id)) {
            this._hashedGameIds.add(entry.id);
            owner.metadata = withHashOf(entry, owner.metadata, this._state.settings.version);
        }
        if (entry.isDestroyed) {
            this.removals.keepDestroyed(entry, owner);
        }
        return true;
    }

    private _adoptNode(owner: Owner, node: Node, matrices: WorldMatrices): Entry | undefined {
        const hasWaited = entries.get(node)?.builds !== undefined;
        const entry = this._release(node);
        if (entry) {
            const { settings, world } = this._state;
            const isCell = owner.metadata.kind === "cell";
            // It has been in the scene while its cell loaded, so the change may be the player's rather than the loader's.
            const isStoredWhole = hasWaited && isCell && !entry.values.isAsBuiltNow();
            nameWithin(owner, entry, node.parent);
            if (!isStoredWhole) {
                entry.values.noteBuilt(settings.types);
            }
            this.initialValues.recall(entry, owner);
            const wasDestroyed = entry.initial.isDestroyed;
            entry.noteInitialNode();
            givenVectors.delete(node);
            watchGiven(entry.node!);
            entry.isPlaceUncertain = owner.metadata.kind === "spawn" && node === owner.roots[0];
            if (isCell) {
                const home = matrices.toWorld(
                    entry.initial.transform ?? readTransform(node as Pawn),
                    entry.initialParent,
                );
                entry.initial = { ...entry.initial, extra: { ...entry.initial.extra, home } };
            }
            entry.aspects?.noteBuilt(settings.types);
            entry.join(this._context);
            this._add(owner, entry, owner);
            entry.isChangesOnly &&= !isStoredWhole;
            if (entry.isDestroyed && isCell) {
                // The player may have taken it while the rest of the cell was loading.
                entry.initial = { ...entry.initial, isDestroyed: wasDestroyed };
                this.removals.keepDestroyed(entry, owner);
            }
            entry.settle();
            // Where a builder puts a pawn depends on how the player arrives.
            if (entry.isChangesOnly && !world.pawns.has(node)) {
                owner.metadata = withHashOf(entry, owner.metadata, settings.version);
            }
        }
        return entry;
    }

    /** Returns whether the asset is the owner's now. */
    private _adoptAsset(owner: Owner, entry: Entry, scene: Scene): boolean {
        const isFree = registryOf(scene).unassigned.has(entry) || (entry.builds !== undefined && entry.owner !== null);
        if (!isFree || entry.asset!.isDisposed()) {
            return false;
        }
        if (entry.borrowed || !entry.asset!.belongsTo(owner, this._state.pending)) {
            entry.builds = undefined;
            return false;
        }
        const { types, version } = this._state.settings;
        this._releaseEntry(entry, scene);
        if (!entry.restoring) {
            entry.aspects?.noteBuilt(types);
            entry.values.noteBuilt(types);
            this.initialValues.recall(entry, owner);
        }
        entry.join(this._context);
        this._add(owner, entry, owner);
        if (entry.isChangesOnly && !entry.asset!.mayBeShared) {
            owner.metadata = withHashOf(entry, owner.metadata, version);
        }
        return true;
    }

    /** Takes a node's entry, if it has one, from the registry or from its owner. */
    private _release(node: Node): Entry | undefined {
        attachWaitingOn(node as Pawn);
        const entry = entries.get(node);
        if (entry) {
            this._releaseEntry(entry, node.getScene());
        }
        return entry;
    }

    /** An entry that has taken a record of the game's, which was not its own after all, gives that back. */
    private _releaseEntry(entry: Entry, scene: Scene): void {
        const { owner, borrowed } = entry;
        registryOf(scene).unassigned.delete(entry);
        this.sweeper?.doubts.nameLeftRecord(borrowed?.record ?? entry.row?.toRecord());
        if (owner && borrowed) {
            const { record, undo } = borrowed;
            undo();
            void (extraOf(record).isDoubtful || this._state.pending.putRecord(owner.key, owner.metadata, record));
        }
        owner?.namesakes?.remove(entry);
        const heir = owner?.remove(entry);
        Object.assign(entry, { id: entry.name, builds: undefined, borrowed: undefined });
        if (heir && !heir.mayBeAdopted) {
            this._listener.onJoined([heir]);
        }
    }

    private _add(owner: Owner, entry: Entry, batch?: object): void {
        owner.add(entry, batch, (id) => this._state.pending.get(owner.key, id) !== undefined);
        owner.nameDuplicate(entry, this._state.report);
        if (entry.slot === LargeGameEntries) {
            this._listener.onLarge();
        }
    }

    /** Marks the nodes of some trees, and those that the build has spawned, as the owner's, and returns them. */
    private _claim(owner: Owner, roots: readonly Node[], build: IBuild): Node[] {
        const claimed: Node[] = [];
        const spawned = build.spawned.splice(0);
        owner.looseNodes = [...owner.looseNodes, ...spawned.filter((each) => !spawnedAs.has(each))];
        for (const root of [...roots, ...spawned].filter((each) => !each.isDisposed())) {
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

function unsettle(node: Node): void {
    entries.get(node)?.unsettle();
}

/** Gives an entry its id within some content, unless the game gave one. */
function nameWithin({ roots, metadata }: Owner, entry: Entry, parent: Node | null): void {
    const { node, options } = entry;
    const root = roots.length === 1 ? roots[0] : undefined;
    const given = options.id ?? (node === root ? (metadata.prefab ?? node.id) : undefined);
    entry.id = given ?? defaultId(node!, root, parent);
    entry.name = given ?? defaultId(node!, root, parent, (each) => spawnedAs.get(each)?.id ?? each.id);
}
