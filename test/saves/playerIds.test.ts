// A server that keeps each player in a slot of their own.
import { expect, test } from "@jest/globals";
import { ok } from "../support/game.js";
import { all, createThing, createTown, one, v } from "../world/support.js";

const only = (id) => ({ scope: { playerIds: [id] } });

async function createServer(options = {}) {
    const town = await createTown({ hold: { groundRay: false }, ...options });
    const { players, world, scene } = town;
    const states = {};
    // Ann's pawn is spawned, and Bob's is the game's own.
    const join = (id) => {
        const player = players.add({ id, state: (states[id] = { gold: 0 }) });
        player.pawn ??= id === "ann" ? world.spawn("cart") : createThing(scene, `${id}'s pawn`);
        return player;
    };
    const give = (id, gold) => {
        const { pawn } = players.get(id)!;
        states[id].gold = pawn!.metadata.gold = pawn!.position.x = gold;
        world.spawn("barrel", { args: { gold } }).parent = pawn;
    };
    const describe = (id) => {
        const pawn: any = players.get(id)!.pawn;
        const barrels = pawn.getChildren(({ name }) => name === "barrel").map(({ metadata }) => metadata.gold);
        return [states[id].gold, pawn.metadata.gold, pawn.position.x, ...barrels.sort()];
    };
    return { ...town, join, give, describe };
}

test.each([
    ["ann", "bob"],
    ["bob", "ann"],
])("loading %s leaves %s and the world alone", async (id, other) => {
    const { game, saves, join, give, describe, calls } = await createServer();
    [id, other].forEach((each) => (join(each), give(each, 1)));
    await ok(saves.saveAsync("own", only(id)));
    await ok(saves.saveAsync("all"));
    for (const [slot, options] of [
        ["own", undefined],
        ["all", only(id)],
    ] as const) {
        [id, other].forEach((each) => give(each, 2));
        one(game, "town chest").metadata.gold = 2;
        const before = describe(other);
        await ok(saves.loadAsync(slot, options));
        expect([describe(id), describe(other), one(game, "town chest").metadata.gold]).toEqual([
            [1, 1, 1, 1],
            before,
            2,
        ]);
    }
    expect([calls.length, (await saves.loadAsync("own", only(other))).status]).toEqual([1, "notFound"]);
});

test("a player who is away is saved and loaded, and a slot's other players stay as they were", async () => {
    const first = await createServer();
    ["ann", "bob"].forEach((id) => (first.join(id), first.give(id, 1)));
    await ok(first.saves.saveAsync("a"));
    ["ann", "bob"].forEach((id) => first.give(id, 2));
    first.players.remove("ann");
    await ok(first.saves.saveAsync("a", only("ann")));

    const later = await createServer({ store: first.store });
    later.join("bob");
    await ok(later.saves.loadAsync("a", { scope: { playerIds: ["ann", "bob"] } }));
    later.join("ann");
    expect([later.describe("ann"), later.describe("bob"), later.issues]).toEqual([[2, 2, 2, 1, 2], [1, 1, 1, 1], []]);
});

test("what another player has been given since stays with that player", async () => {
    const { game, saves, join, give, describe } = await createServer();
    const bob = [join("ann"), join("bob")][1];
    give("ann", 1);
    await ok(saves.saveAsync("ann", only("ann")));
    one(game, "barrel").parent = bob.pawn;
    await ok(saves.loadAsync("ann"));
    expect([describe("ann"), describe("bob"), all(game, "barrel").length]).toEqual([[1, 1, 1], [0, 0, 0, 1], 1]);
});

test("players' loads run beside one another, beside others' saves, and after a travel", async () => {
    const { saves, world, join, give, describe, slow, started, finish, hero } = await createServer();
    for (const id of ["ann", "bob"]) {
        join(id);
        give(id, 1);
        await ok(saves.saveAsync(id, only(id)));
        give(id, 2);
    }
    const first = saves.loadAsync("ann", only("ann"));
    const beside = [
        saves.saveAsync("x", only("ann")),
        saves.saveAsync("y", only("bob")),
        first,
        saves.loadAsync("bob", only("bob")),
    ];
    expect((await Promise.all(beside)).map(({ status }) => status)).toEqual(["busy", "success", "success", "success"]);

    give("ann", 3);
    slow.add("cave");
    const calls = [saves.loadAsync("bob", only("bob")), world.travelAsync("cave")];
    await started("cave");
    calls.push(saves.loadAsync("ann", only("ann")));
    hero.position = v(8);
    await finish("cave");
    await Promise.all(calls.map(ok));
    expect([world.map, describe("ann").toSpliced(2, 1), hero.position.x]).toEqual(["cave", [1, 1, 1], 8]);
});

test.each([[[]], ["ann"], [[""]]])("playerIds of %j is invalid", async (playerIds: any) => {
    const { saves } = await createTown();
    expect((await saves.saveAsync("a", { scope: { playerIds } })).status).toBe("invalidInput");
});
