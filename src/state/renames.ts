// The option `renames`: a save's maps, cells and prefabs under the names that the game has for them now.
import { isPlainObject } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import { type IRecord, type ISave, type ISection, SavedRef } from "../common/records.js";
import { referencesIn } from "../format/chunkCodec.js";
import { mapReferences } from "./mapReferences.js";
import {
    checkedRecords,
    describeOwner,
    extraOf,
    keyOf,
    listNames,
    metadataOf,
    type OwnerMetadata,
    sectionOf,
} from "./metadata.js";
import type { Renames } from "./renameOption.js";

/** The save under the present names. One that has no old name is the same object, and none of it is decoded. */
export function applyRenames(save: ISave, { maps, cells, prefabs }: Renames, report: Report): ISave {
    if (maps.size + cells.size + prefabs.size === 0) {
        return save;
    }
    const mapOf = <T>(map: T): T => (maps.get(map as string) as T) ?? map;
    // A grid's cell is the grid's id and then its coordinates.
    const cellOf = (id: string): string =>
        cells.get(id) ?? id.replace(/^.*(?=:-?\d+,-?\d+$)/s, (grid) => cells.get(grid) ?? grid);
    const prefabOf = (name: string): string => prefabs.get(name) ?? name;

    const keys = new Map<string, string>();
    const taken = new Set(save.sections.map(({ key }) => key));
    const keyNowOf = (key: string): string => {
        let renamed = keys.get(key);
        if (renamed === undefined) {
            const { kind, map, name, count } = parseKey(key);
            if (kind === "map" || kind === "cell") {
                renamed = keyOf(kind, kind === "cell" ? cellOf(name) : "", mapOf(map));
            } else {
                // Two spawns that would get one key are still two, so the second keeps its own.
                const wanted = kind ? keyOf("spawn", JSON.stringify([mapOf(map), prefabOf(name), count])) : key;
                renamed = taken.has(wanted) ? key : wanted;
                taken.add(renamed);
            }
            keys.set(key, renamed);
        }
        return renamed;
    };
    const metadataNowOf = (section: ISection): OwnerMetadata => {
        const metadata = metadataOf(section);
        const { map, cell, prefab, root, builtSpawns, builtMakes, grids } = metadata;
        return {
            ...metadata,
            ...(map && { map: mapOf(map) }),
            ...(cell !== undefined && { cell: cellOf(cell) }),
            ...(prefab !== undefined && { prefab: prefabOf(prefab) }),
            // By default a spawn's root has its prefab's name as its id.
            ...(root && root === prefab && { root: prefabOf(root) }),
            ...(builtSpawns && { builtSpawns: builtSpawns.map(keyNowOf) }),
            ...(builtMakes && {
                builtMakes: builtMakes.map((each, at) => (at % 4 === 0 ? prefabOf(each as string) : each)),
            }),
            ...(grids && { grids: grids.map((each) => cells.get(each as string) ?? each) }),
        };
    };
    const hasOldName = (section: ISection): boolean => {
        const [was, now] = [metadataOf(section), metadataNowOf(section)];
        const named = [section.key, ...(was.builtSpawns ?? []), ...referencesIn(section)];
        const isMoved = was.map !== now.map || was.cell !== now.cell || was.prefab !== now.prefab;
        // A part save of players has no section of the map in which their places hold.
        const places = was.kind === "pose" || was.kind === "game" ? checkedRecords(section) : [];
        return (
            isMoved || named.some((key) => keyNowOf(key) !== key) || places.some((each) => maps.has(extraOf(each).map!))
        );
    };
    if (!maps.has(save.meta.map!) && !save.sections.some(hasOldName)) {
        return save;
    }

    const renamed = new Map<string, ISection>();
    const withKeyNow = <T extends { section?: string }>(it: T): T =>
        typeof it.section === "string" ? { ...it, section: keyNowOf(it.section) } : it;
    // The mark of a saved asset names its section, and that of a held node has the anchors of its parent.
    const markNowOf = (data: unknown): unknown =>
        isPlainObject(data)
            ? { ...withKeyNow(data), ...(Array.isArray(data.parent) && { parent: data.parent.map(withKeyNow) }) }
            : data;
    const recordNowOf = (record: IRecord): IRecord => {
        const { map, parent } = extraOf(record);
        const anchors = parent?.map(withKeyNow);
        return {
            ...record,
            marks: record.marks?.map(markNowOf),
            extra: record.extra && {
                ...record.extra,
                ...(map && { map: mapOf(map) }),
                ...(anchors && { parent: anchors }),
            },
        };
    };
    const byKey = new Map(save.sections.map((section) => [section.key, section]));
    const idNowOf = (section: ISection | undefined, id: string): string =>
        section && id === metadataOf(section).root ? metadataNowOf(section).root! : id;
    const refNowOf = ({ section, id }: SavedRef): SavedRef =>
        new SavedRef(keyNowOf(section), idNowOf(byKey.get(section), id));
    for (const old of save.sections) {
        const key = keyNowOf(old.key);
        const records = checkedRecords(old).map((record) => ({ ...recordNowOf(record), id: idNowOf(old, record.id) }));
        const section = mapReferences(sectionOf(key, metadataNowOf(old), records), refNowOf);
        const other = renamed.get(key);
        renamed.set(
            key,
            !other ? section : key === old.key ? merge(section, other, report) : merge(other, section, report),
        );
    }
    return { meta: { ...save.meta, map: mapOf(save.meta.map) }, sections: [...renamed.values()] };
}

/** The names in the key of a map, a cell, or a spawn that a map's builder made. No `kind` for any other. */
export function parseKey(key: string): {
    kind?: "map" | "cell" | "spawn";
    map: string | null;
    name: string;
    count?: number;
} {
    const [, kind, map, name] = /^(map|cell):(null|"(?:[^"\\]|\\.)*"):(.*)$/s.exec(key) ?? [];
    if (kind) {
        return { kind: kind as "map" | "cell", map: JSON.parse(map), name };
    }
    if (key.startsWith("spawn:[")) {
        const [map, name, count] = JSON.parse(key.slice("spawn:".length));
        return { kind: "spawn", map, name, count };
    }
    return { map: null, name: "" };
}

/** Two maps or cells that now have one name. For an id that both have, `first` wins. */
function merge(first: ISection, second: ISection, report: Report): ISection {
    const [a, b] = [metadataOf(first), metadataOf(second)];
    const ids = new Set(first.records.map(({ id }) => id));
    const lost = second.records.filter(({ id }) => ids.has(id)).map(({ id }) => id);
    if (lost.length > 0) {
        const cause = `The save has ${describeOwner(a)} under two names, and both have ${listNames(lost)}`;
        report({ code: "stateDropped", message: `${cause}. One of each is kept.` });
    }
    const metadata = {
        ...a,
        ...(b.strays && { strays: [...(a.strays ?? []), ...b.strays] }),
        ...(b.builtSpawns && { builtSpawns: [...new Set([...(a.builtSpawns ?? []), ...b.builtSpawns])] }),
    };
    return sectionOf(first.key, metadata, [...first.records, ...second.records.filter(({ id }) => !ids.has(id))]);
}
