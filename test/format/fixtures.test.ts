// Saves that an earlier build wrote. When one of these tests fails, so do players' saves.
import { afterEach, describe, expect, test } from "@jest/globals";
import { MemoryStore, SaveBehavior } from "babylon-continuity";
import { ReadSaveAsync } from "babylon-continuity/inspect";
import { FileStore } from "babylon-continuity/node";
import { cpSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { createFixtureGame, everyValue, longSlot, picture, Spear, Sword } from "../fixtures/game.js";
import { createFolder, filesIn } from "../storage/folder.js";
import { codesOf, ok } from "../support/game.js";

const fileOf = (format) => readFileSync(`test/fixtures/format-${format}.save`);
let fixture: Awaited<ReturnType<typeof createFixtureGame>>;

afterEach(() => fixture.scene.getEngine().dispose());

async function load(file) {
    fixture = await createFixtureGame(new MemoryStore());
    await ok(fixture.game.saves.importAsync("a", file));
    return { ...fixture, result: await ok(fixture.game.saves.loadAsync("a")) };
}

/** The file of format 1 once it has been loaded and saved again. */
async function resaved() {
    const { game, scene } = await load(fileOf(1));
    await ok(game.saves.saveAsync("b"));
    const { bytes } = await ok(game.saves.exportAsync("b"));
    scene.getEngine().dispose();
    expect((await ok(ReadSaveAsync(bytes))).save.info.formatVersion).toBe(3);
    return bytes;
}

test.each([1, 2, 3])("a file of format %i gives its info and its picture", async (format) => {
    const file = fileOf(format);
    const { game, result } = await load(file);
    expect((await ok(ReadSaveAsync(file))).save.info.formatVersion).toBe(format);
    expect(result.info).toEqual({
        slot: "a",
        kind: "manual",
        savedAt: new Date("2025-01-02T03:04:05Z"),
        map: "island",
        location: "Harbour",
        playTimeMs: 0,
        newGamePlusCycle: 1,
        version: 2,
        byteLength: file.length,
        hasThumbnail: true,
        summary: { chapter: 4, party: ["Ada"] },
    });
    const read = await ok(game.thumbnails.readAsync("a"));
    expect(read.picture).toEqual({ bytes: picture, mimeType: "image/png", width: 2, height: 1 });
});

describe.each([
    ["a file of format 1", () => fileOf(1)],
    ["a file of format 1 that was saved again", resaved],
    ["a file of format 2", () => fileOf(2)],
    ["a file of format 3", () => fileOf(3)],
])("%s", (_, make) => {
    let file;
    const loadFile = async () => load((file ??= await make()));

    test("gives every kind of value", async () => {
        const { handlers } = await loadFile();
        expect(handlers.values).toStrictEqual(everyValue());
        expect(Object.entries(handlers.values.object)).toContainEqual(["__proto__", "data"]);
    });

    test("gives its objects, spawns, groups and player", async () => {
        const { node, states, handlers, camera } = await loadFile();
        const { position, rotation, scaling } = node("chest");
        expect([position, rotation, scaling].flatMap((each) => each.asArray())).toEqual([
            0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 2, -3, 4,
        ]);
        expect(node("cart").rotationQuaternion!.asArray()).toEqual([0, 0.6, 0, 0.8]);
        expect([node("key").parent!.name, node("key").position.y]).toEqual(["cart", 2]);
        expect([node("lamp").isEnabled(), SaveBehavior.Get(node("barrel"))!.isDestroyed]).toEqual([false, true]);
        const body = node("ball").physicsBody!;
        expect([...body.getLinearVelocity().asArray(), ...body.getAngularVelocity().asArray()]).toEqual([
            1, 2, 3, 0.5, 0, -0.5,
        ]);
        expect([node("island torch").position.asArray(), states["island torch"].fuel]).toEqual([[4, 5, 6], 40]);
        expect([states.chest.key === node("key"), states.chest.stranger]).toEqual([true, null]);
        expect([states.statue.mood, handlers.quests.open]).toEqual(["angry", ["lighthouse"]]);
        expect([node("hero").position.x, states.hero.health, handlers.player.score]).toEqual([12.5, 64, 3]);
        expect([camera.alpha, camera.beta, camera.radius]).toEqual([0.25, 0.75, 6]);
        expect(node("carried torch").parent!.name).toBe("hero");
    });

    test("gives its unloaded cell and its left map", async () => {
        const { game, node, states, walkTo } = await loadFile();
        expect(game.world.isCellLoaded("beach")).toBe(false);
        await walkTo(1000, true);
        expect([states.coin.worth, states.chest.coin === node("coin")]).toEqual([25, true]);
        await ok(game.world.travelAsync("cave"));
        expect([states.lever.isPulled, node("cave torch").position.asArray()]).toEqual([true, [1, 2, 3]]);
    });

    test("gives a deleted field, and a pawn that only its player saves, with its camera", async () => {
        const { node, states, eyes } = await loadFile();
        expect(states.statue).toStrictEqual({ mood: "angry" });
        const friend = node("friend");
        expect([friend.position.z, states.chest.owner === friend, eyes.parent === friend]).toEqual([3, true, true]);
    });

    test("loads a cell for an object that has strayed from it", async () => {
        const { node, walkTo } = await loadFile();
        await walkTo(500, true);
        expect(node("shell").position.x).toBe(500);
    });

    test("tells which of the builders' spawns are gone, also from before New Game+", async () => {
        const { game, node } = await loadFile();
        await ok(game.world.travelAsync("cave"));
        expect([node("built torch")?.name, node("burnt torch")]).toEqual(["built torch", null]);
        await ok(game.world.travelAsync("attic"));
        expect([node("torch outside it")?.name, node("torch in the keep area")]).toEqual(["torch outside it", null]);
    });
});

test.each([1, 2])("a file of format %i does not miss the object of a cell that was still loading", async (format) => {
    const records = (await ok(ReadSaveAsync(fileOf(format)))).save.sections.flatMap((section) => section.records);
    expect(records.find(({ id }) => id === "wisp")!.extra).toEqual({ isDoubtful: true });
    const { node, result } = await load(fileOf(format));
    expect([node("wisp"), codesOf(result)]).toEqual([null, ["missingReference"]]);
});

test("a file of format 3 gives built, created and shared objects, parts, clocks, long values and namesakes", async () => {
    const { game, node, states, clock } = await load(fileOf(3));
    clock.now = 50_000;
    states.isMirrored = true;
    expect((await ok(game.world.travelAsync("fort"))).issues).toEqual([]);
    const { guards, stock, banner, chronicle, heights, onAlarm } = states.fort;
    const towers = node("fort").getChildTransformNodes();
    expect([stock === states.builtStock, stock, onAlarm()]).toEqual([true, { arrows: 3, bread: 5 }, "bell"]);
    expect(guards.map((each) => [each.rank, each.lastShoutAt, each.node.position.z])).toEqual([["captain", 49_900, 8]]);
    expect(towers.map(({ position, metadata }) => [position.x, position.y, metadata.banner === banner])).toEqual([
        [2, 6, true],
        [1, 0, false],
    ]);
    expect([guards[0].spear instanceof Spear, guards[0].spear.reach]).toEqual([true, 3]);
    expect([states.fort.lookout === towers[0].position, node("wagon"), states.wheel]).toEqual([
        true,
        null,
        { spokes: 7 },
    ]);
    expect([banner, chronicle === "Año 語. ".repeat(40_000), heights[299]]).toEqual([{ colour: "red" }, true, 29_900]);
});

test.each([2, 3])("a file of format %i gives args, classes, cycles, deletions and a grid's changes", async (format) => {
    const { game, node, states, walkTo } = await load(fileOf(format));
    expect((await ok(game.world.travelAsync("ruins"))).issues).toEqual([]);
    const { gear, stats } = states.altar;
    expect(gear.bag).toStrictEqual([Object.assign(new Sword(), { damage: 9 })]);
    expect([gear.held === gear.bag[0], gear.self === gear, gear.purse.count()]).toEqual([true, true, 12]);
    expect([Object.keys(gear.shelf), stats]).toEqual([["2"], { luck: 1 }]);
    expect([node("stone 99").position.asArray(), states["stone 99"].moss]).toEqual([[693, 4, 0], 4]);
    await walkTo(350, true, "land:3,0");
    expect([node("tree 3,0").position.x, states["tree 3,0"].apples, states["tree 3,-1"].apples]).toEqual([350, 0, 7]);
});

test.each([1, 2, 3])(
    "a folder of format %i gives its slots in order, its backup and its profile data",
    async (format) => {
        const folder = createFolder();
        cpSync(`test/fixtures/format-${format}-folder`, folder, { recursive: true });
        fixture = await createFixtureGame(new FileStore(folder));
        const { game, handlers } = fixture;
        const scoreOf = async (slot) => (await ok(game.saves.loadAsync(slot))) && handlers.player.score;

        const { slots } = await ok(game.saves.listAsync());
        expect(slots.map(({ slot, kind }) => `${slot}: ${kind}`)).toEqual([
            "Slot 1: manual",
            `${longSlot}: manual`,
            "Autosave 1: auto",
        ]);
        await ok(game.saves.loadAsync(longSlot));
        expect([handlers.quests.open, handlers.player.score]).toEqual([["lighthouse"], 0]);
        expect([await scoreOf("Autosave 1"), await scoreOf("Slot 1")]).toEqual([1, 3]);
        expect((await ok(game.saves.readProfileAsync())).data).toEqual({
            volume: 0.5,
            keys: new Map([["jump", "Space"]]),
        });

        truncateSync(
            join(
                folder,
                filesIn(folder).find((path) => path.includes("_slot+1@0000000004"))!,
            ),
            500,
        );
        expect(await scoreOf("Slot 1")).toBe(2);
    },
);
