// Bodies that are no pawn, at the times when their ground is not there.
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { boxAround, ok, play } from "../support/game.js";
import { createBox, createGround } from "../support/scene.js";
import { all, createIsland, createRoom, createTown, one, v } from "./support.js";

test("a saved body of the game does not fall while the next map is built", async () => {
    const flat = ({ scene }) => createGround(scene);
    const options = { physics: true, start: "west", maps: { west: flat, east: flat } };
    const { game, scene, world, slow, finish } = await createTown(options);
    const dog = createBox(scene, "dog", { at: [3, 0.5, 0], mass: 1 }).addBehavior(new SaveBehavior());
    slow.add("east");
    const travel = world.travelAsync("east");
    await play(game, 60);
    await finish("east");
    await ok(travel);
    await play(game, 10);
    expect(dog.position.y).toBeCloseTo(0.5, 1);
});

test("a spawn does not fall after a load when the map adds its cells as it starts", async () => {
    const { game, scene, world, saves, hero } = await createTown({ physics: true, start: null, hold: { when: "off" } });
    world.onMapStartedObservable.add(() => {
        world.addCell({ id: "far", ...boxAround(200), loadRange: 30, load: () => createGround(scene, { x: 200 }) });
    });
    const goTo = (x, frames) => ((hero.position.x = x), play(game, frames));
    await ok(game.startNewGameAsync({ map: "town" }));
    await goTo(200, 2);
    world.spawn("crate", { position: v(205, 0.5, 0) });
    await goTo(0, 2);
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    await ok(saves.loadAsync("a"));
    await play(game, 60);
    await goTo(200, 2);
    expect(one(game, "crate").position.y).toBeCloseTo(0.5, 1);
});

test("the spawns of a disposed cell stay away when another cell loads", async () => {
    const { game, world, cells, goTo } = await createIsland();
    world.spawn("barrel");
    cells.home.dispose();
    await goTo(200);
    expect(all(game, "barrel").length).toBe(0);
});

test("a spawn that is thrown into an unloaded cell is there when the cell loads", async () => {
    const { game, world, goTo } = await createIsland({ physics: true });
    world.spawn("crate", { position: v(185, 8, 0) }).physicsBody.setLinearVelocity(v(12));
    await play(game, 150);
    await goTo(200);
    await play(game, 100);
    expect(one(game, "crate").position.y).toBeGreaterThan(0);
});

test("an afterStart body that a load puts in an unloaded cell does not fall", async () => {
    const addBall = (scene) => {
        createBox(scene, "ball", { at: [5, 0.5, 0], mass: 1 }).addBehavior(new SaveBehavior({ afterStart: true }));
    };
    const first = await createIsland({ physics: true });
    addBall(first.scene);
    await first.goTo(200);
    await ok(first.saves.saveAsync("a"));
    const later = await createIsland({ physics: true, store: first.store });
    await later.goTo(200);
    createBox(later.scene, "ball", { at: [205, 0.5, 0], mass: 1 }).addBehavior(new SaveBehavior({ afterStart: true }));
    await ok(later.saves.loadAsync("a"));
    await play(later.game, 60);
    expect(one(later.game, "ball").position.y).toBeCloseTo(0.5, 1);
});

test("a map's body in a slow cell waits for its ground in a new game, and then moves", async () => {
    const field = ({ scene, addCell }) => {
        addCell({ id: "soil", ...boxAround(0), load: town.builder("soil", () => createGround(scene)) });
        const root = createRoom(scene, "field");
        createBox(scene, "ball", { at: [5, 3, 0], mass: 1 }).addBehavior(new SaveBehavior()).parent = root;
        return root;
    };
    const town = await createTown({ physics: true, start: null, maps: { field } });
    town.slow.add("soil");
    await ok(town.game.startNewGameAsync({ map: "field" }));
    await play(town.game, 60);
    await town.finish("soil");
    await play(town.game, 90);
    expect(one(town.game, "ball").position.y).toBeCloseTo(0.5, 1);
});
