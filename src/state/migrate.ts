import { checkText } from "../common/checks.js";
import { messageOf } from "../common/issues.js";
import { type IRecord, type ISave, type ISection, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { copyPlainValue, ValueEditor } from "../values/freeValues.js";
import { blankRecord, checkedRecords, metadataOf } from "./metadata.js";

/** Whose values a migration is given. With no field set, they are the game's own. */
export interface IMigrationOwner {
    /** Set for a map, and for a cell or spawned object in it. */
    map?: string;
    /** Set for a cell, and for a spawned object inside it. */
    cell?: string;
    /** Set for a player, whose own values are under its id, and for a spawned object that it carries. */
    player?: string;
    /** Set for a spawned object. */
    prefab?: string;
}

/**
 * Changes one owner's values, by id, in place. Deleting an id drops that object's record. To rename an object, with
 * its place, get its value, set that or a new one under the new id, and delete the old id. References to nodes are opaque objects here: move or delete them.
 */
export type Migration = (values: Map<string, unknown>, owner: IMigrationOwner) => void;

/** The save as the game's `version` reads it. The given one stays as it is. */
export function migrate(save: ISave, version: number, migrations: Readonly<Record<number, Migration>>): ISave {
    const steps = Object.keys(migrations)
        .map(Number)
        .filter((from) => from >= save.meta.version && from < version)
        .sort((a, b) => a - b);
    let { sections } = save;
    if (steps.length > 0) {
        sections.forEach(checkedRecords);
    }
    for (const from of steps) {
        try {
            sections = migrateSections(sections, migrations[from]);
        } catch (error) {
            throw new Failure("invalidInput", `The migration from version ${from} failed: ${messageOf(error)}`);
        }
    }
    return { meta: { ...save.meta, version }, sections };
}

function migrateSections(sections: readonly ISection[], migration: Migration): ISection[] {
    // New ids by section and old id, so that references follow a renamed object.
    const renames = new Map<string, Map<string, string>>();
    const migrated = sections.map((section) => {
        const newIds = new Map<string, string>();
        renames.set(section.key, newIds);
        // Neither a pose nor the map of a game with no maps has values.
        const { kind, map } = metadataOf(section);
        return kind === "pose" || (kind === "map" && map === null)
            ? section
            : migrateSection(section, migration, newIds);
    });
    const renamed = <T>(data: T): T =>
        copyPlainValue(data, "", ({ section, id }) => new SavedRef(section, renames.get(section)?.get(id) ?? id)) as T;
    return migrated.map(({ key, owner, records }) => ({
        key,
        owner: renamed(owner),
        records: records.map((record) => ({
            ...record,
            value: renamed(record.value),
            extra: renamed(record.extra),
        })),
    }));
}

function migrateSection(section: ISection, migration: Migration, newIds: Map<string, string>): ISection {
    const metadata = metadataOf(section);
    const editor = new ValueEditor();
    const before = new Map(section.records.map((record) => [record.id, editor.open(record)]));
    const values = new TracedValues(before);
    const { map, cell, player, prefab } = metadata;
    const named = Object.entries({ map, cell, player, prefab }).filter(([, name]) => typeof name === "string");
    if ((migration(values, Object.fromEntries(named)) as unknown) instanceof Promise) {
        throw new TypeError("it is async, but must change the values before it returns.");
    }

    const old = new Map(section.records.map((record) => [record.id, record]));
    const dropped = new Set(section.records.filter(({ id }) => !values.has(id)));
    const byValue = new Map<unknown, IRecord[]>();
    for (const record of [...dropped].reverse()) {
        const value = before.get(record.id);
        byValue
            .set(value, byValue.get(value) ?? [])
            .get(value)!
            .push(record);
    }
    const records = Array.from(values, ([id, value]): IRecord => {
        checkText("An id", id);
        const source = old.get(values.sources.get(id) ?? "");
        const same = byValue.get(value) ?? [];
        while (same.length > 0 && !dropped.has(same.at(-1)!)) {
            same.pop();
        }
        // An object tells by itself where it came from; anything else came from what was last read.
        const candidates = Object(value) === value ? [same.at(-1), source] : [source, same.at(-1)];
        const record = old.get(id) ?? candidates.find((each) => each && dropped.delete(each));
        if (record && record.id !== id) {
            newIds.set(record.id, id);
        }
        const part = source?.part ?? (metadata.kind === "player" ? "players" : "world");
        return {
            ...(record ?? { ...blankRecord(id, part), extra: { isValueOnly: true } }),
            id,
            marks: undefined,
            ...editor.close(value, id, record),
        };
    });
    const root = metadata.root && newIds.get(metadata.root);
    return { key: section.key, owner: root ? { ...metadata, root } : metadata, records };
}

/** Notes which id was read last before each new one was set, which is how a migration renames. */
class TracedValues extends Map<string, unknown> {
    public readonly sources = new Map<string, string>();
    private _lastRead: string | undefined;

    public constructor(values: ReadonlyMap<string, unknown>) {
        super();
        values.forEach((value, id) => super.set(id, value));
    }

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
}
