import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { boxAround, codesOf, createGame, createSaved, ok, play } from "../support/game.js";
import { contentOf, createThing, find, prefabs, registered } from "./support.js";

test("references resolve after all objects exist: to each other, to spawns, and inside collections", async () => {
    const start = (store?) => {
        const session = createGame({ store, prefabs });
        return { ...session, lever: createThing(session.scene, "lever"), door: createThing(session.scene, "door") };
    };
    const first = start();
    const sword = first.world.spawn("sword");
    sword.metadata.next = first.world.spawn("sword", { args: { owner: first.door } });
    sword.metadata.next.position.x = 7;
    Object.assign(first.lever.metadata, { opens: new Set([first.door]), by: new Map([[sword, [first.lever]]]) });
    await ok(first.saves.saveAsync("a"));
    const { saves, lever, door } = start(first.store);
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    const [[key, [self]]] = lever.metadata.by;
    expect([lever.metadata.opens.has(door), self === lever, key.metadata.next.position.x]).toEqual([true, true, 7]);
});

test("a reference to an unsaved or disposed node comes back null, with an issue", async () => {
    const { scene, saves, issues } = createGame();
    const state = registered(saves, "quest", {});
    Object.assign(state, { unsaved: new TransformNode("rock", scene), gone: createSaved(scene, "rat") });
    state.gone.dispose();
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect(state).toEqual({ unsaved: null, gone: null });
    expect(codesOf(issues)).toContain("missingReference");
});

test("a reference to a node that this version of the game lacks comes back null, with an issue", async () => {
    const first = createGame();
    registered(first.saves, "quest", {}).target = createSaved(first.scene, "rat");
    await ok(first.saves.saveAsync("a"));
    const { saves } = createGame({ store: first.store });
    const state = registered(saves, "quest", {});
    expect(codesOf(await ok(saves.loadAsync("a")))).toContain("missingReference");
    expect(state).toEqual({ target: null });
});

test("a reference to a destroyed spawn comes back null", async () => {
    const { saves, world } = createGame({ prefabs });
    const state = registered(saves, "quest", {});
    SaveBehavior.Get((state.target = world.spawn("sword")))!.destroy();
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect(state.target === null).toBe(true);
});

test("a reference to a player's plain pawn comes back as that pawn", async () => {
    const { scene, saves, players } = createGame();
    const pawn = new TransformNode("hero", scene);
    players.add({ id: "p1", pawn });
    const wolf = createThing(scene, "wolf");
    wolf.metadata.prey = pawn;
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect(wolf.metadata.prey === pawn).toBe(true);
});

async function startWithCell(store?) {
    const session = createGame({ store });
    const pawn = new TransformNode("hero", session.scene);
    session.players.add({ id: "p1", pawn });
    session.world.addCell({ id: "cave", ...boxAround(0), loadRange: 5, load: contentOf({ chest: 0 }) });
    const quest = registered(session.saves, "quest", { target: null, steps: 0 });
    const walkTo = (x) => ((pawn.position.x = x), play(session.game, 5));
    await walkTo(0);
    return { ...session, quest, walkTo };
}

async function loadedFarFromTheTarget() {
    const first = await startWithCell();
    first.quest.target = find(first.game, "chest");
    await first.walkTo(1000);
    expect(first.world.isCellLoaded("cave")).toBe(false);
    await ok(first.saves.saveAsync("a"));
    const second = await startWithCell(first.store);
    await ok(second.saves.loadAsync("a"));
    await play(second.game, 5);
    return second;
}

test("a reference into an unloaded cell stays in later saves, and is assigned when the cell loads", async () => {
    const second = await loadedFarFromTheTarget();
    await ok(second.saves.saveAsync("b"));
    const { game, saves, quest, walkTo } = await startWithCell(second.store);
    await ok(saves.loadAsync("b"));
    await play(game, 5);
    quest.steps = 3;
    await walkTo(0);
    expect([quest.target?.name, quest.target?.isDisposed(), quest.steps]).toEqual(["chest", false, 3]);
});

test("a waiting reference does not overwrite what the game has put in its field since", async () => {
    const { quest, walkTo } = await loadedFarFromTheTarget();
    quest.target = "given up";
    await walkTo(0);
    expect(quest.target).toBe("given up");
});

test("onRestored runs once every object of the load has its values", async () => {
    const { scene, saves } = createGame();
    const seen: number[] = [];
    createSaved(scene, "first", { onRestored: () => seen.push(last.metadata.gold) });
    const last = createThing(scene, "last", { gold: 1 });
    await ok(saves.saveAsync("a"));
    last.metadata.gold = 2;
    await ok(saves.loadAsync("a"));
    expect(seen).toEqual([1]);
});
