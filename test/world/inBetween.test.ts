// What happens between the usual steps: while a cell loads, while a player is away, or after a map's state is dropped.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { describe, expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { boxAround, codesOf, createGame, createSaved, deferred, ok, play } from "../support/game.js";
import {
    all,
    createIsland,
    createRoom,
    createThing,
    createTown,
    destroy,
    one,
    placeOf,
    prefabs,
    v,
} from "./support.js";

const withHero = { ...prefabs, avatar: (scene) => createThing(scene, "avatar") };

describe.each(["other args", "forget"])("a dungeon made anew by %s", (how) => {
    test("has its loot, though the old one's is left in town", async () => {
        const first: any = await createTown({
            maps: {
                dungeon: ({ scene, args }) => (
                    first.world.spawn("barrel", { args: { seed: args }, position: v(5) }),
                    createRoom(scene, "d")
                ),
            },
        });
        await ok(first.world.travelAsync("dungeon", { args: 1 }));
        const loot = one(first.game, "barrel");
        loot.parent = first.hero;
        await ok(first.world.travelAsync("town"));
        loot.parent = null;
        if (how === "forget") first.world.forget({ map: "dungeon" });
        await ok(first.world.travelAsync("dungeon", { args: 2 }));
        expect(
            all(first.game, "barrel")
                .filter((each) => !each.parent)
                .map((each) => each.metadata.seed),
        ).toEqual([2]);
    });
});

test("an away player does not return to its place in the dungeon of another seed", async () => {
    const first = await createTown();
    await ok(first.world.travelAsync("cave", { args: 1 }));
    const pawn = new TransformNode("b", first.scene);
    first.players.add({ id: "b", pawn });
    pawn.position.x = 77;
    first.players.remove("b");
    pawn.dispose();
    await ok(first.world.travelAsync("cave", { args: 2 }));
    const again = new TransformNode("b", first.scene);
    first.players.add({ id: "b", pawn: again });
    await play(first.game, 2);
    expect(placeOf(again)).toEqual([0, 0, 0]);
});

test.each(["own", "spawned"])("a placed object is in hand again when its player rejoins (%s pawn)", async (kind) => {
    const first = await createTown({ prefabs: withHero });
    first.players.onAddedObservable.add(
        (p) => (p.pawn ??= kind === "own" ? new TransformNode("b", first.scene) : first.world.spawn("avatar")),
    );
    const { pawn } = first.players.add({ id: "b" });
    one(first.game, "town coin").parent = pawn;
    first.players.remove("b");
    pawn.dispose();
    await play(first.game, 2);
    const back = first.players.add({ id: "b" });
    await play(first.game, 2);
    await ok(first.saves.saveAsync("s"));
    expect(all(first.game, "town coin").map((each) => each.parent === back.pawn)).toEqual([true]);
});

test("a rejoin with add({ pawn: spawn() }) gives one pawn", async () => {
    const first = await createTown({ prefabs: withHero });
    first.players.add({ id: "b", pawn: first.world.spawn("avatar") }).pawn.metadata.gold = 9;
    first.players.remove("b");
    first.players.add({ id: "b", pawn: first.world.spawn("avatar") });
    await play(first.game, 2);
    expect(all(first.game, "avatar").map((each) => each.metadata.gold)).toEqual([9]);
});

describe("a coin taken while its cell loads", () => {
    const setUp = async (store?) => {
        const first = createGame({ prefabs, store });
        const gate = { current: deferred() };
        const load = async ({ scene }) => {
            const root = createRoom(scene, "home");
            await gate.current.promise;
            return root;
        };
        first.world.addCell({ id: "home", ...boxAround(0), loadRange: 30, load });
        const hero = new TransformNode("hero", first.scene);
        first.players.add({ id: "p", pawn: hero });
        await play(first.game, 2);
        return { ...first, gate, hero };
    };
    test.each(["destroy", "dispose"])("stays taken in a save made before the cell is done (%s)", async (how) => {
        const first = await setUp();
        const coin = one(first.game, "home coin");
        (how === "destroy" ? destroy : (node) => node.dispose())(coin);
        await ok(first.saves.saveAsync("s"));
        const later = await setUp(first.store);
        later.gate.current.resolve();
        await play(later.game, 2);
        await ok(later.saves.loadAsync("s"));
        await play(later.game, 3);
        expect(all(later.game, "home coin").length).toEqual(0);
    });
    test("stays taken when the player runs on before the cell is done", async () => {
        const first = await setUp();
        destroy(one(first.game, "home coin"));
        first.hero.position.x = 500;
        await play(first.game, 2);
        first.gate.current.resolve();
        await play(first.game, 2);
        first.hero.position.x = 0;
        await play(first.game, 3);
        expect(all(first.game, "home coin").length).toEqual(0);
    });
});

test("world.spawn after an await in a loader is named when it adds up", async () => {
    const first = createGame({ prefabs });
    const load = async ({ scene }) => (
        await 0,
        first.world.spawn("barrel", { position: v(1) }),
        createRoom(scene, "home")
    );
    first.world.addCell({ id: "home", ...boxAround(0), loadRange: 30, load });
    const hero = new TransformNode("hero", first.scene);
    first.players.add({ id: "p", pawn: hero });
    for (const x of [0, 500, 0, 500, 0]) {
        hero.position.x = x;
        await play(first.game, 3);
    }
    expect(codesOf(first.issues)).toEqual(["recreatedObject", "recreatedObject"]);
});

test("a loader's spawns keep their own records when one is disposed before the next comes", async () => {
    const first = createGame({ prefabs });
    const gate = deferred();
    const load = async ({ scene, spawn }) => {
        spawn("barrel", { args: { n: 1 }, position: v(1) });
        await gate.promise;
        spawn("barrel", { args: { n: 2 }, position: v(2) });
        return createRoom(scene, "home");
    };
    first.world.addCell({ id: "home", ...boxAround(0), loadRange: 30, load });
    const hero = new TransformNode("hero", first.scene);
    first.players.add({ id: "p", pawn: hero });
    await play(first.game, 2);
    one(first.game, "barrel").dispose();
    gate.resolve();
    for (const x of [0, 500, 0]) {
        hero.position.x = x;
        await play(first.game, 3);
    }
    expect(all(first.game, "barrel").map((each) => each.metadata.n)).toEqual([2]);
});

describe("per-player saves", () => {
    const server = async (ids, store?) => {
        const first: any = createGame({
            store,
            prefabs: withHero,
            maps: {
                town: ({ scene }) => {
                    [...first.players].forEach((p) => (p.pawn = first.world.spawn("avatar")));
                    return createRoom(scene, "town");
                },
                cave: ({ scene, args }) => ((first.seed = args), createRoom(scene, "cave")),
            },
        });
        ids.forEach((id) => first.players.add({ id }));
        await ok(first.game.startNewGameAsync({ map: "town" }));
        return first;
    };
    const only = (id) => ({ scope: { playerIds: [id] } });
    test.each([[["b", "a"]], [["b"]]])(
        "bring back a pawn that the builder spawned, on a server that began with %j",
        async (ids) => {
            const first = await server(["a"]);
            first.players.get("a").pawn.metadata.gold = 9;
            await ok(first.saves.saveAsync("a", only("a")));
            const later = await server(ids, first.store);
            if (!ids.includes("a")) later.players.add({ id: "a" });
            await ok(later.saves.loadAsync("a", only("a")));
            await play(later.game, 2);
            const [a, b] = ["a", "b"].map((id) => later.players.get(id).pawn);
            expect({ a: a?.metadata.gold, b: b?.metadata.gold, isShared: a === b }).toEqual({
                a: 9,
                b: 0,
                isShared: false,
            });
        },
    );
    test("name an item that the load leaves with another player", async () => {
        const first = await server(["a", "b"]);
        const item = first.world.spawn("barrel");
        item.parent = first.players.get("a").pawn;
        await ok(first.saves.saveAsync("a", only("a")));
        item.parent = first.players.get("b").pawn;
        await ok(first.saves.loadAsync("a", only("a")));
        expect([item.parent === first.players.get("b").pawn, codesOf(first.issues)]).toEqual([true, ["leftBehind"]]);
    });
    test("do not bring another world's seed", async () => {
        const first = await server(["a"]);
        await ok(first.world.travelAsync("cave", { args: "old seed" }));
        await ok(first.saves.saveAsync("a", only("a")));
        const later = await server(["a"], first.store);
        await ok(later.saves.loadAsync("a", only("a")));
        await ok(later.world.travelAsync("cave"));
        expect(later.seed).toBe(undefined);
    });
});

test("the save that drops a value which failed to load says so", async () => {
    const first = createGame();
    let state: any = { quest: 7, clock: 0 };
    let isBroken = false;
    first.saves.register({
        id: "q",
        save: () => state,
        load: (value) => {
            if (isBroken) throw new Error("no");
            state = value;
        },
    });
    await ok(first.saves.saveAsync("s"));
    [state, isBroken] = [{ quest: 0, clock: 0 }, true];
    await ok(first.saves.loadAsync("s"));
    first.saves.addRewindPoint();
    state.clock++;
    const saved = await ok(first.saves.saveAsync("s"));
    expect(codesOf(saved)).toEqual(["callbackFailed"]);
});

test("under changesOnly, a chest looted while its cell loads stays looted", async () => {
    const first = createGame({ prefabs });
    const gate = deferred();
    const load = async ({ scene }) => {
        const root = createRoom(scene, "home");
        await gate.promise;
        return root;
    };
    first.world.addGrid({ id: "g", cellSize: 100, loadRange: 1, changesOnly: true, load });
    const hero = new TransformNode("hero", first.scene);
    hero.position.set(50, 0, 50);
    first.players.add({ id: "p", pawn: hero });
    await play(first.game, 2);
    one(first.game, "home chest").metadata.gold = 5;
    gate.resolve();
    for (const x of [50, 550, 50]) {
        hero.position.x = x;
        await play(first.game, 3);
    }
    expect(one(first.game, "home chest").metadata.gold).toEqual(5);
});

test("a save that has a chest looted while its cell loads names that, as do its load and the cell", async () => {
    const boot = (store?) => {
        const [session, gate, state] = [createGame({ store, hold: { when: "off" } }), deferred(), { gold: 5 }];
        const load = async ({ scene }) => {
            const chest = createSaved(scene, "chest", { state });
            return gate.promise.then(() => chest);
        };
        session.world.addCell({ id: "cave", ...boxAround(0), load });
        session.players.add({ id: "p", pawn: new TransformNode("hero", session.scene) });
        const finish = async () => (
            await play(session.game, 2),
            gate.resolve(),
            await play(session.game),
            codesOf(session.issues)
        );
        return { ...session, state, finish };
    };
    const first = boot();
    await play(first.game, 2);
    expect(codesOf(await ok(first.saves.saveAsync("a")))).toEqual([]);
    first.state.gold = 0;
    expect(codesOf(await ok(first.saves.saveAsync("a")))).toEqual(["stateDropped"]);
    const second = boot(first.store);
    expect(codesOf(await ok(second.saves.loadAsync("a")))).toEqual(["stateDropped"]);
    [first, second].forEach(({ issues }) => issues.splice(0));
    expect([await first.finish(), await second.finish()]).toEqual([["stateDropped"], ["stateDropped"]]);
});

test("a spawn inside a carried placed object comes back with it", async () => {
    const first = await createTown();
    const chest = one(first.game, "town chest");
    first.world.spawn("barrel").parent = chest;
    chest.parent = first.hero;
    await ok(first.world.travelAsync("cave"));
    await ok(first.world.travelAsync("town"));
    await play(first.game, 2);
    expect(all(first.game, "barrel").map((each) => each.parent?.name)).toEqual(["town chest"]);
});

test("the driver keeps a shared spawned car when the other player leaves", async () => {
    const first = await createTown();
    const car = first.world.spawn("cart");
    first.player.pawn = car;
    first.players.add({ id: "b", pawn: car });
    first.players.remove("b");
    await play(first.game, 2);
    expect([first.player.pawn?.name, all(first.game, "cart").length]).toEqual(["cart", 1]);
});

test("a player who leaves while driving takes its own body along and has one on return", async () => {
    const first = await createTown({ prefabs: withHero });
    first.players.onAddedObservable.add((p) => (p.pawn ??= first.world.spawn("avatar")));
    const b = first.players.add({ id: "b" });
    const body = b.pawn;
    body.metadata.gold = 9;
    const car = one(first.game, "town door");
    body.parent = car;
    b.pawn = car;
    first.players.remove("b");
    await ok(first.world.travelAsync("cave"));
    first.players.add({ id: "b" });
    await play(first.game, 2);
    await ok(first.world.travelAsync("town"));
    await play(first.game, 2);
    expect(all(first.game, "avatar").map((each) => each.metadata.gold)).toEqual([9]);
});

test("a rewind under way does not give an ended run its rewind points back", async () => {
    const first = await createTown();
    first.saves.startRun("run");
    await ok(first.saves.saveAsync("run"));
    [1, 2, 3].forEach(() => first.saves.addRewindPoint());
    const rewind = first.saves.rewindAsync();
    await ok(first.saves.endRunAsync());
    await rewind;
    expect((await first.saves.rewindAsync()).status).toBe("notFound");
});

test("a load of one player does not rebuild a spawn that the game unloaded", async () => {
    const first = await createTown();
    await ok(first.saves.saveAsync("p", { scope: { playerIds: ["p1"] } }));
    const barrel = first.world.spawn("barrel");
    SaveBehavior.Get(barrel).unload();
    await ok(first.saves.loadAsync("p", { scope: { playerIds: ["p1"] } }));
    expect(all(first.game, "barrel").length).toBe(0);
});

test("a cell's object survives the leaving of the player who carries it", async () => {
    const first = await createIsland();
    const b = new TransformNode("b", first.scene);
    first.players.add({ id: "b", pawn: b });
    one(first.game, "home coin").parent = b;
    first.players.remove("b");
    b.dispose();
    await first.goTo(200);
    await first.goTo(0);
    first.players.add({ id: "b", pawn: new TransformNode("b", first.scene) });
    await play(first.game, 3);
    expect([all(first.game, "home coin").length, first.issues]).toEqual([1, []]);
});

test("a load of the world alone lets its builder place a pawn that the last load still holds", async () => {
    const mapOf =
        (x) =>
        ({ scene, addCell }) => {
            addCell({ id: "slow", ...boxAround(x), load: () => deferred().promise });
            hero.position.x = x;
            return new TransformNode("root", scene);
        };
    const { game, scene, saves, players, world } = createGame({ maps: { near: mapOf(0), far: mapOf(1000) } });
    const hero = new TransformNode("hero", scene);
    players.add({ id: "p", pawn: hero });
    await ok(game.startNewGameAsync({ map: "near" }));
    await ok(saves.saveAsync("near", { scope: { world: true } }));
    await ok(world.travelAsync("far"));
    await ok(saves.saveAsync("far"));
    await ok(saves.loadAsync("far"));
    await ok(saves.loadAsync("near"));
    await play(game);
    expect([hero.position.x, players.get("p")!.isHeld]).toEqual([0, true]);
});
