import { expect, jest, test } from "@jest/globals";
import { startPlayground } from "../../playground/serve.mjs";
import { Pad, usePages } from "./guiDriver.js";

// Walking takes frames, and a busy machine draws few.
jest.setTimeout(400_000);

const openPage = usePages(startPlayground);
const [FirstMenu, SecondMenu] = ["SlotScreen p1", "SlotScreen p2"];
const pawn = "playground.locals[0].player.pawn";
const canPlay = "window.playground?.isPlaying() && playground.game.world.isReady && !playground.overlay.isVisible";

/**
 * Makes the game run alike on every machine. A frame counts as 100 ms, the most that the game allows, and as 16 ms
 * while a player is held, so that no hold runs out early. Messages are kept, since the page shows each only briefly.
 */
function steady() {
    const page = window as any;
    const { game } = page.playground;
    game.scene.getEngine().getDeltaTime = () => ([...game.players].some(({ isHeld }) => isHeld) ? 16 : 100);
    page.messages = [];
    for (const line of document.querySelectorAll("#notices, #failures")) {
        const observer = new MutationObserver(() => page.messages.push(line.textContent));
        observer.observe(line, { childList: true, subtree: true });
    }
}

/** Opens the playground, and adds what a player does there. */
async function open(path = "", size: any = { width: 480, height: 400 }) {
    // Autosaves by time would make the slots depend on how many frames this machine draws.
    const user = await openPage(`${path}${path ? "&" : "?"}autosave=86400`, size);
    const { page, run, until } = user;
    const atTitle = async () => {
        await page.getByRole("button", { name: "New game" }).waitFor();
        await run(steady);
    };
    const choose = (label) => page.getByRole("button", { name: label, exact: true }).click();
    await atTitle();
    return {
        ...user,
        choose,
        /** Waits for the page to load again after `cause`. */
        reload: async (cause = () => page.reload()) => {
            await Promise.all([page.waitForEvent("load"), cause()]);
            await atTitle();
        },
        reads: (text) => until((text) => (window as any).messages.some((each) => each.includes(text)), text),
        begin: async (label = "New game", readyKeys = ["Space"]) => {
            await choose(label);
            await user.sees("LobbyPanel", "Ready check");
            await user.press(...readyKeys);
            await until(canPlay);
        },
        /** Holds a key until `condition` is true. The page lets go itself, so that a slow test does not overshoot. */
        walk: async (key, condition) => {
            await run(`{ const watch = playground.game.scene.onAfterRenderObservable.add(() => {
                if (${condition}) {
                    document.body.dispatchEvent(new KeyboardEvent("keyup", { code: "${key}", bubbles: true }));
                    window.hasArrived = true;
                    watch.remove();
                } }); window.hasArrived = false }`);
            await page.keyboard.down(key);
            await until("hasArrived");
            await page.keyboard.up(key);
        },
        /** Skips a long walk. */
        jumpTo: async (x, z) => {
            await run(`void playground.locals[0].player.teleport(${pawn}.position.clone().set(${x}, 0.95, ${z}))`);
            await until("!playground.locals[0].player.isHeld");
        },
        use: async (prompt) => {
            await page.locator(".prompt", { hasText: prompt }).waitFor();
            await user.press("KeyE");
            await user.frames();
        },
        coins: () => run("playground.locals[0].purse.coins"),
        place: () => run(`${pawn}.position.asArray()`),
        /** The coins that are left in a cell, and where its crates are. */
        cell: (id) =>
            run(`{ const nodes = playground.game.scene.getNodeByName("${id}").getChildren();
                ({ coins: nodes.filter((node) => /^coin/.test(node.name) && node.isEnabled()).map(({ name }) => name),
                   crates: nodes.filter((node) => /^crate/.test(node.name)).map(({ position }) => position.asArray()) }) }`),
    };
}

const near = (values, digits = 2) => values.map((value) => expect.closeTo(value, digits));

/**
 * Notes, for every frame after the next load, where the player is and whether the orchard is there.
 * The slider's 2 s last until the test sets `mayStream`.
 */
const watchLoad = `{
    window.log = [];
    const wait = setTimeout;
    const whenAllowed = (callback) => (window.mayStream ? callback() : wait(whenAllowed, 20, callback));
    window.setTimeout = (callback, ms, ...rest) => (ms === 2000 ? whenAllowed(callback) : wait(callback, ms, ...rest));
    void playground.game.saves.onLoadFinishedObservable.addOnce(() =>
        playground.game.scene.onAfterRenderObservable.add(() => log.push({
            place: ${pawn}.position.asArray(),
            isHeld: playground.locals[0].player.isHeld,
            hasGround: playground.game.world.isCellLoaded("Cherry Orchard"),
            notice: textsOf("HeldNotice p1"),
        })));
}`;

test("a player who saved far away is held until the ground has streamed in, and falls with holds off", async () => {
    const user = await open();
    await user.begin();
    expect(await user.run(`playground.game.world.isCellLoaded("Cherry Orchard")`)).toBe(false);
    await user.walk("KeyW", `${pawn}.position.z > 70.5`);
    await user.until(`playground.game.scene.getNodeByName("Cherry Orchard").getChildren()
        .find(({ name }) => name === "crate 1").physicsBody.getLinearVelocity().length() < 0.001`);
    const [place, orchard, coins] = [await user.place(), await user.cell("Cherry Orchard"), await user.coins()];
    expect(coins).toBe(5);
    expect(orchard.coins).toEqual(["coin 3"]);
    expect(orchard.crates[0][2]).toBeGreaterThan(-1);
    await user.press("Escape");
    await user.click(FirstMenu, "Save");
    await user.sees(FirstMenu, "Saved “Save 1”.");

    const loadSlowly = async () => {
        await user.choose("Load");
        // The saves made on leaving the page are newer, and only the checkpoint is older.
        await user.sees("SlotScreen", "Autosave");
        await user.press("ArrowUp");
        await user.press("ArrowUp");
        await user.click("SlotScreen", "Save 1");
        await user.run(watchLoad);
        await user.click("SlotScreen", "Load");
    };
    await user.page.locator("#delay").fill("2000");
    await user.reload();
    await loadSlowly();
    await user.until("log.length > 0 && playground.isPlaying()");
    // A held player cannot walk away.
    await user.page.keyboard.down("KeyD");
    await user.frames(10);
    await user.page.keyboard.up("KeyD");
    await user.until("log.at(-1).notice.length > 0");
    await user.run("window.mayStream = true");
    await user.until("!log.at(-1).isHeld");
    const log = await user.run("log");
    const waiting = log.filter(({ hasGround }) => !hasGround);
    expect(waiting.length).toBeGreaterThanOrEqual(12);
    expect(waiting.at(-1).notice).toEqual(["Loading…"]);
    expect(waiting).toMatchObject(waiting.map(() => ({ place: log[0].place, isHeld: true, hasGround: false })));
    expect(log[0].place).toEqual(near(place));
    expect(log.findIndex(({ isHeld }) => !isHeld)).toBe(log.findIndex(({ hasGround }) => hasGround));
    await user.frames(10);
    expect(await user.place()).toEqual(near(place, 1));
    expect(await user.coins()).toBe(coins);
    expect(await user.cell("Cherry Orchard")).toEqual({ ...orchard, crates: [near(orchard.crates[0], 1)] });

    await user.reload(() => user.page.getByLabel("Hold players").click());
    await loadSlowly();
    await user.until("log.some(({ place }) => place[1] < -3)");
    const fall = (await user.run("log")).find(({ place }) => place[1] < -3);
    expect(fall).toMatchObject({
        isHeld: false,
        place: [expect.closeTo(place[0]), expect.anything(), expect.closeTo(place[2])],
    });
});

test("with cells that take 20 s, a player stays standing through a load on the lift and on the way ahead", async () => {
    const user = await open();
    const node = (name) => `playground.game.scene.getNodeByName("${name}")`;
    const [player, heightOnLift] = ["playground.locals[0].player", `${pawn}.position.y - ${node("lift")}.position.y`];
    // The pawn comes to rest a few frames after the lift.
    const restingHeight = async () => (await user.frames(10), user.run(heightOnLift));
    const isLit = () => user.run(`${node("lamp")}.material.emissiveColor.r > 0.5`);
    // The slider's 20 s last until the test sets `mayStream`, and a held frame counts as 250 ms.
    const slowDown = `{
        const wait = setTimeout;
        const whenAllowed = (callback) => (window.mayStream ? callback() : wait(whenAllowed, 20, callback));
        window.setTimeout = (callback, ms, ...rest) => (ms === 20000 ? whenAllowed(callback) : wait(callback, ms, ...rest));
        playground.game.scene.getEngine().getDeltaTime = () => (${player}?.isHeld ? 250 : 100);
        window.lowest = Infinity;
        void playground.game.scene.onAfterRenderObservable.add(() => (lowest = Math.min(lowest, ${player}?.pawn?.position.y ?? lowest)));
    }`;
    await user.begin();
    await user.jumpTo(5, 24);
    await user.walk("KeyW", `${pawn}.position.z > 26.5`);
    await user.until(`${node("lift")}.position.y > 1.5`);
    const saved = await user.run(
        `{ const { y } = ${pawn}.position; playground.game.saves.saveAsync("Lift").then(() => y) }`,
    );
    await user.until(`${node("lift")}.position.y === 4`);
    const height = await restingHeight();
    await user.run(`playground.game.saves.loadAsync("Lift")`);
    await user.until(`${node("lift")}.position.y === 4`);
    expect([await restingHeight(), await isLit()]).toEqual([expect.closeTo(height, 1), true]);

    await user.page.locator("#delay").fill("20000");
    await user.reload();
    await user.run(slowDown);
    await user.choose("Load");
    await user.sees("SlotScreen", "Autosave 1");
    await user.press("ArrowUp");
    await user.click("SlotScreen", "Lift");
    await user.click("SlotScreen", "Load");
    // The hold has timed out by then.
    await user.until(canPlay);
    await user.frames(10);
    expect(await user.run(`[${node("lift")}, ${pawn}.position.y]`)).toEqual([null, expect.closeTo(saved, 1)]);
    await user.run("window.mayStream = true");
    await user.until(`${node("lift")}?.position.y === 4`);
    await user.run("window.mayStream = false");
    expect([await restingHeight(), await isLit()]).toEqual([expect.closeTo(height, 1), true]);

    await user.walk("KeyA", `${pawn}.position.x < 1.5`);
    await user.page.keyboard.down("KeyW");
    await user.until(`${player}.holdReasons.includes("streaming")`);
    await user.until(`!${player}.isHeld`);
    await user.frames(10);
    expect([(await user.place())[2], await isLit()]).toEqual([expect.closeTo(60.5, -0.3), false]);
    await user.run("window.mayStream = true");
    await user.until(`${pawn}.position.z > 64`);
    expect(await user.run("lowest")).toBeGreaterThan(0.8);
});

test("leaving the page saves, and Continue brings back the ball, the open chest and the coins that it spilt", async () => {
    const user = await open();
    expect(await user.page.getByRole("button", { name: "Continue" }).count()).toBe(0);
    await user.begin();
    await user.jumpTo(-24, 26);
    await user.use("Open the chest");
    await user.jumpTo(5, 1);
    await user.use("Roll a ball");
    await user.walk("KeyA", `${pawn}.position.x < 4`);
    await user.until(`${pawn}.physicsBody.getLinearVelocity().length() < 0.05`);
    const place = await user.place();
    // A leaving page draws no frame, so its save needs a picture of this place that is encoded already.
    await user.until("!!playground.game._runtime.thumbnails._recent.picture");

    await user.reload();
    expect(await user.page.getByRole("button", { name: "Continue" }).textContent()).toMatch(/Autosave 1 · \w+/);
    await user.begin("Continue");
    const saved = await user.run("playground.game.saves.listAsync()");
    expect(saved.slots).toMatchObject([{ slot: "Autosave 1", location: "Camp", hasThumbnail: true }]);
    expect(await user.run(`${pawn}.name`)).toBe("ball");
    expect(await user.place()).toEqual(near(place, 0));
    await user.use("Get out");
    expect(await user.run(`${pawn}.name`)).toBe("hero p1");
    await user.jumpTo(-24, 26);
    await user.frames();
    const spilt = `playground.game.scene.meshes.filter((mesh) => mesh.name === "coin" && mesh.isEnabled()).length`;
    expect(await user.run(`[${spilt}, document.querySelector(".prompt").textContent]`)).toEqual([3, ""]);
});

test("where the browser blocks storage, a save and a checkpoint fail with the cause, and nothing says saved", async () => {
    const user = await open();
    await user.page.addInitScript(() => {
        indexedDB.open = () => {
            throw new DOMException("Storage is blocked.", "SecurityError");
        };
    });
    await user.reload();
    await user.begin();
    await user.jumpTo(0, 48);
    await user.reads("Storage is blocked.");
    await user.press("Escape");
    await user.sees(FirstMenu, "Storage is blocked.");
    expect([...(await user.texts(FirstMenu)), ...(await user.run("messages"))].join()).not.toMatch(
        /Saved|Checkpoint saved/,
    );
});

test("notices keep off the save menu, a failure goes when it is dismissed or mended, and Tab stays in the menu", async () => {
    const user = await open("", { width: 320, height: 568 });
    const { page } = user;
    const failure = page.getByRole("alert").getByText("full").first();
    await user.begin();
    await user.run(`{ const { add, put } = IDBObjectStore.prototype;
        const full = () => { throw new DOMException("The disk is full.", "QuotaExceededError"); };
        window.setFull = (isFull) => Object.assign(IDBObjectStore.prototype, isFull ? { add: full, put: full } : { add, put });
        void setFull(true); }`);
    await user.choose("Quit to title");
    await failure.waitFor();
    await user.press("KeyR");
    await user.reads("Reach the flag first.");
    await user.press("Escape");
    await user.sees(FirstMenu, "Save 1");
    const [bar, canvas] = await Promise.all(["#failures", "canvas"].map((each) => page.locator(each).boundingBox()));
    expect([bar!.y + bar!.height <= canvas!.y + 0.5, await page.locator("#notices").isHidden()]).toEqual([true, true]);

    await user.press("Tab", "Shift+Tab", "Shift+Tab");
    expect(await user.run("document.activeElement.tagName")).toBe("CANVAS");
    const count = await page.getByRole("button", { name: "Dismiss" }).count();
    await page.getByRole("button", { name: "Dismiss" }).first().click();
    expect(await page.getByRole("button", { name: "Dismiss" }).count()).toBe(count - 1);
    await user.run("void setFull(false)");
    await user.press("Space");
    await user.sees(FirstMenu, "Saved “Save 1”.");
    expect(await page.locator("#failures").textContent()).toBe("");
});

test("the flag is a checkpoint, and a retry undoes what came after it", async () => {
    const user = await open();
    await user.begin();
    await user.press("KeyR");
    await user.reads("Reach the flag first.");
    await user.jumpTo(0, 45);
    await user.walk("KeyW", `${pawn}.position.z > 47.5`);
    await user.reads("Checkpoint saved");
    await user.walk("KeyD", "playground.locals[0].purse.coins === 1");
    await user.press("KeyR");
    await user.reads("Back at the checkpoint.");
    expect(await user.coins()).toBe(0);
    expect((await user.place())[0]).toBeCloseTo(0);
    expect((await user.cell("Crossroads")).coins).toEqual(["coin 1", "coin 2"]);
});

test("the modelled ruins lead to the second map, whose ending starts New Game+ with the stash and the crown", async () => {
    const user = await open();
    await user.begin();
    await user.jumpTo(0, 13);
    await user.walk("KeyW", "playground.locals[0].purse.coins === 2");
    await user.jumpTo(-4, 2);
    await user.use("Stash your coins");
    await user.jumpTo(3, 89);
    await user.walk("KeyW", "playground.locals[0].purse.coins === 1");
    await user.jumpTo(0, 103);
    await user.page.locator("#delay").fill("500");
    await user.page.locator("canvas").click();
    await user.use("Enter the Sky Temple");
    await user.until(`playground.game.world.map === "temple" && ${canPlay}`);
    await user.page.locator("#delay").fill("0");
    await user.page.locator("canvas").click();
    await user.walk("KeyW", `${pawn}.position.z > 25`);
    await user.use("Take the crystal");
    // Enter is Use too, and a second press of it starts nothing.
    await user.press("Enter");
    await user.use("Take the crystal");
    await user.page.getByRole("button", { name: "New Game+" }).click();
    await user.page.getByText("Camp · New Game+ 1").waitFor();
    await user.until(`${canPlay} && playground.game.world.isCellLoaded("Meadow")`);
    expect(await user.coins()).toBe(0);
    expect(await user.run("playground.locals[0].hero.crown.isEnabled()")).toBe(true);
    expect((await user.cell("Meadow")).coins).toHaveLength(3);
    await user.jumpTo(-4, 2);
    await user.use("Take from the stash (2 inside)");
    expect(await user.coins()).toBe(2);

    // This shore is outside every cell.
    await user.jumpTo(-14, 74);
    await user.frames();
    await user.choose("Quit to title");
    const next = user.page.getByRole("button", { name: "Continue" });
    expect(await next.textContent()).toMatch(/· Cherry Orchard · New Game\+ 1 ·/);
    await user.page.mouse.click(5, 390);
    await user.until(`document.activeElement.ariaLabel === "Continue"`);
});

test("two players move apart and save at once, each with their own picture", async () => {
    const user = await open("", { width: 640, height: 400 });
    await user.choose("Add or remove player 2");
    await user.begin("New game", ["Space", "Enter"]);
    const second = "playground.locals[1].player.pawn";
    await user.walk("ArrowRight", `${second}.position.x > 4`);
    expect((await user.place())[0]).toBeCloseTo(0);
    await user.jumpTo(-24, 46);
    await user.press("Escape");
    await user.pad(1, Pad.Start);
    await user.click(FirstMenu, "Save");
    await user.sees(FirstMenu, "Saved “Save 1”.");
    await user.pad(1, Pad.A);
    await user.sees(SecondMenu, "Saved “Save 2”.");
    const [snow, grass] = await user.run(`Promise.all(["Save 1", "Save 2"].map(async (slot) => {
        const { picture } = await playground.game.thumbnails.readAsync(slot);
        const context = new OffscreenCanvas(320, 180).getContext("2d");
        context.drawImage(await createImageBitmap(new Blob([picture.bytes])), 0, 0);
        return [...context.getImageData(190, 170, 1, 1).data];
    }))`);
    expect(Math.min(...snow)).toBeGreaterThan(180);
    expect(grass[1] - grass[2]).toBeGreaterThan(60);

    await user.press("Backspace", "Escape");
    const [x] = await user.run(`${second}.position.asArray()`);
    await user.page.getByLabel("Two players").click();
    await user.until("playground.locals.length === 1");
    await user.page.getByLabel("Two players").click();
    await user.until(`Math.abs(${second}.position.x - ${x}) < 0.05`);
});

test("a gamepad alone gets from the title into the game", async () => {
    const user = await open();
    await user.pad(0, Pad.Down, Pad.Up, Pad.A);
    await user.sees("LobbyPanel", "Player 1");
    await user.pad(0, Pad.A);
    await user.until(canPlay);
    await user.run("pads[0].axes[1] = -1; nextFrames(5).then(() => (pads[0].axes[1] = 0))");
    expect((await user.place())[2]).toBeGreaterThan(2);
    const jump = `pads[0].buttons[${Pad.A}].pressed = true; nextFrames(2).then(() => ${pawn}.position.y)`;
    expect(await user.run(jump)).toBeGreaterThan(1.5);
    expect(await user.page.getByRole("link", { name: "Rollback range" }).getAttribute("href")).toBe("/range/");
});

test("Load and the ready check lead back to the title, and the help fits what the player has", async () => {
    const user = await open("?players=2");
    await user.choose("Load");
    await user.sees("SlotScreen", "No saves yet");
    await user.press("Escape");
    await user.choose("New game");
    await user.click("LobbyPanel", "Back");
    await user.begin("New game", ["Space", "Enter"]);
    const help = async () => (await user.frames(), user.page.locator(".help").last().textContent());
    // Only its plain spaces can break a line.
    expect((await help()).split(/[ \n]/)).toEqual(expect.arrayContaining(["Del\u00a0retry", "Y\u00a0retry"]));
    await user.run("pads.length = 0");
    expect(await help()).toMatch(/^Arrows.*Del\sretry$/);
});

test("a player in the camp gets none of the coins of the ruins that load for the other", async () => {
    const user = await open("?players=2");
    await user.begin("New game", ["Space", "Enter"]);
    await user.jumpTo(0, 102);
    await user.frames();
    expect(await user.run("playground.locals.map(({ purse }) => purse.coins)")).toEqual([0, 0]);
});

test("quitting to the title autosaves, the title buries nothing, and New game asks first", async () => {
    const user = await open();
    await user.begin();
    // The switch keeps the focus, and the game its keys.
    await user.page.locator("#delay").focus();
    await user.walk("ArrowUp", `${pawn}.position.z > 1`);
    await user.jumpTo(0, 13);
    await user.walk("KeyW", "playground.locals[0].purse.coins === 1");
    await user.choose("Quit to title");
    await user.choose("New game");
    await user.choose("Back");
    expect([await user.coins(), await user.page.locator("#delay").inputValue()]).toEqual([0, "0"]);
    await user.reload();
    await user.begin("Continue");
    expect([await user.coins(), (await user.run("playground.game.saves.listAsync()")).slots.length]).toEqual([1, 1]);
});

test("touch alone plays, saves and loads", async () => {
    const user = await open("", { width: 320, height: 568, hasTouch: true, isMobile: true });
    const { page } = user;
    const tap = async (screen, text) => page.touchscreen.tap(...((await user.find(screen, text)) as [number, number]));
    const device = await page.context().newCDPSession(page);
    const push = async (condition) => {
        await page.locator("#stick").waitFor();
        const { x, y, width } = (await page.locator("#stick").boundingBox())!;
        await device.send("Input.dispatchTouchEvent", {
            type: "touchStart",
            touchPoints: [{ x: x + width / 2, y: y + 5 }],
        });
        await user.until(condition);
        await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    };
    await page.getByRole("button", { name: "New game" }).tap();
    await tap("LobbyPanel", "Ready");
    await user.until(canPlay);
    await page.getByRole("button", { name: "Menu" }).tap();
    await tap(FirstMenu, "Save");
    await user.sees(FirstMenu, "Saved “Save 1”.");
    await tap(FirstMenu, "Close");
    await push("playground.locals[0].purse.coins > 0");
    await page.getByRole("button", { name: "Menu" }).tap();
    await tap(FirstMenu, "Save 1");
    await tap(FirstMenu, "Load");
    await user.until(`playground.locals[0].purse.coins === 0 && ${pawn}.position.z < 1`);
});

test("a failed download is shown for as long as it lasts", async () => {
    const user = await open();
    const { page } = user;
    const spoil = (route) => route.fulfill({ body: "Not what was asked for." });
    await user.begin();
    await page.route("**/ruins.glb", spoil);
    await user.jumpTo(0, 78);
    await page.getByRole("alert").getByText("Old Ruins").waitFor();
    await user.walk("KeyW", "playground.locals[0].player.isHeld");
    await user.walk("KeyS", `${pawn}.position.z < 80`);
    await page.unroute("**/ruins.glb");
    await page.getByRole("alert").getByText("Old Ruins").waitFor({ state: "detached" });
    expect(await user.run(`playground.game.world.isCellLoaded("Old Ruins")`)).toBe(true);

    await page.addInitScript(() => (window.fetch = async () => new Response("", { status: 503 })));
    await page.reload();
    await page.getByText("The physics engine did not load: /HavokPhysics.wasm did not download (503).").waitFor();
});

test("on the endless steppe the save stays flat, and a coin that was taken stays so", async () => {
    const user = await open();
    const sizeAfter = async (cells) => {
        const line = user.page.locator("#size", { hasText: new RegExp(`^${cells} cell`) });
        return Number((await line.textContent())!.match(/([\d.]+) KB/)![1]);
    };
    const coin = `playground.game.scene.meshes.find(({ name, parent }) => name === "coin" && parent.position.length() === 0)`;
    await user.begin();
    await user.jumpTo(6, -1.5);
    await user.use("Walk the endless steppe");
    await sizeAfter(1);
    await user.jumpTo(...((await user.run(`[${coin}.position.x, ${coin}.position.z]`)) as [number, number]));
    await user.until("playground.locals[0].purse.coins === 1");
    const sizes: number[] = [];
    for (let cells = 2; cells < 7; cells++) {
        await user.jumpTo(0, cells * 240);
        sizes.push(await sizeAfter(cells));
    }
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThan(0.15);
    await user.jumpTo(0, 0);
    expect(await user.run(`${coin}.isEnabled()`)).toBe(false);
});
