// Two copies of one local store, such as a folder that was copied to a second computer.
import { expect, test } from "@jest/globals";
import { MemoryStore } from "babylon-continuity";
import fc from "fast-check";
import { merge } from "../slots/support.js";
import { createLink, createSynced } from "./support.js";

const blob = Uint8Array.of(1);

/** Two stores whose local ones were one after its first upload, and a third device. */
async function openTwins() {
    const remote = new MemoryStore();
    const locals = [new MemoryStore(), new MemoryStore(), new MemoryStore()];
    const original = createSynced(remote, { local: locals[0] });
    await original.createAsync("first", blob);
    await original.syncAsync();
    original.dispose();
    await merge(locals[0], locals[1]);
    return locals.map((local) => {
        const link = createLink(remote);
        return { link, createAsync: link.createAsync, store: createSynced(link, { local }) };
    });
}

async function listAfterSyncs(devices) {
    devices.forEach(({ link, createAsync }) => (link.createAsync = createAsync));
    for (const { store } of [...devices, ...devices, ...devices]) {
        await store.syncAsync();
    }
    const listings = await Promise.all(devices.map(async ({ store }) => (await store.listAsync("")).sort()));
    devices.forEach(({ store }) => store.dispose());
    return listings;
}

test("twins that upload at the same moment keep both blobs", async () => {
    const devices = await openTwins();
    await Promise.all([0, 1].map((index) => devices[index].store.createAsync(`of ${index}`, blob)));
    await Promise.all(devices.map(({ store }) => store.syncAsync()));
    expect(await listAfterSyncs(devices)).toEqual(devices.map(() => ["first", "of 0", "of 1"]));
});

test("twins whose uploads fail, and whose blobs any device deletes, end with exactly the others", async () => {
    const step = fc.record({
        index: fc.constantFrom(0, 0, 1, 1, 2),
        action: fc.constantFrom("create", "create", "delete", "sync"),
        upload: fc.constantFrom("works", "fails"),
    });
    const property = fc.asyncProperty(fc.array(step, { maxLength: 14, size: "max" }), async (steps) => {
        const devices = await openTwins();
        const expected = new Set(["first"]);
        for (const [turn, { index, action, upload }] of steps.entries()) {
            const { store, link, createAsync } = devices[index];
            link.createAsync = upload === "works" ? createAsync : () => Promise.reject(new Error("offline"));
            const last = (await store.listAsync("")).sort().at(-1);
            if (action === "create") {
                await store.createAsync(`key ${turn + 10}`, blob);
                expected.add(`key ${turn + 10}`);
            } else if (action === "delete" && last) {
                await store.deleteAsync(last);
                expected.delete(last);
            }
            await store.syncAsync();
        }
        expect(await listAfterSyncs(devices)).toEqual(devices.map(() => [...expected].sort()));
    });
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 60) });
});
