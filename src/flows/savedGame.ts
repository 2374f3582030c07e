// What is done to a whole save between the store and the world.
import type { ISave, ISaveMeta } from "../common/records.js";
import { Failure } from "../common/result.js";
import { has } from "../state/parts.js";
import { PendingRecords } from "../state/pending.js";
import { replacePending } from "../state/replacePending.js";

/** A part save laid over an older save. Both have the game's present names and version. */
export function layOver(base: ISave, overlay: ISave): ISave {
    const records = new PendingRecords(({ message }) => {
        throw new Failure("damaged", message);
    });
    replacePending(records, null, base.sections);
    replacePending(records, overlay.meta.parts, overlay.sections);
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
