import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { messageOf } from "../common/issues.js";
import type { IRecord, ISection, IStoredValue } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { CapturedSection } from "../format/chunks.js";
import type { Steps } from "../format/steps.js";
import { readBodyState } from "../motion/bodyState.js";
import { parentOf } from "../motion/bones.js";
import { isInert, readTransform, replacedVectorsOf, worldPositionOf } from "../motion/place.js";
import { isEnabled } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import type { Built } from "../values/built.js";
import { readFlat } from "../values/flatValues.js";
import { isSameData, isSameValue, NoValue } from "../values/storedData.js";
import { ValueCapture } from "../values/valueCapture.js";
import { changesOf } from "./builtState.js";
import { Flag, Page, Row } from "./columns.js";
import type { Entry } from "./entry.js";
import { extraOf, Origin, type OwnerMetadata, type RecordExtra } from "./metadata.js";
import { isSpawnRoot, type Owner } from "./owner.js";
import { has, type Parts } from "./parts.js";
import { parentFields } from "./places.js";
import type { References } from "./references.js";
import { WorldMatrices } from "./worldMatrices.js";

const point = /* @__PURE__ */ new Vector3();

/**
 * One pass that reads live objects into rows. A row or a section that has not changed since the last capture is the same
 * object again, so saves in memory share it and its bytes are reused.
 */
export class Capture {
    public readonly values = new ValueCapture();
    /** The scope of the owner that is being read. */
    private _scope = "game";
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
    }

    /** An owner's objects of `parts`. A pending record wins over its object, which has not taken it yet. */
    public section(owner: Owner, metadata: OwnerMetadata, parts: Parts = null): ISection {
        const { references } = this;
        const pending = references.state.pending.recordsOf(owner.key);
        const pendingIds = pending.length > 0 ? new Set(pending.map(({ id }) => id)) : undefined;
        const rows: (Row | IRecord)[] = pendingIds ? [...pending] : [];
        this._scope = scopeOf(metadata);
        for (const entry of owner.entries.values()) {
            const isWanted = !parts || has(parts, references.partOf(entry), references.playerOfEntry(entry));
            if (isWanted && !pendingIds?.has(entry.id)) {
                const row = this._read(entry);
                const stored =
                    entry.isChangesOnly && row.part !== "players"
                        ? (row.changes ??= changesOf(entry, row.toRecord()))
                        : row;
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
            isSameList(last.content.captured!, rows) &&
            (last.owner === metadata || isSameData(last.owner, metadata, true));
        return isSame ? last : (owner.lastSection = new CapturedSection(owner.key, metadata, rows));
    }

    /** A new capture like this one. */
    public again(): Capture {
        return new Capture(this.references, this._mode);
    }

    /** All of an entry's state. */
    public record(entry: Entry): IRecord {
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
        for (const [index, { values, id }] of this._changed.splice(0).entries()) {
            if (Object.getOwnPropertySymbols(values.flat?.live ?? {}).length > 0) {
                yield* values.nameLosses(id, this.references.report);
            } else if (index % 256 === 255) {
                yield;
            }
        }
        yield* this.values.check();
    }

    /** Reads an entry into the free end of the page, which becomes its row unless it has an equal one. */
    private _read(entry: Entry): Row {
        const { node, values, row: last } = entry;
        const { references } = this;
        // The game's own code runs first, since it may start a capture of its own.
        const flat = !entry.restoring && values.isFlatNow(references.shares) ? values.flat : undefined;
        const aspects = entry.pendingAspects ?? entry.aspects?.capture(references, this.values, this._scope);
        let page = this._freePage();
        let value: Built | IStoredValue = flat!;
        let flags = entry.isDestroyed ? Flag.isDestroyed : 0;
        if (!flat || !readFlat(flat, page.items, page.itemsEnd)) {
            value = this._valueOf(entry);
            flags |= !entry.restoring && values.isAsBuilt(value, references) ? Flag.valueAsBuilt : 0;
            page = this._freePage();
        }
        flags |= (entry.mayBeAbsent ? Flag.mayBeAbsent : 0) | (entry.isPlaceUncertain ? Flag.isPlaceUncertain : 0);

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
        rare = rare && last && isSameData(rare, last.rare) ? last.rare : rare;
        const part = entry.group ?? (player === undefined ? "world" : "players");
        const itemCount = value === flat ? flat.keys.length : 0;
        if (
            last !== undefined &&
            last.value === value &&
            last.aspects === aspects &&
            last.rare === rare &&
            last.part === part &&
            last.id === entry.id &&
            last.initial === entry.initial &&
            last.equals(page, length, itemCount)
        ) {
            return last;
        }
        if (itemCount > 0) {
            this._changed.push(entry);
        }
        const row = new Row(page, page.end, page.itemsEnd, entry.id, part, entry.initial, value, aspects, rare);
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
        const isPlain = isInert(node);
        if (isPlain) {
            const { position, scaling } = node;
            const quaternion = node.rotationQuaternion;
            const rotation = quaternion ?? node.rotation;
            numbers[end++] = position.x;
            numbers[end++] = position.y;
            numbers[end++] = position.z;
            numbers[end++] = scaling.x;
            numbers[end++] = scaling.y;
            numbers[end++] = scaling.z;
            numbers[end++] = rotation.x;
            numbers[end++] = rotation.y;
            numbers[end++] = rotation.z;
            if (quaternion) {
                numbers[end++] = quaternion.w;
            }
        } else {
            end = append(numbers, end, readTransform(node));
        }
        flags |= (isPlain ? node.isEnabled(false) : isEnabled(node)) ? Flag.isEnabled : 0;
        const matrix = parent && this._matrices.of(parent);
        const hasWorldPosition = matrix || !entry.savesPlace || (parent && node.parent && parent !== node.parent);
        if (hasWorldPosition) {
            point.set(numbers[start + 1], numbers[start + 2], numbers[start + 3]);
        }
        if (entry.savesPlace) {
            flags |= Flag.hasTransform | (end - start > 10 ? Flag.hasQuaternion : 0);
            flags |= replacedVectorsOf(node, entry.vectors) * Flag.replaced;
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
        if (!isPlain && entry.savesPlace) {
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
            const stored = entry.values.capture(entry.id, this.references, this.values, this._scope);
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

/** What an owner is loaded and unloaded with. A spawn goes with its player, its cell or its map. */
function scopeOf({ map, cell }: OwnerMetadata): string {
    return cell === undefined ? (typeof map === "string" ? `map ${map}` : "game") : `cell ${cell}`;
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
