import CRC32 from "crc-32";
import type { ISaveStore } from "../common/saveStore.js";
import type { Replica } from "./replica.js";

/** Every account's keys in a local store start so. No game's can, since a name's "%" is always escaped. */
export const AccountsPrefix = "%accounts/";

/** The keys with this prefix that belong to no account. */
export async function listUnownedAsync(local: ISaveStore, prefix: string, signal?: AbortSignal): Promise<string[]> {
    return (await local.listAsync(prefix, signal)).filter((key) => !key.startsWith(AccountsPrefix));
}

/** Moves the blobs with this prefix that belong to no account into one. It says whether there were any. */
export async function takeOverAsync(local: ISaveStore, replica: Replica, prefix: string): Promise<boolean> {
    const keys = (await listUnownedAsync(local, prefix)).sort();
    for (const key of keys) {
        const bytes = await local.readAsync(key);
        const isCreated = !!bytes && (await replica.createAsync(key, bytes));
        const [before, after] = await Promise.all([local.readAsync(key), replica.readAsync(key)]);
        // A key that the account had before is of the same copy, or is a marker whose bytes say nothing.
        if (
            before &&
            !(after && (!isCreated || (before.length === after.length && CRC32.buf(before) === CRC32.buf(after))))
        ) {
            await replica.removeAsync(key, "pruned");
            throw new Error(`The copy of ${JSON.stringify(key)} does not read back whole.`);
        }
        await local.deleteAsync(key);
    }
    return keys.length > 0;
}
