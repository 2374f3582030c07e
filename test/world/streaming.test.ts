import { expect, test } from "@jest/globals";
import { boxAround, codesOf, ok, play } from "../support/game.js";
import { createBox, settle } from "../support/scene.js";
import { all, createIsland, createRoom, createThing, createTown, v } from "./support.js";

test("a cell loads once a pawn is within its range of the box, and only once", async () => {
    const { world, goTo, callsOf } = await createIsland();
    await goTo(159);
    expect(world.isCellLoaded("far")).toBe(false);
    await goTo(161);
    await goTo(200);
    expect([world.isCellLoaded("far"), callsOf("far").length, world.isCellLoaded("nowhere")]).toEqual([true, 1, false]);
});

test("a pawn that walks in small steps loads the cell in the frame that it comes in range", async () => {
    const { game, hero, goTo, callsOf } = await createIsland();
    await goTo(150);
    while (callsOf("far").length === 0 && hero.position.x < 200) {
        hero.position.x += 0.25;
        await play(game);
    }
    expect(hero.position.x).toBeLessThan(162);
});

test("the range is 100 by default", async () => {
    const { game, world, scene } = await createTown();
    [109, 111].forEach((x) => world.addCell({ id: `${x}`, ...boxAround(x), load: () => createRoom(scene, "cell") }));
    await play(game, 3);
    expect([world.isCellLoaded("109"), world.isCellLoaded("111")]).toEqual([true, false]);
});

test("cells load nearest first", async () => {
    const { game, world, scene } = await createTown();
    const order: number[] = [];
    for (const x of [90, -30, 70, 0, 50]) {
        world.addCell({ id: `${x}`, ...boxAround(x), load: () => (order.push(x), createRoom(scene, "cell")) });
    }
    await play(game, 8);
    expect(order).toEqual([0, -30, 50, 70, 90]);
});

test("a cell unloads a margin beyond its range, so pacing on the edge loads it once", async () => {
    const { world, goTo, callsOf } = await createIsland();
    for (const x of [161, 159, 161, 159]) {
        await goTo(x);
        expect(world.isCellLoaded("far")).toBe(true);
    }
    await goTo(120);
    expect([world.isCellLoaded("far"), callsOf("far").length]).toEqual([false, 1]);
});

test("each player's pawn keeps its cells, until the player is removed", async () => {
    const { game, scene, world, players } = await createIsland();
    players.add({ id: "p2", pawn: createBox(scene, "friend", { at: [400, 0, 0] }), isLocal: false });
    await play(game, 3);
    const loaded = () => ["home", "far", "end"].filter((id) => world.isCellLoaded(id));
    expect(loaded()).toEqual(["home", "end"]);
    players.remove("p2");
    await play(game, 3);
    expect(loaded()).toEqual(["home"]);
});

test("cells stay while the only player is between two pawns", async () => {
    const { game, world, hero } = await createIsland();
    hero.dispose();
    await play(game, 5);
    expect(world.isCellLoaded("home")).toBe(true);
});

test("a cell that fails is reported and tried again, ever more slowly, until it loads", async () => {
    const { game, world, goTo, broken, callsOf, issues } = await createIsland({ hold: { maxHoldMs: 0 } });
    broken.add("far");
    await goTo(200);
    expect(issues[0]).toEqual({ code: "cellFailed", message: expect.stringMatching(/"far".*no files for far/) });
    const waits: number[] = [];
    const framesToNextTry = async () => {
        let frames = 0;
        for (const tries = callsOf("far").length; callsOf("far").length === tries && frames < 5000; frames++) {
            await play(game);
        }
        return frames;
    };
    waits.push(await framesToNextTry(), await framesToNextTry(), await framesToNextTry());
    expect([waits[0] > 3, waits[1] > waits[0], waits[2] > waits[1]]).toEqual([true, true, true]);
    broken.clear();
    await framesToNextTry();
    expect(world.isCellLoaded("far")).toBe(true);
});

test("a loader that returns no content is a failure that names the cell", async () => {
    const { game, world, issues } = await createTown();
    world.addCell({ id: "void", ...boxAround(0), load: async () => undefined });
    await play(game, 2);
    expect(issues).toEqual([{ code: "cellFailed", message: expect.stringContaining('"void"') }]);
});

test("a cell that is no longer wanted is aborted, and what it returns later is disposed", async () => {
    const { game, world, goTo, slow, finish, callsOf, issues } = await createIsland();
    slow.add("far");
    await goTo(200);
    expect(callsOf("far")[0].signal.aborted).toBe(false);
    await goTo(0);
    expect(callsOf("far")[0].signal.aborted).toBe(true);
    await goTo(200);
    await finish("far");
    await play(game);
    expect([world.isCellLoaded("far"), all(game, "far").length, issues]).toEqual([true, 1, []]);
});

test("an aborted loader that rejects is no issue", async () => {
    const { goTo, slow, callsOf, issues } = await createIsland();
    slow.add("far");
    await goTo(200);
    await goTo(0);
    callsOf("far")[0].gate.reject(new Error("aborted"));
    await settle();
    expect(codesOf(issues)).toEqual([]);
});

test("loaders that never return do not keep the ground under the player from loading", async () => {
    const { game, scene, world, player } = await createTown();
    for (let index = 0; index < 12; index++) {
        world.addCell({ id: `stuck ${index}`, ...boxAround(index), load: () => new Promise(() => {}) });
    }
    world.addCell({ id: "good", ...boxAround(105), loadRange: 5, load: () => createRoom(scene, "good") });
    await play(game, 15);
    player.teleport(v(105));
    await play(game, 15);
    expect([world.isCellLoaded("good"), player.isHeld]).toEqual([true, false]);
});

test("cells belong to the open map: a travel unloads, aborts and forgets them", async () => {
    const { game, scene, world, builder, slow, calls, finish } = await createTown();
    slow.add("slow");
    ["quick", "slow"].forEach((id) =>
        world.addCell({ id, ...boxAround(0), load: builder(id, () => createRoom(scene, id)) }),
    );
    await play(game, 3);
    await ok(world.travelAsync("cave"));
    await finish("slow");
    await play(game, 3);
    expect([all(game, "quick"), all(game, "slow"), world.isCellLoaded("quick")]).toEqual([[], [], false]);
    expect(calls.find(({ name }) => name === "slow").signal.aborted).toBe(true);
});

test("bad cells are refused with the cause", async () => {
    const { world } = await createIsland();
    const cell = { id: "new", ...boxAround(0), load() {} };
    expect(() => world.addCell({ ...cell, id: "home" })).toThrow(/home/);
    expect(() => world.addCell({ ...cell, min: v(50) })).toThrow(/min/);
    expect(() => world.addCell({ ...cell, loadRange: NaN })).toThrow(/loadRange/);
    expect(() => world.addCell({ ...cell, load: undefined })).toThrow(/load/);
});

test("a loader that clears up when it is aborted leaves no trace in loads", async () => {
    const { game, scene, world, saves, goTo, issues } = await createIsland();
    await ok(saves.saveAsync("a"));
    const load = async ({ signal }) => {
        const root = createRoom(scene, "mine");
        await new Promise((resolve) => signal.addEventListener("abort", resolve));
        await settle();
        root.dispose();
        throw signal.reason;
    };
    world.addCell({ id: "mine", ...boxAround(600), load });
    await goTo(600);
    await ok(saves.loadAsync("a"));
    await play(game, 3);
    await ok(saves.loadAsync("a"));
    expect(issues).toEqual([]);
});

test("a later object of the game that gets the state of a half-loaded cell's, which has its id, is named", async () => {
    const first = await createIsland();
    const load = ({ scene }) => (createRoom(scene, "mine", 600), new Promise(() => {}));
    first.world.addCell({ id: "mine", ...boxAround(600), load });
    await first.goTo(600);
    await ok(first.saves.saveAsync("a"));
    const { game, scene, saves, issues } = await createIsland({ store: first.store });
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    createThing(scene, "door");
    await play(game);
    expect(issues[0]).toEqual({ code: "duplicateId", message: expect.stringMatching(/^"door" .* that cell's/) });
});
