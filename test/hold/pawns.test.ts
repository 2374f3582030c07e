import { Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { describe, expect, test } from "@jest/globals";
import { addHold, countObservers, createCharacter, createPawn, hitAt, kinds, round, v } from "../motion/pawns.js";
import { createBox, createGround, createScene, render } from "../support/scene.js";

describe.each(kinds)("%s", (kind) => {
    test("stays still until its ground has loaded, and is released in the first frame that has it", () => {
        const { scene, pawn, where, addGround } = createPawn(kind);
        const { hold, held, released } = addHold(pawn);
        expect(hold.hold()).toBe(true);
        for (let frame = 0; frame < 30; frame++) {
            render(scene);
            expect(round(where(), 6)).toEqual([0, 3, 0]);
        }
        expect([held, released]).toEqual([[{ reason: "game" }], []]);
        addGround();
        render(scene);
        expect(released).toEqual([{ timedOut: false }]);
        render(scene, 10);
        expect(where().x).toBeGreaterThan(0.01);
    });

    test("moves after a long hold just as it does after none, with no jump", () => {
        const [held, free] = [100, 0].map((frames) => {
            const { scene, pawn, where } = createPawn(kind);
            const { hold } = addHold(pawn);
            hold.hold({ untilGround: false });
            render(scene, frames);
            hold.release();
            render(scene, 10);
            return round(where());
        });
        expect(held).toEqual(free);
        expect(held).not.toEqual([0, 3, 0]);
    });

    test("is teleported at once, and held there until that ground has loaded", () => {
        const { scene, pawn, where, addGround } = createPawn(kind);
        addGround();
        const { hold } = addHold(pawn);
        expect(hold.teleport(v(500, 2, 0))).toBe(true);
        expect(round(where())).toEqual([500, 2, 0]);
        render(scene, 20);
        expect([round(where()), hold.holdReasons]).toEqual([[500, 2, 0], ["teleport"]]);
        addGround(500);
        render(scene, 3);
        expect(hold.isHeld).toBe(false);
        expect(
            where()
                .subtract(v(500, 2, 0))
                .length(),
        ).toBeLessThan(0.3);
    });

    test("can be teleported while it is held", () => {
        const { scene, pawn, where } = createPawn(kind);
        const { hold } = addHold(pawn);
        hold.hold({ untilGround: false });
        hold.teleport(v(7, 8, 9));
        render(scene, 5);
        expect(round(where())).toEqual([7, 8, 9]);
    });

    test("keeps moving under eventsOnly", () => {
        const { scene, pawn, where } = createPawn(kind);
        const { hold, held } = addHold(pawn, { method: "eventsOnly" });
        hold.hold();
        render(scene, 10);
        expect([hold.isHeld, held.length]).toEqual([true, 1]);
        expect(where().x).toBeGreaterThan(0.01);
    });

    test("leaves no observer behind when it is disposed while held", async () => {
        const { scene, pawn, drive } = createPawn(kind);
        scene.onBeforeRenderObservable.clear();
        const before = await countObservers(scene);
        const { hold, released } = addHold(pawn);
        hold.hold();
        render(scene, 2);
        drive();
        pawn.dispose();
        render(scene);
        expect([hold.isHeld, released]).toEqual([false, []]);
        expect(await countObservers(scene)).toEqual(before);
    });
});

test.each(["BeforeAnimations", "BeforePhysics", "AfterPhysics", "BeforeRender", "AfterRender"])(
    "a held pawn is drawn and hit where it is held, though the game moves it in on%sObservable",
    (moment) => {
        const scene = createScene();
        const pawn = createBox(scene, "hero", { at: [0, 3, 0], mass: 1 });
        pawn.physicsBody.disablePreStep = false;
        addHold(pawn).hold.hold();
        render(scene);
        scene[`on${moment}Observable`].add(() => (pawn.position = pawn.getAbsolutePosition().add(v(5))));
        const drawn = [];
        scene.onAfterDrawPhaseObservable.add(() => drawn.push(pawn.getWorldMatrix().m[12], hitAt(scene, 0)));
        render(scene, 2);
        expect(drawn).toEqual([0, "hero", 0, "hero"]);
    },
);

test.each(["DYNAMIC", "ANIMATED"])("a %s body has its motion type, velocities and mass back on release", (type) => {
    const scene = createScene();
    const pawn = createBox(scene, "hero", { mass: 7 });
    const body = pawn.physicsBody;
    body.setMotionType(PhysicsMotionType[type]);
    body.setLinearVelocity(v(1, 2, 3));
    body.setAngularVelocity(v(0, 4, 0));
    const { hold } = addHold(pawn);
    hold.hold();
    body.setLinearVelocity(v(9, 9, 9));
    body.applyImpulse(v(100), v());
    render(scene, 5);
    hold.release();
    expect(body.getMotionType()).toBe(PhysicsMotionType[type]);
    expect(round([...body.getLinearVelocity().asArray(), ...body.getAngularVelocity().asArray()], 2)).toEqual([
        1, 2, 3, 0, 4, 0,
    ]);
    expect(body.getMassProperties().mass).toBeCloseTo(7);
});

test("a motion type that the game sets during a hold waits for the release", () => {
    const scene = createScene();
    const pawn = createBox(scene, "hero", { mass: 1 });
    pawn.physicsBody.setMotionType(PhysicsMotionType.STATIC);
    const { hold } = addHold(pawn);
    hold.hold();
    pawn.physicsBody.setMotionType(PhysicsMotionType.DYNAMIC);
    render(scene, 10);
    expect(hitAt(scene, 0) && pawn.position.y).toBe(0);
    hold.release();
    render(scene, 10);
    expect(pawn.position.y).toBeLessThan(-0.1);
});

test("a held pawn is not pushed by what hits it", () => {
    const scene = createScene();
    const pawn = createBox(scene, "hero", { mass: 1 });
    const rock = createBox(scene, "rock", { at: [0, 2, 0], mass: 1000 });
    addHold(pawn).hold.hold();
    render(scene, 90);
    expect([pawn.position.y, Math.round(rock.position.y)]).toEqual([0, 1]);
});

test("a character controller has its velocity back on release, and is at rest after a teleport", () => {
    const scene = createScene();
    const { pawn, controller, drive } = createCharacter(scene);
    const { hold } = addHold(pawn);
    controller.setVelocity(v(0, 4, 2));
    hold.hold();
    drive();
    controller.moveWithCollisions(v(1));
    hold.release();
    expect([round(controller.getVelocity()), round(controller.getPosition())]).toEqual([
        [0, 4, 2],
        [0, 3.9, 0],
    ]);
    hold.teleport(v(10, 0, 0));
    hold.release();
    expect([round(controller.getVelocity()), round(controller.getPosition())]).toEqual([
        [0, 0, 0],
        [10, 0.9, 0],
    ]);
});

test("the game's own teleport of a controller or a body counts when it comes right before the hold", () => {
    const scene = createScene();
    createGround(scene);
    const { pawn, controller } = createCharacter(scene);
    const ball = createBox(scene, "ball", { at: [5, 1, 0], mass: 1 });
    controller.setPosition(v(100, 0.9, 0));
    ball.position.x = 200;
    const holds = [pawn, ball].map((each) => addHold(each).hold);
    expect(holds.map((hold) => hold.hold())).toEqual([true, true]);
    render(scene, 5);
    holds.forEach((hold) => hold.release());
    render(scene);
    expect([round(pawn.position), Math.round(ball.position.x), hitAt(scene, 200)]).toEqual([[100, 0, 0], 200, "ball"]);
});

test("setPosition does not move a held character controller", () => {
    const scene = createScene();
    const { pawn, controller } = createCharacter(scene);
    const { hold } = addHold(pawn);
    hold.hold();
    controller.setPosition(v(50, 50, 50));
    hold.release();
    expect([round(controller.getPosition()), round(pawn.position)]).toEqual([
        [0, 3.9, 0],
        [0, 3, 0],
    ]);
});

test("looking around still works: a free camera turns, an orbit camera orbits and a body's node can be turned", () => {
    const free = createPawn("a free camera with gravity");
    const orbit = createPawn("an orbit camera");
    const body = createPawn("a dynamic body");
    const holds = [free, orbit, body].map(({ pawn }) => addHold(pawn).hold);
    holds.forEach((hold) => hold.hold());
    free.pawn.cameraRotation.y = 0.1;
    orbit.pawn.inertialAlphaOffset = 0.1;
    body.pawn.rotationQuaternion = Quaternion.FromEulerAngles(0, 1, 0);
    [free, orbit, body].forEach(({ scene }) => render(scene, 5));
    expect(free.pawn.rotation.y).toBeGreaterThan(0.1);
    expect(orbit.pawn.alpha).toBeGreaterThan(0.1 - Math.PI / 2);
    holds[2].release();
    render(body.scene);
    expect(body.pawn.rotationQuaternion.toEulerAngles().y).toBeCloseTo(1, 1);
});

test("a teleport turns the pawn, brings it to rest, and holds nothing over loaded ground", () => {
    const scene = createScene();
    createGround(scene);
    const pawn = createBox(scene, "hero", { at: [0, 9, 0], mass: 1 });
    const { hold, held } = addHold(pawn);
    render(scene, 20);
    expect(hold.teleport(v(3, 2, 0), Quaternion.FromEulerAngles(0, 1, 0))).toBe(false);
    expect([held, round(pawn.physicsBody.getLinearVelocity()), hitAt(scene, 3)]).toEqual([[], [0, 0, 0], "hero"]);
    render(scene);
    expect(round(pawn.rotationQuaternion.toEulerAngles())).toEqual([0, 1, 0]);
});
