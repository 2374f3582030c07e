// What lets the checker gate a release: a restart, accepted differences, few rows, and no way to hang.
import { ActionManager } from "@babylonjs/core/Actions/actionManager.js";
import { ExecuteCodeAction } from "@babylonjs/core/Actions/directActions.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { NodeMaterial } from "@babylonjs/core/Materials/Node/nodeMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { afterEach, expect, jest, test } from "@jest/globals";
import { ListSavesAsync, MemoryStore, SaveAll } from "babylon-continuity";
import { DiffSaves, FindUnsavedAsync, ReadSaveAsync, ViewGame } from "babylon-continuity/inspect";
import { CreateSeal } from "babylon-continuity/seal";
import { contentOf, prefabs, refused, registered, slotsOf } from "../saves/support.js";
import { boxAround, codesOf, createGame, createSaved, ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";
import { createRoom, findAsync, namesOf } from "./room.js";

afterEach(() => void jest.restoreAllMocks());

/** Checks the game that `start` makes, with `start` as its restart too. */
async function checkAsync(start, change: any = () => {}) {
    const first = await start(new MemoryStore());
    const all = { watch: first.watch, restart: async (store) => start(store) };
    return (await ok(FindUnsavedAsync(first.game, () => change(first), all))).differences;
}

test("a game that is right has no difference after a restart, with seals, profiles, cells, spawns and bodies", async () => {
    const seal = CreateSeal("secret");
    const home = (context) => {
        context.addCell({ id: "far", ...boxAround(100), loadRange: 5, load: contentOf({ well: 100 }) });
        return contentOf({ chest: 0 })(context);
    };
    const start = async (store) => {
        const room = createRoom({ store, seal, profile: "ann", physics: true, prefabs, maps: { home } });
        room.face.material = NodeMaterial.CreateDefault("graph", room.scene);
        createBox(room.scene, "crate", { mass: 1, at: [5, 0, 0] });
        SaveAll(room.scene);
        const purse = { gold: 0 };
        const { pawn } = room.players.add({ id: "p1", pawn: createBox(room.scene, "hero"), state: purse });
        await ok(room.game.continueAsync({ map: "home" }));
        return { ...room, pawn, watch: { purse } };
    };
    const differences = await checkAsync(start, async ({ game, world, box, opening, pawn, watch }) => {
        box.position.x = watch.purse.gold = 3;
        pawn.position.x = 100;
        opening.play(true);
        world.spawn("sword");
        await play(game, 5);
    });
    expect(differences).toEqual([]);
});

test("a restart may dispose of the first game, as one with global state must", async () => {
    const start = (store) => {
        const session = createGame({ store });
        const door = createBox(session.scene, "door");
        SaveAll(session.scene);
        return { ...session, door };
    };
    const first = start(new MemoryStore());
    const change = () => void Object.assign(first.door, { renderingGroupId: 1 }).position.set(2, 0, 0);
    const restart = async (store) => (first.scene.dispose(), start(store));
    const { differences } = await ok(FindUnsavedAsync(first.game, change, { restart }));
    expect(differences.map(({ id, property }) => [id, property])).toEqual([["door", "renderingGroupId"]]);
});

test("a clone is checked although its parent is in no scene", async () => {
    const { game, scene } = createGame();
    const [root, bat] = ["__root__", "bat"].map((name) => createBox(scene, name));
    scene.removeMesh((bat.parent = root));
    const { differences } = await ok(FindUnsavedAsync(game, () => void bat.clone("young")));
    expect(differences.map(({ id, property }) => [id, property])).toEqual([
        [expect.stringMatching(/^__root__.young/), "exists"],
    ]);
});

test("a random builder is one row, and none once it builds from a saved seed", async () => {
    let starts = 0;
    const start = (isSeeded) => async (store) => {
        const { slots } = await ok(ListSavesAsync({ gameId: "test", store }));
        const seed = (isSeeded && slots[0]?.summary) || ++starts;
        const session = createGame({ store, saves: { getSummary: () => seed } });
        for (let index = 0; index < 20; index++) {
            createBox(session.scene, `shrub ${index}`, { at: [index, 0, seed] });
        }
        return session;
    };
    const [row, ...rest] = await checkAsync(start(false));
    expect([row.id, row.property, row.others.length, rest]).toEqual(["shrub 0", "position", 19, []]);
    expect(row.hint).toMatch(/^Only a restart loses it.*seed.*19 more differences/);
    expect(await checkAsync(start(true))).toEqual([]);
});

test("a restart finds what was changed before the check, and repeats nothing that the load has shown", async () => {
    const start = (store) => ({ ...createGame({ store }), watch: { hero: { level: 1, gold: 0 } } });
    const first = start(new MemoryStore());
    first.watch.hero.level = 9;
    const change = () => void first.watch.hero.gold++;
    const { differences } = await ok(
        FindUnsavedAsync(first.game, change, { watch: first.watch, restart: async (store) => start(store) }),
    );
    expect(differences).toMatchObject([
        { property: "gold", before: 0, after: 1 },
        { property: "level", before: 9, after: 1, hint: expect.stringContaining("Only a restart") },
    ]);
});

test("namesakes that are made again in another order, with new numbers, are no difference", async () => {
    let count = 0;
    const start = (store) => {
        const session = createGame({ store });
        const rats: any[] = [];
        const addRat = (x) => {
            const rat = createBox(session.scene, `rat_${++count}`, { at: [x, 0, 0] });
            rat.material = Object.assign(new StandardMaterial(`fur_${count}`, session.scene), { alpha: x / 10 });
            createBox(session.scene, "tail", { at: [0, x, 0] }).parent = rat;
            rats.unshift(rat);
        };
        const load = (places) => (rats.splice(0).forEach((rat) => rat.dispose(false, true)), places.forEach(addRat));
        session.saves.register({
            id: "rats",
            save: () =>
                rats
                    .map(({ position }) => position.x)
                    .sort()
                    .reverse(),
            load,
        });
        [1, 2, 3].forEach(addRat);
        return { ...session, addRat };
    };
    expect(await checkAsync(start, ({ addRat }) => addRat(4))).toEqual([]);
});

test("instances that come back through create, with skipped fields and clocks, are no difference", async () => {
    let count = 0;
    const start = (store) => {
        class Enemy {
            mesh = createBox(scene, `enemy_${++count}`, { mass: 1, at: [3 * count, 0, 0] });
            bornAt = performance.now();
            target: Enemy | null = null;
            ui = ui;
            constructor() {
                this.mesh.material = new StandardMaterial(`skin_${count}`, scene);
                createBox(scene, "bar").parent = this.mesh;
            }
        }
        const { game, scene } = createGame({
            store,
            physics: true,
            types: { Enemy: { type: Enemy, create: () => new Enemy() } },
        });
        const [waves, ui] = [{ enemies: [] as Enemy[] }, { clicks: 0 }];
        SaveAll(scene, { state: { waves }, skip: ["ui"], clocks: { bornAt: () => performance.now() } });
        const addAsync = async () => {
            waves.enemies.unshift(new Enemy(), new Enemy());
            waves.enemies[0].target = waves.enemies[1];
            waves.enemies[0].mesh.physicsBody!.setAngularVelocity(new Vector3(1, 2, 3));
            ui.clicks++;
            await play(game, 5);
        };
        return { game, waves, addAsync, watch: { waves } };
    };
    const first = start(new MemoryStore());
    await first.addAsync();
    const change = () => (first.waves.enemies.pop()!.mesh.dispose(), first.addAsync());
    const result = await FindUnsavedAsync(first.game, change, {
        watch: first.watch,
        restart: async (store) => start(store),
    });
    expect(result).toMatchObject({ ok: true, differences: [] });
});

test("shots that fly on in still frames, and that a load makes in another order, are no difference", async () => {
    const start = (store) => {
        class Shot {
            mesh = createBox(session.scene, "shot");
        }
        const session = createGame({ store, types: { Shot: { type: Shot, create: () => new Shot() } } });
        const guns: Shot[][] = [[], []];
        session.scene.registerBeforeRender(() => guns.flat().forEach(({ mesh }) => mesh.position.y++));
        SaveAll(session.scene, { state: { guns } });
        const fire = (gun) => (guns[gun][guns[gun].push(new Shot()) - 1].mesh.position.x = gun);
        return { ...session, fire, watch: { guns } };
    };
    expect(await checkAsync(start, ({ fire }) => [1, 0].forEach(fire))).toEqual([]);
});

test.each([false, true])("meshes that a pool gives out anew differ only by what is unsaved (%s)", async (isMarked) => {
    const start = async (store) => {
        const [pool, shots] = [[] as any[], [] as Shot[]];
        class Shot {
            mesh = pool.find((each) => !each.isEnabled()) ?? pool[pool.push(createBox(session.scene, "shot")) - 1];
            constructor(x = 0) {
                this.mesh.setEnabled(true);
                this.mesh.position.x = x;
            }
            dispose() {
                this.mesh.setEnabled(false);
            }
        }
        const session = createGame({ store, types: { Shot: { type: Shot, create: () => new Shot() } } });
        SaveAll(session.scene, { state: { shots } });
        await ok(session.game.startNewGameAsync());
        shots.push(new Shot(1), new Shot(2), new Shot(3));
        shots.shift()!.dispose();
        return { ...session, shots, Shot };
    };
    const differences = await checkAsync(start, ({ shots, Shot }) => {
        shots.push(new Shot(4), new Shot(5));
        shots[0].mesh.renderingGroupId = Number(isMarked);
        shots.splice(1, 1)[0].dispose();
    });
    expect(differences.length > 0).toBe(isMarked);
});

test("what the game makes by chance in a still frame after the save is no difference", async () => {
    const { game, scene } = createGame();
    let [frame, spark] = [0, undefined as any];
    scene.registerBeforeRender(() => void (++frame === 3 && (spark = createBox(scene, "spark"))));
    expect(await findAsync(game, () => spark.dispose())).toEqual([]);
});

test("still frames get the same random numbers after a load as after the save", async () => {
    const { game, scene } = createGame();
    const shots: any[] = [];
    scene.registerBeforeRender(() => shots.push(createBox(scene, "shot", { at: [Math.random(), 0, 0] })));
    game.saves.register({
        id: "shots",
        save: () => shots.length,
        load: (count) => shots.splice(count).forEach((each) => each.dispose()),
    });
    expect(await findAsync(game, () => {})).toEqual([]);
});

test.each<[string, () => number]>([
    ["Date.now()", () => Date.now()],
    ["new Date()", () => new Date().getTime()],
    ["performance.now()", () => performance.now()],
])("a game that times and limits its frames by %s stands still for the checker", async (_, now) => {
    const start = (store) => {
        const session = createGame({ store });
        const shot = createBox(session.scene, "shot");
        let [movedAt, drawnAt] = [now(), now()];
        session.scene.registerBeforeRender(() => (shot.position.x += -movedAt + (movedAt = now())));
        session.scene.getEngine().activeRenderLoops.push(() => {
            while (now() < drawnAt + 3);
            drawnAt = now();
            session.scene.render();
        });
        SaveAll(session.scene);
        return session;
    };
    const { now: before } = Date;
    expect(await checkAsync(start, ({ game }) => play(game, 2))).toEqual([]);
    expect([Date.now, new Date().constructor]).toEqual([before, Date]);
});

test("the clocks are put back after two checks at once, of which the first ends first and the second fails", async () => {
    const before = Date;
    const startAsync = async () => {
        const { game, scene, saves } = createGame();
        let check;
        const end = await new Promise<() => void>((onLoading) => {
            saves.register({ id: "slow", save: () => 1, load: () => new Promise<void>(onLoading) });
            check = FindUnsavedAsync(game, () => {});
        });
        return { scene, check, end };
    };
    const [first, second] = [await startAsync(), await startAsync()];
    first.end();
    await ok(first.check);
    second.scene.registerBeforeRender(() => JSON.parse(""));
    await refused(second.check, "invalidInput", "threw");
    expect(Date).toBe(before);
    const times = [Date.now(), performance.now()];
    await new Promise((resolve) => setTimeout(resolve, 5));
    expect([Date.now() > times[0], performance.now() > times[1]]).toEqual([true, true]);
});

test("a saved reading of the page's clock is named, and the hint's line mends it", async () => {
    const start = (more) => (store) => {
        const [session, horn] = [createGame({ store }), { blownAt: 0 }];
        session.saves.register({ id: "horn", state: horn, ...more });
        return { ...session, horn };
    };
    const blow = ({ horn }) => {
        while (Number.isInteger(horn.blownAt)) {
            horn.blownAt = performance.now();
        }
    };
    const differences = await checkAsync(start({}), blow);
    expect(namesOf(differences)).toEqual(["horn value.blownAt"]);
    const options = new Function(`return { ${differences[0].hint.split("`")[1]} }`)();
    expect(await checkAsync(start(options), blow)).toEqual([]);
});

test("what goes wrong with a restart is a result that names the cause", async () => {
    const { game, saves } = createGame();
    const check = (restart, watch?) => FindUnsavedAsync(game, () => {}, { restart, watch });
    await refused(
        check(async () => createGame()),
        "invalidInput",
        "Give it the store",
    );
    await refused(
        check(async () => ({ game })),
        "invalidInput",
        "a new Continuity",
    );
    await refused(
        check(async () => undefined),
        "invalidInput",
        "a new Continuity",
    );
    await refused(
        check(() => Promise.reject(new Error("no canvas"))),
        "invalidInput",
        "restart threw: no canvas",
    );
    await refused(check(true), "invalidInput", "restart");
    const result = await ok(check(async (store) => createGame({ store }), { hero: {} }));
    expect([result.issues[0].message, await slotsOf(saves)]).toEqual([
        expect.stringContaining('"hero" is not checked'),
        [],
    ]);
});

test("play that ends where saves are blocked is checked by the first save", async () => {
    expect(
        await checkAsync(
            (store) => createGame({ store }),
            ({ saves }) => void saves.block("dead"),
        ),
    ).toEqual([]);
});

test("ignore is asked about each difference, before they are grouped", async () => {
    const { game, scene } = createGame();
    const birds = [1, 2, 3, 4, 5].map((number) => createBox(scene, `bird ${number}`));
    const change = () => birds.forEach((bird) => bird.position.y++);
    const ignore = ({ id }) => id !== "bird 4";
    expect(namesOf((await ok(FindUnsavedAsync(game, change, { ignore }))).differences)).toEqual(["bird 4 position"]);
});

test("a list of enemies that is not saved is one row, with their meshes and their fields", async () => {
    const { game, scene } = createGame();
    class Enemy {
        hp = 3;
        mesh;
        constructor(name) {
            this.mesh = createBox(scene, name);
        }
    }
    const waves = { enemies: ["rat", "bat", "cat"].map((name) => new Enemy(name)), level: 1 };
    const change = () => {
        waves.enemies.shift()!.mesh.dispose();
        waves.enemies.push(new Enemy("imp"), new Enemy("ogre"));
        waves.enemies.forEach((enemy) => enemy.mesh.position.x++);
        waves.level++;
    };
    const differences = await findAsync(game, change, { waves });
    expect(namesOf(differences)).toEqual([expect.stringMatching(/^waves enemies\[/), "waves level"]);
    expect(namesOf(differences[0].others)).toEqual(
        expect.arrayContaining(["rat exists", "bat position", "ogre exists"]),
    );
});

test("nodes with random ids are one row, and one name in a save", async () => {
    const { game, scene, saves } = createGame();
    SaveAll(scene);
    const burst = () => ["3fa", "beef", "c01d", "77", "a9", "e4e"].forEach((id) => createBox(scene, `spark${id}`));
    expect((await ok(FindUnsavedAsync(game, burst))).differences).toHaveLength(1);
    expect((await ok(saves.saveAsync("a"))).issues[0].message).toMatch(/^"spark#" \(6\) came/);
});

test("an animation group is one row, with all that it moves", async () => {
    const { game, opening, box, face } = createRoom();
    [box, face].forEach((node) => opening.addTargetedAnimation(opening.targetedAnimations[0].animation, node));
    const differences = await findAsync(game, () => (opening.play(), play(game, 5)));
    expect([namesOf(differences), differences[0].others.length]).toEqual([["opening isPlaying"], 4]);
});

test("Babylon's helper nodes are no difference", async () => {
    const { game, scene } = createGame({ physics: true });
    expect(await findAsync(game, () => void new PhysicsCharacterController(Vector3.Up(), {}, scene))).toEqual([]);
});

test("an intersection action, also on an instance, is not serialised where the DOM has a Node", async () => {
    const { game, scene, box, copy, face } = createRoom();
    new HemisphericLight("sky", Vector3.Up(), scene);
    const trigger = { trigger: ActionManager.OnIntersectionEnterTrigger, parameter: face };
    const spies = [box, copy].map((mesh) => {
        const action = new ExecuteCodeAction(trigger, () => {});
        (mesh.actionManager = new ActionManager(scene)).registerAction(action);
        // The real one would never return.
        return jest.spyOn(mesh.actionManager, "serialize").mockImplementation(() => ({}));
    });
    expect(namesOf(await findAsync(game, () => void box.position.x++))).toEqual(["box position"]);
    expect(spies.map(({ mock }) => mock.calls.length)).toEqual([0, 0]);
});

test("objects with no end are read up to a limit, and a getter that throws is passed over", async () => {
    const { game } = createGame();
    const lazy = () => ({
        get next() {
            return lazy();
        },
        get broken() {
            throw new Error("no");
        },
    });
    const endless = () =>
        new Proxy(
            { left: 0, right: 0 },
            { get: (_, key) => (/^(left|right)$/.test(String(key)) ? endless() : undefined) },
        );
    expect(await ok(FindUnsavedAsync(game, () => {}, { watch: { lazy: lazy() } }))).toMatchObject({ issues: [] });
    const { issues } = await ok(FindUnsavedAsync(game, () => {}, { watch: { endless: endless() } }));
    expect(issues).toEqual([{ code: "unsavableValue", message: expect.stringContaining('"endless" leads to over') }]);
});

test("a builder or a restart that never ends is busy, and so is a check from within a check", async () => {
    let gate;
    const maps = { home: async (context) => (await gate, contentOf({})(context)), away: contentOf({}) };
    const { game, scene, world } = createGame({ maps });
    await ok(game.startNewGameAsync({ map: "home" }));
    const inner: any[] = [];
    scene.onBeforeRenderObservable.addOnce(() => inner.push(FindUnsavedAsync(game, () => {})));
    await findAsync(game, () => {});
    await refused(inner[0], "busy", "already");

    const never = new Promise<any>(() => {});
    const wait = setTimeout;
    jest.spyOn(globalThis, "setTimeout").mockImplementation(((call, ms) => wait(call, ms >= 30_000 ? 0 : ms)) as any);
    await refused(
        FindUnsavedAsync(game, () => {}, { restart: () => never }),
        "busy",
        "restart has not ended",
    );

    const leave = async () => {
        await ok(world.travelAsync("away"));
        gate = never;
    };
    await refused(FindUnsavedAsync(game, leave), "busy", "to be built");
});

test("ViewGame gives what a save would hold, writes nothing, and is refused as a save is", async () => {
    const { game, scene, saves } = createGame({ seal: CreateSeal("secret") });
    const [door, purse] = [
        createSaved(scene, "door"),
        registered(saves, "purse", { gold: 1n, bag: new Map([[1, 2]]) }),
    ];
    const { save: before } = await ok(ViewGame(game));
    expect([await slotsOf(saves), game.isInProgress]).toEqual([[], false]);

    door.position.y = 2;
    purse.gold = 5n;
    await ok(saves.saveAsync("s"));
    const { bytes } = await ok(saves.exportAsync("s"));
    const { save: stored } = await ok(ReadSaveAsync(bytes, { seal: CreateSeal("secret") }));
    const { save: now } = await ok(ViewGame(game));
    expect(now.sections).toEqual(stored.sections);
    expect(namesOf(DiffSaves(before, now)).sort()).toEqual(["door position", "purse value.gold"]);

    saves.block("cutscene");
    expect([ViewGame(game).status, ViewGame({} as any).status, codesOf(ViewGame(game))]).toEqual([
        "blocked",
        "invalidInput",
        [],
    ]);
});
