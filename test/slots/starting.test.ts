// The calls with which a game starts: a listing before there is a scene, and Continue.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { ListSavesAsync } from "babylon-continuity";
import { FileStore } from "babylon-continuity/node";
import { createFolder } from "../storage/folder.js";
import { codesOf, expectOk, spoilBody, spoilFront, startGame, TestStore } from "./support.js";

test("ListSavesAsync gives what the game's own listing gives, from the fronts alone", async () => {
    const store = new TestStore();
    const { saves, save } = await startGame(store, { version: 7, profile: "Zoë" });
    expectOk(await saves.saveAsync("a", { summary: { seed: 42 } }));
    await save("b", 1);
    await save("broken", 2);
    await store.change("broken", -1, spoilFront);
    const own = await saves.listAsync();
    store.calls = [];

    const listed = expectOk(await ListSavesAsync({ gameId: "game", store, profile: "Zoë".normalize("NFD") }));
    expect(listed).toEqual(own);
    expect([listed.slots[1].summary, codesOf(listed)]).toEqual([{ seed: 42 }, ["skippedSave"]]);
    expect(store.calls.map(({ method, maxBytes }) => maxBytes ?? method)).toEqual(["list", 4096, 4096, 4096]);
    expect(expectOk(await ListSavesAsync({ gameId: "game", store })).slots).toEqual([]);
});

test("ListSavesAsync names a bad option and a store that fails", async () => {
    const failureOf = async (options) => Object.values(await ListSavesAsync(options)).join(" ");
    expect(await failureOf(undefined)).toMatch(/invalidInput gameId must be/);
    expect(await failureOf({ gameId: "game", store: {} })).toMatch(/invalidInput store must be/);
    expect(await failureOf({ gameId: "game" })).toMatch(/storageFailed .*no IndexedDB/);
});

test("continueAsync starts a new game at first, and then loads the latest save", async () => {
    const store = new TestStore();
    const reasons: unknown[] = [];
    const maps = {
        village: ({ reason, args, scene }) => (reasons.push([reason, args]), new TransformNode("village", scene)),
    };
    const first = await startGame(store, { maps });
    expect(expectOk(await first.game.continueAsync({ map: "village", args: 1 })).info).toBeNull();
    first.state.gold = 5;
    expectOk(await first.saves.autosaveAsync());

    const { game, state } = await startGame(store, { maps });
    expect(expectOk(await game.continueAsync({ map: "village", args: 2 })).info.slot).toBe("Autosave 1");
    expect([state.gold, reasons.join(" ")]).toEqual([5, "newGame,1 load,1"]);
});

test("continueAsync fails as a new game does, and starts none over a save that does not open", async () => {
    const store = new TestStore();
    expect((await (await startGame(store)).game.continueAsync({ map: "nowhere" })).status).toBe("missingMap");
    await (await startGame(store)).save("a", 1);
    await store.change("a", -1, spoilBody);
    const { game } = await startGame(store);
    expect([(await game.continueAsync()).status, game.isInProgress]).toEqual(["damaged", false]);
});

test("a new game and a listing see what a disposed game is still writing, also through another store object", async () => {
    const folder = createFolder();
    const first = await startGame(new FileStore(folder));
    expectOk(await first.game.continueAsync());
    expectOk(await first.saves.autosaveAsync());
    first.state.gold = 500;
    const last = first.saves.autosaveAsync();
    first.game.scene.dispose();

    const listing = ListSavesAsync({ gameId: "game", store: new FileStore(folder) });
    const { game, saves, state } = await startGame(new FileStore(folder));
    expectOk(await game.continueAsync());
    expect([state.gold, (await saves.autosaveAsync()).status, (await last).status]).toEqual([
        500,
        "success",
        "success",
    ]);
    expect(expectOk(await listing).slots[0].slot).toBe("Autosave 2");
});

test("a disposed game whose store hangs does not hold up a game on another store", async () => {
    const store = new TestStore();
    const first = await startGame(store);
    const gate = store.holdUp(({ method }) => method === "create");
    const saved = first.saves.saveAsync("a");
    first.game.dispose();
    expect(await (await startGame(new TestStore())).slots()).toEqual([]);
    gate.release();
    expectOk(await saved);
});
