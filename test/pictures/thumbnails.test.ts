import { Layer } from "@babylonjs/core/Layers/layer.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { describe, expect, jest, test } from "@jest/globals";
import { CreateChannelPair, NetClient } from "babylon-continuity/net";
import { decodeFront, decodeSave, encodeSave } from "../../src/format/saveFile.js";
import { runNow } from "../../src/format/steps.js";
import { png } from "./files.js";
import { createGame, isDisposed } from "./support.js";

const pixel = { width: 1, height: 1, data: new Uint8Array(4) };

describe("options", () => {
    test.each([
        [{ width: 0 }, /thumbnails.width must be an integer from 1 to 2048/],
        [{ height: 2049 }, /thumbnails.height/],
        [{ width: 1.5 }, /thumbnails.width/],
        [{ kinds: "manual" }, /thumbnails.kinds must be an array/],
        [{ kinds: ["autosave"] }, /thumbnails.kinds must be one of .*"auto"/],
        [{ view: "all" }, /thumbnails.view/],
        [{ source: "canvas" }, /thumbnails.source must be one of "auto", "renderTarget"/],
        [{ format: "jpg" }, /thumbnails.format must be one of "png", "jpeg"/],
        [{ maxWaitMs: Infinity }, /thumbnails.maxWaitMs/],
        [{ includeLayer: true }, /thumbnails.includeLayer/],
        [{ workerUrl: "" }, /thumbnails.workerUrl/],
        [false, /thumbnails must be an object/],
    ])("%j throws an error that names it", (thumbnails, message) => {
        expect(() => createGame({ thumbnails })).toThrow(message);
    });

    test("a kind that is not listed has no picture, and leaves the held one", async () => {
        const { thumbnails, saves, widthOf } = createGame({ thumbnails: { kinds: ["quick"] } });
        thumbnails.setNext(pixel);
        await saves.saveAsync("slot");
        await saves.quickSaveAsync();
        expect([await widthOf("slot"), await widthOf("Quick Save")]).toEqual(["notFound", 1]);
    });

    test("setNext says so when no save would take its picture", () => {
        expect(createGame({ thumbnails: { kinds: ["auto"] } }).thumbnails.setNext(pixel).status).toBe("blocked");
    });
});

describe("without a viewport", () => {
    test("saves go without a picture and without waiting, and noViewport is reported once", async () => {
        const { saves, thumbnails, issues } = createGame({ thumbnails: { maxWaitMs: 1e9 } });
        const results = [await saves.saveAsync("slot"), await saves.autosaveAsync()];
        expect(results).toMatchObject(Array(2).fill({ ok: true, issues: [], info: { hasThumbnail: false } }));
        const hold = thumbnails.captureHold();
        expect([thumbnails.capture(), hold.isSet, hold.use()]).toEqual([false, false, false]);
        expect([await hold.readAsync(), await hold.loadTextureAsync()]).toMatchObject(
            Array(2).fill({ status: "notFound" }),
        );
        expect(issues.map(({ code }) => code)).toEqual(["noViewport"]);
    });
});

describe("the game's own picture", () => {
    test("it goes to the next manual or quick save alone, past autosaves and checkpoints", async () => {
        const { saves, thumbnails } = createGame();
        thumbnails.setNext(pixel);
        await Promise.all([
            saves.autosaveAsync(),
            saves.checkpointAsync(),
            saves.quickSaveAsync(),
            saves.saveAsync("a"),
        ]);
        const { slots } = (await saves.listAsync()) as any;
        expect(slots).toHaveLength(4);
        expect(slots.filter(({ hasThumbnail }) => hasThumbnail).map(({ slot }) => slot)).toEqual(["Quick Save"]);
    });

    test("a refused save leaves it for the next", async () => {
        const { saves, thumbnails, widthOf } = createGame();
        thumbnails.setNext(pixel);
        const block = saves.block("boss");
        expect([await saves.saveAsync("slot"), await saves.saveAsync("")]).toMatchObject([
            { ok: false },
            { ok: false },
        ]);
        block.dispose();
        await saves.saveAsync("slot");
        expect(await widthOf("slot")).toBe(1);
    });

    test("clear and a map change drop it", async () => {
        const map = ({ scene }) => new TransformNode("map", scene);
        const { game, saves, thumbnails, widthOf } = createGame({ maps: { a: map, b: map } });
        await game.startNewGameAsync({ map: "a" });
        for (const drop of [() => thumbnails.clear(), () => game.world.travelAsync("b")]) {
            thumbnails.setNext(pixel);
            await drop();
            expect((await saves.saveAsync("slot")).ok).toBe(true);
            expect(await widthOf("slot")).toBe("notFound");
        }
    });

    test("a flush waits for its encoding, and so does a save with no time to wait", async () => {
        const { saves, thumbnails } = createGame({ thumbnails: { maxWaitMs: 0 } });
        thumbnails.setNext(pixel);
        const results = await Promise.all([saves.saveAsync("slot"), saves.flushAsync()]);
        expect(results).toMatchObject([{ info: { hasThumbnail: true } }, { ok: true }]);
    });

    test("in Node, where there is no JPEG encoder, pixels become a PNG", async () => {
        const { saves, thumbnails } = createGame({ thumbnails: { format: "jpeg" } });
        thumbnails.setNext(pixel);
        await saves.saveAsync("slot");
        expect(await thumbnails.readAsync("slot")).toMatchObject({ picture: { mimeType: "image/png" } });
    });
});

describe("a slot's picture", () => {
    test("reads keep their place in the slot's order", async () => {
        const { saves, saveWithWidth, widthOf } = createGame();
        const calls = [
            saveWithWidth("a", 1),
            widthOf("a"),
            saveWithWidth("a", 2),
            widthOf("a"),
            saves.deleteAsync("a"),
        ];
        const results = await Promise.all([...calls, widthOf("a")]);
        expect([results[1], results[3], results[5]]).toEqual([1, 2, "notFound"]);
    });

    test("it comes from the newest copy alone, never from the backup", async () => {
        const { saves, saveWithWidth, widthOf } = createGame();
        await saveWithWidth("slot", 3);
        await saves.saveAsync("slot");
        expect(await widthOf("slot")).toBe("notFound");
    });

    test("a missing slot is notFound, a bad name is invalidInput, and names are compared in NFC", async () => {
        const { thumbnails, saveWithWidth, textureOf } = createGame();
        for (const [slot, status] of [
            ["none", "notFound"],
            ["", "invalidInput"],
            [null, "invalidInput"],
        ] as any) {
            const results = [await thumbnails.readAsync(slot), await thumbnails.loadTextureAsync(slot)];
            expect(results).toMatchObject([{ status }, { status }]);
        }
        await saveWithWidth("Zoe\u0308", 1);
        const first = await textureOf("Zoe\u0308");
        expect((await textureOf("Zo\u00eb")) === first).toBe(true);
        await saveWithWidth("Zoe\u0308", 2);
        expect((await textureOf("Zo\u00eb")).getSize().width).toBe(2);
    });

    test("a client shows its own saves' pictures, but sets none", async () => {
        const { game, thumbnails, saveWithWidth, textureOf } = createGame();
        await saveWithWidth("slot", 4);
        const client = new NetClient(CreateChannelPair()[0], { game });
        expect(thumbnails.setNext(pixel).status).toBe("notAuthority");
        expect((await textureOf("slot")).getSize().width).toBe(4);
        client.dispose();
    });

    test.each([
        ["is cut off", png().slice(0, -6), 32, /cut off/],
        ["is of another format", new Uint8Array(Buffer.from("<svg/>")), 32, /neither a PNG nor a JPEG/],
        ["is too large", png({ width: 2049 }), 2049, /2049 by 16/],
        ["differs from what its save records", png(), 31, /32 by 16 pixels, but the save records 31 by 16/],
    ])("one from another machine that %s shows nothing, and its save still loads", async (_, bytes, width, cause) => {
        const { saves, thumbnails } = createGame();
        const state = { gold: 7 };
        saves.register({ id: "purse", state });
        await saves.saveAsync("plain");
        const plain = ((await saves.exportAsync("plain")) as any).bytes;
        const save = runNow(decodeSave(plain, runNow(decodeFront(plain))));
        await saves.importAsync("slot", runNow(encodeSave(save, { bytes, mimeType: "image/png", width, height: 16 })));

        const refusal = { status: "notFound", message: expect.stringMatching(cause) };
        expect([await thumbnails.readAsync("slot"), await thumbnails.loadTextureAsync("slot")]).toMatchObject([
            refusal,
            refusal,
        ]);
        state.gold = 0;
        expect([(await saves.loadAsync("slot")).status, state.gold]).toEqual(["success", 7]);
    });

    test("one that another program changed in the store is notFound and loses its texture, and its save loads", async () => {
        const { store, saves, thumbnails, saveWithWidth, textureOf } = createGame();
        await saveWithWidth("slot", 3);
        const texture = await textureOf("slot");
        const [key] = await store.listAsync("");
        const bytes = Buffer.from(await store.readAsync(key));
        bytes[bytes.indexOf("IDAT") + 6] ^= 1;
        await store.deleteAsync(key);
        await store.createAsync(key, bytes);

        const refusal = { status: "notFound", message: expect.stringMatching(/checksum/) };
        expect([await thumbnails.readAsync("slot"), await thumbnails.loadTextureAsync("slot")]).toMatchObject([
            refusal,
            refusal,
        ]);
        expect([isDisposed(texture), (await saves.loadAsync("slot")).status]).toEqual([true, "success"]);
    });

    test("a store that fails to read is storageFailed, and the kept texture stays", async () => {
        const { store, saveWithWidth, textureOf, widthOf } = createGame();
        await saveWithWidth("slot", 3);
        const texture = await textureOf("slot");
        jest.spyOn(store, "readAsync").mockRejectedValue(new Error("The disk is busy."));
        expect([await widthOf("slot"), isDisposed(texture)]).toEqual(["storageFailed", false]);
    });
});

describe("the texture cache", () => {
    test("asking again, also at the same time, gives the kept texture without reading the save", async () => {
        const { store, saveWithWidth, textureOf } = createGame();
        await saveWithWidth("slot", 3);
        const textures = await Promise.all([textureOf("slot"), textureOf("slot")]);
        const reads = jest.spyOn(store, "readAsync");
        textures.push(await textureOf("slot"));
        expect([new Set(textures).size, textures[0].getSize().width, reads.mock.calls.length]).toEqual([1, 3, 0]);
    });

    test.each([
        ["a save", ({ saveWithWidth }) => saveWithWidth("slot", 9), 9],
        ["a save with no picture", ({ saves }) => saves.saveAsync("slot"), undefined],
        ["an import", async ({ saves }) => saves.importAsync("slot", (await saves.exportAsync("other")).bytes), 5],
        ["a delete", ({ saves }) => saves.deleteAsync("slot"), undefined],
        ["a change of profile", ({ saves }) => (saves.profile = "guest"), undefined],
    ])("%s ends the kept texture", async (_, change: any, width) => {
        const setup = createGame();
        await Promise.all([setup.saveWithWidth("slot", 3), setup.saveWithWidth("other", 5)]);
        const old = await setup.textureOf("slot");
        await change(setup);
        expect([isDisposed(old), (await setup.textureOf("slot"))?.getSize().width]).toEqual([true, width]);
    });

    test("a slot that another tab deleted loses its texture once a read finds that out", async () => {
        const { store, saveWithWidth, textureOf, widthOf } = createGame();
        await saveWithWidth("slot", 3);
        const old = await textureOf("slot");
        await createGame({ store }).saves.deleteAsync("slot");
        expect([await widthOf("slot"), isDisposed(old)]).toEqual(["notFound", true]);
    });

    test("a texture that is on its way when the slot is saved leaves nothing stale", async () => {
        const { scene, saveWithWidth, textureOf } = createGame();
        await saveWithWidth("slot", 1);
        await Promise.all([textureOf("slot"), saveWithWidth("slot", 2)]);
        expect((await textureOf("slot")).getSize().width).toBe(2);
        expect(scene.textures).toHaveLength(1);
    });

    test("one asked for after a save, import or delete was called waits for it", async () => {
        const { saves, saveWithWidth, textureOf } = createGame();
        await saveWithWidth("slot", 1);
        const { bytes } = (await saves.exportAsync("slot")) as any;
        await textureOf("slot");
        const widths: any[] = [];
        for (const change of [
            () => saveWithWidth("slot", 2),
            () => saves.importAsync("slot", bytes),
            () => saves.deleteAsync("slot"),
        ]) {
            const [, texture] = await Promise.all([change(), textureOf("slot")]);
            widths.push(texture?.getSize().width);
        }
        expect(widths).toEqual([2, 1, undefined]);
    });

    test("a texture that a material or layer still shows outlives its slot's next save, until it is let go", async () => {
        const { scene, saveWithWidth, textureOf } = createGame();
        const [material, layer] = [new StandardMaterial("menu", scene), new Layer("menu", null, scene)];
        const saveBoth = () => Promise.all([saveWithWidth("a", 1), saveWithWidth("b", 1)]);
        await saveBoth();
        const shown = [(material.emissiveTexture = await textureOf("a")), (layer.texture = await textureOf("b"))];
        await saveBoth();
        expect(shown.map(isDisposed)).toEqual([false, false]);
        material.emissiveTexture = layer.texture = null;
        await saveBoth();
        expect(shown.map(isDisposed)).toEqual([true, true]);
    });

    test("one that the game disposed is made again", async () => {
        const { saveWithWidth, textureOf } = createGame();
        await saveWithWidth("slot", 3);
        (await textureOf("slot")).dispose();
        expect(isDisposed(await textureOf("slot"))).toBe(false);
    });

    test.each([
        ["256 textures", 256, 1],
        ["64 MiB", 4, 2048],
    ])("past %s it drops the one asked for longest ago", async (_, limit, side) => {
        const { saves, thumbnails, textureOf } = createGame();
        const file = png({ width: side, height: side, colorType: 0, depth: 1 });
        const textures: any[] = [];
        for (let index = 0; index <= limit; index++) {
            thumbnails.setNext(file);
            await saves.saveAsync(`${index}`);
            await textureOf("0");
            textures.push(await textureOf(`${index}`));
        }
        expect(textures.flatMap((texture, index) => (isDisposed(texture) ? [index] : []))).toEqual([1]);
    });

    test("dispose frees every texture, also one on its way, and later calls fail without throwing", async () => {
        const { scene, game, thumbnails, saveWithWidth, textureOf } = createGame();
        await Promise.all([saveWithWidth("a", 1), saveWithWidth("b", 1)]);
        new StandardMaterial("menu", scene).emissiveTexture = await textureOf("a");
        const loading = thumbnails.loadTextureAsync("b");
        game.dispose();
        const results = [await loading, await thumbnails.loadTextureAsync("a"), thumbnails.setNext(pixel)];
        expect(results).toMatchObject(Array(3).fill({ ok: false, message: expect.stringMatching(/disposed/) }));
        expect([scene.textures.length, thumbnails.capture()]).toEqual([0, false]);
    });
});
