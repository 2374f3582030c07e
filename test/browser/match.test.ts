import { expect, test } from "@jest/globals";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ReadyCheck } from "babylon-continuity";
import { MatchRelay } from "babylon-continuity/match";
import { CreateWebSocketChannel, NetServer } from "babylon-continuity/net";
import { LoadHavokAsync } from "babylon-continuity/node";
import { WebSocket, WebSocketServer } from "ws";
import { servePage } from "../../.tools/chromium.mjs";
import { playArena } from "../match/socketPeer.js";
import { until } from "../support/until.js";
import { launchBrowser } from "./browsers/index.js";

test("Node, Chromium and a Firefox that joins late play one match with analog steering, and end bit for bit alike", async () => {
    const wasm = readFileSync(join(createRequire(import.meta.url).resolve("@babylonjs/havok"), "../HavokPhysics.wasm"));
    const site = await servePage("test/browser/pages/match.ts", { files: { "/HavokPhysics.wasm": wasm } });
    const sockets = new WebSocketServer({ host: "127.0.0.1", port: 0 });
    await once(sockets, "listening");
    const url = `ws://127.0.0.1:${(sockets.address() as any).port}/`;
    const check = new ReadyCheck({ minParticipants: 2 });
    const server = new NetServer({ checks: [check], silenceTimeoutMs: 0 });
    // In slow motion, so that three engines keep up on a busy machine too.
    const relay = new MatchRelay(server, { check, ticksPerSecond: 20 });
    const desyncs = [];
    relay.onDesyncObservable.add((desync) => desyncs.push(desync));
    sockets.on("connection", (socket, request) => server.accept(request.url!.slice(1), CreateWebSocketChannel(socket)));
    try {
        const pages = [];
        for (const name of ["Chromium", "Firefox"]) {
            const page = await (await launchBrowser(name)).newPage();
            await page.goto(site.url);
            await until(() => page.evaluate("'join' in window"));
            pages.push(page);
        }
        const inNode = playArena(new WebSocket(`${url}node`), await LoadHavokAsync(), 1);
        const reports = () => Promise.all([inNode(), ...pages.map((page) => page.evaluate("peer()"))]);
        await pages[0].evaluate(`join("${url}chromium", 2)`);
        await until(() => inNode().confirmedTick > 80);
        await pages[1].evaluate(`join("${url}firefox", 3)`);
        await until(async () => (await reports())[2].confirmedTick > 0);
        const goal = relay.tick + 200;
        await until(async () => (await reports()).every(({ confirmedTick }) => confirmedTick > goal));
        relay.end();
        await until(async () => (await reports()).every(({ status }) => status === "ended"));

        const [first, ...others] = await reports();
        expect([desyncs, first.issues, JSON.parse(first.outcome).pawns.length]).toEqual([[], [], 3]);
        expect(others).toEqual([first, first]);
    } finally {
        server.dispose();
        sockets.close();
        await site.close();
    }
}, 300_000);
