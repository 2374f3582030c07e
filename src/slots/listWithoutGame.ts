import type { IIssue } from "../common/issues.js";
import { failWith, type Result, succeed } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { IndexedDbStore } from "../storage/indexedDbStore.js";
import { CheckedStore } from "./checkedStore.js";
import type { IReadContext, IStorageSettings } from "./context.js";
import { CopyIndex } from "./copyIndex.js";
import { prefixOf } from "./keys.js";
import { listSlotsAsync, readFrontAsync } from "./reading.js";

/** A profile's slots, in the order of "Continue". */
export async function listWithoutGameAsync(
    context: IReadContext & IStorageSettings,
): Promise<Result<{ slots: ISlotInfo[] }>> {
    const defaultStore = new IndexedDbStore();
    const store = new CheckedStore(context.store ?? defaultStore, context.storeTimeoutMs, context.seal);
    const prefix = prefixOf(context.gameId, context.profile, "saves");
    const index = new CopyIndex(store, prefix, (key) => readFrontAsync(context, store, key));
    const issues: IIssue[] = [];
    try {
        await index.opened;
        index.reportIfNotSynced(issues);
        return succeed({ slots: await listSlotsAsync(context, index, index.stored, issues) }, issues);
    } catch (error) {
        return failWith(error, issues);
    } finally {
        defaultStore.dispose();
    }
}
