import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import CRC32 from "crc-32";
import { disposeOnce } from "../common/listen.js";
import { guard } from "../common/notify.js";
import type { GameState } from "../state/gameState.js";
import { keyOf } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import { checkNotRenamed } from "../state/renameOption.js";
import { around, type Bounds, BoxIndex, distanceTo, grown, overlaps } from "./boxes.js";
import { cellOf, Grid, type ICell, type ICellOptions, type IGridOptions, unloadRangeOf } from "./cell.js";

/** A cell that is in the scene. */
export interface ILoadedCell {
    readonly cell: ICell;
    readonly owner: Owner;
}

/** What cells tell the rest of the world. */
export interface ICellsHost {
    /** `id` is undefined for a grid. */
    onAdded(id?: string): void;
    /** The game takes a cell or a grid out of the map. This must call `forget`, once it has unloaded them. */
    onRemoving(removed: ICell | Grid, forget: () => void): void;
}

/** The open map's cells: finds them by id and by place, and knows which are in the scene. */
export class Cells {
    /** The loaded cells, by id. `CellLoader` adds and removes them. */
    public readonly inScene = new Map<string, ILoadedCell>();
    private readonly _added = new Map<string, ICell>();
    /** The added cells, by the boxes within which they stay loaded. */
    private readonly _index = new BoxIndex<ICell>();
    private readonly _grids = new Set<Grid>();

    public constructor(
        private readonly _state: GameState,
        private readonly _holdRadius: number,
        private readonly _host: ICellsHost,
    ) {}

    /** Whether the map has no cells at all. */
    public get isEmpty(): boolean {
        return this._added.size + this._grids.size === 0;
    }

    /** The `geometry` of each grid. */
    public get grids(): (string | number)[] {
        return [...this._grids].flatMap(({ geometry }) => geometry);
    }

    /** A hash of the ids and boxes of the cells and grids. */
    public get layout(): number {
        const rows = [...Array.from(this._added.values(), ({ id, bounds }) => [id, ...bounds]), this.grids];
        return rows.reduce((sum, row) => (sum + CRC32.str(row.join())) | 0, 0);
    }

    /** The key of a cell's section. */
    public keyOf(id: string): string {
        return keyOf("cell", id, this._state.world.map);
    }

    public get(id: string): ICell | undefined {
        return this._added.get(id) ?? [...this._grids].map((grid) => grid.get(id)).find(Boolean);
    }

    /** The cell of this map that a section's key names. */
    public getByKey(key: string): ICell | undefined {
        const prefix = this.keyOf("");
        return key.startsWith(prefix) ? this.get(key.slice(prefix.length)) : undefined;
    }

    /** Undefined unless the cell is loaded. */
    public ownerOf(id: string): Owner | undefined {
        return this.inScene.get(id)?.owner;
    }

    public loaded(): ILoadedCell[] {
        return [...this.inScene.values()];
    }

    /** The cells that touch `bounds`. */
    public touching(bounds: Bounds): ICell[] {
        return this._find(bounds, false).filter((cell) => overlaps(cell.bounds, bounds));
    }

    /** At least the cells that would stay loaded for a pawn anywhere within `distance` of `position`. */
    public near(position: Vector3, distance: number): ICell[] {
        return this._find(around(position, distance), true);
    }

    /** The cells that a hold at `position` waits for, loaded or not. */
    public awaitedAt(position: Vector3): ICell[] {
        return this.near(position, this._holdRadius).filter(
            (cell) => distanceTo(cell.bounds, position) <= (this._holdRadius || cell.range),
        );
    }

    /** A loaded cell that holds `position`. */
    public loadedAt(position: Vector3): ICell | undefined {
        return this.inScene.size > 0
            ? this.touching(around(position, 0)).find(({ id }) => this.ownerOf(id))
            : undefined;
    }

    /** A cell that holds `position`, when no loaded one does. */
    public unloadedAt(position: Vector3): ICell | undefined {
        const cells = this.isEmpty ? [] : this.touching(around(position, 0));
        return cells.some(({ id }) => this.inScene.has(id)) ? undefined : cells[0];
    }

    public add(options: ICellOptions): IDisposable {
        const cell = cellOf(options);
        checkNotRenamed("cells", cell.id, this._state.settings.renames.cells.has(cell.id));
        if (this.get(cell.id)) {
            throw new Error(`This map has a cell "${cell.id}" already.`);
        }
        this._added.set(cell.id, cell);
        const unindex = this._index.add(cell, grown(cell.bounds, unloadRangeOf(cell.range)));
        this._host.onAdded(cell.id);
        return disposeOnce(() => {
            if (this._added.get(cell.id) === cell) {
                this._host.onRemoving(cell, () => (unindex(), this._added.delete(cell.id)));
            }
        });
    }

    public addGrid(options: IGridOptions): IDisposable {
        const grid = new Grid(options);
        checkNotRenamed("cells", grid.id, this._state.settings.renames.cells.has(grid.id));
        if ([...this._grids].some(({ id }) => id === grid.id) || [...this._added.keys()].some((id) => grid.get(id))) {
            throw new Error(`This map has a grid "${grid.id}" already, or a cell with the id of one of its cells.`);
        }
        this._grids.add(grid);

        this._host.onAdded();
        return disposeOnce(() => {
            if (this._grids.has(grid)) {
                this._host.onRemoving(grid, () => this._grids.delete(grid));
            }
        });
    }

    /** Tells the game that these cells' content is about to be disposed. Call the result just before that. */
    public unloadCallbacks(loaded: readonly ILoadedCell[]): () => void {
        const calls = loaded.map(({ cell, owner: { content } }) => () => {
            guard(`The unload of the cell "${cell.id}"`, () => cell.unload(content!), this._state.report);
        });
        return () => calls.forEach((call) => call());
    }

    /** Forgets every cell, with its map. Returns the loaded ones, for the caller to dispose of. */
    public clear(): ILoadedCell[] {
        const loaded = this.loaded();
        [this._added, this._index, this._grids, this.inScene].forEach((each) => each.clear());
        return loaded;
    }

    private _find(bounds: Bounds, withRange: boolean): ICell[] {
        return this._index.find(bounds).concat(...Array.from(this._grids, (grid) => grid.find(bounds, withRange)));
    }
}
