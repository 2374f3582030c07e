// The cost of a tick under a Match and under rollback-netcode, on one game: four balls that players steer through 96
// boxes. Under rollback-netcode the game saves and sets places and velocities, which does not rewind Havok exactly.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { HavokHistory } from "babylon-continuity";
import { RollbackEngine } from "rollback-netcode";
import { addBox, createPhysicsScene, pluginOf } from "../test/liveness/physicsScene.js";
import { createBot } from "../test/match/arena.js";
import { createTable } from "../test/match/table.js";
import { cpuNow, median, report } from "./figures.js";

const Players: any[] = ["ann", "bob", "cat", "dan"];
const [Dt, Frames] = [1 / 60, 600];

async function createLevel() {
    const scene = await createPhysicsScene();
    const nodes = Array.from({ length: 100 }, (_, index) =>
        addBox(scene, "box", [
            (index % 6) * 1.1,
            0.5 + Math.floor(index / 36) * 1.02,
            (Math.floor(index / 6) % 6) * 1.1,
        ]),
    );
    const push = (player: number, steer: number, speed: number) => {
        const { physicsBody, position } = nodes[99 - player];
        physicsBody!.applyImpulse(new Vector3(steer - position.x / 9, 0, speed - position.z / 9).scale(0.2), position);
    };
    return { scene, nodes, push };
}

/** The median milliseconds of a frame for each tick that it runs, and the median number of those. */
function summarize(frames: { ms: number; runs: number }[]) {
    const busy = frames.slice(-Frames / 2).filter(({ runs }) => runs > 0);
    return { ms: median(busy.map(({ ms, runs }) => ms / runs)), runs: median(busy.map(({ runs }) => runs)) };
}

async function timeMatch() {
    let runs = 0;
    const frames = [];
    async function createGame() {
        const { scene, push } = await createLevel();
        const physics = new HavokHistory(scene);
        const step = (_tick, inputs) => {
            [...inputs.values()].forEach((input, player) => push(player, input?.steer ?? 0, input?.speed ?? 0));
            physics.step(Dt);
            runs++;
        };
        return { scene, options: { step, physics }, attach: (match) => match };
    }
    function update({ id, match }) {
        runs = 0;
        const start = cpuNow();
        match.update();
        if (id === Players[0]) {
            frames.push({ ms: cpuNow() - start, runs });
        }
    }
    const table = createTable({ createGame, update });
    await table.start(Players[0]);
    await Promise.all(Players.slice(1).map(table.joinWithoutGame));
    await table.pass((Frames * 1000) / 60);
    table.dispose();
    return summarize(frames);
}

async function timeNetcode(lagTicks: number) {
    const { scene, nodes, push } = await createLevel();
    const vectorsOf = ({ position, rotationQuaternion, physicsBody }: any) =>
        [position, rotationQuaternion, physicsBody.getLinearVelocity(), physicsBody.getAngularVelocity()] as Vector3[];
    let runs = 0;
    let saved = new Float64Array();
    const game = {
        step(inputs) {
            Players.forEach((id, player) => {
                const [steer = 0, speed = 0] = new Float64Array(inputs.get(id)?.slice().buffer ?? 0);
                push(player, steer, speed);
            });
            pluginOf(scene).executeStep(Dt, scene.getPhysicsEngine().getBodies());
            nodes.forEach(({ physicsBody }) => (physicsBody!.disablePreStep = true));
            runs++;
        },
        serialize() {
            saved = new Float64Array(nodes.length * 16);
            nodes.forEach((node, index) =>
                vectorsOf(node).forEach((each, at) => each.toArray(saved as any, index * 16 + at * 4)),
            );
            return new Uint8Array(saved.buffer);
        },
        deserialize(bytes) {
            const numbers = new Float64Array(bytes.slice().buffer);
            nodes.forEach(({ position, rotationQuaternion, physicsBody }, index) => {
                position.fromArray(numbers, index * 16);
                rotationQuaternion!.fromArray(numbers, index * 16 + 4);
                physicsBody!.setLinearVelocity(Vector3.FromArray(numbers, index * 16 + 8));
                physicsBody!.setAngularVelocity(Vector3.FromArray(numbers, index * 16 + 12));
                physicsBody!.disablePreStep = false;
            });
        },
        hash: () => new Uint32Array(saved.buffer).reduce((hash, word) => (Math.imul(hash, 31) + word) >>> 0, 0),
    };
    const engine = new RollbackEngine({ game, localPlayerId: Players[0] });
    Players.slice(1).forEach((id) => engine.addPlayer(id, 0 as any));
    const bots = Players.map((_, index) => createBot(100 + index));
    const read = (player) =>
        new Uint8Array(Float64Array.from(Object.values(bots[player]()).slice(0, 2) as number[]).buffer);
    const frames = Array.from({ length: Frames }, (_, tick: any) => {
        runs = 0;
        const start = cpuNow();
        engine.setLocalInput(tick, read(0));
        for (let player = 1; player < Players.length && tick >= lagTicks; player++) {
            engine.receiveRemoteInput(Players[player], (tick - lagTicks) as any, read(player));
        }
        engine.tick();
        return { ms: cpuNow() - start, runs };
    });
    return summarize(frames);
}

const ours = await timeMatch();
const theirs = await timeNetcode(ours.runs - 1);
const detail = `${ours.ms.toFixed(2)} ms against ${theirs.ms.toFixed(2)}, at ${ours.runs} and ${theirs.runs} ticks a frame`;
report("a tick with its step under a Match, over the same under rollback-netcode", ours.ms / theirs.ms, {}, detail);
