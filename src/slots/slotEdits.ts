// Deleting and renaming a slot.
import { describe } from "../common/checks.js";
import { Failure } from "../common/result.js";
import type { Removal } from "../common/storeLink.js";
import type { Catalog } from "./catalog.js";
import { type ICopy, noSaveIn } from "./copies.js";
import type { CopyIndex } from "./copyIndex.js";
import { createKey, LostSuffix } from "./keys.js";
import { createMarkerAsync } from "./marker.js";

/** Deletes a slot's save and its backups, and with `withLosers` also the losers that were saved to it. */
export async function deleteSlotAsync(index: CopyIndex, name: string, withLosers: boolean): Promise<void> {
    const slot = await index.slotAsync(name);
    const catalog = index.stored;
    const copies = new Set([
        ...(slot?.copies ?? []),
        ...(withLosers ? catalog.storedIn(slot?.conflictOf ?? name) : []),
        // They would be listed in place of the loser that is deleted.
        ...(slot?.conflictOf === undefined ? [] : catalog.surplus),
    ]);
    if (copies.size === 0) {
        throw noSaveIn(name);
    }
    await deleteCopiesAsync(index, [...copies]);
    await keepLosersOutAsync(index, catalog, name);
}

/** Moves a slot's copies to another name. They keep their bytes and ids, and so their dates and ranks. */
export async function renameSlotAsync(index: CopyIndex, name: string, newName: string): Promise<void> {
    const catalog = await index.listAsync();
    const slot = catalog.find(name);
    if (!slot) {
        throw noSaveIn(name);
    }
    if (catalog.slots.has(newName)) {
        throw new Failure("invalidInput", `The name ${describe(newName)} is taken by a slot.`);
    }
    await moveAsync(index, slot.copies, newName);
    await keepLosersOutAsync(index, catalog, name);
    await relistAsync(index);
}

/**
 * Marks the losers of a slot that has been emptied, so that none of them takes its name. A copy under another key
 * would do that too, but it would bring back a loser that another device deletes meanwhile.
 */
async function keepLosersOutAsync(index: CopyIndex, catalog: Catalog, name: string): Promise<void> {
    const losers = catalog.losers.filter((copy) => copy.slot === name && copy.moved !== "lost" && index.has(copy));
    // A full store must still allow a delete. A loser that is not marked is kept all the same.
    await Promise.allSettled(losers.map(({ key }) => createMarkerAsync(index.store, key + LostSuffix)));
    if (losers.length > 0) {
        await relistAsync(index);
    }
}

/** The edit is made, so a listing that fails now only leaves its outcome to the next one. */
function relistAsync(index: CopyIndex): Promise<unknown> {
    return index.listAsync().catch(() => {});
}

/** Deletes the old keys only once all of the new ones are durable, and have read back whole. */
async function moveAsync(index: CopyIndex, copies: readonly ICopy[], slot: string): Promise<void> {
    const created: ICopy[] = [];
    try {
        for (const copy of copies) {
            const bytes = await index.store.readAsync(copy.key);
            if (!bytes && copy === copies[0]) {
                throw new Failure(
                    "storageFailed",
                    `Another tab has changed the slot ${describe(copy.slot)} meanwhile.`,
                );
            }
            if (bytes) {
                const target = { ...copy, ...createKey(index.prefix, slot, { ...copy, moved: "renamed" }) };
                await index.createAsync(target, bytes);
                created.push(target);
                await checkMovedAsync(index, copy, target, copy === copies[0]);
            }
        }
    } catch (error) {
        await deleteCopiesAsync(index, created).catch(() => {});
        throw error;
    }
    await deleteCopiesAsync(index, copies, "moved");
}

/**
 * Reads both copies again, since the first read may have been the faulty call. A backup may have been damaged before,
 * and moves as it is; the slot's save must also be as long as its header says.
 */
async function checkMovedAsync({ store }: CopyIndex, source: ICopy, target: ICopy, isSave: boolean): Promise<void> {
    const [before, after] = await Promise.all([source, target].map(({ key }) => store.readAsync(key)));
    const isSame =
        !!after && (!before || (before.length === after.length && before.every((byte, at) => byte === after[at])));
    if (!isSame || (isSave && after.length < (source.front?.storedLength ?? 0))) {
        throw new Failure("storageFailed", `The copy of the slot ${describe(source.slot)} does not read back whole.`);
    }
}

/** The oldest goes first, so that a crash cannot bring a backup forward. */
async function deleteCopiesAsync(index: CopyIndex, copies: readonly ICopy[], removal?: Removal): Promise<void> {
    for (const copy of [...copies].reverse()) {
        await index.deleteAsync(copy, removal);
    }
}
