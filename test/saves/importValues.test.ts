import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { boxAround, createGame, createSaved, ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";
import { contentOf, createThing, find, findAll, prefabs, refused, registered, slotsOf } from "./support.js";

function start(options = {}) {
    const session = createGame({ physics: true, prefabs, ...options });
    const pawn = createBox(session.scene, "hero", { at: [0, 1, 0], mass: 1 });
    pawn.scaling.y = 2;
    const stats = { gold: 0, mana: 3, bag: { rope: 1 } };
    const player = session.players.add({ id: "p1", pawn, state: stats });
    const chest = createThing(session.scene, "chest", { isOpen: false }, { at: [4, 0, 0] });
    return { ...session, pawn, player, stats, chest, quests: registered(session.saves, "quests", { step: 0 }) };
}

const old = {
    values: { quests: { step: 2 }, chest: { isOpen: true } },
    players: { p1: { value: { gold: 7, bag: {} }, position: new Vector3(10, 5, 0) } },
    savedAt: new Date(2020, 0, 1),
    playTimeMs: 5000,
};

test("a hand-written save becomes a slot with its date, and the running game is left alone", async () => {
    const { saves, stats, game } = start();
    const { info } = await ok(saves.importValuesAsync("Old", old));
    expect([info.slot, Number(info.savedAt), info.playTimeMs]).toEqual(["Old", Number(old.savedAt), 5000]);
    expect([stats.gold, saves.currentSlot, game.isInProgress]).toEqual([0, null, false]);
});

test.each(["this session", "a later one"])("in %s, its values load and all else is as built", async (when) => {
    const first = start();
    await ok(first.saves.importValuesAsync("Old", old));
    const { game, saves, world, player, pawn, stats, chest, quests } =
        when === "this session" ? first : start({ store: first.store });
    chest.position.x = stats.mana = 9;
    player.pawn = world.spawn("sword");
    expect((await ok(saves.loadLatestAsync())).issues).toEqual([]);
    await play(game, 2);
    expect([stats, quests.step, chest.metadata.isOpen, saves.playTimeMs >= 5000]).toEqual([
        { gold: 7, mana: 3, bag: {} },
        2,
        true,
        true,
    ]);
    expect([player.pawn === pawn, pawn.position.asArray(), pawn.scaling.y]).toEqual([true, [10, 5, 0], 2]);
    expect([chest.position.x, findAll(game, "sword").length]).toEqual([4, 0]);
});

test("a player who joins later takes the values and the place, also after another save", async () => {
    const first = createGame();
    await ok(first.saves.importValuesAsync("Old", old));
    await ok(first.saves.loadAsync("Old"));
    await ok(first.saves.saveAsync("New"));
    const { saves, players, scene } = createGame({ store: first.store });
    await ok(saves.loadAsync("New"));
    const [pawn, state] = [new TransformNode("hero", scene), { gold: 0 }];
    players.add({ id: "p1", pawn, state });
    expect([state.gold, pawn.position.x]).toEqual([7, 10]);
});

test("Continue ranks it by its date", async () => {
    const { saves } = start();
    await ok(saves.importValuesAsync("Newer", { savedAt: new Date(2021, 0, 1) }));
    await ok(saves.importValuesAsync("Older", old));
    expect((await ok(saves.loadLatestAsync())).info.slot).toBe("Newer");
    await ok(saves.saveAsync("Now"));
    await ok(saves.importValuesAsync("Oldest", { savedAt: new Date(0) }));
    expect((await ok(saves.loadLatestAsync())).info.slot).toBe("Now");
});

test("its map opens with what the builder makes, and the cell at the player's place loads", async () => {
    const island = (context) => {
        context.addCell({ id: "beach", ...boxAround(100), loadRange: 5, load: contentOf({ shell: 100 }) });
        context.game.world.spawn("sword");
        return new TransformNode("island", context.scene);
    };
    const { game, saves, world } = start({ maps: { island } });
    await ok(saves.importValuesAsync("Old", { map: "island", players: { p1: { position: new Vector3(100, 0, 0) } } }));
    for (let round = 0; round < 2; round++) {
        await ok(saves.loadAsync("Old"));
        await play(game, 3);
        expect([world.map, find(game, "shell")?.name, findAll(game, "sword").length]).toEqual(["island", "shell", 1]);
    }
});

test("migrations run from its version, and its values may hold classes and be in groups", async () => {
    class Medal {}
    const migrations = { 1: (values, { player }) => void (player && (values.get(player).gold *= 100)) };
    const { saves, stats } = start({ version: 2, migrations, types: { Medal } });
    const unlocks = registered(saves, "unlocks", { medals: [] }, { group: "unlocks" });
    await ok(saves.importValuesAsync("Old", { ...old, version: 1, values: { unlocks: { medals: [new Medal()] } } }));
    await ok(saves.loadAsync("Old", { scope: { groups: ["unlocks"], players: true } }));
    expect([stats.gold, unlocks.medals[0] instanceof Medal]).toEqual([700, true]);
});

test("an id that the game does not have is named", async () => {
    const { saves } = start();
    const { issues } = await ok(saves.importValuesAsync("Old", { values: { qeusts: { step: 1 }, quests: {} } }));
    expect(issues).toEqual([{ code: "missingObject", message: expect.stringContaining('"qeusts"') }]);
});

test.each<any>([
    [null, "save"],
    [{ values: [1] }, "values"],
    [{ values: { quests: { onDone() {} } } }, 'onDone of "quests"'],
    [{ values: { quests: 5 } }, "quests"],
    [{ players: { p1: 5 } }, "p1"],
    [{ players: { p1: { position: [1, 2, 3] } } }, "position"],
    [{ savedAt: "yesterday" }, "savedAt"],
    [{ savedAt: new Date(NaN) }, "savedAt"],
    [{ playTimeMs: -1 }, "playTimeMs"],
    [{ version: 2 }, "version"],
])("%j is refused by name, and nothing is stored", async (save, name) => {
    const { saves } = start();
    await refused(saves.importValuesAsync("Old", save), "invalidInput", name);
    expect(await slotsOf(saves)).toEqual([]);
});

test("a game with maps must name one that it has", async () => {
    const { saves } = start({ maps: { island: contentOf({}) } });
    await refused(saves.importValuesAsync("Old", {}), "invalidInput", "map");
    await refused(saves.importValuesAsync("Old", { map: "moon" }), "missingMap", "moon");
});

test("the value of a node that only SaveAll saves is its metadata", async () => {
    const { saves, scene } = start();
    const [door, sign] = [
        Object.assign(createBox(scene, "door"), { metadata: { isOpen: false, hp: 3 } }),
        createBox(scene, "sign"),
    ];
    SaveAll(scene);
    await ok(saves.importValuesAsync("Old", { values: { door: { isOpen: true }, sign: { text: "Hi" } } }));
    expect((await ok(saves.loadAsync("Old"))).issues).toEqual([]);
    expect([door.metadata, sign.metadata]).toEqual([{ isOpen: true, hp: 3 }, { text: "Hi" }]);
});

test.each<[string, any]>([
    ["value", { value: { quests: { step: 2 } } }],
    ["gold", { players: { p1: { gold: 7 } } }],
    ["an object, as its state is", { players: { p1: { value: 7 } } }],
    ["no state and no load", { values: { rock: { hp: 1 } } }],
])("what a load would drop is refused: %s", async (cause, save) => {
    const { saves, scene } = start();
    createSaved(scene, "rock");
    await refused(saves.importValuesAsync("Old", save), "invalidInput", cause);
    expect(await slotsOf(saves)).toEqual([]);
});
