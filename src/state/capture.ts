import { type Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { messageOf } from "../common/issues.js";
import type { IRecord, ISection, IStoredValue } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { CapturedSection } from "../format/chunks.js";
import type { Steps } from "../format/steps.js";
import { readBodyState } from "../motion/bodyState.js";
import { parentOf } from "../motion/bones.js";
import { freeBodyOf, readFreeBody } from "../motion/freeBody.js";
import { bodyOf } from "../motion/kinds.js";
import { isDriven, readTransform, replacedVectorsOf, worldPositionOf } from "../motion/place.js";
import { isEnabled } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import type { Built } from "../values/built.js";
import { readFlat } from "../values/flatValues.js";
import { isSameData, isSameValue, NoValue } from "../values/storedData.js";
import { type Scope, ValueCapture } from "../values/valueCapture.js";
import { changesOf } from "./builtState.js";
import { Flag, Page, Row } from "./columns.js";
import { entries, type Entry } from "./entry.js";
import { extraOf, Origin, type OwnerMetadata, type RecordExtra } from "./metadata.js";
import { isSpawnRoot, type Owner } from "./owner.js";
import { has, type Parts } from "./parts.js";
import { parentFields } from "./places.js";
import type { References } from "./references.js";
import { readUsualRow, readVectors } from "./usualRows.js";
import { WorldMatrices } from "./worldMatrices.js";

const point = /* @__PURE__ */ new Vector3();

/**
 * One pass that reads live objects into rows. A row or a section that has not changed since the last capture is the same
 * object again, so saves in memory share it and its bytes are reused.
 */
export class Capture {
    public readonly values = new ValueCapture();
    /** Of the owner that is being read. */
    private _metadata: OwnerMetadata = { kind: "game" };
    /** The parent of the last usual row, with its world matrix; undefined for one that a player has. */
    private _parent: Nullable<Node> = null;
    private _parentMatrix: Nullable<Matrix> | undefined = null;
    private readonly _matrices = new WorldMatrices();
    /** The entries whose flat values have changed. */
    private readonly _changed: Entry[] = [];
    private _page: Page;

    /**
     * A "strict" capture throws on a value that cannot be saved. Unloading cannot be refused, so a "lenient" one
     * reports it, and keeps the values that the object last had.
     */
    public constructor(
        public readonly references: References,
        private readonly _mode: "strict" | "lenient",
    ) {
        this._page = references.state.page;
        for (const pawn of references.pawns.keys()) {
            entries.get(pawn)?.unsettle();
        }
    }

    /** An owner's objects of `parts`. A pending record wins over its object, which has not taken it yet. */
    public section(owner: Owner, metadata: OwnerMetadata, parts: Parts = null): ISection {
        const { references } = this;
        references.state.direct?.flush(references.report);
        const pending = references.state.pending.recordsOf(owner.key);
        const pendingIds = pending.length > 0 ? new Set(pending.map(({ id }) => id)) : undefined;
        const rows: (Row | IRecord)[] = pendingIds ? [...pending] : [];
        this._metadata = metadata;
        for (const entry of owner.entries.values()) {
            const isWanted = !parts || has(parts, references.partOf(entry), references.playerOfEntry(entry));
            if (isWanted && !pendingIds?.has(entry.id)) {
                const row = this._readUsual(entry) ?? this._read(entry);
                const stored = entry.isChangesOnly && row.part !== "players" ? changesIn(entry, row) : row;
                if (stored) {
                    rows.push(stored);
                }
            }
        }
        if (owner.disposed.size > 0) {
            this._addDisposed(owner, rows, pendingIds);
        }
        const last = owner.lastSection;
        const isSame =
            last?.key === owner.key &&
            isSameList(last.captured, rows) &&
            (last.owner === metadata || isSameData(last.owner, metadata, true));
        return isSame ? last : (owner.lastSection = new CapturedSection(owner.key, metadata, rows));
    }

    /** A new capture like this one. */
    public again(): Capture {
        return new Capture(this.references, this._mode);
    }

    /** All of an entry's state. */
    public record(entry: Entry): IRecord {
        this.references.state.direct?.flush(this.references.report);
        return this._read(entry).toRecord();
    }

    /** The record of a node that the game has disposed. Its place is the initial one. */
    public disposedRecord(entry: Entry): IRecord {
        const { initial, initialParent, id, mayBeAbsent, isDoubtful } = entry;
        const { value, marks } = this._valueOf(entry);
        const player = this.references.playerOf(initialParent);
        const part = entry.group ?? (player === undefined ? "world" : "players");
        const place =
            entry.node && this._matrices.toWorld(initial.transform ?? readTransform(entry.node), initialParent);
        const extra = {
            ...(place && { at: extraOf(initial).home ?? place }),
            ...(player !== undefined && { player }),
            ...(isDoubtful && { isDoubtful }),
            // A game that marks nothing knows no `destroy()`, so a load disposes of its object too.
            ...(entry.options.isImplicit && { aspects: { isDisposed: true } }),
            origin: Origin.placeAsBuilt * Number(!isSpawnRoot(entry)),
        };
        return { ...initial, id, part, mayBeAbsent, isDestroyed: true, velocity: null, value, marks, extra };
    }

    /** Names what the captured values lose. It changes nothing, so it may follow in slices. */
    public *check(): Steps {
        for (let index = 0; index < this._changed.length; index++) {
            const { values, id } = this._changed[index];
            if (Object.getOwnPropertySymbols(values.state ?? {}).length > 0) {
                yield* values.nameLosses(id, this.references.report);
            } else if (index % 64 === 63) {
                yield;
            }
        }
        this._changed.length = 0;
        yield* this.values.check();
    }

    private _readUsual(entry: Entry): Row | undefined {
        const { shape, aspects, initialParent: parent } = entry;
        const node = entry.node!;
        const { references } = this;
        if (
            !shape ||
            entry.restoring ||
            entry.pendingParent ||
            node.parent !== parent ||
            bodyOf(node) ||
            isDriven(node)
        ) {
            return undefined;
        }
        if (parent !== this._parent) {
            this._parent = parent;
            this._parentMatrix =
                references.playerOf(parent) === undefined ? parent && this._matrices.of(parent) : undefined;
        }
        const isShared =
            references.shares.isInUse && entry.flatState && references.shares.idOf(entry.flatState) !== undefined;
        if (this._parentMatrix === undefined || isShared || entry.pendingAspects) {
            return undefined;
        }
        // The walk of its metadata may call the game's code, so the row is read after it.
        const matrix = this._parentMatrix;
        if (aspects && aspects.capture(references, this.values, scopeOf(this._metadata)) !== shape.aspects) {
            entry.settle();
        }
        const last = entry.row;
        const row = entry.shape && readUsualRow(entry, entry.shape, this._freePage(), matrix);
        if (row && row !== last && entry.flatState) {
            this._changed.push(entry);
        }
        return row;
    }

    /** Reads any entry into the free end of the page, which becomes its row unless it has an equal one. */
    private _read(entry: Entry): Row {
        const { node, values, row: last } = entry;
        const { references } = this;
        // The game's own code runs first, since it may start a capture of its own.
        const flat = !entry.restoring && values.isFlatNow(references.shares) ? values.flat : undefined;
        const aspects =
            entry.pendingAspects ?? entry.aspects?.capture(references, this.values, scopeOf(this._metadata));
        entry.builds = entry.isDoubtful ? entry.builds : undefined;
        let page = this._freePage();
        let value: Built | IStoredValue = flat!;
        let flags = entry.isDestroyed ? Flag.isDestroyed : 0;
        if (!flat || !readFlat(flat.live, flat.keys, page.items, page.itemsEnd)) {
            value = this._valueOf(entry);
            flags |= !entry.restoring && values.isAsBuilt(value, references) ? Flag.valueAsBuilt : 0;
            page = this._freePage();
        }
        flags |= entry.fixedFlags;

        // A node that is being disposed has lost its parent already.
        const parent = node && (node.parent ? parentOf(node) : node.isDisposed() ? entry.initialParent : null);
        const player = node
            ? (references.pawns.get(node) ?? references.playerOf(parent))
            : references.playerOfEntry(entry);
        const length = node ? this._readNode(entry, node, parent, page, flags) : this._readAsset(entry, page, flags);
        const isUsual =
            player === undefined &&
            parent === entry.initialParent &&
            entry.isOrdinary &&
            (!parent || parent === node!.parent);
        let rare = isUsual ? undefined : this._rareFields(entry, parent, player);
        const was = last?.shape;
        rare = rare && was && isSameData(rare, was.rare) ? was.rare : rare;
        const part = entry.group ?? (player === undefined ? "world" : "players");
        const itemCount = value === flat ? flat.keys.length : 0;
        const { id, initial } = entry;
        const isSameShape =
            was?.value === value &&
            was.aspects === aspects &&
            was.rare === rare &&
            was.part === part &&
            was.id === id &&
            was.initial === initial;
        if (isUsual && !entry.shape) {
            entry.settle();
        }
        if (isSameShape && last!.equals(page, length, itemCount)) {
            return last!;
        }
        if (itemCount > 0) {
            this._changed.push(entry);
        }
        const row = new Row(
            page,
            page.end,
            page.itemsEnd,
            isSameShape ? was : { id, part, initial, value, aspects, rare },
        );
        page.end += length;
        page.itemsEnd += itemCount;
        return (entry.row = row);
    }

    private _freePage(): Page {
        return this._page.isFull ? (this._page = this.references.state.page = new Page()) : this._page;
    }

    /** Writes a node's row at the page's end, and returns its length. */
    private _readNode(
        entry: Entry,
        node: Pawn,
        parent: Nullable<Node>,
        { numbers, end: start }: Page,
        given: number,
    ): number {
        let flags = given;
        let end = start + 1;
        const isPlain = node instanceof TransformNode && !isDriven(node);
        end = isPlain ? readVectors(node, numbers, end) : append(numbers, end, readTransform(node));
        flags |= (isPlain ? node.isEnabled(false) : isEnabled(node)) ? Flag.isEnabled : 0;
        const matrix = parent && this._matrices.of(parent);
        const hasWorldPosition = matrix || !entry.savesPlace || (parent && node.parent && parent !== node.parent);
        if (hasWorldPosition) {
            point.set(numbers[start + 1], numbers[start + 2], numbers[start + 3]);
        }
        if (entry.savesPlace) {
            flags |= Flag.hasTransform | (end - start > 10 ? Flag.hasQuaternion : 0);
            flags |= replacedVectorsOf(node, entry) * Flag.replaced;
        } else {
            end = start + 1;
        }
        if (hasWorldPosition) {
            if (node.parent && parent !== node.parent) {
                worldPositionOf(node, point);
            } else if (matrix) {
                Vector3.TransformCoordinatesToRef(point, matrix, point);
            }
            flags |= Flag.hasWorldPosition;
            numbers[end++] = point.x;
            numbers[end++] = point.y;
            numbers[end++] = point.z;
        }
        const free = isPlain && entry.savesPlace ? bodyOf(node) && freeBodyOf(node) : undefined;
        if (free) {
            const length = readFreeBody(free, numbers, end);
            flags |= Flag.hasBody | (length > 3 ? Flag.hasVelocity : 0);
            end += length;
        } else if (free === undefined && entry.savesPlace) {
            const [velocity, body] = [readVelocity(node), readBodyState(node)];
            flags |= (velocity ? Flag.hasVelocity : 0) | (body ? Flag.hasBody : 0);
            end = append(numbers, append(numbers, end, velocity), body);
        }
        numbers[start] = flags;
        return end - start;
    }

    /** Keep areas take an asset to be where the node is that it came with. */
    private _readAsset({ asset }: Entry, { numbers, end }: Page, flags: number): number {
        const host = asset?.host;
        const at = host && !host.isDisposed() ? this._matrices.toWorld([0, 0, 0], host) : null;
        numbers[end] = flags | Flag.isEnabled | (at ? Flag.hasWorldPosition : 0);
        return append(numbers, end + 1, at) - end;
    }

    /** The fields of a record that few have. */
    private _rareFields(entry: Entry, parent: Nullable<Node>, player: string | undefined): RecordExtra | undefined {
        const { references } = this;
        const { node, savesPlace } = entry;
        const kind = entry.owner?.metadata.kind;
        let extra: RecordExtra | undefined;
        if (node && savesPlace && entry.pendingParent && !parent) {
            extra = { parent: entry.pendingParent, isLoose: true };
        } else if (
            node &&
            savesPlace &&
            (parent !== entry.initialParent || (parent && node.parent && parent !== node.parent) || entry.initialBone)
        ) {
            extra = parentFields(node, references);
        }
        // The world's records always load with their map; a pawn's, or one of the game's groups, may load in another.
        const mayChangeMap = player !== undefined || (entry.group !== undefined && kind === "game");
        if (node && mayChangeMap && references.playerOf(parent) === undefined) {
            extra = { ...extra, map: references.state.world.map };
        }
        if (player !== undefined && kind !== "spawn" && (node || entry.asset)) {
            extra = { ...extra, player };
        }
        return entry.isDoubtful ? { ...extra, isDoubtful: true } : extra;
    }

    /** A disposed part of a spawn is in the part of the game that the spawn is in now. */
    private _addDisposed(owner: Owner, rows: (Row | IRecord)[], pendingIds: ReadonlySet<string> | undefined): void {
        const isCarried = owner.metadata.kind === "spawn" && this.references.playerOf(owner.roots[0]) !== undefined;
        const part = isCarried ? "players" : "world";
        for (const [id, record] of owner.disposed) {
            if (owner.metadata.kind === "spawn" && record.part !== part && !record.part.startsWith("group:")) {
                owner.disposed.set(id, { ...record, part, extra: { ...record.extra, player: undefined } });
            }
            if (!pendingIds?.has(id)) {
                rows.push(owner.disposed.get(id)!);
            }
        }
    }

    private _valueOf(entry: Entry): IStoredValue {
        const { restoring, id } = entry;
        if (!restoring) {
            return this._liveValueOf(entry, this._mode);
        }
        if (restoring !== "replaced" && restoring.failure) {
            // The value that failed to load is kept until the game gives the object another after a save has said so.
            const live = this._liveValueOf(entry, "lenient");
            const hasChanged = !isSameValue(live, (restoring.failure.value ??= live));
            const outcome = hasChanged
                ? "and has another since, which is kept"
                : "which is kept in place of its present one";
            this.references.report({
                code: "callbackFailed",
                message: `"${id}" failed to load its value, ${outcome}.`,
            });
            if (hasChanged) {
                entry.restoring = undefined;
                return live;
            }
        }
        return restoring === "replaced" ? NoValue : restoring.record;
    }

    private _liveValueOf(entry: Entry, mode: "strict" | "lenient"): IStoredValue {
        try {
            const stored = entry.values.capture(entry.id, this.references, this.values, scopeOf(this._metadata));
            // The game may have moved an object in which a reference waits from another value into this one.
            if (entry.values.awaitedSections.size > 0) {
                this.references.state.relinker.noteWaiting(entry);
            }
            return stored;
        } catch (error) {
            if (mode === "strict") {
                throw error;
            }
            this.references.report({ code: "unsavableValue", message: messageOf(error) });
            return entry.row?.toRecord() ?? NoValue;
        }
    }
}

function changesIn(entry: Entry, row: Row): IRecord | null {
    return (entry.changes = entry.changes?.[0] === row ? entry.changes : [row, changesOf(entry, row.toRecord())])[1];
}

/** What an owner is loaded and unloaded with. A spawn goes with its player, its cell or its map. */
function scopeOf({ map, cell }: OwnerMetadata): Scope {
    return cell ?? map ?? null;
}

function append(numbers: Float64Array, start: number, values: Nullable<readonly number[]>): number {
    for (let index = 0; values && index < values.length; index++) {
        numbers[start + index] = values[index];
    }
    return start + (values?.length ?? 0);
}

function isSameList(a: readonly unknown[], b: readonly unknown[]): boolean {
    return a.length === b.length && a.every((each, index) => each === b[index]);
}
