// What a cell is: one that the game added by itself, or one of a grid.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { check, checkCallback, checkNumber, checkText } from "../common/checks.js";
import type { Pawn } from "../common/types.js";
import { readTransform, worldPositionOf } from "../motion/place.js";
import type { Content } from "../state/content.js";
import type { Owner } from "../state/owner.js";
import { type Bounds, boundsOf, distanceTo, grown, type IBox } from "./boxes.js";
import type { ISpawnOptions } from "./spawns.js";

/** What a cell's `load` is given. */
export interface ICellContext {
    /** The scene to build in. */
    scene: Scene;
    /** Aborts once the cell is no longer wanted. */
    signal: AbortSignal;
    /** A copy of what the map is built from, such as a seed. */
    args: unknown;
    /** Spawns as part of this cell's content, also after an `await`: it is never made twice. */
    spawn(prefab: string, options?: ISpawnOptions): TransformNode;
    /** `spawn` for any prefab, also one that returns a promise. */
    spawnAsync(prefab: string, options?: ISpawnOptions): Promise<TransformNode>;
}

/**
 * A part of a map that loads while a pawn is near. It unloads 10 % beyond `loadRange`, and at least 2 units beyond it.
 * It is also wanted while a player is in range of one of its nodes that was left outside its box. A player that has no
 * pawn for the moment keeps the cells that it had, and a node with a `HoldBehavior` that has once been held loads cells
 * as a pawn does.
 *
 * A load that fails is tried again after 0.5 s. The delay doubles each time up to 30 s, or up to 2 s while a hold waits
 * for the cell.
 */
export interface ICellOptions extends IBox {
    /** Unique within its map. */
    id: string;
    /** Loaded while a pawn is this near its box, in scene units; default 100. */
    loadRange?: number;
    /** Builds the cell, anew each time. */
    load(context: ICellContext): Content | Promise<Content>;
    /**
     * Called after its state is kept and before its content is disposed, so that the game's systems can let go of it.
     */
    unload?(content: Content): void;
}

/** An endless grid of cells. Cell (x, z) of the grid "land" has the id "land:x,z". */
export interface IGridOptions {
    /** Unique within its map. */
    id: string;
    /** In scene units. Cell (x, z) covers origin.x + x * cellSize up to one cellSize more, likewise z, at every height. */
    cellSize: number;
    /** The lowest corner of cell (0, 0), in scene units. Default (0, 0). */
    origin?: { x: number; z: number };
    /** A cell is loaded while a pawn is this near it, in scene units; default 100, and at most 100 cells. */
    loadRange?: number;
    /** As `saves.changesOnly`, for this grid's cells. Default: that option. */
    changesOnly?: boolean;
    /** Builds a cell, anew each time. */
    load(context: ICellContext & { x: number; z: number }): Content | Promise<Content>;
    /** Called after a cell's state is kept and before its content is disposed. */
    unload?(content: Content, cell: { x: number; z: number }): void;
}

/** A cell of the open map. Those of a grid are made as they are asked for, so compare cells by id. */
export interface ICell {
    readonly id: string;
    readonly bounds: Bounds;
    readonly range: number;
    /** Undefined follows `saves.changesOnly`. */
    readonly changesOnly?: boolean;
    readonly isOfGrid?: boolean;
    load(context: ICellContext): Content | Promise<Content>;
    unload(content: Content): void;
}

/** How far from a cell a pawn may go before it unloads: beyond its range, so that a border does not make it flicker. */
export function unloadRangeOf(range: number): number {
    return range + Math.max(2, range / 10);
}

/** A checked cell. */
export function cellOf(options: ICellOptions): ICell {
    const id = checkText("A cell's id", options?.id);
    const bounds = boundsOf(`the cell "${id}"`, options);
    const range = checkLoader(`the cell "${id}"`, options);
    return { id, bounds, range, load: (context) => options.load(context), unload: (each) => options.unload?.(each) };
}

/** Whether a position is in a cell. */
export function contains(cell: ICell | undefined, position: Vector3): boolean {
    return cell !== undefined && distanceTo(cell.bounds, position) === 0;
}

/** A cell's saved nodes that the game has moved out of its box. */
export function straysOf(cell: ICell, owner: Owner): Pawn[] {
    const position = new Vector3();
    return [...owner.entries.values()].flatMap(({ node, initial, initialParent, isDestroyed }) => {
        if (!node || isDestroyed || !initial.transform) {
            return [];
        }
        const isMoved =
            node.parent !== initialParent ||
            readTransform(node).some((value, axis) => axis < 3 && value !== initial.transform![axis]);
        return isMoved && !contains(cell, worldPositionOf(node, position)) ? node : [];
    });
}

/** A checked grid. */
export class Grid {
    public readonly id: string;
    private readonly _size: number;
    private readonly _origin: { x: number; z: number };
    private readonly _range: number;

    public constructor(private readonly _options: IGridOptions) {
        this.id = checkText("A grid's id", _options?.id);
        const { cellSize, origin = { x: 0, z: 0 }, changesOnly } = _options;
        check(cellSize > 0 && Number.isFinite(cellSize), "cellSize", "a number above 0", cellSize);
        check(Number.isFinite(origin?.x) && Number.isFinite(origin.z), "origin", "a finite x and z", origin);
        check(typeof (changesOnly ?? false) === "boolean", "A grid's changesOnly", "true or false", changesOnly);
        this._size = cellSize;
        this._origin = { x: origin.x, z: origin.z };
        this._range = checkNumber("loadRange", checkLoader(`the grid "${this.id}"`, _options), 0, 100 * cellSize);
    }

    /** Its id, its cells' size, and the x and z of its origin. */
    public get geometry(): (string | number)[] {
        return [this.id, this._size, this._origin.x, this._origin.z];
    }

    /** Its cell with this id. */
    public get(id: string): ICell | undefined {
        const [x, z] = id.startsWith(this.id)
            ? id
                  .slice(this.id.length + 1)
                  .split(",", 2)
                  .map(Number)
            : [];
        const cell = Number.isSafeInteger(x) && Number.isSafeInteger(z) ? this._cellAt(x, z) : undefined;
        return cell?.id === id ? cell : undefined;
    }

    /** Its cells that touch `bounds`; `withRange`, also those that would stay loaded for a pawn in there. */
    public find(bounds: Bounds, withRange: boolean): ICell[] {
        const box = withRange ? grown(bounds, unloadRangeOf(this._range)) : bounds;
        const { x: originX, z: originZ } = this._origin;
        const [left, right] = [Math.ceil((box[0] - originX) / this._size) - 1, (box[3] - originX) / this._size];
        const [near, far] = [Math.ceil((box[2] - originZ) / this._size) - 1, (box[5] - originZ) / this._size];
        const cells: ICell[] = [];
        // A pawn that has flown off to infinity is in no cell.
        for (
            let x = left;
            x <= right && [left, near, Math.floor(right), Math.floor(far)].every(Number.isSafeInteger);
            x++
        ) {
            for (let z = near; z <= far; z++) {
                cells.push(this._cellAt(x, z));
            }
        }
        return cells;
    }

    private _cellAt(x: number, z: number): ICell {
        const { _options: options, _size: size, _origin: origin } = this;
        return {
            id: `${this.id}:${x},${z}`,
            bounds: [
                origin.x + x * size,
                -Infinity,
                origin.z + z * size,
                origin.x + (x + 1) * size,
                Infinity,
                origin.z + (z + 1) * size,
            ],
            range: this._range,
            changesOnly: options.changesOnly,
            isOfGrid: true,
            load: (context) => options.load({ ...context, x, z }),
            unload: (content) => options.unload?.(content, { x, z }),
        };
    }
}

/** Checks what cells and grids share, and returns the range. */
function checkLoader(name: string, { load, unload, loadRange = 100 }: ICellOptions | IGridOptions): number {
    check(typeof loadRange === "number" && loadRange >= 0, "loadRange", "a number of at least 0", loadRange);
    check(typeof load === "function", `The load of ${name}`, "a function", load);
    checkCallback(`The unload of ${name}`, unload);
    return loadRange;
}
