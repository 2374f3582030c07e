import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { PhysicsShapeBox } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { LivenessBehavior, RollbackLoop } from "babylon-continuity";
import { countBodies } from "../motion/countBodies.js";

const SpawnsPerTick = 50;

/**
 * Spawns and despawns `total` subjects under a loop that mispredicts now and then; one in `nodeEvery` is a node with a
 * Havok body. Returns how far memory grew after the first fifth, in bytes, and what is left once all have died.
 */
export async function soak(scene, total, nodeEvery) {
    const physics = scene.getPhysicsEngine();
    const plugin = physics.getPhysicsPlugin();
    const shape = new PhysicsShapeBox(Vector3.Zero(), Quaternion.Identity(), Vector3.One(), scene);
    const counts = { created: 0, destroyed: 0, nodes: 0 };
    const create = () => {
        let subject: any = {};
        if (counts.created++ % nodeEvery === 0) {
            subject = new TransformNode("bullet", scene);
            subject.position.x = (counts.nodes++ % 1000) * 2;
            new PhysicsBody(subject, PhysicsMotionType.DYNAMIC, false, scene).shape = shape;
            subject.addBehavior(new LivenessBehavior(loop.liveness));
        }
        loop.track(subject, { save: () => 0, load() {} });
        return subject;
    };
    const options = { create, init() {}, onDestroy: () => counts.destroyed++ };
    const step = (tick, isReplay) => {
        // A replay claims all but the first.
        for (let index = Number(isReplay); index < SpawnsPerTick && counts.created < total; index++) {
            loop.liveness.despawn(loop.liveness.predictSpawn(`${tick}:${index}`, tick, options), tick + 1);
        }
    };
    const loop = new RollbackLoop({ step, historyTicks: 2 });
    // Babylon takes observers out on a timer.
    const breathe = () => new Promise((resolve) => setTimeout(resolve));
    const measure = async () => {
        await breathe();
        globalThis.gc();
        return process.memoryUsage().heapUsed + plugin._hknp.HEAPU8.length;
    };

    const samples: number[] = [];
    while (counts.created < total) {
        loop.advance();
        if (loop.tick % 50 === 0) {
            loop.resimulateFrom(loop.tick - 2);
            plugin.executeStep(1 / 60, physics.getBodies());
            await breathe();
        }
        // At even steps, because a weak table keeps the size that it reached between two collections.
        if (counts.created >= ((samples.length + 1) * total) / 20) {
            samples.push(await measure());
        }
    }
    const growth = samples[19] - samples[3];
    Array.from({ length: 5 }, () => loop.advance());
    const left = [loop.liveness.size, scene.transformNodes.length, physics.getBodies().length, countBodies(scene)];
    return { ...counts, growth, leftOver: left.reduce((sum, count) => sum + count) };
}
