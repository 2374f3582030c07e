import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { expect, test } from "@jest/globals";
import { SaveAll, SaveBehavior } from "babylon-continuity";
import { FindUnsavedAsync } from "babylon-continuity/inspect";
import { contentOf, find, prefabs, refused, registered, slotsOf } from "../saves/support.js";
import { boxAround, createGame, createSaved, ok, play } from "../support/game.js";
import { createRoom, findAsync, namesOf } from "./room.js";

test("an unsaved animation is named, also in the hint of what it moves", async () => {
    const { game, opening } = createRoom();
    const differences = await findAsync(game, () => (opening.play(), play(game, 5)));
    expect(namesOf(differences)).toEqual(["door rotation", "opening isPlaying", "opening frame"]);
    expect(differences[0].hint).toContain('"opening" moves it');
});

test("the groups and materials that a map leaves behind are no difference", async () => {
    const home = ({ scene }) => {
        const mill = CreateBox("mill", {}, scene);
        new StandardMaterial("burnt", scene);
        const turn = new Animation("turn", "rotation.y", 60, Animation.ANIMATIONTYPE_FLOAT);
        turn.setKeys([0, 60].map((frame) => ({ frame, value: frame })));
        const group = new AnimationGroup("turning", scene);
        group.addTargetedAnimation(turn, mill);
        group.start(true);
        SaveAll(mill);
        return mill;
    };
    const { game, scene, world } = createGame({ maps: { home, away: contentOf({ tower: 0 }) } });
    await ok(game.startNewGameAsync({ map: "home" }));
    await play(game, 5);
    const burn = () => ((scene.getMaterialByName("burnt").alpha = 0.5), ok(world.travelAsync("away")));
    expect(await findAsync(game, burn)).toEqual([]);
});

test("what is saved is not named: falling bodies, counted frames, looks that follow from state, spawns and destroyed nodes", async () => {
    const { game, scene, saves, world } = createGame({ physics: true, prefabs });
    const crate = CreateBox("crate", {}, scene);
    new PhysicsAggregate(crate, PhysicsShapeType.BOX, { mass: 1 }, scene).body.setAngularVelocity(new Vector3(1, 2, 3));
    crate.addBehavior(new SaveBehavior());
    const [coin, marker, state] = [
        createSaved(scene, "coin"),
        new TransformNode("marker", scene),
        registered(saves, "clock", { frames: 0 }),
    ];
    scene.onBeforeRenderObservable.add(() => marker.position.set(state.frames++, crate.position.y, 0));
    const sword = world.spawn("sword");
    await play(game, 10);
    const differences = await findAsync(
        game,
        async () => {
            [coin, sword].forEach((node) => SaveBehavior.Get(node)!.destroy());
            world.spawn("sword");
            await play(game, 10);
        },
        { state },
    );
    expect(differences).toEqual([]);

    const { y } = crate.position;
    await play(game, 3);
    expect([crate.position.y < y, await slotsOf(saves), (await saves.rewindAsync()).status]).toEqual([
        true,
        [],
        "notFound",
    ]);
});

test("a saved place that the game's unsaved state overwrites in the next frame is named", async () => {
    const { game, scene } = createGame();
    const [cart, track] = [createSaved(scene, "cart"), { distance: 0 }];
    scene.getEngine().runRenderLoop(() => ((cart.position.x = track.distance), scene.render()));
    const differences = await findAsync(game, () => void (track.distance = 5));
    scene.getEngine().stopRenderLoop();
    expect(differences).toMatchObject([
        { id: "cart", property: "position", hint: expect.stringContaining("something unsaved sets") },
    ]);
});

test("cells and maps that play leaves or reaches are no difference", async () => {
    const maps = {
        home: (context) => {
            context.addCell({ id: "near", ...boxAround(0), loadRange: 5, load: contentOf({ chest: 0 }) });
            context.addCell({ id: "far", ...boxAround(100), loadRange: 5, load: contentOf({ well: 100 }) });
            const rock = CreateBox("rock", {}, context.scene);
            rock.material = new StandardMaterial("stone", context.scene);
            return rock;
        },
        away: contentOf({ tower: 0 }),
    };
    const { game, scene, players, world } = createGame({ maps });
    const pawn = new TransformNode("hero", scene);
    players.add({ id: "p1", pawn });
    await ok(game.startNewGameAsync({ map: "home" }));
    await play(game, 3);
    find(game, "chest").position.y = 2;
    expect(await findAsync(game, () => ((pawn.position.x = 100), play(game, 3)))).toEqual([]);
    expect(await findAsync(game, () => ok(world.travelAsync("away")))).toEqual([]);
    find(game, "rock").material.alpha = 0.5;
    expect(namesOf(await findAsync(game, () => ok(world.travelAsync("away"))))).toEqual(["stone alpha"]);
});

test("watched objects are read field by field, private ones through their getters", async () => {
    const { game, scene, saves } = createGame();
    class Hero {
        #gold = 0;
        level = 1;
        quests = new Map([["ferry", { step: 0 }]]);
        seen = new Set<string>();
        hp = new Float32Array(100);
        target: any = null;
        self = this;
        engine = { scene, game, onHit() {} };
        get gold() {
            return this.#gold;
        }
        earn() {
            this.#gold++;
        }
    }
    const [hero, rat] = [new Hero(), createSaved(scene, "rat")];
    saves.register({ id: "hero", state: hero, fields: ["level"] });
    const differences = await findAsync(
        game,
        () => {
            hero.earn();
            hero.level = hero.quests.get("ferry")!.step = hero.hp[7] = 2;
            hero.seen.add("cave");
            hero.target = rat;
        },
        { hero },
    );
    expect(differences.map(({ property, before, after }) => [property, before, after])).toEqual([
        ["hp[7]", 0, 2],
        ["target", null, "rat"],
        ["gold", 0, 1],
        ['seen.has("cave")', undefined, true],
        ['quests.get("ferry").step', 0, 2],
    ]);
    expect(differences[0].hint).toContain('register({ id: "hero.hp", state: hero, fields: ["hp"] })');
});

test("a load that forgets a field is named, and an object that two values share is not", async () => {
    const { game, saves } = createGame();
    const sword = { wear: 0 };
    const [bag, hero, score] = [
        registered(saves, "bag", { sword }),
        registered(saves, "hero", { hand: sword }),
        { points: 0, combo: 0 },
    ];
    saves.register({ id: "score", save: () => score, load: ({ points }) => void (score.points = points) });
    const differences = await findAsync(game, () => void (score.points = score.combo = 3), { bag, hero });
    expect(namesOf(differences)).toEqual(["score value.combo"]);
});

test("what goes wrong is a result, and the game's time runs again", async () => {
    const { game, scene, saves } = createGame();
    await refused(
        FindUnsavedAsync({} as any, () => {}),
        "invalidInput",
        "game",
    );
    await refused(FindUnsavedAsync(game, null as any), "invalidInput", "play");
    await refused(
        FindUnsavedAsync(game, () => {}, { watch: { gold: 1 as any } }),
        "invalidInput",
        "gold",
    );
    await refused(
        FindUnsavedAsync(game, () => Promise.reject(new Error("no sword"))),
        "invalidInput",
        "no sword",
    );
    registered(saves, "hero", {}).onHit = () => {};
    await refused(
        FindUnsavedAsync(game, () => {}),
        "invalidInput",
        "onHit",
    );
    scene.render();
    expect(scene.getAnimationRatio()).toBeGreaterThan(0);
    game.dispose();
    await refused(
        FindUnsavedAsync(game, () => {}),
        "invalidInput",
        "disposed",
    );
});
