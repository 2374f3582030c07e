import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { IRecord, ISection } from "../common/records.js";
import { Capture } from "../snapshot/capture.js";
import { extraOf, factsOf } from "../snapshot/facts.js";
import { Ledger } from "../snapshot/ledger.js";
import { filterSections } from "../snapshot/parts.js";
import { positionOf, withoutPlace } from "../snapshot/places.js";
import { type Bounds, distanceTo } from "../world/cell.js";
import type { WorldCore } from "../world/worldCore.js";

/** What goes on into New Game+: the carried parts, with the pawns' places left out, and what is inside keep areas. */
export function captureCarried(world: WorldCore, parts: readonly string[], report: Report): ISection[] {
    world.ownership.sort();
    const references = world.stage.references(report);
    const carried = world.keptState.capture(new Capture(references, "strict"), parts);
    // Lenient, since a value that cannot be saved in the world that is left behind is no reason to refuse.
    const areas = keepAreasOf(carried);
    const all = areas.size > 0 ? world.keptState.capture(new Capture(references, "lenient"), null) : [];

    const ledger = new Ledger();
    filterSections(all, false, (record, section) => isKept(record, section, areas, world.maps.lastOpened)).forEach(
        (section) => ledger.put(section),
    );
    for (const section of carried.filter((each) => factsOf(each).kind !== "pose")) {
        const isPawn = (record: IRecord): boolean => record.part === "players" && extraOf(record).map !== undefined;
        ledger.put({
            ...section,
            records: section.records.map((record) => (isPawn(record) ? withoutPlace(record) : record)),
        });
    }
    // In a map that was visited, what the keep areas lack now is gone, even if its builder spawns it.
    for (const { key, owner } of all.filter((section) => factsOf(section).isWhole || factsOf(section).isKeptWhole)) {
        ledger.put({ key, owner: { ...owner, isWhole: false, isKeptWhole: true }, records: [] });
    }
    return ledger.toSections();
}

function keepAreasOf(sections: readonly ISection[]): Map<Nullable<string> | undefined, Bounds[]> {
    const facts = sections.map(factsOf).filter(({ keepAreas }) => keepAreas?.length);
    return new Map(facts.map(({ map, keepAreas }) => [map, keepAreas!]));
}

function isKept(
    record: IRecord,
    section: ISection,
    areas: ReadonlyMap<Nullable<string> | undefined, Bounds[]>,
    openMap: Nullable<string>,
): boolean {
    const { kind, map, root } = factsOf(section);
    // A spawn is kept or left as a whole.
    const decisive = (kind === "spawn" && section.records.find(({ id }) => id === root)) || record;
    const position = decisive.part === "players" ? null : positionOf(decisive);
    const near = areas.get(kind === "game" ? openMap : map) ?? [];
    return position !== null && near.some((bounds) => distanceTo(bounds, position) === 0);
}
