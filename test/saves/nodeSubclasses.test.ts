import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { createGame, ok } from "../support/game.js";
import { createBox, render } from "../support/scene.js";

test.each([
    ["TransformNode", TransformNode],
    ["Mesh", Mesh],
])("SaveAll saves the fields that the game's class adds to a %s, and none of Babylon's", async (_, Base: any) => {
    class Hero extends Base {
        coins = 0;
        _speed = Vector3.Zero();
        bag = ["map"];
        keys = { up: false };
        world = this.getScene();
    }
    const start = async (store?) => {
        const session = createGame({ store, physics: true });
        const hero = new (Hero as any)("hero", session.scene);
        const friend = createBox(session.scene, "friend");
        SaveAll(session.scene, { skip: ["keys"] });
        expect((await ok(session.game.continueAsync())).issues).toEqual([]);
        const look = () => [hero.coins, hero._speed.x, [...hero.bag], hero.follows === friend, hero.keys.up];
        return { ...session, hero, friend, look };
    };
    const first = await start();
    const { hero, scene } = first;
    Object.assign(hero, { coins: 3, follows: first.friend });
    hero.setPivotPoint(Vector3.Zero());
    hero._speed.x = 2;
    hero.bag.push("rope");
    hero.keys.up = true;
    const aggregate = new PhysicsAggregate(hero, PhysicsShapeType.SPHERE, { mass: 0, radius: 1 }, scene);
    render(scene);
    aggregate.dispose();
    expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
    expect((await start(first.store)).look()).toEqual([3, 2, ["map", "rope"], true, false]);
    hero.dispose();
    await ok(first.game.startNewGameAsync());
    expect(first.look()).toEqual([0, 0, ["map"], false, true]);
    expect(scene.rootNodes.map(({ name }) => name).sort()).toEqual(["camera", "friend", "hero"]);
});
