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

/** A game whose `Enemy` is a class expression with this source. `walk`, `flee`, `a`, `b` and `hit` are its functions. */
function startEnemies(source, store?) {
    const functions = "const [walk, flee, a, b] = [() => 1, () => 2, () => 1, () => 2], hit = (n) => () => n;";
    const Enemy = new Function(`${functions} return ${source}`)();
    const session = createGame({ store, types: { Enemy: { type: Enemy, create: () => new Enemy() } } });
    const enemies: any[] = [];
    session.saves.register({ id: "enemies", state: { enemies } });
    return { ...session, enemies, Enemy };
}

const enemyWith = (first, later) =>
    `class { act = ${first}; turn() { this.act = ${later}; } walk() { return 1; } flee() { return 2; } }`;

test.each([
    ["a bound method", "this.walk.bind(this)", "this.flee.bind(this)"],
    ["a call of another function", "() => walk()", "() => flee()"],
    ["the same, minified", "()=>a()", "()=>b()"],
    ["another constant", "() => true", "() => false"],
])("a function that play has swapped for its like is named: %s", async (_, built, later) => {
    const first = startEnemies(enemyWith(built, later));
    first.enemies.push(new first.Enemy());
    await ok(first.saves.saveAsync("built"));
    first.enemies[0].turn();
    await ok(first.saves.saveAsync("turned"));
    const { saves } = startEnemies(enemyWith(built, later), first.store);
    expect(codesOf(await ok(saves.loadAsync("built")))).toEqual([]);
    expect(codesOf(await ok(saves.loadAsync("turned")))).toEqual(["unsavableValue"]);
});

test("a function that a minifier has written anew is not named", async () => {
    const first = startEnemies(enemyWith("()=>a()", "null"));
    first.enemies.push(new first.Enemy());
    await ok(first.saves.saveAsync("a"));
    const { saves } = startEnemies(enemyWith("()=>b()", "null"), first.store);
    expect(codesOf(await ok(saves.loadAsync("a")))).toEqual([]);
});

test.each([
    ["hit(1)", "hit(2)", ["unsavableValue"]],
    ["() => this.walk()", "() => this.walk()", []],
    ["this.walk.bind(this)", "this.walk.bind(this)", []],
])("%s, made anew as %s after a save or a load, gives %j", async (built, later, codes) => {
    const first = startEnemies(enemyWith(built, later));
    first.enemies.push(new first.Enemy());
    expect(codesOf(await ok(first.saves.saveAsync("a")))).toEqual([]);
    const second = startEnemies(enemyWith(built, later), first.store);
    await ok(second.saves.loadAsync("a"));
    for (const { enemies, saves } of [first, second]) {
        enemies[0].turn();
        expect(codesOf(await ok(saves.saveAsync("b")))).toEqual(codes);
    }
});

test("a load names another closure of the factory that a field was built with", async () => {
    const hit = (damage) => () => damage;
    const boot = (store?) => {
        const [session, hero] = [createGame({ store }), Object.assign(new Hero(), { act: hit(1) })];
        session.saves.register({ id: "it", state: { hero } });
        return { ...session, hero };
    };
    const first = boot();
    first.hero.act = hit(2);
    await ok(first.saves.saveAsync("a"));
    expect(codesOf(await ok(boot(first.store).saves.loadAsync("a")))).toEqual(["unsavableValue"]);
});

test.each([
    ["short names", "class Orc extends Enemy {}", "class Imp extends Enemy {}", false],
    ["minified names", "class a extends e {}", "class b extends e {}", true],
    ["one name", "class Boss extends Enemy { roar() {} }", "class Boss extends Enemy { bite() {} }", true],
    ["one source", "class extends Enemy {}", "class extends Enemy {}", true],
])("a create that makes another subclass is named, for two with %s", async (_, made, saved, hasBoth) => {
    const boot = (store?) => {
        const kinds = [made, saved].map((source) => new Function("Enemy", "e", `return ${source}`)(Hero, Hero));
        const session = createGame({ store, types: { Hero: { type: Hero, create: () => new kinds[0]() } } });
        const heroes: object[] = [];
        session.saves.register({ id: "it", state: { heroes } });
        return { ...session, heroes, kinds };
    };
    const first = boot();
    first.heroes.push(...first.kinds.slice(hasBoth ? 0 : 1).map((Kind) => new Kind()));
    await ok(first.saves.saveAsync("a"));
    const { issues } = await ok(boot(first.store).saves.loadAsync("a"));
    expect(issues.map(({ message }) => message)).toEqual([expect.stringMatching("but a create has made")]);
});
