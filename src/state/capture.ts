import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { messageOf } from "../common/issues.js";
import type { IRecord, IStoredValue } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { pause, runNow, type Steps } from "../format/steps.js";
import { readBodyState } from "../motion/bodyState.js";
import { parentOf } from "../motion/bones.js";
import { freeBodyOf, readFreeBody } from "../motion/freeBody.js";
import { vectorBitsOf } from "../motion/givenVectors.js";
import { readVectors } from "../motion/internals.js";
import { bodyOf } from "../motion/kinds.js";
import { isDriven, readTransform, replacedVectorsOf, worldPositionOf } from "../motion/place.js";
import { isEnabled } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import type { Built } from "../values/built.js";
import { readOutline } from "../values/outline.js";
import { isSameData, isSameValue, NoValue } from "../values/storedData.js";
import { ValueCapture } from "../values/valueCapture.js";
import { changesIn } from "./builtState.js";
import { Flag, type Held, MaxRowLength, Readout, type Row } from "./columns.js";
import type { Entry } from "./entry.js";
import { extraOf, Origin, type RecordExtra } from "./metadata.js";
import { isSpawnRoot } from "./owner.js";
import { parentFields } from "./places.js";
import type { References } from "./references.js";
import type { EntryColumns } from "./table.js";
import type { UsualRows } from "./usualRows.js";
import { WorldMatrices } from "./worldMatrices.js";

const point = /* @__PURE__ */ new Vector3();

/** The row that is being read the general way. The game's code must not run meanwhile. */
const readout = /* @__PURE__ */ new Readout(/* @__PURE__ */ new Float64Array(MaxRowLength));
const { numbers } = readout;

/** One pass that reads live objects into rows. A row that has not changed since the last capture is the same object again. */
export class Capture {
    public readonly values = new ValueCapture();
    public readonly matrices = new WorldMatrices();
    /** The entries whose flat values may hold something that columns lose. */
    public readonly changed: Entry[] = [];
    private readonly _table: EntryColumns;
    private readonly _usual: UsualRows | undefined;

    /**
     * A "strict" capture throws on a value that cannot be saved. Unloading cannot be refused, so a "lenient" one
     * reports it, and keeps the values that the object last had.
     */
    public constructor(
        public readonly references: References,
        private readonly _mode: "strict" | "lenient",
    ) {
        runNow(references.state.pages.finishRows());
        this._table = references.state.owners.table.entries;
        this._usual = references.state.readUsually?.(this);
        references.unsettleMovers();
    }

    /**
     * Reads the entries in some slots of the table, by way of `readOther` for those that are not usual now. Take the steps,
     * now or later, for what a save holds of them.
     */
    public read(
        slots: readonly number[],
        readOther = (slot: number): Held => this._held(this._table.entries[slot]),
    ): Steps<Held[]> {
        return this._usual?.read(slots, readOther) ?? pause(slots.map(readOther));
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
        const { initial, initialParent, id, mayBeAbsent } = entry;
        const { value, marks } = this._valueOf(entry);
        const player = this.references.playerOf(initialParent);
        const part = entry.group ?? (player === undefined ? "world" : "players");
        const place =
            entry.node && this.matrices.toWorld(initial.transform ?? readTransform(entry.node), initialParent);
        const extra = {
            ...(place && { at: extraOf(initial).home ?? place }),
            ...(player !== undefined && { player }),
            ...(entry.mayBeAdopted && { isDoubtful: true }),
            // A game that marks nothing knows no `destroy()`, so a load disposes of its object too.
            ...(entry.options.isImplicit && { aspects: { isDisposed: true } }),
            origin: Origin.placeAsBuilt * Number(!isSpawnRoot(entry)),
        };
        return { ...initial, id, part, mayBeAbsent, isDestroyed: true, velocity: null, value, marks, extra };
    }

    /** Names what the captured values lose. It changes nothing, so it may follow in slices. */
    public *check(): Steps {
        const { changed } = this;
        const { pages } = this.references.state;
        if (pages.unfinished.length > 0) {
            yield;
            yield* pages.finishRows();
        }
        for (let index = 0; index < changed.length; index++) {
            const { values, id, shape, aspects } = changed[index];
            if (values.isNested || Object.getOwnPropertySymbols(values.state ?? {}).length > 0) {
                yield* values.nameLosses(id, this.references);
            }
            if (shape?.metadata) {
                yield* aspects!.metadata!.nameLosses(`${id}.metadata`, this.references);
            }
            if (index % 32 === 31) {
                yield;
            }
        }
        changed.length = 0;
        yield* this.values.check();
    }

    /** The `entry` is undefined if the game's code has taken it out during this capture. */
    private _held(entry: Entry | undefined): Held {
        const row = entry ? this._read(entry) : null;
        return row && entry!.isChangesOnly && row.part !== "players" ? changesIn(entry!, row) : row;
    }

    /** Reads any entry. */
    private _read(entry: Entry): Row {
        const { node, values, row: last } = entry;
        const { references } = this;
        // The game's own code runs first, since it may start a capture of its own.
        const flat = !entry.restoring && values.isFlatNow(references.shares) ? values.flat : undefined;
        const aspects = entry.pendingAspects ?? entry.aspects?.capture(entry, references, this.values);
        entry.builds = entry.mayBeAdopted ? entry.builds : undefined;
        if (entry.builds && this._mode === "strict") {
            references.state.owners.sweeper?.doubts.nameUnreturned(entry, references.report);
        }
        let value: Built | IStoredValue = flat!;
        let flags = entry.isDestroyed ? Flag.isDestroyed : 0;
        const itemCount = flat ? readOutline(values.outline!, readout.items, 0) : -1;
        if (itemCount < 0) {
            value = this._valueOf(entry);
            const isAsBuilt = !entry.restoring && !("isAsBuilt" in value) && values.isAsBuilt(value, references);
            flags |= isAsBuilt ? Flag.valueAsBuilt : 0;
        }
        flags |= entry.fixedFlags;

        // A node that is being disposed has lost its parent already.
        const parent = node && (node.parent ? parentOf(node) : node.isDisposed() ? entry.initialParent : null);
        const player = node
            ? (references.pawns.get(node) ?? references.playerOf(parent))
            : references.playerOfEntry(entry);
        const length = node ? this._readNode(entry, node, parent, flags) : this._readAsset(entry, flags);
        const isUsual =
            player === undefined &&
            parent === entry.initialParent &&
            entry.isOrdinary &&
            (!parent || parent === node!.parent);
        let rare = isUsual ? undefined : this._rareFields(entry, parent, player);
        const was = last?.shape;
        rare = rare && was && isSameData(rare, was.rare) ? was.rare : rare;
        const part = entry.group ?? (player === undefined ? "world" : "players");

        const { id, initial } = entry;
        const isSameShape =
            was?.value === value &&
            was.aspects === aspects &&
            !was.metadata &&
            was.rare === rare &&
            was.part === part &&
            was.id === id &&
            was.initial === initial;
        if (isUsual && (!entry.shape || entry.shape.metadata)) {
            entry.settle();
        }
        const shape = isSameShape ? was : { id, part, initial, value, aspects, metadata: undefined, rare };
        const row = references.state.pages.rowOf(last, shape, readout, length, Math.max(itemCount, 0));
        if ((row !== last || values.isNested) && itemCount > 0) {
            this.changed.push(entry);
        }
        return (entry.row = row);
    }

    /** Writes a node's row into `numbers`, and returns its length. */
    private _readNode(entry: Entry, node: Pawn, parent: Nullable<Node>, given: number): number {
        let flags = given;
        let end = 1;
        const isPlain = node instanceof TransformNode && !isDriven(node);
        end = isPlain ? readVectors(node, numbers, end) : append(end, readTransform(node));
        flags |= (isPlain ? node.isEnabled(false) : isEnabled(node)) ? Flag.isEnabled : 0;
        const matrix = parent && this.matrices.of(parent);
        const hasWorldPosition = matrix || !entry.savesPlace || (parent && node.parent && parent !== node.parent);
        if (hasWorldPosition) {
            point.set(numbers[1], numbers[2], numbers[3]);
        }
        if (entry.savesPlace) {
            flags |= Flag.hasTransform | (end > 10 ? Flag.hasQuaternion : 0);
            flags |= vectorBitsOf(node, replacedVectorsOf(node, entry)) * Flag.replaced;
        } else {
            end = 1;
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
            end = append(append(end, velocity), body);
        }
        numbers[0] = flags;
        return end;
    }

    /** Keep areas take an asset to be where the node is that it came with. */
    private _readAsset({ asset }: Entry, flags: number): number {
        const host = asset?.host;
        const at = host && !host.isDisposed() ? this.matrices.positionOf(host) : null;
        numbers[0] = flags | Flag.isEnabled | (at ? Flag.hasWorldPosition : 0);
        return append(1, at);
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
        return entry.mayBeAdopted ? { ...extra, isDoubtful: true } : extra;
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
            const stored = entry.values.capture(entry.id, this.references, this.values, entry.scope);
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

function append(start: number, values: Nullable<readonly number[]>): number {
    for (let index = 0; values && index < values.length; index++) {
        numbers[start + index] = values[index];
    }
    return start + (values?.length ?? 0);
}
