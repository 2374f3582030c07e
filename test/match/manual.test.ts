// The two blocks of the manual's whole online game, as they stand there.
import { once } from "node:events";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { expect, test } from "@jest/globals";
import * as main from "babylon-continuity";
import * as matches from "babylon-continuity/match";
import * as net from "babylon-continuity/net";
import { transformSync } from "esbuild";
import { WebSocket, WebSocketServer } from "ws";
import { readPage } from "../../.tools/markdown.mjs";
import { createPhysicsScene } from "../liveness/physicsScene.js";
import { until } from "../support/until.js";

const [serverCode, pageCode] = readPage("docs/rollback.md").blocks.map(({ code }) => code);
const imports = {
    ...main,
    ...matches,
    ...net,
    CreateSphere,
    PhysicsAggregate,
    PhysicsShapeType,
    Vector3,
    WebSocket,
    WebSocketServer,
};

function run(code, port, results, given = {}) {
    const script = transformSync(code.replace(/^import .*$/gm, "").replace("2567", port), { loader: "ts" }).code;
    const names = { ...imports, ...given };
    return new Function(...Object.keys(names), `${script}; return { ${results} };`)(...Object.values(names));
}

test("two pages play it over WebSockets, a third joins late, one leaves, and the others end alike", async () => {
    const { server, relay, sockets } = run(serverCode, 0, "server, relay, sockets");
    await once(sockets, "listening");
    const pages = [];
    async function openPage() {
        const scene = await createPhysicsScene();
        const readInput = () => ({ x: Math.random() - 0.5, z: Math.random() - 0.5 });
        pages.push({
            scene,
            ...run(pageCode, sockets.address().port, "match, client, state, physics", { scene, readInput }),
        });
    }
    const playUntil = (isDone) =>
        until(
            () => pages.every(isDone),
            () => pages.forEach(({ scene }) => scene.render()),
        );
    const desyncs = [];
    relay.onDesyncObservable.add((desync) => desyncs.push(desync));
    try {
        await openPage();
        await openPage();
        await playUntil(({ match }) => match.confirmedTick > 70);
        await openPage();
        await playUntil(({ state }) => state.balls.size === 3);
        pages.shift().client.dispose();
        await playUntil(({ state }) => state.balls.size === 2);
        relay.end();
        await playUntil(({ match }) => match.status === "ended");
        expect([pages[1].physics.hash(), desyncs]).toEqual([pages[0].physics.hash(), []]);
    } finally {
        server.dispose();
        sockets.close();
    }
});
