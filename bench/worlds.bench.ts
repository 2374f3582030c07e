// Large and endless worlds: what a save costs beside what changed, and how each cost grows with ten times the work.
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, MemoryStore, type Result, SaveAll, SaveBehavior } from "babylon-continuity";
import { median, report, time } from "./figures.js";

Logger.LogLevels = Logger.NoneLogLevel;

const ms = (value: number) => `${value.toFixed(value < 10 ? 2 : 0)} ms`;
const settle = () => new Promise((resolve) => setImmediate(resolve));
const wanted = process.env.ONLY ?? "";

function must<T>(result: Result<T>) {
    if (!result.ok || result.issues.length > 0) {
        throw new Error(JSON.stringify(result));
    }
    return result;
}

async function timeAsync(work: () => Promise<unknown>): Promise<number> {
    const start = performance.now();
    await work();
    return performance.now() - start;
}

async function medianAsync(rounds: number, measure: () => Promise<number> | number): Promise<number> {
    const times: number[] = [];
    while (times.length < rounds) {
        times.push(await measure());
    }
    return median(times);
}

async function memoryAsync(): Promise<number> {
    await settle();
    globalThis.gc!();
    globalThis.gc!();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return (heapUsed + arrayBuffers) / 1e6;
}

/**
 * Half of a call's time is the garbage collector's, which moves what the call keeps. So each sample makes 1,000 calls in
 * as many scenes as that takes, and keeps them all to its end, as a game does.
 */
function callsOfSaveAll(isPlaying: boolean) {
    const createModel = (scene: Scene, index: number) => {
        const root = new TransformNode(`model${index}`, scene);
        const group = new AnimationGroup(`idle of ${root.name}`, scene);
        const bob = new Animation("bob", "position.y", 30, Animation.ANIMATIONTYPE_FLOAT);
        bob.setKeys([0, 30].map((frame) => ({ frame, value: frame })));
        group.addTargetedAnimation(bob, root);
        void (isPlaying && group.start(true));
        return root;
    };
    return async (_: unknown, count: number) => async () => {
        const scenes = Array.from({ length: 1000 / count }, () => createGame().scene);
        const built = scenes.map((scene) =>
            Array.from({ length: isPlaying ? 0 : count }, (_, index) => createModel(scene, index)),
        );
        let elapsed = 0;
        await memoryAsync();
        scenes.forEach((scene, at) => {
            for (let index = 0; index < count; index++) {
                const root = built[at][index] ?? createModel(scene, index);
                elapsed += time(() => SaveAll(root));
            }
        });
        scenes.forEach((scene) => scene.getEngine().dispose());
        return elapsed / scenes.length;
    };
}

function createGame(more = {}) {
    const scene = new Scene(new NullEngine());
    const prefabs = { thing: () => new TransformNode("thing", scene) };
    const options = { store: new MemoryStore(), thumbnails: { kinds: [] }, hold: { when: "off" } } as const;
    const game = new Continuity(scene, { gameId: "bench", prefabs, ...options, ...more });
    const saved = (
        name: string,
        parent: TransformNode | null = null,
        state: object = { hp: 100, isOpen: false, loot: "gold" },
    ) => {
        const node = new TransformNode(name, scene);
        node.parent = parent;
        node.metadata = state;
        return node.addBehavior(new SaveBehavior({ state }), true) as TransformNode;
    };
    // The plugin's work in a frame, without Babylon's.
    const frame = () => void scene.onBeforeRenderObservable.notifyObservers(scene);
    const addPlayer = (id: string) =>
        game.players.add({ id, pawn: new TransformNode(id, scene) }).pawn as TransformNode;
    /** A row of cells of 100 m, each with `objects` saved nodes. */
    const addCells = (count: number, objects: number) => {
        for (let index = 0; index < count; index++) {
            const load = () => {
                const root = new TransformNode("root", scene);
                for (let at = 0; at < objects; at++) {
                    saved(`object${at}`, root).position.set(index * 100 + Math.random() * 100, 0, Math.random() * 100);
                }
                return root;
            };
            const [min, max] = [new Vector3(index * 100, -50, 0), new Vector3(index * 100 + 100, 50, 100)];
            game.world.addCell({ id: `cell${index}`, min, max, loadRange: 10, load });
        }
    };
    const walk = async (pawn: TransformNode, count: number) => {
        for (let index = 0; index < count; index++) {
            pawn.position.set(index * 100 + 50, 0, 50);
            frame();
            await (index % 20 === 0 && settle());
        }
    };
    return { game, scene, saves: game.saves, saved, frame, addPlayer, addCells, walk };
}
type Game = ReturnType<typeof createGame>;

async function measureKeptRecords() {
    const { saves, scene, addPlayer, addCells, walk } = createGame();
    addCells(1000, 100);
    await walk(addPlayer("hero"), 1000);
    const records = Array.from({ length: 100_000 }, (_, index) => ({
        id: `object${index % 100}`,
        position: [Math.random() * 1e5, 0, Math.random() * 100],
        rotation: [0, 0, 0],
        scaling: [1, 1, 1],
        enabled: true,
        state: { hp: 100, isOpen: false, loot: "gold" },
    }));
    const autosave = () => timeAsync(() => saves.autosaveAsync().then(must));
    const first = await autosave();
    const [ours, json] = [
        await medianAsync(9, autosave),
        await medianAsync(9, () => time(() => JSON.stringify(records))),
    ];
    report(
        "a whole autosave with 100,000 kept records, to JSON's",
        ours / json,
        { atMost: 0.25 },
        `${ms(ours)} / ${ms(json)}`,
    );
    report("the one that first encodes them all, in slices", first / json, {}, ms(first));
    scene.getEngine().dispose();
}

async function measureRewindPoints() {
    const { saves, scene, saved } = createGame();
    const nodes = Array.from({ length: 10_000 }, (_, index) => saved(`object${index}`));
    const before = await memoryAsync();
    for (let point = 0; point < 15; point++) {
        nodes.slice(point * 10, point * 10 + 10).forEach((node) => node.position.x++);
        must(saves.addRewindPoint());
    }
    report("15 rewind points of 10,000 objects that hardly change, in MB", (await memoryAsync()) - before, {
        atMost: 4,
    });
    scene.getEngine().dispose();
}

async function measureGrid() {
    const { game, saves, scene, saved, addPlayer, walk } = createGame();
    const before = await memoryAsync();
    game.world.addGrid({
        id: "land",
        cellSize: 100,
        loadRange: 10,
        changesOnly: true,
        load: ({ x }) =>
            saved("chunk", null, { voxels: new Uint8Array(32_768).map((_, at) => (at >> 10 < 8 + (x % 9) ? 1 : 0)) }),
    });
    const hero = addPlayer("hero");
    await walk(hero, 1);
    scene.getNodeByName("chunk")!.metadata.voxels[5] = 7;
    await walk(hero, 6000);
    const { byteLength } = must(await saves.saveAsync("a")).info;
    report("6,000 grid cells of 32 KB walked, one changed: KB saved", byteLength / 1000, { atMost: 5 });
    report("the same: MB of memory", (await memoryAsync()) - before, { atMost: 20 });
    must(await saves.loadAsync("a"));
    await walk(hero, 1);
    if (scene.getNodeByName("chunk")!.metadata.voxels[5] !== 7) {
        throw new Error("The changed cell did not come back.");
    }
    scene.getEngine().dispose();
}

/** Changes the scene, saves, changes it again and loads. */
const saveAndLoad = ({ saves }: Game, change: (step: number) => void) => {
    let step = 0;
    return async () => {
        change(step++);
        const saving = await timeAsync(() => saves.saveAsync("a").then(must));
        change(step++);
        return saving + (await timeAsync(() => saves.loadAsync("a").then(must)));
    };
};

/** Walks through `count` cells, and then times the frames in which the first unloads and loads again. */
async function reloadFirstCell({ addPlayer, walk, frame }: Game, count: number) {
    const hero = addPlayer("hero");
    await walk(hero, count);
    return () => {
        hero.position.x = -500;
        const unloading = time(frame);
        hero.position.x = 50;
        return unloading + time(frame);
    };
}

/** Times the joining of `count` players, who then leave. */
function join(game: Continuity, count: number) {
    const ids = Array.from({ length: count }, (_, index) => `p${index}`);
    return () => {
        const joining = time(() =>
            ids.forEach((id) => (game.players.add({ id, state: { hp: 1 } }).pawn ??= game.world.spawn("thing"))),
        );
        ids.forEach((id) => game.players.remove(id));
        return joining;
    };
}

/** Each sets up `count` of something, and returns the work to time. */
const growths: [string, number, number, (game: Game, count: number) => Promise<() => Promise<number> | number>][] = [
    [
        "a save and load of objects",
        2000,
        12,
        async (game, count) => {
            const nodes = Array.from({ length: count }, (_, index) => game.saved(`object${index}`));
            return saveAndLoad(game, () => nodes.forEach((node) => node.position.x++));
        },
    ],
    [
        "the same of items in sockets under one unsaved parent",
        2000,
        12,
        async (game, count) => {
            const rack = new TransformNode("rack", game.scene);
            const sockets = Array.from({ length: count }, (_, index) =>
                Object.assign(new TransformNode(`socket${index}`, game.scene), { parent: rack }),
            );
            const items = sockets.map((_, index) => game.saved(`item${index}`));
            return saveAndLoad(game, (step) =>
                items.forEach((item, index) => (item.parent = sockets[(index + step) % count])),
            );
        },
    ],
    [
        "the same of a chain, by its depth",
        100,
        12,
        async (game, count) => {
            const links: TransformNode[] = [];
            while (links.length < count) {
                links.push(game.saved(`link${links.length}`, links.at(-1)));
            }
            return saveAndLoad(game, () => links.forEach((link) => link.position.x++));
        },
    ],
    [
        "adding and walking through cells",
        200,
        12,
        async (_, count) => () => {
            const { addCells, addPlayer, walk, scene } = createGame();
            return timeAsync(async () => (addCells(count, 10), walk(addPlayer("hero"), count))).finally(() =>
                scene.getEngine().dispose(),
            );
        },
    ],
    [
        "streaming for players who each stand in their own cell",
        100,
        12,
        async (game, count) => {
            game.addCells(count * 2, 1);
            const pawns = Array.from({ length: count }, (_, index) => game.addPlayer(`p${index}`));
            let step = 0;
            return () => {
                step++;
                pawns.forEach((pawn, index) => pawn.position.set((index * 2 + (step % 2)) * 100 + 50, 0, 50));
                return time(game.frame);
            };
        },
    ],
    ["joins", 200, 12, async ({ game }, count) => join(game, count)],
    [
        "100 joins, by the objects in the world",
        2000,
        2,
        async ({ game }, count) => {
            Array.from({ length: count }, () => game.world.spawn("thing"));
            return join(game, 100);
        },
    ],
    [
        "unloading and loading one cell, by the objects and kept cells in the world",
        2000,
        2,
        async (game, count) => {
            Array.from({ length: count }, (_, index) => game.saved(`object${index}`));
            game.addCells(count / 10, 20);
            return reloadFirstCell(game, count / 10);
        },
    ],
    [
        "unloading and loading one cell, by the entries of an unrelated Map",
        20_000,
        2,
        async (game, count) => {
            const tiles = new Map(Array.from({ length: count }, (_, index) => [index, { height: index }]));
            game.saves.register({ id: "tiles", state: { tiles } });
            game.addCells(1, 100);
            return reloadFirstCell(game, 1);
        },
    ],
    ["calls of SaveAll on models that each have an animation group", 100, 12, callsOfSaveAll(false)],
    ["calls of SaveAll on models that come one by one, each playing a group", 100, 12, callsOfSaveAll(true)],
    [
        "a save and load of a dictionary in metadata",
        2000,
        12,
        async (game, count) => {
            const tiles = Object.fromEntries(Array.from({ length: count }, (_, index) => [`tile${index}`, { n: 0 }]));
            new TransformNode("board", game.scene).metadata = { tiles };
            SaveAll(game.scene);
            return saveAndLoad(game, (step) => Object.values(tiles).forEach((tile) => (tile.n = step)));
        },
    ],
    [
        "a load that migrates spawns",
        300,
        12,
        async ({ game, saves }, count) => {
            Array.from({ length: count }, () => game.world.spawn("thing"));
            must(await saves.saveAsync("a"));
            const { bytes } = must(await saves.exportAsync("a"));
            const migrations = { 1: (_values, _owner, edit) => edit.move("thing", Vector3.One()) };
            const patched = createGame({ version: 2, migrations });
            must(await patched.saves.importAsync("a", bytes));
            return () => timeAsync(() => patched.saves.loadAsync("a").then(must));
        },
    ],
];

for (const measure of [measureKeptRecords, measureRewindPoints, measureGrid].filter(({ name }) =>
    name.includes(wanted),
)) {
    await measure();
}
for (const [name, count, atMost, setUp] of growths.filter(([each]) => each.includes(wanted))) {
    const times: number[] = [];
    // The first pass only lets the engine optimise the code.
    for (const size of [count * 10, count, count * 10]) {
        const game = createGame();
        times.push(await medianAsync(9, await setUp(game, size)));
        game.scene.getEngine().dispose();
    }
    const sizes = [count * 10, count].map((size) => size.toLocaleString("en"));
    report(`${name}, ${sizes.join(" to ")}`, times[2] / times[1], { atMost }, `${ms(times[2])} / ${ms(times[1])}`);
}
