// Runs the game's migrations over a save: one turn for each owner, and then what crosses owners.
import { messageOf, type Report } from "../common/issues.js";
import { type ISave, type ISection, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { TypeRegistry } from "../values/types.js";
import { patched } from "./builtAtLoad.js";
import { mapReferences } from "./mapReferences.js";
import { checkedRecords, extraOf, keyOf, metadataOf, sectionOf } from "./metadata.js";
import { type IMigrationEdit, MigrationTurn, SectionDraft } from "./migrationEdit.js";
import { parseKey } from "./renames.js";
import { withCounted } from "./renumber.js";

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
 * Changes one owner's values, by id, in place; `edit` changes its objects. Deleting an id drops that object's record,
 * and setting one under a new id moves only the value. References to nodes are opaque objects here: move or delete
 * them. It works on a copy. The value of a node that only `SaveAll` saves is its `metadata`. Under `changesOnly`, what
 * had not changed is missing or undefined.
 */
export type Migration = (values: Map<string, unknown>, owner: IMigrationOwner, edit: IMigrationEdit) => void;

/** What migrating needs of the game's options. */
export interface IMigrationSettings {
    readonly version: number;
    readonly migrations: Readonly<Record<number, Migration>>;
    readonly types: TypeRegistry;
}

/** The save as the game's `version` reads it. The given one stays as it is. */
export function migrate(save: ISave, { version, migrations, types }: IMigrationSettings, report: Report): ISave {
    const steps = Object.keys(migrations)
        .map(Number)
        .filter((from) => from >= save.meta.version && from < version)
        .sort((a, b) => a - b);
    let { sections } = save;
    for (const from of steps) {
        // Outside the `try`, since a section that cannot be decoded is no fault of the migration.
        const drafts = new Map(sections.map((section) => [section.key, new SectionDraft(section, types)]));
        try {
            sections = runMigration(migrations[from], drafts, types, report);
        } catch (error) {
            throw new Failure("invalidInput", `The migration from version ${from} failed: ${messageOf(error)}`);
        }
    }
    if (save.meta.version < version) {
        sections = sections.map((each) => sectionOf(each.key, withCounted(each), checkedRecords(each).map(patched)));
    }
    return { meta: { ...save.meta, version }, sections };
}

function runMigration(
    migration: Migration,
    drafts: Map<string, SectionDraft>,
    types: TypeRegistry,
    report: Report,
): ISection[] {
    const poses = [...drafts.values()].filter(({ metadata }) => metadata.kind === "pose");
    for (const { player } of poses.map(({ metadata }) => metadata)) {
        const key = keyOf("player", player);
        drafts.set(key, drafts.get(key) ?? new SectionDraft(sectionOf(key, { kind: "player", player }, []), types));
    }
    // A pose is edited in its player's turn, and the map of a game with no maps in the game's.
    const sceneMap = drafts.get(keyOf("map"));
    for (const draft of drafts.values()) {
        const { kind, map, cell, player, prefab } = draft.metadata;
        if (kind !== "pose" && draft !== sceneMap) {
            const turn = new MigrationTurn(draft, {
                pose: kind === "player" ? drafts.get(keyOf("pose", player)) : undefined,
                withArgs: kind === "game" ? sceneMap : kind === "map" || kind === "spawn" ? draft : undefined,
            });
            const names = Object.entries({ map, cell, player, prefab }).filter(([, name]) => typeof name === "string");
            if ((migration(draft.values, Object.fromEntries(names), turn) as unknown) instanceof Promise) {
                throw new TypeError("it is async, but must change the values before it returns.");
            }
        }
    }
    poses.forEach((pose) => pose.shareMoveWithPawn(drafts));
    // Under `changesOnly` a cell that play has not changed has no section, and others may still refer to its objects.
    const referred = [...drafts.values()].flatMap((draft) => draft.referredSections).filter((key) => !drafts.has(key));
    const added = new Set(referred);
    for (const key of added) {
        const { kind, map, name } = parseKey(key);
        if (kind === "cell") {
            const draft = new SectionDraft(sectionOf(key, { kind, map, cell: name }, []), types);
            drafts.set(key, draft);
            migration(draft.values, { ...(map !== null && { map }), cell: name }, new MigrationTurn(draft, {}));
        }
    }
    const follow = (ref: SavedRef): SavedRef =>
        new SavedRef(ref.section, drafts.get(ref.section)?.idNowOf(ref.id) ?? ref.id);
    return [...drafts.values()]
        .flatMap((draft) => draft.toSection(report) ?? [])
        .filter((section) => !added.has(section.key) || section.records.length > 0)
        .map((section) => mapReferences(followMaterials(section, drafts), follow));
}

/** A mesh names its material by an id alone, which is that of its own owner's material, or else its map's or the game's. */
function followMaterials(section: ISection, drafts: ReadonlyMap<string, SectionDraft>): ISection {
    const metadata = metadataOf(section);
    const keys = [section.key, keyOf("map", "", metadata.map), keyOf("game")];
    const idNowOf = (id: unknown): unknown => {
        const holder = keys.map((key) => drafts.get(key)).find((draft) => draft?.knows(id as string));
        return holder?.idNowOf(id as string) ?? id;
    };
    const records = section.records.map((record) => {
        const aspects = { ...extraOf(record).aspects };
        if (typeof aspects.material === "string") {
            aspects.material = idNowOf(aspects.material);
        } else if (Array.isArray(aspects.subMaterials)) {
            aspects.subMaterials = aspects.subMaterials.map(idNowOf);
        } else {
            return record;
        }
        return { ...record, extra: { ...record.extra, aspects } };
    });
    return sectionOf(section.key, metadata, records);
}
