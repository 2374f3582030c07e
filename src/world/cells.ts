import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { messageOf } from "../common/issues.js";
import { disposeOnce } from "../common/listen.js";

import { Owner } from "../snapshot/owner.js";
import type { Adoption } from "./adoption.js";
import type { IBuild } from "./builds.js";
import { Cell, type ICellOptions } from "./cell.js";
import { checkContent, type Content, isContent } from "./content.js";
import type { Ownership } from "./ownership.js";
import type { Stage } from "./stage.js";

const FirstRetryMs = 500;
const LastRetryMs = 30_000;
const HeldRetryMs = 2000;

/** What the rest of the world does when cells change. */
export interface ICellsHost {
    onAdded(): void;
    onLoaded(owner: Owner): void;
    /** Keeps the state of a cell that is going, and closes its owner. */
    putAway(cell: Cell, owner: Owner): void;
    /** What should be loaded may be different now. */
    onChanged(): void;
}

/** The open map's cells: loads and unloads them when told to. */
export class Cells {
    /** By id. */
    public readonly all = new Map<string, Cell>();
    public readonly loaded = new Set<Cell>();
    /** The cells that failed, each with the milliseconds of frames left until it may be tried again. */
    public readonly resting = new Map<Cell, number>();

    public constructor(
        private readonly _stage: Stage,
        private readonly _ownership: Ownership,
        private readonly _adoption: Adoption,
        private readonly _host: ICellsHost,
    ) {}

    public add(options: ICellOptions): IDisposable {
        const cell = new Cell(options, this._stage.map);
        if (this.all.has(cell.id)) {
            throw new Error(`This map has a cell "${cell.id}" already.`);
        }
        this.all.set(cell.id, cell);
        this._host.onAdded();
        return disposeOnce(() => {
            if (this.all.get(cell.id) === cell) {
                this.unload(cell);
                this.all.delete(cell.id);
                this.resting.delete(cell);
            }
        });
    }

    /** A loaded cell that holds `position`. */
    public loadedAt(position: Vector3): Cell | undefined {
        return firstAt(this.loaded, position);
    }

    /** A cell that holds `position`, when no loaded one does. */
    public unloadedAt(position: Vector3): Cell | undefined {
        return this.loadedAt(position) ? undefined : firstAt(this.all.values(), position);
    }

    /** A loader that returns its content at once is done when this returns. */
    public load(cell: Cell): void {
        const { scene, map } = this._stage;
        const owner = new Owner(cell.key, { kind: "cell", map, cell: cell.id });
        const build = (cell.build = this._ownership.builds.begin(scene));
        const onFailed = (error: unknown): void => this._onFailed(cell, build, error);
        const onBuilt = (content: Content): void => {
            if (build.signal.aborted) {
                if (isContent(content)) {
                    this._adoption.discard(owner, content, build);
                }
                return build.end();
            }
            try {
                checkContent(content, scene);
                this._adoption.adopt(owner, content, build);
            } catch (error) {
                return onFailed(error);
            }
            build.end();
            Object.assign(cell, { build: null, owner, failures: 0 });
            this.loaded.add(cell);
            this._host.onLoaded(owner);
            this._host.onChanged();
        };
        let result: Content | Promise<Content>;
        try {
            result = build.run(() => cell.options.load({ scene, signal: build.signal }));
        } catch (error) {
            return onFailed(error);
        }
        if (isContent(result)) {
            onBuilt(result);
        } else {
            Promise.resolve(result).then(onBuilt, onFailed);
        }
    }

    /** Aborts a cell's load, or keeps its state and disposes of it. */
    public unload(cell: Cell): void {
        const { build, owner } = cell;
        cell.build = cell.owner = null;
        this.loaded.delete(cell);
        build?.abort();
        if (owner) {
            this._host.putAway(cell, owner);
        }
        this._host.onChanged();
    }

    /** Aborts every load, so that every saved node has a known owner, and gives failed cells a fresh start. */
    public interrupt(): void {
        this.resting.clear();
        this._host.onChanged();
        this.all.forEach((cell) => cell.build && this.unload(cell));
    }

    /** Forgets every cell, with its map. The map closes the owners. */
    public clear(): void {
        this.interrupt();
        this.all.clear();
        this.loaded.clear();
    }

    /** A hold waits for this cell, and would time out during a long rest. */
    public hurry(cell: Cell): void {
        if (this.resting.get(cell)! > HeldRetryMs) {
            this.resting.set(cell, HeldRetryMs);
        }
    }

    public tick(elapsedMs: number): void {
        for (const [cell, leftMs] of this.resting) {
            this.resting.set(cell, leftMs - elapsedMs);
            if (leftMs <= elapsedMs) {
                this.resting.delete(cell);
                this._host.onChanged();
            }
        }
    }

    private _onFailed(cell: Cell, build: IBuild, error: unknown): void {
        const wasWanted = !build.signal.aborted;
        // What it made before it failed is sorted while it still counts as a build, so that saves do not miss it.
        build.abort();
        this._ownership.sort();
        build.end();
        if (wasWanted) {
            cell.build = null;
            this.resting.set(cell, Math.min(FirstRetryMs * 2 ** cell.failures++, LastRetryMs));
            const message = `The cell "${cell.id}" failed to load, and will be tried again: ${messageOf(error)}`;
            this._stage.report({ code: "cellFailed", message });
        }
    }
}

function firstAt(cells: Iterable<Cell>, position: Vector3): Cell | undefined {
    for (const cell of cells) {
        if (cell.contains(position)) {
            return cell;
        }
    }
    return undefined;
}
