// Two small games for the world's tests: a town with other maps to travel to, and an island of streamed cells.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Observable } from "@babylonjs/core/Misc/observable.js";
import { SaveBehavior } from "babylon-continuity";
import { boxAround, createGame, createSaved, deferred, ok, play } from "../support/game.js";
import { createBox, createGround, createScene, record, settle } from "../support/scene.js";

export const v = (x = 0, y = 0, z = 0) => new Vector3(x, y, z);

/** A saved node whose state is also its `metadata`. */
export function createThing(scene, name, { state = { gold: 0 }, ...options }: any = {}) {
    const node = createSaved(scene, name, { state, ...options });
    node.metadata = state;
    return node;
}

/** The nodes of this name that are in the game: neither disposed nor destroyed. */
export const all = (game, name) =>
    game.scene.getNodes().filter((node) => node.name === name && !SaveBehavior.Get(node)?.isDestroyed);

/** The one node of this name that is in the game. */
export function one(game, name) {
    const found = all(game, name);
    if (found.length !== 1) {
        throw new Error(`The game has ${found.length} nodes named "${name}", not 1.`);
    }
    return found[0];
}

export const destroy = (node) => SaveBehavior.Get(node)!.destroy();

/** A node's place in the world, rounded. */
export const placeOf = (node) =>
    node
        .computeWorldMatrix(true)
        .getTranslation()
        .asArray()
        .map((value) => Number(value.toFixed(3)) + 0);

/** Every saved node that is in the game, as sorted lines of text. */
export const describeWorld = (game) =>
    game.scene
        .getNodes()
        .filter((node) => SaveBehavior.Get(node)?.isDestroyed === false)
        .map((node) => JSON.stringify([node.name, node.parent?.name, placeOf(node), node.isEnabled(), node.metadata]))
        .sort();

/** Lets promises run, with no frames, until `condition` holds. */
export async function until(condition) {
    for (const start = Date.now(); !condition(); await settle()) {
        if (Date.now() - start > 60_000) {
            throw new Error(`It never came true: ${condition}`);
        }
    }
}

/** What a promise has resolved to so far, as `value`. */
export function watch(promise) {
    const seen: any = {};
    promise.then((value) => (seen.value = value));
    return seen;
}

/** The number of observers of each of an object's observables that has any. */
export const observersOf = (holder) =>
    Object.fromEntries(
        Object.entries(holder)
            .filter(([, value]) => value instanceof Observable)
            .map(([name, { observers }]: any) => [name, observers.filter((each) => !each._willBeUnregistered).length])
            .filter(([, count]) => count > 0),
    );

export const prefabs = {
    barrel: (scene, args) => createThing(scene, "barrel", { state: { gold: 0, ...args } }),
    cart(scene) {
        const cart = createThing(scene, "cart");
        createThing(scene, "wheel", { parent: cart, at: [1, 0, 0] });
        return cart;
    },
    crate: (scene) => createBox(scene, "crate", { mass: 1 }),
};

/** A map or cell: a root with a chest, a coin and a door, at `x`. */
export function createRoom(scene, name, x = 0) {
    const root = new TransformNode(name, scene);
    ["chest", "coin", "door"].forEach((thing, index) =>
        createThing(scene, `${name} ${thing}`, { id: thing, parent: root, at: [x + index, 0, 0] }),
    );
    return root;
}

/**
 * Builders that a test can slow down. Each call is logged in `calls`; while its name is in `slow` it waits for
 * `finish(name)`, and only then builds. While its name is in `broken` it throws.
 */
export function createBuilders() {
    const calls: any[] = [];
    const slow = new Set<string>();
    const broken = new Set<string>();
    const callsOf = (name) => calls.filter((call) => call.name === name);
    const builder = (name, build) => (context) => {
        const gate = deferred();
        calls.push({ name, gate, ...context });
        if (broken.has(name)) {
            throw new Error(`no files for ${name}`);
        }
        return slow.has(name) ? gate.promise.then(() => build(context)) : build(context);
    };
    const finish = async (name) => {
        slow.delete(name);
        callsOf(name).forEach(({ gate }) => gate.resolve());
        await settle();
    };
    const started = (name, count = 1) => until(() => callsOf(name).length >= count);
    return { calls, callsOf, slow, broken, builder, finish, started };
}

/** The maps "town", "cave" and "tower", and a hero who belongs to the game. It starts in `start`. */
export async function createTown({ start = "town", maps = {}, ...options }: any = {}) {
    const builders = createBuilders();
    const rooms = ["town", "cave", "tower"].map((name) => [name, ({ scene }) => createRoom(scene, name)]);
    const entries = Object.entries({ ...Object.fromEntries(rooms), ...maps });
    const made = createGame({
        maps: Object.fromEntries(entries.map(([name, build]) => [name, builders.builder(name, build)])),
        prefabs,
        ...options,
    });
    const hero = new TransformNode("hero", made.scene);
    const player = made.players.add({ id: "p1", pawn: hero });
    if (start) {
        await ok(made.game.startNewGameAsync({ map: start }));
    }
    return { ...made, ...builders, hero, player };
}

/** Saves while there is ground at the origin, and then takes it away, so that a load has to wait for it. */
export async function saveOnGroundThatGoes({ scene, saves }, slot) {
    const ground = createGround(scene);
    await ok(saves.saveAsync(slot));
    ground.dispose();
}

/** Where the island's cells are. Each is 20 m wide and loads within 30 m. */
const cellsAt = { home: 0, far: 200, end: 400 };

/**
 * A game with no `maps` whose three cells each hold a room and, with physics, a ground. "home" has loaded.
 * `fill(scene, id, root)` adds to a cell.
 */
export async function createIsland({
    physics = false,
    createPawn = undefined,
    fill = undefined,
    ...options
}: any = {}) {
    const builders = createBuilders();
    const made = createGame({ scene: createScene({ physics }), prefabs, ...options });
    const { game, scene, world, players } = made;
    const cells = {};
    for (const [id, x] of Object.entries(cellsAt)) {
        const load = builders.builder(id, () => {
            const root = createRoom(scene, id, x);
            if (physics) {
                createGround(scene, { x, name: `${id} ground` }).parent = root;
            }
            fill?.(scene, id, root);
            return root;
        });
        cells[id] = world.addCell({ id, ...boxAround(x), loadRange: 30, load });
    }
    const hero = createPawn?.(scene) ?? createBox(scene, "hero", { at: [0, 0.5, 0], mass: physics ? 1 : undefined });
    const player = players.add({ id: "p1", pawn: hero });
    const goTo = async (x) => {
        player.teleport(v(x, 0.5, 0));
        await play(game, 4);
    };
    await goTo(0);
    const events = {
        held: record(players.onHeldObservable),
        released: record(players.onReleasedObservable),
        ready: record(world.onReadyObservable),
    };
    return { ...made, ...builders, ...events, cells, hero, player, goTo };
}

/** The island, with the slot "far" saved in the far cell, the hero home again, and that cell slow to load. */
export async function createIslandWithFarSave(options = {}) {
    const island = await createIsland(options);
    await island.goTo(200);
    await ok(island.saves.saveAsync("far"));
    await island.goTo(0);
    island.slow.add("far");
    [island.held, island.released, island.ready, island.calls].forEach((list) => list.splice(0));
    return island;
}
