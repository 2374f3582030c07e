import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { runAtOnce } from "../common/asyncSteps.js";
import { check, checkText } from "../common/checks.js";
import type { Result } from "../common/result.js";
import type { Pawn } from "../common/types.js";
import { type ITravelOptions, travelAsync } from "../flows/newGame.js";
import type { IBox } from "../world/boxes.js";
import type { ICellOptions, IGridOptions } from "../world/cell.js";
import type { ISpawnOptions } from "../world/spawns.js";
import type { Runtime } from "./runtime.js";

/** Maps, streamed cells and spawned objects: `game.world`. */
export class World {
    /**
     * Fires once the map is built and its saved values are set: start gameplay here. It fires for every new game,
     * and not for a load that keeps the map. `isFirstVisit` is true once for a map in a playthrough, and never on a
     * load or a return.
     */
    public readonly onMapStartedObservable: Observable<{ map: Nullable<string>; scene: Scene; isFirstVisit: boolean }>;
    /**
     * Fires once a load has finished and its players stand on loaded ground. `slot` is null after a travel. A load that
     * is replaced gets no event, but `whenReadyAsync` still resolves.
     */
    public readonly onReadyObservable: Observable<{ slot: Nullable<string> }>;
    private readonly _runtime: Runtime;

    /** @internal */
    public constructor(runtime: Runtime) {
        this._runtime = runtime;
        this.onMapStartedObservable = runtime.events.mapStarted;
        this.onReadyObservable = runtime.events.ready;
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "World";
    }

    /** The map that is open or being built. Null before the first, after one has failed, and with no `maps`. */
    public get map(): Nullable<string> {
        return this._runtime.worldParts.maps.map;
    }

    /**
     * False from the start of a load until its ready event, while a player held after a travel waits, and while an
     * `afterStart` object or an async callback has yet to finish its restore.
     */
    public get isReady(): boolean {
        return this._runtime.worldParts.readiness.isReady;
    }

    /** Resolves true in a later frame, once the world is ready; false when `owner` or the plugin goes first. */
    public whenReadyAsync(owner?: Pawn): Promise<boolean> {
        return this._runtime.worldParts.readiness.whenReadyAsync(owner);
    }

    /** Leaves this map, which keeps its state, and builds another. */
    public travelAsync(map: string, options?: ITravelOptions): Promise<Result> {
        return travelAsync(this._runtime, map, options ?? {});
    }

    /** Adds a cell to the open map. Disposing it unloads the cell, which keeps its state. */
    public addCell(options: ICellOptions): IDisposable {
        this._runtime.checkAlive();
        return this._runtime.worldParts.cells.add(options);
    }

    /** Adds an endless grid of cells to the open map. Disposing it unloads them, and keeps their state. */
    public addGrid(options: IGridOptions): IDisposable {
        this._runtime.checkAlive();
        return this._runtime.worldParts.cells.addGrid(options);
    }

    /**
     * Drops the kept state of a left map or an unloaded cell, so that it is next built as new. `map` defaults to the
     * open one. Throws for the open map and for a loaded cell.
     */
    public forget(what: { map?: string; cell?: string }): void {
        this._runtime.checkAlive();
        const { map, cell } = what ?? {};
        check((map ?? cell) !== undefined, "What to forget", "an object with a map, a cell or both", what);
        this._runtime.world.forget(
            map === undefined ? this.map : checkText("A map's name", map),
            cell === undefined ? undefined : checkText("A cell's id", cell),
        );
    }

    /** Whether the open map's cell is in the scene. */
    public isCellLoaded(id: string): boolean {
        return Boolean(this._runtime.worldParts.cells.ownerOf(id));
    }

    /**
     * Adds an area to the open map. Objects inside keep their state through New Game+. An object counts where it is
     * then, and a disposed one where it was built.
     */
    public addKeepArea(box: IBox): IDisposable {
        this._runtime.checkAlive();
        return this._runtime.worldParts.maps.addKeepArea(box);
    }

    /**
     * Builds an object from a prefab, which saves then hold and loads build again. Its root gets a `SaveBehavior` if it
     * has none. It throws for a prefab that returns a promise.
     */
    public spawn<T extends TransformNode = TransformNode>(prefab: string, options?: ISpawnOptions): T {
        this._runtime.checkAlive();
        return runAtOnce(this._runtime.worldParts.spawns.spawn(prefab, options, false)) as T;
    }

    /**
     * `spawn` for any prefab. It rejects with what the prefab throws, and if a load, travel or new game comes before
     * the prefab has returned; the object is then disposed. While a load waits for a prefab, saves keep its record.
     */
    public async spawnAsync<T extends TransformNode = TransformNode>(
        prefab: string,
        options?: ISpawnOptions,
    ): Promise<T> {
        this._runtime.checkAlive();
        return (await runAtOnce(this._runtime.worldParts.spawns.spawn(prefab, options, true))) as T;
    }
}
