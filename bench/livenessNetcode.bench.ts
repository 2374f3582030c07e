// Whole 8-tick rollbacks of 500 Havok bullets under rollback-netcode: the documented recipe, against the same game
// disposing and rebuilding its meshes. Both pay for the replayed physics steps and snapshots.
import "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { RollbackEngine } from "rollback-netcode";
import { Shooter } from "../test/liveness/recipe.js";
import { median, report, time } from "./figures.js";
import { createHavokScene } from "./havokScene.js";

const Depth = 8;
/** Input comes on time until the tracker holds a whole history of dead bullets, and destroys some in every tick. */
const FirstLateTick = 175;
const LastTick = FirstLateTick + Depth + 50;
const players: any[] = Array.from({ length: 11 }, (_, index) => `player ${index}`);

function createBullet(scene) {
    const bullet = CreateSphere("bullet", { diameter: 0.2, segments: 8 }, scene);
    const aggregate = new PhysicsAggregate(bullet, PhysicsShapeType.SPHERE, { mass: 1 }, scene);
    return aggregate.transformNode as typeof bullet;
}

/** The recipe's game with no tracker. */
class Rebuilder {
    private bullets: any[] = [];
    private tick = 0;

    constructor(private readonly scene) {}

    step(inputs) {
        players.forEach((id, lane) => inputs.get(id)?.[0] && this.add([lane, this.tick, lane * 2, 1, 0, 0, 4, 60], 0));
        const physics = this.scene.getPhysicsEngine();
        physics.getPhysicsPlugin().executeStep(1 / 60, physics.getBodies());
        this.bullets.forEach((bullet) => (bullet.physicsBody.disablePreStep = true));
        this.bullets = this.bullets.filter((bullet) => this.tick - bullet.metadata.firedAt < 50 || bullet.dispose());
        this.tick++;
    }

    serialize() {
        const numbers = new Float64Array(1 + this.bullets.length * 8);
        const velocity = new Vector3();
        numbers[0] = this.tick;
        this.bullets.forEach(({ metadata, position, physicsBody }, index) => {
            const at = 1 + index * 8;
            numbers[at] = metadata.lane;
            numbers[at + 1] = metadata.firedAt;
            position.toArray(numbers, at + 2);
            physicsBody.getLinearVelocityToRef(velocity);
            velocity.toArray(numbers, at + 5);
        });
        return new Uint8Array(numbers.buffer);
    }

    deserialize(data) {
        const numbers = new Float64Array(new Uint8Array(data).buffer);
        this.tick = numbers[0];
        this.bullets.splice(0).forEach((bullet) => bullet.dispose());
        for (let at = 1; at < numbers.length; at += 8) {
            this.add(numbers, at);
        }
    }

    hash() {
        return this.bullets.reduce(
            (hash, { metadata }) => (hash * 31 + metadata.firedAt * 64 + metadata.lane) >>> 0,
            this.tick,
        );
    }

    private add(numbers, at) {
        const bullet = createBullet(this.scene);
        bullet.metadata = { lane: numbers[at], firedAt: numbers[at + 1] };
        bullet.position.fromArray(numbers, at + 2);
        bullet.physicsBody.disablePreStep = false;
        bullet.physicsBody.setLinearVelocity(Vector3.FromArray(numbers, at + 5));
        this.bullets.push(bullet);
    }
}

/** Returns a function that plays one tick and gives its milliseconds, and the part of them spent restoring. */
function createMatch(game) {
    const engine = new RollbackEngine({ game, localPlayerId: players[0] });
    players.slice(1).forEach((id) => engine.addPlayer(id, 0 as any));
    const deserialize = game.deserialize.bind(game);
    let restoreMs = 0;
    game.deserialize = (data) => (restoreMs = time(() => deserialize(data)));
    return () => {
        const tick: any = engine.currentTick;
        // Ten players keep firing. The last one's input comes late, and is never what was predicted.
        engine.setLocalInput(tick, Uint8Array.of(1));
        players.slice(1, -1).forEach((id) => engine.receiveRemoteInput(id, tick, Uint8Array.of(1)));
        const inputTick = tick < FirstLateTick ? tick : tick - Depth;
        const isLate = inputTick >= FirstLateTick;
        if (inputTick === tick || isLate) {
            engine.receiveRemoteInput(players[10], inputTick, Uint8Array.of(Number(inputTick % 16 === 0), inputTick));
        }
        let result;
        const totalMs = time(() => (result = engine.tick()));
        if (isLate && result.rollbackTicks !== Depth) {
            throw new Error(`Tick ${tick} rolled back ${result.rollbackTicks} ticks.`);
        }
        return { totalMs, restoreMs };
    };
}

const scenes = [await createHavokScene(), await createHavokScene()];
const games = [new Shooter(scenes[0], players, () => createBullet(scenes[0])), new Rebuilder(scenes[1])];
const matches = games.map(createMatch);
const rounds = [];
for (let tick = 0; tick < LastTick; tick++) {
    rounds.push(matches.map((play) => play()));
    // Babylon finishes disposing on timers.
    await new Promise((resolve) => setTimeout(resolve));
}
const [ours, theirs] = games.map((game) => new Float64Array(game.serialize().buffer).sort());
if (ours.length !== theirs.length || ours.some((value, index) => Math.abs(value - theirs[index]) > 0.01)) {
    throw new Error("The two games differ.");
}

const steady = rounds.slice(-31);
for (const [name, field, target] of [
    [`rollback of ${scenes[1].meshes.length} bullets, times faster than rebuilding`, "totalMs", { atLeast: 5 }],
    ["its restore alone, times faster", "restoreMs", {}],
] as const) {
    const [ours, theirs] = [0, 1].map((side) => median(steady.map((round) => round[side][field])).toFixed(1));
    report(name, median(steady.map(([a, b]) => b[field] / a[field])), target, `${ours} ms against ${theirs} ms`);
}
