import { encodeProfileData } from "../format/saveFile.js";
import { runNow } from "../format/steps.js";
import type { CheckedStore } from "./checkedStore.js";

/** The blob of a key whose presence is all that it says: empty profile data, so that tools see no damaged file. */
export function markerBytes(): Uint8Array {
    return runNow(encodeProfileData(null));
}

export function createMarkerAsync(store: CheckedStore, key: string): Promise<void> {
    return store.createAsync(key, markerBytes());
}
