import { readFile } from "node:fs/promises";
import http from "node:http";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { MemoryStore, ReadyCheck } from "babylon-continuity";
import { LoadHavokAsync } from "babylon-continuity/node";
import { createGame } from "../../playground/game/createGame.js";
import { joinAsync } from "../../playground/server/join.js";
import { createScene } from "../support/scene.js";
import { keep, until } from "./support.js";

// Node's own agent ends a request after 5 s, unlike a browser, and a seat may take longer after a server has stalled.
// The Colyseus client has taken that agent already, so it is changed in place.
Object.assign(http.globalAgent, { keepAlive: false, options: { ...http.globalAgent.options, timeout: 0 } });

const havok = await LoadHavokAsync();
const readAsset = (name) => readFile(`playground/assets/${name}`);
const createIsland = (options) => createGame(createScene({ physics: false }), havok, { readAsset }, options);

/** A player of the playground with no screen, joined to the example server. */
export async function joinExample(url: string, token: string, world = "main") {
    const game = createIsland({ store: new MemoryStore() });
    const lobby = keep(new ReadyCheck());
    const session = await joinAsync(url, game, lobby, { world, token });
    const { playerId, client, room } = session;
    keep(client);
    const pawn = new TransformNode("pawn", game.scene);
    const player = game.players.add({ id: playerId, pawn });
    let ownPose;
    let saveCount = 0;
    room.onMessage("state", ({ players }) => (ownPose = players.find(({ id }) => id === playerId)));
    room.onMessage("saved", (failure) => (saveCount += +!failure));
    return {
        session,
        game,
        lobby,
        client,
        room,
        pawn,
        playerId,
        draw: () => game.scene.render(),
        /** Whether the server has placed this player and let it go. */
        isFree: () => ownPose?.isHeld === false && !player.isMoveInputIgnored,
        /** Goes this far north, and waits until the server has seen it. */
        async moveTo(z: number) {
            pawn.position.set(0, 1, z);
            await until(() => ownPose.pose[2] === z);
        },
        /** Waits until the server has acknowledged a save that it began after this call. */
        async untilSaved() {
            const wanted = saveCount + 2;
            await until(() => saveCount >= wanted);
        },
    };
}
