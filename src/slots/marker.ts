import { encodeProfileData } from "../format/saveFile.js";
import { runNow } from "../format/steps.js";
import type { CheckedStore } from "./checkedStore.js";

/** Stores a key whose presence is all that it says. It holds empty profile data, so that tools see no damaged file. */
export function createMarkerAsync(store: CheckedStore, key: string): Promise<void> {
    return store.createAsync(key, runNow(encodeProfileData(null)));
}
