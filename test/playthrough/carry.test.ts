import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Scene } from "@babylonjs/core/scene.js";
import { describe, expect, test } from "@jest/globals";
import { contentOf, createThing, find, findAll, prefabs, refused, registered, rounded } from "../saves/support.js";
import { createGame, ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";

const players = { players: true };

function populate(game, scene, parent, makesPawn) {
    createThing(scene, "chest", { gold: 0 }, { parent });
    createThing(scene, "trophy", { gold: 0 }, { parent, group: "gear" });
    if (makesPawn) {
        const hero = createThing(scene, "hero", { gold: 0 }, { parent, at: [1, 0, 0] });
        createThing(scene, "hat", { gold: 0 }, { parent: hero });
        game.players.get("p1").pawn = hero;
    }
}

const inRoot = (makesPawn) => (context) => {
    const root = new TransformNode("root", context.scene);
    populate(context.game, context.scene, root, makesPawn);
    return root;
};

const builders = {
    "no maps": undefined,
    "maps, and a pawn of the game's": inRoot(false),
    "maps that make the pawn": inRoot(true),
    "maps with scenes of their own": ({ game, scene: home }) => {
        const scene = new Scene(home.getEngine());
        new FreeCamera("camera", Vector3.Zero(), scene);
        populate(game, scene, null, true);
        return scene;
    },
};

describe.each(Object.keys(builders))("in a game with %s", (kind) => {
    const build = builders[kind];
    const map = build && "town";

    async function start() {
        const control = { failures: 0 };
        const town = (context) => (control.failures-- > 0 ? Promise.reject(new Error("Offline")) : build(context));
        const session = createGame({ prefabs, maps: build && { town, cave: build } });
        const { game, scene, saves, world } = session;
        const states = {
            player: { gold: 0 },
            gear: registered(saves, "gear", { gold: 0 }, { group: "gear" }),
            quests: registered(saves, "quests", { gold: 0 }, { group: "quests" }),
            weather: registered(saves, "weather", { gold: 0 }),
        };
        const player = session.players.add({ id: "p1", state: states.player });
        if (!build) {
            populate(game, scene, null, true);
        } else if (kind.includes("of the game's")) {
            player.pawn = createThing(scene, "hero", { gold: 0 }, { at: [1, 0, 0] });
            createThing(scene, "hat", { gold: 0 }, { parent: player.pawn });
        }
        await ok(game.startNewGameAsync({ map }));
        const all = () => [
            ...Object.entries(states),
            ...["hero", "hat", "trophy", "chest"].map((name) => [name, find(game, name).metadata]),
        ];
        const earn = () => {
            all().forEach(([, state]) => state.gold++);
            player.pawn!.position.x = 50;
            world.spawn("sword").parent = player.pawn;
            world.spawn("sword");
        };
        /** All that is not as designed. */
        const look = () => ({
            ...Object.fromEntries(all().flatMap(([name, { gold }]) => (gold ? [[name, gold]] : []))),
            swords: findAll(game, "sword").map((sword) => sword.parent?.name ?? "lying"),
            x: player.pawn!.position.x,
        });
        return { ...session, control, earn, look };
    }

    test("two cycles carry exactly what was named, and a save from before them brings back cycle 0", async () => {
        const { game, saves, earn, look } = await start();
        earn();
        const before = look();
        await ok(saves.saveAsync("ending"));
        expect((await ok(game.startNewGamePlusAsync({ map, carry: { ...players, groups: ["gear"] } }))).issues).toEqual(
            [],
        );
        expect(look()).toEqual({ player: 1, hero: 1, hat: 1, gear: 1, trophy: 1, swords: ["hero"], x: 1 });
        earn();
        await ok(game.startNewGamePlusAsync({ map, carry: { groups: ["gear", "quests"] } }));
        expect([saves.newGamePlusCycle, look()]).toEqual([2, { gear: 2, trophy: 2, quests: 1, swords: [], x: 1 }]);
        await ok(saves.loadAsync("ending"));
        expect([saves.newGamePlusCycle, look()]).toEqual([0, before]);
    });

    test("a new game has nothing of the old one", async () => {
        const { game, earn, look } = await start();
        earn();
        await ok(game.startNewGameAsync({ map }));
        expect(look()).toEqual({ swords: [], x: 1 });
    });

    if (build) {
        test.each([0, 2])(
            "players carry from another map after %i failed tries, and left maps are as designed",
            async (failures) => {
                const { game, world, control, earn, look } = await start();
                find(game, "chest").metadata.gold = 7;
                await ok(world.travelAsync("cave"));
                earn();
                for (control.failures = failures; control.failures > 0;) {
                    await refused(game.startNewGamePlusAsync({ map, carry: players }), "travelFailed");
                }
                await ok(game.startNewGamePlusAsync({ map, carry: players }));
                expect(look()).toEqual({ player: 1, hero: 1, hat: 1, swords: ["hero"], x: 1 });
                await ok(world.travelAsync("cave"));
                expect([look().chest, look().trophy, look().swords]).toEqual([undefined, undefined, ["hero"]]);
            },
        );
    }
});

test("a player who is not there yet takes the carried values, but not its old place, once it is", async () => {
    const session = createGame();
    const join = () => session.players.add({ id: "p1", pawn: createThing(session.scene, "hero"), state });
    let state = { level: 1 };
    const old = join().pawn!;
    state.level = old.position.x = 5;
    session.players.remove("p1");
    old.removeBehavior(old.behaviors[0]);
    await ok(session.game.startNewGamePlusAsync({ carry: players }));
    state = { level: 1 };
    expect([join().pawn!.position.x, state.level]).toEqual([0, 5]);
});

test("remote players carry too", async () => {
    const session = createGame();
    const state = { level: 1 };
    session.players.add({ id: "guest", isLocal: false, state });
    state.level = 5;
    await ok(session.game.startNewGamePlusAsync({ carry: players }));
    expect(state.level).toBe(5);
});

test("with no maps, a pawn with a body goes back to its first place, at rest", async () => {
    const session = createGame({ physics: true });
    const pawn = createBox(session.scene, "hero", { at: [1, 20, 0], mass: 1 });
    session.players.add({ id: "p1", pawn });
    pawn.physicsBody!.setLinearVelocity(new Vector3(30, 0, 0));
    await play(session.game, 10);
    await ok(session.game.startNewGamePlusAsync({ carry: players }));
    await play(session.game);
    expect([rounded(pawn.position)[0], pawn.physicsBody!.getLinearVelocity().x]).toEqual([1, 0]);
});

test("with no maps, a car that was being driven goes back to its place too", async () => {
    const session = createGame();
    const car = createThing(session.scene, "car", {}, { at: [3, 0, 0] });
    const player = session.players.add({ id: "p1", pawn: createThing(session.scene, "hero") });
    player.pawn = car;
    car.position.x = 900;
    await ok(session.game.startNewGamePlusAsync({ carry: players }));
    expect([player.pawn!.name, car.position.x]).toEqual(["hero", 3]);
});

test("a game that ends in a car carries the hero's values and what the hero wears", async () => {
    const session = createGame({ prefabs });
    const hero = createThing(session.scene, "hero", { level: 1 });
    const player = session.players.add({ id: "p1", pawn: hero });
    hero.metadata.level = 50;
    session.world.spawn("sword").parent = hero;
    player.pawn = hero.parent = createThing(session.scene, "car");
    await ok(session.game.startNewGamePlusAsync({ carry: players }));
    expect([hero.metadata.level, hero.getChildren().length, hero.parent?.name]).toEqual([50, 1, undefined]);
});

test("a state object that outlives its map's node is as designed in a new game", async () => {
    const chestState = { isOpen: false };
    const { game } = createGame({ maps: { town: ({ scene }) => createThing(scene, "chest", chestState) } });
    await ok(game.startNewGameAsync({ map: "town" }));
    chestState.isOpen = true;
    await ok(game.startNewGameAsync({ map: "town" }));
    expect(chestState.isOpen).toBe(false);
});

test("another map's object in a player's hand either comes along or is as designed", async () => {
    const session = createGame({ maps: { town: contentOf({}), cave: contentOf({ relic: 4 }) } });
    const { game, world, scene } = session;
    const pawn = new TransformNode("hero", scene);
    session.players.add({ id: "p1", pawn });
    await ok(game.startNewGameAsync({ map: "cave" }));
    find(game, "relic").parent = pawn;
    find(game, "relic").metadata.gold = 5;
    await ok(game.startNewGamePlusAsync({ map: "town", carry: players }));
    const isCarried = pawn.getChildren().length > 0;
    await ok(world.travelAsync("cave"));
    const relics = findAll(game, "relic").map((relic) => [relic.parent.name, relic.metadata.gold]);
    expect(relics).toContainEqual(isCarried ? ["hero", 5] : ["root", 0]);
});
