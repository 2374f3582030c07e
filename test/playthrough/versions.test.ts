import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { contentOf, createThing, prefabs, refused, registered } from "../saves/support.js";
import { TestStore } from "../slots/support.js";
import { boxAround, createGame, createSaved, isDestroyed, ok, play } from "../support/game.js";
import { createProgress } from "./support.js";

const stepBy = (change) => (values) => values.has("progress") && change(values.get("progress"));
const migrations = { 1: stepBy((state) => (state.step += 1)), 2: stepBy((state) => (state.step *= 10)) };

function moveValue(values, from, to, change) {
    if (values.has(from)) {
        values.set(to, change(values.get(from)));
        values.delete(from);
    }
}

test.each([
    { version: 1, step: 20 },
    { version: 2, step: 10 },
    { version: 3, step: 1 },
])("a save of version $version opens in version 3, each migration once and in order", async ({ version, step }) => {
    const old = createProgress({ version, store: new TestStore() });
    await ok(old.at(1).checkpointAsync());
    const before = await old.store.contents();
    const { saves, stepAfter } = createProgress({ store: old.store, version: 3, migrations });
    expect(await stepAfter(saves.loadAsync("Checkpoint"))).toBe(step);
    expect(await stepAfter(saves.retryAsync())).toBe(step);
    expect(await old.store.contents()).toEqual(before);
    expect((await ok(saves.saveAsync("b"))).info.version).toBe(3);
    expect(await stepAfter(saves.loadAsync("b"))).toBe(step);
});

test("a save of version 3 is refused by version 1 and left untouched, also by a part save", async () => {
    const newer = createProgress({ version: 3, store: new TestStore() });
    await ok(newer.at(7).saveAsync("a"));
    const before = await newer.store.contents();
    const { saves, state } = createProgress({ store: newer.store });
    await refused(saves.loadAsync("a"), "newerVersion", "3", "1");
    await refused(saves.loadLatestAsync(), "newerVersion");
    await refused(saves.saveAsync("a", { scope: { players: true } }), "newerVersion");
    expect([state.step, await newer.store.contents()]).toEqual([0, before]);
});

test("a migration that throws fails the load with its error, and the game is untouched", async () => {
    const old = createProgress();
    await ok(old.at(1).saveAsync("a"));
    const { saves, state } = createProgress({ store: old.store, version: 2, migrations: { 1: () => JSON.parse("{") } });
    await refused(saves.loadAsync("a"), "invalidInput", "version 1", "JSON");
    expect(state.step).toBe(0);
});

test("a migration runs once per owner, and is told which", async () => {
    const town = (context) => {
        context.addCell({ id: "well", ...boxAround(0), load: contentOf({ bucket: 0 }) });
        return contentOf({ chest: 0 })(context);
    };
    const old = createProgress({ maps: { town }, prefabs });
    old.players.add({ id: "p1", pawn: new TransformNode("hero", old.scene), state: {} });
    await ok(old.game.startNewGameAsync({ map: "town" }));
    await play(old.game, 3);
    old.world.spawn("sword");
    await ok(old.saves.saveAsync("a"));
    const seen: string[] = [];
    const note = (values, owner) => seen.push(`${Object.entries(owner).join(" ")}: ${[...values.keys()]}`);
    const { saves } = createProgress({
        store: old.store,
        maps: { town },
        prefabs,
        version: 2,
        migrations: { 1: note },
    });
    await ok(saves.loadAsync("a"));
    expect(seen.sort()).toEqual([
        ": progress",
        "map,town cell,well prefab,sword: sword",
        "map,town cell,well: bucket",
        "map,town: chest",
        "player,p1: p1",
    ]);
});

test("in a game with no maps, a migration meets the game's own values once", async () => {
    const old = createProgress();
    await ok(old.at(1).saveAsync("a"));
    const double = (values, owner) => Object.keys(owner).length === 0 && (values.get("progress").step *= 2);
    const { saves, stepAfter } = createProgress({ store: old.store, version: 2, migrations: { 1: double } });
    expect(await stepAfter(saves.loadAsync("a"))).toBe(2);
});

test("a renamed object keeps its place and the references to it", async () => {
    const old = createGame();
    const box = (registered(old.saves, "quest", {}).target = createThing(old.scene, "box"));
    [box.metadata.gold, box.position.x] = [5, 3];
    createThing(old.scene, "cut");
    await ok(old.saves.saveAsync("a"));
    const update = (values, _, edit) => (values.delete("cut"), edit.rename("box", "chest"));
    const { scene, saves } = createGame({ store: old.store, version: 2, migrations: { 1: update } });
    const [quest, chest] = [registered(saves, "quest", {}), createThing(scene, "chest")];
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect([chest.metadata.gold, chest.position.x, quest.target === chest]).toEqual([5, 3, true]);
});

test("objects with no values are renamed too, each to its own new id", async () => {
    const old = createGame();
    SaveBehavior.Get(createSaved(old.scene, "cut"))!.destroy();
    createSaved(old.scene, "box").position.x = 3;
    await ok(old.saves.saveAsync("a"));
    const update = (values, _, edit) => (values.delete("cut"), edit.rename("box", "crate"));
    const { scene, saves } = createGame({ store: old.store, version: 2, migrations: { 1: update } });
    const crate = createSaved(scene, "crate");
    await ok(saves.loadAsync("a"));
    expect([isDestroyed(crate), crate.position.x]).toEqual([false, 3]);
});

test("a value that a migration adds leaves its object's place as designed", async () => {
    const old = createGame();
    await ok(old.saves.saveAsync("a"));
    const add = (values) => values.set("chest", { gold: 5 });
    const { scene, saves } = createGame({ store: old.store, version: 2, migrations: { 1: add } });
    const chest = createThing(scene, "chest", { gold: 0 }, { at: [3, 0, 0] });
    chest.position.x = 9;
    await ok(saves.loadAsync("a"));
    expect([chest.metadata.gold, chest.position.x]).toEqual([5, 3]);
});

test("a part save over an older version's save migrates what it keeps, once", async () => {
    const old = createProgress();
    await ok(old.at(1).saveAsync("a"));
    const { saves, stepAfter } = createProgress({ store: old.store, version: 3, migrations });
    expect((await ok(saves.saveAsync("a", { scope: { players: true } }))).info.version).toBe(3);
    expect(await stepAfter(saves.loadAsync("a"))).toBe(20);
});

test("a group's value that a migration rebuilds under a new id stays in that group", async () => {
    const old = createGame();
    registered(old.saves, "quests", { done: 4 }, { group: "story" });
    await ok(old.saves.saveAsync("a"));
    const update = (values) => moveValue(values, "quests", "journal", ({ done }) => ({ finished: done }));
    const { saves } = createGame({ store: old.store, version: 2, migrations: { 1: update } });
    const journal = registered(saves, "journal", { finished: 0 }, { group: "story" });
    await ok(saves.saveAsync("a", { scope: { world: true } }));
    await ok(saves.loadAsync("a", { scope: { groups: ["story"] } }));
    expect(journal.finished).toBe(4);
});
