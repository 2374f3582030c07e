import { describe, expect, test } from "@jest/globals";
import {
    blue,
    engines,
    expectCard,
    expectNear,
    playerColors,
    red,
    sideBySide,
    usePage,
    yellow,
} from "./thumbnailHarness.js";

const run = usePage();

const stacked = [
    [0, 0.5, 1, 0.5],
    [0, 0, 1, 0.5],
];
const quarters = [0.5, 0].flatMap((y) => [0, 0.5].map((x) => [x, y, 0.5, 0.5]));
const thirds = [0, 1, 2].map((index) => [index / 3, 0, 1 / 3, 1]);

describe.each(engines)("on %s", (engine) => {
    test.each([
        ["one viewport", {}, 9],
        ["side-by-side viewports", { viewports: sideBySide }, 18],
        ["stacked viewports", { viewports: stacked }, 9],
        ["four viewports", { viewports: quarters }, 9],
        ["viewports that end inside a pixel", { viewports: thirds }, 27],
        ["orthographic cameras", { viewports: sideBySide, isOrthographic: true }, 18],
        ["MSAA", { viewports: sideBySide, antialias: true }, 18],
        ["a hardware scaling level of 1.3", { viewports: sideBySide, scaling: 1.3 }, 18],
        ["a hardware scaling level of 0.45", { viewports: quarters, scaling: 0.45 }, 9],
        ["a canvas with no alpha", { viewports: sideBySide, options: { alpha: false, premultipliedAlpha: false } }, 18],
    ])(
        "with %s each picture is its player's view, upright, unstretched and without the menu",
        async (_, setup, side) => {
            const seen = await run({ engine, ...setup }, async (stage, kit) => {
                const bare = await stage.steady();
                stage.addMenu();
                const before = await stage.steady();
                const saves = stage.players.map((player) =>
                    stage.game.saves.saveAsync(player.id, { thumbnail: player }),
                );
                const screen = await stage.frame();
                await Promise.all(saves);
                const pictures = await Promise.all(stage.players.map((player) => stage.pictureOf(player.id)));
                return {
                    cards: pictures.map(kit.measure),
                    menuPixels: kit.countDifferent(bare, before),
                    changed: kit.countDifferent(before, screen) + kit.countDifferent(before, await stage.frame()),
                    isWebGPU: stage.engine.isWebGPU,
                    issues: stage.issues,
                };
            });
            expect(seen).toMatchObject({ changed: 0, isWebGPU: engine === "WebGPU", issues: [] });
            expect(seen.menuPixels).toBeGreaterThan(5000);
            seen.cards.forEach((card, player) => expectCard(card, player, side));
        },
    );

    test("the whole viewport shows every player's region", async () => {
        const setup = { engine, viewports: quarters, thumbnails: { view: "wholeViewport" } };
        const colors = await run(setup, async (stage, kit) => {
            stage.addMenu();
            await stage.steady();
            const picture = await stage.shoot(stage.players[1]);
            return [0.1, 0.6].flatMap((y) => [0.1, 0.6].map((x) => kit.colorAt(picture, x, y)));
        });
        expectNear(colors, playerColors, 2);
    });

    test("a transparent clear colour gives an opaque picture, over black", async () => {
        const card = await run({ engine }, async (stage, kit) => {
            stage.scene.clearColor = new kit.Color4(0, 0, 0, 0);
            stage.scene.getMeshByName("#00ff00").dispose();
            await stage.steady();
            return kit.measure(await stage.shoot());
        });
        expect(card).toMatchObject({ isOpaque: true, corners: [red, [0, 0, 0], blue, yellow] });
    });

    test("post-processes are in the picture", async () => {
        const card = await run({ engine, viewports: sideBySide }, async (stage, kit) => {
            new kit.BlackAndWhitePostProcess("grey", 1, stage.cameras[1]);
            stage.addMenu();
            await stage.steady();
            return kit.measure(await stage.shoot(stage.players[1]));
        });
        const greys = [179, 150, 28, 227].map((grey) => [grey, grey, grey]);
        expectNear(card.corners, greys, 2);
    });

    // Each case sets the scene up, and may return what to do to the menu. `draws` is how often the cameras draw.
    const cases: [string, number, (stage: any, kit: any) => any][] = [
        ["a plain menu", 1, () => {}],
        ["a post-processed menu", 2, ({ cameras }, kit) => void new kit.BlackAndWhitePostProcess("", 1, cameras[0])],
        [
            "see-through meshes, which a second draw must not blend twice",
            2,
            ({ scene, cameras }, kit) => {
                new kit.BlackAndWhitePostProcess("", 1, cameras[1]);
                scene.getMaterialByName("#00ff00").alpha = 0.5;
            },
        ],
        [
            "a menu drawn after the post-processes",
            1,
            ({ cameras }, kit) => {
                new kit.BlackAndWhitePostProcess("", 1, cameras[0]);
                return (gui) => (gui.layer.applyPostProcess = false);
            },
        ],
        [
            "bloom, FXAA and glow",
            2,
            ({ scene, cameras }, kit) => {
                const pipeline = new kit.DefaultRenderingPipeline("", true, scene, cameras);
                pipeline.bloomEnabled = pipeline.fxaaEnabled = true;
                new kit.GlowLayer("", scene).intensity = 0.2;
            },
        ],
        [
            "a pre-pass",
            2,
            ({ scene, cameras }, kit) => {
                new kit.SSAO2RenderingPipeline("", scene, 0.5, cameras).samples = 1;
            },
        ],
        [
            "a separate GUI camera over post-processed views",
            1,
            ({ scene, cameras }, kit) => {
                cameras.forEach((camera) => new kit.BlackAndWhitePostProcess("", 1, camera));
                const guiCamera = new kit.FreeCamera("gui", kit.Vector3.Zero(), scene);
                guiCamera.layerMask = 0x10000000;
                scene.activeCameras.push(guiCamera);
                return (gui) => (gui.layer.layerMask = guiCamera.layerMask);
            },
        ],
        [
            "a minimap camera over the menu",
            2,
            ({ scene }, kit) => {
                const minimap = new kit.FreeCamera("minimap", new kit.Vector3(1000, 0, -9), scene);
                minimap.viewport = new kit.Viewport(0.1, 0.4, 0.2, 0.2);
                scene.activeCameras.push(minimap);
            },
        ],
        [
            "a layer of the game's own over the menu",
            2,
            ({ scene }, kit) => {
                const tint = new kit.Layer("tint", null, scene, false);
                tint.texture = kit.RawTexture.CreateRGBATexture(new Uint8Array([0, 0, 0, 90]), 1, 1, scene);
                return () => scene.layers.reverse();
            },
        ],
        [
            "a gizmo over the menu",
            2,
            ({ scene }, kit) => {
                kit.createSquare(new kit.UtilityLayerRenderer(scene).utilityLayerScene, "#404040", 1, [1000, 0, -1]);
            },
        ],
        [
            "a GUI behind the world",
            2,
            ({ scene }) => {
                scene.getMeshByName("#00ff00").dispose();
                return (gui) => (gui.layer.isBackground = true);
            },
        ],
        [
            "see-through meshes and a gizmo over another scene",
            2,
            ({ scene, engine }, kit) => {
                const below = new scene.constructor(engine);
                below.clearColor.set(1, 0.5, 0.5, 1);
                new kit.FreeCamera("", new kit.Vector3(0, 0, -4), below);
                kit.createSquare(below, "#204080", 2, [-1, 1, 0]);
                engine.onBeginFrameObservable.add(() => below.render());
                scene.autoClear = false;
                scene.materials.forEach((material) => (material.alpha = 0.5));
                kit.createSquare(new kit.UtilityLayerRenderer(scene).utilityLayerScene, "#404040", 1, [1000, 0, -1]);
            },
        ],
        [
            "a control that follows a mesh",
            2,
            ({ scene }, kit) =>
                (gui) => {
                    const tag = Object.assign(new kit.Rectangle(), { width: 0.2, height: 0.2, background: "black" });
                    gui.addControl(tag);
                    tag.linkWithMesh(scene.getMeshByName("#ffffff"));
                },
        ],
        [
            "WebGPU's snapshot rendering",
            1,
            (stage) => async () => {
                await stage.steady();
                stage.engine.snapshotRendering = true;
            },
        ],
    ];
    test.each(cases)("with %s the menu is left out, and no pixel on screen changes", async (_, draws, prepare) => {
        const work = `async (stage, kit) => {
            const adjust = (${prepare})(stage, kit);
            const bare = await stage.steady();
            const wanted = await stage.shoot();
            const gui = stage.addMenu();
            await adjust?.(gui);
            const before = await stage.steady();
            let draws = 0;
            stage.scene.onAfterCameraRenderObservable.add((camera) => (draws += camera === stage.cameras[0]));
            const saving = stage.game.saves.saveAsync("slot");
            const screen = await stage.frame();
            const seen = { draws, changed: kit.countDifferent(before, screen) };
            await saving;
            return {
                ...seen,
                changedLater: kit.countDifferent(before, await stage.frame()) + kit.countDifferent(before, await stage.frame()),
                isMenuOnScreen: kit.countDifferent(bare, before) > 1000,
                menuInPicture: kit.countDifferent(wanted, await stage.pictureOf("slot")),
            };
        }`;
        const seen = await run({ engine, viewports: sideBySide }, work);
        expect(seen).toEqual({ draws, changed: 0, changedLater: 0, isMenuOnScreen: true, menuInPicture: 0 });
    });

    test("a camera that draws into a texture is read through a small render target, which is then freed", async () => {
        const seen = await run({ engine, viewports: sideBySide }, async (stage, kit) => {
            const size = { width: 512, height: 288 };
            stage.cameras[1].outputRenderTarget = new kit.RenderTargetTexture("view", size, stage.scene);
            stage.addMenu();
            const before = await stage.steady();
            const card = kit.measure(await stage.shoot(stage.players[1]));
            const textures = stage.engine.getLoadedTexturesCache().length;
            const saving = stage.game.saves.saveAsync("slot", { thumbnail: stage.players[1] });
            const changed = kit.countDifferent(before, await stage.frame());
            await saving;
            return { card, changed, leaked: stage.engine.getLoadedTexturesCache().length - textures };
        });
        expect(seen).toMatchObject({ changed: 0, leaked: 0 });
        expectCard(seen.card, 1, 18);
    });
});

test.each([
    ...engines.map((engine) => [engine, "/worker.js"]),
    ...["/without-2d.js", "/without-webgl.js", "/losing-webgl.js"].map((workerUrl) => ["WebGL2", workerUrl]),
])(
    "on %s with %s a picture is filtered, also by a browser that scales a canvas with few samples",
    async (engine, workerUrl) => {
        const greys = await run({ engine, size: [512, 288], thumbnails: { workerUrl } }, async (stage, kit) => {
            // Every eighth column is white, so each pixel of the picture covers one of them.
            const columns = Uint8Array.from({ length: 512 * 4 }, (_, at) => (at % 4 === 3 || at % 32 < 4 ? 255 : 0));
            const layer = new kit.Layer("stripes", null, stage.scene, false);
            layer.texture = kit.RawTexture.CreateRGBATexture(columns, 512, 1, stage.scene, false, false, 1);
            await stage.steady();
            const create = window.createImageBitmap;
            window.createImageBitmap = (...args: any[]) =>
                create.apply(
                    window,
                    args.map((each) => (each.resizeQuality ? { ...each, resizeQuality: "low" } : each)) as any,
                );
            const picture = await stage.shoot().finally(() => (window.createImageBitmap = create));
            return [0.2, 0.5, 0.8].map((x) => kit.colorAt(picture, x, 0.5)[0]);
        });
        expectNear(greys, [32, 32, 32], 6);
    },
);
