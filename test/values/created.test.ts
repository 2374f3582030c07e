// Instances that play made, in a game whose classes own their meshes.
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { createGame, ok, play } from "../support/game.js";
import { createBox, createScene, settle } from "../support/scene.js";
import { reload } from "./support.js";

const Kinds = { small: { speed: 1 }, large: { speed: 2 } };

class HealthBar {
    share = 1;
    constructor(public mesh) {}
}

abstract class Unit {
    mesh;
    bar;
    stats = { hp: 10 };
    target: any = null;
    observer;
    constructor(
        public field,
        public kind,
    ) {
        const { scene } = field;
        this.mesh = Object.assign(createBox(scene, "unit"), { material: new StandardMaterial("skin", scene) });
        createBox(scene, "turret").parent = this.mesh;
        this.bar = new HealthBar(createBox(scene, "bar"));
        this.observer = scene.onBeforeRenderObservable.add(() => field.ticks.push(this.stats.hp));
    }
    /** It forgets its health bar, as games do. */
    dispose() {
        this.mesh.dispose(false, true);
        this.observer.remove();
    }
}
class Orc extends Unit {
    rules = Kinds[this.kind];
}

class Field {
    units: any[] = [];
    gold = 100;
    ticks: number[] = [];
    constructor(public scene) {}
    buy(kind) {
        this.gold -= 10;
        return this.units[this.units.push(new Orc(this, kind)) - 1];
    }
}

function start({ store = undefined, isAsync = false, setUp = (_) => {} } = {}) {
    const scene = createScene({ physics: false });
    const field = new Field(scene);
    const create = (kind) => (isAsync ? settle().then(() => field.buy(kind)) : field.buy(kind));
    const session = createGame({ scene, store, types: { Unit: { type: Unit, args: ({ kind }) => kind, create } } });
    setUp(field);
    SaveAll(scene, { state: { field }, skip: ["ticks"] });
    const look = () => {
        field.ticks.length = 0;
        scene.render();
        return {
            gold: field.gold,
            ticks: field.ticks.toSorted(),
            meshes: scene.meshes.filter((mesh) => mesh.isEnabled()).length,
            units: field.units.map(({ kind, mesh, bar, target, field: own }) => [
                [kind, own === field, field.units.indexOf(target), bar.share, bar.mesh.isVisible],
                [mesh.position.x, mesh.getChildren()[0].rotation.y, mesh.material.diffuseColor.r],
            ]),
        };
    };
    return { ...session, field, look };
}

function fight({ field }) {
    const [first, second] = ["small", "large"].map((kind) => field.buy(kind));
    [first.target, second.target, first.stats.hp, first.bar.share] = [second, first, 4, 0.4];
    [first.mesh.position.x, second.mesh.getChildren()[0].rotation.y, second.bar.mesh.isVisible] = [3, 1, false];
    second.mesh.material.diffuseColor.r = 0.25;
}

test.each([false, true])(
    "they come back after a restart and in the same page, with none left behind (async: %s)",
    async (isAsync) => {
        const first = start({ isAsync });
        await ok(first.game.startNewGameAsync());
        const empty = first.look();
        fight(first);
        const saved = first.look();
        expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
        first.field.buy("small");
        for (const { game, saves, world, look, issues } of [first, start({ store: first.store, isAsync })]) {
            for (let round = 0; round < 2; round++) {
                await ok(saves.loadAsync("a"));
                await play(game, 4);
                expect([look(), world.isReady]).toEqual([saved, true]);
                await ok(saves.saveAsync("a"));
            }
            await ok(game.startNewGameAsync());
            expect([look(), issues]).toEqual([empty, []]);
        }
    },
);

test("a constant that the factory gives each instance is not written", async () => {
    const first = start();
    first.field.buy("small");
    first.field.buy("small").rules = Kinds.large;
    await ok(first.saves.saveAsync("a"));
    const { saves, field } = start({ store: first.store });
    await ok(saves.loadAsync("a"));
    expect([field.units.map(({ rules }) => rules.speed), Kinds.small.speed]).toEqual([[1, 2], 1]);
});

test("one that the game was built with stays itself, and goes when the save lacks it", async () => {
    const setUp = (field) => field.buy("large");
    const first = start({ setUp });
    await ok(first.game.startNewGameAsync());
    const [boss] = first.field.units;
    await ok(first.saves.saveAsync("alive"));
    boss.stats.hp = 1;
    await ok(first.saves.loadAsync("alive"));
    expect([first.field.units[0] === boss, first.look().ticks]).toEqual([true, [10]]);
    first.field.units.pop().dispose();
    await ok(first.saves.saveAsync("dead"));
    const later = start({ store: first.store, setUp });
    await ok(later.saves.loadAsync("dead"));
    expect([later.field.units, later.look().ticks]).toEqual([[], []]);
    await ok(later.saves.loadAsync("alive"));
    expect([later.look().ticks, later.field.gold, later.field.units[0].mesh.isDisposed()]).toEqual([[10], 90, false]);
    expect(later.scene.meshes.filter((mesh) => mesh.name === "unit" && mesh.isEnabled())).toHaveLength(1);
});

test("a mesh's metadata that points to one gets the new one", async () => {
    const setUp = (field) => (createBox(field.scene, "sign").metadata = { wanted: null });
    const first = start({ setUp });
    first.scene.getMeshByName("sign").metadata.wanted = first.field.buy("small");
    expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
    const { saves, scene, field } = start({ store: first.store, setUp });
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect(scene.getMeshByName("sign").metadata.wanted === field.units[0]).toBe(true);
});

test("its node keeps its parent, its material and what it carries, and a load takes no saved node away with it", async () => {
    const setUp = ({ scene }) => {
        ["ship", "gem"].forEach((name) => (createBox(scene, name).material = new StandardMaterial(name, scene)));
    };
    const first = start({ setUp });
    await ok(first.saves.saveAsync("empty"));
    const [, { mesh }] = [first.field.buy("small"), first.field.buy("large")];
    const [ship, gem] = ["ship", "gem"].map((name) => first.scene.getMeshByName(name));
    Object.assign(mesh, { parent: ship, material: ship.material, checkCollisions: true });
    gem.parent = mesh;
    gem.position.y = 2;
    await ok(first.saves.saveAsync("full"));
    // The unit's dispose would take the ship's material along.
    mesh.material = null;
    for (const { saves, scene, field } of [start({ store: first.store, setUp }), first]) {
        const carried = scene.getMeshByName("gem");
        expect((await ok(saves.loadAsync("full"))).issues).toEqual([]);
        const { parent, material, checkCollisions } = field.units[1].mesh;
        expect([parent.name, material.name, checkCollisions]).toEqual(["ship", "ship", true]);
        expect([carried.parent === field.units[1].mesh, carried.position.y]).toEqual([true, 2]);
        await ok(saves.loadAsync("empty"));
        expect([carried.isDisposed(), carried.parent, carried.position.y]).toEqual([false, null, 0]);
    }
});

test.each<[string, (unit, hero, other) => any]>([
    ["a saved node's position", (_, hero) => hero.position],
    ["a saved node's absolute position", (_, hero) => hero.getAbsolutePosition()],
    ["a saved material's colour", (_, hero) => hero.material.diffuseColor],
    ["its own node's scaling", (unit) => unit.mesh.scaling],
    ["its own material's colour", (unit) => unit.mesh.material.diffuseColor],
    ["another's position", (_, __, other) => other.mesh.position],
    ["another's absolute position", (_, __, other) => other.mesh.getAbsolutePosition()],
])("a field that play has given %s has that very object after a load", async (_, vectorOf) => {
    const setUp = (field) => {
        createBox(field.scene, "hero").material = new StandardMaterial("cloak", field.scene);
        field.goal = null;
    };
    const vectorIn = ({ field: { units }, scene }) => vectorOf(units[0], scene.getMeshByName("hero"), units[1]);
    const first: any = start({ setUp });
    await ok(first.game.startNewGameAsync());
    fight(first);
    first.scene.getMeshByName("hero").position.x = first.field.units[1].mesh.position.x = 5;
    first.scene.render();
    first.field.goal = first.field.units[0].stats.goal = vectorIn(first).scaleInPlace(1);
    const saved = first.field.goal.asArray();
    expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
    for (const session of [first, start({ store: first.store, setUp })]) {
        for (let round = 0; round < 2; round++) {
            expect((await ok(session.saves.loadAsync("a"))).issues).toEqual([]);
            const [{ goal, units }, vector] = [session.field, vectorIn(session)];
            expect([goal === vector, units[0].stats.goal === vector, goal.asArray()]).toEqual([true, true, saved]);
            await ok(session.saves.saveAsync("a"));
        }
    }
});

test("nodes that play has given one position, or that of a saved node, have it again", async () => {
    const setUp = ({ scene }) => createBox(scene, "hero");
    const first = start({ setUp });
    fight(first);
    const [{ mesh, bar }, other] = first.field.units;
    [bar.mesh.position, other.mesh.position] = [mesh.position, first.scene.getMeshByName("hero").position];
    await ok(first.saves.saveAsync("a"));
    const { saves, field, scene } = start({ store: first.store, setUp });
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    const [{ position }, hero] = [field.units[0].mesh, scene.getMeshByName("hero")];
    const shared = [field.units[0].bar.mesh.position === position, field.units[1].mesh.position === hero.position];
    expect([position.x, ...shared]).toEqual([3, true, true]);
});

test("an object that play made and that the args of two of them share is given to each create", async () => {
    class Soldier {
        leave;
        constructor(public squad) {
            squad.count++;
            this.leave = () => squad.count--;
        }
    }
    const types = { Soldier: { type: Soldier, args: ({ squad }) => squad, create: (squad) => new Soldier(squad) } };
    const play = ({ squads, soldiers }) => {
        squads.push({ count: 0 });
        soldiers.push(new Soldier(squads[0]), new Soldier(squads[0]));
    };
    const { state, issues } = await reload({ types, build: () => ({ squads: [], soldiers: [] }), play });
    state.soldiers[1].leave();
    expect([state.squads, state.soldiers[0].squad === state.squads[0], issues]).toEqual([[{ count: 1 }], true, []]);
});

test("of children that are alike, the one that play disposed of is the one that goes", async () => {
    const boot = (store?) => {
        const [scene, ships] = [createScene({ physics: false }), [] as any[]];
        class Ship {
            hull = createBox(scene, "hull");
            constructor() {
                for (const side of [-1, 0, 1]) {
                    Object.assign(createBox(scene, "gun"), { parent: this.hull, side }).position.x = side;
                }
            }
        }
        const session = createGame({ scene, store, types: { Ship: { type: Ship, create: () => new Ship() } } });
        session.saves.register({ id: "ships", state: { ships } });
        return { ...session, ships, Ship };
    };
    const first = boot();
    first.ships.push(new first.Ship());
    first.ships[0].hull.getChildren()[0].dispose();
    await ok(first.saves.saveAsync("a"));
    const { saves, ships } = boot(first.store);
    await ok(saves.loadAsync("a"));
    expect(ships[0].hull.getChildren().map(({ side, position }) => side - position.x)).toEqual([0, 0]);
});

test("the position of a node that is not saved is named", async () => {
    const { saves, scene } = createGame();
    const state: any = {};
    saves.register({ id: "it", state });
    state.goal = createBox(scene, "flag").position;
    expect((await ok(saves.saveAsync("a"))).issues[0].message).toMatch(/goal of "it" is the position of "flag"/);
});

test("a create that makes another subclass, or a part of another class, is named", async () => {
    class Troll extends Unit {}
    class ManaBar extends HealthBar {}
    const first = start();
    first.field.units.push(new Troll(first.field, "large"));
    const orc = first.field.buy("small");
    orc.bar = new ManaBar(orc.bar.mesh);
    await ok(first.saves.saveAsync("a"));
    const { issues } = await ok(start({ store: first.store }).saves.loadAsync("a"));
    expect(issues.map(({ message }) => /held a (\w+), but a create has made a (\w+)/.exec(message)!.slice(1))).toEqual([
        ["Troll", "Orc"],
        ["ManaBar", "HealthBar"],
    ]);
});

test("a subclass that a minifier has renamed is not named", async () => {
    const boot = (name, store?) => {
        const Kind = new Function("u", `return class ${name} extends u { speed = 2 }`)(HealthBar);
        const session = createGame({ store, types: { Bar: { type: HealthBar, create: () => new Kind(null) } } });
        const bars: unknown[] = [];
        session.saves.register({ id: "bars", state: { bars } });
        bars.push(new Kind(null));
        return session;
    };
    const first = boot("a");
    await ok(first.saves.saveAsync("a"));
    expect((await ok(boot("Xe", first.store).saves.loadAsync("a"))).issues).toEqual([]);
});
