// Instances that play made, in a game whose classes own their meshes.
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { createGame, ok, play } from "../support/game.js";
import { createBox, createScene, settle } from "../support/scene.js";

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
