// What a migration changes in one section, and the `edit` through which it does so.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkText, checkVector, describe } from "../common/checks.js";
import { isPlainObject } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import { hasValue, type IRecord, type ISection, type IStoredValue, SavedRef } from "../common/records.js";
import { ValueEditor } from "../values/editor.js";
import { forEachObject } from "../values/markedTree.js";
import { isSameValue } from "../values/storedData.js";
import { itemsOf } from "../values/tree.js";
import type { TypeRegistry } from "../values/types.js";
import {
    argsFields,
    argsOf,
    blankRecord,
    checkedRecords,
    describeOwner,
    extraOf,
    metadataOf,
    Origin,
    type OwnerMetadata,
    sectionOf,
} from "./metadata.js";
import { positionOf, withoutPlace } from "./places.js";

/**
 * A migration's third argument: it changes the objects of the owner that the migration was called for, and ignores an
 * id that this owner lacks. In the call for a player, "pawn" is the id of that player's pawn.
 */
export interface IMigrationEdit {
    /**
     * Gives an object a new id, with its value, place and destruction. References follow. Throws if `newId` is taken.
     * The meshes of a material such as `material:gold` follow too. Descendants whose ids are paths, such as
     * `door/knob`, each need their own call.
     */
    rename(id: string, newId: string): void;
    /**
     * Drops an object's record, so that it loads as it is built. Without its root's record, a spawned object is gone. A
     * root's id is its prefab's name by default.
     */
    remove(id: string): void;
    /** Where an object was saved, in the world. Null when it has no record or no place. */
    positionOf(id: string): Nullable<Vector3>;
    /** Puts an object at a position in the world, at rest. Null puts it where the new version builds it. */
    move(id: string, position: Nullable<Vector3>): void;
    /**
     * The args of a spawn or a map, to read and to assign. With no `maps`, the call for the game has the new game's
     * args.
     */
    args: unknown;
}

/** The `edit` of one owner's turn. */
export class MigrationTurn implements IMigrationEdit {
    public constructor(
        private readonly _draft: SectionDraft,
        private readonly _others: { readonly pose?: SectionDraft; readonly withArgs?: SectionDraft },
    ) {}

    public get args(): unknown {
        return this._others.withArgs?.args;
    }

    public set args(args: unknown) {
        const { withArgs } = this._others;
        if (withArgs) {
            withArgs.args = args;
        } else if (args !== undefined) {
            throw new TypeError(`Only a map or a spawn has args, and this is ${describeOwner(this._draft.metadata)}.`);
        }
    }

    // These are fields, so that a migration may write `(values, owner, { move })`.
    public readonly rename = (id: string, newId: string): void =>
        this._draft.rename(checkText("id", id), checkText("newId", newId));

    public readonly remove = (id: string): void => void this._draft.values.delete(checkText("id", id));

    public readonly positionOf = (id: string): Nullable<Vector3> => this._holderOf(id).positionOf(id);

    public readonly move = (id: string, position: Nullable<Vector3>): void =>
        this._holderOf(id).move(id, position === null ? null : checkVector("position", position));

    private _holderOf(id: string): SectionDraft {
        return (checkText("id", id) === "pawn" && this._others.pose) || this._draft;
    }
}

/** A section while one migration changes it. */
export class SectionDraft {
    public metadata: OwnerMetadata;
    /** Its ids are those that have a record afterwards. */
    public readonly values = new TracedValues();
    public args: unknown;
    /** The keys of the sections that its values, parents and args refer to. */
    public readonly referredSections: string[] = [];
    private readonly _key: string;
    private readonly _editor: ValueEditor;
    /** By present id, each with the value that it was opened as. */
    private readonly _records = new Map<
        string,
        { record: IRecord; stored?: IStoredValue; opened: unknown; movedTo?: Nullable<Vector3> }
    >();
    /** Between the ids that objects were saved under and those that they have now, where the two differ. */
    private readonly _newIds = new Map<string, string>();
    private readonly _oldIds = new Map<string, string>();

    public constructor(section: ISection, types: TypeRegistry) {
        this._key = section.key;
        this._editor = new ValueEditor(types);
        this.metadata = metadataOf(section);
        this.args = this._editor.open(argsOf(this.metadata));
        const data = [this.metadata.args, checkedRecords(section).map(({ value, extra }) => [value, extra])];
        forEachObject(data, (object) =>
            itemsOf(object).forEach((item) => item instanceof SavedRef && this.referredSections.push(item.section)),
        );
        for (const record of checkedRecords(section)) {
            const opened = this._editor.open(nodeMetadataOf(record) ?? record);
            this._records.set(record.id, { record, stored: record, opened });
            this.values.set(record.id, opened);
        }
    }

    /** Whether an object of this owner is known to have been saved under an id. */
    public knows(savedId: string): boolean {
        return this._newIds.has(savedId) || this._records.has(savedId);
    }

    public idNowOf(savedId: string): string {
        return this._newIds.get(savedId) ?? savedId;
    }

    public rename(id: string, newId: string): void {
        const { values, _records: records } = this;
        if (id === newId) {
            return;
        }
        if (values.has(id)) {
            check(!values.has(newId), `The new id of ${describe(id)}`, "one that is free", newId);
            const held = records.get(id);
            values.move(id, newId);
            records.delete(id);
            records.delete(newId);
            if (held) {
                records.set(newId, held);
            }
        }
        // Under `changesOnly` an object may have no record, and still be referred to.
        const savedId = this._oldIds.get(id) ?? (this._newIds.has(id) ? undefined : id);
        if (savedId !== undefined) {
            this._oldIds.delete(id);
            this._oldIds.set(newId, savedId);
            this._newIds.set(savedId, newId);
        }
    }

    public positionOf(id: string): Nullable<Vector3> {
        const held = this.values.has(id) ? this._records.get(id) : undefined;
        const { at, world } = held ? extraOf(held.record) : {};
        // A pose has no `at`, also when its pawn rides on something.
        return world && !at ? Vector3.FromArray(world) : held ? positionOf(held.record) : null;
    }

    public move(id: string, position: Nullable<Vector3>): void {
        if (!this.values.has(id)) {
            return;
        }
        const was = this._recordOf(id);
        const at = position?.clone() ?? null;
        const { opened, stored } = this._records.get(id) ?? {};
        this._records.set(id, { record: movedRecord(was, at), stored, opened, movedTo: at });

        const { kind, root, start, strays = [] } = this.metadata;
        if (kind === "cell" && at) {
            this.metadata = { ...this.metadata, strays: [...strays, at.asArray()] };
        } else if (kind === "spawn" && id === this.idNowOf(root!)) {
            // With no cell named, it waits for the one that it now lies in.
            this.metadata = {
                ...this.metadata,
                cell: undefined,
                start: start && at ? [...at.asArray(), ...start.slice(3)] : undefined,
            };
        } else if (kind === "pose") {
            // The view of a camera that is the pawn, or is aimed at it, would hold on to the old position.
            const view = this.values.get("view");
            const isAtPawn = (place: unknown): boolean =>
                Array.isArray(place) && [0, 1, 2].every((axis) => place[axis] === was.transform?.[axis]);
            if (isPlainObject(view)) {
                ["transform", "target"].forEach((name) => isAtPawn(view[name]) && delete view[name]);
            }
        }
    }

    /** For a pose. A pawn that is a saved node has its place in two records, so a move of either is one of both. */
    public shareMoveWithPawn(drafts: ReadonlyMap<string, SectionDraft>): void {
        const pose = this._records.get("pawn");
        const ref = pose && extraOf(pose.record).pawn;
        const owner = ref && drafts.get(ref.section);
        if (owner) {
            const id = owner.idNowOf(ref.id);
            const own = owner._records.get(id);
            if (pose.movedTo !== undefined) {
                owner.move(id, pose.movedTo);
            } else if (own?.movedTo !== undefined) {
                this.move("pawn", own.movedTo);
            }
        }
    }

    /** Undefined for a spawn that has lost its root. References are not renamed yet. */
    public toSection(report: Report): ISection | undefined {
        const { metadata, values, _editor: editor } = this;
        const records = Array.from(values, ([id, value]): IRecord => {
            const record = this._recordOf(checkText("An id", id));
            this._reportIfMoved(id, value, report);
            const nodeMetadata = nodeMetadataOf(record);
            if (!nodeMetadata) {
                const stored = editor.close(value, id, this._records.get(id)?.stored ?? record);
                const { origin } = extraOf(record);
                const isTouched = origin !== undefined && !isSameValue(stored, record);
                const extra = isTouched ? { ...record.extra, origin: origin & ~Origin.valueAsBuilt } : record.extra;
                return { ...record, id, marks: undefined, ...stored, extra };
            }
            check(isPlainObject(value), `The metadata of ${describe(id)}`, "a plain object", value);
            const stored = { ...nodeMetadata, marks: undefined, ...editor.close(value, id, nodeMetadata) };
            const { aspects } = extraOf(record);
            const isTouched = Array.isArray(aspects!.touched) && !isSameValue(stored, nodeMetadata);
            return {
                ...record,
                id,
                extra: {
                    ...record.extra,
                    aspects: {
                        ...aspects,
                        metadata: stored,
                        ...(isTouched && { touched: [...(aspects!.touched as string[]), "metadata"] }),
                    },
                },
            };
        });
        const root = metadata.root && this.idNowOf(metadata.root);
        if (root && this._records.has(root) && !values.has(root)) {
            return undefined;
        }
        const args = argsFields(editor.close(this.args, "args"));
        // A rename says which object is which, and the game's own numbering must not undo that.
        const namesakes = this._newIds.size > 0 ? undefined : metadata.namesakes;
        const fields = Object.entries({ ...metadata, root, namesakes, args: undefined, argsMarks: undefined, ...args });
        const owner = Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as OwnerMetadata;
        return sectionOf(this._key, owner, records);
    }

    /** A value under a new id gets a record with nothing else. It is in the part of the value that it was made from. */
    private _recordOf(id: string): IRecord {
        const ownPart = this.metadata.player === undefined ? "world" : "players";
        const part = this._sourceOf(id)?.record.part ?? ownPart;
        return this._records.get(id)?.record ?? { ...blankRecord(id, part), extra: { isValueOnly: true } };
    }

    private _sourceOf(id: string): { record: IRecord; opened: unknown } | undefined {
        return this._records.get(this.values.sources.get(id) ?? "");
    }

    /** Names a node's value that was moved as it is, which looks like a rename and is none. */
    private _reportIfMoved(id: string, value: unknown, report: Report): void {
        const source = this._records.has(id) ? undefined : this._sourceOf(id);
        const from = this.values.sources.get(id)!;
        if (source && Object.is(source.opened, value) && !this.values.has(from) && positionOf(source.record)) {
            const cause = `A migration moved the value of "${from}" in ${describeOwner(this.metadata)} to "${id}"`;
            const advice = "To rename the object, call edit.rename; to pass on only its value, set a copy.";
            report({ code: "stateDropped", message: `${cause}, without its place and references. ${advice}` });
        }
    }
}

/** The `metadata` object that `SaveAll` saved of a node with no value of its own. A migration takes it for its value. */
function nodeMetadataOf(record: IRecord): IStoredValue | undefined {
    const stored = hasValue(record) ? undefined : extraOf(record).aspects?.metadata;
    return isPlainObject(stored) && stored.form !== "whole" && isPlainObject(stored.value)
        ? (stored as unknown as IStoredValue)
        : undefined;
}

/** A record whose object goes to the world position `at` once it has been placed, or with null to its initial place. */
function movedRecord(record: IRecord, at: Nullable<Vector3>): IRecord {
    const { isValueOnly, initial = isValueOnly ? ["place", "enabled"] : [], map } = extraOf(record);
    if (at) {
        const origin = (extraOf(record).origin ?? 0) & ~Origin.anyOfPlace;
        const extra = { ...record.extra, isValueOnly: undefined, initial, origin, at: at.asArray(), isMoved: true };
        return { ...record, velocity: null, extra };
    }
    const placeless = withoutPlace(record);
    return { ...placeless, extra: { ...placeless.extra, map, initial: [...new Set([...initial, "place"])] } };
}

/** Notes which id was read last before each new one was set, which tells what the new value was made from. */
class TracedValues extends Map<string, unknown> {
    public readonly sources = new Map<string, string>();
    private _lastRead: string | undefined;

    public override get(id: string): unknown {
        this._lastRead = id;
        return super.get(id);
    }

    public override set(id: string, value: unknown): this {
        if (this._lastRead !== undefined && !this.has(id)) {
            this.sources.set(id, this._lastRead);
        }
        this._lastRead = undefined;
        return super.set(id, value);
    }

    /** Gives a value another id, which is neither a read nor a new value. */
    public move(id: string, newId: string): void {
        super.set(newId, super.get(id)).delete(id);
    }
}
