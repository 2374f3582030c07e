// What is done to a whole save between the store and the world.
import { describe } from "../common/checks.js";
import type { Report } from "../common/issues.js";
import type { ISave } from "../common/records.js";
import { Failure } from "../common/result.js";
import { checkMetadata } from "../state/metadata.js";
import { migrate } from "../state/migrate.js";
import { has } from "../state/parts.js";
import { PendingRecords } from "../state/pending.js";
import { applyRenames } from "../state/renames.js";
import type { IFlowSettings } from "./context.js";

/** A stored save, checked and brought to the game's names and version. An import leaves reporting to its loads. */
export function upToDate(save: ISave, settings: IFlowSettings, report: Report = () => {}): ISave {
    save.sections.forEach(checkMetadata);
    return migrate(applyRenames(save, settings.renames, report), settings, report);
}

/** Throws "missingMap" unless the game can build `map`. */
export function checkMap(settings: IFlowSettings, map: string): void {
    if (!settings.maps.has(map)) {
        const known = [...settings.maps.keys()].map(describe).join(", ") || "none";
        throw new Failure("missingMap", `This game has no map ${describe(map)}. Its maps: ${known}.`);
    }
}

/** Throws unless the game can open the map that a save's world is in. */
export function checkWorld({ meta }: ISave, settings: IFlowSettings): void {
    if (meta.map !== null && has(meta.parts, "world")) {
        checkMap(settings, meta.map);
    }
}

/** A part save laid over an older save. The map, place and cycle go with the world. */
export function combine(older: ISave, newer: ISave, settings: IFlowSettings, report: Report): ISave {
    const [base, overlay] = [upToDate(older, settings, report), upToDate(newer, settings, report)];
    const records = new PendingRecords(({ message }) => {
        throw new Failure("damaged", message);
    });
    records.replace(null, base.sections);
    records.replace(overlay.meta.parts, overlay.sections);
    const parts = base.meta.parts && overlay.meta.parts && [...new Set([...base.meta.parts, ...overlay.meta.parts])];
    const keepsWorld = has(base.meta.parts, "world") && !has(overlay.meta.parts, "world");
    const { map, location, newGamePlusCycle } = (keepsWorld ? base : overlay).meta;
    // The part may have been saved from a menu, in a session that never loaded this world.
    const isBaseLonger = keepsWorld && base.meta.playTimeMs > overlay.meta.playTimeMs;
    const { playTimeMs, activeTimeMs } = (isBaseLonger ? base : overlay).meta;
    const isRun = overlay.meta.isRun || (keepsWorld && base.meta.isRun);
    const meta = { ...overlay.meta, parts, map, location, newGamePlusCycle, playTimeMs, activeTimeMs, isRun };
    return { meta, sections: records.sections() };
}
