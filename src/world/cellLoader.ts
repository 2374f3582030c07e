import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { type AsyncSteps, runAtOnce } from "../common/asyncSteps.js";
import { messageOf } from "../common/issues.js";
import { readTransform } from "../motion/place.js";
import type { IBuild } from "../state/builds.js";
import { checkContent, type Content, isContent } from "../state/content.js";
import { defaultId, type Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import { blankRecord, sectionOf } from "../state/metadata.js";
import { Owner } from "../state/owner.js";
import { waitingFor } from "../state/waitingIndex.js";
import { around, type Bounds, BoxIndex, grown } from "./boxes.js";
import { Grid, type ICell, type ICellContext, unloadRangeOf } from "./cell.js";
import type { Cells, ILoadedCell } from "./cells.js";
import type { ISpawnOptions } from "./spawns.js";

const FirstRetryMs = 500;
const LastRetryMs = 30_000;
const HeldRetryMs = 2000;

/** What loading cells needs of the rest of the world, and tells it. */
export interface ICellLoaderHost {
    /** A copy of the open map's args. */
    args(): unknown;
    /** Runs a prefab as part of some content. It may return a promise only if it `mayWait`. */
    spawn(
        prefab: string,
        options: ISpawnOptions | undefined,
        build: IBuild,
        mayWait: boolean,
    ): AsyncSteps<TransformNode>;

    /** A cell is about to be built. */
    onLoading(): void;
    onLoaded(loaded: ILoadedCell): void;
    /** Its loader has spawned more, after it returned. */
    onJoined(entries: Entry[]): void;
    /** Keeps the state of cells that are going, and disposes of them. */
    unload(cells: readonly ILoadedCell[]): void;
    /** What should be loaded may be different now. */
    onChanged(): void;
}

/** Loads and unloads the open map's cells when told to, and tries again those that fail. */
export class CellLoader {
    private readonly _loading = new Map<string, { cell: ICell; build: IBuild }>();
    /** How many loads in a row have failed, and the milliseconds of frames left until the next. */
    private readonly _failed = new Map<string, { count: number; waitMs: number }>();
    /** By cell, prefab and place: the load during which `world.spawn` last made that. */
    private readonly _spawnedWhileLoading = new Map<string, number>();
    /** The places outside their boxes at which unloaded cells have objects. */
    private readonly _strays = new BoxIndex<{ cell: ICell; at: Bounds }>();
    private readonly _strayRemovers = new Map<string, (() => void)[]>();

    public constructor(
        private readonly _state: GameState,
        private readonly _cells: Cells,
        private readonly _host: ICellLoaderHost,
    ) {}

    /** Whether any cell is loading. */
    public get isLoading(): boolean {
        return this._loading.size > 0;
    }

    /** Whether the cell is loading or loaded. */
    public isPresent(id: string): boolean {
        return this._cells.inScene.has(id) || this._loading.has(id);
    }

    /** Whether the last load of the cell at a position has failed. */
    public hasFailedAt(position: Vector3): boolean {
        return this._failed.has(this._cells.unloadedAt(position)?.id ?? "");
    }

    /** Whether a cell that has failed must wait before it is tried again. */
    public isAwaitingRetry(id: string): boolean {
        return (this._failed.get(id)?.waitMs ?? 0) > 0;
    }

    /** The cells that are loading or loaded. */
    public present(): ICell[] {
        return [...this._cells.inScene.values(), ...this._loading.values()].map(({ cell }) => cell);
    }

    /** The objects within about `distance` that unloaded cells have outside their boxes. */
    public straysNear(position: Vector3, distance: number): { cell: ICell; at: Bounds }[] {
        return this._strayRemovers.size > 0 ? this._strays.find(around(position, distance)) : [];
    }

    /** Notes where an unloaded cell's pending records put objects outside its box. */
    public indexStrays(id: string): void {
        this._strayRemovers.get(id)?.forEach((remove) => remove());
        this._strayRemovers.delete(id);
        const strays = this._state.pending.metadataOf(this._cells.keyOf(id))?.strays;
        const cell = strays?.length && !this._cells.inScene.has(id) ? this._cells.get(id) : undefined;
        if (cell) {
            const boxes = strays!.map((at) => [...at, ...at]).filter((at) => at.every(Number.isFinite));
            const removers = boxes.map((at) => this._strays.add({ cell, at }, grown(at, unloadRangeOf(cell.range))));
            this._strayRemovers.set(id, removers);
        }
    }

    /** `indexStrays` for every cell, after the pending records have been replaced. */
    public indexAllStrays(): void {
        new Set([...this._strayRemovers.keys(), ...this._keptIds()]).forEach((id) => this.indexStrays(id));
    }

    /** The ids of cells that have pending state, though this map no longer has them and the game never removed them. */
    public unclaimedIds(): string[] {
        const { pending } = this._state;
        return [...this._keptIds()].filter(
            (id) => !this._cells.get(id) && !pending.metadataOf(this._cells.keyOf(id))?.isRemoved,
        );
    }

    /** A loader that returns its content at once is done when this returns. */
    public load(cell: ICell): void {
        this._host.onLoading();
        const { owners, settings, world } = this._state;
        const { scene, map } = world;
        const { id, changesOnly = settings.changesOnly } = cell;
        const owner = new Owner(this._cells.keyOf(id), { kind: "cell", map, cell: id }, changesOnly);
        const build = owners.builds.begin(scene);
        this._loading.set(id, { cell, build });
        let isOver = false;
        const counts = new Map<string, number>();
        const { _host: host } = this;
        const join = (part: IBuild): void => {
            if (!isOver) {
                build.spawned.push(...part.spawned.splice(0));
                build.assets.push(...part.assets);
                build.particleSystems.push(...part.particleSystems);
                part.isAdopted = true;
            } else if (owner.content) {
                const late = owners.adoptMore(owner, part);
                late.forEach((entry) => ((entry.isLate = true), entry.settle()));
                host.onJoined(late);
            }
        };
        const spawn = function* (
            prefab: string,
            options: ISpawnOptions | undefined,
            mayWait: boolean,
        ): AsyncSteps<TransformNode> {
            const part = owners.builds.begin(scene);
            try {
                const root = yield* host.spawn(prefab, options, part, mayWait);
                // Numbered as they come, so that each keeps its id whatever becomes of the earlier ones.
                const count = counts.set(root.id, (counts.get(root.id) ?? 0) + 1).get(root.id)!;
                root.id = count > 1 ? `${root.id} ${count}` : root.id;
                join(part);
                return root;
            } finally {
                // If the cell has gone, this disposes of the node.
                part.end();
            }
        };
        const onFailed = (error: unknown): void => {
            isOver = true;
            this._onFailed(id, build, error);
        };
        const onBuilt = (content: Content): void => {
            isOver = true;
            if (build.signal.aborted) {
                if (isContent(content)) {
                    owners.discard(content, build, () => cell.unload(content));
                }
                return build.end();
            }
            try {
                checkContent(content, scene);
                owners.adopt(owner, content, build);
            } catch (error) {
                return onFailed(error);
            }
            build.end();
            const loaded = { cell, owner };
            this._loading.delete(id);
            this._failed.delete(id);
            this._cells.inScene.set(id, loaded);
            this.indexStrays(id);
            this._host.onLoaded(loaded);
            this._host.onChanged();
        };
        let result: Content | Promise<Content>;
        try {
            const context: ICellContext = {
                scene,
                signal: build.signal,
                args: host.args(),
                spawn: (prefab, options) => runAtOnce(spawn(prefab, options, false)) as TransformNode,
                spawnAsync: async (prefab, options) => runAtOnce(spawn(prefab, options, true)),
            };
            result = build.run(() => cell.load(context));
        } catch (error) {
            return onFailed(error);
        }
        if (isContent(result)) {
            onBuilt(result);
        } else {
            Promise.resolve(result).then(onBuilt, onFailed);
        }
    }

    /** Aborts the cells that are loading, and keeps the state of the loaded ones and disposes of them. */
    public unload(cells: readonly ICell[]): void {
        const loaded = cells.flatMap(({ id }) => this._cells.inScene.get(id) ?? []);
        for (const { id } of cells) {
            const build = this._loading.get(id)?.build;
            this._loading.delete(id);
            this._cells.inScene.delete(id);
            build?.abort();
        }
        if (loaded.length > 0) {
            this._host.unload(loaded);
            loaded.forEach(({ cell }) => this.indexStrays(cell.id));
        }
        this._host.onChanged();
    }

    /** Aborts every load, so that every saved node has a known owner, and lets failed cells be tried at once. */
    public abortLoads(): void {
        this._failed.forEach((failure) => (failure.waitMs = 0));
        this.unload(Array.from(this._loading.values(), ({ cell }) => cell));
    }

    /** The map is being left. */
    public clear(): void {
        this.abortLoads();
        [this._failed, this._spawnedWhileLoading, this._strays, this._strayRemovers].forEach((each) => each.clear());
    }

    /**
     * The game has destroyed a node of a cell that is still loading. The load may be saved over or aborted before the
     * node has an owner, so the destruction is pending from now on, under each id that the node may get.
     */
    public keepDestroyed({ node, options, initialParent }: Entry): void {
        const { pending, world } = this._state;
        const parent = node!.isDisposed() ? initialParent : node!.parent;
        let top = parent;
        while (top?.parent) {
            top = top.parent;
        }
        // The loader has not said yet what its root is, so the id may or may not start with the top node's.
        const ids =
            options.id === undefined
                ? [undefined, top ?? undefined].map((root) => defaultId(node!, root, parent))
                : [options.id];
        const local = Vector3.FromArray(readTransform(node!));
        const cell = this._loadingAt(
            parent ? Vector3.TransformCoordinates(local, parent.computeWorldMatrix(true)) : local,
        );
        for (const id of cell === undefined ? [] : ids) {
            const key = this._cells.keyOf(cell!);
            const record = pending.get(key, id) ?? blankRecord(id, "world");
            pending.putRecord(key, { kind: "cell", map: world.map, cell }, { ...record, isDestroyed: true });
        }
    }

    /** Names a spawn that is made at the same spot in two loads of a cell, as only its loader would make it. */
    public onSpawned(prefab: string, root: TransformNode): void {
        const position = this._loading.size > 0 ? root.getAbsolutePosition() : undefined;
        const cell = position && this._loadingAt(position);
        if (cell !== undefined) {
            const name = JSON.stringify([this._cells.keyOf(cell), prefab, position!.asArray()]);
            const { build } = this._loading.get(cell)!;
            if ((this._spawnedWhileLoading.get(name) ?? build.firstUniqueId) !== build.firstUniqueId) {
                const cause = `A "${prefab}" is spawned at each load of the cell "${cell}", and they add up`;
                this._state.report({
                    code: "recreatedObject",
                    message: `${cause}. In a loader, call its context's spawn.`,
                });
            }
            this._spawnedWhileLoading.set(name, build.firstUniqueId);
        }
    }

    /** A hold waits for this cell, and would time out before a late retry. */
    public retrySoon(id: string): void {
        const failure = this._failed.get(id);
        if (failure) {
            failure.waitMs = Math.min(failure.waitMs, HeldRetryMs);
        }
    }

    public tick(elapsedMs: number): void {
        for (const failure of this._failed.values()) {
            if (failure.waitMs > 0 && (failure.waitMs -= elapsedMs) <= 0) {
                this._host.onChanged();
            }
        }
    }

    /** Unloads what the game takes out of the map, calls `forget`, and marks the kept state as that of removed cells. */
    public remove(removed: ICell | Grid, forget: () => void): void {
        const { pending, world } = this._state;
        const cells =
            removed instanceof Grid
                ? [...new Set([...this.present().map(({ id }) => id), ...this._keptIds()])].flatMap(
                      (id) => removed.get(id) ?? [],
                  )
                : [removed];
        this.unload(cells);
        forget();
        for (const { id } of cells) {
            const key = this._cells.keyOf(id);
            const metadata = pending.metadataOf(key);
            if (metadata) {
                pending.setMetadata(key, { ...metadata, isRemoved: true });
            } else if (waitingFor(pending, key).length > 0) {
                pending.put(sectionOf(key, { kind: "cell", map: world.map, cell: id, isRemoved: true }, []));
            }
            this._failed.delete(id);
            this.indexStrays(id);
        }
    }

    private _loadingAt(position: Vector3): string | undefined {
        return this._cells.touching(around(position, 0)).find(({ id }) => this._loading.has(id))?.id;
    }

    /** The ids of this map's cells that have pending records, or pending spawns in them. */
    private _keptIds(): Set<string> {
        const { pending, world } = this._state;
        return new Set(pending.list().flatMap(([, { map, cell }]) => (map === world.map ? (cell ?? []) : [])));
    }

    private _onFailed(id: string, build: IBuild, error: unknown): void {
        const wasWanted = !build.signal.aborted;
        this._state.owners.endFailed(build);
        if (wasWanted) {
            const count = this._failed.get(id)?.count ?? 0;
            this._loading.delete(id);
            this._failed.set(id, { count: count + 1, waitMs: Math.min(FirstRetryMs * 2 ** count, LastRetryMs) });
            const message = `The cell "${id}" failed to load, and will be tried again: ${messageOf(error)}`;
            this._state.report({ code: "cellFailed", message });
        }
    }
}
