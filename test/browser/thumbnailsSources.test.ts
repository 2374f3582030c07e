import { describe, expect, test } from "@jest/globals";
import { engines, expectCard, expectNear, red, sideBySide, usePage } from "./thumbnailHarness.js";

const run = usePage();
const sources = ["auto", "renderTarget"];
const greyOf = (...values) => values.map((grey) => [grey, grey, grey]);
/** The cards of players 1 and 2 in black and white. */
const greyCards = [greyOf(77, 150, 28, 227), greyOf(179, 150, 28, 227)];

/** Saves for each player in one frame. */
async function shootAll(stage, kit) {
    const before = await stage.steady();
    // The first picture may wait some frames for its code.
    await Promise.all(stage.players.map((player) => stage.shoot(player, player.id)));
    const textures = stage.engine.getLoadedTexturesCache().length;
    const saves = stage.players.map((player) => stage.game.saves.saveAsync(player.id, { thumbnail: player }));
    const screen = await stage.frame();
    await Promise.all(saves);
    return {
        cards: await Promise.all(stage.players.map(async ({ id }) => kit.measure(await stage.pictureOf(id)))),
        changed: kit.countDifferent(before, screen) + kit.countDifferent(before, await stage.frame()),
        leaked: stage.engine.getLoadedTexturesCache().length - textures,
        issues: stage.issues,
    };
}
const harmless = { changed: 0, leaked: 0, issues: [] };

/** Runs `prepare`, and then `shootAll`. */
const shootAfter = (setup, prepare, argument?) =>
    run(
        { viewports: sideBySide, ...setup },
        `async (...args) => (await (${prepare})(...args), (${shootAll})(...args))`,
        argument,
    );

describe.each(engines)("on %s", (engine) => {
    describe('with source "renderTarget"', () => {
        const thumbnails = { source: "renderTarget" };

        test.each([
            ["side-by-side viewports", {}, 18],
            ["a large canvas with MSAA", { size: [768, 432], antialias: true }, 18],
            ["viewports that end inside a pixel", { viewports: [0, 1, 2].map((at) => [at / 3, 0, 1 / 3, 1]) }, 27],
            ["orthographic cameras", { isOrthographic: true }, 18],
        ])("and %s each picture is its player's view without the menu", async (_, setup, side) => {
            const seen = await shootAfter({ engine, thumbnails, ...setup }, (stage) => stage.addMenu());
            expect(seen).toMatchObject(harmless);
            seen.cards.forEach((card, player) => expectCard(card, player, side));
        });

        test("each picture has its own camera's post-processes, which keep their size", async () => {
            const seen = await shootAfter({ engine, thumbnails, size: [512, 288] }, async (stage, kit) => {
                new kit.BlackAndWhitePostProcess("first", 1, stage.cameras[1]);
                const second = new kit.BlackAndWhitePostProcess("second", 1, stage.cameras[1]);
                stage.addMenu();
                await stage.steady();
                second.onSizeChangedObservable.add(() => stage.issues.push("resized"));
            });
            expect(seen).toMatchObject(harmless);
            expectCard(seen.cards[0], 0, 18);
            expectNear(seen.cards[1].corners, greyCards[1], 2);
        });

        // The last of each is the tolerance, of 255. SSAO's random noise darkens a small picture by up to about 6.
        const effects: [string, (stage: any, kit: any) => unknown, number][] = [
            [
                "bloom, FXAA and glow",
                ({ scene, cameras }, kit) => {
                    const pipeline = new kit.DefaultRenderingPipeline("", true, scene, cameras);
                    pipeline.bloomEnabled = pipeline.fxaaEnabled = true;
                    new kit.GlowLayer("", scene).intensity = 0.2;
                },
                4,
            ],
            ["a pre-pass", ({ scene, cameras }, kit) => new kit.SSAO2RenderingPipeline("", scene, 0.5, cameras), 16],
            ["a see-through mesh", ({ scene }) => (scene.getMaterialByName("#00ff00").alpha = 0.5), 4],
        ];
        test.each(effects)("and %s the picture has the screen's colours", async (_, prepare, tolerance) => {
            const work = `async (stage, kit) => {
                (${prepare})(stage, kit);
                const screen = await stage.steady();
                const picture = await stage.shoot(stage.players[1]);
                const spots = [0.1, 0.9].flatMap((y) => [0.1, 0.9].map((x) => [x, y]));
                return {
                    shown: spots.map(([x, y]) => kit.colorAt(screen, 0.5 + x / 2, 0.25 + y / 2)),
                    pictured: spots.map(([x, y]) => kit.colorAt(picture, x, y)),
                    changed: kit.countDifferent(screen, await stage.frame()),
                };
            }`;
            const { shown, pictured, changed } = await run({ engine, thumbnails, viewports: sideBySide }, work);
            expectNear(pictured, shown, tolerance);
            expect(changed).toBe(0);
        });

        test("the canvas is not read, the scene is not stepped, and its camera and matrices are as before", async () => {
            const seen = await run({ engine, thumbnails, viewports: sideBySide }, async (stage, kit) => {
                const { scene, cameras } = stage;
                await kit.enablePhysics(scene);
                await stage.steady();
                await stage.shoot();
                const stateOf = () => [scene.activeCamera.name, ...scene.getTransformMatrix().m];
                const before = stateOf();
                const spies = [
                    kit.spy(scene, "render"),
                    kit.spy(scene.getPhysicsEngine().getPhysicsPlugin(), "executeStep"),
                    kit.spy(stage.engine, "setSize"),
                ];
                const bitmaps = kit.spy(window, "createImageBitmap");
                const saving = stage.game.saves.saveAsync("slot");
                await stage.frame();
                await saving;
                bitmaps.restore();
                return {
                    before,
                    after: stateOf(),
                    counts: spies.map(({ calls }) => calls.length),
                    read: bitmaps.calls.map(([source]) => source.constructor.name),
                    outputs: cameras.map(({ outputRenderTarget }) => outputRenderTarget),
                };
            });
            expect(seen).toMatchObject({ after: seen.before, counts: [1, 1, 0], read: ["ImageData"] });
            expect(seen.outputs).toEqual([null, null]);
        });

        test("the whole viewport shows every player, and includeLayer keeps the HUD", async () => {
            const colors = await run({ engine }, async (_, kit) => {
                const includeLayer = (layer) => layer.name === "hud_layer";
                const thumbnails = { source: "renderTarget", view: "wholeViewport", includeLayer };
                const stage = await kit.createStage({ thumbnails, viewports: [0, 0.5].map((x) => [x, 0, 0.5, 1]) });
                stage.addMenu({ name: "hud" }).getChildren()[0].children[0].alpha = 1;
                stage.addMenu({ color: "black" });
                await stage.steady();
                const picture = await stage.shoot();
                stage.dispose();
                return [0.02, 0.3].flatMap((y) => [0.15, 0.65].map((x) => kit.colorAt(picture, x, y)));
            });
            expectNear(colors, [red, [0, 255, 255], [255, 0, 255], [255, 0, 255]], 2);
        });
    });

    describe("under a frame graph", () => {
        test.each(sources)(
            "with source %s each picture is its player's view, with the graph's effects",
            async (source) => {
                const seen = await shootAfter({ engine, thumbnails: { source } }, (stage, kit) =>
                    kit.useFrameGraph(stage, { isGrey: true }),
                );
                expect(seen).toMatchObject(harmless);
                seen.cards.forEach(({ corners }, player) => expectNear(corners, greyCards[player], 2));
            },
        );

        test.each([
            ["have viewports", false, 18],
            ["draw into textures that are copied to the screen", true, 9],
        ])("whose cameras %s, each picture is its player's view without the menu", async (_, copiesViews, side) => {
            const prepare = (stage, kit, copiesViews) => kit.useFrameGraph(stage, { copiesViews });
            const seen = await shootAfter({ engine }, prepare, copiesViews);
            expect(seen).toMatchObject(harmless);
            seen.cards.forEach((card, player) => expectCard(card, player, side));
        });

        test("includeLayer keeps a GUI task, and a menu keeps its own disablePicking", async () => {
            const seen = await run({ engine }, async (_, kit) => {
                let isKept = false;
                const stage = await kit.createStage({ thumbnails: { includeLayer: () => isKept } });
                const { menu } = await kit.useFrameGraph(stage);
                menu.gui.disablePicking = true;
                await stage.steady();
                const colors = [kit.colorAt(await stage.shoot(), 0.3, 0.3)];
                isKept = true;
                colors.push(kit.colorAt(await stage.shoot(), 0.3, 0.3));
                stage.dispose();
                return { colors, disablePicking: menu.gui.disablePicking };
            });
            expectNear(seen.colors, [red, [255, 0, 153]], 2);
            expect(seen.disablePicking).toBe(true);
        });
    });

    test.each([...sources, "a frame graph"])("with %s a picture waits for a post-process to compile", async (path) => {
        const thumbnails = { source: path === "renderTarget" ? path : "auto" };
        const work = async (stage, kit, isGraph) => {
            await (isGraph
                ? kit.useFrameGraph(stage, { isGrey: true })
                : new kit.BlackAndWhitePostProcess("grey", 1, stage.cameras[0]));
            await stage.steady();
            await stage.shoot();
            const finish = kit.stallShaders(stage.engine, /blackAndWhite/);
            const saving = stage.game.saves.saveAsync("slot");
            await stage.frame();
            await stage.frame();
            finish();
            await stage.during(saving);
            return kit.measure(await stage.pictureOf("slot")).corners;
        };
        expectNear(await run({ engine, thumbnails }, work, path === "a frame graph"), greyCards[0], 2);
    });
});

test.each(sources)("with %s a post-process that is added just before the save is in its picture", async (source) => {
    const corners = await run({ thumbnails: { source } }, async (stage, kit) => {
        await stage.steady();
        new kit.BlackAndWhitePostProcess("grey", 1, stage.cameras[0]);
        return kit.measure(await stage.shoot()).corners;
    });
    expectNear(corners, greyCards[0], 2);
});

test("a post-process that outlasts maxWaitMs gives a save with no picture, which says why", async () => {
    const result = await run({ thumbnails: { maxWaitMs: 50 } }, async (stage, kit) => {
        new kit.BlackAndWhitePostProcess("grey", 1, stage.cameras[0]);
        await stage.steady();
        kit.stallShaders(stage.engine, /blackAndWhite/);
        const saving = stage.game.saves.saveAsync("slot");
        stage.scene.render();
        return saving;
    });
    const issues = [
        { code: "thumbnailSkipped", message: expect.stringMatching(/shaders were not ready within 50 ms/) },
    ];
    expect(result).toMatchObject({ ok: true, issues, info: { hasThumbnail: false } });
});

test("a render target's picture waits for a mesh whose shader is compiling", async () => {
    const card = await run({ thumbnails: { source: "renderTarget" } }, async (stage, kit) => {
        await stage.steady();
        await stage.shoot();
        const finish = kit.stallShaders(stage.engine, /^default/);
        const saving = stage.game.saves.saveAsync("slot");
        await stage.frame();
        finish();
        await stage.during(saving);
        return kit.measure(await stage.pictureOf("slot"));
    });
    expectCard(card, 0, 9);
});

test.each([
    ["the headset's", true],
    ["the flat screen's", false],
])("in a headset, a player with %s camera gets one eye's view, unstretched and without the menu", async (_, isXr) => {
    const work = async (stage, kit, isXr) => {
        stage.addMenu();
        await stage.steady();
        const { xr, device, exit } = await kit.enterHeadset(stage);
        if (isXr) {
            stage.players[0].camera = xr.camera;
        }
        const shoot = async () => (await stage.game.saves.saveAsync("slot"), stage.pictureOf("slot"));
        const ahead = kit.measure(await shoot());
        // Only the card's red quarter is in view from here.
        device.position.set(-20, 20, 4);
        const moved = kit.measure(await shoot()).corners;
        const { m } = xr.camera.rigCameras[0].getProjectionMatrix();
        const seen = { ahead, moved, side: 16 * m[0], eyes: xr.camera.rigCameras.length, issues: stage.issues };
        await exit();
        return seen;
    };
    const seen = await run({}, work, isXr);
    expect(seen).toMatchObject({ eyes: 2, moved: Array(4).fill(red), issues: [] });
    expectCard(seen.ahead, 0, seen.side);
});
