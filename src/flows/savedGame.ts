// What is done to a whole save between the store and the world.
import { describe } from "../common/checks.js";
import type { ISave, ISaveMeta } from "../common/records.js";
import { Failure } from "../common/result.js";
import { has } from "../state/parts.js";
import { PendingRecords } from "../state/pending.js";
import type { IFlowSettings } from "./context.js";

/** Throws "missingMap" unless the game can build `map`. */
export function checkMap(settings: IFlowSettings, map: string): void {
    if (!settings.maps.has(map)) {
        const known = [...settings.maps.keys()].map(describe).join(", ") || "none";
        throw new Failure("missingMap", `This game has no map ${describe(map)}. Its maps: ${known}.`);
    }
}

/** A part save laid over an older save. Both have the game's present names and version. */
export function layOver(base: ISave, overlay: ISave): ISave {
    const records = new PendingRecords(({ message }) => {
        throw new Failure("damaged", message);
    });
    records.replace(null, base.sections);
    records.replace(overlay.meta.parts, overlay.sections);
    return { meta: combineMeta(base.meta, overlay.meta), sections: records.sections() };
}

/** What `layOver` makes of the two saves' infos. The map, place and cycle go with the world. */
export function combineMeta(base: ISaveMeta, overlay: ISaveMeta): ISaveMeta {
    const parts = base.parts && overlay.parts && [...new Set([...base.parts, ...overlay.parts])];
    const keepsWorld = has(base.parts, "world") && !has(overlay.parts, "world");
    const { map, location, newGamePlusCycle } = keepsWorld ? base : overlay;
    // The part may have been saved from a menu, in a session that never loaded this world.
    const { playTimeMs, activeTimeMs } = keepsWorld && base.playTimeMs > overlay.playTimeMs ? base : overlay;
    const isRun = overlay.isRun || (keepsWorld && base.isRun);
    return { ...overlay, parts, map, location, newGamePlusCycle, playTimeMs, activeTimeMs, isRun };
}
