import { check, checkCallback, checkChoice, checkInteger, checkNumber } from "../common/checks.js";
import type { IFlowSettings } from "../flows/context.js";
import { checkHoldOptions } from "../hold/holdOptions.js";
import type { IStorageSettings } from "../slots/context.js";
import { renamesOf } from "../state/renameOption.js";
import { TypeRegistry } from "../values/types.js";
import type { IWorldSettings } from "../world/worldParts.js";
import type { Continuity } from "./continuity.js";
import type { IContinuityOptions } from "./options.js";
import { storageSettingsOf } from "./storageSettings.js";

/** The options, checked and with their defaults. */
export interface ISettings extends IFlowSettings, IWorldSettings, IStorageSettings {
    readonly maps: IFlowSettings["maps"];
    readonly autosaveSlots: number;
    readonly backups: number;
    readonly rewindPoints: number;
}

/** Throws an error that names the first bad option. */
export function settingsOf(options: IContinuityOptions, game: Continuity): ISettings {
    const storage = storageSettingsOf(options);
    const { version = 1, saves = {}, hold = {} } = options;
    const { autosaveSlots = 3, backups = 1, rewindPoints = 16, restoreBudgetMs = 4, autosave = {} } = saves;
    check(Object(autosave) === autosave, "saves.autosave", "an object such as { everyMs, onLeave }", autosave);
    const { everyMs, onLeave, onTravel } = autosave;
    const { when = "afterLoads", remotePlayers = true, radius = 20 } = hold;
    const holdOptions = checkHoldOptions(hold);
    checkCallback("saves.getSummary", saves.getSummary);
    const migrations = functionsOf("migrations", options.migrations);
    migrations.forEach((_, from) => checkInteger("A migration's version", Number(from)));
    const maps = functionsOf("maps", options.maps);
    const prefabs = functionsOf("prefabs", options.prefabs);
    return {
        ...storage,
        version: checkInteger("version", version),
        migrations: Object.fromEntries(migrations),
        maps: new Map(
            Array.from(maps, ([name, build]) => [
                name,
                { name: build.name, build: (context) => build({ ...context, game }) },
            ]),
        ),
        types: new TypeRegistry(options.types),
        prefabs,
        renames: renamesOf(options.renames, { maps, prefabs }),
        autosaveSlots: checkInteger("saves.autosaveSlots", autosaveSlots, 1),
        backups: checkInteger("saves.backups", backups),
        rewindPoints: checkInteger("saves.rewindPoints", rewindPoints, 1),
        restoreBudgetMs: checkNumber("saves.restoreBudgetMs", restoreBudgetMs),
        changesOnly: checkFlag("saves.changesOnly", saves.changesOnly),
        autosave: {
            everyMs: everyMs === undefined ? undefined : checkNumber("saves.autosave.everyMs", everyMs, 1),
            onLeave: checkFlag("saves.autosave.onLeave", onLeave),
            onTravel: checkFlag("saves.autosave.onTravel", onTravel),
        },
        maxWaitMs: holdOptions.maxHoldMs,
        getSummary: () => saves.getSummary?.(),
        keepsPlayTime: options.newGamePlus?.keepPlayTime ?? true,
        hold: {
            ...holdOptions,
            when: checkChoice("hold.when", when, ["afterLoads", "afterLoadsAndTravel", "off"]),
            remotePlayers,
            radius: checkNumber("hold.radius", radius),
        },
    };
}

function checkFlag(name: string, value = false): boolean {
    check(typeof value === "boolean", name, "true or false", value);
    return value;
}

// A Map, so that a name such as "constructor" finds nothing that the game did not put there.
function functionsOf<T>(name: string, record: Readonly<Record<string, T>> = {}): Map<string, T> {
    const entries = Object.entries(record);
    entries.forEach(([key, value]) => check(typeof value === "function", `${name}["${key}"]`, "a function", value));
    return new Map(entries);
}
