import type { Report } from "../common/issues.js";
import type { ISave } from "../common/records.js";
import { checkedRecords } from "../state/metadata.js";
import { migrate } from "../state/migrate.js";
import { has } from "../state/parts.js";
import { applyRenames } from "../state/renames.js";
import { checkMetadata } from "../state/shapeChecks.js";
import type { IFlowSettings } from "./context.js";
import { checkMap } from "./newGame.js";
import { layOver } from "./savedGame.js";

/** A stored save, checked and brought to the game's names and version. An import leaves reporting to its loads. */
export function upToDate(save: ISave, settings: IFlowSettings, report: Report = () => {}): ISave {
    save.sections.forEach(checkMetadata);
    return migrate(applyRenames(save, settings.renames, report), settings, report);
}

/** A stored part save laid over an older one. */
export function combine(older: ISave, newer: ISave, settings: IFlowSettings, report: Report): ISave {
    return layOver(upToDate(older, settings, report), upToDate(newer, settings, report));
}

/** Throws unless a load would accept a save. */
export function checkImport(stored: ISave, settings: IFlowSettings): void {
    const save = upToDate(stored, settings);
    save.sections.forEach(checkedRecords);
    checkWorld(save, settings);
}

/** Throws unless the game can open the map that a save's world is in. */
export function checkWorld({ meta }: ISave, settings: IFlowSettings): void {
    if (meta.map !== null && has(meta.parts, "world")) {
        checkMap(settings, meta.map);
    }
}
