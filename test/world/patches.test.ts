// What play had not touched follows a patch, and state finds its object whatever the order in which things are made.
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { expect, test } from "@jest/globals";
import { SaveAll, SaveBehavior } from "babylon-continuity";
import { createThing, find, registered } from "../saves/support.js";
import { boxAround, codesOf, createGame, deferred, ok, play } from "../support/game.js";
import { createBox, settle } from "../support/scene.js";

function withHero(options, x = 0) {
    const session = createGame({ hold: { when: "off" }, ...options });
    const pawn = new TransformNode("hero", session.scene);
    pawn.position.set(x, 0, 8);
    session.players.add({ id: "p", pawn });
    return { ...session, walkTo: (to) => ((pawn.position.x = to), play(session.game, 4)) };
}

test.each([1, 2])(
    "in version %i, what play had not touched is as saved at the same version, and else as built",
    async (version) => {
        const start = (n, options = {}) => {
            const { scene, ...session } = createGame(options);
            const [wall, crate] = ["wall", "crate"].map((name) => createBox(scene, name, { at: [n, 0, 0] }));
            const sun = Object.assign(new HemisphericLight("sun", Vector3.Up(), scene), { intensity: n });
            wall.metadata = { hp: n, armour: n };
            const rules = registered(session.saves, "rules", { prices: { sword: n, axe: n } });
            SaveAll(scene);
            const look = () => [wall.position.x, sun.intensity, wall.metadata.armour, rules.prices.axe];
            const played = () => [crate.position.x, wall.metadata.hp, rules.prices.sword];
            return {
                ...session,
                look,
                played,
                touch: () => (crate.position.x = wall.metadata.hp = rules.prices.sword = 9),
            };
        };
        const first = start(1);
        first.touch();
        await ok(first.saves.saveAsync("a"));
        const { saves, look, played } = start(2, { store: first.store, version });
        const codes = new Set(codesOf(await ok(saves.loadAsync("a"))));
        expect([look(), played(), [...codes]]).toEqual([
            Array(4).fill(version),
            [9, 9, 9],
            version === 1 ? ["contentChanged"] : [],
        ]);
    },
);

test("a patch that puts an item into a list writes no saved item into another", async () => {
    const start = (names, options = {}) => {
        const session = createGame(options);
        const items = names.map((name) => ({ name, wear: 0 }));
        return { ...session, items, shop: registered(session.saves, "shop", { stock: [...items] }) };
    };
    const first = start(["sword", "axe"]);
    first.shop.stock.shift();
    first.shop.stock[0].wear = 2;
    await ok(first.saves.saveAsync("a"));
    const { saves, shop, items } = start(["shield", "sword", "axe"], { store: first.store, version: 2 });
    await ok(saves.loadAsync("a"));
    expect([shop.stock, items[1]]).toEqual([[{ name: "axe", wear: 2 }], { name: "sword", wear: 0 }]);
});

test.each([16, 64])(
    "a grid whose cells go from 32 to %i keeps what was mined, referred to and dropped there",
    async (size) => {
        const start = (cellSize, options = {}) => {
            const session = withHero({ prefabs: { cart: (scene) => createThing(scene, "cart") }, ...options }, 32);
            const load = ({ scene, x, z }) => {
                const chunk = new TransformNode("chunk", scene);
                chunk.position.x = x * cellSize;
                for (let at = 8; z === 0 && at < cellSize; at += 16) {
                    createBox(scene, `ore ${at}`, { at: [at, 0, 8] }).parent = chunk;
                }
                SaveAll(chunk);
                return chunk;
            };
            session.world.addGrid({ id: "land", cellSize, loadRange: 30, changesOnly: true, load });
            const oreAt = (x) =>
                session.scene.meshes.find((mesh) => mesh.computeWorldMatrix(true).m[12] === x && mesh.isEnabled());
            return { ...session, oreAt, quest: registered(session.saves, "quest", { target: null }) };
        };
        const first = start(32);
        await play(first.game, 3);
        first.oreAt(40).dispose();
        (first.quest.target = first.oreAt(56)).position.x += 1;
        first.world.spawn("cart", { position: new Vector3(50, 0, 8) });
        await ok(first.saves.saveAsync("a"));
        const { game, saves, oreAt, quest, issues } = start(size, { store: first.store, version: 2 });
        await ok(saves.loadAsync("a"));
        await play(game, 4);
        expect([8, 24, 40, 56, 57].filter(oreAt)).toEqual([8, 24, 57]);
        expect([quest.target === oreAt(57), find(game, "cart")?.position.x, issues]).toEqual([true, 50, []]);
    },
);

test.each(["together", "each as it comes"])(
    "models of one root name keep their state in any order, saved %s",
    async (how) => {
        const start = async (names, store?) => {
            const session = createGame({ store });
            const roots = {};
            void (store && how !== "together" && (await ok(session.saves.loadAsync("a"))));
            for (const name of names) {
                createBox(session.scene, name).parent = roots[name] = new TransformNode("__root__", session.scene);
                void (how !== "together" && SaveAll(roots[name]));
                await settle();
            }
            SaveAll(session.scene);
            return { ...session, roots: roots as any };
        };
        const first = await start(["house", "boat"]);
        [first.roots.house.position.x, first.roots.boat.position.x] = [1, 2];
        expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
        const { saves, roots } = await start(["boat", "house"], first.store);
        void (how === "together" && (await ok(saves.loadAsync("a"))));
        expect([roots.house.position.x, roots.boat.position.x]).toEqual([1, 2]);
    },
);

test("a node that the game makes while a cell loads takes its record at once", async () => {
    const first = createGame();
    createThing(first.scene, "dog", { hp: 9 }).metadata.hp = 5;
    await ok(first.saves.saveAsync("a"));
    const { game, scene, saves, world } = withHero({ store: first.store });
    await ok(saves.loadAsync("a"));
    world.addCell({ id: "far", ...boxAround(0), load: () => deferred().promise });
    await play(game, 2);
    const dog = createThing(scene, "dog", { hp: 9 });
    await settle();
    expect(dog.metadata.hp).toBe(5);
});

test("the record of a node that was made and saved while a cell loaded waits for that node", async () => {
    const first = withHero({});
    first.world.addCell({ id: "far", ...boxAround(0), load: () => deferred().promise });
    await play(first.game, 2);
    createThing(first.scene, "dog", { hp: 9 }).metadata.hp = 5;
    await ok(first.saves.saveAsync("a"));
    const { scene, saves } = withHero({ store: first.store });
    await ok(saves.loadAsync("a"));
    const dog = createThing(scene, "dog", { hp: 9 });
    await settle();
    expect(dog.metadata.hp).toBe(5);
});

test("a migration's rename reaches a reference into a cell that has no section", async () => {
    const start = async (name, options = {}) => {
        const session = withHero({ saves: { changesOnly: true }, ...options });
        session.world.addCell({ id: "yard", ...boxAround(0), load: ({ scene }) => createThing(scene, name) });
        await play(session.game, 2);
        return { ...session, quest: registered(session.saves, "quest", {}) };
    };
    const first = await start("door");
    first.quest.target = find(first.game, "door");
    await ok(first.saves.saveAsync("a"));
    const migrations = { 1: (_values, _owner, edit) => edit.rename("door", "gate") };
    const { saves, quest } = await start("gate", { store: first.store, version: 2, migrations });
    expect([(await ok(saves.loadAsync("a"))).issues, quest.target?.name]).toEqual([[], "gate"]);
});

test("a renamed map is still the one of the node whose position a value holds, and that a held node rides on", async () => {
    const start = (map, options = {}) => {
        class Rider {
            node = new TransformNode("rider", session.scene);
        }
        const maps = { [map]: ({ scene }) => createThing(scene, "cart") };
        const types = { Rider: { type: Rider, create: () => new Rider() } };
        const session = createGame({ maps, types, ...options });
        return { ...session, Rider, state: registered(session.saves, "trip", {}) };
    };
    const first = start("old");
    await ok(first.game.startNewGameAsync({ map: "old" }));
    Object.assign(first.state, { rider: new first.Rider(), goal: find(first.game, "cart").position });
    first.state.rider.node.parent = find(first.game, "cart");
    await ok(first.saves.saveAsync("a"));
    const { game, saves, state } = start("new", { store: first.store, renames: { maps: { old: "new" } } });
    const [{ issues }, cart] = [await ok(saves.loadAsync("a")), find(game, "cart")];
    expect([issues, state.goal === cart.position, state.rider.node.parent === cart]).toEqual([[], true, true]);
});

test("isFirstVisit is true once for a map in a playthrough", async () => {
    const build = ({ scene }) => new TransformNode("root", scene);
    const { game, world, saves } = createGame({ maps: { a: build, b: build } });
    const visits: string[] = [];
    world.onMapStartedObservable.add(({ map, isFirstVisit }) => visits.push(isFirstVisit ? map.toUpperCase() : map));
    await ok(game.startNewGameAsync({ map: "a" }));
    await ok(saves.saveAsync("s"));
    for (const step of ["b", "a", "b", "load", "b", "new", "b", "plus", "b"]) {
        const calls = {
            load: () => saves.loadAsync("s"),
            new: () => game.startNewGameAsync({ map: "a" }),
            plus: () => game.startNewGamePlusAsync({ map: "a", carry: { players: true } }),
        };
        await ok(calls[step]?.() ?? world.travelAsync(step));
    }
    expect(visits.join("")).toBe("ABabaBABAB");
});

test("of a place that play has changed, the position, scaling or rotation that it had not touched follows a patch", async () => {
    const start = (version, store?) => {
        const boulder = (scene) =>
            Object.assign(new TransformNode("boulder", scene), { scaling: new Vector3(version, 1, 1) });
        const session = createGame({ version, store, prefabs: { boulder } });
        const [door, cart] = ["door", "cart"].map((name) => createBox(session.scene, name, { at: [version, 0, 0] }));
        cart.rotation.y = version;
        SaveAll(session.scene);
        return { ...session, door, cart };
    };
    const first = start(1);
    first.door.rotation.y = first.cart.position.x = 0.5;
    first.world.spawn("boulder", { position: new Vector3(7, 0, 0) });
    await ok(first.saves.saveAsync("a"));
    const { saves, game, door, cart } = start(2, first.store);
    await ok(saves.loadAsync("a"));
    const rows = [door, cart, find(game, "boulder")].map((node) => [node.position.x, node.scaling.x, node.rotation.y]);
    expect(rows).toEqual([
        [2, 1, 0.5],
        [0.5, 1, 2],
        [7, 2, 0],
    ]);
});

test("a wall that gets its body after it was marked follows a patch that turns it", async () => {
    const boot = (version, store?) => {
        const session = createGame({ version, store, physics: true });
        const wall = new TransformNode("wall", session.scene);
        wall.rotation.y = version / 2;
        wall.addBehavior(new SaveBehavior());
        new PhysicsBody(wall, PhysicsMotionType.STATIC, false, session.scene);
        return { ...session, wall };
    };
    const first = boot(1);
    await ok(first.saves.saveAsync("a"));
    const { saves, wall } = boot(2, first.store);
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect(wall.rotationQuaternion!.toEulerAngles().y).toBeCloseTo(1);
});

test("particle systems of one name are told apart by the points that they emit from", async () => {
    const boot = (xs, store?) => {
        const session = createGame({ store });
        const fires = xs.map((x) =>
            Object.assign(new ParticleSystem("fire", 1, session.scene), { emitter: new Vector3(x) }),
        );
        SaveAll(session.scene);
        return { ...session, fires };
    };
    const first = boot([1, 2]);
    first.fires[0].start();
    await ok(first.saves.saveAsync("a"));
    const { saves, fires } = boot([2, 1], first.store);
    await ok(saves.loadAsync("a"));
    expect(fires.map((each) => each.isStarted())).toEqual([false, true]);
});

test("the like parts of a spawn are matched by their places in it, wherever it was spawned", async () => {
    const carWith = (xs) => (scene) => {
        const car = createBox(scene, "car");
        xs.forEach((x) => (createBox(scene, "wheel", { at: [x, 0, 0] }).parent = car));
        return (SaveAll(car), car);
    };
    const first = createGame({ prefabs: { car: carWith([1, 2]) } });
    first.world.spawn("car", { position: new Vector3(0, 0, 5) }).getChildMeshes()[0].isVisible = false;
    await ok(first.saves.saveAsync("a"));
    const { saves, scene } = createGame({ store: first.store, prefabs: { car: carWith([2, 1]) } });
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect(scene.meshes.filter(({ isVisible }) => !isVisible).map(({ position }) => position.x)).toEqual([1]);
});
