import { describe, expect, test } from "@jest/globals";
import { teleport } from "../../src/motion/place.js";
import { suspend } from "../../src/motion/suspend.js";
import { watchPhysics } from "../../src/motion/watchPhysics.js";
import { createBox, createGround, createScene, render } from "../support/scene.js";
import { addHold, createCharacter, v } from "./pawns.js";

function createTrigger(scene, name, x) {
    const trigger = createBox(scene, name, { at: [x, 3.2, 0], size: [6, 6, 6], mass: 0 });
    trigger.physicsBody.shape.isTrigger = true;
    return trigger;
}

describe.each([
    ["a body", (scene) => createBox(scene, "hero", { at: [0, 0.5, 0], mass: 1 })],
    ["a character controller", (scene) => createCharacter(scene, v(0, 0.1, 0)).pawn],
])("%s in a trigger", (_kind, createHero) => {
    function setUp() {
        const scene = createScene();
        createGround(scene, { width: 100 });
        const [pond] = [createTrigger(scene, "pond", 0), createTrigger(scene, "lake", 40)];
        const hero = createHero(scene);
        const { hold } = addHold(hero);
        const log = [];
        const plugin = scene.getPhysicsEngine().getPhysicsPlugin() as any;
        plugin.onTriggerCollisionObservable.add(({ type, collider, collidedAgainst }) => {
            const names = [collider, collidedAgainst].map(({ transformNode }) => transformNode.name);
            log.push(`${type.slice(8).toLowerCase()} ${names.find((name) => /pond|lake/.test(name))}`);
        });
        const events = () => (render(scene, 3), log.splice(0));
        expect(events()).toEqual(["entered pond"]);
        return { hero, hold, pond, events };
    }

    test("a teleport gives one exit, then one entry, and nothing within the trigger", () => {
        const { hold, events } = setUp();
        const after = (x) => (hold.teleport(v(x, 0.5, 0)), events());
        expect([after(1), after(20), after(0), after(40)]).toEqual([
            [],
            ["exited pond"],
            ["entered pond"],
            ["exited pond", "entered lake"],
        ]);
    });

    test("a hold gives nothing, and a teleport during one gives its exit at once", () => {
        const { hold, events } = setUp();
        hold.hold({ untilGround: false });
        expect([events(), (hold.release(), events())]).toEqual([[], []]);
        expect([hold.teleport(v(500, 1, 0)), events()]).toEqual([true, ["exited pond"]]);
        expect([(hold.teleport(v(40, 0.5, 0)), events())]).toEqual([["entered lake"]]);
    });

    test.each(["hero", "pond"])("removing the %s is an exit, and bringing it back an entry", (name) => {
        const { events, ...nodes } = setUp();
        suspend(nodes[name], "remove").dispose();
        expect(events()).toEqual([]);
        const removal = suspend(nodes[name], "remove");
        expect([events(), (removal.dispose(), events())]).toEqual([["exited pond"], ["entered pond"]]);
    });

    test("a trigger that is removed and then disposed gives its exit", () => {
        const { pond, events } = setUp();
        suspend(pond, "remove");
        pond.dispose();
        expect(events()).toEqual(["exited pond"]);
    });
});

test("a collision goes on through a hold and a short teleport, and ends with a long one", () => {
    const scene = createScene();
    watchPhysics(scene);
    createGround(scene);
    const hero = createBox(scene, "hero", { at: [0, 0.5, 0], mass: 1 });
    const log = new Set();
    const ends = [];
    hero.physicsBody.setCollisionCallbackEnabled(true);
    hero.physicsBody.getCollisionObservable().add(({ type, normal }) => log.add(`${type} ${Math.round(normal.y)}`));
    hero.physicsBody.getCollisionEndedObservable().add(({ collidedAgainst }) => ends.push(collidedAgainst));
    render(scene, 3);
    expect([...log]).toEqual(["COLLISION_STARTED -1", "COLLISION_CONTINUED -1"]);
    log.clear();
    const pin = suspend(hero, "pin");
    render(scene, 3);
    pin.dispose();
    teleport(hero, v(2, 0.5, 0));
    render(scene, 3);
    expect([[...log], ends.length]).toEqual([["COLLISION_CONTINUED -1"], 0]);
    teleport(hero, v(0, 9, 0));
    render(scene, 3);
    expect(ends.map(({ transformNode }) => transformNode.name)).toEqual(["ground"]);
});

test("a body that reports only the ends of its collisions reports one after a teleport", () => {
    const scene = createScene();
    createGround(scene);
    const hero = createBox(scene, "hero", { at: [0, 0.5, 0], mass: 1 });
    let ends = 0;
    hero.physicsBody.setCollisionEndedCallbackEnabled(true);
    hero.physicsBody.getCollisionEndedObservable().add(() => ends++);
    render(scene, 3);
    teleport(hero, v(0, 9, 0));
    render(scene, 3);
    expect(ends).toBe(1);
});
