import { randomBytes } from "node:crypto";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { Continuity, MemoryStore } from "babylon-continuity";
import { CreateChannelPair, NetClient, NetServer } from "babylon-continuity/net";
import { record, settle } from "../support/events.js";
import { createScene } from "../support/scene.js";
import { keep } from "./support.js";

class Biome {
    constructor(public name = "") {}
}

/** A game that notes the args of each build: of its map, or with no maps of its one cell. */
function createGame(hasMaps = true) {
    const scene = createScene({ physics: false });
    const builds: any[] = [];
    const build = ({ args }) => (builds.push(args), new TransformNode("root", scene));
    const options = { gameId: "args", store: new MemoryStore(), thumbnails: { kinds: [] }, types: { Biome } };
    const game = keep(new Continuity(scene, { ...options, maps: hasMaps ? { island: build } : undefined }));
    if (!hasMaps) {
        game.world.addCell({ id: "home", min: new Vector3(-9, -9, -9), max: new Vector3(9, 9, 9), load: build });
        game.players.add({ id: "own", pawn: new TransformNode("pawn", scene) });
    }
    return { game, builds, issues: record(game.onIssueObservable) };
}

function connect(host, guest) {
    const [serverEnd, channel] = CreateChannelPair();
    keep(new NetServer({ game: host.game })).accept("a", serverEnd);
    keep(new NetClient(channel, { game: guest.game }));
    const run = async () => {
        for (let frame = 0; frame < 6; frame++) {
            [host, guest].forEach(({ game }) => game.scene.render());
            await settle();
        }
    };
    return { serverEnd, run };
}

test("a client builds the map from the server's args, on joining and after each travel, load and new game", async () => {
    const [host, guest] = [createGame(), createGame()];
    const biome = new Biome("fen");
    const heights = new Uint8Array(randomBytes(100_000));
    const args = { seed: 2n ** 70n, at: new Vector3(1, 2, 3), biomes: [biome, biome], heights, none: NaN };
    await guest.game.startNewGameAsync({ map: "island", args: "its own" });
    await host.game.startNewGameAsync({ map: "island", args });
    await host.game.saves.saveAsync("First");
    const { run } = connect(host, guest);
    await run();
    const { heights: arrived, ...rest } = guest.builds[1];
    expect([rest, Buffer.compare(arrived, heights)]).toEqual([{ ...args, heights: undefined }, 0]);
    expect([rest.biomes[0] instanceof Biome, rest.biomes[0] === rest.biomes[1]]).toEqual([true, true]);

    for (const change of [
        () => host.game.world.travelAsync("island", { args: 7 }),
        () => host.game.saves.loadAsync("First"),
        () => host.game.startNewGameAsync({ map: "island" }),
    ]) {
        await change();
        await run();
    }
    expect(guest.builds.slice(2).map((each) => each?.seed ?? each)).toEqual([7, args.seed, undefined]);
});

test("in a game with no maps, a client's cells are built again from the server's args when those change", async () => {
    const [host, guest] = [createGame(false), createGame(false)];
    await host.game.startNewGameAsync({ args: 1 });
    await host.game.saves.saveAsync("First");
    const { run } = connect(host, guest);
    await run();
    expect(guest.builds.at(-1)).toBe(1);
    guest.builds.length = 0;
    for (const change of [() => host.game.startNewGameAsync({ args: 2 }), () => host.game.saves.loadAsync("First")]) {
        await change();
        await run();
    }
    expect([guest.builds, guest.issues]).toEqual([[2, 1], []]);
});

test("args that are too large or damaged are an issue on the client, which builds no other map in their place", async () => {
    const [host, guest] = [createGame(), createGame()];
    await host.game.startNewGameAsync({ map: "island", args: new Uint8Array(randomBytes(3_200_000)) });
    const { serverEnd, run } = connect(host, guest);
    await run();
    serverEnd.send({ type: "args", text: "AAAA" });
    serverEnd.send({ type: "map", map: "island", build: "other", argsLength: 4 });
    await run();
    expect([guest.builds, guest.issues.map(({ code }) => code)]).toEqual([[], ["mapFailed", "mapFailed"]]);
    expect(guest.issues[0].message).toContain("The limit is 4194304.");
});
