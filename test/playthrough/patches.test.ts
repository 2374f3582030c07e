// A new version of a game, with other names and places, opens an old save.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { describe, expect, test } from "@jest/globals";
import { SaveAll, SaveBehavior } from "babylon-continuity";
import { createThing, refused, registered } from "../saves/support.js";
import { boxAround, codesOf, createGame, createSaved, isDestroyed, ok, play } from "../support/game.js";

const noHold = { hold: { when: "off" } };
const nodesOf = ({ scene }, name) => scene.transformNodes.filter((node) => node.name === name);
const worldOf = (node) =>
    node
        .computeWorldMatrix(true)
        .getTranslation()
        .asArray()
        .map((each) => +each.toFixed(4) + 0);
const crate = (scene, args) => Object.assign(createSaved(scene, "crate"), { metadata: args });

/** Saves the game that `build` makes after `change`, and loads that in version 2, which `build` makes too. */
async function patch(build, change, migration, options = {}) {
    const old = createGame({ ...noHold, ...options });
    await change(build(old, 1), old);
    await ok(old.saves.saveAsync("a"));
    const game = createGame({ ...noHold, ...options, store: old.store, version: 2, migrations: { 1: migration } });
    const built = build(game, 2);
    return { ...built, game, result: await game.saves.loadAsync("a") };
}

describe("a migration's edit", () => {
    test("renames objects with their values, places and destruction, and references follow, also in a swap", async () => {
        const { a, b, quest, result } = await patch(
            ({ scene, saves }) => ({
                a: createThing(scene, "a", { gold: 0 }),
                b: createThing(scene, "b", { gold: 0 }),
                quest: registered(saves, "quest", {}),
            }),
            ({ a, b, quest }) => {
                a.position.x = a.metadata.gold = 3;
                quest.target = a;
                SaveBehavior.Get(b)!.destroy();
            },
            (values, _, { rename }) => {
                rename("a", "spare");
                rename("b", "a");
                rename("spare", "b");
                rename("absent", "quest");
                values.get("b").gold++;
            },
        );
        expect([result.issues, b.position.x, b.metadata.gold, quest.target === b]).toEqual([[], 3, 4, true]);
        expect([isDestroyed(a), isDestroyed(b)]).toEqual([true, false]);
    });

    test.each([
        ["a new value", (value) => ({ gold: value.gold }), []],
        ["the same value, which is named,", (value) => value, ["stateDropped"]],
    ])("is the only way to rename: %s under a new id takes no place or destruction along", async (_, pass, codes) => {
        const { thing, result } = await patch(
            ({ scene }, version) => ({ thing: createThing(scene, version === 1 ? "key" : "door", { gold: 0 }) }),
            ({ thing }) => {
                thing.position.x = thing.metadata.gold = 50;
                SaveBehavior.Get(thing)!.destroy();
            },
            (values) => values.set("door", pass(values.get("key"))).delete("key"),
        );
        expect([thing.metadata.gold, thing.position.x, isDestroyed(thing), codesOf(result)]).toEqual([
            50,
            0,
            false,
            codes,
        ]);
    });

    test.each([false, true])(
        "moves in the world, or to where it is now built (changesOnly: %s)",
        async (changesOnly) => {
            const { lamp, shelf, chest, cut, game } = await patch(
                ({ scene }, version) => {
                    const lamp = createThing(scene, "lamp", { fuel: 0 }, { at: [1, 0, 0], id: "lamp" });
                    const shelf = (lamp.parent = createSaved(scene, "shelf", { at: [10, 0, 0] }));
                    shelf.rotation.y = Math.PI / 2;
                    const [chest, cut] = ["chest", "cut"].map((name) =>
                        createThing(scene, name, { gold: 0 }, { at: [version, 0, 0] }),
                    );
                    return { lamp, shelf, chest, cut };
                },
                async ({ lamp, shelf, chest, cut }, old) => {
                    await play(old);
                    shelf.position.y = lamp.metadata.fuel = chest.position.x = chest.metadata.gold = 7;
                    cut.position.x = cut.metadata.gold = 7;
                },
                (_, __, edit) => {
                    ["lamp", "shelf"].forEach((id) => edit.move(id, edit.positionOf(id).add(new Vector3(100, 0, 0))));
                    edit.move("chest", null);
                    edit.remove("cut");
                    expect(["cut", "absent"].map(edit.positionOf)).toEqual([null, null]);
                },
                { saves: { changesOnly } },
            );
            for (let loads = 0; loads < 2; loads++) {
                expect([lamp, shelf].map(worldOf)).toEqual([
                    [110, 7, -1],
                    [110, 7, 0],
                ]);
                expect([chest.position.x, chest.metadata.gold, cut.position.x, cut.metadata.gold]).toEqual([
                    2, 7, 2, 0,
                ]);
                await ok(game.saves.saveAsync("b"));
                await ok(game.saves.loadAsync("b"));
            }
        },
    );

    describe.each([
        ["a plain node", ({ scene }) => ({ pawn: new TransformNode("hero", scene) })],
        ["a saved node", ({ scene }) => ({ pawn: createSaved(scene, "hero") })],
        [
            "its camera",
            ({ scene }, camera = new FreeCamera("hero", Vector3.Zero(), scene)) => ({ pawn: camera, camera }),
        ],
    ])("moves a pawn that is %s", (_, make) => {
        test.each([
            ["to a position", (at) => at.scale(2), 10],
            ["to its start", () => null, 2],
        ])("%s", async (_, to, x) => {
            const { pawn, game } = await patch(
                (game, version) => {
                    const made = make(game);
                    made.pawn.position.x = version;
                    game.players.add({ id: "p1", ...made });
                    return made;
                },
                ({ pawn }) => (pawn.position.x = 5),
                (_, { player }, edit) => player && edit.move("pawn", to(edit.positionOf("pawn"))),
            );
            expect(pawn.position.x).toBe(x);
            pawn.position.x = 99;
            await ok(game.saves.loadAsync("a"));
            expect(pawn.position.x).toBe(x);
        });
    });

    test("renames a node that SaveAll saves, whose metadata the migration has as its value", async () => {
        const { lamp, result } = await patch(
            ({ scene }, version) => {
                const lamp = new TransformNode(version === 1 ? "lamp" : "lantern", scene);
                lamp.metadata = version === 1 ? { oil: 0 } : { fuel: 0 };
                SaveAll(scene);
                return { lamp };
            },
            ({ lamp }) => (lamp.position.x = lamp.metadata.oil = 3),
            (values, _, edit) => {
                edit.rename("lamp", "lantern");
                values.set("lantern", { fuel: values.get("lantern").oil * 10 });
            },
        );
        expect([result.issues, lamp.position.x, lamp.metadata]).toEqual([[], 3, { fuel: 30 }]);
    });

    test("moves a player whose pawn it moves by the pawn's own id", async () => {
        const { pawn } = await patch(
            ({ scene, players }) => ({ pawn: players.add({ id: "p1", pawn: createSaved(scene, "hero") }).pawn }),
            ({ pawn }) => (pawn.position.x = 5),
            (_, __, edit) => edit.move("hero", new Vector3(8, 0, 0)),
        );
        expect(pawn.position.x).toBe(8);
    });

    test("changes a spawn's args, moves one out of its unloaded cell, and removes one", async () => {
        const { game, result } = await patch(
            ({ world, players, scene }) => {
                world.addCell({ id: "far", ...boxAround(1000), load: () => new TransformNode("far", scene) });
                return { pawn: players.add({ id: "p1", pawn: new TransformNode("hero", scene) }).pawn };
            },
            async ({ pawn }, old) => {
                pawn.position.x = 1000;
                await play(old, 3);
                [1, 2, 3].forEach((size) =>
                    old.world.spawn("crate", { args: { size }, position: new Vector3(1000, 0, 0) }),
                );
                pawn.position.x = 0;
                await play(old, 3);
            },
            (_, { prefab }, edit) => {
                if (prefab && edit.args.size < 3) {
                    edit.move("crate", new Vector3(4, 0, 0));
                    edit.args = { width: edit.args.size };
                }
                return edit.args?.width === 2 && edit.remove("crate");
            },
            { prefabs: { crate } },
        );
        const crates = nodesOf(game, "crate").map(({ metadata, position }) => [metadata, position.x]);
        expect([result.issues, crates]).toEqual([[], [[{ width: 1 }, 4]]]);
    });

    test.each(["town", undefined])("changes the args of the map %s", async (map) => {
        const given: unknown[] = [];
        const addCell = (world) =>
            world.addCell({
                id: "c",
                ...boxAround(0),
                load: ({ scene, args }) => (given.push(args), new TransformNode("c", scene)),
            });
        const town = (context) => (addCell(context), new TransformNode("town", context.scene));
        const { game } = await patch(
            ({ scene, players, world }) => [
                players.add({ id: "p1", pawn: new TransformNode("hero", scene) }),
                map ?? addCell(world),
            ],
            (_, old) => ok(old.game.startNewGameAsync({ map, args: { seed: 4 } })),
            (_, __, edit) => edit.args && edit.args.seed++,
            { maps: map && { town } },
        );
        await play(game, 3);
        expect(given.at(-1)).toEqual({ seed: 5 });
    });

    test.each([
        ["a taken id", (edit) => edit.rename("a", "b"), 'The new id of "a" must be one that is free, but is "b"'],
        ["no position", (edit) => edit.move("a"), "position must be a Vector3"],
        ["args for a player", (edit) => (edit.args = 1), 'this is the player "p1"'],
    ])("fails the load for %s, and the game is untouched", async (_, misuse, message) => {
        const { a, result } = await patch(
            ({ scene, players }) => ({
                a: createSaved(scene, "a"),
                b: createSaved(scene, "b"),
                player: players.add({ id: "p1" }),
            }),
            ({ a }) => (a.position.x = 3),
            (_, __, edit) => misuse(edit),
        );
        await refused(result, "invalidInput", "version 1", message);
        expect(a.position.x).toBe(0);
    });
});

describe("renames", () => {
    function createWorld([map, cell, grid, prefab], options = {}) {
        const contentOf =
            (name) =>
            ({ scene }) => {
                const root = new TransformNode("root", scene);
                new TransformNode(`${name} shelf`, scene).parent = root;
                createThing(scene, name, { gold: 0 }, { parent: root });
                return root;
            };
        const build = (context) => {
            context.addCell({ id: cell, ...boxAround(0), load: contentOf("gem") });
            const load = (each) => contentOf(`tree ${each.x},${each.z}`)(each);
            context.addGrid({ id: grid, cellSize: 1000, loadRange: 10, changesOnly: true, load });
            ["kept", "burnt"].forEach((name) => context.game.world.spawn(prefab, { args: name }));
            return contentOf("chest")(context);
        };
        const game = createGame({ ...noHold, maps: { [map]: build }, prefabs: { [prefab]: crate }, ...options });
        const hero = new TransformNode("hero", game.scene);
        game.players.add({ id: "p1", pawn: hero });
        return { game, hero, quest: registered(game.saves, "quest", {}), node: (name) => nodesOf(game, name)[0] };
    }
    const oldNames = ['ca"st:le', "0_0", "land", "box"];
    const newNames = ["keep", "x0z0", "terrain", "crate"];
    const renames = {
        maps: { 'ca"st:le': "fort", fort: "keep" },
        cells: { "0_0": "x0z0", land: "terrain" },
        prefabs: { box: "crate" },
    };

    async function playOld() {
        const { game, hero, quest, node } = createWorld(oldNames);
        await ok(game.game.startNewGameAsync({ map: oldNames[0] }));
        await play(game, 10);
        hero.position.x = node("gem").metadata.gold = node("tree -1,0").metadata.gold = 3;
        node("chest").parent = node("gem shelf");
        const [kept, burnt] = nodesOf(game, "crate");
        burnt.dispose();
        game.world.spawn("box", { args: "dropped" });
        Object.assign(quest, { gem: node("gem"), kept });
        await ok(game.saves.saveAsync("a"));
        await ok(game.saves.saveAsync("players", { scope: { players: true } }));
        return game.store;
    }

    test("give maps, cells, grids and prefabs their state under new names, at the same version, and in later saves", async () => {
        const { game, hero, quest, node } = createWorld(newNames, { store: await playOld(), renames });
        const codes: string[] = [];
        game.game.onIssueObservable.add(({ code }) => codes.push(code));
        for (const slot of ["a", "b"]) {
            expect((await ok(game.saves.loadAsync(slot))).info.map).toBe("keep");
            await play(game, 10);
            const crates = nodesOf(game, "crate");
            expect([hero.position.x, node("gem").metadata.gold, node("tree -1,0").metadata.gold]).toEqual([3, 3, 3]);
            expect([node("chest").parent.name, crates.map(({ metadata }) => metadata)]).toEqual([
                "gem shelf",
                ["kept", "dropped"],
            ]);
            expect([quest.gem === node("gem"), quest.kept === crates[0], codes, game.game.validate()]).toEqual([
                true,
                true,
                [],
                [],
            ]);
            await ok(game.saves.saveAsync("b"));
        }
        expect((await ok(game.saves.listAsync())).slots.map(({ map }) => map)).toEqual(["keep", "keep", "keep"]);
        hero.position.x = 0;
        await ok(game.saves.loadAsync("players"));
        expect(hero.position.x).toBe(3);
    });

    test("come before migrations, which see only the new names", async () => {
        const seen = new Set();
        const migrations = { 1: (_, { map, cell, prefab }) => [map, cell, prefab].forEach((name) => seen.add(name)) };
        const { game } = createWorld(newNames, { store: await playOld(), renames, version: 2, migrations });
        await ok(game.saves.loadAsync("a"));
        expect([...seen].sort()).toEqual(["crate", "keep", "terrain:-1,0", "x0z0", undefined]);
    });

    test("merge two cells into one, and name an id that both have", async () => {
        const create = (cells, options = {}) => {
            const game = createGame({ ...noHold, ...options });
            game.players.add({ id: "p1", pawn: new TransformNode("hero", game.scene) });
            for (const [id, names] of Object.entries<string[]>(cells)) {
                const load = ({ scene }) => {
                    const parent = new TransformNode(id, scene);
                    names.forEach((name) => createThing(scene, name, { from: -1 }, { parent }));
                    return parent;
                };
                game.world.addCell({ id, ...boxAround(0), load });
            }
            return game;
        };
        const old = create({ east: ["gem", "well"], town: ["gem"] });
        await play(old, 5);
        [...nodesOf(old, "gem"), ...nodesOf(old, "well")].forEach(({ metadata }, index) => (metadata.from = index));
        await ok(old.saves.saveAsync("a"));
        const game = create({ town: ["gem", "well"] }, { store: old.store, renames: { cells: { east: "town" } } });
        const { issues } = await ok(game.saves.loadAsync("a"));
        await play(game, 5);
        expect(issues).toEqual([{ code: "stateDropped", message: expect.stringContaining('both have "gem"') }]);
        expect(["gem", "well"].map((name) => nodesOf(game, name)[0].metadata.from)).toEqual([1, 2]);
    });

    test.each([
        [{ map: { a: "b" } }, "renames must be an object with maps, cells or prefabs"],
        [{ cells: { a: 1 } }, 'renames.cells["a"] must be a name'],
        [{ cells: { a: "b", b: "a" } }, "not renamed back"],
        [{ prefabs: { crate: "box" } }, '"crate" is an old name in renames.prefabs'],
    ])("refuse %j", (renames, message) => {
        expect(() => createGame({ renames, prefabs: { crate } })).toThrow(message);
    });

    test("refuse a cell with an old id", () => {
        const { world } = createGame({ renames: { cells: { well: "spring" } } });
        expect(() => world.addCell({ id: "well", ...boxAround(0), load: () => [] })).toThrow(
            "old name in renames.cells",
        );
    });
});
