// A load fills the objects that a `create` makes for an instance, and writes into none that the game shares.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { createGame, ok } from "../support/game.js";
import { createBox, createScene } from "../support/scene.js";

class Weapon {
    constructor(public damage) {}
}

const constants = () => ({
    levels: [1, 2].map((range) => ({ range, cost: { gold: 10 * range } })),
    path: [new Vector3(1, 0, 0), new Vector3(2, 0, 0)],
    weapons: [new Weapon(1), new Weapon(2)],
    tags: [new Set(["a"]), new Set(["b"])],
});

/** Plays with `count` instances of the class that `define` returns, and loads after a restart and in the same page. */
async function loadsOf(define, play, count = 1, isTableSaved = false) {
    const start = async (store?) => {
        const [scene, table, units] = [createScene({ physics: false }), constants(), [] as any[]];
        const Unit = define(table, scene);
        const create = Unit.create ?? (() => new Unit());
        const entry = { type: Unit, args: Unit.args, create, ...(!Unit.isForGood && { dispose() {} }) };
        const session = createGame({ scene, store, types: { Unit: entry } });
        SaveAll(scene, { state: { units, ...(isTableSaved && { table }) } });
        await ok(session.game.startNewGameAsync());
        return { ...session, table, units, create };
    };
    const first = await start();
    first.units.push(...Array.from({ length: count }, (_, index) => first.create(index)));
    first.units.forEach((unit) => unit.onSpawned?.());
    // Babylon announces new meshes and materials in a timer.
    await new Promise((resolve) => setTimeout(resolve, 2));
    first.units.forEach((unit) => play(unit, first.table));
    await ok(first.saves.saveAsync("a"));
    const loads: any[] = [];
    for (const { saves, table, units, issues: heard } of [await start(first.store), first]) {
        const { issues } = await ok(saves.loadAsync("a"));
        expect(table).toEqual(constants());
        const messages = issues.map(({ message }) => message);
        loads.push({ table, saves, heard, now: units, units: [...units], unit: units.at(-1), issues: messages });
    }
    return loads;
}

/** The fields that some issues name. */
const fieldsIn = (issues) => [...new Set(issues.map((each) => /\.(\w+) in .* share.* a copy/.exec(each)[1]))];

const tower = ({ levels, path, weapons, tags }) =>
    class Tower {
        stats = levels[0];
        goal = path[0];
        weapon = weapons[0];
        tags = tags[0];
        upgrade() {
            this.stats = levels[1];
            this.goal = path[1];
            this.weapon = weapons[1];
            this.tags = tags[1];
        }
    };

test.each([1, 2])("%i upgraded towers leave the constants that they started with alone", async (count) => {
    for (const { unit, table, issues } of await loadsOf(tower, (each) => each.upgrade(), count)) {
        expect([unit.stats, unit.goal, unit.tags]).toEqual([table.levels[1], table.path[1], table.tags[1]]);
        expect(fieldsIn(issues)).toEqual(Object.keys(unit));
        expect(unit.weapon).toStrictEqual(new Weapon(2));
    }
});

test("a constant that play has left in its field is the same object after a load", async () => {
    for (const { unit, table, issues } of await loadsOf(tower, () => undefined)) {
        expect([unit.stats === table.levels[0], unit.goal === table.path[0], issues]).toEqual([true, true, []]);
    }
});

test("a constant inside an instance's own object, list or metadata is left alone", async () => {
    const define = ({ levels }, scene) =>
        class {
            own = { ...levels[0] };
            queue = [levels[0], levels[1]];
            mesh = createBox(scene, "unit");
            constructor() {
                this.mesh.metadata = { level: levels[0] };
            }
        };
    const play = (unit, { levels }) => {
        Object.assign(unit.own, levels[1]);
        unit.queue.reverse();
        unit.mesh.metadata.level = levels[1];
    };
    for (const { unit, table } of await loadsOf(define, play)) {
        const [low, high] = table.levels;
        expect([unit.own, unit.queue, unit.mesh.metadata.level]).toEqual([high, [high, low], high]);
    }
});

test("a constant that play has replaced is named, until it is frozen or in the state", async () => {
    const define = ({ levels }) =>
        class Tower {
            stats = levels[0];
        };
    const play = (unit, { levels }) => (unit.stats = levels[1]);
    for (const { unit, issues } of await loadsOf(define, play, 2)) {
        expect([unit.stats.range, issues]).toEqual([2, [expect.stringMatching(/^Tower.stats .* shares.* a copy/)]]);
    }
    for (const { unit, issues } of await loadsOf(
        (table) => (table.levels.forEach(Object.freeze), define(table)),
        play,
    )) {
        expect([unit.stats.range, issues]).toEqual([2, []]);
    }
    for (const { unit, table, issues } of await loadsOf(define, play, 2, true)) {
        expect([unit.stats === table.levels[1], issues]).toEqual([true, []]);
    }
});

test("an instance's own objects are filled in place, so its closures and its mesh see the saved content", async () => {
    const define = ({ levels, path }, scene) =>
        class {
            mesh = createBox(scene, "unit");
            position = this.mesh.position;
            stats = { name: "a, {b", life: { left: 3 } };
            slots = [0, 1].map(() => ({ count: 0 }));
            level = structuredClone(levels[0]);
            goal = path[0].clone();
            weapon = new Weapon(1);
            parts = () => [this.mesh.position, this.stats.life, this.slots[1], this.level.cost, this.goal, this.weapon];
            isIntact;
            constructor() {
                const first = this.parts();
                this.isIntact = () => this.parts().every((each, at) => each === first[at]);
            }
        };
    const play = ({ position, stats, slots, level, goal, weapon }) =>
        (position.x = stats.life.left = slots[1].count = level.cost.gold = goal.x = weapon.damage = 7);
    for (const { unit, issues } of await loadsOf(define, play)) {
        expect([unit.isIntact(), unit.position === unit.mesh.position, issues]).toEqual([true, true, []]);
        expect(unit.parts().map((each) => Object.values(each).includes(7))).toEqual(Array(6).fill(true));
    }
});

test("an object that the constructor keeps in a variable first is the instance's own", async () => {
    const define = (_, scene) =>
        class {
            mesh = createBox(scene, "unit");
            life;
            look;
            constructor() {
                const life = { left: 3 };
                const hits = [];
                this.life = life;
                this.mesh.metadata = { hits };
                this.look = () => [life.left, hits];
            }
        };
    for (const { unit, issues } of await loadsOf(define, ({ life, mesh }) => mesh.metadata.hits.push(--life.left))) {
        expect([unit.look(), issues]).toEqual([[2, [2]], []]);
    }
});

class Enemy {
    look;
    constructor(public life) {
        this.look = () => life.range;
    }
}
const hit = ({ life }) => (life.range = 7);

test("create is called again only for an instance that is alone with its args, and whose object has changed", async () => {
    let calls = 0;
    const define = ({ levels }) =>
        class extends Enemy {
            static create = (() => (calls++, new this({ ...levels[0] }))).bind(null);
        };
    for (const [count, play, perLoad] of [
        [1, hit, 2],
        [3, hit, 3],
        [1, () => undefined, 1],
    ] as const) {
        calls = 0;
        for (const { units, issues } of await loadsOf(define, play, count)) {
            expect([units.map((each) => each.look()), issues]).toEqual([Array(count).fill(play === hit ? 7 : 1), []]);
        }
        expect(calls).toBe(count + 2 * perLoad);
    }
});

test("the first of two calls leaves nothing behind but what the game keeps for later ones", async () => {
    const scenes: any[] = [];
    const define = (_, scene) => {
        let model;
        scenes.unshift(scene);
        return class {
            life = { range: 1 };
            mesh = Object.assign(createBox(scene, "unit"), { material: new StandardMaterial("skin", scene) });
            observer = scene.onAfterDrawPhaseObservable.add(() => undefined);
            constructor() {
                model ??= createBox(scene, "model");
                createBox(scene, "arrow");
            }
        };
    };
    await loadsOf(define, hit);
    const [{ meshes, materials, onAfterDrawPhaseObservable }] = scenes;
    expect([...meshes, ...materials].map(({ name }) => name).sort()).toEqual(["arrow", "model", "skin", "unit"]);
    expect(onAfterDrawPhaseObservable.observers.filter((each) => !each._willBeUnregistered)).toHaveLength(1);
});

test.each([true, false])(
    "a lone shot with no dispose is named only if its place is no new vector (%s)",
    async (isNew) => {
        const define = (_, scene) => {
            const start = Vector3.Zero();
            return class {
                static isForGood = true;
                static create = (index) => new this(index === 0 ? Vector3.One() : start);
                mesh = createBox(scene, "shot");
                constructor(from) {
                    this.mesh.position = isNew ? from.clone() : from;
                }
            };
        };
        for (const { unit, issues } of await loadsOf(define, ({ mesh }) => (mesh.position.y = 9))) {
            expect(unit.mesh.position).toEqual(Object.assign(new Vector3(1, 9, 1), { _isDirty: expect.any(Boolean) }));
            expect(issues).toEqual(isNew ? [] : [expect.stringContaining("mesh.position")]);
        }
        expect("_isDirty" in Vector3.prototype).toBe(false);
    },
);

test("a class with no dispose is not made twice, so the doubt about a lone instance is named", async () => {
    const define = ({ levels }) =>
        class extends Enemy {
            static isForGood = true;
            static create = () => new this({ ...levels[0] });
        };
    for (const { unit, issues } of await loadsOf(define, hit)) {
        expect([unit.life.range, issues]).toEqual([7, [expect.stringMatching(/life .* may share.* a dispose/)]]);
    }
    for (const { unit, issues } of await loadsOf(define, hit, 2)) {
        expect([unit.look(), issues]).toEqual([7, []]);
    }
});

test.each(["args", "turn"])("the rows of a table that create picks by %s are left alone", async (by) => {
    const empty = [[], []];
    const define = ({ levels }) => {
        let turn = 0;
        return class {
            static args = by === "args" ? ({ kind }) => kind : undefined;
            static create = (kind) => new this(kind);
            row = levels[turn++ % 2];
            marks;
            constructor(public kind) {
                this.marks = empty[by === "args" ? kind : 0];
            }
        };
    };
    const play = (unit) => Object.assign(unit, { row: { range: 9, cost: { gold: 9 } }, marks: ["hit"] });
    for (const { unit, issues } of await loadsOf(define, play, 2)) {
        expect([unit.row.cost.gold, unit.marks, empty]).toEqual([9, ["hit"], [[], []]]);
        expect(fieldsIn(issues)).toEqual(["row", "marks"]);
    }
});

test("a vector that a mesh was given and that play writes into is filled, in each later session too", async () => {
    const boot = async (store?) => {
        const [scene, bats] = [createScene({ physics: false }), [] as any[]];
        class Bat {
            mesh = createBox(scene, "bat");
            fly;
            constructor() {
                const place = (this.mesh.position = new Vector3(0, Math.random(), 0));
                this.fly = () => place.x++;
            }
            dispose() {
                this.mesh.dispose();
            }
        }
        const session = createGame({ scene, store, types: { Bat: { type: Bat, create: () => new Bat() } } });
        session.saves.register({ id: "bats", state: { bats } });
        await ok(session.game.continueAsync());
        void (store || bats.push(new Bat()));
        await new Promise((resolve) => setTimeout(resolve, 2));
        return { ...session, bat: bats[0] };
    };
    let store;
    for (const [isFlying, x] of [
        [true, 1],
        [false, 1],
        [true, 2],
    ]) {
        const session = await boot(store);
        void (isFlying && session.bat.fly());
        expect([session.bat.mesh.position.x, session.issues]).toEqual([x, []]);
        await ok(session.saves.saveAsync("a"));
        store = session.store;
    }
});

test.each([1, 3])("%i instances keep the random objects and places that their closures have", async (count) => {
    const { random } = Math;
    const define = (_, scene) =>
        class {
            mesh = createBox(scene, "unit");
            drift = { speed: Math.random() };
            random = Math.random;
            look;
            seen;
            constructor() {
                const [{ drift }, place] = [this, (this.mesh.position = new Vector3(Math.random(), 0, 0))];
                this.look = () => [drift.speed, place.x];
            }
        };
    for (const { units, issues } of await loadsOf(define, (unit) => (unit.seen = unit.look().join()), count)) {
        expect([units.map((each) => each.look().join()), issues]).toEqual([units.map(({ seen }) => seen), []]);
    }
    expect(Math.random).toBe(random);
});

test("the rows of a large table are left alone, though no two instances draw the same", async () => {
    const cells = Array.from({ length: 20_000 }, (_, index) => ({ index }));
    const define = () =>
        class {
            cell = cells[Math.floor(Math.random() * cells.length)];
        };
    for (const { issues } of await loadsOf(define, () => undefined, 20)) {
        expect([cells.every(({ index }, at) => index === at), fieldsIn(issues)]).toEqual([true, ["cell"]]);
    }
});

test("a copy of a table's row is the instance's own, beside the row itself", async () => {
    const define = ({ levels }) =>
        class {
            row = levels[0];
            stats = { ...levels[0] };
        };
    for (const { unit, table, issues } of await loadsOf(define, ({ stats }) => (stats.range = 7))) {
        expect([unit.stats.range, unit.stats.cost === table.levels[0].cost, issues]).toEqual([7, true, []]);
    }
});

test("what the spawner does to a new mesh neither cuts off its closures nor reaches a constant", async () => {
    const red = Color3.Red();
    const define = ({ path }, scene) =>
        class {
            mesh: any = Object.assign(createBox(scene, "unit"), { material: new StandardMaterial("skin", scene) });
            walk;
            constructor() {
                const place = (this.mesh.position = Vector3.Zero());
                this.walk = () => place.x++;
                this.mesh.scaling = path[0];
                this.mesh.material.diffuseColor = red;
            }
            onSpawned() {
                this.mesh.position.x = 5;
                this.mesh.scaling = Vector3.One();
                this.mesh.material.diffuseColor = Color3.Blue();
            }
        };
    const play = ({ mesh }) => (mesh.scaling.y = mesh.material.diffuseColor.g = 0.5);
    for (const { unit, issues } of await loadsOf(define, play)) {
        unit.walk();
        const { position, scaling, material } = unit.mesh;
        expect([position.x, scaling.y, material.diffuseColor.g, red.g, issues]).toEqual([6, 0.5, 0.5, 0, []]);
    }
});

test("a place that play has replaced is still there to go back to", async () => {
    const define = (_, scene) =>
        class {
            mesh = createBox(scene, "unit");
            goHome;
            constructor() {
                const home = this.mesh.position.set(2, 0, 0);
                this.goHome = () => (this.mesh.position = home);
            }
        };
    for (const { unit, issues } of await loadsOf(define, ({ mesh }) => (mesh.position = new Vector3(6, 0, 0)))) {
        expect([unit.mesh.position.x, unit.goHome().x, issues]).toEqual([6, 2, []]);
    }
});

test("a constant that places or scales a held mesh is left alone", async () => {
    const define = ({ path }, scene) =>
        class {
            mesh = createBox(scene, "unit");
            constructor() {
                this.mesh.position = path[0];
                this.mesh.scaling = path[1];
            }
        };
    const play = ({ mesh }, { path }) => Object.assign(mesh, { position: path[1], scaling: path[0] });
    for (const isTableSaved of [false, true]) {
        for (const { unit, issues } of await loadsOf(define, play, 1, isTableSaved)) {
            expect([unit.mesh.position.x, unit.mesh.scaling.x, issues]).toEqual([2, 1, []]);
        }
    }
});

test("a constant that is a built or a held light's direction is left alone", async () => {
    const define = ({ path }, scene) => {
        const sun = new DirectionalLight("sun", path[0], scene);
        return class {
            lamp = new DirectionalLight("lamp", path[0], scene);
            lights = () => [sun, this.lamp];
        };
    };
    let turn = 0;
    const play = (unit) => turn++ === 1 && unit.lights().forEach((each) => (each.direction = new Vector3(5, 0, 0)));
    for (const { units, issues } of await loadsOf(define, play, 2)) {
        expect([units.flatMap((unit) => unit.lights().map(({ direction }) => direction.x)), issues]).toEqual([
            [5, 1, 5, 5],
            [],
        ]);
    }
});

test("two meshes that one vector moves still share it", async () => {
    const define = (_, scene) =>
        class {
            mesh = createBox(scene, "unit");
            shadow = createBox(scene, "shadow");
            constructor() {
                this.shadow.position = this.mesh.position;
            }
        };
    for (const { unit } of await loadsOf(define, ({ mesh }) => (mesh.position.x = 4))) {
        expect([unit.mesh.position.x, unit.shadow.position === unit.mesh.position]).toEqual([4, true]);
    }
});

test("a constant that code outside the class puts in place of the class's own object is left alone", async () => {
    const define = ({ levels, path, tags }, scene) => {
        const createBody = () => Object.assign(createBox(scene, "unit"), { position: path[0] });
        class Tower {
            stats = { range: 0, cost: { gold: 0 } };
            spare = { ...levels[1] };
            goal = Vector3.Zero();
            home = path[0];
            tags = new Set();
            route = [];
            mesh = createBody();
            distance() {
                return Vector3.Distance(this.goal, this.mesh.position) - this.stats.range;
            }
        }
        const given = { stats: levels[0], spare: levels[0], goal: path[0], tags: tags[0], route: path };
        return new Proxy(Tower, { construct: () => Object.assign(new Tower(), given) });
    };
    const play = (unit, { levels, path, tags }) => {
        Object.assign(unit, { stats: levels[1], spare: levels[1], goal: path[1], tags: tags[1], route: path.slice(1) });
        unit.mesh.position = new Vector3(7, 0, 0);
    };
    for (const { unit, table, issues } of await loadsOf(define, play)) {
        const { stats, tags, route, home } = unit;
        expect([stats, tags, route]).toEqual([table.levels[1], table.tags[1], [table.path[1]]]);
        expect(fieldsIn(issues)).toEqual(["stats", "tags", "route"]);
        expect([unit.distance(), home === table.path[0]]).toEqual([3, true]);
    }
});

test("a constant with a function is left alone, and the towers that still have theirs keep it", async () => {
    const weapons = [1, 2].map((damage) => ({ damage, fire: Math.abs }));
    const define = () =>
        class {
            weapon = weapons[0];
        };
    let count = 0;
    for (const { unit } of await loadsOf(define, (each) => count++ === 1 && (each.weapon = weapons[1]), 3)) {
        expect([weapons[0].damage, unit.weapon === weapons[0]]).toEqual([1, true]);
    }
    for (const { unit } of await loadsOf(define, (each) => (each.weapon = weapons[1]))) {
        expect([weapons[0].damage, unit.weapon]).toEqual([1, weapons[1]]);
    }
});

test("code outside the class that holds an instance's own object sees the saved content", async () => {
    const define = (_, scene) => {
        class Enemy {
            life = { left: 3 };
            mesh = createBox(scene, "unit");
        }
        const withBar = (enemy) => {
            const [{ life }, { position }] = [enemy, enemy.mesh];
            return Object.assign(enemy, { look: () => [life.left, position.x] });
        };
        return new Proxy(Enemy, { construct: () => withBar(new Enemy()) });
    };
    for (const { unit, issues } of await loadsOf(define, ({ life, mesh }) => (mesh.position.x = --life.left))) {
        expect([unit.look(), issues]).toEqual([[2, 2], []]);
    }
});

test("a closure keeps a held material's colour, and a constant or a colour to go back to is left alone", async () => {
    const [red, blue] = [Color3.Red(), Color3.Blue()];
    const skin = (scene) => Object.assign(new StandardMaterial("skin", scene), { ambientColor: red });
    const define = (_, scene) =>
        class {
            mesh: any = createBox(scene, "unit");
            glow;
            flash;
            constructor() {
                const material = (this.mesh.material = skin(scene));
                material.emissiveColor = new Color3(0, 1, 0);
                const [diffuse, emissive, usual] = [
                    material.diffuseColor,
                    material.emissiveColor,
                    material.specularColor,
                ];
                this.glow = () => (diffuse.r = emissive.g /= 2);
                this.flash = (isOn) => (material.specularColor = isOn ? blue : usual);
            }
        };
    const play = (unit) => (unit.glow(), unit.flash(true), Object.assign(unit.mesh.material, { ambientColor: blue }));
    for (const { unit, issues } of await loadsOf(define, play)) {
        unit.glow();
        unit.flash(false);
        const { diffuseColor, emissiveColor, specularColor, ambientColor } = unit.mesh.material;
        expect([diffuseColor.r, emissiveColor.g, specularColor.r, ambientColor.b]).toEqual([0.25, 0.25, 1, 1]);
        expect([red, issues]).toEqual([Color3.Red(), []]);
    }
});

/** A class whose spawner gives its colour to `onSpawned`, with closures that keep the colour that it was made with. */
const tinted = (onSpawned) => (_, scene) =>
    class Imp {
        mesh: any = Object.assign(createBox(scene, "unit"), { material: new StandardMaterial("skin", scene) });
        light;
        fade;
        reset;
        constructor() {
            const color = this.mesh.material.diffuseColor;
            this.light = () => (color.g = 0.75);
            this.fade = () => (color.r /= 2);
            this.reset = () => (this.mesh.material.diffuseColor = color);
        }
        onSpawned() {
            onSpawned(this.mesh.material);
        }
    };
let serial = 0;
const colorOf = ({ mesh }) => mesh.material.diffuseColor.asArray();
const halveRed = tinted(({ diffuseColor }) => (diffuseColor.r = 0.5));

test.each([1, 2])(
    "a closure keeps the colour that the spawner of %i wrote into, also after more loads",
    async (count) => {
        for (const { saves, now, heard } of await loadsOf(halveRed, () => undefined, count)) {
            const slot = `b${serial++}`;
            const reload = async () => (await ok(saves.saveAsync(slot)), ok(saves.loadAsync(slot)));
            await reload();
            now[0].light();
            expect(colorOf(now[0])).toEqual([0.5, 0.75, 1]);
            await reload();
            now[0].fade();
            await Promise.resolve();
            expect([colorOf(now[0]), heard]).toEqual([[0.25, 0.75, 1], []]);
        }
    },
);

test("a closure that reads a colour which the spawner wrote into or replaced is named, since no save says which", async () => {
    const replace = tinted((material) => (material.diffuseColor = Color3.Blue()));
    for (const [define, use, color] of [
        [halveRed, "fade", [0.25, 1, 1]],
        [replace, "reset", [1, 1, 1]],
    ] as const) {
        for (const { unit, issues, heard } of await loadsOf(define, () => undefined, 2)) {
            unit[use]();
            expect([colorOf(unit), issues]).toEqual([color, []]);
            await Promise.resolve();
            expect(heard.map(({ message }) => message)).toEqual([expect.stringMatching(/^Imp.mesh.diffuseColor /)]);
        }
    }
});
