import { expect, test } from "@jest/globals";
import { Blue, Red, useGuiGame } from "./guiGame.js";

const start = useGuiGame();
const Screen = "LoadingOverlay";
const Panel = [0x14, 0x1b, 0x2d];

/** Saves the players in the far cell of the first map, and leaves them at home in `map`, with that cell slow to load. */
const savedFarAway = (map, options = {}) => `
    const moveTo = (x) => [...game.players].forEach((player) => player.teleport(new Vector3(x, 0, 0)));
    moveTo(1000);
    while (!game.world.isCellLoaded("far") || p1.isHeld) await nextFrames(1);
    await game.saves.saveAsync("Far");
    moveTo(0);
    await game.startNewGameAsync({ map: "${map}" });
    gates.cell.shut();
    window.overlay = new LoadingOverlay(game, ${JSON.stringify(options)});
    window.log = [];
    engine.onEndFrameObservable.add(() => log.push({
        isVisible: overlay.isVisible, progress: overlay.progress, isReady: game.world.isReady,
        isHeld: p1.isHeld, hasNotice: textsOf("HeldNotice p1").length > 0,
    }))`;

test("it covers every viewport while a load opens a map, and stays until the world is ready", async () => {
    const user = await start(`${savedFarAway("second")}; gates.map.shut()`, { layout: "beside" });
    expect(await user.run("overlay.isVisible")).toBe(false);
    await user.run(`void game.saves.loadAsync("Far")`);
    await user.sees(Screen, "Opening the map");
    await user.until(`String([pixel(0.01, 0.01), pixel(0.99, 0.99)]) === "${[Panel, Panel]}"`);
    await user.run("gates.map.open()");
    await user.sees(Screen, "Waiting for the world");
    await user.frames(40);
    await user.run("gates.cell.open()");
    await user.until("!overlay.isVisible");
    await user.frames();
    expect(await user.run("[pixel(0.01, 0.01), pixel(0.99, 0.99)]")).toEqual([Red, Blue]);

    const log = await user.run("log");
    const shown = log.filter(({ isVisible }) => isVisible);
    const bar = shown.map(({ progress }) => progress);
    expect(bar).toEqual(bar.toSorted((a, b) => a - b));
    expect(bar[0]).toBeLessThan(0.85);
    expect(Math.min(...shown.filter(({ isHeld }) => isHeld).map(({ progress }) => progress))).toBeCloseTo(0.85);
    expect(log.filter(({ isHeld, isVisible }) => isHeld && !isVisible)).toEqual([]);
    expect(log.filter(({ hasNotice }) => hasNotice)).toEqual([]);
});

test("worldShare sets the part of the bar that waits for the world", async () => {
    const user = await start(`${savedFarAway("second", { worldShare: 0.5 })}; await game.saves.loadAsync("Far")`);
    expect(await user.run("overlay.progress")).toBe(0.5);
});

test("without waitForWorld it goes when the load has finished, and the corner notice takes over", async () => {
    const user = await start(
        `${savedFarAway("second", { waitForWorld: false })}; gates.map.shut(); game.saves.loadAsync("Far")`,
    );
    await user.sees(Screen, "Opening the map");
    await user.run("gates.map.open()");
    await user.sees("HeldNotice p1", "Loading…");
    expect(await user.run("[overlay.isVisible, game.world.isReady]")).toEqual([false, false]);
});

test("after a load that keeps the map there is no cover, and a held player sees a notice once the delay has passed", async () => {
    const user = await start(`${savedFarAway("first", { heldDelayMs: 160 })};
        await game.saves.loadAsync("Far")`);
    await user.sees("HeldNotice p1", "Loading…");
    await user.run("gates.cell.open()");
    await user.until("log.at(-1).isReady && !log.at(-1).hasNotice");
    const log = await user.run("log");
    expect(log.some(({ isVisible }) => isVisible)).toBe(false);
    expect(log.findIndex(({ hasNotice }) => hasNotice) - log.findIndex(({ isHeld }) => isHeld)).toBe(160 / 16);
});

test('with cover "allLoads" a load that keeps the map is covered too', async () => {
    const user = await start(`${savedFarAway("first", { cover: "allLoads" })}; await game.saves.loadAsync("Far")`);
    await user.sees(Screen, "Waiting for the world");
    await user.run("gates.cell.open()");
    await user.until("!overlay.isVisible && game.world.isReady");
});

test("a player who is held for streaming sees the notice", async () => {
    const user = await start(
        `new LoadingOverlay(game, { heldDelayMs: 0 }); p1.hold({ reason: "streaming", untilGround: false })`,
    );
    await user.sees("HeldNotice p1", "Loading…");
});

test("the notice is in the held player's corner only, and only for the reasons named", async () => {
    const user = await start(
        `new LoadingOverlay(game, { heldDelayMs: 0, heldReasons: ["lift"], strings: { held: "Warten" } });
        p1.hold({ reason: "lift", untilGround: false });
        p2.hold({ reason: "cutscene", untilGround: false })`,
        { layout: "stacked" },
    );
    const [x, y] = await user.find("HeldNotice p1", "Warten");
    expect(x).toBeGreaterThan(500);
    expect(y).toBeGreaterThan(160);
    expect(y).toBeLessThan(210);
    expect(await user.texts("HeldNotice p2")).toEqual([]);
});

test("showWhileHeld false shows no notice", async () => {
    const user = await start(
        `${savedFarAway("first", { showWhileHeld: false, heldDelayMs: 0 })}; await game.saves.loadAsync("Far")`,
    );
    await user.frames(5);
    expect(await user.run("log.at(-1)")).toMatchObject({ isHeld: true, hasNotice: false, isVisible: false });
});

test("it covers travel and new games in the game's own words and colours, also into a map's own scene", async () => {
    const user = await start(`window.overlay = new LoadingOverlay(game, {
        theme: { panel: "#00ff00" }, strings: { title: "Laden", openingMap: "Karte" } })`);
    for (const call of [`world.travelAsync("own")`, `world.travelAsync("own")`, `startNewGameAsync({ map: "own" })`]) {
        await user.run(`gates.map.shut(); void game.${call}`);
        await user.until(`String(pixel(0.01, 0.01)) === "0,255,0"`);
        expect(await user.texts(Screen)).toEqual(["Laden", "Karte"]);
        await user.run("gates.map.open()");
        await user.until(`!overlay.isVisible && String(pixel(0.01, 0.01)) === "${Red}"`);
    }
});

test("it goes when a load or a map fails, and with its game", async () => {
    const user = await start(
        `window.overlay = new LoadingOverlay(game, { cover: "allLoads" }); await game.saves.loadAsync("None")`,
    );
    expect(await user.run("overlay.isVisible")).toBe(false);
    await user.run(
        `gates.map.passed = new Promise((_, reject) => (window.fail = reject)); void game.world.travelAsync("second")`,
    );
    await user.until("overlay.isVisible");
    await user.run(`fail(new Error("No such file"))`);
    await user.until("!overlay.isVisible");
    await user.run(`gates.map.shut(); void game.world.travelAsync("second")`);
    await user.until("overlay.isVisible");
    await user.run("game.dispose()");
    expect(await user.run("[overlay.isVisible, scene.layers.length]")).toEqual([false, 0]);
});

test("on a client it stays up while the server has the player stopped", async () => {
    const user = await start(`
        const host = new Continuity(new Scene(engine), { gameId: "host", store: new MemoryStore() });
        const [near, far] = CreateChannelPair();
        new NetServer({ game: host }).accept("p1", far);
        await new NetClient(near, { game }).whenConnectedAsync();
        window.remote = host.players.get("p1");
        remote.pawn = furnish(host.scene, "one")[0].pawn;
        window.overlay = new LoadingOverlay(game);
        remote.hold({ untilGround: false })`);
    await user.sees(Screen, "Waiting for the world");
    await user.run("remote.release()");
    await user.until("!overlay.isVisible");
});

test("a load that fails while another is being read brings no cover", async () => {
    const user = await start(`
        await game.saves.saveAsync("Here");
        window.overlay = new LoadingOverlay(game);
        gates.map.shut();
        const read = store.readAsync.bind(store);
        store.readAsync = async (...args) => (await gates.map.passed, read(...args));
        game.saves.loadAsync("Here");
        await game.saves.retryAsync()`);
    expect(await user.run("[overlay.isVisible, game.world.isReady]")).toEqual([false, false]);
});

test("a corner notice shows while a save is written, is in no picture, and says when one has failed", async () => {
    const user = await start(`window.overlay = new LoadingOverlay(game);
        const create = store.createAsync.bind(store);
        store.createAsync = (...args) => gates.cell.passed.then(() => create(...args))`);
    const notice = () => user.texts("SavingNotice");
    expect(await notice()).toEqual([]);
    await user.run(`gates.cell.shut(); window.saved = game.saves.saveAsync("Slow"); nextFrames(60)`);
    expect(await notice()).toEqual(["Saving…"]);
    expect(await user.run("pixel(0.958, 0.079)")).toEqual(Panel);
    await user.run(`window.menu = new SlotScreen(game); menu.open(); nextFrames(2)`);
    expect(await notice()).toEqual([]);
    await user.run(`menu.close(); nextFrames(2)`);
    expect(await notice()).toEqual(["Saving…"]);
    await user.run(`window.saved = game.saves.saveAsync("Second"); gates.cell.open(); saved`);
    expect(await user.run(`pictureColors("Second")`)).toEqual([Red, Red]);
    await user.until(`textsOf("SavingNotice").length === 0`);

    await user.run(`store.createAsync = () => Promise.reject(new Error("gone")); game.saves.autosaveAsync()`);
    await user.sees("SavingNotice", "Not saved");
    await user.run(`store.createAsync = Object.getPrototypeOf(store).createAsync; game.saves.autosaveAsync()`);
    await user.frames();
    expect(await notice()).not.toContain("Not saved");
    await user.run(
        `overlay.dispose(); new LoadingOverlay(game, { showWhileSaving: false }); game.saves.autosaveAsync()`,
    );
    await user.frames();
    expect(await notice()).toEqual([]);
});
