import { describe, expect, test } from "@jest/globals";
import { chunk, legalFiles, png, readPng } from "../pictures/files.js";
import { engines, expectNear, playerColors, red, sideBySide, usePage } from "./thumbnailHarness.js";

const run = usePage();
const [cyan, black] = [playerColors[1], [0, 0, 0]];

/** A save that went through with no picture, for a reason that matches. */
function skippedBecause(reason: RegExp) {
    const issues = [{ code: "thumbnailSkipped", message: expect.stringMatching(reason) }];
    return { ok: true, issues, info: { hasThumbnail: false } };
}
const pictured = { ok: true, issues: [], info: { hasThumbnail: true } };

describe.each(engines)("on %s", (engine) => {
    test("a picture renders no scene, steps no physics and resizes nothing, also when the cameras draw twice", async () => {
        const seen = await run({ engine }, async (stage, kit) => {
            await kit.enablePhysics(stage.scene);
            new kit.BlackAndWhitePostProcess("grey", 1, stage.cameras[0]);
            stage.addMenu();
            await stage.steady();
            const spies = {
                renders: kit.spy(stage.scene, "render"),
                steps: kit.spy(stage.scene.getPhysicsEngine().getPhysicsPlugin(), "executeStep"),
                resizes: kit.spy(stage.engine, "setSize"),
            };
            const saving = stage.game.saves.saveAsync("slot");
            await stage.frame();
            const counts = Object.entries(spies).map(([name, { calls }]) => [name, calls]);
            return { result: await saving, ...Object.fromEntries(counts.map(([name, calls]) => [name, calls.length])) };
        });
        expect(seen).toMatchObject({ result: pictured, renders: 1, steps: 1, resizes: 0 });
    });

    test("a frame that is drawn twice moves a sprite on by one cell", async () => {
        const cells = await run({ engine }, async (stage, kit) => {
            new kit.BlackAndWhitePostProcess("grey", 1, stage.cameras[0]);
            stage.addMenu();
            const manager = new kit.SpriteManager("sprites", "", 1, 1, stage.scene);
            manager.texture = kit.RawTexture.CreateRGBATexture(new Uint8Array(400).fill(255), 100, 1, stage.scene);
            const sprite = new kit.Sprite("fire", manager);
            await stage.steady();
            stage.engine.getDeltaTime = () => 16;
            for (sprite.playAnimation(0, 99, true, 10); sprite.cellIndex === 0;) {
                await stage.frame();
            }
            const saving = stage.game.saves.saveAsync("slot");
            await stage.frame();
            await saving;
            const afterSave = sprite.cellIndex;
            await stage.frame();
            return [afterSave, sprite.cellIndex];
        });
        expect(cells).toEqual([2, 3]);
    });

    test("a lost context means a save with no picture, whether it goes before, while or after the save waits", async () => {
        const results = await run(
            { engine, options: { doNotHandleContextLost: engine !== "WebGPU" } },
            async (stage) => {
                const { engine, game } = stage;
                await stage.steady();
                const read = game.saves.saveAsync("read");
                await stage.frame();
                const waiting = game.saves.saveAsync("waiting");
                if (engine.isWebGPU) {
                    // A real loss arrives at a moment of its own choosing; the next test has one.
                    if (engine._contextWasLost !== false) {
                        throw new Error("Babylon has renamed the flag.");
                    }
                    engine._contextWasLost = true;
                } else {
                    engine._gl.getExtension("WEBGL_lose_context").loseContext();
                }
                await stage.frame();
                return Promise.all([read, waiting, game.saves.saveAsync("after")]);
            },
        );
        expect(results).toMatchObject(Array(3).fill(skippedBecause(/context is lost/)));
    });

    test("a save made while the engine recovers its context is written, and later ones have pictures again", async () => {
        const seen = await run({ engine }, async (stage, kit) => {
            const { engine, game } = stage;
            await stage.steady();
            const extension = engine._gl?.getExtension("WEBGL_lose_context");
            const saving = new Promise((resolve) =>
                engine.onContextLostObservable.addOnce(() => resolve(game.saves.saveAsync("lost"))),
            );
            const restored = new Promise((resolve) => engine.onContextRestoredObservable.addOnce(resolve));
            void (extension ? extension.loseContext() : engine._device.destroy());
            const result = await saving;
            setTimeout(() => extension?.restoreContext());
            await restored;
            await stage.steady();
            return { result, color: kit.colorAt(await stage.shoot(), 0, 0) };
        });
        expect(seen).toMatchObject({ result: skippedBecause(/context is lost/), color: red });
    });

    test("200 captures leak no texture, worker or observer, and leave no bitmap open", async () => {
        const seen = await run({ engine, viewports: sideBySide, size: [64, 36] }, async (stage, kit) => {
            const { engine, scene, game, players } = stage;
            stage.addMenu();
            await stage.steady();
            const bitmaps: ImageBitmap[] = [];
            const original = window.createImageBitmap;
            window.createImageBitmap = async (...args) => bitmaps[bitmaps.push(await original(...args)) - 1];
            const count = () => ({
                textures: [scene.textures.length, engine.getLoadedTexturesCache().length],
                observers: [
                    scene.onBeforeCameraRenderObservable,
                    scene.onAfterRenderObservable,
                    engine.onBeginFrameObservable,
                    // Babylon takes a spent observer out on a timer, which a busy machine may run late.
                ].map(({ observers }) => observers.filter((observer) => !observer._willBeUnregistered).length),
            });
            const before = count();
            let loaded = 0;
            for (let round = 0; round < 100; round++) {
                const holds = players.map((player) => game.thumbnails.captureHold(player));
                await stage.frame();
                await game.saves.saveAsync("slot", { thumbnail: holds[0] });
                loaded += (await game.thumbnails.loadTextureAsync("slot")).ok + (await holds[1].loadTextureAsync()).ok;
                holds.forEach((hold) => hold.release());
            }
            await game.saves.deleteAsync("slot");
            window.createImageBitmap = original;
            const open = bitmaps.filter(({ width }) => width > 0).length;
            return { before, after: count(), loaded, made: bitmaps.length, open, workers: kit.workers.size };
        });
        expect(seen).toMatchObject({ after: seen.before, loaded: 200, made: 200, open: 0, workers: 1 });
    });

    test("a slot's texture is upright when it is drawn", async () => {
        const seen = await run({ engine }, async (stage, kit) => {
            await stage.steady();
            const picture = await stage.shoot();
            stage.scene.meshes.forEach((mesh) => mesh.setEnabled(false));
            const { texture } = await stage.game.thumbnails.loadTextureAsync("slot");
            new kit.Layer("menu", null, stage.scene, false).texture = texture;
            const screen = await stage.steady();
            const colors = (pixels) => [0.2, 0.8].flatMap((y) => [0.2, 0.8].map((x) => kit.colorAt(pixels, x, y)));
            return { wanted: colors(picture), shown: colors(screen), size: texture.getSize() };
        });
        expect(seen).toMatchObject({ shown: seen.wanted, size: { width: 64, height: 36 } });
    });
});

describe("when a save's picture is taken", () => {
    test("by default it is a complete PNG of 320 by 180, for every kind of save", async () => {
        const files = await run({ thumbnails: { width: null, height: null } }, async (stage) => {
            const { saves, thumbnails } = stage.game;
            await stage.steady();
            const saving = [
                saves.saveAsync("slot"),
                saves.quickSaveAsync(),
                saves.autosaveAsync(),
                saves.checkpointAsync(),
            ];
            const results = await stage.during(Promise.all(saving));
            const pictures = await Promise.all(results.map(({ info }) => thumbnails.readAsync(info.slot)));
            return pictures.map(({ picture }) => ({ ...picture, bytes: [...picture.bytes] }));
        });
        expect(files).toMatchObject(Array(4).fill({ mimeType: "image/png", width: 320, height: 180 }));
        expect(readPng(files[0].bytes)).toMatchObject({ width: 320, height: 180 });
    });

    test.each([
        [1, 1],
        [2048, 1],
        [3, 2048],
    ])("a size of %i by %i gives a complete PNG", async (width, height) => {
        const bytes = await run({ thumbnails: { width, height } }, async (stage) => {
            await stage.shoot();
            return [...(await stage.game.thumbnails.readAsync("slot")).picture.bytes];
        });
        expect(readPng(bytes)).toMatchObject({ width, height });
    });

    test("JPEG is an option, for frames and for the game's own pixels", async () => {
        const seen = await run({ thumbnails: { format: "jpeg" } }, async (stage, kit) => {
            const { saves, thumbnails } = stage.game;
            await stage.steady();
            const color = kit.colorAt(await stage.shoot(), 0.1, 0.1);
            thumbnails.setNext(new ImageData(3, 5));
            await saves.saveAsync("own");
            return { color, files: [await thumbnails.readAsync("slot"), await thumbnails.readAsync("own")] };
        });
        expectNear(seen.color, red, 6);
        const mimeType = "image/jpeg";
        expect(seen.files).toMatchObject([{ picture: { mimeType, width: 64 } }, { picture: { mimeType, width: 3 } }]);
    });

    test("its records are those of the call, and its picture is the next frame's", async () => {
        const seen = await run({}, async (stage, kit) => {
            const state = { gold: 1 };
            stage.game.saves.register({ id: "purse", state });
            await stage.steady();
            const saving = stage.game.saves.saveAsync("slot");
            const { emissiveColor } = stage.scene.getMaterialByName("#ff0000");
            state.gold = 2;
            emissiveColor.set(0, 0, 0);
            await stage.frame();
            emissiveColor.set(1, 1, 1);
            await stage.during(saving);
            await stage.during(stage.game.saves.loadAsync("slot"));
            return { state, color: kit.colorAt(await stage.pictureOf("slot"), 0, 0) };
        });
        expect(seen).toEqual({ state: { gold: 1 }, color: black });
    });

    test("a later save, load or delete of the slot waits behind it, and other slots do not", async () => {
        const order = await run({}, async (stage) => {
            const { saves, thumbnails } = stage.game;
            const order: string[] = [];
            const log = (name, call) => call.then(({ status }) => order.push(`${name} ${status}`));
            const calls = [log("save", saves.saveAsync("slot"))];
            thumbnails.setNext(new ImageData(1, 1));
            calls.push(log("second save", saves.saveAsync("slot")));
            calls.push(log("load", saves.loadAsync("slot")), log("delete", saves.deleteAsync("slot")));
            await log(
                "other",
                saves.deleteAsync("other").then(() => ({ status: "done" })),
            );
            order.push("frame");
            await stage.during(Promise.all(calls));
            return [...order.filter((step) => step !== "load success"), order.includes("load success")];
        });
        expect(order).toEqual(["other done", "frame", "save success", "second save success", "delete success", true]);
    });

    test("saves that want one frame share one read", async () => {
        const seen = await run({ viewports: sideBySide }, async (stage, kit) => {
            const { saves } = stage.game;
            const reads = kit.spy(window, "createImageBitmap");
            const saving = [saves.saveAsync("a"), saves.saveAsync("b"), saves.autosaveAsync()];
            await stage.frame();
            reads.restore();
            return { reads: reads.calls.length, results: await Promise.all(saving) };
        });
        expect(seen).toMatchObject({ reads: 1, results: [pictured, pictured, pictured] });
    });

    test("with no frame within the longest wait it is written without one, and a later frame is not read", async () => {
        const seen = await run({ thumbnails: { maxWaitMs: 20 } }, async (stage, kit) => {
            const result = await stage.game.saves.saveAsync("slot");
            const reads = kit.spy(window, "createImageBitmap");
            await stage.frame();
            reads.restore();
            return { result, reads: reads.calls.length, read: await stage.game.thumbnails.readAsync("slot") };
        });
        const result = skippedBecause(/no frame was drawn within 20 ms/);
        expect(seen).toMatchObject({ result, reads: 0, read: { status: "notFound" } });
    });

    test.each(["flush", "dispose"])(
        "a %s gives up on a frame to come, and waits for one that was read",
        async (end) => {
            const seen = await run(
                {},
                async (stage, kit, end) => {
                    const { game } = stage;
                    const other = await kit.createStage();
                    const elsewhere = other.game.saves.saveAsync("slot");
                    await stage.shoot(undefined, "warm");
                    const read = game.saves.saveAsync("read");
                    await stage.frame();
                    const waiting = game.saves.saveAsync("waiting");
                    await (end === "flush" ? game.saves.flushAsync() : game.dispose());
                    const results = [await read, await waiting, await other.during(elsewhere)];
                    other.dispose();
                    return { results, workers: kit.workers.size };
                },
                end,
            );
            // The third is a save of another game, which is left to its frame.
            expect(seen.results).toMatchObject([pictured, skippedBecause(/before its frame came/), pictured]);
            expect(seen.workers).toBe(end === "flush" ? 1 : 0);
        },
    );

    test("leaving the page writes it at once, with its picture only if that is finished", async () => {
        const results = await run({}, async (stage) => {
            const hold = stage.game.thumbnails.captureHold();
            await stage.during(hold.readAsync());
            const saving = [stage.game.saves.saveAsync("a", { thumbnail: hold }), stage.game.saves.saveAsync("b")];
            dispatchEvent(new PageTransitionEvent("pagehide"));
            const results = await Promise.all(saving);
            dispatchEvent(new PageTransitionEvent("pageshow"));
            return results;
        });
        expect(results).toMatchObject([pictured, skippedBecause(/page was left|flushed/)]);
    });

    test("a save made by an observer in the middle of a frame gets a whole frame, and the observer runs once", async () => {
        const seen = await run({}, async (stage, kit) => {
            await stage.steady();
            const wanted = await stage.shoot();
            stage.addMenu();
            const before = await stage.steady();
            const saves: any[] = [];
            const { onBeforeRenderObservable, onAfterCameraRenderObservable, onAfterRenderObservable } = stage.scene;
            const observers = [onBeforeRenderObservable, onAfterCameraRenderObservable, onAfterRenderObservable].map(
                (observable) => observable.add(() => saves.push(stage.game.saves.saveAsync(`${saves.length}`))),
            );
            const screens = [await stage.frame(), await stage.frame()];
            observers.forEach((observer) => observer.remove());
            await stage.during(Promise.all(saves));
            const pictures = await Promise.all(saves.map((_, index) => stage.pictureOf(`${index}`)));
            return {
                screens: screens.map((screen) => kit.countDifferent(screen, before)),
                pictures: pictures.map((picture) => kit.countDifferent(picture, wanted)),
            };
        });
        expect(seen).toEqual({ screens: [0, 0], pictures: [0, 0, 0, 0, 0, 0] });
    });

    test("a save made before the cameras draw gets that very frame", async () => {
        const result = await run({}, async ({ scene, game, frame }) => {
            let saving;
            scene.onBeforeRenderObservable.addOnce(() => (saving = game.saves.saveAsync("slot")));
            await frame();
            return saving;
        });
        expect(result).toMatchObject(pictured);
    });

    test("a frame that throws, or a flush in the middle of one, leaves the menu on screen", async () => {
        const seen = await run({}, async (stage, kit) => {
            const { saves } = stage.game;
            stage.addMenu();
            const before = await stage.steady();
            const saving = saves.saveAsync("slot");
            const thrower = stage.scene.onAfterCameraRenderObservable.add(() => {
                throw new Error("The game's own fault");
            });
            await stage.frame().catch(() => thrower.remove());
            stage.scene.onAfterCameraRenderObservable.addOnce(() => void saves.flushAsync());
            const screens = [await stage.frame(), await stage.frame()];
            return { changed: screens.map((screen) => kit.countDifferent(screen, before)), result: await saving };
        });
        expect(seen).toMatchObject({ changed: [0, 0], result: skippedBecause(/flushed/) });
    });

    test("a flush from inside includeLayer leaves the menu on screen", async () => {
        const changed = await run({}, async (_, kit) => {
            const includeLayer = () => void stage.game.saves.flushAsync();
            const stage = await kit.createStage({ thumbnails: { includeLayer } });
            stage.addMenu();
            const before = await stage.steady();
            const [, screen] = await Promise.all([stage.game.saves.saveAsync("slot"), stage.frame()]);
            stage.dispose();
            return kit.countDifferent(before, screen);
        });
        expect(changed).toBe(0);
    });

    test("a map change gives a waiting save no picture, rather than one of the wrong map", async () => {
        const result = await run({ hasMaps: true }, async (stage) => {
            await stage.during(stage.game.startNewGameAsync({ map: "a" }));
            const saving = stage.game.saves.saveAsync("slot");
            await new Promise((resolve) => {
                stage.game.world.onMapStartedObservable.addOnce(resolve);
                void stage.game.world.travelAsync("b");
            });
            return stage.during(saving);
        });
        expect(result).toMatchObject(skippedBecause(/map changed/));
    });

    test("a map with a scene of its own is pictured, also by a save as it starts, and gets the textures", async () => {
        const seen = await run({ hasMaps: true }, async (stage, kit) => {
            const { game } = stage;
            await stage.during(game.startNewGameAsync({ map: "a" }));
            await stage.shoot(undefined, "old");
            const old = await game.thumbnails.loadTextureAsync("old");
            let saving;
            game.world.onMapStartedObservable.addOnce(() => (saving = game.saves.saveAsync("slot")));
            await stage.during(game.world.travelAsync("ownScene"));
            await stage.during(saving);
            const { texture } = await game.thumbnails.loadTextureAsync("old");
            return {
                color: kit.colorAt(await stage.pictureOf("slot"), 0, 0),
                isInNewScene: texture.getScene() === game.scene && game.scene !== stage.scene,
                isOldDisposed: old.texture.getInternalTexture() === null,
            };
        });
        expect(seen).toEqual({ color: cyan, isInNewScene: true, isOldDisposed: true });
    });
});

describe("the worker", () => {
    const strict = "default-src 'self'; style-src 'unsafe-inline'";
    test.each([
        ["a policy that forbids blob workers", { policy: strict }, ["workerFailed"], false],
        ["Trusted Types", { policy: "require-trusted-types-for 'script'" }, ["workerFailed"], false],
        ["a workerUrl that is missing", { thumbnails: { workerUrl: "/missing.js" } }, ["workerFailed"], false],
        ["that policy and a workerUrl", { policy: strict, thumbnails: { workerUrl: "/worker.js" } }, [], true],
    ])("with %s saves still get pictures, and menus their textures", async (_, setup, codes, isInWorker) => {
        const seen = await run(setup, async (stage, kit) => {
            await stage.steady();
            const colors = [kit.colorAt(await stage.shoot(), 0, 0), kit.colorAt(await stage.shoot(), 0, 0)];
            const { picture } = await stage.game.thumbnails.readAsync("slot");
            const { status } = await stage.game.thumbnails.loadTextureAsync("slot");
            return {
                colors,
                status,
                bytes: [...picture.bytes],
                workers: kit.workers.size,
                codes: stage.issues.map(({ code }) => code),
            };
        });
        expect(seen).toMatchObject({ colors: [red, red], status: "success", codes });
        expect(readPng(seen.bytes)).toMatchObject({ width: 64, height: 36 });
        expect(seen.workers).toBe(+isInWorker);
    });

    test("when it never starts, the main thread steps in", async () => {
        const result = await run({ thumbnails: { workerUrl: "/silent.js", maxWaitMs: 20 } }, ({ game }) => {
            game.thumbnails.setNext(new ImageData(2, 2));
            return game.saves.saveAsync("slot");
        });
        expect(result).toMatchObject(pictured);
    });

    test("when it crashes on a frame, that save is still written and the next has its picture", async () => {
        const seen = await run({ thumbnails: { workerUrl: "/crashing.js" } }, async ({ game, during, issues }) => ({
            results: [await during(game.saves.saveAsync("a")), await during(game.saves.saveAsync("b"))],
            failures: issues.filter(({ code }) => code === "workerFailed").length,
        }));
        expect(seen).toMatchObject({ results: [skippedBecause(/encoding it failed/), pictured], failures: 1 });
    });
});

describe("the game's own files", () => {
    test("every kind of PNG and JPEG goes through a save to a texture of its size, turned as EXIF says", async () => {
        const files = legalFiles();
        const seen = await run(
            {},
            async ({ game }, _, files) => {
                const seen: any[] = [];
                for (const { name, bytes } of files) {
                    game.thumbnails.setNext(new Uint8Array(bytes));
                    await game.saves.saveAsync("slot");
                    const { picture } = await game.thumbnails.readAsync("slot");
                    const { texture } = await game.thumbnails.loadTextureAsync("slot");
                    const { width, height } = texture.getSize();
                    // Its rows come from the bottom.
                    const data = await texture.readPixels();
                    const corners = [height - 1, 0].flatMap((y) =>
                        [0, width - 1].map((x) => data[4 * (y * width + x)]),
                    );
                    const white = corners.flatMap((level, corner) => (level > 128 ? [corner] : []));
                    seen.push({ name, recorded: [picture.width, picture.height], size: [width, height], white });
                }
                return seen;
            },
            files.map(({ name, bytes }) => ({ name, bytes: [...bytes] })),
        );
        expect(seen).toEqual(
            files.map(({ name, size, whiteCorner }) => ({ name, recorded: size, size, white: [whiteCorner] })),
        );
    });

    test("a whole file whose pixels the browser cannot decode gives no texture, and its save still loads", async () => {
        const bytes = [...png().subarray(0, 33), ...chunk("IDAT", Array(20).fill(7)), ...chunk("IEND")];
        const results = await run(
            {},
            async ({ game, during }, _, bytes) => {
                game.thumbnails.setNext(new Uint8Array(bytes));
                await game.saves.saveAsync("slot");
                return [await game.thumbnails.loadTextureAsync("slot"), await during(game.saves.loadAsync("slot"))];
            },
            bytes,
        );
        expect(results).toMatchObject([{ status: "notFound", message: expect.stringMatching(/decode/) }, { ok: true }]);
    });

    test("see-through pixels stay see-through in the texture", async () => {
        const seen = await run({}, async ({ game }) => {
            game.thumbnails.setNext({ width: 2, height: 1, data: new Uint8Array([255, 0, 0, 128, 0, 0, 255, 255]) });
            await game.saves.saveAsync("slot");
            const { texture } = await game.thumbnails.loadTextureAsync("slot");
            return { hasAlpha: texture.hasAlpha, data: [...(await texture.readPixels())] };
        });
        expect(seen).toEqual({ hasAlpha: true, data: [255, 0, 0, 128, 0, 0, 255, 255] });
    });
});
