import { expect, test } from "@jest/globals";
import { createLocalTransportGroup, createSession } from "rollback-netcode";
import { countBodies } from "../motion/countBodies.js";
import { round } from "../motion/pawns.js";
import { createBox, createScene } from "../support/scene.js";
import { Shooter } from "./recipe.js";

function createShooter() {
    const scene = createScene();
    const made = [];
    const createBullet = () => made[made.push(createBox(scene, "", { mass: 1, size: [0.2, 0.2, 0.2] })) - 1];
    return { scene, made, game: new Shooter(scene, ["ann", "bob"], createBullet) };
}

const fires = (player, tick) => Uint8Array.of(Number(tick < 90 && (tick + player * 3) % (5 + player * 2) < 2));
const stepTo = (game, from, to, input = fires) => {
    for (let tick = from; tick < to; tick++) {
        game.step(
            new Map([
                ["ann", input(0, tick)],
                ["bob", input(1, tick)],
            ]),
        );
    }
};

/** What is in the scene, and what is in its Havok world. */
function look({ scene }) {
    const meshes = scene.meshes.filter((mesh) => mesh.isEnabled()).sort((a, b) => a.name.localeCompare(b.name));
    expect(countBodies(scene)).toBe(meshes.length);
    return meshes.map(({ name, position }) => [name, ...round(position, 6)]);
}

const near = (rows) => rows.map(([name, ...place]) => [name, ...place.map((value) => expect.closeTo(value, 2))]);

test("two rollback-netcode sessions with 100 ms of latency end as a game with no network does", async () => {
    const transports = [...createLocalTransportGroup(["ann", "bob"], { latency: 100 }).values()];
    const peers = transports.map((transport) => {
        const shooter = createShooter();
        return { ...shooter, session: createSession({ game: shooter.game, transport, config: { hashInterval: 10 } }) };
    });
    const flush = () => [0, 1, 2].forEach(() => transports.forEach((transport) => transport.flush()));
    const problems = [];
    let rollbacks = 0;
    try {
        for (const { session } of peers) {
            session.on("desync", () => problems.push("desync"));
            session.on("error", (error) => problems.push(error));
        }
        await peers[1].session.joinRoom(await peers[0].session.createRoom(), "ann");
        flush();
        peers[0].session.start();
        flush();
        for (let tick = 0; tick < 110; tick++) {
            peers.forEach(({ session }, player) => (rollbacks += Number(session.tick(fires(player, tick)).rolledBack)));
            transports.forEach((transport) => transport.tick(1000 / 60));
        }
    } finally {
        peers.forEach(({ session }) => session.destroy());
    }
    const truth = createShooter();
    stepTo(truth.game, 0, 110);
    expect([problems, rollbacks > 20, look(truth).length > 10]).toEqual([[], true, true]);
    for (const peer of peers) {
        expect(look(peer)).toEqual(near(look(truth)));
        // It predicted shots that never were, and built each only once.
        expect(peer.made.length).toBeGreaterThan(truth.made.length);
        expect(new Set(peer.made.map(({ name }) => name)).size).toBe(peer.made.length);
        stepTo(peer.game, 110, 300);
        expect([peer.scene.meshes, peer.scene.getPhysicsEngine().getBodies()]).toEqual([[], []]);
    }
});

test.each([0, 30, 60, 75])("a peer that went its own way for %i ticks recovers from the host's state", (ticks) => {
    const [host, peer] = [createShooter(), createShooter()];
    stepTo(host.game, 0, 60);
    stepTo(peer.game, 0, ticks, (player, tick) => fires(player, tick + 1));
    peer.game.deserialize(host.game.serialize());
    expect([look(peer), peer.game.hash()]).toEqual([near(look(host)), host.game.hash()]);
    [host, peer].forEach(({ game }) => stepTo(game, 60, 80));
    expect([look(peer), peer.game.hash()]).toEqual([near(look(host)), host.game.hash()]);
});
