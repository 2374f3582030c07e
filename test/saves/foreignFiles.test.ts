// Files with sound checksums that this library would not have written.
import { expect, test } from "@jest/globals";
import { encode, makeRecord, makeSave, samplePicture } from "../format/support.js";
import { createGame, createSaved, ok } from "../support/game.js";

function fileWith({ owner = { kind: "game" }, extra = undefined, picture = null }: any) {
    const records = [makeRecord({ id: "chest", value: { gold: 7 }, extra })];
    return encode({ ...makeSave(0, { gameId: "test" }), sections: [{ key: "game:", owner, records }] }, picture);
}

test.each([
    { owner: {} },
    { owner: { kind: "planet" } },
    { owner: { kind: "map", keepAreas: [[1, 2, 3]] } },
    { owner: { kind: "map", builtSpawns: 5 } },
    { owner: { kind: "cell", strays: [["a", "b", "c"]] } },
    { owner: { kind: "spawn", prefab: {} } },
    { extra: { at: "here" } },
    { extra: { parent: [{ ref: "door", path: [] }] } },
    { extra: { parent: [{}] } },
    { extra: { initial: 3 } },
    { extra: { pawn: {} } },
])("a file with the metadata %j is damaged, and is not stored", async (facts) => {
    const { saves } = createGame();
    expect(await saves.importAsync("a", fileWith(facts))).toMatchObject({
        status: "damaged",
        message: expect.stringContaining("malformed"),
    });
    expect((await ok(saves.listAsync())).slots).toEqual([]);
});

test.each([{ mimeType: "image/webp" }, { width: -1 }, { height: 1.5 }])(
    "a picture described as %j shows nothing, and the save still loads",
    async (odd) => {
        const { game, scene, saves } = createGame();
        const state = { gold: 0 };
        createSaved(scene, "chest", { state });
        await ok(saves.importAsync("a", fileWith({ picture: { ...samplePicture, ...odd } })));
        await ok(saves.loadAsync("a"));
        expect([state.gold, (await game.thumbnails.readAsync("a")).status]).toEqual([7, "notFound"]);
    },
);
