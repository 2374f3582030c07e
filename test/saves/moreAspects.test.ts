import "@babylonjs/core/Animations/animatable.js";
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationEvent } from "@babylonjs/core/Animations/animationEvent.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { CubicEase } from "@babylonjs/core/Animations/easing.js";
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { BallAndSocketConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
// Babylon 8 imports these on first use, and Jest cannot link one module for two imports at once.
import "@babylonjs/core/Shaders/particles.fragment.js";
import "@babylonjs/core/Shaders/particles.vertex.js";
import "@babylonjs/core/Shaders/sprites.fragment.js";
import "@babylonjs/core/Shaders/sprites.vertex.js";
import { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import { describe, expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { LoadHavokAsync } from "babylon-continuity/node";
import { boxAround, codesOf, createGame, ok, play } from "../support/game.js";
import { createBox, createGround, render } from "../support/scene.js";
import { v } from "../world/support.js";
import { issuesOf } from "./support.js";

const round = (value) => Number(value.toFixed(2)) + 0;

/** One session of a game that `build` makes. */
function boot(build, store?, options = {}): any {
    const session = createGame({ physics: true, store, ...options });
    const things = build(session.scene);
    SaveAll(session.scene);
    return { ...session, ...things };
}

/** Expects what `change` did to come back after a restart and in the same page, and to be undone by an older save. */
async function expectBothWays(build, change, look) {
    const first = boot(build);
    render(first.scene, 2);
    await ok(first.saves.saveAsync("before"));
    const before = look(first);
    change(first);
    expect(await issuesOf(first.saves.saveAsync("after"))).toEqual([]);
    const after = look(first);
    expect(after).not.toEqual(before);
    for (const session of [boot(build, first.store), first]) {
        for (const slot of ["after", "before", "after", "before"]) {
            expect(await issuesOf(session.saves.loadAsync(slot))).toEqual([]);
            expect([slot, look(session)]).toEqual([slot, slot === "after" ? after : before]);
        }
    }
}

function track(property, from, to, frames = 60) {
    const animation = new Animation("track", property, 60, Animation.ANIMATIONTYPE_FLOAT);
    animation.setKeys([
        { frame: 0, value: from },
        { frame: frames, value: to },
    ]);
    return animation;
}

/** What `read` gives every fifth frame from now on. */
const watch = (scene, read) => Array.from({ length: 6 }, () => (render(scene, 5), read()));

/** A restored animation shows its saved frame once more, so it may be a frame behind. */
function expectAlike(got, expected, tolerance) {
    got.forEach((each, at) => expect(Math.abs(each - expected[at])).toBeLessThan(tolerance));
}

test("an instance's own attributes, such as its colour", () =>
    expectBothWays(
        (scene) => {
            const source = createBox(scene, "brick");
            source.registerInstancedBuffer("color", 3);
            source.instancedBuffers.color = Color3.White();
            return { brick: source.createInstance("top") };
        },
        ({ brick }) => (brick.instancedBuffers.color = Color3.Red()),
        ({ brick }) => [brick, brick.sourceMesh].map((each) => each.instancedBuffers.color.asArray()),
    ));

test("what a game stops as its page is hidden is saved as it played, and what it stops in play as stopped", async () => {
    const build = (scene) => {
        const [mill, flag] = ["mill", "flag"].map((name) => createBox(scene, name));
        const [smoke, wave] = [new ParticleSystem("smoke", 5, scene), new AnimationGroup("wave", scene)];
        wave.addTargetedAnimation(track("position.y", 0, 1), flag);
        smoke.start();
        wave.play(true);
        scene.beginDirectAnimation(mill, [track("rotation.y", 0, 6)], 0, 60, true);
        const pause = () => [smoke.stop(), wave.pause(), scene.stopAnimation(mill)];
        return { pause, look: () => [!smoke["_stopped"], wave.isPlaying, !!scene.getAnimatableByTarget(mill)] };
    };
    // Node's EventTarget has no phases, so these two stand for the window before and after the document.
    const [before, after, document] = [new EventTarget(), new EventTarget(), { visibilityState: "hidden" }];
    const window = {
        addEventListener: (type, listener, options) =>
            (options?.capture ? before : after).addEventListener(type, listener),
    };
    const send = (listener = () => {}) =>
        [before, null, after].forEach((target) =>
            target ? target.dispatchEvent(new Event("visibilitychange")) : listener(),
        );
    const first = boot((scene) => (Object.assign(globalThis, { window, document }), build(scene)));
    try {
        send(first.pause);
        const hidden = first.saves.saveAsync("hidden");
        document.visibilityState = "visible";
        send();
        await Promise.all([ok(hidden), ok(first.saves.saveAsync("shown"))]);
    } finally {
        ["window", "document"].forEach((name) => delete globalThis[name]);
    }
    const { saves, look } = boot(build, first.store);
    expect(await issuesOf(saves.loadAsync("hidden"))).toEqual([]);
    expect(look()).toEqual([true, true, true]);
    await ok(saves.loadAsync("shown"));
    expect(look()).toEqual([false, false, false]);
});

describe("what is solid", () => {
    const build = (scene) => {
        const gate = Object.assign(createBox(scene, "gate"), { checkCollisions: true });
        return { gate, aggregate: new PhysicsAggregate(gate, PhysicsShapeType.BOX, { mass: 0 }, scene) };
    };
    const look = ({ scene, gate, aggregate }) => ({
        flags: [gate.checkCollisions, gate.collisionMask, gate.isPickable],
        listed: scene.meshes.filter((mesh) => mesh === gate).length,
        isHit: scene.getPhysicsEngine().raycast(v(0, 0, -5), v(0, 0, 5)).hasHit,
        isSameBody: gate.physicsBody === aggregate.body,
    });

    test.each([
        ["checkCollisions", ({ gate }) => Object.assign(gate, { checkCollisions: false, collisionMask: 2 })],
        ["removeMesh", ({ scene, gate }) => scene.removeMesh(gate)],
        ["a mask", ({ aggregate }) => (aggregate.shape.filterMembershipMask = 0)],
        ["a disposed body", ({ gate }) => gate.physicsBody.dispose()],
        ["a disposed aggregate", ({ aggregate }) => aggregate.dispose()],
    ])("%s", (_, change) => expectBothWays(build, change, look));

    test("a node that was disposed of after its aggregate comes back solid", async () => {
        const session = boot(build);
        await ok(session.saves.checkpointAsync());
        const before = look(session);
        for (let round = 0; round < 2; round++) {
            session.aggregate.dispose();
            session.gate.dispose();
            expect([await issuesOf(session.saves.retryAsync()), look(session)]).toEqual([[], before]);
        }
    });

    test("a body that comes back has its mass and its collision observers", async () => {
        const { scene, saves, crate } = boot((scene) => {
            createGround(scene);
            return { crate: createBox(scene, "crate", { at: [0, 2, 0], mass: 7 }) };
        });
        let hits = 0;
        crate.physicsBody.setCollisionCallbackEnabled(true);
        crate.physicsBody.getCollisionObservable().add(() => hits++);
        await ok(saves.checkpointAsync());
        crate.physicsBody.dispose();
        await ok(saves.retryAsync());
        render(scene, 90);
        expect([round(crate.physicsBody.getMassProperties().mass), hits > 0]).toEqual([7, true]);
        expect(crate.position.y).toBeCloseTo(0.5, 1);
    });

    test("a game that makes the body again itself has only that one, and a load names it", async () => {
        const { scene, saves, gate, aggregate } = boot(build);
        await ok(saves.checkpointAsync());
        aggregate.dispose();
        await ok(saves.retryAsync());
        const { body } = new PhysicsAggregate(gate, PhysicsShapeType.BOX, { mass: 0 }, scene);
        expect([scene.getPhysicsEngine().getBodies().length, gate.physicsBody === body]).toEqual([1, true]);
        expect(await issuesOf(saves.retryAsync())).toEqual([expect.stringMatching(/"gate" keeps a physics body/)]);
    });
});

describe("joints", () => {
    const hang = ({ hook, lamp }) => {
        const chain = new BallAndSocketConstraint(v(0, -1), v(0, 1), v(0, 1), v(0, 1), hook.getScene());
        hook.physicsBody.addConstraint(lamp.physicsBody, chain);
        return chain;
    };
    const buildLoose = (scene) => ({
        hook: createBox(scene, "hook", { at: [0, 8, 0], mass: 0 }),
        lamp: createBox(scene, "lamp", { at: [0, 6, 0], mass: 1 }),
    });
    const build = (scene) => {
        const things = buildLoose(scene);
        return { ...things, chain: hang(things) };
    };
    const hangs = ({ scene, lamp }) => (render(scene, 30), lamp.position.y > 5.9);

    test.each([
        ["disabled", ({ chain }) => (chain.isEnabled = false)],
        ["disposed", ({ chain }) => chain.dispose()],
        ["left without its anchor's body", ({ hook }) => hook.physicsBody.dispose()],
    ])("one that is %s", (_, change) => expectBothWays(build, change, hangs));

    test("one that is made again has the motor that the game gave it", async () => {
        const { saves, chain, scene } = boot(build);
        const plugin = scene.getPhysicsEngine().getPhysicsPlugin();
        plugin.setAxisMotorMaxForce(chain, 3, 40);
        await ok(saves.checkpointAsync());
        chain.dispose();
        await ok(saves.retryAsync());
        expect([Boolean(chain.isEnabled), plugin.getAxisMotorMaxForce(chain, 3)]).toEqual([true, 40]);
    });

    test("one that play made goes, comes back in the same page, and is named after a restart", async () => {
        const first = boot(buildLoose);
        await ok(first.saves.saveAsync("loose"));
        hang(first);
        await ok(first.saves.saveAsync("hung"));
        expect([await issuesOf(first.saves.loadAsync("loose")), hangs(first)]).toEqual([[], false]);
        expect([await issuesOf(first.saves.loadAsync("hung")), hangs(first)]).toEqual([[], true]);
        expect(await issuesOf(boot(buildLoose, first.store).saves.loadAsync("hung"))).toEqual([
            expect.stringMatching(/"lamp" had a joint to "hook"/),
        ]);
    });

    test("what the set-up adds after SaveAll outlasts the first start", async () => {
        const session = boot(buildLoose);
        hang(session);
        const spin = session.scene.beginDirectAnimation(session.hook, [track("visibility", 1, 0)], 0, 60, true);
        expect(await issuesOf(session.game.startNewGameAsync())).toEqual([]);
        expect([hangs(session), session.scene.animatables.includes(spin)]).toEqual([true, true]);
    });
});

describe("animations outside groups", () => {
    const build = (scene) => ({
        boss: Object.assign(createBox(scene, "boss"), { material: new StandardMaterial("skin", scene) }),
    });
    const tween = (target, property, to, onEnd?): any =>
        Animation.CreateAndStartAnimation("dash", target, property, 60, 60, 0, to, 2, new CubicEase(), onEnd);

    test("a load stops one that began later, without its end, and undoes what no save holds", async () => {
        const { scene, saves, boss } = boot(build);
        let ends = 0;
        await ok(saves.checkpointAsync());
        tween(boss, "position.x", 20, () => ends++);
        tween(boss.material, "roughness", 1);
        scene.beginDirectAnimation(boss.position, [track("y", 0, 5)], 0, 60);
        render(scene, 20);
        await ok(saves.retryAsync());
        render(scene, 70);
        expect([boss.position.x, boss.position.y, boss.material.roughness, ends]).toEqual([0, 0, 0, 0]);
    });

    test("one that was under way goes on after a restart, along its easing", async () => {
        const first = boot(build);
        tween(first.boss, "position.x", 1);
        render(first.scene, 25);
        await ok(first.saves.saveAsync("s"));
        const second = boot(build, first.store);
        expect(await issuesOf(second.saves.loadAsync("s"))).toEqual([]);
        const [expected, got] = [first, second].map(({ scene, boss }) => watch(scene, () => boss.position.x));
        expectAlike(got, expected, 0.05);
        render(second.scene, 20);
        expect([second.boss.position.x, second.scene.animatables.length]).toEqual([1, 0]);
    });

    test("its callback comes back in the same page, and is named after a restart", async () => {
        const first = boot(build);
        let ends = 0;
        const dash = tween(first.boss, "position.x", 20, () => ends++);
        render(first.scene, 25);
        await ok(first.saves.saveAsync("s"));
        render(first.scene, 60);
        expect(await issuesOf(first.saves.loadAsync("s"))).toEqual([]);
        expect(first.scene.animatables.includes(dash)).toBe(true);
        render(first.scene, 45);
        expect([ends, first.boss.position.x]).toEqual([2, 20]);
        expect(await issuesOf(boot(build, first.store).saves.loadAsync("s"))).toEqual([
            expect.stringMatching(/"boss" played the animation "dash", which goes on without its callbacks/),
        ]);
    });

    test("a built loop that play has stopped", () =>
        expectBothWays(
            (scene) => {
                const { boss } = build(scene);
                boss.animations.push(track("position.x", 0, 5));
                return { idle: scene.beginAnimation(boss, 0, 60, true) };
            },
            ({ idle }) => idle.stop(),
            ({ scene, idle }) => [scene.animatables.length, scene.animatables.includes(idle)],
        ));
});

describe("groups", () => {
    const clip = (name, node, ...tracks) => {
        const group = new AnimationGroup(name, node.getScene());
        tracks.forEach((each) => group.addTargetedAnimation(each, node));
        return group;
    };

    test("events that have fired stay spent, also on a track that has ended, and the others fire", async () => {
        const build = (scene) => {
            const [fired, long, short] = [[] as string[], track("rotation.x", 0, 1), track("rotation.y", 0, 1, 15)];
            long.addEvent(new AnimationEvent(10, () => fired.push("early"), true));
            long.addEvent(new AnimationEvent(50, () => fired.push("late"), true));
            short.addEvent(new AnimationEvent(5, () => fired.push("short"), true));
            return { fired, die: clip("die", createBox(scene, "troll"), long, short) };
        };
        const first = boot(build);
        first.die.start();
        render(first.scene, 30);
        await ok(first.saves.saveAsync("s"));
        render(first.scene, 50);
        for (const { saves, scene, fired } of [first, boot(build, first.store)]) {
            fired.length = 0;
            await ok(saves.loadAsync("s"));
            render(scene, 50);
            expect(fired).toEqual(["late"]);
        }
    });

    test.each([10, 80])("a clip that has blended for %i frames goes on from there", async (frames) => {
        const { scene, saves, enemy, idle, die } = boot((scene) => {
            const enemy = createBox(scene, "enemy");
            const blended = (to) =>
                Object.assign(track("rotation.x", to, to), { enableBlending: true, blendingSpeed: 0.02 });
            return { enemy, idle: clip("idle", enemy, blended(1)), die: clip("die", enemy, blended(9)) };
        });
        idle.start(true);
        render(scene, frames);
        await ok(saves.checkpointAsync());
        const expected = watch(scene, () => round(enemy.rotation.x));
        idle.stop();
        die.start();
        render(scene, 70);
        await ok(saves.retryAsync());
        expect(watch(scene, () => round(enemy.rotation.x))).toEqual(expected);
    });
});

describe("bones", () => {
    const build = (scene) => {
        const skeleton = new Skeleton("rig", "rig", scene);
        ["body", "cloak"].forEach((name) => (createBox(scene, name).skeleton = skeleton));
        const hips = new Bone("hips", skeleton, null, Matrix.Translation(0, 1, 0));
        hips.animations.push(track("position.y", 1, 0));
        return { skeleton, hips };
    };

    test("their pose", () =>
        expectBothWays(
            build,
            ({ hips }) => (hips.position = v(0, 0.25, 2)),
            ({ hips }) => hips.position.asArray(),
        ));

    test("a skeleton that two meshes share plays once", async () => {
        const first = boot(build);
        first.scene.beginAnimation(first.skeleton, 0, 60);
        render(first.scene, 20);
        await ok(first.saves.saveAsync("s"));
        const second = boot(build, first.store);
        expect([await issuesOf(second.saves.loadAsync("s")), second.scene.animatables.length]).toEqual([[], 1]);
        const [expected, got] = [first, second].map(({ scene, hips }) => watch(scene, () => hips.position.y));
        expectAlike(got, expected, 0.02);
    });
});

describe("vertex data", () => {
    const field = (scene, updatable = true) => CreateGround("field", { subdivisions: 2, updatable }, scene);
    const dig = (ground, method = "updateVerticesData", ...rest) => {
        const points = ground.getVerticesData("position");
        points[13] = -3;
        ground[method]("position", points, ...rest);
    };
    const digBuffer = (ground, method) => {
        const buffer = ground.getVertexBuffer("position");
        buffer[method](Object.assign(buffer.getData(), { 13: -3 }), 0);
    };
    const look = ({ ground }) => [
        ...["position", "normal", "color"].map((kind) => Array.from(ground.getVerticesData(kind) ?? [], round)),
        Array.from(ground.getIndices()),
    ];

    test.each([
        ["updated in place", true, ({ ground }) => dig(ground)],
        ["updated on its buffer", true, ({ ground }) => digBuffer(ground, "update")],
        ["updated directly on its buffer", true, ({ ground }) => digBuffer(ground, "updateDirectly")],
        ["set anew", false, ({ ground }) => dig(ground, "setVerticesData")],
        ["painted", false, ({ ground }) => ground.setVerticesData("color", new Array(36).fill(0.5))],
        ["given more vertices", false, ({ ground }) => ground.convertToFlatShadedMesh()],
    ])("%s", (_, updatable, change) => expectBothWays((scene) => ({ ground: field(scene, updatable) }), change, look));

    test("of a clone that play has given a geometry of its own", () =>
        expectBothWays(
            (scene) => {
                const source = field(scene);
                return { source, ground: source.clone("copy") };
            },
            ({ ground }) => dig(ground.makeGeometryUnique()),
            ({ source, ground }) => [look({ ground }), look({ ground: source })],
        ));

    test("an edit of an array that the game took before SaveAll is saved, and named where it cannot be undone", async () => {
        const build = (scene) => {
            const ground = field(scene, false);
            return { ground, points: ground.getVerticesData("position") };
        };
        const first = boot(build);
        await ok(first.saves.saveAsync("flat"));
        first.points[13] = -3;
        first.ground.setVerticesData("position", first.points);
        await ok(first.saves.saveAsync("dug"));
        expect(await issuesOf(first.saves.loadAsync("flat"))).toEqual([expect.stringMatching(/edited position data/)]);
        const second = boot(build, first.store);
        await ok(second.saves.loadAsync("dug"));
        expect(second.points[13]).toBe(-3);
    });

    test("a pit outlasts the unloading of its cell", async () => {
        const { game, scene, world, players, issues } = createGame({ hold: { when: "off" } });
        const hero = new TransformNode("hero", scene);
        const grounds: any[] = [];
        players.add({ id: "p", pawn: hero });
        const load = () => (grounds.push(field(scene)), SaveAll(grounds.at(-1)), grounds.at(-1));
        world.addCell({ id: "field", ...boxAround(0), loadRange: 5, load });
        await ok(game.startNewGameAsync());
        await play(game, 5);
        dig(grounds[0]);
        for (const x of [200, 0]) {
            hero.position.x = x;
            await play(game, 5);
        }
        expect([grounds[1].getVerticesData("position")[13], codesOf(issues)]).toEqual([-3, []]);
    });
});

describe("sprites", () => {
    const build = (scene) => {
        const manager = new SpriteManager("flames", "", 8, 64, scene);
        const flames = [0, 1, 2].map((x) => Object.assign(new Sprite("flame", manager), { position: v(x) }));
        flames[0].playAnimation(3, 0, true, 100);
        return { manager, flames };
    };

    test("their looks, cell animations and disposal", () =>
        expectBothWays(
            build,
            ({ flames }) => {
                flames[0].stopAnimation();
                flames[1].dispose();
                Object.assign(flames[2], { isVisible: false, size: 3, cellIndex: 2, position: v(9) }).color.a = 0.5;
            },
            ({ manager }) =>
                manager.sprites.map((each) => ({
                    cellIndex: 0,
                    disposeWhenFinishedAnimating: false,
                    ...JSON.parse(JSON.stringify(each.serialize())),
                })),
        ));

    test("a manager that play made is named, and one that it disposed of too", async () => {
        const { saves, scene, manager } = boot(build);
        await ok(saves.checkpointAsync());
        manager.dispose();
        new SpriteManager("smoke", "", 8, 64, scene);
        expect(await issuesOf(saves.saveAsync("s"))).toEqual([expect.stringContaining('"smoke"')]);
        expect(await issuesOf(saves.retryAsync())).toEqual([expect.stringContaining("spriteManager:flames")]);
    });

    test("one that play made is named", async () => {
        const { saves, manager } = boot(build);
        new Sprite("spark", manager);
        expect(await issuesOf(saves.saveAsync("s"))).toEqual([expect.stringMatching(/play made.*"spark"/)]);
    });
});

describe("the scene", () => {
    test("its fog, colours and gravity", () =>
        expectBothWays(
            () => ({}),
            ({ scene }) => {
                Object.assign(scene, { fogMode: 2, fogDensity: 0.3, fogColor: Color3.Red(), gravity: v(1) });
                scene.clearColor.set(0, 0, 0, 1);
                scene.getPhysicsEngine().setGravity(v(0, 3));
            },
            ({ scene }) => [
                [scene.fogMode, scene.fogDensity],
                [scene.fogColor, scene.clearColor, scene.gravity, scene.getPhysicsEngine().gravity].map(String),
            ],
        ));

    test("a new game keeps the fog that its map's builder sets", async () => {
        const swamp = ({ scene }) => ((scene.fogDensity = 0.5), new TransformNode("swamp", scene));
        const { game, scene, saves } = boot(() => ({}), undefined, { maps: { swamp } });
        await ok(game.startNewGameAsync({ map: "swamp" }));
        expect(scene.fogDensity).toBe(0.5);
        scene.fogDensity = 0.75;
        await ok(saves.saveAsync("s"));
        scene.fogEnd = 3;
        await ok(game.startNewGameAsync({ map: "swamp" }));
        expect([scene.fogDensity, scene.fogEnd]).toEqual([0.5, 1000]);
        await ok(saves.loadAsync("s"));
        expect(scene.fogDensity).toBe(0.75);
    });
});

test("live particles do not outlast a load, whether their system is saved or not", async () => {
    const sparks = (scene) =>
        Object.assign(new ParticleSystem("sparks", 200, scene), {
            ...{ emitter: v(), minLifeTime: 5, maxLifeTime: 5, emitRate: 300, targetStopDuration: 0.1 },
            ...{ isReady: () => true, render: () => 0 },
        });
    const { scene, saves, built } = boot((scene) => ({ built: sparks(scene) }));
    await ok(saves.checkpointAsync());
    const systems = [built, sparks(scene)];
    const fly = () => (render(scene, 30), systems.map((each) => each.getActiveCount() > 0));
    systems.forEach((each) => each.start());
    expect(fly()).toEqual([true, true]);
    await ok(saves.retryAsync());
    expect(fly()).toEqual([false, false]);
    built.start();
    expect(fly()).toEqual([true, false]);
});

test("what is set up between SaveAll and the first start counts as built, for that mesh alone", async () => {
    const { game, scene, saves } = createGame();
    const [wall, post] = ["wall", "post"].map((name) => createBox(scene, name));
    const floor = CreateGround("floor", { updatable: true }, scene);
    SaveAll(scene);
    scene.enablePhysics(v(), new HavokPlugin(true, await LoadHavokAsync()));
    const { body } = new PhysicsAggregate(wall, PhysicsShapeType.BOX, { mass: 0 }, scene);
    wall.checkCollisions = true;
    scene.fogDensity = 0.5;
    floor.updateVerticesData(
        "position",
        floor.getVerticesData("position")!.map((each) => each + 1),
    );
    const look = () => [
        [wall, post].map(({ checkCollisions, physicsBody }) => [
            checkCollisions,
            physicsBody?.shape?.filterCollideMask,
        ]),
        [scene.fogDensity, floor.getVerticesData("position")![1]],
    ];
    const built = look();
    expect([await issuesOf(game.startNewGameAsync()), look()]).toEqual([[], built]);
    await ok(saves.saveAsync("a"));
    Object.assign(wall, { checkCollisions: false });
    body.shape!.filterCollideMask = scene.fogDensity = 0;
    expect([await issuesOf(saves.loadAsync("a")), look()]).toEqual([[], built]);
});
