import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { HoldBehavior } from "babylon-continuity";
import { Match } from "babylon-continuity/match";
import { LoadHavokAsync } from "babylon-continuity/node";
import { RangeGame } from "../../playground/range/game.js";
import { createArenaAsync, createTable } from "./table.js";

let table;
/** The relay's waits are in seconds, so fewer ticks a second make a test quicker. */
const open = (options = {}) =>
    (table = createTable({ createGame: createArenaAsync, relay: { ticksPerSecond: 20 }, ...options }));
afterEach(() => {
    table?.dispose();
    table = undefined;
    jest.restoreAllMocks();
});

const isPlaying = (peer) => () => peer.match.status === "playing";
/** Enough that nobody predicts, which makes a match quicker to play. */
const NoGuesses = { matchOptions: { inputDelayTicks: 6 } };

test("a peer whose physics differs is mended, and confirms only the shots that were fired", async () => {
    const [ann, , cat] = await open().start("ann", ["bob", NoGuesses], ["cat", NoGuesses]);
    await table.pass(1500);
    cat.game.crates[5].physicsBody.setGravityFactor(-1);
    await table.until(() => table.desyncs.length > 0);
    await table.pass(1000);
    const [first, ...others] = await table.finish();
    expect([others, table.desyncs.map(({ playerId }) => playerId)]).toEqual([[first, first], ["cat"]]);
    const shotCount = Object.values<number>(ann.game.state.scores).reduce((sum, each) => sum + each);
    expect([ann.game.confirmed.length, new Set(ann.game.confirmed).size]).toEqual([shotCount, shotCount]);
    expect(shotCount).toBeGreaterThan(3);
});

test("a hold on one peer is named, and that peer is mended once it has ended", async () => {
    const [, , cat] = await open().start(["ann", NoGuesses], ["bob", NoGuesses], "cat");
    const holds = new HoldBehavior();
    cat.game.scene.getNodeByName("lamp").addBehavior(holds);
    holds.hold({ reason: "talk", untilGround: false });
    await table.pass(100);
    expect(cat.issues[0]).toEqual({ code: "desync", message: expect.stringContaining("A hold, a load or a travel") });
    holds.release("talk");
    await table.pass(2000);
    const [first, ...others] = await table.finish();
    expect(others).toEqual([first, first]);
});

test("a peer whose Havok traps gets a snapshot, and one with another level is told so", async () => {
    const [, bob] = await open().start(["ann", NoGuesses], ["bob", NoGuesses]);
    await table.pass(1500);
    const { _hknp: havok, world } = bob.game.scene.getPhysicsEngine().getPhysicsPlugin();
    havok.HEAPU8.fill(0xff, Number(world[0]), Number(world[0]) + 4096);
    await table.until(() => bob.issues.length > 0);
    await table.until(isPlaying(bob));
    expect(bob.issues).toEqual([{ code: "snapshotFailed", message: expect.stringContaining("Havok has trapped") }]);
    const eve = await table.join("eve", { game: createArenaAsync({ groundWidth: 50 }), isSpectator: true });
    await table.until(() => eve.issues.length > 0);
    expect(eve.issues[0].message).toContain("another level");
    table.close(eve);
    const [first, second] = await table.finish();
    expect(second).toEqual(first);
});

test("smooth moves a node at each frame and eases a correction, while step sees its own places", async () => {
    const [drawn, seen] = [[], new Map()];
    function createGame() {
        const state = { x: 0 };
        const node = new TransformNode("runner", arena.scene);
        const step = (tick, inputs) => {
            seen.set(tick, node.position.x === state.x || seen.get(tick));
            node.position.x = state.x += inputs.get("bob")?.speed ?? 0;
            node.rotation.y = state.x;
        };
        const attach = (match) => {
            match.loop.track(node, { save: () => node.position.x, load: (x) => (node.position.x = x) });
            match.smooth(node);
            return match;
        };
        return { node, options: { step, state }, attach };
    }
    const arena = await createArenaAsync();
    const update = ({ id, match, game }) => (match.update(), id === "ann" && drawn.push(game.node.position.x));
    const [, bob] = await open({ createGame, update, jitterMs: 0, relay: {} }).start(["ann", { frameMs: 4 }], "bob");
    bob.readInput = () => ({ speed: 0 });
    await table.pass(2000);
    drawn.length = 0;
    bob.readInput = () => ({ speed: 1 });
    await table.pass(1500);
    const moves = drawn.slice(1).map((x, index) => x - drawn[index]);
    // The correction is of five ticks or more, and a frame is a quarter of one.
    expect([Math.max(...moves) < 0.8, moves.slice(-100)]).toEqual([true, Array(100).fill(expect.closeTo(0.24, 1))]);
    expect(new Set(seen.values())).toEqual(new Set([true]));
    arena.scene.getEngine().dispose();
});

test("a tank of the playground's range cannot leave the field from the top of the pile", async () => {
    const range = new RangeGame(new Scene(new NullEngine()), await LoadHavokAsync());
    const tankOf = () => range.state.players.get("ann").tank;
    const step = (tick, inputs) => (tick === 5 && tankOf().position.set(8, 5, 8), range.options.step(tick, inputs));
    const game = { options: { ...range.options, step }, attach: (match) => (range.match = match) };
    await open({ relay: {} }).start(["ann", { ...NoGuesses, game, readInput: () => ({ drive: 1 }) }]);
    await table.pass(1500);
    expect(tankOf().position).toMatchObject({ x: expect.closeTo(9.2, 1), z: expect.closeTo(9.2, 1) });
});

describe("a replay", () => {
    async function watch(bytes, options?) {
        const game = await createArenaAsync(options);
        const result: any = Match.Replay(bytes, game.options);
        return { game, result, match: result.ok && game.attach(result.match) };
    }

    test("plays in real time, and seeks both ways to the very states of the match, also a late joiner's", async () => {
        const warn = jest.spyOn(Logger, "Warn");
        const [ann] = await open().start(["ann", NoGuesses], ["bob", NoGuesses]);
        await table.pass(5500);
        const cat = await table.join("cat", NoGuesses);
        await table.pass(1500);
        const [ending] = await table.finish();

        const { game, match } = await watch(ann.match.exportReplay());
        for (let frame = 0; frame <= 50; frame++) {
            match.update();
            await table.pass(20.01);
        }
        expect([match.status, match.confirmedTick, game.confirmed]).toEqual([
            "playing",
            19,
            ann.game.confirmed.filter((text) => Number(text.split(" at ")[1]) < 20),
        ]);
        const outcomeAt = (tick) => (match.seek(tick), structuredClone(game.outcome()));
        const [early, late] = [outcomeAt(30), outcomeAt(127)];
        expect([outcomeAt(1e9), match.status]).toEqual([ending, "ended"]);
        expect([outcomeAt(127), outcomeAt(30), outcomeAt(127)]).toEqual([late, early, late]);

        const joiner = await watch(cat.match.exportReplay());
        joiner.match.seek(0);
        expect([joiner.match.loop.tick > 100, joiner.match.loop.tick]).toEqual([true, joiner.match.startTick]);
        joiner.match.seek(joiner.match.endTick);
        expect([joiner.game.outcome(), warn.mock.calls]).toEqual([ending, []]);
    });

    test("is refused when damaged, newer or of another level, and says so when the game has changed", async () => {
        const warn = jest.spyOn(Logger, "Warn");
        const [ann] = await open().start(["ann", NoGuesses]);
        await table.pass(3600);
        const bytes = ann.match.exportReplay();
        const { options } = await createArenaAsync();
        const changed = (at, change) => bytes.map((byte, index) => (index === at ? byte + change : byte));
        const statuses = [bytes.slice(0, -1), changed(100, 1), new Uint8Array(), changed(3, 1), "text"].map(
            (each) => Match.Replay(each, options).status,
        );
        expect(statuses).toEqual(["damaged", "damaged", "damaged", "newerVersion", "invalidInput"]);
        expect((await watch(bytes, { crateCount: 11 })).result.message).toContain("another level");

        (await watch(bytes, { math: { ...Math, sin: Math.cos, cos: Math.sin, atan2: Math.atan2 } })).match.seek(70);
        expect(warn.mock.calls).toEqual([[expect.stringContaining("the replay differs from the match")]]);
    });
});
