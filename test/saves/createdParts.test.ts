import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { Observable } from "@babylonjs/core/Misc/observable.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { describe, expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { codesOf, createGame, ok } from "../support/game.js";
import { createBox, createScene } from "../support/scene.js";
import { refused } from "./support.js";

let serial = 0;

/** A game of flocks. A flock makes a rook and two larks, which differ in their models. */
async function start({ store = undefined, built = 0, listsBirds = true }: any = {}) {
    const scene = createScene({ physics: false });
    const sharedPaint = new Map();
    class Bird {
        mesh;
        constructor(public kind) {
            const name = `${kind} ${built ? "" : serial++}`;
            this.mesh = kind === "rook" ? createBox(scene, name) : CreatePlane(name, {}, scene);
            this.mesh.metadata = { lives: 3, bird: this };
            this.mesh.material = new StandardMaterial("feathers", scene);
        }
    }
    class Flock {
        birds = ["rook", "lark", "lark"].map((kind) => new Bird(kind));
        leaderId = this.birds[2].mesh.id;
        effects = new Map();
        droppings: any[] = [];
        constructor(public region) {
            sharedPaint.set(region, sharedPaint.get(region) ?? new StandardMaterial("flag", scene));
            new ParticleSystem("dust", 1, scene);
        }
        dispose() {
            this.birds.forEach(({ mesh }) => mesh.dispose());
        }
    }
    const factory = { type: Flock, args: ({ region }) => region, create: (region) => new Flock(region) };
    const session = createGame({ scene, store, types: { Flock: factory, ...(listsBirds && { Bird }) } });
    const flocks = Array.from({ length: built }, () => new Flock("north"));
    SaveAll(scene, { state: { flocks } });
    await ok(session.game.continueAsync());
    return { ...session, flocks, sharedPaint, add: (region = "north") => flocks[flocks.push(new Flock(region)) - 1] };
}

test("the parts that play left an instance get their own models, ids and metadata, and the others go", async () => {
    const first = await start();
    const { birds } = first.add();
    birds.shift()!.mesh.dispose();
    birds[0].mesh.metadata.lives = 1;
    await ok(first.saves.saveAsync("a"));
    const { scene, flocks } = await start({ store: first.store });
    const [{ birds: loaded, leaderId }] = flocks;
    expect(loaded.map(({ mesh }) => [mesh.getTotalVertices(), mesh.metadata.lives])).toEqual([
        [4, 1],
        [4, 3],
    ]);
    expect([scene.meshes.length, loaded[1].mesh.id, loaded[0].mesh.metadata.bird === loaded[0]]).toEqual([
        2,
        leaderId,
        true,
    ]);
});

test("what is not made again is named, and leaves no null in a list or a map", async () => {
    const first = await start();
    const flock = first.add();
    flock.effects.set("wet", new Observable()).set("age", 2);
    flock.droppings.push(createBox(first.scene, "dropping"));
    await ok(first.saves.saveAsync("a"));
    const { saves, flocks } = await start({ store: first.store });
    expect(codesOf(await ok(saves.loadAsync("a"))).sort()).toEqual(["missingReference", "unsavableValue"]);
    expect([[...flocks[0].effects], flocks[0].droppings]).toEqual([[["age", 2]], []]);
});

test("the materials and particle systems of a create do not add up over loads, and a cached one stays", async () => {
    const first = await start();
    first.add("north");
    await ok(first.saves.saveAsync("north"));
    first.flocks.pop()!.dispose();
    first.add("south");
    await ok(first.saves.saveAsync("south"));
    const { scene, saves, sharedPaint } = await start({ store: first.store });
    const disposed: string[] = [];
    for (const slot of ["north", "south", "north", "south", "south"]) {
        await ok(saves.loadAsync(slot));
        sharedPaint.get(slot).onDisposeObservable.add(() => disposed.push(slot));
    }
    const count = (name) => scene.materials.filter((each) => each.name === name).length;
    expect([count("feathers"), count("flag"), scene.particleSystems.length]).toEqual([3, 0, 1]);
    const flag = Object.assign(createBox(scene, "flag"), { material: sharedPaint.get("north") });
    flag.isReady(true);
    expect([count("flag"), disposed]).toEqual([1, []]);
});

test("a load and a new game leave no material or texture of play's instances in the scene", async () => {
    const { game, scene, saves, flocks, add } = await start();
    const paint = (flock) =>
        flock.birds.forEach(({ mesh }) => {
            mesh.material.diffuseTexture = RawTexture.CreateRGBATexture(new Uint8Array(4), 1, 1, scene);
        });
    const red = new StandardMaterial("red", scene);
    add();
    await ok(saves.saveAsync("a"));
    const before = scene.materials.length;
    for (let round = 0; round < 3; round++) {
        add();
        flocks.pop()!.dispose();
    }
    await ok(saves.loadAsync("a"));
    expect(scene.materials.length).toBe(before);
    paint(add());
    add().birds[0].mesh.material = red;
    await ok(game.startNewGameAsync());
    expect([scene.materials.map(({ name }) => name).sort(), scene.textures]).toEqual([["feathers", "flag", "red"], []]);
});

test("a material that the game makes on first use is the same one after loads that have left it unused", async () => {
    const { scene, saves, flocks, add } = await start();
    const { birds } = add();
    scene.particleSystems[0].dispose();
    await ok(saves.saveAsync("dry"));
    const wet = (birds[0].mesh.material = new StandardMaterial("wet", scene));
    await ok(saves.saveAsync("wet"));
    for (const slot of ["wet", "dry", "dry", "wet"]) {
        expect((await ok(saves.loadAsync(slot))).issues).toEqual([]);
        expect(flocks[0].birds[0].mesh.material === wet).toBe(slot === "wet");
    }
    expect(scene.materials.includes(wet)).toBe(true);
});

test.each([true, false])(
    "a node that no field holds is named if play made it, and goes if a load did, SaveAll: %s",
    async (isAll) => {
        const scene = createScene({ physics: false });
        class Tower {
            mesh = createBox(scene, "tower");
            constructor() {
                createBox(scene, "arrow");
            }
        }
        const { game, saves } = createGame({ scene, types: { Tower: { type: Tower, create: () => new Tower() } } });
        const towers: Tower[] = [];
        void (isAll ? SaveAll(scene, { state: { towers } }) : saves.register({ id: "towers", state: { towers } }));
        await ok(game.continueAsync());
        const pickup = createBox(scene, "arrow");
        towers.push(new Tower());
        await ok(saves.saveAsync("a"));
        for (let round = 0; round < 2; round++) {
            const { issues } = await ok(saves.loadAsync("a"));
            expect(issues).toEqual([{ code: "unsavedObject", message: expect.stringMatching(/^"arrow" /) }]);
            expect([pickup.isDisposed(), scene.meshes.length]).toEqual([false, 4]);
        }
        scene.meshes.slice(0, 2).forEach((each) => each.dispose());
        expect([(await ok(saves.loadAsync("a"))).issues, scene.meshes.length]).toEqual([[], 2]);
    },
);

test("with no SaveAll, held meshes get their colours and materials back, and a shared material that differs is named", async () => {
    const boot = (store?) => {
        const scene = createScene({ physics: false });
        const [ice, cloth] = ["ice", "cloth"].map((name) => new StandardMaterial(name, scene));
        const grey = new Color3(0.5, 0.5, 0.5);
        class Guard {
            body = Object.assign(createBox(scene, "body"), {
                material: new StandardMaterial(`skin ${serial++}`, scene),
            });
            cape = Object.assign(createBox(scene, "cape"), { material: cloth });
            torch = new PointLight("torch", Vector3.Zero(), scene);
            constructor() {
                this.body.material.diffuseColor = grey;
            }
        }
        const session = createGame({ scene, store, types: { Guard: { type: Guard, create: () => new Guard() } } });
        const guards: Guard[] = [];
        session.saves.register({ id: "guards", state: { guards } });
        return { ...session, guards, ice, cloth, grey, add: () => guards[guards.push(new Guard()) - 1] };
    };
    const first = boot();
    const [hurt, frozen] = [first.add(), first.add()];
    Object.assign(hurt.body.material, { diffuseColor: Color3.Red(), alpha: 0.5 });
    [frozen.body.material, frozen.torch.intensity] = [first.ice, 0.25];
    await ok(first.saves.saveAsync("a"));
    first.cloth.emissiveColor.g = 1;
    await ok(first.saves.saveAsync("dyed"));
    const { saves, guards, ice, cloth, grey } = boot(first.store);
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    const { diffuseColor, alpha } = guards[0].body.material;
    expect([diffuseColor.asArray(), alpha, grey.g]).toEqual([[1, 0, 0], 0.5, 0.5]);
    expect([guards[1].body.material === ice, guards[1].torch.intensity]).toEqual([true, 0.25]);
    expect([codesOf(await ok(saves.loadAsync("dyed"))), cloth.emissiveColor.g]).toEqual([["missingReference"], 0]);
});

test("an instance that a constructor makes, and that has a create of its own, is not there twice after a load", async () => {
    const scene = createScene({ physics: false });
    const ticks: string[] = [];
    class Ship {
        mesh = createBox(scene, "ship");
        observer = scene.onBeforeRenderObservable.add(() => ticks.push(this.kind));
        fleet;
        constructor(public kind) {}
    }
    class Fleet {
        flagship = Object.assign(new Ship("flagship"), { fleet: this });
        escorts = [new Ship("escort"), new Ship("escort")];
    }
    const types = {
        Ship: { type: Ship, args: ({ kind }) => kind, create: (kind) => new Ship(kind) },
        Fleet: { type: Fleet, create: () => new Fleet() },
    };
    const { game, saves } = createGame({ scene, types });
    const fleets: Fleet[] = [];
    SaveAll(scene, { state: { fleets } });
    await ok(game.continueAsync());
    fleets.push(new Fleet());
    const sunk = fleets[0].escorts.pop()!;
    sunk.mesh.dispose();
    sunk.observer.remove();
    await ok(saves.saveAsync("a"));
    for (let round = 0; round < 2; round++) {
        expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
        scene.render();
        expect([ticks.splice(0).sort(), scene.meshes.length]).toEqual([["escort", "flagship"], 2]);
    }
    expect([fleets[0].flagship.fleet === fleets[0], fleets[0].flagship.mesh.isDisposed()]).toEqual([true, false]);
});

test("a built instance that is made again lacks the nodes that its save has as disposed", async () => {
    const { scene, saves, flocks } = await start({ built: 1 });
    flocks[0].birds.shift()!.mesh.dispose();
    await ok(saves.saveAsync("a"));
    flocks.pop()!.dispose();
    await ok(saves.loadAsync("a"));
    expect(scene.meshes.map((mesh) => mesh.getTotalVertices())).toEqual([4, 4]);
    expect(flocks[0].birds.map(({ mesh }) => scene.meshes.includes(mesh))).toEqual([true, true]);
});

test("a refused save names a missing class once, and no node takes another's place meanwhile", async () => {
    const { game, scene, saves, flocks, add } = await start({ built: 1, listsBirds: false });
    flocks.pop()!.dispose();
    const { birds } = add();
    const { message } = await refused(saves.saveAsync("a"), "invalidInput");
    expect(message.match(/Add `Bird`/g)).toHaveLength(1);
    await ok(game.startNewGameAsync());
    expect([scene.meshes.length, birds.map(({ mesh }) => mesh.isDisposed())]).toEqual([3, [true, true, true]]);
});

test("the nodes of built instances go by their field, although each start names them anew", async () => {
    const boot = async (store?) => {
        const scene = createScene({ physics: false });
        class Bat {
            mesh = createBox(scene, `bat ${serial++}`);
            key = this.mesh.id;
            wing = Object.assign(createBox(scene, `wing ${serial++}`), { parent: this.mesh }).name;
            dispose() {
                this.mesh.dispose();
            }
        }
        const bats = [new Bat(), new Bat(), new Bat()];
        const session = createGame({ scene, store, types: { Bat: { type: Bat, create: () => new Bat() } } });
        SaveAll(scene, { state: { bats } });
        await ok(session.game.startNewGameAsync());
        const look = () => [
            scene.meshes.length,
            ...bats.map(({ mesh, key, wing }) => [
                mesh.position.x,
                mesh.id === key,
                mesh.getChildren()[0].name === wing,
            ]),
        ];
        return { ...session, bats, look };
    };
    const first = await boot();
    const fresh = first.look();
    first.bats.shift()!.dispose();
    first.bats[1].mesh.position.x = 7;
    const saved = first.look();
    await ok(first.saves.saveAsync("a"));
    const { game, saves, bats, look } = await boot(first.store);
    for (let round = 0; round < 2; round++) {
        const codes = codesOf(await ok(saves.loadAsync("a")));
        expect([look(), codes.filter((code) => code !== "contentChanged")]).toEqual([saved, []]);
        await ok(saves.saveAsync("a"));
        bats.pop()!.dispose();
        await ok(saves.loadAsync("a"));
        expect(look()).toEqual(saved);
        await ok(game.startNewGameAsync());
        expect(look()).toEqual(fresh);
    }
});

describe("a node that play has put in the field of a built one", () => {
    const boot = async (store?) => {
        const scene = createScene({ physics: false });
        let count = 0;
        class Ship {
            mesh;
            respawn(create: any = createBox) {
                this.mesh?.dispose();
                this.mesh = create(scene, `ship ${count++}`);
                createBox(scene, `wing ${count++}`).parent = this.mesh;
                return this;
            }
        }
        const ship = new Ship().respawn();
        const session = createGame({
            scene,
            store,
            types: { Ship: { type: Ship, create: () => new Ship().respawn() } },
        });
        SaveAll(scene, { state: { ship } });
        await ok(session.game.continueAsync());
        const look = () => [ship.mesh, ...ship.mesh.getChildren()].map(({ name, position }) => [name, position.x]);
        return { ...session, ship, look };
    };

    test("takes its place, as in a respawn", async () => {
        const first = await boot();
        const fresh = first.look();
        for (const x of [3, 7]) {
            first.ship.respawn().mesh.position.x = x;
            first.ship.mesh.getChildren()[0].position.x = -x;
            expect(codesOf(await ok(first.saves.saveAsync("a")))).toEqual([]);
        }
        const saved = first.look();
        first.ship.respawn();
        for (const { game, scene, saves, look } of [first, await boot(first.store)]) {
            expect([codesOf(await ok(saves.loadAsync("a"))), look(), scene.meshes.length]).toEqual([[], saved, 2]);
            await ok(game.startNewGameAsync());
            expect(look()).toEqual(fresh);
        }
    });

    test("is named by the save and the load if it is made otherwise", async () => {
        const first = await boot();
        first.ship.respawn((scene, name) => CreatePlane(name, {}, scene));
        expect(codesOf(await ok(first.saves.saveAsync("a")))).toContain("missingReference");
        expect(codesOf(await boot(first.store))).toContain("missingReference");
    });
});

test("a node that an instance has let go of since the save is not there twice after the load", async () => {
    const { scene, saves, add } = await start();
    const { birds } = add();
    await ok(saves.saveAsync("a"));
    birds.pop();
    await ok(saves.loadAsync("a"));
    expect(scene.meshes).toHaveLength(3);
});

test("the debris that a game makes as a load disposes of its nodes does not stay", async () => {
    const explode = ({ mesh }, scene) =>
        mesh.onDisposeObservable.add(() => [createBox(scene, "debris"), new ParticleSystem("smoke", 1, scene)]);
    const first = await start({ built: 1 });
    first.flocks[0].birds.pop()!.mesh.dispose();
    await ok(first.saves.saveAsync("a"));
    const { scene, saves, game, flocks, add } = await start({ built: 1, store: first.store });
    await ok(game.startNewGameAsync());
    [...flocks[0].birds, ...add().birds].forEach((bird) => explode(bird, scene));
    await ok(saves.loadAsync("a"));
    expect([scene.meshes.length, scene.particleSystems.filter(({ name }) => name === "smoke")]).toEqual([2, []]);
});

test("a node that play has given a built instance does not stay once a load has emptied its field", async () => {
    const { scene, saves, flocks } = await start({ built: 1 });
    const [flock] = flocks;
    await ok(saves.saveAsync("a"));
    flock.droppings.push(createBox(scene, "dropping"));
    await ok(saves.loadAsync("a"));
    expect([flocks[0] === flock, flock.droppings, scene.meshes.length]).toEqual([true, [], 3]);
});

test("with no SaveAll, a built instance that a load has made again keeps its node at the next load", async () => {
    const scene = createScene({ physics: false });
    class Boss {
        mesh = createBox(scene, "boss");
    }
    const bosses = [new Boss()];
    const { saves } = createGame({ scene, types: { Boss: { type: Boss, create: () => new Boss() } } });
    saves.register({ id: "bosses", state: { bosses } });
    await ok(saves.saveAsync("a"));
    bosses.pop()!.mesh.dispose();
    await ok(saves.loadAsync("a"));
    await ok(saves.loadAsync("a"));
    expect([bosses[0].mesh.isDisposed(), scene.meshes.length]).toEqual([false, 1]);
});

test("loads in the same page leave no skeleton of a model behind, and spare one that the game keeps", async () => {
    const scene = createScene({ physics: false });
    let kept;
    class Knight {
        mesh = Object.assign(createBox(scene, "knight"), { skeleton: new Skeleton("rig", "rig", scene) });
        horse = Object.assign(createBox(scene, "horse"), { skeleton: (kept ??= new Skeleton("legs", "legs", scene)) });
    }
    const { saves } = createGame({ scene, types: { Knight: { type: Knight, create: () => new Knight() } } });
    const knights: Knight[] = [];
    SaveAll(scene, { state: { knights } });
    await ok(saves.saveAsync("none"));
    knights.push(new Knight(), new Knight());
    await ok(saves.saveAsync("two"));
    for (const slot of ["two", "none", "two", "two"]) {
        await ok(saves.loadAsync(slot));
    }
    expect(scene.skeletons.map(({ uniqueId }) => uniqueId).sort()).toEqual(
        [kept, ...knights.map(({ mesh }) => mesh.skeleton)].map(({ uniqueId }) => uniqueId).sort(),
    );
});

test("the next save names a node that a timer from before the load has made a second time", async () => {
    const { scene, saves, flocks } = await start({ built: 1 });
    const [rook] = flocks[0].birds;
    await ok(saves.saveAsync("a"));
    rook.mesh.dispose();
    const respawn = () => (rook.mesh = createBox(scene, "rook "));
    await ok(saves.loadAsync("a"));
    respawn();
    const { issues } = await ok(saves.saveAsync("b"));
    expect(issues).toContainEqual({ code: "unsavedObject", message: expect.stringMatching(/^"rook " came after/) });
});

test("a built instance that is made again has its materials as saved, and later saves cover them", async () => {
    const first = await start({ built: 1 });
    first.flocks[0].birds[1].mesh.material.alpha = 0.5;
    await ok(first.saves.saveAsync("a"));
    const look = ({ flocks, scene }) => [
        flocks[0].birds.map(({ mesh }) => mesh.material.alpha),
        scene.materials.length,
    ];
    const saved = look(first);
    first.flocks.pop()!.dispose();
    expect([(await ok(first.saves.loadAsync("a"))).issues, look(first)]).toEqual([[], saved]);
    first.flocks.pop()!.dispose();
    await ok(first.game.startNewGameAsync());
    expect(look(first)).toEqual([[1, 1, 1], saved[1]]);
    first.flocks[0].birds[2].mesh.material.alpha = 0.25;
    const { issues } = await ok(first.saves.saveAsync("a"));
    expect(issues.filter(({ message }) => /feathers/.test(message))).toEqual([]);
    expect(look(await start({ built: 1, store: first.store }))[0]).toEqual([1, 1, 0.25]);
});

test("a pool outside the state gets its meshes back whole, each time", async () => {
    const [scene, shots, pool] = [createScene({ physics: false }), [] as any[], [] as any[]];
    class Shot {
        mesh = createBox(scene, "shot");
        dispose() {
            this.mesh.setEnabled(false);
            pool.push(this);
        }
    }
    const create = () => {
        const shot = pool.pop() ?? new Shot();
        shot.mesh.setEnabled(true);
        return shot;
    };
    const { game, saves } = createGame({ scene, types: { Shot: { type: Shot, create } } });
    SaveAll(scene, { state: { shots } });
    await ok(game.startNewGameAsync());
    shots.push(create());
    await ok(saves.saveAsync("a"));
    for (let round = 0; round < 2; round++) {
        shots.push(create(), create());
        await ok(saves.loadAsync("a"));
        expect([shots.length, pool.length, scene.meshes.map((each) => each.isEnabled()).sort()]).toEqual([
            1,
            2,
            [false, false, true],
        ]);
    }
});

describe.each([
    ["first", "find"],
    ["last", "findLast"],
])("a pool that the game is built with in part, and that gives out its %s hidden mesh,", (_, find) => {
    async function boot(store, isAsync) {
        const [scene, pool] = [createScene({ physics: false }), [] as any[]];
        class Bat {
            mesh = pool[find]((each) => !each.isEnabled()) ?? pool[pool.push(createBox(scene, "bat")) - 1];
            constructor(x = 0) {
                this.mesh.setEnabled(true);
                this.mesh.position.x = x;
            }
            dispose() {
                this.mesh.setEnabled(false);
            }
        }
        const bats = [1, 2, 3].map((x) => new Bat(x));
        const create = isAsync ? async () => new Bat() : () => new Bat();
        const session = createGame({ scene, store, types: { Bat: { type: Bat, create } } });
        SaveAll(scene, { state: { bats } });
        await ok(session.game.startNewGameAsync());
        const shown = () => scene.meshes.filter((each) => each.isEnabled()).map(({ position }) => position.x);
        const look = () => [bats.map(({ mesh }) => mesh.position.x), shown().sort((a, b) => a - b)];
        return { ...session, bats, look, Bat };
    }

    test.each([false, true])(
        "leaves each instance a mesh of its own, or names an async create (%s)",
        async (isAsync) => {
            let seed = 1;
            const random = (count) => (seed = (seed * 16807) % 2147483647) % count;
            for (let round = 0; round < 25; round++) {
                const first = await boot(undefined, isAsync);
                const { bats, Bat } = first;
                const playOn = () => {
                    for (let step = 0; step < 8; step++) {
                        void (random(5) < 3
                            ? bats.push(new Bat(10 + random(900)))
                            : bats.splice(random(3), 1)[0]?.dispose());
                    }
                };
                playOn();
                const saved = first.look();
                await ok(first.saves.saveAsync("a"));
                playOn();
                for (const { saves, look } of [first, first, await boot(first.store, isAsync)]) {
                    const { issues } = await ok(saves.loadAsync("a"));
                    if (isAsync && issues.some(({ message }) => message.startsWith("An async create"))) {
                        break;
                    }
                    expect(look()).toEqual(saved);
                }
            }
        },
    );
});

test("a load's result waits for an async create that waits for nothing", async () => {
    const [scene, bats] = [createScene({ physics: false }), [] as any[]];
    class Bat {
        mesh = createBox(scene, "bat");
    }
    const create = async () => {
        for (let step = 0; step < 50; step++) await null;
        return new Bat();
    };
    const { game, saves } = createGame({ scene, types: { Bat: { type: Bat, create } } });
    SaveAll(scene, { state: { bats } });
    await ok(game.startNewGameAsync());
    bats.push(new Bat(), new Bat());
    await ok(saves.saveAsync("a"));
    bats.pop().mesh.dispose();
    await ok(saves.loadAsync("a"));
    expect(bats.map(({ mesh }) => mesh.isDisposed())).toEqual([false, false]);
});

test("a saved node that a create aims at does not stand for the held one that play aimed at", async () => {
    const scene = createScene({ physics: false });
    const [hero, bats] = [createBox(scene, "hero"), [] as any[]];
    class Bat {
        target = hero;
        mesh = createBox(scene, "bat");
    }
    const { game, saves } = createGame({ scene, types: { Bat: { type: Bat, create: () => new Bat() } } });
    SaveAll(scene, { state: { bats } });
    await ok(game.startNewGameAsync());
    bats.push(new Bat(), new Bat());
    Object.assign(bats[0], { target: bats[1].mesh }).target.position.x = 5;
    await ok(saves.saveAsync("a"));
    expect(codesOf(await ok(saves.loadAsync("a")))).toEqual([]);
    expect([hero.name, hero.position.x, bats[0].target === bats[1].mesh, bats[1].target === hero]).toEqual([
        "hero",
        0,
        true,
        true,
    ]);
    expect([bats[1].mesh.position.x, scene.meshes.length]).toEqual([5, 3]);
});

test("a built node stays, though it is like one that a constructor makes and no field holds", async () => {
    const [scene, flags] = [createScene({ physics: false }), [] as any[]];
    const built = createBox(scene, "marker");
    class Flag {
        mesh = createBox(scene, "flag");
        constructor() {
            const marker = createBox(scene, "marker");
            this.mesh.onDisposeObservable.add(() => marker.dispose());
        }
        dispose() {
            this.mesh.dispose();
        }
    }
    const { game, saves } = createGame({ scene, types: { Flag: { type: Flag, create: () => new Flag() } } });
    saves.register({ id: "flags", state: { flags } });
    await ok(game.startNewGameAsync());
    flags.push(new Flag());
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect([built.isDisposed(), scene.meshes.length]).toEqual([false, 3]);
});

test("a mesh that play has hidden and dropped may be in a pool, so it stays, and is named if create makes a new one", async () => {
    const { saves, scene, flocks, add } = await start();
    add();
    await ok(saves.saveAsync("a"));
    flocks.pop()!.birds.forEach(({ mesh }) => mesh.setEnabled(false));
    const { issues } = await ok(saves.loadAsync("a"));
    expect(issues[0]).toEqual({
        code: "unsavedObject",
        message: expect.stringMatching(/^"rook \d+", "lark \d+" may be left/),
    });
    expect(scene.meshes.map((each) => each.isEnabled())).toEqual([false, false, false, true, true, true]);
});
