import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { IRecord, ISection } from "../common/records.js";
import type { Result } from "../common/result.js";
import { MaxCycle } from "../playthrough/playthrough.js";
import { checkedRecords, extraOf, metadataOf, Origin, sectionOf } from "../state/metadata.js";
import { filterRecords, partsOf } from "../state/parts.js";
import { PendingRecords } from "../state/pending.js";
import { positionOf, withoutPlace } from "../state/places.js";
import { type Bounds, distanceTo } from "../world/boxes.js";
import { type Call, callAsync } from "./call.js";
import type { IFlowContext } from "./context.js";
import { checkCanStart, checkMapGiven, type INewGamePlusOptions, startAsync } from "./newGame.js";

/** What goes on into New Game+: the carried parts, with the pawns' places left out, and what is inside keep areas. */
function captureCarried({ world, worldParts }: IFlowContext, parts: readonly string[], report: Report): ISection[] {
    const carried = world.capture(parts, "strict", report);
    // Lenient, since a value that cannot be saved in the world that is left behind is no reason to refuse.
    const areas = keepAreasOf(carried);
    const all = areas.size > 0 ? world.capture(null, "lenient", report) : [];

    const next = new PendingRecords(report);
    for (const section of all) {
        const kept = filterRecords(section, (record) => isKept(record, section, areas, worldParts.maps.lastOpened));
        if (kept.records.length > 0) {
            next.put(kept);
        }
    }
    for (const section of carried.filter((each) => metadataOf(each).kind !== "pose")) {
        const isPawn = (record: IRecord): boolean => record.part === "players" && extraOf(record).map !== undefined;
        const records = checkedRecords(section).map((record) => (isPawn(record) ? withoutPlace(record) : record));
        next.put(sectionOf(section.key, metadataOf(section), records));
    }
    // In a map that was visited, what the keep areas lack now is gone, even if its builder spawns it.
    for (const { key, owner } of all.filter(({ owner: each }) => each.isWhole || each.isKeptWhole)) {
        next.setMetadata(key, { ...next.metadataOf(key)!, ...owner, isWhole: false, isKeptWhole: true });
    }
    // Builders may make other content in another cycle.
    next.list().forEach(([key, metadata]) => metadata.hash && next.setMetadata(key, { ...metadata, hash: undefined }));
    // What is carried or kept stays as it is, whatever they make.
    const asTouched = (record: IRecord): IRecord => {
        const { origin = 0, aspects } = extraOf(record);
        const extra = {
            ...record.extra,
            origin: origin & ~Origin.anyOfPlace,
            ...(aspects && { aspects: { ...aspects, touched: undefined } }),
        };
        return { ...record, extra };
    };
    return next
        .sections()
        .map((section) => sectionOf(section.key, metadataOf(section), section.records.map(asTouched)));
}

function keepAreasOf(sections: readonly ISection[]): Map<Nullable<string> | undefined, Bounds[]> {
    const maps = sections.map(metadataOf).filter(({ keepAreas }) => keepAreas?.length);
    return new Map(maps.map(({ map, keepAreas }) => [map, keepAreas!]));
}

function isKept(
    record: IRecord,
    section: ISection,
    areas: ReadonlyMap<Nullable<string> | undefined, Bounds[]>,
    openMap: Nullable<string>,
): boolean {
    const { kind, map, root } = metadataOf(section);
    // A spawn is kept or left as a whole.
    const decisive = (kind === "spawn" && section.records.find(({ id }) => id === root)) || record;
    const position = decisive.part === "players" ? null : positionOf(decisive);
    const near = areas.get(kind === "game" ? openMap : map) ?? [];
    return position !== null && near.some((bounds) => distanceTo(bounds, position) === 0);
}

/** Starts over with the carried parts, and whatever is inside keep areas. */
export function startNewGamePlusAsync(
    context: IFlowContext,
    options: INewGamePlusOptions,
): Promise<Result<{ cycle: number }>> {
    const { playthrough, settings } = context;
    return callAsync(context, (call) => {
        call.refuseWithoutAuthority();
        const parts = checkCarry(context, call, options);
        playthrough.refuseIfBlocked();
        checkCanStart(context, options.map);
        const cycle = Math.min(playthrough.cycle + 1, MaxCycle);
        const start = { ...options, cycle, playTimeMs: settings.keepsPlayTime ? undefined : 0 };
        return startAsync(context, call, start, captureCarried(context, parts, call.report), { cycle });
    });
}

function checkCarry(context: IFlowContext, call: Call, options: INewGamePlusOptions): readonly string[] {
    const { carry, map } = options ?? {};
    const refuse = (message: string): never => {
        call.report({ code: "badCarry", message });
        throw new TypeError(message);
    };
    if (carry?.world) {
        refuse("New Game+ never carries the world. Use a keep area for the places that stay.");
    }
    if (!carry?.players && !carry?.playerIds?.length && !carry?.groups?.length) {
        refuse("The carry is empty: name players or a group.");
    }
    const parts = partsOf(carry, call.report)!;
    checkMapGiven(context, map, refuse);
    return parts;
}
