import { check, checkDelay, checkName } from "../common/checks.js";
import { checkStore, DefaultStoreTimeoutMs } from "../common/saveStore.js";
import type { IStorageSettings } from "../slots/context.js";
import type { IContinuityOptions } from "./options.js";

/** The options that say where saves are kept. Throws an error that names the first bad one. */
export function storageSettingsOf(options: IContinuityOptions): IStorageSettings {
    const gameId = checkName("gameId", options?.gameId);
    const { store, seal, profile = "default", saves: { storeTimeoutMs = DefaultStoreTimeoutMs } = {} } = options;
    check(seal === undefined || typeof seal?.open === "function", "seal", "a seal from CreateSeal", typeof seal);
    return {
        gameId,
        seal,
        store: store === undefined ? store : checkStore("store", store),
        profile: checkName("profile", profile),
        storeTimeoutMs: checkDelay("saves.storeTimeoutMs", storeTimeoutMs, 1),
    };
}
