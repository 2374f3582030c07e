import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { spoilBody, TestStore } from "../slots/support.js";
import { createGame, ok } from "../support/game.js";
import { contentOf, find, refused, registered } from "./support.js";

/** A game with a good save in "good", and progress made since. */
async function start() {
    const faults = { town: false };
    const town = (context) => {
        if (faults.town) {
            throw new Error("town.glb is missing");
        }
        return contentOf({ chest: 0 })(context);
    };
    const session = createGame({ store: new TestStore(), maps: { town, cave: contentOf({ urn: 0 }) } });
    const { game, saves, scene, world } = session;
    const state = registered(saves, "hero", { gold: 0 });
    const player = session.players.add({ id: "p1", pawn: new TransformNode("hero", scene) });
    await ok(game.startNewGameAsync({ map: "town" }));
    state.gold = find(game, "chest").metadata.gold = 1;
    await ok(saves.saveAsync("good"));
    state.gold = 2;
    player.hold({ reason: "menu", untilGround: false });
    const look = () => [state.gold, world.map, world.isReady, saves.currentSlot, player.holdReasons];
    const expectNothingLost = async () => {
        expect(look()).toEqual([2, "town", true, "good", ["menu"]]);
        await ok(saves.saveAsync("next"));
        await ok(saves.loadAsync("good"));
        expect(state.gold).toBe(1);
    };
    return { ...session, state, faults, expectNothingLost };
}

async function saveFromAnotherBuild(store, map, options = {}) {
    const { game, saves } = createGame({ store, maps: { [map]: contentOf({}) }, ...options });
    await ok(game.startNewGameAsync({ map }));
    await ok(saves.saveAsync("other"));
}

test("a missing slot is notFound, by name, and the game is untouched", async () => {
    const { saves, expectNothingLost } = await start();
    await refused(saves.loadAsync("Slot 9"), "notFound", "Slot 9");
    await expectNothingLost();
});

test("a damaged save is damaged, by name, and the game is untouched", async () => {
    const { saves, store, expectNothingLost } = await start();
    await saveFromAnotherBuild(store, "cave");
    await store.change("other", -1, spoilBody);
    await refused(saves.loadAsync("other"), "damaged", "other", /checksum/i);
    await expectNothingLost();
});

test("a save of a newer version is newerVersion, and the game is untouched", async () => {
    const { saves, store, expectNothingLost } = await start();
    await saveFromAnotherBuild(store, "cave", { version: 7 });
    await refused(saves.loadAsync("other"), "newerVersion", "7");
    await expectNothingLost();
});

test("a save in a map that this build lacks is missingMap, by name, and the game is untouched", async () => {
    const { saves, store, expectNothingLost } = await start();
    await saveFromAnotherBuild(store, "moon");
    await refused(saves.loadAsync("other"), "missingMap", "moon");
    await expectNothingLost();
});

test("a value that cannot be saved is named, and the slot keeps its save", async () => {
    const { saves, state, expectNothingLost } = await start();
    state.onHit = () => {};
    await refused(saves.saveAsync("good"), "invalidInput", "hero", "onHit");
    delete state.onHit;
    await expectNothingLost();
});

test("a full store is storageFull, and the slots keep their saves", async () => {
    const { saves, store, expectNothingLost } = await start();
    const full = Object.assign(new Error("The disk is full"), { name: "QuotaExceededError" });
    store.intercept = ({ method }, proceed) => (method === "create" ? Promise.reject(full) : proceed());
    await refused(saves.saveAsync("good"), "storageFull", /full/);
    await refused(saves.saveAsync("new"), "storageFull");
    store.intercept = (_, proceed) => proceed();
    await expectNothingLost();
});

test("a map that throws in a load is travelFailed with its error; nothing is saved until a load works", async () => {
    const { game, saves, world, store, state, faults } = await start();
    await ok(world.travelAsync("cave"));
    faults.town = true;
    const before = await store.contents();
    await refused(saves.loadAsync("good"), "travelFailed", "town.glb is missing");
    await refused(saves.autosaveAsync(), "busy");
    await refused(saves.saveAsync("good"), "busy");
    expect(await store.contents()).toEqual(before);
    faults.town = false;
    await ok(saves.loadAsync("good"));
    expect([state.gold, find(game, "chest").metadata.gold]).toEqual([1, 1]);
    await ok(saves.autosaveAsync());
});

test("a travel after a failed load finds one whole game, not a mix of the old one and the save", async () => {
    const { game, saves, world, state, faults } = await start();
    saves.location = "2";
    find(game, "chest").metadata.gold = 2;
    await ok(world.travelAsync("cave"));
    faults.town = true;
    await refused(saves.loadAsync("good"), "travelFailed");
    faults.town = false;
    await ok(world.travelAsync("town"));
    expect([
        [1, 1, null],
        [2, 2, "2"],
    ]).toContainEqual([state.gold, find(game, "chest").metadata.gold, saves.location]);
});
