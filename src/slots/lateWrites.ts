// What disposed games of this page or process are still writing. A new game on the same saves waits for it, or it
// would load an older save and then conflict with the last one.
import type { CheckedStore } from "./checkedStore.js";

const lateWrites = new Set<{ place: unknown; prefix: string; ended: Promise<unknown> }>();

/** Records that the keys under `prefix` change until `ended` resolves. */
export function addLateWrites({ link: { place } }: CheckedStore, prefix: string, ended: Promise<unknown>): void {
    const writes = { place, prefix, ended };
    lateWrites.add(writes);
    void ended.then(() => lateWrites.delete(writes));
}

/** Resolves when the late writes that are under way now have ended. */
export function awaitLateWritesAsync({ link: { place } }: CheckedStore, prefix: string): Promise<unknown> {
    return Promise.all([...lateWrites].map((each) => each.place === place && each.prefix === prefix && each.ended));
}
