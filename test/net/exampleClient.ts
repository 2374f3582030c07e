import { readFile } from "node:fs/promises";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { MemoryStore, ReadyCheck } from "babylon-continuity";
import { FileStore, LoadHavokAsync } from "babylon-continuity/node";
import { createGame } from "../../playground/game/createGame.js";
import { joinAsync } from "../../playground/server/join.js";
import { createScene } from "../support/scene.js";
import { keep, until } from "./support.js";

const havok = await LoadHavokAsync();
const readAsset = (name) => readFile(`playground/assets/${name}`);
const createIsland = (options) => createGame(createScene({ physics: false }), havok, { readAsset }, options);

/** A player of the playground with no screen, joined to the example server. */
export async function joinExample(url: string, token: string, world = "main") {
    const game = createIsland({ store: new MemoryStore() });
    const lobby = keep(new ReadyCheck());
    const { playerId, client, room } = await joinAsync(url, game, lobby, { world, token });
    keep(client);
    const pawn = new TransformNode("pawn", game.scene);
    const player = game.players.add({ id: playerId, pawn });
    let ownPose;
    room.onMessage("poses", (poses) => (ownPose = poses.find(({ id }) => id === playerId)));
    return {
        game,
        lobby,
        client,
        room,
        pawn,
        playerId,
        draw: () => game.scene.render(),
        /** Whether the server has placed this player and let it go. */
        isFree: () => ownPose?.isHeld === false && !player.isMoveInputIgnored,
    };
}

/** Waits until the newest save on disk has a player this far north. */
export async function untilSaved(folder: string, world: string, playerId: string, z: number) {
    const game = createIsland({ store: new FileStore(folder), profile: world });
    const pawn = new TransformNode("pawn", game.scene);
    game.players.add({ id: playerId, pawn });
    await until(async () => {
        await new Promise((resolve) => setTimeout(resolve, 200));
        return (await game.saves.loadLatestAsync()).ok && pawn.position.z === z;
    });
    game.dispose();
}
