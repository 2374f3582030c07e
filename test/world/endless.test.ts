// Grids, changesOnly, and kept state that is forgotten or unclaimed.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { codesOf, createGame, ok, play } from "../support/game.js";
import { all, createIsland, createThing, createTown, destroy, one, prefabs, v } from "./support.js";

/** Cells of 10 m, each with a rock in its middle that is built as `design` says. */
async function createLand({ design = {}, grid = {}, ...options }: any = {}) {
    const made = createGame({ prefabs, hold: { when: "off" }, ...options });
    const unloaded: string[] = [];
    const handle = made.world.addGrid({
        id: "land",
        cellSize: 10,
        loadRange: 1,
        changesOnly: true,
        load: ({ scene, x, z }) => {
            const root = new TransformNode(`${x},${z}`, scene);
            const { y = 0, gold = 1, isEnabled = true } = design;
            createThing(scene, "rock", {
                parent: root,
                at: [x * 10 + 5, y, z * 10 + 5],
                state: { gold, size: gold },
            }).setEnabled(isEnabled);
            return root;
        },
        unload: (_, { x, z }) => unloaded.push(`${x},${z}`),
        ...grid,
    });
    const hero = new TransformNode("hero", made.scene);
    made.players.add({ id: "p1", pawn: hero });
    const goTo = async (x, z = 0) => {
        hero.position = v(x * 10 + 5, 0, z * 10 + 5);
        await play(made.game, 2);
    };
    await goTo(0);
    const size = async () => (await ok(made.saves.saveAsync("size"))).info.byteLength;
    return { ...made, hero, goTo, size, unloaded, handle, rock: () => one(made.game, "rock") };
}

test("a grid loads the cells in range, in every direction and at every height", async () => {
    const { game, world, hero, unloaded } = await createLand({ grid: { origin: { x: 100, z: 0 } } });
    const cells = () =>
        all(game, "rock")
            .map(({ parent }) => parent.name)
            .sort();
    expect([cells(), world.isCellLoaded("land:-10,0")]).toEqual([["-10,0"], true]);
    hero.position = v(-1e6 + 100.5, 5000, -0.5);
    await play(game, 2);
    expect([cells(), unloaded]).toEqual([["-100000,-1", "-100000,0", "-100001,-1", "-100001,0"], ["-10,0"]]);
    hero.position = v(Infinity);
    await play(game, 2);
    expect(cells()).toEqual([]);
});

test("a save holds only the cells that changed, however many were walked", async () => {
    const { game, world, saves, store, goTo, size, rock } = await createLand();
    rock().metadata.gold = 9;
    world.spawn("barrel", { position: v(5, 0, 5) });
    await goTo(1);
    await size();
    const before = await size();
    for (let x = 2; x < 60; x++) {
        await goTo(x, x);
    }
    expect([(await size()) - before < 40, all(game, "barrel")]).toEqual([true, []]);
    await ok(saves.saveAsync("a"));

    const later = await createLand({ store });
    await ok(later.saves.loadAsync("a"));
    await play(later.game, 2);
    expect(later.rock().parent.name).toBe("59,59");
    await later.goTo(0);
    expect([later.rock().metadata.gold, all(later.game, "barrel").length, later.issues]).toEqual([9, 1, []]);
});

test("without changesOnly a grid keeps every cell whole", async () => {
    const first = await createLand({ grid: { changesOnly: false } });
    await ok(first.saves.saveAsync("a"));
    const later = await createLand({ store: first.store, grid: { changesOnly: false }, design: { y: 3, gold: 2 } });
    await ok(later.saves.loadAsync("a"));
    expect([later.rock().position.y, later.rock().metadata.gold]).toEqual([0, 1]);
});

test("what is not stored follows a patch, also within a value", async () => {
    const first = await createLand();
    const changes = [(rock) => (rock.metadata.gold = 9), (rock) => (rock.position.y = 7), destroy, () => {}];
    for (const [x, change] of changes.entries()) {
        await first.goTo(x);
        change(first.rock());
    }
    await ok(first.saves.saveAsync("a"));
    const later = await createLand({ store: first.store, version: 2, design: { y: 3, gold: 2, isEnabled: false } });
    await ok(later.saves.loadAsync("a"));
    const rocks: unknown[] = [];
    for (const x of changes.keys()) {
        await later.goTo(x);
        rocks.push(
            all(later.game, "rock").map((rock) => [
                rock.position.y,
                rock.isEnabled(),
                rock.metadata.gold,
                rock.metadata.size,
            ]),
        );
    }
    expect([rocks, later.issues]).toEqual([[[[3, false, 9, 2]], [[7, false, 2, 2]], [], [[3, false, 2, 2]]], []]);
});

test("a load in a cell that stays loaded undoes changes that the save does not hold", async () => {
    const { saves, rock } = await createLand();
    const node = rock();
    node.metadata.gold = 9;
    await ok(saves.saveAsync("a"));
    node.position.y = 4;
    node.setEnabled(false);
    await ok(saves.loadAsync("a"));
    expect([rock() === node, node.position.y, node.isEnabled(), node.metadata.gold]).toEqual([true, 0, true, 9]);
});

test("content that comes out differently at the same version is named", async () => {
    const first = await createLand();
    first.rock().metadata.gold = 9;
    await ok(first.saves.saveAsync("a"));
    const later = await createLand({ store: first.store, design: { y: 3 } });
    expect((await ok(later.saves.loadAsync("a"))).issues).toEqual([
        { code: "contentChanged", message: expect.stringContaining("land:0,0") },
    ]);
});

test("saves.changesOnly covers the game's own nodes and spawns, but no handler", async () => {
    const start = (n, more = {}) => {
        const barrel = (scene) => createThing(scene, "barrel", { state: { gold: n } });
        const made = createGame({ saves: { changesOnly: true }, prefabs: { barrel }, ...more });
        const purse = { gold: n };
        made.saves.register({ id: "purse", state: purse });
        return { ...made, purse, door: createThing(made.scene, "door", { at: [n, 0, 0] }) };
    };
    const { saves, world, store } = start(1);
    world.spawn("barrel", { position: v(4) });
    await ok(saves.saveAsync("a"));
    expect(codesOf(await ok(start(1, { store }).saves.loadAsync("a")))).toEqual([]);
    expect(codesOf(await ok(start(2, { store }).saves.loadAsync("a")))).toEqual(Array(3).fill("contentChanged"));
    const patched = start(2, { store, version: 2 });
    expect(codesOf(await ok(patched.saves.loadAsync("a")))).toEqual([]);
    const barrel = one(patched.game, "barrel");
    expect([patched.purse.gold, patched.door.position.x, barrel.position.x, barrel.metadata.gold]).toEqual([
        2, 2, 4, 2,
    ]);
});

test("a grid that is disposed and added again keeps its state, and is not named as unclaimed", async () => {
    const { game, saves, store, rock, handle } = await createLand();
    rock().metadata.gold = 9;
    handle.dispose();
    expect([all(game, "rock"), game.validate()]).toEqual([[], []]);
    await ok(saves.saveAsync("a"));
    const later = await createLand({ store });
    await ok(later.saves.loadAsync("a"));
    expect(later.rock().metadata.gold).toBe(9);
});

test.each([
    [{ cellSize: 0 }, /cellSize/],
    [{ changesOnly: "yes" }, /changesOnly/],
    [{ loadRange: Infinity }, /loadRange/],
    [{ origin: { x: NaN, z: 0 } }, /origin/],
    [{ load: null }, /load/],
])("a grid with %j is refused", (grid, message) => expect(createLand({ grid })).rejects.toThrow(message));

test("forget drops a left map's or an unloaded cell's state with its spawns, and refuses what is in the scene", async () => {
    const town = await createTown();
    const island = await createIsland();
    const cases = [
        [town, "town", { map: "town" }, () => town.world.travelAsync("cave"), () => town.world.travelAsync("town")],
        [island, "home", { cell: "home" }, () => island.goTo(200), () => island.goTo(0)],
    ] as const;
    for (const [{ game, world }, name, what, leave, come] of cases) {
        one(game, `${name} chest`).metadata.gold = 5;
        world.spawn("barrel");
        expect(() => world.forget(what)).toThrow("cannot be forgotten");
        await leave();
        world.forget(what);
        await come();
        expect([one(game, `${name} chest`).metadata.gold, all(game, "barrel")]).toEqual([0, []]);
    }
    expect(() => town.world.forget({})).toThrow("a map, a cell or both");
});

test("state of a map or cell that the game no longer has is named and kept, until it is forgotten", async () => {
    const attic = ({ scene }) => createThing(scene, "attic");
    const first = await createTown({ start: "attic", maps: { attic } });
    one(first.game, "attic").metadata.gold = 5;
    await ok(first.world.travelAsync("town"));
    first.world.addCell({ id: "yard", min: v(-1), max: v(1), load: attic });
    await play(first.game, 2);
    await ok(first.saves.saveAsync("a"));

    const { game, saves, world, store } = await createTown({ store: first.store });
    const named = ["attic", "yard"].map((name) => ({ code: "unclaimedState", message: expect.stringContaining(name) }));
    expect([(await ok(saves.loadAsync("a"))).issues, game.validate()]).toEqual([named, named]);
    await ok(saves.saveAsync("b"));
    [{ map: "attic" }, { cell: "yard" }].forEach((what) => world.forget(what));
    expect(game.validate()).toEqual([]);

    const mended = await createTown({ store, maps: { attic } });
    await ok(mended.saves.loadAsync("b"));
    await ok(mended.world.travelAsync("attic"));
    expect(one(mended.game, "attic").metadata.gold).toBe(5);
});
