import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { runtimeOf } from "../../src/plugin/link.js";
import { contentOf, refused, slotsOf } from "../saves/support.js";
import { codesOf, deferred, ok, play } from "../support/game.js";
import { settle } from "../support/scene.js";
import { createProgress } from "./support.js";

const carry = { players: true };

/** A game that is well under way, in a run, with retries. `control.before` runs before the town is built. */
async function start(options = {}) {
    const control: any = { before() {} };
    const town = async (context) => (await control.before(context), contentOf({})(context));
    const session = createProgress({ maps: { town, cave: contentOf({}) }, ...options });
    const { game, saves, scene, world, state } = session;
    const hero = { level: 1 };
    const player = session.players.add({ id: "p1", pawn: new TransformNode("hero", scene), state: hero });
    await ok(game.startNewGameAsync({ map: "cave" }));
    await play(game, 10);
    hero.level = state.step = 5;
    saves.location = "Throne";
    saves.startRun("Ironman");
    await ok(saves.checkpointAsync());
    await ok(saves.addRewindPoint());
    const look = () => {
        const { newGamePlusCycle: cycle, playTimeMs, location, currentSlot, run } = saves;
        return { map: world.map, level: hero.level, step: state.step, cycle, playTimeMs, location, currentSlot, run };
    };
    const startAsync = (more = {}) => game.startNewGamePlusAsync({ carry, map: "town", ...more });
    return { ...session, control, hero, player, look, startAsync };
}

const fresh = { map: "town", step: 0, location: null, currentSlot: null, run: null };

test("New Game+ opens its map one cycle higher, clears the place, and play time goes on", async () => {
    const { saves, look, startAsync } = await start();
    expect(await startAsync()).toEqual({ ok: true, status: "success", issues: [], cycle: 1 });
    expect(look()).toEqual({ ...fresh, level: 5, cycle: 1, playTimeMs: 160 });
    expect((await ok(saves.saveAsync("a"))).info.newGamePlusCycle).toBe(1);
});

test("it forgets the checkpoint's memory copy and the rewind points, and deletes no slot", async () => {
    const { saves, startAsync } = await start();
    await ok(startAsync());
    await refused(saves.retryAsync(), "notFound");
    await refused(saves.rewindAsync(), "notFound");
    expect(await slotsOf(saves)).toEqual(["Ironman"]);
});

test("with keepPlayTime off, play time counts from 0", async () => {
    const { saves, startAsync } = await start({ newGamePlus: { keepPlayTime: false } });
    await ok(startAsync());
    expect(saves.playTimeMs).toBe(0);
});

test("it carries the game as it is at the call, sets that before the map starts, and succeeds after", async () => {
    const { world, hero, control, look, startAsync } = await start();
    const seen: any[] = [];
    control.before = ({ reason, entry }) => seen.push({ reason, entry });
    world.onMapStartedObservable.add(() => seen.push(look()));
    const starting = startAsync({ entry: "gate" });
    hero.level = 99;
    await ok(starting);
    expect(seen).toMatchObject([
        { reason: "newGame", entry: "gate" },
        { level: 5, step: 0, cycle: 1 },
    ]);
});

test("a place that the new map's builder names stays", async () => {
    const { saves, control, startAsync } = await start();
    control.before = () => (saves.location = "Village");
    await ok(startAsync());
    expect(saves.location).toBe("Village");
});

test("the cycle stops at 2,147,483,647", async () => {
    const { game, saves, startAsync } = await start();
    runtimeOf(game).playthrough.cycle = 2_147_483_646;
    expect([(await ok(startAsync())).cycle, (await ok(startAsync())).cycle]).toEqual([2_147_483_647, 2_147_483_647]);
    await ok(saves.saveAsync("a"));
    expect((await ok(saves.loadAsync("a"))).info.newGamePlusCycle).toBe(2_147_483_647);
});

test.each([
    { name: "the world in the carry", more: { carry: { world: true, players: true } }, codes: ["badCarry"] },
    { name: "an empty carry", more: { carry: {} }, codes: ["badCarry"] },
    { name: "no map", more: { map: undefined }, codes: ["badCarry"] },
    { name: "a group name with a space", more: { carry: { groups: ["my gear"] } }, codes: ["badGroupName"] },
    { name: "a group name of 65 letters", more: { carry: { groups: ["g".repeat(65)] } }, codes: ["badGroupName"] },
    { name: "a map that the game lacks", more: { map: "moon" }, status: "missingMap" },
    { name: "a save block", prepare: ({ saves }) => saves.block("boss"), status: "blocked" },
    { name: "a load that runs", prepare: ({ saves }) => saves.loadAsync("none"), status: "busy" },
    { name: "a carried value that cannot be saved", prepare: ({ hero }) => (hero.onHit = () => {}) },
])("$name refuses it, and nothing changes", async ({ more, prepare, status = "invalidInput", codes = [] }: any) => {
    const session = await start();
    const before = session.look();
    prepare?.(session);
    expect(codesOf(await refused(session.startAsync(more), status))).toEqual(codes);
    await settle();
    expect(session.look()).toEqual(before);
    await ok(session.saves.rewindAsync());
    await ok(session.saves.retryAsync());
});

test("a value that cannot be saved in the world left behind does not refuse it", async () => {
    const { state, startAsync } = await start();
    state.onHit = () => {};
    await ok(startAsync());
    expect(state).toEqual({ step: 0 });
});

test("once it has begun nothing cancels it: loads, travels, saves and new games are busy", async () => {
    const { game, saves, world, control, startAsync } = await start();
    const gate = deferred();
    control.before = () => gate.promise;
    const starting = startAsync();
    for (let round = 0; round < 2; round++) {
        const calls = [saves.loadAsync("Ironman"), world.travelAsync("cave"), saves.autosaveAsync(), startAsync()];
        await Promise.all([...calls, game.startNewGameAsync({ map: "cave" })].map((call) => refused(call, "busy")));
        await settle();
    }
    gate.resolve();
    expect((await ok(starting)).cycle).toBe(1);
});

test("after its map fails, the old game is gone but for cycle, time and place, and a second try carries", async () => {
    const { saves, control, look, startAsync } = await start({ newGamePlus: { keepPlayTime: false } });
    control.before = () => Promise.reject(new Error("Offline"));
    await refused(startAsync(), "travelFailed", "Offline");
    expect(look()).toMatchObject({ cycle: 0, playTimeMs: 160, location: "Throne", currentSlot: null, run: null });
    await refused(saves.retryAsync(), "notFound");
    await refused(saves.autosaveAsync(), "busy");
    expect(await slotsOf(saves)).toEqual(["Ironman"]);
    control.before = () => {};
    await ok(startAsync());
    expect(look()).toEqual({ ...fresh, level: 5, cycle: 1, playTimeMs: 0 });
});

test("a save that still waits when it begins is of the old game, and does not become the current slot", async () => {
    const { saves, startAsync } = await start();
    const [{ info }] = await Promise.all([ok(saves.autosaveAsync()), ok(startAsync())]);
    expect([info.slot, info.newGamePlusCycle, saves.currentSlot]).toEqual(["Ironman", 0, null]);
});

test("a new game carries nothing, has cycle 0 and no play time, and a block does not refuse it", async () => {
    const { game, saves, look, startAsync } = await start();
    await ok(startAsync());
    await ok(saves.saveAsync("a"));
    saves.location = "Throne";
    saves.block("boss");
    await refused(game.startNewGameAsync(), "invalidInput", "map");
    await refused(game.startNewGameAsync({ map: "moon" }), "missingMap", "moon");
    await ok(game.startNewGameAsync({ map: "town" }));
    expect(look()).toEqual({ ...fresh, level: 1, cycle: 0, playTimeMs: 0 });
});
