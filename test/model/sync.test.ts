// Several devices, one of them with two tabs, on a network that fails, repeats and delays every kind of call.
// `SEED=7 RUNS=500 npm run test:slow -- test/model/sync` plays more.
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { MemoryStore } from "babylon-continuity";
import fc from "fast-check";
import { createCipheriv } from "node:crypto";
import { DeletedIds } from "../../src/cloud/uploadIds.js";
import { expectOk } from "../slots/support.js";
import { settle } from "../support/scene.js";
import { createSynced, openDevice } from "../cloud/support.js";

const firstSeed = Number(process.env.SEED ?? 1);
const seeds = (count) => Array.from({ length: Number(process.env.RUNS ?? count) }, (_, index) => firstSeed + index);
const Methods = ["listAsync", "readAsync", "createAsync", "deleteAsync"];

// With the timers stopped, a seed plays the same on a busy machine.
beforeEach(() => void jest.useFakeTimers({ doNotFake: ["setImmediate", "nextTick"] }));
afterEach(() => void jest.useRealTimers().restoreAllMocks());

/** Calls wait in `pending` until `step` carries one out, in any order. */
function createNetwork(seed: number) {
    const numbers = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 5000 });
    let drawn = 0;
    const below = (limit: number) => numbers[drawn++ % numbers.length] % limit;
    const pick = <T>(items: readonly T[]) => items[below(items.length)];
    // The ids of devices and writers, and the times of retries.
    const bytes = createCipheriv("aes-128-ctr", Buffer.alloc(16, seed), Buffer.alloc(16));
    jest.spyOn(crypto, "getRandomValues").mockImplementation((array: any) => {
        new Uint8Array(array.buffer).set(bytes.update(Buffer.alloc(array.byteLength)));
        return array;
    });
    const server = new MemoryStore();
    const pending: (() => unknown)[] = [];
    const network = { server, below, pick, isFaulty: true, pending, step, drain, remote: {} as any, slow };

    for (const method of Methods) {
        network.remote[method] = (key, argument) =>
            new Promise((resolve, reject) => {
                const call = () => server[method](key, method === "listAsync" ? undefined : argument);
                const fail = (name = "Error") => reject(Object.assign(new Error("no"), { name }));
                const spoil = (value) =>
                    Array.isArray(value) ? value.filter(() => below(2)) : (value?.slice?.(0, -1) ?? value);
                const faults = [
                    () =>
                        fail(
                            pick([
                                "Error",
                                "NotAllowedError",
                                method === "createAsync" ? "QuotaExceededError" : "Error",
                            ]),
                        ),
                    () => call().then(() => fail()),
                    () => (fail(), pending.push(call)),
                    () => (pending.push(call), call().then(resolve)),
                    () => call().then((value) => pending.push(() => resolve(value))),
                    () =>
                        call().then((value) =>
                            resolve(method === "readAsync" && argument !== undefined ? value : spoil(value)),
                        ),
                    () => call(),
                ];
                pending.push(() => (network.isFaulty && below(4) === 0 ? pick(faults)() : call().then(resolve)));
            });
    }

    async function step() {
        await pending.splice(below(pending.length || 1), 1)[0]?.();
        await jest.advanceTimersByTimeAsync(pick([0, 0, 0, 0, 60, 60, 1500]));
    }

    /** Keeps the network going until `work` has ended. */
    async function drain<T>(work: Promise<T>, ticksFirst = 0) {
        let isDone = false;
        work.finally(() => (isDone = true)).catch(() => {});
        for (let tick = 0; !isDone; tick++) {
            await (ticksFirst > 0 ? settle() : undefined);
            await (tick >= ticksFirst && !isDone ? step() : undefined);
        }
        return work;
    }

    /** One tab's view of a local store, which takes a varying time, and stops for good when the tab is killed. */
    function slow(local: MemoryStore) {
        const view: any = { isKilled: false };
        for (const method of Methods) {
            view[method] = async (...args) => {
                for (let turns = below(8) * below(8); turns > 0; turns--) {
                    await undefined;
                }
                return view.isKilled ? new Promise(() => {}) : local[method](...args.slice(0, 2));
            };
        }
        return view;
    }
    return network;
}

/** Ends the faults, and syncs every store until nothing is left to do. */
async function heal(network, stores) {
    network.isFaulty = false;
    for (let round = 0; round < 3; round++) {
        while (network.pending.length > 0) {
            await network.step();
        }
        for (const store of stores) {
            const result = await network.drain(store.syncAsync());
            // The first round may still meet a call that hangs.
            expect(round === 0 || result.ok || result).toBe(true);
        }
    }
}

test.each(seeds(25))(
    "blobs, seed %i: all devices end with exactly those that were stored and not deleted",
    async (seed) => {
        const network = createNetwork(seed);
        const { below, pick } = network;
        const locals = [new MemoryStore(), new MemoryStore(), new MemoryStore()];
        const open = (local) => {
            const view = network.slow(local);
            return { local, view, store: createSynced(network.remote, { local: view, waitMs: 0 }) };
        };
        const tabs = [...locals, locals[0]].map(open);
        const expected = new Map<string, number>();

        for (let turn = 0; turn < 150; turn++) {
            const index = below(tabs.length);
            const { store, local, view } = tabs[index];
            const action = below(10);
            if (action < 2) {
                // Some are longer than the start that a survey reads.
                const [key, length] = [`slot ${below(3)}@${turn}`, pick([0, 10, 9000])];
                expect(await store.createAsync(key, new Uint8Array(length).fill(turn))).toBe(true);
                expected.set(key, length);
            } else if (action === 2) {
                const key = pick(await network.drain(store.listAsync("")));
                await (key && store.deleteAsync(key));
                expected.delete(key);
            } else if (action === 3) {
                view.isKilled = true;
                store.dispose();
                tabs[index] = open(local);
            } else if (action === 4) {
                void store.syncAsync();
            }
            for (let steps = below(6); steps > 0; steps--) {
                await network.step();
            }
        }

        const stores = [...tabs, open(new MemoryStore())].map(({ store }) => store);
        await heal(network, stores);
        for (const store of stores) {
            const keys = (await network.drain(store.listAsync(""))).sort();
            const blobs = await Promise.all(keys.map((key) => store.readAsync(key)));
            expect(keys.map((key, index) => [key, blobs[index]!.length])).toEqual(
                [...expected].sort(([a], [b]) => (a < b ? -1 : 1)),
            );
        }
        // Besides the blobs, at most a notice of each tab.
        expect((await network.server.listAsync("")).length).toBeLessThanOrEqual(expected.size + stores.length);
    },
);

test.each(seeds(12))(
    "games, seed %i: no acknowledged save is lost, no deleted slot returns, and all list the same",
    async (seed) => {
        const network = createNetwork(seed);
        const { below, pick } = network;
        const run = (work) => network.drain<any>(work, 20);
        const locals = [new MemoryStore(), new MemoryStore(), new MemoryStore()];
        const open = (local) => openDevice(network.remote, { local, waitMs: pick([0, 3000]) });
        const tabs: any[] = [];
        for (const local of [...locals, locals[0]]) {
            tabs.push(await open(local));
        }
        /** Each save's summary is its turn. */
        const [kept, deleted, renamed] = [new Set<number>(), new Set<number>(), new Set<number>()];

        for (let turn = 0; turn < 60; turn++) {
            const index = below(tabs.length);
            const { game, saves, state, play, local, close } = tabs[index];
            jest.setSystemTime(pick([0, 1e12, 2e12]) + below(1e6));
            await run(saves.listAsync());
            await settle();
            const { slots } = expectOk(await run(saves.listAsync()));
            const [name, target] = [`Slot ${below(4)}`, pick(slots) as any];
            const action = below(10);
            play(below(3));
            state.gold = turn;
            if (action < 3) {
                expectOk(await run(saves.saveAsync(name, { summary: turn })));
                kept.delete(slots.find(({ slot }) => slot === name)?.summary);
                kept.add(turn);
            } else if (action === 3) {
                expect(["success", "conflict", "notInProgress"]).toContain(
                    (await run(saves.autosaveAsync({ summary: turn }))).status,
                );
            } else if (action === 4 && target) {
                expectOk(await run(saves.deleteAsync(target.slot)));
                kept.delete(target.summary);
                deleted.add(target.summary);
            } else if (action === 5 && target) {
                await run(saves.renameAsync(target.slot, name));
                renamed.add(target.summary);
            } else if (action === 6) {
                close();
                tabs[index] = await open(local);
            } else if (action === 7) {
                await run(game.continueAsync());
            }
            for (let steps = below(12); steps > 0; steps--) {
                await network.step();
            }
        }

        tabs.push(await open(new MemoryStore()));
        await heal(
            network,
            tabs.map(({ store }) => store),
        );
        const listings: any[] = [];
        for (const { saves } of tabs) {
            const { slots, issues } = await run(saves.listAsync());
            listings.push({ slots, issues });
        }
        expect(listings).toEqual(tabs.map(() => ({ slots: listings[0].slots, issues: [] })));
        const listed = listings[0].slots.map(({ summary }) => summary);
        expect([...kept].filter((turn) => !listed.includes(turn))).toEqual([]);
        // A save that one device deletes while another renames it stays, under its new name.
        expect([...deleted].filter((turn) => listed.includes(turn) && !renamed.has(turn))).toEqual([]);
        for (const { slot, summary } of listings[0].slots) {
            expect(await run(tabs.at(-1).load(slot))).toBe(summary);
        }
    },
);

test("the set of deleted ids is a set, through its stored form and any merges", () => {
    const devices = ["0".repeat(12), "f".repeat(12)];
    const all = devices.flatMap((device) => Array.from({ length: 12 }, (_, index) => `${device}-${index + 1}`));
    fc.assert(
        fc.property(fc.shuffledSubarray(all), fc.shuffledSubarray(all), (first, second) => {
            const merged = new DeletedIds(new DeletedIds().add(first).toRuns());
            merged.merge(new DeletedIds().add(second).toRuns());
            const others = all.filter((id) => !first.includes(id) && !second.includes(id));
            expect(all.filter((id) => !merged.has(id))).toEqual(others);
            expect([...merged.othersUpTo({ [devices[0]]: 12, [devices[1]]: 12 })]).toEqual(others);
            expect(Object.values(merged.toRuns()).flat().length).toBeLessThanOrEqual(2 * (others.length + 2));
        }),
        { seed: 1, numRuns: 100 },
    );
});
