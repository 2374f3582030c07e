import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { describe, expect, jest, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { codesOf, createGame, ok } from "../support/game.js";
import { createBox, settle } from "../support/scene.js";
import { find, refused, slotsOf } from "./support.js";

const messagesOf = async (call) => (await ok(call)).issues.map(({ message }) => message).join("\n");

class Fleet {
    ship: any = {};
    constructor(scene, calls) {
        this.ship.observer = scene.onBeforeRenderObservable.add(() => calls.push(this.ship));
    }
}

describe("SaveAll on a scene", () => {
    test("a load and a new game name what play has made and they leave, also in a game with no types", async () => {
        const { game, scene, saves } = createGame();
        const hero = { shield: null as any };
        SaveAll(scene, { state: { hero }, filter: ({ name }: any) => name !== "spark" });
        await ok(game.startNewGameAsync());
        await ok(saves.saveAsync("a"));
        hero.shield = createBox(scene, "shield");
        createBox(scene, "spark");
        const left = /^"shield" came after .* has left it in the scene/;
        expect(await messagesOf(saves.loadAsync("a"))).toMatch(left);
        expect(await messagesOf(game.startNewGameAsync())).toMatch(left);
        scene.getMeshByName("shield")!.dispose();
        expect(await messagesOf(saves.loadAsync("a"))).toBe("");
    });

    test("a field's observer runs after a load if it did at the save, and one that the load drops is removed", async () => {
        const boot = async (store?) => {
            const session = createGame({ store });
            const { onBeforeRenderObservable: frames } = session.scene;
            const calls: string[] = [];
            class Hero {
                input = this.listen();
                burning: any = null;
                listen() {
                    return frames.add(() => calls.push("input"));
                }
            }
            const hero = new Hero();
            SaveAll(session.scene, { state: { hero } });
            await ok(session.game.startNewGameAsync());
            const run = () => (session.scene.render(), calls.splice(0));
            const load = async (slot) => {
                await ok(session.saves.loadAsync(slot));
                const atOnce = run();
                await new Promise((resolve) => setTimeout(resolve, 2));
                expect(run()).toEqual(atOnce);
                return atOnce;
            };
            return { ...session, hero, frames, calls, run, load };
        };
        const { game, saves, store, hero, frames, calls, run, load } = await boot();
        await ok(saves.saveAsync("alive"));
        frames.remove(hero.input);
        expect((await ok(saves.saveAsync("dead"))).issues).toEqual([]);
        hero.burning = frames.add(() => calls.push("burning"));
        expect([await load("alive"), await load("dead"), await load("alive")]).toEqual([["input"], [], ["input"]]);
        hero.input.remove();
        expect(run()).toEqual([]);
        hero.input = hero.listen();
        await ok(saves.saveAsync("respawned"));
        frames.remove(hero.input);
        expect(await load("respawned")).toEqual(["input"]);
        await ok(game.startNewGameAsync());
        expect(run()).toEqual(["input"]);
        const next = await boot(store);
        expect([await next.load("dead"), await next.load("respawned")]).toEqual([[], ["input"]]);
    });
    test("the observer of a built instance's part stays removed once a create has made both again", async () => {
        const { game, scene } = createGame({
            types: { Fleet: { type: Fleet, create: () => new Fleet(scene, calls) } },
        });
        const calls: object[] = [];
        const fleets = [new Fleet(scene, calls)];
        SaveAll(scene, { state: { fleets } });
        await ok(game.startNewGameAsync());
        fleets.pop()!.ship.observer.remove();
        await ok(game.startNewGameAsync());
        scene.render();
        expect(calls.map((ship) => ship === fleets[0].ship)).toEqual([true]);
    });

    test("covers what has come by the first start or load, and takes its state for the built one then", async () => {
        const boot = async (store?) => {
            const session = createGame({ store });
            const state = { levelName: "" };
            createBox(session.scene, "tree");
            SaveAll(session.scene, { state });
            await settle();
            state.levelName = "orchard";
            const late = createBox(session.scene, "tree", { at: [5, 0, 0] });
            late.material = new StandardMaterial("bark", session.scene);
            return { ...session, late, state };
        };
        const first = await boot();
        expect((await ok(first.game.continueAsync())).issues).toEqual([]);
        expect(first.state.levelName).toBe("orchard");
        first.late.position.y = 2;
        first.late.material!.alpha = 0.5;
        expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
        const { game, late } = await boot(first.store);
        expect((await ok(game.continueAsync())).issues).toEqual([]);
        expect([late.position.asArray(), late.material!.alpha]).toEqual([[5, 2, 0], 0.5]);
    });

    test("does not bring back a stand-in that went before the start", async () => {
        const { game, scene } = createGame();
        const spinner = createBox(scene, "spinner");
        SaveAll(scene);
        spinner.dispose();
        expect((await ok(game.startNewGameAsync())).issues).toEqual([]);
        expect([spinner.isDisposed(), scene.meshes.length]).toEqual([true, 0]);
    });

    test("gives a second game on the same scene its save, in the state that it brings", async () => {
        const first = createGame();
        const [old, fresh] = [{ gold: 200 }, { gold: 200 }];
        SaveAll(first.scene, { state: old });
        await ok(first.game.continueAsync());
        old.gold = 150;
        await ok(first.saves.autosaveAsync());
        first.game.dispose();
        const { game, scene, saves } = createGame({ scene: first.scene, store: first.store });
        await settle();
        SaveAll(scene, { state: fresh });
        createBox(scene, "late");
        expect((await ok(game.continueAsync())).issues).toEqual([]);
        expect([fresh.gold, await messagesOf(saves.saveAsync("a"))]).toEqual([150, ""]);
    });

    test("is closed by a save that comes first", async () => {
        const { game, scene, saves } = createGame();
        const state = { gold: 1 };
        SaveAll(scene, { state });
        state.gold = 2;
        createBox(scene, "hut");
        expect(await messagesOf(saves.saveAsync("a"))).toContain('"hut" came');
        await ok(game.startNewGameAsync());
        expect(state.gold).toBe(1);
        expect(await messagesOf(saves.saveAsync("a"))).toContain('"hut" came');
    });
});

describe("what play makes", () => {
    test("is named by each save with counts, and once by the log", async () => {
        const { game, scene, saves } = createGame();
        SaveAll(scene);
        await ok(game.startNewGameAsync());
        game.onIssueObservable.clear();
        const warn = jest.spyOn(Logger, "Warn");
        ["arrow", "arrow", "spark_1", "spark_22"].forEach((name) => createBox(scene, name));
        expect(await messagesOf(saves.saveAsync("a"))).toMatch(/^"arrow" \(2\), "spark_#" \(2\) came.*create.*filter/);
        createBox(scene, "arrow");
        expect(await messagesOf(saves.autosaveAsync())).toContain('"arrow" (3)');
        createBox(scene, "hut");
        await ok(saves.saveAsync("a"));
        const logged = warn.mock.calls.map(([text]) => String(text).match(/"[^"]+"/g));
        warn.mockRestore();
        expect(logged).toEqual([['"arrow"', '"spark_#"'], ['"hut"']]);
    });

    test("is not named if a create or a prefab makes it again, a filter leaves it out, or it is Babylon's", async () => {
        const dressed = (name) => {
            const node = createBox(scene, name);
            const hat = Object.assign(createBox(scene, "hat"), { parent: node });
            hat.material = new StandardMaterial("felt", scene);
            return node;
        };
        class Guard {
            node = dressed("guard");
        }
        const { game, scene, saves, world } = createGame({
            physics: true,
            types: { Guard: { type: Guard, create: () => new Guard() } },
            prefabs: { clown: () => dressed("clown") },
        });
        const guards: Guard[] = [];
        SaveAll(scene, { state: { guards }, filter: (thing: any) => thing.name !== "smoke" });
        await ok(game.startNewGameAsync());
        guards.push(new Guard());
        world.spawn("clown");
        createBox(scene, "smoke").material = new StandardMaterial("grey", scene);
        new PhysicsCharacterController(Vector3.Zero(), { capsuleHeight: 2, capsuleRadius: 0.5 }, scene);
        expect(await messagesOf(saves.saveAsync("a"))).not.toContain("came after");
        guards.pop();
        expect(await messagesOf(saves.saveAsync("a"))).toContain('"guard", "hat", "felt" came');
    });
});

test("a changed instance that has taken itself out of its mesh's metadata is named", async () => {
    const { scene, saves } = createGame();
    const keeper = new (class Keeper {
        isAwake = true;
    })();
    const mesh = Object.assign(createBox(scene, "keeper"), { metadata: { keeper } as any });
    SaveAll(scene);
    keeper.isAwake = false;
    mesh.metadata = null;
    expect(await messagesOf(saves.saveAsync("a"))).toContain("Keeper");
});

describe("an autosave", () => {
    const boot = (store?, options = {}) => {
        const session = createGame({ store, ...options });
        const build = () => ["floor", "wall", "roof"].map((name) => createBox(session.scene, name));
        const level = build();
        createBox(session.scene, "sky").infiniteDistance = true;
        SaveAll(session.scene);
        return { ...session, level, build };
    };

    test("leaves out a scene that the game has cleared, until the game builds it again", async () => {
        const { game, scene, saves, level, build } = boot();
        await ok(game.startNewGameAsync());
        level.slice(1).forEach((mesh) => mesh.dispose());
        await ok(saves.autosaveAsync());
        level[0].dispose();
        const banner = createBox(scene, "game over");
        expect(codesOf(await refused(saves.autosaveAsync(), "notInProgress", "disposed"))).toEqual(["skippedSave"]);
        expect(await slotsOf(saves)).toHaveLength(1);
        banner.dispose();
        build();
        expect((await ok(saves.autosaveAsync())).issues).toEqual([]);
    });

    test("leaves out the end of a cleared game whose place a new one takes", async () => {
        const options = { saves: { autosave: { onLeave: true } } };
        const { game, scene, saves, store, level, build } = boot(undefined, options);
        await ok(game.startNewGameAsync());
        level[0].position.x = 7;
        await ok(saves.autosaveAsync());
        level.slice(1).forEach((mesh) => mesh.dispose());
        expect(() => createGame({ scene, store })).toThrow("already");
        level[0].dispose();
        const [floor] = build();
        const next = createGame({ scene, store, ...options });
        SaveAll(scene);
        await ok(saves.flushAsync());
        expect((await ok(next.game.continueAsync())).issues).toEqual([]);
        expect(floor.position.x).toBe(7);
        await refused(saves.saveAsync("a"), "invalidInput", "disposed");
    });

    test("records a later level that an instance with a create holds", async () => {
        class Level {
            floor = createBox(scene, "second floor");
        }
        const { game, scene, saves, level } = boot(undefined, {
            types: { Level: { type: Level, create: () => new Level() } },
        });
        const state: any = {};
        saves.register({ id: "levels", state });
        await ok(game.startNewGameAsync());
        level.forEach((mesh) => mesh.dispose());
        state.level = new Level();
        expect((await ok(saves.autosaveAsync())).issues).toEqual([]);
        state.level.floor.dispose();
        await refused(saves.autosaveAsync(), "notInProgress", "disposed");
    });

    test.each(["scene", "game", "engine"])("under onLeave comes before the %s is disposed", async (which) => {
        const first = boot(undefined, { saves: { autosave: { onLeave: true } } });
        await ok(first.game.startNewGameAsync());
        first.level[0].position.x = 7;
        ({ ...first, engine: first.scene.getEngine() })[which].dispose();
        await ok(first.saves.flushAsync());
        const { game, saves } = boot(first.store);
        expect(await slotsOf(saves)).toHaveLength(1);
        await ok(game.continueAsync());
        expect(find(game, "floor").position.x).toBe(7);
    });

    test("is not made for a game that is disposed before it has started", async () => {
        const first = boot(undefined, { saves: { autosave: { onLeave: true } } });
        first.scene.dispose();
        await ok(first.saves.flushAsync());
        expect(await slotsOf(boot(first.store).saves)).toEqual([]);
    });
});
