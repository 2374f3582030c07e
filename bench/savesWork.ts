// The measurements of saves.bench.ts. They run in Node and in a page alike.
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { SceneSerializer } from "@babylonjs/core/Misc/sceneSerializer.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, type ISaveStore, type Result } from "babylon-continuity";
import { median, time } from "./figures.js";
import * as kinds from "./savesKinds.js";

Logger.LogLevels = Logger.NoneLogLevel;

/** What differs between Node and a page. */
export interface IPlatform {
    store: ISaveStore;
    /** Calls back in a task of its own, as soon as there can be one. */
    nextTask(callback: () => void): void;
    /** Bytes in use, after a collection if asked. */
    memory(collect?: boolean): number;
    /** The processor time of the process, or of the page's process, in milliseconds. */
    processorMsAsync(): Promise<number>;
    loadHavok(): Promise<unknown>;
}

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export function must<T>(result: Result<T>) {
    if (!result.ok || result.issues.length > 0) {
        throw new Error(JSON.stringify(result));
    }
    return result;
}

/** Runs `work` beside a task that repeats without a pause. The longest gap between two of those is the stall. */
export function watch(platform: IPlatform, work: () => unknown, onBeat = () => {}) {
    return new Promise<{ stall: number; total: number }>((resolve, reject) => {
        const start = performance.now();
        let [last, stall, isDone] = [start, 0, false];
        const beat = () => {
            stall = Math.max(stall, performance.now() - last);
            onBeat();
            last = performance.now();
            return isDone ? resolve({ stall, total: last - start }) : platform.nextTask(beat);
        };
        platform.nextTask(beat);
        Promise.resolve(work()).then(() => (isDone = true), reject);
    });
}

const mediansOf = (rounds: Record<string, number>[]) =>
    Object.fromEntries(Object.keys(rounds[0]).map((name) => [name, median(rounds.map((round) => round[name]))]));

/** One save and one load, with every object moved before each. */
async function saveAndLoad(platform: IPlatform, world: kinds.IWorld, before = () => {}, onBeat?) {
    let bytes = 0;
    const save = async () => (bytes = must(await world.saves.saveAsync("a")).info.byteLength);
    world.moveAll();
    const saved = world.checksum();
    before();
    const saving = await watch(platform, save, onBeat);
    world.moveAll();
    before();
    const loading = await watch(platform, () => world.saves.loadAsync("a").then(must), onBeat);
    if (world.checksum() !== saved) {
        throw new Error("The load did not bring back what was saved.");
    }
    return {
        saveStall: saving.stall,
        saveTotal: saving.total,
        loadStall: loading.stall,
        loadTotal: loading.total,
        bytes,
    };
}

/** The same by the baseline. */
async function stringifyAndParse(platform: IPlatform, world: kinds.IWorld) {
    let json = "";
    world.moveAll();
    const jsonSave = (await watch(platform, () => (json = world.toJson()))).stall;
    world.moveAll();
    const jsonLoad = (await watch(platform, () => world.fromJson(json))).stall;
    return { jsonSave, jsonLoad, jsonBytes: json.length };
}

/** Stalls and sizes at 10,000 objects, each round beside the baseline's. */
export async function measureStalls(platform: IPlatform) {
    const world = kinds.markedObjects(platform.store);
    // What is left over from building the scene is no part of its first save.
    await sleep(2000);

    const rounds: Record<string, number>[] = [];
    for (let round = 0; round < 21; round++) {
        rounds.push({ ...(await saveAndLoad(platform, world)), ...(await stringifyAndParse(platform, world)) });
    }
    for (const round of rounds) {
        world.moveAll(0.01);
        round.fewStall = (await watch(platform, () => world.saves.saveAsync("a").then(must))).stall;
        world.moveAll(0.01);
        round.fewJson = (await watch(platform, world.toJson)).stall;
    }
    let serializerBytes = 0;
    const serialize = () => (serializerBytes = JSON.stringify(SceneSerializer.Serialize(world.scene)).length);
    const serializerSave = median([0, 1, 2].map(() => time(serialize)));
    return { first: rounds[0], usual: mediansOf(rounds), serializerSave, serializerBytes };
}

/** The same for one of the other kinds of game. */
export async function measureKind(platform: IPlatform, kind: string) {
    const world: kinds.IWorld = kinds[kind](
        platform.store,
        kind === "havokBodies" ? await platform.loadHavok() : undefined,
    );
    const rounds: Record<string, number>[] = [];
    for (let round = 0; round < 15; round++) {
        rounds.push({ ...(await saveAndLoad(platform, world)), ...(await stringifyAndParse(platform, world)) });
    }
    world.scene.getEngine().dispose();
    return mediansOf(rounds);
}

/** The processor time of a whole save of one kind of game, and of the baseline's. */
export async function measureProcessorTime(platform: IPlatform, kind: string) {
    const world: kinds.IWorld = kinds[kind](platform.store);
    const timeOf = async (work: () => unknown) => {
        const start = await platform.processorMsAsync();
        for (let round = 0; round < 10; round++) {
            world.moveAll();
            await work();
        }
        return ((await platform.processorMsAsync()) - start) / 10;
    };
    const rounds: Record<string, number>[] = [];
    for (let round = 0; round < 3; round++) {
        rounds.push({
            save: await timeOf(() => world.saves.saveAsync("a").then(must)),
            json: await timeOf(world.toJson),
        });
    }
    await saveAndLoad(platform, world);
    world.scene.getEngine().dispose();
    return mediansOf(rounds);
}

/** The time of a save and a load beside the baseline's, and the most memory that either adds to the scene's. */
export async function measureGrowth(platform: IPlatform, count: number) {
    const world = kinds.markedObjects(platform.store, count);
    // A page frees the buffers of earlier work a while after a collection, which would hide what this work adds.
    platform.memory(true);
    await sleep(2000);
    let [base, peak] = [0, 0];
    const collect = () => void (base = platform.memory(true));
    const sample = () => void (peak = Math.max(peak, platform.memory() - base));
    await saveAndLoad(platform, world, collect, sample);
    // Timed apart, since the work after a forced collection is slow for a while, which would flatter the small scene.
    const rounds: Record<string, number>[] = [];
    for (let round = 0; round < 15; round++) {
        rounds.push({ ...(await saveAndLoad(platform, world)), ...(await stringifyAndParse(platform, world)) });
    }
    return { ...mediansOf(rounds), peak };
}

/** A game with 100 slots that each hold a picture and about `length` bytes in all. */
async function fillSlots(platform: IPlatform, length: number) {
    const game = new Continuity(new Scene(new NullEngine()), { gameId: `slots of ${length}`, store: platform.store });
    const state = { ballast: new Uint8Array(length - 20_000).map(() => Math.random() * 256) };
    game.saves.register({ id: "state", state });
    const data = new Uint8Array(320 * 180 * 4).map((_, at) => (at < 24_000 ? Math.random() * 256 : 128));
    must(game.thumbnails.setNext({ width: 320, height: 180, data }));
    await game.saves.saveAsync("0");
    const { bytes } = must(await game.saves.exportAsync("0"));
    for (let slot = 1; slot < 100; slot++) {
        must(await game.saves.importAsync(`${slot}`, bytes));
    }
    return { game, length: bytes.length };
}

/** Listing 100 slots and reading their pictures, for small saves and large ones; and the stalls of a large one. */
export async function measureSlots(platform: IPlatform) {
    const [small, large] = [await fillSlots(platform, 50_000), await fillSlots(platform, 5_000_000)];
    const rounds: Record<string, number>[] = [];
    const list = async ({ saves, thumbnails }: Continuity) => {
        const start = performance.now();
        const { slots } = must(await saves.listAsync());
        (await Promise.all(slots.map(({ slot }) => thumbnails.readAsync(slot)))).forEach(must);
        return performance.now() - start;
    };
    for (let round = 0; round < 11; round++) {
        rounds.push({ listSmall: await list(small.game), listLarge: await list(large.game) });
    }
    for (const round of rounds) {
        round.saveStall = (await watch(platform, () => large.game.saves.saveAsync("0"))).stall;
        round.loadStall = (await watch(platform, () => large.game.saves.loadAsync("0").then(must))).stall;
    }
    return { ...mediansOf(rounds), smallBytes: small.length, largeBytes: large.length } as Record<string, number>;
}
