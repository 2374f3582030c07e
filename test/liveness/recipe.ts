// A LivenessTracker under the npm package rollback-netcode: pass a Shooter to its `createSession({ game, transport })`.
// The bullets touch nothing, so their places and velocities are all the state that they need.
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v2/physicsEngine.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { LivenessBehavior, LivenessTracker } from "babylon-continuity";
import type { Game } from "rollback-netcode";

const LifeTicks = 50;

/** Babylon's `toArray` is not typed for 64-bit arrays. */
function write({ x, y, z }: Vector3, numbers: Float64Array, at: number): void {
    numbers[at] = x;
    numbers[at + 1] = y;
    numbers[at + 2] = z;
}

/** Sets a bullet's position and velocity from six numbers. */
function place(bullet: Mesh, numbers: ArrayLike<number>, at: number): void {
    bullet.position.set(numbers[at], numbers[at + 1], numbers[at + 2]);
    bullet.physicsBody!.disablePreStep = false; // the next step moves the body there
    bullet.physicsBody!.setLinearVelocity(Vector3.FromArray(numbers, at + 3));
}

/** Each player fires along a lane while the first byte of its input is set. */
export class Shooter implements Game {
    // As long as the session's `snapshotHistorySize`.
    readonly bullets = new LivenessTracker<Mesh>({ historyTicks: 120 });
    // rollback-netcode passes no tick, so the game counts them and puts the count in its snapshots.
    private tick = 0;

    constructor(
        private readonly scene: Scene,
        private readonly players: readonly string[],
        /** Makes a mesh with a dynamic body. */
        private readonly createBullet: () => Mesh,
    ) {
        scene.physicsEnabled = false; // `step` steps it, not `scene.render()`
    }

    step(inputs: ReadonlyMap<string, Uint8Array>): void {
        this.players.forEach((id, lane) => inputs.get(id)?.[0] && this.fire(lane, this.tick));
        const physics = this.scene.getPhysicsEngine() as PhysicsEngine;
        (physics.getPhysicsPlugin() as HavokPlugin).executeStep(1 / 60, physics.getBodies());
        for (const bullet of this.bullets.living()) {
            bullet.physicsBody!.disablePreStep = true;
            if (this.tick - bullet.metadata.firedAt >= LifeTicks) {
                this.bullets.predictDespawn(bullet, this.tick);
            }
        }
        // Its snapshot of a tick is taken after the step, which for the tracker is the start of the next tick.
        this.bullets.restoreLiveness(++this.tick);
        this.bullets.destroyOldSubjects();
    }

    serialize(): Uint8Array {
        // It runs after every replayed tick, so it writes straight into the snapshot.
        const living = this.bullets.living();
        const numbers = new Float64Array(1 + living.length * 8);
        const velocity = new Vector3();
        numbers[0] = this.tick;
        living.forEach(({ metadata, position, physicsBody }, index) => {
            const at = 1 + index * 8;
            numbers[at] = metadata.lane;
            numbers[at + 1] = metadata.firedAt;
            write(position, numbers, at + 2);
            physicsBody!.getLinearVelocityToRef(velocity);
            write(velocity, numbers, at + 5);
        });
        return new Uint8Array(numbers.buffer);
    }

    deserialize(data: Uint8Array): void {
        const numbers = new Float64Array(new Uint8Array(data).buffer);
        this.tick = numbers[0];
        this.bullets.rewind(this.tick);
        const living = new Map(this.bullets.living().map((bullet) => [bullet.name, bullet]));
        for (let at = 1; at < numbers.length; at += 8) {
            const [lane, firedAt] = [numbers[at], numbers[at + 1]];
            // After a rollback the bullet is there. The host's state after a desync may hold others.
            const bullet = living.get(`${lane}:${firedAt}`) ?? this.fire(lane, firedAt);
            if (!living.delete(bullet.name)) {
                this.bullets.clearDespawn(bullet);
            }
            place(bullet, numbers, at + 2);
        }
        living.forEach((extra) => this.bullets.predictDespawn(extra, this.tick - 1));
        this.bullets.restoreLiveness(this.tick);
    }

    hash(): number {
        // It must be unsigned. Positions stay out of it: without a `HavokHistory` they differ by rounding.
        const add = (hash: number, { metadata }: Mesh) => (hash * 31 + metadata.firedAt * 64 + metadata.lane) >>> 0;
        return this.bullets.living().reduce(add, this.tick);
    }

    private fire(lane: number, firedAt: number): Mesh {
        const name = `${lane}:${firedAt}`;
        return this.bullets.predictSpawn(name, firedAt, {
            create: () => {
                const bullet = Object.assign(this.createBullet(), { name, metadata: { lane, firedAt } });
                bullet.addBehavior(new LivenessBehavior(this.bullets));
                return bullet;
            },
            init: (bullet) => place(bullet, [lane * 2, 1, 0, 0, 4, 60], 0),
        });
    }
}
