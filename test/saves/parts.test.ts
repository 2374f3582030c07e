import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { createGame, ok, play } from "../support/game.js";
import { contentOf, createThing, find, findAll, prefabs, refused, registered } from "./support.js";

const [ofWorld, ofPlayers, ofQuests] = [{ world: true }, { players: true }, { groups: ["quests"] }];

async function start(store?) {
    const maps = { town: contentOf({ chest: 0 }), cave: contentOf({ urn: 0 }, { group: "quests" }) };
    const session = createGame({ store, maps, prefabs });
    const { game, scene, saves, players } = session;
    const pawn = new TransformNode("hero", scene);
    const states = {
        weather: registered(saves, "weather", { gold: 0 }),
        player: { gold: 0 },
        hat: createThing(scene, "hat", { gold: 0 }, { parent: pawn }).metadata,
        quests: registered(saves, "quests", { gold: 0 }, { group: "quests" }),
        map: createThing(scene, "map", { gold: 0 }, { parent: pawn, group: "quests" }).metadata,
        stats: registered(saves, "stats", { gold: 0 }, { group: "stats" }),
    };
    players.add({ id: "p1", pawn, state: states.player });
    await ok(game.startNewGameAsync({ map: "town" }));
    const set = (gold) => Object.values(states).forEach((state) => (state.gold = gold));
    const having = (gold) => Object.keys(states).filter((name) => states[name].gold === gold);
    return { ...session, pawn, set, having };
}

const parts = [
    { name: "the world", scope: ofWorld, members: ["weather"] },
    { name: "the players", scope: ofPlayers, members: ["player", "hat"] },
    { name: "a group", scope: ofQuests, members: ["quests", "map"] },
];

test.each(parts)("a load of $name leaves the other parts as they are", async ({ scope, members }) => {
    const { saves, set, having } = await start();
    set(1);
    await ok(saves.saveAsync("a"));
    set(2);
    await ok(saves.loadAsync("a", { scope }));
    expect([having(1), having(0)]).toEqual([members, []]);
});

test.each(parts)("a save of $name merges over what its slot holds", async ({ scope, members }) => {
    const { saves, set, having } = await start();
    set(1);
    await ok(saves.saveAsync("a"));
    set(2);
    await ok(saves.saveAsync("a", { scope }));
    set(3);
    await ok(saves.loadAsync("a"));
    expect([having(2), having(1).length]).toEqual([members, 6 - members.length]);
});

test.each(parts)("a slot that holds only $name changes only that when loaded whole", async ({ scope, members }) => {
    const { saves, set, having } = await start();
    set(1);
    await ok(saves.saveAsync("a", { scope }));
    set(2);
    await ok(saves.loadAsync("a"));
    expect([having(1), having(0)]).toEqual([members, []]);
});

test("part saves that are called together all land", async () => {
    const { saves, set, having } = await start();
    set(1);
    await Promise.all(parts.map(({ scope }) => ok(saves.saveAsync("a", { scope }))));
    set(2);
    await ok(saves.loadAsync("a"));
    expect(having(2)).toEqual(["stats"]);
});

test("a part save does not read the other parts' values", async () => {
    const { saves } = await start();
    registered(saves, "broken", {}).callback = () => {};
    expect((await saves.saveAsync("a", { scope: ofPlayers })).status).toBe("success");
});

test.each([{}, { world: false }, { groups: [] }, { groups: ["no spaces"] }, { groups: "quests" }, "world"])(
    "the scope %j is invalid input",
    async (scope: any) => {
        const { saves } = await start();
        await ok(saves.saveAsync("a"));
        await refused(saves.saveAsync("a", { scope }), "invalidInput");
        await refused(saves.loadAsync("a", { scope }), "invalidInput");
    },
);

test("only a load with the world changes the map and the cycle, and a place in another map is ignored", async () => {
    const { game, saves, world, pawn } = await start();
    pawn.position.x = 5;
    await ok(saves.saveAsync("a"));
    await ok(game.startNewGamePlusAsync({ carry: ofPlayers, map: "cave" }));
    pawn.position.x = 9;
    await ok(saves.loadAsync("a", { scope: { ...ofPlayers, ...ofQuests } }));
    expect([world.map, saves.newGamePlusCycle, pawn.position.x]).toEqual(["cave", 1, 9]);
    await ok(saves.loadAsync("a", { scope: ofWorld }));
    expect([world.map, saves.newGamePlusCycle]).toEqual(["town", 0]);
});

test("players saved in another map than their slot's world are not placed in that world", async () => {
    const { saves, world, pawn, store } = await start();
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    pawn.position.x = 500;
    expect((await ok(saves.saveAsync("a", { scope: ofPlayers }))).info.map).toBe("town");
    const later = await start(store);
    await ok(later.saves.loadAsync("a"));
    expect([later.world.map, later.pawn.position.x]).toEqual(["town", 0]);
});

test("a group's objects in a left map are saved and loaded with that group", async () => {
    const { game, saves, world } = await start();
    const visit = async (gold) => {
        await ok(world.travelAsync("cave"));
        const found = find(game, "urn").metadata.gold;
        find(game, "urn").metadata.gold = gold;
        await ok(world.travelAsync("town"));
        return found;
    };
    await visit(1);
    await ok(saves.saveAsync("a", { scope: ofQuests }));
    await ok(saves.saveAsync("b"));
    await visit(2);
    await ok(saves.loadAsync("b", { scope: ofWorld }));
    expect(await visit(3)).toBe(2);
    await ok(saves.loadAsync("a"));
    expect(await visit(4)).toBe(1);
});

test("a load of the world that reopens the map leaves that map's grouped objects as they are", async () => {
    const { game, saves, world } = await start();
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    find(game, "urn").metadata.gold = 7;
    await ok(saves.loadAsync("a", { scope: ofWorld }));
    await ok(world.travelAsync("cave"));
    expect(find(game, "urn").metadata.gold).toBe(7);
});

test("what a pawn carries is of the players, and what lies about is of the world", async () => {
    const { game, saves, world, pawn } = await start();
    const swords = () => findAll(game, "sword").map((sword) => (sword.parent === pawn ? "carried" : "lying"));
    await ok(saves.saveAsync("none"));
    world.spawn("sword").parent = pawn;
    world.spawn("sword");
    await ok(saves.saveAsync("both"));
    await ok(saves.loadAsync("none", { scope: ofWorld }));
    expect(swords()).toEqual(["carried"]);
    await ok(saves.loadAsync("none", { scope: ofPlayers }));
    expect(swords()).toEqual([]);
    await ok(world.travelAsync("cave"));
    await ok(saves.loadAsync("both", { scope: ofPlayers }));
    expect(swords()).toEqual(["carried"]);
});

test("a sword picked up between a full save and a save of the players is there once", async () => {
    const { game, saves, world, pawn, store } = await start();
    const sword = world.spawn("sword");
    await ok(saves.saveAsync("a"));
    sword.parent = pawn;
    await play(game);
    await ok(saves.saveAsync("a", { scope: ofPlayers }));
    const later = await start(store);
    await ok(later.saves.loadAsync("a"));
    expect(findAll(later.game, "sword").map((node) => node.parent?.name)).toEqual(["hero"]);
});

test("a load of a group neither holds the players nor ends their holds", async () => {
    const { saves, players } = await start();
    await ok(saves.saveAsync("a"));
    players.get("p1")!.hold({ reason: "cutscene", untilGround: false });
    await ok(saves.loadAsync("a", { scope: ofQuests }));
    expect(players.get("p1")!.holdReasons).toEqual(["cutscene"]);
});
