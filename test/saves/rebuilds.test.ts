// What must come through when a map is built again: the parts that a load leaves alone, and references.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Scene } from "@babylonjs/core/scene.js";
import { describe, expect, test } from "@jest/globals";
import { createGame, ok } from "../support/game.js";
import { createThing, find, findAll, prefabs, registered } from "./support.js";

describe.each(["the game's scene", "a scene of its own"])("with each map making its pawn in %s", (where) => {
    function build({ game, scene: home }) {
        const scene = where === "the game's scene" ? home : new Scene(home.getEngine());
        const parent = new TransformNode("root", scene);
        const player = game.players.get("p1") ?? game.players.add({ id: "p1" });
        player.pawn = createThing(scene, "hero", { gold: 0 }, { parent });
        player.camera = new ArcRotateCamera("orbit", 1, 1, 5, Vector3.Zero(), scene);
        player.camera.parent = player.pawn;
        createThing(scene, "chest", { gold: 0 }, { parent });
        createThing(scene, "barrel", {}, { parent });
        createThing(scene, "trophy", {}, { parent, group: "gear" });
        return scene === home ? parent : scene;
    }

    async function start(store?) {
        const session = createGame({ store, prefabs, maps: { town: build, cave: build } });
        const { game, saves, world } = session;
        const quest = registered(saves, "quest", { nodes: [] }, { group: "quests" });
        await ok(game.startNewGameAsync({ map: "town" }));
        const advance = (step) => {
            const hero = find(game, "hero");
            hero.metadata.gold = hero.position.x = find(game, "orbit").alpha = find(game, "chest").metadata.gold = step;
            quest.nodes = [hero, find(game, "chest"), world.spawn("sword"), world.spawn("sword")];
            quest.nodes[3].parent = hero;
        };
        const countSwords = (isCarried) => findAll(game, "sword").filter(({ parent }) => !!parent === isCarried).length;
        const look = () => ({
            players: [
                find(game, "hero").metadata.gold,
                find(game, "hero").position.x,
                find(game, "orbit").alpha,
                countSwords(true),
            ],
            world: [find(game, "chest").metadata.gold, countSwords(false)],
        });
        const livingNodes = () => quest.nodes.filter((node) => node && !node.isDisposed()).length;
        return { ...session, advance, look, livingNodes };
    }

    test.each([
        { name: "the world", scope: { world: true }, gone: "barrel", playersAt: 2, worldAt: 1 },
        { name: "the players", scope: { players: true }, gone: "hero", playersAt: 1, worldAt: 2 },
        { name: "a group", scope: { groups: ["gear"] }, gone: "trophy", playersAt: 2, worldAt: 2 },
    ])(
        "a load of $name that has to reopen the map leaves the rest as it is",
        async ({ scope, gone, playersAt, worldAt }) => {
            const { game, saves, advance, look } = await start();
            advance(1);
            await ok(saves.saveAsync("a"));
            advance(2);
            find(game, gone).dispose();
            await ok(saves.loadAsync("a", { scope }));
            expect(findAll(game, gone)).toHaveLength(1);
            expect(look()).toEqual({ players: Array(4).fill(playersAt), world: [worldAt, worldAt] });
        },
    );

    test("a later session loads into another map with its pawn, view and references", async () => {
        const first = await start();
        await ok(first.world.travelAsync("cave"));
        first.advance(2);
        await ok(first.saves.saveAsync("a"));
        const { saves, look, livingNodes } = await start(first.store);
        expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
        expect([look(), livingNodes()]).toEqual([first.look(), 4]);
    });

    test("references into a left map lead to its new nodes on return, also from a save made elsewhere", async () => {
        const first = await start();
        first.advance(1);
        await ok(first.world.travelAsync("cave"));
        await ok(first.saves.saveAsync("a"));
        const second = await start(first.store);
        await ok(second.saves.loadAsync("a"));
        for (const { world, livingNodes } of [first, second]) {
            await ok(world.travelAsync("town"));
            expect(livingNodes()).toBe(4);
        }
    });

    test("players loaded over a slot's older world, as a merged save, bring their values to its pawn", async () => {
        const first = await start();
        first.advance(1);
        await ok(first.saves.saveAsync("a"));
        await ok(first.world.travelAsync("cave"));
        first.advance(2);
        await ok(first.saves.saveAsync("a", { scope: { players: true } }));
        const { saves, look } = await start(first.store);
        await ok(saves.loadAsync("a"));
        expect(look()).toEqual({ players: [2, 0, 1, 2], world: [1, 1] });
    });
});
