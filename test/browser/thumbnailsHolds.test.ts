import { describe, expect, test } from "@jest/globals";
import { playerColors, sideBySide, usePage } from "./thumbnailHarness.js";

const runOn = usePage();
const [red, cyan] = playerColors;
const [black, yellow, magenta] = [
    [0, 0, 0],
    [255, 255, 0],
    [255, 0, 255],
];

/** Runs `work` in split screen. `darken` turns both players' colours black, which tells old frames from new ones. */
function run(work, setup = {}) {
    return runOn(
        { viewports: sideBySide, ...setup },
        `async (stage, kit) => {
            await stage.steady();
            const darken = () => ["#ff0000", "#00ffff"].forEach((name) => stage.scene.getMaterialByName(name).emissiveColor.set(0, 0, 0));
            const colorOf = async (saving, x = 0, y = 0) => kit.colorAt(await stage.pictureOf((await stage.during(saving)).info.slot), x, y);
            return (${work})({ ...stage, saves: stage.game.saves, thumbnails: stage.game.thumbnails, darken, colorOf }, kit);
        }`,
    );
}

describe("whose view a save shows", () => {
    test("a save that no player asked for shows player 1, whatever the order of the cameras", async () => {
        const colors = await run(async ({ scene, saves, colorOf }) => {
            scene.activeCameras.reverse();
            return [await colorOf(saves.autosaveAsync()), await colorOf(saves.checkpointAsync())];
        });
        expect(colors).toEqual([red, red]);
    });

    test("players with no camera get the active one", async () => {
        const color = await run(async ({ scene, cameras, players, saves, colorOf }) => {
            players.forEach((player) => (player.camera = null));
            scene.activeCameras = [];
            scene.activeCamera = cameras[1];
            return colorOf(saves.saveAsync("slot", { thumbnail: players[0] }));
        });
        expect(color).toEqual(cyan);
    });

    test("when the player's camera is disposed while a save waits, the save shows what replaced it", async () => {
        const colors = await run(async ({ scene, cameras, saves, colorOf }, kit) => {
            const saving = saves.saveAsync("slot");
            cameras[0].dispose();
            scene.activeCameras = [new kit.FreeCamera("cutscene", new kit.Vector3(1000, 0, -4), scene)];
            return [await colorOf(saving, 0, 0), await colorOf(saving, 1, 1)];
        });
        expect(colors).toEqual([cyan, yellow]);
    });

    test("a camera that draws over the player's viewport is in the picture, also one added while it waits", async () => {
        const color = await run(async ({ scene, saves, colorOf }, kit) => {
            const saving = saves.saveAsync("slot");
            const minimap = new kit.FreeCamera("minimap", new kit.Vector3(990, 10, -4), scene);
            minimap.viewport = new kit.Viewport(0.3, 0.2, 0.2, 0.2);
            scene.activeCameras.push(minimap);
            return colorOf(saving, 0.9, 0.9);
        });
        expect(color).toEqual(cyan);
    });

    test("players on canvases of their own each get theirs", async () => {
        const colors = await run(async ({ engine, scene, cameras, players, saves, pictureOf }, kit) => {
            for (const camera of cameras) {
                camera.viewport = new kit.Viewport(0, 0, 1, 1);
                engine.registerView(document.createElement("canvas"), camera);
            }
            engine.runRenderLoop(() => scene.render());
            await Promise.all(players.map((player) => saves.saveAsync(player.id, { thumbnail: player })));
            return Promise.all(players.map(async ({ id }) => kit.colorAt(await pictureOf(id), 0, 0)));
        });
        expect(colors).toEqual([red, cyan]);
    });

    test("a viewport with no pixels waits for a frame in which it has some", async () => {
        const color = await run(async ({ cameras, saves, frame, colorOf }) => {
            cameras[0].viewport.width = 0;
            const saving = saves.saveAsync("slot");
            await frame();
            cameras[0].viewport.width = 0.5;
            return colorOf(saving);
        });
        expect(color).toEqual(red);
    });
});

describe("an automatic save never shows an earlier place", () => {
    test("it takes a new picture when its hold is of another location, while a player's save keeps the hold", async () => {
        const colors = await run(async ({ saves, thumbnails, during, darken, colorOf }) => {
            saves.location = "Frost Hill";
            const thumbnail = thumbnails.captureHold();
            await during(thumbnail.readAsync());
            darken();
            const here = await colorOf(saves.autosaveAsync({ thumbnail }));
            saves.location = "Pine Wood";
            return [
                here,
                await colorOf(saves.autosaveAsync({ thumbnail })),
                await colorOf(saves.checkpointAsync({ thumbnail })),
                await colorOf(saves.saveAsync("slot", { thumbnail })),
            ];
        });
        expect(colors).toEqual([red, black, black, red]);
    });

    test("as the page is left it has a recent picture of this location and map, or none", async () => {
        const work = async ({ game, scene, saves, thumbnails, frame, during, darken, pictureOf }, kit) => {
            const leave = async () => {
                const finished = new Promise<any>((resolve) => saves.onSaveFinishedObservable.addOnce(resolve));
                dispatchEvent(new PageTransitionEvent("pagehide"));
                const { slot, result } = await finished;
                dispatchEvent(new PageTransitionEvent("pageshow"));
                return result.info.hasThumbnail ? kit.colorAt(await pictureOf(slot), 0, 0) : "none";
            };
            // Until the library asks for a frame. A hold of that frame shares its encoding.
            const play = async () => {
                while (!scene.onAfterRenderObservable.observers.some((each) => !idle.includes(each))) {
                    await frame();
                }
                await during(thumbnails.captureHold().readAsync());
            };
            await during(thumbnails.captureHold().readAsync());
            const idle = [...scene.onAfterRenderObservable.observers];
            await during(game.startNewGameAsync({ map: "a" }));
            saves.location = "Frost Hill";
            await play();
            const seen = [await leave()];
            darken();
            saves.location = "Pine Wood";
            seen.push(await leave());
            await play();
            seen.push(await leave());
            await game.world.travelAsync("b");
            return [...seen, await leave()];
        };
        const seen = await run(work, { hasMaps: true, saves: { autosave: { onLeave: true } } });
        expect(seen).toEqual([red, "none", black, "none"]);
    });
});

describe("what a picture leaves out", () => {
    test("includeLayer keeps the HUD and leaves out the menu; when it throws, the layer is left out", async () => {
        const seen = await runOn({}, async (_, kit) => {
            const includeLayer = (layer) => layer.name === "hud_layer" || layer.name.missing.field;
            const stage = await kit.createStage({ thumbnails: { includeLayer } });
            stage.addMenu({ name: "hud" }).getChildren()[0].children[0].alpha = 1;
            stage.addMenu({ color: "black" });
            await stage.steady();
            const color = kit.colorAt(await stage.shoot(), 0.3, 0.3);
            stage.dispose();
            return { color, issues: stage.issues };
        });
        expect(seen).toMatchObject({ color: magenta, issues: [{ code: "callbackFailed" }] });
    });

    test("other layers stay in it, and HTML over the canvas does not", async () => {
        const color = await run(async ({ scene, saves, steady, colorOf }, kit) => {
            const texture = kit.RawTexture.CreateRGBATexture(new Uint8Array([255, 0, 255, 255]), 1, 1, scene);
            new kit.Layer("hud", null, scene, false).texture = texture;
            const menu = document.body.appendChild(document.createElement("div"));
            menu.style.cssText = "position: fixed; inset: 0; background: black";
            await steady();
            return colorOf(saves.saveAsync("slot")).finally(() => menu.remove());
        });
        expect(color).toEqual(magenta);
    });

    test("a menu that opens in the frame of the picture is left out", async () => {
        const colors = await run(async ({ scene, thumbnails, saves, addMenu, steady, frame, colorOf }, kit) => {
            const gui = addMenu();
            const before = await steady();
            gui.rootContainer.isVisible = false;
            const bare = await steady();
            scene.onBeforeRenderObservable.addOnce(() => {
                thumbnails.capture();
                gui.rootContainer.isVisible = true;
            });
            const screen = await frame();
            const changed = [before, bare].map((other) => kit.countDifferent(screen, other) > 0);
            return { changed, picture: await colorOf(saves.saveAsync("slot"), 0.2, 0.2) };
        });
        expect(colors).toEqual({ changed: [false, true], picture: red });
    });

    test("a GUI that shows nothing costs no second draw", async () => {
        const draws = await run(async ({ scene, cameras, saves, addMenu, frame }, kit) => {
            new kit.BlackAndWhitePostProcess("grey", 1, cameras[0]);
            addMenu().rootContainer.children[0].isVisible = false;
            let draws = 0;
            scene.onAfterCameraRenderObservable.add(() => draws++);
            await Promise.all([saves.saveAsync("slot"), frame()]);
            return draws;
        });
        expect(draws).toBe(2);
    });
});

describe("capture", () => {
    test("the next manual or quick save holds that player's frame, and asks for no other", async () => {
        const seen = await run(async ({ thumbnails, saves, players, frame, darken, colorOf }) => {
            const isTaken = thumbnails.capture(players[1]);
            await frame();
            darken();
            const result = await saves.quickSaveAsync();
            return [isTaken, await colorOf(Promise.resolve(result)), await colorOf(saves.saveAsync("slot"))];
        });
        expect(seen).toEqual([true, cyan, black]);
    });

    test("a save made before the frame has come waits for that frame", async () => {
        const color = await run(({ thumbnails, saves, players, colorOf }) => {
            thumbnails.capture(players[1]);
            return colorOf(saves.saveAsync("slot"));
        });
        expect(color).toEqual(cyan);
    });

    test("an autosave or checkpoint in between takes its own frame, and leaves the held one", async () => {
        const colors = await run(async ({ thumbnails, saves, frame, darken, colorOf }) => {
            thumbnails.capture();
            await frame();
            darken();
            const automatic = [await colorOf(saves.autosaveAsync()), await colorOf(saves.checkpointAsync())];
            return [...automatic, await colorOf(saves.saveAsync("slot"))];
        });
        expect(colors).toEqual([black, black, red]);
    });

    test("a save that names another player shows that player, and leaves the held picture to its own", async () => {
        const colors = await run(async ({ thumbnails, saves, players, frame, darken, colorOf }, kit) => {
            thumbnails.capture(players[0]);
            const saving = saves.quickSaveAsync({ thumbnail: players[1] });
            await frame();
            darken();
            // A pause menu may give its player another camera.
            players[0].camera = new kit.FreeCamera("menu", kit.Vector3.Zero());
            return [await colorOf(saving), await colorOf(saves.saveAsync("slot", { thumbnail: players[0] }))];
        });
        expect(colors).toEqual([cyan, red]);
    });

    test("a save that joins a wait for a frame gets its own whole wait", async () => {
        const seen = await run(
            async ({ thumbnails, saves }) => {
                const hold = thumbnails.captureHold();
                // Timers of one length fire in the order they were set, however slow the machine.
                const isSetAfterFirstWait = new Promise((resolve) => setTimeout(() => resolve(hold.isSet), 20));
                const { info } = await saves.saveAsync("slot", { thumbnail: hold });
                return [await isSetAfterFirstWait, info.hasThumbnail, (await hold.readAsync()).status];
            },
            { thumbnails: { maxWaitMs: 20 } },
        );
        expect(seen).toEqual([true, false, "notFound"]);
    });

    test("clear drops the held picture, and its frame is not read", async () => {
        const seen = await run(async ({ thumbnails, saves, players, frame, colorOf }, kit) => {
            thumbnails.capture(players[1]);
            thumbnails.clear();
            const reads = kit.spy(window, "createImageBitmap");
            await frame();
            reads.restore();
            return [reads.calls.length, await colorOf(saves.saveAsync("slot"))];
        });
        expect(seen).toEqual([0, red]);
    });

    test("it is false, and a hold is empty, for anyone but this game's local players, and on a client", async () => {
        const seen = await run(async ({ game, thumbnails, players }, kit) => {
            const other = await kit.createStage();
            const tryFor = (player) => [thumbnails.capture(player), thumbnails.captureHold(player).isSet];
            const remote = game.players.add({ id: "remote", isLocal: false });
            game.players.remove("p2");
            const refused = [remote, players[1], other.players[0], null, "p1"].map(tryFor);
            other.dispose();
            const allowed = tryFor(players[0]);
            const hold = thumbnails.captureHold();
            new kit.NetClient(kit.CreateChannelPair()[0], { game });
            return { allowed, refused: [...refused, tryFor(players[0]), hold.use()].flat() };
        });
        expect(seen).toEqual({ allowed: [true, true], refused: Array(13).fill(false) });
    });

    test("with pictures off it is false, and saves wait for no frame", async () => {
        const seen = await run(
            async ({ thumbnails, saves }) => [
                thumbnails.capture(),
                thumbnails.captureHold().isSet,
                await saves.saveAsync("a"),
            ],
            { thumbnails: { kinds: [] } },
        );
        expect(seen).toMatchObject([false, false, { issues: [], info: { hasThumbnail: false } }]);
    });
});

describe("holds", () => {
    test("two menus keep a picture each, given by use or with the save, as often as they like", async () => {
        const seen = await run(async ({ thumbnails, saves, players, frame, darken, colorOf }) => {
            const holds = players.map((player) => thumbnails.captureHold(player));
            await frame();
            darken();
            return [
                holds[1].use(),
                await colorOf(saves.saveAsync("a", { thumbnail: holds[0] })),
                await colorOf(saves.saveAsync("b")),
                await colorOf(saves.autosaveAsync({ thumbnail: holds[1] })),
                await colorOf(saves.saveAsync("c")),
            ];
        });
        expect(seen).toEqual([true, red, cyan, cyan, black]);
    });

    test("release keeps the picture from the next save, but not another menu's, nor from a save that has it", async () => {
        const seen = await run(async ({ thumbnails, saves, players, frame, darken, colorOf }) => {
            const holds = [0, 0, 1].map((index) => thumbnails.captureHold(players[index]));
            const saving = saves.saveAsync("early", { thumbnail: holds[0] });
            holds[0].release();
            await frame();
            darken();
            holds[2].use();
            holds[1].release();
            const colors = [await colorOf(saving), await colorOf(saves.saveAsync("a"))];
            holds[2].use();
            holds[2].release();
            colors.push(await colorOf(saves.saveAsync("b")));
            return { colors, after: [holds[2].isSet, holds[2].use(), (await holds[2].readAsync()).status] };
        });
        expect(seen).toEqual({ colors: [red, cyan, black], after: [false, false, "notFound"] });
    });

    test("a hold gives its picture as a file and as a texture, which goes with it", async () => {
        const seen = await run(async ({ thumbnails, players, during }, kit) => {
            const hold = thumbnails.captureHold(players[1]);
            const [first, second] = await during(Promise.all([hold.loadTextureAsync(), hold.loadTextureAsync()]));
            (await hold.readAsync()).picture.bytes.fill(0);
            const color = kit.colorAt(await kit.decode((await hold.readAsync()).picture), 0, 0);
            const size = { ...first.texture.getSize() };
            hold.release();
            return {
                color,
                size,
                isShared: first.texture === second.texture,
                kept: first.texture.getInternalTexture(),
            };
        });
        expect(seen).toEqual({ color: cyan, size: { width: 64, height: 36 }, isShared: true, kept: null });
    });

    test("a flush leaves a hold to its frame", async () => {
        const seen = await run(async ({ thumbnails, saves, during }) => {
            const hold = thumbnails.captureHold();
            const [saved] = await Promise.all([saves.saveAsync("slot", { thumbnail: hold }), saves.flushAsync()]);
            return [saved.info.hasThumbnail, (await during(hold.readAsync())).ok];
        });
        expect(seen).toEqual([false, true]);
    });

    test("a hold whose frame never came is empty", async () => {
        const seen = await run(
            async ({ thumbnails }) => {
                const hold = thumbnails.captureHold();
                return [hold.isSet, (await hold.loadTextureAsync()).status, hold.isSet, hold.use()];
            },
            { thumbnails: { maxWaitMs: 10 } },
        );
        expect(seen).toEqual([true, "notFound", false, false]);
    });

    test("a held picture or hold from before a map change is never used: the save takes its own", async () => {
        const seen = await run(
            async ({ game, thumbnails, saves, players, cameras, during, darken, colorOf }) => {
                await during(game.startNewGameAsync({ map: "a" }));
                const hold = thumbnails.captureHold(players[1]);
                thumbnails.capture();
                await during(hold.readAsync());
                await during(game.world.travelAsync("b"));
                // Maps often give the players new cameras.
                [players[0].camera, players[1].camera] = [cameras[1], cameras[0]];
                const ownView = await colorOf(saves.saveAsync("a", { thumbnail: hold }));
                darken();
                const colors = [
                    await colorOf(saves.saveAsync("b")),
                    await colorOf(saves.saveAsync("c", { thumbnail: hold })),
                ];
                return [hold.isSet, hold.use(), ownView, ...colors];
            },
            { hasMaps: true },
        );
        expect(seen).toEqual([false, false, red, black, black]);
    });
});
