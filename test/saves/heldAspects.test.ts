// The nodes and assets that an instance with a `create` holds come back as those that the game is built with do.
import "@babylonjs/core/Animations/animatable.js";
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { MorphTarget } from "@babylonjs/core/Morph/morphTarget.js";
import { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { BallAndSocketConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
// Babylon 8 imports these on first use, and Jest cannot link one module for two imports at once.
import "@babylonjs/core/Shaders/particles.fragment.js";
import "@babylonjs/core/Shaders/particles.vertex.js";
import "@babylonjs/core/Shaders/sprites.fragment.js";
import "@babylonjs/core/Shaders/sprites.vertex.js";
import { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { createGame, ok } from "../support/game.js";
import { createBox, createScene } from "../support/scene.js";
import { until } from "../support/until.js";
import { issuesOf } from "./support.js";

let serial = 0;

/** A game whose play makes a `Unit`. `build` is the rest of its constructor. */
async function start(build, store?) {
    const scene = createScene({ physics: true });
    const gold = new StandardMaterial("gold", scene);
    new SpriteManager("icons", "", 8, 64, scene);
    class Unit {
        mesh = createBox(scene, `unit ${serial++}`);
        effects = new Map();
        constructor() {
            this.mesh.metadata = { speed: Vector3.Zero(), shots: [] };
            Object.assign(this, build(scene, this.mesh, this));
        }
        walk() {}
        flee() {}
    }
    const units: any[] = [];
    const types = { Unit: { type: Unit, create: () => new Unit(), dispose() {} } };
    const session = createGame({ scene, store, types });
    SaveAll(scene, { state: { units } });
    await ok(session.game.startNewGameAsync());
    return { ...session, units, gold, add: () => units[units.push(new Unit()) - 1] };
}

const countsOf = ({ meshes, particleSystems, animationGroups }) =>
    [meshes, particleSystems, animationGroups].map(({ length }) => length);

function track(property) {
    const animation = new Animation("track", property, 60, Animation.ANIMATIONTYPE_FLOAT);
    animation.setKeys([0, 60].map((frame) => ({ frame, value: frame })));
    return animation;
}

function group(name, mesh) {
    const made = new AnimationGroup(name, mesh.getScene());
    made.addTargetedAnimation(track("position.y"), mesh);
    return made;
}

const child = (parent, name) => Object.assign(createBox(parent.getScene(), name), { parent });
const paint = (mesh, name = `skin ${serial++}`) => (mesh.material = new StandardMaterial(name, mesh.getScene()));
const solid = (mesh) => new PhysicsAggregate(mesh, PhysicsShapeType.BOX, { mass: 0 }, mesh.getScene());
const heightOf = (mesh) => mesh.getVerticesData("position")[1];
const raised = (mesh) => mesh.getVerticesData("position").map((each) => each + 1);

const cases: Record<string, [build: any, change: any, look: any]> = {
    "morph weights": [
        (scene, mesh) =>
            void (mesh.morphTargetManager = new MorphTargetManager(scene)).addTarget(
                MorphTarget.FromMesh(mesh, "smile", 0),
            ),
        ({ mesh }) => (mesh.morphTargetManager.getTarget(0).influence = 0.5),
        ({ mesh }) => mesh.morphTargetManager.getTarget(0).influence,
    ],
    bones: [
        (scene, mesh) =>
            void new Bone("hips", (mesh.skeleton = new Skeleton("rig", "rig", scene)), null, Matrix.Identity()),
        ({ mesh }) => (mesh.skeleton.bones[0].position = new Vector3(0, 2, 0)),
        ({ mesh }) => mesh.skeleton.bones[0].position.y,
    ],
    "updatable vertices": [
        (scene) => ({ sail: CreateGround("sail", { updatable: true }, scene) }),
        ({ sail }) => sail.updateVerticesData("position", raised(sail)),
        ({ sail }) => heightOf(sail),
    ],
    "vertices that play has set anew": [
        () => {},
        async ({ mesh }) => {
            const { onNewGeometryAddedObservable: added } = mesh.getScene();
            const announced: unknown[] = [];
            added.add((geometry) => announced.push(geometry));
            await until(() => announced.includes(mesh.geometry));
            mesh.setVerticesData("position", raised(mesh));
        },
        ({ mesh }) => heightOf(mesh),
    ],
    "an animation outside groups": [
        (scene, mesh) => void scene.beginDirectAnimation(mesh, [track("rotation.y")], 0, 60, true),
        ({ mesh }) => (
            mesh.getScene().stopAnimation(mesh),
            mesh
                .getScene()
                .beginDirectAnimation(mesh, [track("position.x")], 0, 60)
                .goToFrame(30)
        ),
        ({ mesh }) =>
            mesh
                .getScene()
                .getAllAnimatablesByTarget(mesh)
                .map((each) => [each.getAnimations()[0].animation.targetProperty, each.masterFrame]),
    ],
    "the group that plays, and the field that says so": [
        (_, mesh) => {
            const [idle, run] = [group("idle", mesh).play(true), group("run", mesh)];
            return { current: idle, idle, run };
        },
        (unit) => (unit.idle.stop(), (unit.current = unit.run.play(true)).goToFrame(20)),
        ({ current, idle, run }) => [current === run, !!idle.isPlaying, !!run.isPlaying, run.getCurrentFrame()],
    ],
    "particle systems": [
        (scene, mesh) => {
            const [flame, trail] = ["flame", "trail"].map((name) => new ParticleSystem(name, 1, scene));
            trail.emitter = mesh;
            return { flame };
        },
        ({ flame, mesh }) => (flame.start(), mesh.getConnectedParticleSystems()[0].dispose()),
        ({ flame, mesh }) => [flame.isStarted(), mesh.getConnectedParticleSystems().length],
    ],
    "a particle system that play has made for it": [
        (scene, mesh) => ({
            kind: (mesh.id = mesh.name = "orc"),
            dust: new ParticleSystem("dust", 1, scene),
        }),
        ({ effects, mesh }) => {
            const burning = Object.assign(new ParticleSystem("burning", 7, mesh.getScene()), {
                emitter: mesh,
                emitRate: 3,
            });
            effects.set("fire", burning).get("fire").start();
        },
        ({ effects, mesh }) =>
            Array.from(effects.values(), (each: any) => [each.emitter === mesh, each.emitRate, each.isStarted()]),
    ],
    "a random size": [
        (scene) => ({ rock: CreateGround("rock", { width: ++serial, height: 2 }, scene) }),
        () => {},
        ({ rock }) =>
            rock
                .getBoundingInfo()
                .maximum.asArray()
                .map((each) => each.toFixed(3)),
    ],
    "observers that it has removed": [
        (scene) => {
            const calls: number[] = [];
            const [aim, fly] = [0, 1].map((at) => scene.onAfterDrawPhaseObservable.add(() => calls.push(at)));
            return {
                aim,
                fly,
                poll: () => (scene.onAfterDrawPhaseObservable.notifyObservers(scene), calls.splice(0).length > 0),
            };
        },
        ({ aim, fly, mesh }) => (aim.remove(), mesh.getScene().onAfterDrawPhaseObservable.remove(fly)),
        ({ poll }) => poll(),
    ],
    "a character controller": [
        (scene) => {
            const legs = new PhysicsCharacterController(Vector3.Up(), { capsuleHeight: 2, capsuleRadius: 0.5 }, scene);
            return { legs, dispose: () => legs.dispose() };
        },
        ({ legs }) => (legs.setPosition(new Vector3(9, 1, 0)), legs.setVelocity(Vector3.Right())),
        ({ legs }) => [legs.getPosition().x, legs.getVelocity().x],
    ],
    "a sprite": [
        (scene) => ({ icon: new Sprite("icon", scene.spriteManagers[0]) }),
        ({ icon }) => (Object.assign(icon, { cellIndex: 2 }).position.x = 4),
        ({ icon }) => [icon.position.x, icon.cellIndex ?? 0, icon.manager.sprites.length],
    ],
    collisions: [
        (_, mesh) => void solid(mesh),
        ({ mesh }) =>
            (Object.assign(mesh, { collisionMask: 4, isPickable: false }).physicsBody.shape.filterCollideMask = 2),
        ({ mesh }) => [mesh.collisionMask, mesh.isPickable, mesh.physicsBody.shape.filterCollideMask],
    ],
    "a disposed body": [
        (_, mesh) => void solid(mesh),
        ({ mesh }) => mesh.physicsBody.dispose(),
        ({ mesh }) => !!mesh.physicsBody,
    ],
    "a broken joint": [
        (scene, mesh) => {
            const cart = createBox(scene, `cart ${serial++}`);
            const hitch = new BallAndSocketConstraint(Vector3.Up(), Vector3.Up(), Vector3.Up(), Vector3.Up(), scene);
            solid(mesh).body.addConstraint(solid(cart).body, hitch);
            return { cart, hitch };
        },
        ({ hitch }) => (hitch.isEnabled = false),
        ({ hitch }) => !!hitch.isEnabled,
    ],
    "the colour of a material that its meshes share": [
        (_, mesh) => void (child(mesh, "arm").material = paint(mesh)),
        ({ mesh }) => (mesh.material.diffuseColor.r = 0.25),
        ({ mesh }) => [mesh.material.diffuseColor.r, mesh.getChildren()[0].material === mesh.material],
    ],
    "which of its own materials it has": [
        (_, mesh) => ({ hurt: paint(mesh, "skin"), well: paint(mesh, "skin") }),
        ({ mesh, hurt }) => ((mesh.material = hurt).alpha = 0.5),
        ({ mesh, hurt, well }) => [mesh.material === hurt, hurt.alpha, well.alpha],
    ],
    "a saved material in a field": [
        () => ({ next: null }),
        (unit, { gold }) => (unit.next = gold),
        ({ next }, { gold }) => next === gold,
    ],
    "a method or a function of its own in a field": [
        (_, __, unit) => {
            const moves = [() => "left", () => "right"];
            return { act: unit.walk, move: moves[0], moves };
        },
        (unit) => Object.assign(unit, { act: unit.flee, move: unit.moves[1] }),
        ({ act, move, moves }) => [act.name, move(), moves[0]()],
    ],
    "vectors and instances in metadata": [
        (_, mesh, unit) => void Object.assign(mesh.metadata, { unit, onHit: () => 1 }),
        ({ mesh }) => (mesh.metadata.speed.x = 3),
        (unit) => [unit.mesh.metadata.speed.x, unit.mesh.metadata.unit === unit, unit.mesh.metadata.onHit()],
    ],
    "a child that is gone, and one that has moved": [
        (_, mesh) => void [child(child(mesh, "shield"), "gem"), child(mesh, "arm")],
        ({ mesh }) => {
            const [shield, arm] = mesh.getChildren();
            shield.getChildren()[0].parent = arm;
            shield.dispose();
        },
        ({ mesh }) => mesh.getDescendants().map(({ name, parent }) => [name, parent === mesh]),
    ],
};

test.each(Object.keys(cases))("%s", async (name) => {
    const [build, change, look] = cases[name];
    const first = await start(build);
    const [unit, other] = [first.add(), first.add()];
    await change(unit, first);
    const saved = [look(unit, first), look(other, first), countsOf(first.scene)];
    expect(saved[0]).not.toEqual(saved[1]);
    expect(await issuesOf(first.saves.saveAsync("a"))).toEqual([]);
    for (const session of [await start(build, first.store), first]) {
        for (let round = 0; round < 2; round++) {
            expect(await issuesOf(session.saves.loadAsync("a"))).toEqual([]);
            expect([...session.units.map((each) => look(each, session)), countsOf(session.scene)]).toEqual(saved);
            await ok(session.saves.saveAsync("a"));
        }
        await ok(session.game.startNewGameAsync());
        expect(countsOf(session.scene)).toEqual([0, 0, 0]);
    }
});

test("a shape that create does not give again is named", async () => {
    const build = (scene) => ({ rock: CreateGround("rock", { subdivisions: 1 + (++serial % 3) }, scene) });
    const first = await start(build);
    first.add();
    await ok(first.saves.saveAsync("a"));
    expect(await issuesOf(first.saves.loadAsync("a"))).toEqual([expect.stringMatching(/"rock" had other vertices/)]);
});

test("a material that play has cloned for it gets its colours back, and is named", async () => {
    const build = (_, mesh) => void paint(mesh);
    const first = await start(build);
    const { mesh } = first.add();
    (mesh.material = mesh.material.clone("frozen")).diffuseColor.r = 0.25;
    await ok(first.saves.saveAsync("a"));
    const { saves, units } = await start(build, first.store);
    expect(await issuesOf(saves.loadAsync("a"))).toEqual([expect.stringMatching(/material "frozen"/)]);
    expect([units[0].mesh.material.name, units[0].mesh.material.diffuseColor.r]).toEqual(["frozen", 0.25]);
});

test("a shot that play has cloned from a template flies on, and the templates of loads do not add up", async () => {
    const build = (scene, mesh) => {
        new ParticleSystem("torch", 1, scene);
        const [template, shots] = [CreateGround("arrow", {}, scene), mesh.metadata.shots];
        return { fire: () => shots.push({ mesh: template.clone("shot"), speed: 2 }), inFlight: () => shots };
    };
    const first = await start(build);
    first.add().fire();
    first.units[0].inFlight()[0].mesh.position.x = 5;
    await ok(first.saves.saveAsync("a"));
    const later = await start(build, first.store);
    for (const { saves, units, scene } of [later, later, later]) {
        expect(await issuesOf(saves.loadAsync("a"))).toEqual([expect.stringMatching(/"shot" .* clone of "arrow"/)]);
        const [{ mesh, speed }] = units[0].inFlight();
        expect([mesh.position.x, mesh.getTotalVertices(), speed, countsOf(scene)]).toEqual([5, 4, 2, [3, 1, 0]]);
    }
});

test("a constant with functions is not written into, and the one that play had put there is named", async () => {
    const Weapons = { sword: { damage: 1, use: () => "cut" }, bow: { damage: 2, use: () => "shoot" } };
    const build = () => ({ weapon: Weapons.sword });
    const first = await start(build);
    first.add().weapon = Weapons.bow;
    await ok(first.saves.saveAsync("a"));
    const { saves, units } = await start(build, first.store);
    expect(await issuesOf(saves.loadAsync("a"))).toEqual([expect.stringMatching(/held a function/)]);
    expect([units[0].weapon === Weapons.sword, Weapons.sword.damage]).toEqual([true, 1]);
});

test("a class that extends a node comes back through its create, with its fields", async () => {
    class Ghost extends TransformNode {
        life = 3;
        prey: Ghost | null = null;
    }
    const boot = async (store?) => {
        const [scene, ghosts] = [createScene({ physics: false }), [] as Ghost[]];
        const create = (name) => ghosts[ghosts.push(new Ghost(name, scene)) - 1];
        const session = createGame({
            scene,
            store,
            types: { Ghost: { type: Ghost, args: ({ name }) => name, create } },
        });
        SaveAll(scene, { state: { ghosts } });
        await ok(session.game.startNewGameAsync());
        return { ...session, ghosts, create };
    };
    const first = await boot();
    Object.assign(first.create("pale"), { life: 1, prey: first.create("grey") }).position.x = 4;
    expect(await issuesOf(first.saves.saveAsync("a"))).toEqual([]);
    for (const { saves, ghosts, scene } of [await boot(first.store), first]) {
        expect(await issuesOf(saves.loadAsync("a"))).toEqual([]);
        const [pale, grey] = ghosts;
        expect([pale.life, pale.prey === grey, pale.position.x, scene.transformNodes.length]).toEqual([1, true, 4, 2]);
    }
});

test("particles that a pause menu has stopped go on once the menu that a handler has opened again is closed", async () => {
    const boot = async (store?) => {
        const session = await start((scene) => ({ flame: new ParticleSystem("flame", 1, scene) }), store);
        const menu = { isOpen: false };
        const show = (isOpen) => {
            void (
                isOpen !== menu.isOpen &&
                session.scene.particleSystems.forEach((each) => (isOpen ? each.stop() : each.start()))
            );
            menu.isOpen = isOpen;
        };
        session.saves.register({ id: "pause", save: () => menu.isOpen, load: show });
        return { ...session, menu, show };
    };
    const first = await boot();
    first.add().flame.start();
    first.show(true);
    await ok(first.saves.saveAsync("a"));
    const { saves, units, menu, show } = await boot(first.store);
    expect([await issuesOf(saves.loadAsync("a")), menu.isOpen, units[0].flame.isStarted()]).toEqual([[], true, false]);
    show(false);
    expect(units[0].flame.isStarted()).toBe(true);
});
