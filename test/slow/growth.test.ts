import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { boxAround, createGame, ok, play } from "../support/game.js";
import { createBox, createGround } from "../support/scene.js";
import { all, createRoom, createThing, observersOf, one, prefabs, v } from "../world/support.js";

async function heapAsync() {
    // Babylon lets go of removed observers in a timer.
    await new Promise((resolve) => setTimeout(resolve, 5));
    globalThis.gc!();
    // Buffers are freed by the collection after the one that finds them dead.
    globalThis.gc!();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
}

test("500 cycles of travel, save and load leave no growth in nodes, bodies, observers or heap", async () => {
    const map =
        (name) =>
        ({ scene, addCell }) => {
            addCell({ id: "yard", ...boxAround(0), load: () => createGround(scene) });
            const root = createRoom(scene, name);
            // 32 KB a build, so that one record or save kept from each cycle adds 16 MB.
            const crate = createBox(scene, "ballast", { at: [50, 0, 0], mass: 0 });
            crate.addBehavior(new SaveBehavior({ state: (crate.metadata = { load: new Uint8Array(32_768) }) }));
            crate.parent = root;
            return root;
        };
    const { game, scene, world, saves, players, store } = createGame({
        physics: true,
        prefabs,
        maps: { town: map("town"), cave: map("cave") },
    });
    const hero = createBox(scene, "hero", { at: [0, 0.5, 0], mass: 1 });
    const pet = createThing(scene, "pet", { state: { home: null } });
    const player = players.add({ id: "p1", pawn: hero });
    await ok(game.startNewGameAsync({ map: "town" }));
    world.spawn("barrel").parent = hero;

    const made: WeakRef<object>[] = [];
    async function runAsync(cycles) {
        for (let cycle = 0; cycle < cycles; cycle++) {
            all(game, "crate").forEach((crate) => crate.dispose());
            const crate = world.spawn("crate", { position: v(5, 0.5, 0) });
            pet.metadata.home = one(game, "town chest");
            made.push(new WeakRef(crate), new WeakRef(pet.metadata.home));
            await ok(saves.saveAsync("a"));
            await ok(world.travelAsync("cave"));
            await play(game);
            await ok(saves.loadAsync("a"));
            const ready = world.whenReadyAsync(hero);
            await play(game, 3);
            await ready;
            // As the render loop does: Babylon puts off some clearing up until then.
            scene.getEngine().endFrame();
        }
        const heap = await heapAsync();
        const census = {
            nodes: [scene.getNodes().length, scene.geometries.length, scene.materials.length],
            bodies: scene.getPhysicsEngine().getBodies().length,
            observers: [scene, scene.getEngine(), hero, pet, player, players, world, saves].map(observersOf),
            keys: (await store.listAsync("")).length,
        };
        return { heap, census };
    }

    // The compiler goes on optimising for about this long.
    const warm = await runAsync(250);
    const end = await runAsync(500);
    expect(end.census).toEqual(warm.census);
    expect(made.filter((node) => node.deref()).length).toBeLessThan(10);
    // The compiler's own code and notes take up to 3 MB in this time.
    expect(end.heap - warm.heap).toBeLessThan(6_000_000);
});
