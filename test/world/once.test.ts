// Nothing is made twice, and nothing is wrongly recorded as destroyed.
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { boxAround, codesOf, createGame, deferred, isDestroyed, ok, play } from "../support/game.js";
import { settle } from "../support/scene.js";
import { all, createIsland, createThing, createTown, destroy, one, prefabs, v } from "./support.js";

/** A hero at 0, and the cell "c" there. */
function createCell(load, more = {}) {
    const made = createGame({ prefabs, hold: { when: "off" } });
    const hero = new TransformNode("hero", made.scene);
    made.players.add({ id: "p1", pawn: hero });
    made.world.addCell({ id: "c", ...boxAround(0), loadRange: 5, load, ...more });
    const goTo = async (x) => {
        hero.position.x = x;
        await play(made.game, 3);
    };
    return { ...made, goTo, revisit: () => goTo(500).then(() => goTo(0)) };
}

test("what a loader spawns after an await, or after it has returned, is made once and keeps its state", async () => {
    const { game, goTo, revisit, issues } = createCell(async ({ scene, spawn }) => {
        await Promise.resolve();
        spawn("barrel");
        setImmediate(() => spawn("cart"));
        return new TransformNode("root", scene);
    });
    await goTo(0);
    one(game, "barrel").metadata.gold = one(game, "wheel").metadata.gold = 4;
    await revisit();
    expect([one(game, "barrel").metadata.gold, one(game, "wheel").metadata.gold]).toEqual([4, 4]);
    destroy(one(game, "barrel"));
    await revisit();
    expect([all(game, "barrel").length, all(game, "cart").length, codesOf(issues)]).toEqual([0, 1, []]);
});

test("a builder's starting gear is given once, across loads, returns and New Game+", async () => {
    const camp = ({ game, scene }) => {
        const { pawn } = game.players.get("p1");
        ["barrel", "cart"].forEach((prefab) => (game.world.spawn(prefab).parent = pawn));
        return new TransformNode("camp", scene);
    };
    const { game, saves, world, hero, store } = await createTown({ start: "camp", maps: { camp } });
    const bag = (pawn = hero) =>
        pawn
            .getChildren()
            .map(({ name, metadata }) => `${name} ${metadata.gold}`)
            .sort();
    one(game, "cart").dispose();
    one(game, "barrel").metadata.gold = 3;
    await ok(saves.saveAsync("a"));
    const toCave = () => ok(world.travelAsync("cave"));
    for (const step of [
        () => saves.loadAsync("a"),
        () => toCave().then(() => world.travelAsync("camp")),
        () => toCave().then(() => saves.loadAsync("a")),
    ]) {
        await ok(step());
        expect(bag()).toEqual(["barrel 3"]);
    }
    const later = await createTown({ start: null, maps: { camp }, store });
    await ok(later.saves.loadAsync("a"));
    expect(bag(later.hero)).toEqual(["barrel 3"]);

    // A new cycle gives again only what the player no longer has.
    await ok(game.startNewGamePlusAsync({ map: "camp", carry: { players: true } }));
    expect(bag()).toEqual(["barrel 3", "cart 0"]);
    await ok(game.startNewGamePlusAsync({ map: "camp", carry: { groups: ["none"] } }));
    expect(bag()).toEqual(["barrel 0", "cart 0"]);
});

test("a placed object that is carried out of its map is named, and is in hand again on return", async () => {
    const { game, world, saves, hero } = await createTown();
    one(game, "town coin").setParent(hero);
    const { issues } = await ok(world.travelAsync("cave"));
    expect(issues).toEqual([{ code: "leftBehind", message: expect.stringMatching(/"coin".*"town"/) }]);
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    await ok(world.travelAsync("town"));
    expect(one(game, "town coin").parent).toBe(hero);
});

test("an instance whose source goes with another cell is named, and keeps its state", async () => {
    let source;
    const fill = (scene, id, root) => {
        const rock =
            id === "home"
                ? (source = CreateBox("home rock", {}, scene))
                : source.isDisposed()
                  ? CreateBox("rock", {}, scene)
                  : source.createInstance("rock");
        rock.parent = root;
        rock.metadata = { gold: 0 };
        rock.addBehavior(new SaveBehavior({ state: rock.metadata }));
    };
    const { game, goTo, issues, players, scene } = await createIsland({ fill });
    players.add({ id: "p2", pawn: new TransformNode("second", scene) });
    await goTo(200);
    one(game, "rock").metadata.gold = 5;
    players.remove("p2");
    await play(game, 2);
    expect(issues).toEqual([{ code: "missingObject", message: expect.stringMatching(/"rock".*instance.*"home"/) }]);
    await goTo(900);
    await goTo(200);
    expect(one(game, "rock").metadata.gold).toBe(5);
});

test("a node of the game that goes as a cell is unloaded is not recorded as destroyed", async () => {
    const unloaded: any[] = [];
    const unload = (root) => (unloaded.push(root.isDisposed()), pet.dispose());
    const { game, scene, goTo } = createCell((context) => new TransformNode("root", context.scene), { unload });
    await goTo(0);
    const pet = createThing(scene, "pet");
    pet.metadata.gold = 2;
    await goTo(500);
    const again = createThing(scene, "pet");
    await play(game);
    expect([unloaded, isDestroyed(again), again.metadata.gold]).toEqual([[false], false, 2]);
});

test.each([
    ["disposes", (node) => node.dispose()],
    ["destroys", destroy],
])("what the game %s while a cell loads stays destroyed, be it the cell's or its own", async (_, remove) => {
    let gate = deferred();
    gate.resolve();
    const { game, scene, saves, goTo, revisit, store } = createCell(async () => {
        const root = new TransformNode("root", scene);
        createThing(scene, "coin", { parent: root });
        await gate.promise;
        return root;
    });
    await goTo(0);
    await goTo(500);
    gate = deferred();
    await goTo(0);
    const orc = createThing(scene, "orc");
    await settle();
    [one(game, "coin"), orc].forEach(remove);
    await ok(saves.saveAsync("meanwhile"));
    gate.resolve();
    await play(game);
    await revisit();
    expect(all(game, "coin")).toEqual([]);
    await ok(saves.saveAsync("after"));
    for (const slot of ["meanwhile", "after"]) {
        const later = createGame({ store });
        const again = createThing(later.scene, "orc");
        await ok(later.saves.loadAsync(slot));
        expect(isDestroyed(again)).toBe(true);
    }
});

test("afterStart objects are in place at once, and the world waits for their values after a travel or a cell's load", async () => {
    const far = { at: [1, 0, 0], afterStart: true };
    const fill = (scene, id, root) =>
        id === "far" && [0, 1, 2].map((n) => createThing(scene, "tree", { ...far, id: `${n}`, parent: root }));
    const { game, world, hero, goTo } = await createIsland({ fill, saves: { restoreBudgetMs: 0 } });
    await goTo(200);
    all(game, "tree").forEach((tree) => (tree.metadata.gold = tree.position.x = 205));
    await goTo(0);
    hero.position = v(200);
    await play(game);
    const trees = () => all(game, "tree").map(({ position, metadata }) => [position.x, metadata.gold]);
    expect([world.isReady, trees().at(-1)]).toEqual([false, [205, 0]]);
    await play(game, 2);
    expect([world.isReady, trees()]).toEqual([true, Array(3).fill([205, 205])]);
});
