// A patch may move or resize cells. Kept state then finds its cell by where it is in the world.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Report } from "../common/issues.js";
import { hasValue, type IRecord, SavedRef } from "../common/records.js";
import { contentOf } from "../format/chunks.js";
import { withoutUntouched } from "../state/builtState.js";
import { entries, type Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import { mapReferences } from "../state/mapReferences.js";
import {
    checkedRecords,
    extraOf,
    FormerPrefix,
    listNames,
    metadataOf,
    type OwnerMetadata,
    sectionOf,
} from "../state/metadata.js";
import { positionOf } from "../state/places.js";
import { pendingRootOf } from "../state/replacePending.js";
import { isSameData } from "../values/storedData.js";
import { around, BoxIndex, grown } from "./boxes.js";
import { contains, type ICell } from "./cell.js";
import type { Cells, ILoadedCell } from "./cells.js";
import type { Maps } from "./maps.js";

/** How far apart two built places may be and still be one, in scene units. */
const Tolerance = 0.01;

/** Keeps the open map's pending records in step with the cells that it has in this version of the game. */
export class FormerCells {
    /** The keys of the sections whose records no cell of their own will take, by their boxes. */
    private readonly _index = new BoxIndex<string>();
    private _isDue = true;

    public constructor(
        private readonly _state: GameState,
        private readonly _maps: Maps,
        private readonly _cells: Cells,
    ) {}

    /** The map has other cells, or other pending records. */
    public invalidate(): void {
        this._isDue = true;
    }

    /** Brings the map's metadata up to date with its cells, and refiles what was kept under other ones. */
    public refileIfDue(): void {
        if (!this._isDue || this._cells.isEmpty || this._maps.isBetweenMaps) {
            return;
        }
        this._isDue = false;
        const { pending } = this._state;
        const { owner } = this._maps;
        const saved = pending.metadataOf(owner.key) ?? owner.metadata;
        const grids = new Map(rowsOf(saved.grids).map((row) => [row[0], row]));
        for (const row of rowsOf(this._cells.grids)) {
            const former = grids.get(row[0]);
            if (former && !isSameData(former, row)) {
                this._setAside(former as [string, number, number, number]);
            }
            grids.set(row[0], row);
        }
        const fields = { layout: this._cells.layout, ...(grids.size > 0 && { grids: [...grids.values()].flat() }) };
        if (saved.layout !== fields.layout) {
            this._refileSpawns();
        }
        owner.metadata = { ...owner.metadata, ...fields };
        pending.setMetadata(owner.key, { ...saved, ...fields });
        this._index.clear();
        for (const [key, { formerBox, map }] of pending.list()) {
            void (formerBox && map === owner.metadata.map && this._index.add(key, formerBox));
        }
    }

    /** Hands the records that former cells have for the objects of a cell that has just been built to that cell. */
    public claim({ cell, owner }: ILoadedCell): void {
        const { pending, owners } = this._state;
        const former = this._index.find(cell.bounds);
        // An object that a patch has moved from one named cell to the next has left a record that its old cell cannot use.
        const neighbours = this._cells
            .touching(grown(cell.bounds, Tolerance))
            .filter((each) => each.id !== cell.id && !each.isOfGrid && this._cells.ownerOf(each.id));
        for (const key of [...former, ...neighbours.map(({ id }) => this._cells.keyOf(id))]) {
            const byPlace = new BoxIndex<Entry>();
            for (const entry of pending.recordsOf(key).length > 0 ? owner.entries.values() : []) {
                byPlace.add(entry, around(homeOf(entry), Tolerance));
            }
            for (const record of pending.recordsOf(key)) {
                const at = extraOf(record).home ? Vector3.FromArray(extraOf(record).home!) : positionOf(record);
                const near = at ? byPlace.find(around(at, 0)).filter(({ id }) => !pending.get(owner.key, id)) : [];
                const heir =
                    near.find(({ id }) => id === record.id) ??
                    (key.startsWith(FormerPrefix) ? onlyOne(near, record) : undefined);
                if (heir && !owners.get(key)?.entries.has(record.id)) {
                    pending.putRecord(
                        owner.key,
                        { kind: "cell", map: owner.metadata.map, cell: cell.id },
                        placedFor(heir, record),
                    );
                    pending.take(key, record.id);
                    owners.setHeir(key, record.id, heir);
                }
            }
        }
    }

    /** The keys of the former cells that a cell may have taken records from. */
    public near({ bounds }: ICell): string[] {
        return this._index.find(bounds);
    }

    /** Names the records of former cells that are left although the cell at their place has been built. */
    public reportLeft(cell: ICell, report: Report): void {
        const { pending } = this._state;
        for (const key of this.near(cell)) {
            const isInside = (record: IRecord): boolean => {
                const at = extraOf(record).home ?? positionOf(record)?.asArray();
                return !!at && contains(cell, Vector3.FromArray(at)) && isTouched(record);
            };
            const ids = pending
                .recordsOf(key)
                .filter(isInside)
                .map(({ id }) => id);
            if (ids.length > 0) {
                const cause = `The grid of the cell "${cell.id}" has changed, and nothing is built where ${listNames(ids)} was`;
                report({ code: "missingObject", message: `${cause}. Its state is kept.` });
            }
        }
    }

    /** Moves the sections of a grid's cells, and the references to them, to keys that no cell of today has. */
    private _setAside([grid, size, originX, originZ]: [string, number, number, number]): void {
        const { pending } = this._state;
        const prefix = this._cells.keyOf(`${grid}:`);
        const keyNowOf = (key: string): string =>
            key.startsWith(prefix) && /^-?\d+,-?\d+$/.test(key.slice(prefix.length))
                ? `${FormerPrefix}${size},${originX},${originZ}:${key}`
                : key;
        for (const section of pending.sections()) {
            const key = keyNowOf(section.key);
            // Only an encoded section lists where its references lead.
            const mayRefer = contentOf(section).chunk?.references.some((each) => keyNowOf(each) !== each) ?? true;
            if (key !== section.key || mayRefer) {
                const [x, z] = section.key.slice(prefix.length).split(",").map(Number);
                const [left, near] = [originX + x * size, originZ + z * size];
                const formerBox = [left, -Infinity, near, left + size, Infinity, near + size];
                const metadata =
                    key === section.key
                        ? metadataOf(section)
                        : { kind: "cell" as const, map: metadataOf(section).map, formerBox };
                pending.delete(section.key);
                pending.put(
                    mapReferences(
                        sectionOf(key, metadata, checkedRecords(section)),
                        (ref) => new SavedRef(keyNowOf(ref.section), ref.id),
                    ),
                );
            }
        }
    }

    /** Files each pending spawn of the map under the cell that it lies in now. */
    private _refileSpawns(): void {
        const { pending, world } = this._state;
        for (const [key, metadata] of pending.list()) {
            const { kind, map, cell, isAnchored } = metadata;
            const named = cell === undefined ? undefined : this._cells.get(cell);
            const root =
                kind === "spawn" &&
                map === world.map &&
                cell !== undefined &&
                !(named && isAnchored) &&
                pendingRootOf(pending, key);
            const position = root && positionOf(root);
            const here =
                position && !(named && contains(named, position)) && this._cells.touching(around(position, 0))[0];
            // A cell that the game adds later is not there yet, so a spawn that lies in none goes on waiting for its own.
            if (here || (here === undefined && named)) {
                pending.setMetadata(key, { ...metadata, cell: here?.id });
            }
        }
    }
}

function rowsOf(grids: OwnerMetadata["grids"] = []): (string | number)[][] {
    return Array.from({ length: grids.length / 4 }, (_, row) => grids.slice(4 * row, 4 * row + 4));
}

/** An asset is where the node is that it came with. */
function homeOf({ node, asset }: Entry): Vector3 {
    const initial = entries.get((node ?? asset?.host)!)?.initial;
    return Vector3.FromArray((initial && extraOf(initial).home) ?? [Infinity, Infinity, Infinity]);
}

/** The one node among those built at a place, for a node's record. Ids in a grid often count within the cell. */
function onlyOne(near: readonly Entry[], record: IRecord): Entry | undefined {
    const stemOf = (id: string): string => id.replace(/[-\d.,#\s]+/g, "");
    const alike = near.filter(({ id }) => stemOf(id) === stemOf(record.id));
    return alike.length === 1 ? alike[0] : undefined;
}

function isTouched(record: IRecord): boolean {
    const changes = withoutUntouched(record);
    const { initial, aspects } = extraOf(changes);
    return changes.isDestroyed || initial?.length !== 2 || aspects !== undefined || hasValue(changes);
}

/** A record's local place is within the parent that its old cell gave it, so the heir goes to its place in the world. */
function placedFor({ id }: Entry, saved: IRecord): IRecord {
    const record = withoutUntouched(saved);
    const at = positionOf(record);
    const isMoved = record.transform && at && !extraOf(record).parent;
    return { ...record, id, extra: { ...record.extra, ...(isMoved && { isMoved: true, at: at.asArray() }) } };
}
