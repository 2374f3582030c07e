// Functions, assets and constants that play puts in the fields of objects that the game was built with.
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { codesOf, createGame, ok } from "../support/game.js";
import { createBox } from "../support/scene.js";

const Weapons = { sword: { damage: 1, use: () => "cut" }, bow: { damage: 2, use: () => "shoot" } };

class Hero {
    act = this.walk;
    weapon = Weapons.sword;
    paint: unknown = null;
    timers: object[] = [];
    walk() {}
    flee() {}
}

async function start(store?, more = {}, options = {}) {
    const session = createGame({ store });
    const [hero, gold] = [new Hero(), new StandardMaterial("gold", session.scene)];
    SaveAll(session.scene, { state: { hero, ...more }, ...options });
    await ok(session.game.startNewGameAsync());
    return { ...session, hero, gold };
}

test("a method and a saved material come back", async () => {
    const first = await start();
    Object.assign(first.hero, { act: first.hero.flee, paint: first.gold });
    expect(codesOf(await ok(first.saves.saveAsync("a")))).toEqual([]);
    const { saves, hero, gold } = await start(first.store);
    expect(codesOf(await ok(saves.loadAsync("a")))).toEqual([]);
    expect([hero.act, hero.paint === gold]).toEqual([Hero.prototype.flee, true]);
});

test.each([{}, { skip: ["ui"] }])("no object loads without its functions (%j)", async (options) => {
    const first = await start(undefined, {}, options);
    first.hero.weapon = { ...Weapons.bow };
    first.hero.timers.push({ at: 5, onEnd: () => 1 }, { at: 6 });
    const { issues } = await ok(first.saves.saveAsync("a"));
    expect(issues[0].message).toMatch(/hero\.weapon\.use .* put that in the state too/);
    const { saves, hero } = await start(first.store, {}, options);
    expect(codesOf(await ok(saves.loadAsync("a")))).toContain("unsavableValue");
    expect([hero.weapon === Weapons.sword, Weapons.sword.damage, hero.timers]).toEqual([true, 1, [{ at: 6 }]]);
});

test("a constant comes back as itself once it is in the state", async () => {
    const first = await start(undefined, { Weapons });
    first.hero.weapon = Weapons.bow;
    expect(codesOf(await ok(first.saves.saveAsync("a")))).toEqual([]);
    first.game.dispose();
    const { saves, hero } = await start(first.store, { Weapons });
    expect([codesOf(await ok(saves.loadAsync("a"))), hero.weapon === Weapons.bow]).toEqual([[], true]);
});

test("scenery that a random builder has not made this time leaves no null in its list", async () => {
    const boot = (count, store?) => {
        const session = createGame({ store });
        const trees = Array.from({ length: count }, () => createBox(session.scene, "tree"));
        SaveAll(session.scene, { state: { trees } });
        return { ...session, trees };
    };
    const first = boot(3);
    await ok(first.saves.saveAsync("a"));
    const { saves, trees } = boot(2, first.store);
    expect(codesOf(await ok(saves.loadAsync("a")))).toContain("missingObject");
    expect(trees.map(({ name }) => name)).toEqual(["tree", "tree"]);
});
