import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import { messageOf } from "../common/issues.js";
import { hasValue, type IRecord, type ISection, type IStoredValue } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { readBodyState } from "../motion/bodyState.js";
import { parentOf } from "../motion/bones.js";
import { readTransform, rereadTransform, worldPositionOf } from "../motion/place.js";
import { isEnabled } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import { isSameValue, NoValue } from "../values/freeValues.js";
import { SizeTotal } from "../values/size.js";
import { changesOf, isChangesOnly } from "./changesOnly.js";
import type { Entry } from "./entry.js";
import { extraOf, type OwnerMetadata, type RecordExtra, sectionOf } from "./metadata.js";
import type { Owner } from "./owner.js";
import { has, type Parts } from "./parts.js";
import { parentFields } from "./places.js";
import type { References } from "./references.js";

/**
 * One pass that turns live objects into records. A record or section that has not changed since the last capture is
 * the same object again, so saves in memory share it and its bytes are reused.
 */
export class Capture {
    private readonly _size = new SizeTotal();
    /** Each parent's world matrix; null for the identity. */
    private readonly _matrices = new Map<Node, Nullable<Matrix>>();

    /**
     * A "strict" capture throws on a value that cannot be saved. Unloading cannot be refused, so a "lenient" one
     * reports it, and keeps the values that the object last had.
     */
    public constructor(
        public readonly references: References,
        private readonly _mode: "strict" | "lenient",
    ) {}

    /** An owner's objects of `parts`. A pending record wins over its object, which has not taken it yet. */
    public section(owner: Owner, metadata: OwnerMetadata, parts: Parts = null): ISection {
        const { references } = this;
        const records = [...references.state.pending.recordsOf(owner.key)];
        const pendingIds = records.length > 0 ? new Set(records.map(({ id }) => id)) : undefined;
        for (const entry of owner.entries.values()) {
            const isWanted = !parts || has(parts, references.partOf(entry), references.playerOfEntry(entry));
            const record = isWanted && !pendingIds?.has(entry.id) ? this._storedRecord(entry) : undefined;
            if (record) {
                records.push(record);
            }
        }
        owner.disposed.forEach((record, id) => pendingIds?.has(id) || records.push(record));

        const last = owner.lastSection;
        const isSame =
            last?.key === owner.key &&
            isSameList(last.records, records) &&
            (last.owner === metadata || isSameValue({ value: last.owner }, { value: metadata }));
        return (owner.lastSection = isSame ? last : sectionOf(owner.key, metadata, records));
    }

    /** All of an entry's state. */
    public record(entry: Entry): IRecord {
        const { node, id, isDestroyed, mayBeAbsent, lastRecord: last, savesPlace } = entry;
        const { value, marks } = this._valueOf(entry);
        // A node that is being disposed has lost its parent already.
        const parent = node && (node.isDisposed() ? entry.initialParent : parentOf(node));
        const player = node?.isDisposed() ? this.references.playerOf(parent) : this.references.playerOfEntry(entry);
        const local = node && rereadTransform(node, last?.transform);
        const extra = node ? this._extraOf(entry, node, parent, local!, player) : this._extraOfAsset(entry, player);
        const aspects = entry.pendingAspects ?? entry.aspects?.capture(this.references);
        const record: IRecord = {
            id,
            part: entry.group ?? (player === undefined ? "world" : "players"),
            isEnabled: !node || isEnabled(node),
            isDestroyed,
            mayBeAbsent,
            transform: savesPlace ? local : null,
            velocity: node && savesPlace ? readVelocity(node) : null,
            value,
            marks,
            extra: aspects ? { ...extra, aspects } : extra,
        };
        return last && isSameRecord(last, record) ? last : (entry.lastRecord = record);
    }

    /** The record of a node that the game has disposed. Its place is the initial one. */
    public disposedRecord(entry: Entry): IRecord {
        const { initial, initialParent, id, mayBeAbsent } = entry;
        const { value, marks } = this._valueOf(entry);
        const player = this.references.playerOf(initialParent);
        const part = entry.group ?? (player === undefined ? "world" : "players");
        const extra = {
            ...(entry.node && { at: this._toWorld(initial.transform ?? readTransform(entry.node), initialParent) }),
            ...(player !== undefined && { player }),
            // A game that marks nothing knows no `destroy()`, so a load disposes of its object too.
            ...(entry.options.isImplicit && { aspects: { isDisposed: true } }),
        };
        return { ...initial, id, part, mayBeAbsent, isDestroyed: true, velocity: null, value, marks, extra };
    }

    /** What a save holds of an entry: under `changesOnly`, its changes or nothing. */
    private _storedRecord(entry: Entry): IRecord | undefined {
        const record = this.record(entry);
        if (!isChangesOnly(entry) || record.part === "players") {
            return record;
        }
        const isValueInitial = !hasValue(record) || entry.values.isInitial(record, this.references);
        const { aspects } = extraOf(record);
        const changed = entry.pendingAspects ?? (aspects && entry.aspects!.changesIn(aspects, this.references));
        return changesOf(entry, record, isValueInitial, changed);
    }

    private _valueOf(entry: Entry): IStoredValue {
        const { pendingValue, loadFailure, id } = entry;
        if (!pendingValue) {
            return this._liveValueOf(entry, this._mode);
        }
        if (loadFailure) {
            // The value that failed to load is kept until the game gives the object another after a save has said so.
            const live = this._liveValueOf(entry, "lenient");
            const hasChanged = !isSameValue(live, (loadFailure.value ??= live));
            const outcome = hasChanged
                ? "and has another since, which is kept"
                : "which is kept in place of its present one";
            this.references.report({
                code: "callbackFailed",
                message: `"${id}" failed to load its value, ${outcome}.`,
            });
            if (hasChanged) {
                entry.pendingValue = entry.loadFailure = undefined;
                return live;
            }
        }
        return pendingValue;
    }

    private _liveValueOf(entry: Entry, mode: "strict" | "lenient"): IStoredValue {
        try {
            return entry.values.capture(entry.id, this.references, this._size);
        } catch (error) {
            if (mode === "strict") {
                throw error;
            }
            this.references.report({ code: "unsavableValue", message: messageOf(error) });
            return entry.lastRecord ?? NoValue;
        }
    }

    private _extraOf(
        entry: Entry,
        node: Pawn,
        parent: Nullable<Node>,
        local: readonly number[],
        player: string | undefined,
    ): RecordExtra | undefined {
        const { references } = this;
        const kind = entry.owner?.metadata.kind;
        let extra: RecordExtra | undefined;
        const isOnBone = !node.isDisposed() && parent !== node.parent;
        if (isOnBone) {
            extra = { at: worldPositionOf(node, new Vector3()).asArray() };
        } else if (!entry.savesPlace || (parent && this._matrixOf(parent))) {
            extra = { at: this._toWorld(local, parent) };
        }
        if (entry.savesPlace && entry.pendingParent && !parent) {
            extra = { parent: entry.pendingParent, isLoose: true };
        } else if (entry.savesPlace && (parent !== entry.initialParent || isOnBone || entry.initialBone)) {
            extra = { ...extra, ...parentFields(node, references) };
        }
        const body = entry.savesPlace && readBodyState(node);
        if (body) {
            extra = { ...extra, body };
        }
        // The world's records always load with their map; a pawn's, or one of the game's groups, may load in another.
        const mayChangeMap = player === undefined ? entry.group !== undefined && kind === "game" : true;
        if (mayChangeMap && references.playerOf(parent) === undefined) {
            extra = { ...extra, map: references.state.world.map };
        }
        if (player !== undefined && kind !== "spawn") {
            extra = { ...extra, player };
        }
        return entry.isOwnerUncertain ? { ...extra, isDoubtful: true } : extra;
    }

    /** Keep areas take an asset to be where the node is that it came with. */
    private _extraOfAsset({ asset, owner }: Entry, player: string | undefined): RecordExtra | undefined {
        const host = asset?.host;
        if (!host || host.isDisposed()) {
            return undefined;
        }
        const at = this._toWorld([0, 0, 0], host);
        return player === undefined || owner?.metadata.kind === "spawn" ? { at } : { at, player };
    }

    private _toWorld(local: readonly number[], parent: Nullable<Node>): number[] {
        const matrix = parent && this._matrixOf(parent);
        return matrix ? Vector3.TransformCoordinates(Vector3.FromArray(local), matrix).asArray() : local.slice(0, 3);
    }

    /** Babylon computes a fresh world matrix from the root down each time, which a long chain cannot afford. */
    private _matrixOf(node: Node): Nullable<Matrix> {
        let matrix = this._matrices.get(node);
        if (matrix === undefined) {
            const above = node.parent;
            if (node instanceof TransformNode && above instanceof TransformNode && isPlain(node)) {
                const rotation = node.rotationQuaternion ?? Quaternion.FromEulerVector(node.rotation);
                const local = Matrix.Compose(node.scaling, rotation, node.position);
                matrix = local.multiply(this._matrixOf(above) ?? (Matrix.IdentityReadOnly as Matrix));
            } else {
                matrix = node.computeWorldMatrix(true);
            }
            matrix = matrix.equals(Matrix.IdentityReadOnly) ? null : matrix;
            this._matrices.set(node, matrix);
        }
        return matrix;
    }
}

/** Whether a node's local matrix is just its position, rotation and scaling. */
function isPlain(node: TransformNode): boolean {
    return !node.isUsingPivotMatrix() && node.billboardMode === 0 && !node.infiniteDistance;
}

function isSameRecord(a: IRecord, b: IRecord): boolean {
    return (
        Object.is(a.value, b.value) &&
        a.marks === b.marks &&
        isSameList(a.transform, b.transform) &&
        isSameList(a.velocity, b.velocity) &&
        a.isEnabled === b.isEnabled &&
        a.isDestroyed === b.isDestroyed &&
        a.mayBeAbsent === b.mayBeAbsent &&
        a.part === b.part &&
        a.id === b.id &&
        (a.extra === b.extra || isSameExtra(extraOf(a), extraOf(b)))
    );
}

function isSameExtra(a: Fields, b: Fields): boolean {
    const keys = Object.keys(a);
    // Aspects that have not changed are the same object.
    const isSame = (key: string): boolean => a[key] === b[key] || isSameValue({ value: a[key] }, { value: b[key] });
    return keys.length === Object.keys(b).length && keys.every((key) => key in b && isSame(key));
}

function isSameList(a: Nullable<readonly unknown[]>, b: Nullable<readonly unknown[]>): boolean {
    if (a === b || !a || !b || a.length !== b.length) {
        return a === b;
    }
    for (let index = 0; index < a.length; index++) {
        if (!Object.is(a[index], b[index])) {
            return false;
        }
    }
    return true;
}
