// Under `SaveAll`, a node's pivot and what a camera is aimed at come back.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { FollowCamera } from "@babylonjs/core/Cameras/followCamera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { codesOf, createGame, ok } from "../support/game.js";
import { createBox } from "../support/scene.js";

/** Saves before and after `change`, and loads both in that game and in a new one. */
async function expectBoth(build, change, look, setUp = (_) => undefined as unknown) {
    const boot = async (store?) => {
        const session = createGame({ store, hold: { when: "off" } });
        const things = build(session);
        SaveAll(session.scene);
        setUp(things);
        await ok(session.game.startNewGameAsync());
        return { ...session, things };
    };
    const first = await boot();
    const looks: any = {};
    for (const slot of ["before", "after"]) {
        void (slot === "after" && change(first.things));
        looks[slot] = look(first.things);
        await ok(first.saves.saveAsync(slot));
    }
    expect(looks.after).not.toEqual(looks.before);
    for (const { saves, things, issues } of [first, await boot(first.store)]) {
        for (const slot of ["after", "before", "after", "before"]) {
            await ok(saves.loadAsync(slot));
            expect([slot, look(things), issues]).toEqual([slot, looks[slot], []]);
        }
    }
}

test.each<[string, (node) => unknown]>([
    ["point", (node) => node.setPivotPoint(new Vector3(1, 0, 0))],
    ["pre-transform", (node) => node.setPreTransformMatrix(Matrix.Translation(1, 0, 0))],
])("a pivot %s that play has set or taken away comes back", (_, set) =>
    expectBoth(
        ({ scene }) => {
            const nodes = [createBox(scene, "door"), new TransformNode("hinge", scene), createBox(scene, "lid")];
            nodes.forEach((node) => (node.rotation.y = 1));
            set(nodes[2]);
            return nodes;
        },
        ([door, hinge, lid]) => (set(door), set(hinge), lid.setPivotMatrix(Matrix.Identity())),
        (nodes) => nodes.map((node) => [...node.computeWorldMatrix(true).m]),
    ),
);

const cameras = {
    free: (scene) => new FreeCamera("camera", new Vector3(0, 0, -9), scene),
    follow: (scene) => new FollowCamera("camera", new Vector3(0, 0, -9), scene),
    orbit: (scene) => new ArcRotateCamera("camera", 1, 1, 9, Vector3.Zero(), scene),
};
const stage =
    (kind, isPlayers = false) =>
    ({ scene, players }) => {
        const [hero, boss] = ["hero", "boss"].map((name, at) => createBox(scene, name, { at: [at + 1, 2, 0] }));
        const camera = cameras[kind](scene);
        players.add({ id: "p", pawn: hero, ...(isPlayers && { camera }) });
        return { hero, boss, camera };
    };
const placesOf = ({ hero, boss }) => [hero, boss].map(({ position }) => position.asArray());

test.each(Object.keys(cameras).flatMap((kind) => [false, true].map((isPlayers) => [kind, isPlayers] as const)))(
    "a %s camera's lockedTarget comes back, a player's: %s",
    async (kind, isPlayers) => {
        const look = (things) => [things.camera.lockedTarget?.name, placesOf(things)];
        const lock = (name) => (things) => (things.camera.lockedTarget = things[name] ?? null);
        await expectBoth(stage(kind, isPlayers), lock("boss"), look);
        await expectBoth(stage(kind, isPlayers), lock("boss"), look, lock("hero"));
        await expectBoth(stage(kind, isPlayers), lock("nobody"), look, lock("hero"));
    },
);

test.each([false, true])(
    "an orbit camera gets back the mesh or position that it circled, a player's: %s",
    async (is) => {
        const look = ({ camera, ...things }: any) => [
            camera.targetHost?.name,
            ["hero", "boss"].find((name) => things[name].position === camera.target),
            placesOf(things),
        ];
        const onHero = ({ camera, hero }) => (camera.target = hero.position);
        await expectBoth(stage("orbit", is), ({ camera, boss }) => camera.setTarget(boss), look);
        await expectBoth(stage("orbit", is), ({ camera, boss }) => (camera.target = boss.position), look);
        await expectBoth(stage("orbit", is), ({ camera }) => (camera.target = new Vector3(7, 7, 7)), look, onHero);
        await expectBoth(stage("orbit", is), ({ hero }) => (hero.position.x = 5), look, onHero);
    },
);

test("a camera stays locked on the pawn that a builder has spawned, and a target that is gone is named", async () => {
    const field = ({ scene, game }) => {
        game.players.get("p").pawn = camera.lockedTarget = game.world.spawn("hero");
        return new TransformNode("field", scene);
    };
    const { game, scene, saves, players } = createGame({
        hold: { when: "off" },
        maps: { field },
        prefabs: { hero: (scene) => createBox(scene, "hero") },
    });
    const [camera, player] = [cameras.free(scene), players.add({ id: "p" })];
    SaveAll(scene);
    await ok(game.startNewGameAsync({ map: "field" }));
    await ok(saves.saveAsync("a"));
    for (const step of [() => undefined, () => game.startNewGameAsync({ map: "field" }), () => saves.loadAsync("a")]) {
        await step();
        expect([camera.lockedTarget === player.pawn, camera.lockedTarget.isDisposed()]).toEqual([true, false]);
    }
    const mark = (camera.lockedTarget = createBox(scene, "mark"));
    await ok(saves.saveAsync("b"));
    mark.dispose();
    expect(codesOf(await ok(saves.loadAsync("b")))).toContain("missingReference");
});
