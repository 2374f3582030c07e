import type { Report } from "../common/issues.js";
import type { ISave } from "../common/records.js";
import { checkMetadata } from "../state/metadata.js";
import { migrate } from "../state/migrate.js";
import { applyRenames } from "../state/renames.js";
import type { IFlowSettings } from "./context.js";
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
