// The measurements of cloud.bench.ts that run in Node and in a page alike.
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, type IContinuityOptions, type ISaveStore, MemoryStore } from "babylon-continuity";
import { CreateSaveHandler, HttpStore, SyncedStore } from "babylon-continuity/cloud";
import { CreateSeal } from "babylon-continuity/seal";
import { median } from "./figures.js";
import { markedObjects } from "./savesKinds.js";
import { type IPlatform, must, watch } from "./savesWork.js";

export const RoundTripMs = 100;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** A save server that is one round trip away. It counts its requests, and how many of them followed each other. */
function createServer() {
    const handle = CreateSaveHandler({ store: new MemoryStore(), authenticate: () => "ann" });
    const server = {
        requests: 0,
        delayMs: RoundTripMs,
        /** The longest chain of answered requests in which each began after the one before it was answered. */
        roundTrips: 0,
        remote: new HttpStore("http://127.0.0.1/saves", {
            fetch: async (url, init) => {
                const depth = server.roundTrips + 1;
                server.requests++;
                await sleep(server.delayMs);
                const response = await handle(new Request(url, init));
                server.roundTrips = Math.max(server.roundTrips, depth);
                return response;
            },
        }),
    };
    return server;
}

async function untilSynced(store: SyncedStore) {
    while (store.status !== "synced") {
        await sleep(5);
    }
}

/** The stalls and times of saves of `count` moved objects under each set of options, taking turns. */
async function compareSaves(
    platform: IPlatform,
    count: number,
    variants: Partial<IContinuityOptions>[],
    between = async () => {},
) {
    const worlds = variants.map((options) =>
        markedObjects(platform.store, count, { gameId: crypto.randomUUID(), ...options }),
    );
    const samples = worlds.map(() => ({ stall: [] as number[], total: [] as number[] }));
    const [warmUps, rounds] = count < 1000 ? [12, 120] : [6, 30];
    for (let round = 0; round < warmUps + rounds; round++) {
        for (const index of worlds.map((_, turn) => (round + turn) % worlds.length)) {
            await between();
            worlds[index].moveAll();
            const { stall, total } = await watch(platform, () => worlds[index].saves.saveAsync("a").then(must));
            if (round >= warmUps) {
                samples[index].stall.push(stall);
                samples[index].total.push(total);
            }
        }
    }
    worlds.forEach(({ scene }) => scene.getEngine().dispose());
    return samples;
}

/** An open game, a sealed one, and a second open one that shows what two equal games differ by. */
export function measureSeal(platform: IPlatform, count: number) {
    return compareSaves(platform, count, [{}, { seal: CreateSeal("secret") }, {}]);
}

/** Each save comes after the last one's upload, as in play. The server is far away only while a save is timed. */
export async function measureSyncedSave(platform: IPlatform, count: number) {
    const server = createServer();
    const store = new SyncedStore({ remote: server.remote, local: platform.store, account: `saver ${count}` });
    const between = async () => {
        server.delayMs = 0;
        must(await store.syncAsync());
        server.delayMs = RoundTripMs;
    };
    return compareSaves(platform, count, [{}, { store }], between).finally(() => store.dispose());
}

function startGame(store: ISaveStore, gameId: string) {
    const game = new Continuity(new Scene(new NullEngine()), { gameId, store, thumbnails: { kinds: [] } });
    // Noise, so that a save is longer than the front that a listing reads.
    const state = { noise: new Uint8Array(20_000) };
    game.saves.register({ id: "state", state });
    crypto.getRandomValues(state.noise);
    return game;
}

/** Requests of an autosave, and round trips and times of Continue, in a profile with this many slots and a checkpoint. */
export async function measureRequests(platform: IPlatform, slots: number) {
    const [server, gameId] = [createServer(), `${slots} slots`];
    const open = (local: ISaveStore) => new SyncedStore({ remote: server.remote, local, account: gameId });
    const store = open(platform.store);
    const games = [store, platform.store].map((each, index) => startGame(each, gameId + index));
    server.delayMs = 0;
    for (const game of games) {
        must(await game.continueAsync());
        for (let slot = 0; slot < slots; slot++) {
            must(await game.saves.saveAsync(`Slot ${slot}`));
        }
        must(await game.saves.checkpointAsync());
        for (let autosave = 0; autosave < 6; autosave++) {
            must(await game.saves.autosaveAsync());
        }
    }
    must(await store.syncAsync());
    server.delayMs = RoundTripMs;
    server.requests = 0;
    must(await games[0].saves.autosaveAsync());
    await untilSynced(store);
    const { requests } = server;
    [...games, store].forEach((each) => each.dispose());

    async function measureContinue(createStore: () => ISaveStore, id: string) {
        const samples: { ms: number; roundTrips: number }[] = [];
        for (let round = 0; round < 3; round++) {
            server.roundTrips = 0;
            const [start, used] = [performance.now(), createStore()];
            const game = startGame(used, id);
            must(await game.saves.loadLatestAsync());
            samples.push({ ms: performance.now() - start, roundTrips: server.roundTrips });
            game.scene.getEngine().dispose();
            void (used instanceof SyncedStore && used.dispose());
            await sleep(2 * RoundTripMs);
        }
        return {
            ms: median(samples.map(({ ms }) => ms)),
            roundTrips: Math.max(...samples.map(({ roundTrips }) => roundTrips)),
        };
    }
    return {
        requests,
        local: await measureContinue(() => platform.store, gameId + 1),
        known: await measureContinue(() => open(platform.store), gameId + 0),
        fresh: await measureContinue(() => open(new MemoryStore()), gameId + 0),
    };
}
