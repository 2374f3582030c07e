// A load puts back the objects that the game was built with, and writes into no other.
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { describe, expect, test } from "@jest/globals";
import { HoldBehavior, LivenessTracker, ReadyCheck, SaveAll, SaveBehavior } from "babylon-continuity";
import { transformSync } from "esbuild";
import { createThing, find, refused, registered } from "../saves/support.js";
import { boxAround, codesOf, createGame, createSaved, ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";
import { reload } from "./support.js";

test("a list that the game holds goes on being the saved one, over restarts", async () => {
    let store;
    for (const item of ["sword", "key", undefined]) {
        const session = createGame({ store });
        const { bag } = registered(session.saves, "hero", { bag: [] });
        await ok(session.game.continueAsync());
        void (item ? bag.push(item) : expect(bag).toEqual(["sword", "key"]));
        await ok(session.saves.autosaveAsync());
        ({ store } = session);
    }
});

test("instances that were there from the start need no types, and what cannot be saved in them is left alone", async () => {
    class Waves {
        count = 0;
        onDone = () => this.count;
        constructor(
            public scene,
            public unsaved = new TransformNode("marker", scene),
        ) {}
    }
    const build = () => ({ waves: new Waves(createGame().scene) });
    const { state, issues, saveIssues } = await reload({ build, play: ({ waves }) => (waves.count = 4) });
    expect([state.waves.onDone(), state.waves.unsaved.name, issues, saveIssues]).toEqual([4, "marker", [], []]);
});

test("a function that play has put in such an instance is named, and a class that play made is refused", async () => {
    class Shot {}
    const { saves } = createGame();
    const { gun } = registered(saves, "it", { gun: new (class Gun {})() });
    gun.onFire = () => {};
    expect((await ok(saves.saveAsync("a"))).issues).toEqual([
        { code: "unsavableValue", message: expect.stringContaining("gun.onFire") },
    ]);
    gun.shots = [new Shot()];
    await refused(saves.saveAsync("a"), "invalidInput", "gun.shots.0", "Shot: { type: Shot, args, create }");
});

test("a grid of neighbours is saved, however far apart its corners are", async () => {
    const build = () => {
        const cells: any[] = Array.from({ length: 1600 }, () => ({ height: 0 }));
        cells.forEach((cell, at) => (cell.next = [cells[at + 1], cells[at + 40]].filter(Boolean)));
        return { cells };
    };
    const { state } = await reload({ build, play: ({ cells }) => (cells[1599].height = 2) });
    expect([state.cells[1598].next[0] === state.cells[1599], state.cells[1599].height]).toEqual([true, 2]);
});

test("skip leaves fields alone at any depth, and a clock's readings keep their distance", async () => {
    const start = (now, store?) => {
        const session = createGame({ store });
        const state = { horn: { blownAt: 0, readyAt: 0, ui: { text: "" } }, horns: [] as any[] };
        const clocks = { blownAt: () => now, readyAt: () => now };
        return { ...session, state: registered(session.saves, "it", state, { skip: ["ui"], clocks }) };
    };
    const first = start(5000);
    Object.assign(first.state.horn, { blownAt: 5000, ui: new Promise(() => {}) });
    first.state.horns.push({ readyAt: 5300 });
    expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
    const { saves, state } = start(100, first.store);
    await ok(saves.loadAsync("a"));
    expect(state).toEqual({ horn: { blownAt: 100, readyAt: 0, ui: { text: "" } }, horns: [{ readyAt: 400 }] });
});

test.each(["position", "rotation", "scaling"])(
    "a node's %s is its built vector again, or else a new one",
    async (name) => {
        const { scene, saves } = createGame();
        const [node, constant] = [createSaved(scene, "door"), new Vector3(2, 2, 2)];
        const [built, before] = [node[name], node[name].asArray()];
        await ok(saves.saveAsync("built"));
        node[name] = constant;
        await ok(saves.saveAsync("replaced"));
        await ok(saves.loadAsync("built"));
        expect([node[name] === built, built.asArray(), constant.x]).toEqual([true, before, 2]);
        await ok(saves.loadAsync("replaced"));
        expect([node[name].x, built.asArray()]).toEqual([2, before]);
    },
);

/** A game that gives its nodes their vectors only after it has marked them. */
async function startGiven(mark, name, store?, numbers = [1, 2, 3]) {
    const session = createGame({ store });
    const node = createBox(session.scene, "hero");
    mark(session, node);
    await Promise.resolve();
    const own = (node[name] = name === "rotationQuaternion" ? new Quaternion(...numbers) : new Vector3(...numbers));
    return { ...session, node, own };
}

describe.each([
    ["a SaveBehavior", (_, node) => node.addBehavior(new SaveBehavior())],
    ["SaveAll", ({ scene }) => SaveAll(scene)],
    ["a player", ({ players }, pawn) => players.add({ id: "p", pawn })],
])("a vector that a node gets after %s", (how, mark) => {
    test.each(["position", "scaling", "rotation", "rotationQuaternion"])("stays its %s", async (name) => {
        const first = await startGiven(mark, name);
        await play(first.game);
        await ok(first.saves.saveAsync("untouched"));
        first.own.x = 5;
        await ok(first.saves.saveAsync("moved"));
        first.node[name] = first.own.scale(2);
        await ok(first.saves.saveAsync("replaced"));
        for (const { saves, node, own } of [first, await startGiven(mark, name, first.store)]) {
            const after: unknown[] = [];
            for (const slot of ["moved", "untouched", "replaced", "moved"]) {
                after.push([codesOf(await ok(saves.loadAsync(slot))), node[name] === own, node[name].x, own.x]);
            }
            expect(after).toEqual([
                [[], true, 5, 5],
                [[], true, 1, 1],
                [[], false, 10, 1],
                [[], true, 5, 5],
            ]);
        }
    });

    test("is not written into if it may be a constant, and the load says so", async () => {
        const first = await startGiven(mark, "position");
        await ok(first.saves.saveAsync("a"));
        const { saves, node, own } = await startGiven(mark, "position", first.store, [7, 8, 9]);
        const { issues } = await ok(saves.loadAsync("a"));
        expect([node.position.x, own.x, codesOf(issues)]).toEqual([1, 7, ["unsavableValue"]]);
        expect(issues[0].message).toMatch('"hero" was given its position');
    });

    test.each([
        [[0, 0, 0], true, []],
        [[1, 2, 3], false, ["unsavableValue"]],
    ])("of %j stays in a new game, or that says so", async (numbers, stays, codes) => {
        const { game, node, own } = await startGiven(mark, "position", undefined, numbers);
        await play(game);
        own.x = 5;
        const result = await ok(game.startNewGameAsync());
        const expected = how === "SaveAll" ? [numbers[0], true, []] : [0, stays, codes];
        expect([node.position.x, node.position === own, codesOf(result)]).toEqual(expected);
    });
});

test("what a node's first frame does to it is play", async () => {
    const { game, scene } = createGame();
    const node = createSaved(scene, "coin");
    scene.onBeforeRenderObservable.add(() => node.rotate(Vector3.Up(), 0.1), -1, true);
    await play(game, 2);
    expect([codesOf(await ok(game.startNewGameAsync())), node.rotationQuaternion]).toEqual([[], null]);
});

test("a pawn that was put on a checkpoint's vector does not move the checkpoint", async () => {
    const { scene, saves, players } = createGame();
    const [pawn, checkpoint] = [new TransformNode("hero", scene), new Vector3(9, 0, 0)];
    players.add({ id: "p", pawn });
    await ok(saves.saveAsync("a"));
    pawn.position = checkpoint;
    await ok(saves.loadAsync("a"));
    expect([pawn.position.x, checkpoint.x]).toEqual([0, 9]);
});

test("a colour and metadata that the game holds are filled, with a cycle through the metadata", async () => {
    const { scene, saves } = createGame();
    const orc: any = Object.assign(createBox(scene, "orc"), { material: new StandardMaterial("skin", scene) });
    const [glow, metadata] = [orc.material.emissiveColor, (orc.metadata = { hp: 5 } as any)];
    metadata.bag = { owner: metadata };
    SaveAll(scene);
    await ok(saves.saveAsync("a"));
    glow.r = metadata.hp = 1;
    orc.metadata = Object.freeze({ kind: "stump" });
    await ok(saves.loadAsync("a"));
    expect([orc.material.emissiveColor === glow, glow.r]).toEqual([true, 0]);
    expect([orc.metadata === metadata, metadata.bag.owner === metadata, metadata.hp]).toEqual([true, true, 5]);
});

test.each(["made in play", "built with the bag"])(
    "a sword %s that a player and a handler share stays one",
    async (how) => {
        const start = (store?) => {
            const session = createGame({ store });
            const hero: any = { hand: null };
            session.players.add({ id: "p", state: hero });
            const bag = registered(session.saves, "bag", { items: how === "made in play" ? [] : [{ wear: 0 }] });
            return { ...session, hero, bag, built: bag.items[0] };
        };
        const first = start();
        first.hero.hand = first.bag.items[0] ??= { wear: 0 };
        first.hero.hand.wear = 3;
        expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
        for (const { saves, players, hero, bag, built } of [start(first.store), first]) {
            for (const scope of [undefined, { players: true }]) {
                await ok(saves.loadAsync("a", { scope }));
                expect([hero.hand === bag.items[0], hero.hand === (built ?? hero.hand), hero.hand.wear]).toEqual([
                    true,
                    true,
                    3,
                ]);
            }
            players.remove("p");
            bag.items[0].wear = 4;
            players.add({ id: "p", state: hero });
            expect([hero.hand === bag.items[0], hero.hand.wear]).toEqual([true, 4]);
        }
    },
);

async function startWithCell(stateOf, store?) {
    const session = createGame({ store, hold: { when: "off" } });
    const pawn = new TransformNode("hero", session.scene);
    session.players.add({ id: "p", pawn });
    session.world.addCell({
        id: "shop",
        ...boxAround(0),
        loadRange: 5,
        load: ({ scene }) => createThing(scene, "till", stateOf()),
    });
    const walkTo = (x) => ((pawn.position.x = x), play(session.game, 3));
    return { ...session, walkTo };
}

test("an object that a cell shares with the game is named, and the cell's old copy does not overwrite it", async () => {
    const economy = { gold: 1 };
    const { game, saves, walkTo } = await startWithCell(() => ({ economy, order: null }));
    const state = registered(saves, "town", { economy, order: null });
    await walkTo(0);
    expect((await ok(saves.saveAsync("a"))).issues).toEqual([]);
    state.order = find(game, "till").metadata.order = { count: 1 };
    expect(codesOf(await ok(saves.saveAsync("a")))).toEqual(["unsavableValue"]);
    await walkTo(500);
    economy.gold = state.order.count = 50;
    await walkTo(0);
    expect([economy.gold, find(game, "till").metadata.order === state.order, state.order.count]).toEqual([
        50,
        true,
        50,
    ]);
});

test("onRestored runs again when a waiting reference arrives, and a cell's first load reads no other value", async () => {
    const first = await startWithCell(() => ({}));
    await first.walkTo(0);
    registered(first.saves, "quest", {}).target = find(first.game, "till");
    await first.walkTo(500);
    await ok(first.saves.saveAsync("a"));
    const { saves, walkTo } = await startWithCell(() => ({}), first.store);
    const [seen, quest]: any[] = [[], {}];
    let reads = 0;
    saves.register({ id: "quest", state: quest, onRestored: () => seen.push(quest.target?.name) });
    saves.register({ id: "other", save: () => ++reads, load() {} });
    await ok(saves.loadAsync("a"));
    reads = 0;
    await walkTo(0);
    expect([seen, reads]).toEqual([[undefined, "till"], 0]);
});

test("the order of fields comes back", async () => {
    const { state } = await reload({
        build: () => ({ sword: 1, axe: 1 }),
        play: (it) => delete it.sword && (it.sword = 1),
    });
    expect(Object.keys(state)).toEqual(["axe", "sword"]);
});

test("a listed subclass of a typed array comes back, and an unlisted one is named", async () => {
    class Bits extends Uint8Array {}
    const play = (it) => Object.assign(it, { bits: Bits.of(1), text: Buffer.from("hi") });
    const { state, saveIssues } = await reload({ build: () => ({}), play, types: { Bits } });
    expect([state.bits instanceof Bits, state.bits[0]]).toEqual([true, 1]);
    expect(saveIssues).toEqual([{ code: "unsavableValue", message: expect.stringContaining("Buffer") }]);
});

test.each([false, true])("a private field that a bundler has compiled down is named (minified: %s)", async (minify) => {
    const source = "globalThis.made = class { #gold = 0; add(n) { this.#gold += n; } total() { return this.#gold; } }";
    const Wallet = new Function(
        "globalThis",
        `${transformSync(source, { target: "es2020", minify }).code}; return globalThis.made`,
    )({});
    const { saves } = createGame({ types: { Wallet } });
    const state = registered(saves, "it", { built: new Wallet() });
    expect(codesOf(await ok(saves.saveAsync("a")))).toEqual(["unsavableValue"]);
    state.later = new Wallet();
    await refused(saves.saveAsync("a"), "invalidInput", "private field");
});

test("a long text and long lists of numbers come back exactly", async () => {
    const lists = [7, 300, -1, 2 ** 31, 0.5, -0, NaN].map((odd) => [...new Array(300).fill(1), odd]);
    const value = { lists, texts: ["\ufeffé😀".repeat(70_000), "\ud83d".padEnd(300_000)] };
    const { state } = await reload({ build: () => ({}), play: (it) => Object.assign(it, value) });
    expect(state).toEqual(value);
});

test("the package's own objects in a state are left alone", async () => {
    const { game, saves, players, scene, store } = createGame();
    const own = [game, saves, players, game.world, game.thumbnails, store, new SaveBehavior(), new HoldBehavior()];
    own.push(players.add({ id: "p", pawn: new TransformNode("hero", scene) }), new ReadyCheck(), new LivenessTracker());
    const state = { own, coins: 1 };
    saves.register({ id: "manager", state });
    expect((await ok(saves.saveAsync("a"))).issues).toEqual([]);
    await ok(saves.saveAsync("b"));
    state.coins = 2;
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect([state.coins, state.own === own, (await ok(saves.listAsync())).slots.length]).toEqual([1, true, 2]);
});

test("a matrix is filled in place or made anew, and a WeakMap is named", async () => {
    const start = (store?) => {
        const session = createGame({ store });
        const state: any = { built: Matrix.Identity(), made: null, cache: new WeakMap() };
        session.saves.register({ id: "s", state });
        return { ...session, state };
    };
    const first = start();
    first.state.built.setTranslationFromFloats(1, 2, 3);
    first.state.made = Matrix.Scaling(2, 2, 2);
    const { issues } = await ok(first.saves.saveAsync("a"));
    expect(issues.map(({ message }) => message)).toEqual([expect.stringMatching(/cache .* is a WeakMap/)]);
    const { saves, state } = start(first.store);
    const { built } = state;
    await ok(saves.loadAsync("a"));
    expect([state.built === built, built.getTranslation().asArray(), built.isIdentity()]).toEqual([
        true,
        [1, 2, 3],
        false,
    ]);
    expect(state.made.equals(Matrix.Scaling(2, 2, 2))).toBe(true);
});

test.each([
    ["a subclass of a node", "extends Node { #gold = 0; add() { this.#gold++; } }"],
    ["a subclass of Map", "extends Map { #gold = 0; add() { this.#gold++; } }"],
    ["a class compiled in loose mode", "{ constructor() { Object.defineProperty(this, _gold, { writable: true }); } }"],
])("a private field of %s is named", async (kind, source) => {
    const { scene, saves } = createGame();
    const Type = new Function("Node", "_gold", `return class ${source}`)(TransformNode, "__private_0_gold");
    const made = kind.endsWith("node") ? new Type("it", scene) : new Type();
    SaveAll(scene, { state: { made } });
    expect((await ok(saves.saveAsync("a"))).issues[0].message).toMatch(/private field .*gold/);
});
