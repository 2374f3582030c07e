import { failWith, type Result } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { combineMeta } from "../flows/savedGame.js";
import { listWithoutGameAsync } from "../slots/listWithoutGame.js";
import type { IContinuityOptions } from "./options.js";
import { storageSettingsOf } from "./storageSettings.js";

/**
 * `saves.listAsync` with no scene: for a title screen, or to read a seed from `summary` before the world is built.
 * It changes no save, and gives each `map` as it was saved, before any `renames`.
 */
export async function ListSavesAsync(
    options: Pick<IContinuityOptions, "gameId" | "store" | "profile" | "seal">,
): Promise<Result<{ slots: ISlotInfo[] }>> {
    try {
        return await listWithoutGameAsync({
            ...storageSettingsOf(options),
            version: Infinity,
            renames: { maps: new Map() },
            combine: (older, newer) => ({ meta: combineMeta(older.meta, newer.meta), sections: [] }),
        });
    } catch (error) {
        return failWith(error);
    }
}
