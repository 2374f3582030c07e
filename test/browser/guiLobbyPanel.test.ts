import { expect, test } from "@jest/globals";
import { Pad } from "./guiDriver.js";
import { Red, useGuiGame } from "./guiGame.js";

const start = useGuiGame();
const Screen = "LobbyPanel";
const readiness = "check.participants.map((id) => check.isParticipantReady(id))";

test("each local player readies by their own key, gamepad or button, and the panel goes when the check executes", async () => {
    const user = await start(
        "window.check = new ReadyCheck({ players: game.players }); window.panel = new LobbyPanel(game, check)",
        { layout: "beside" },
    );
    await user.sees(Screen, "0 of 2 ready");
    expect(await user.run("[p1.isMoveInputIgnored, p2.isMoveInputIgnored]")).toEqual([true, true]);
    await user.press("Enter");
    await user.sees(Screen, "1 of 2 ready");
    expect(await user.run(readiness)).toEqual([false, true]);
    await user.pad(1, Pad.B);
    await user.pad(0, Pad.A);
    expect(await user.run(readiness)).toEqual([true, false]);
    await user.click(Screen, "Ready: (A)");
    expect(await user.run("[check.hasExecuted, panel.isOpen, p1.isMoveInputIgnored]")).toEqual([true, false, false]);
    await user.frames();
    expect(await user.run("pixel(0.4, 0.5)")).toEqual(Red);

    await user.run("check.reset()");
    await user.sees(Screen, "0 of 2 ready");
    await user.run("check.dispose(); nextFrames(1)");
    expect(await user.run("[panel.isOpen, p1.isMoveInputIgnored, scene.layers.length]")).toEqual([false, false, 0]);
});

test("it shows the countdown, which a player can cancel", async () => {
    const user = await start(
        `window.check = new ReadyCheck({ players: game.players, countdownMs: 9_000_000 }); new LobbyPanel(game, check)`,
    );
    await user.press("Space");
    await user.sees(Screen, "Starting in 8");
    await user.press("Escape");
    await user.sees(Screen, "0 of 1 ready");
});

test("it says when more players are needed, and sums up a long list with the local player first", async () => {
    const user = await start(`window.check = new ReadyCheck({ minParticipants: 2 });
        check.registerParticipant("p1"); check.setReady("p1"); new LobbyPanel(game, check)`);
    await user.sees(Screen, "Waiting for more players");
    await user.run(`check.reset();
        for (let n = 0; n < 999; n++) check.registerParticipant("Guest " + n);
        check.registerParticipant("p1")`);
    await user.sees(Screen, "0 of 1000 ready");
    const texts = await user.texts(Screen);
    const names = texts.filter((text) => /^(p1|Guest)/.test(text));
    expect(names[0]).toBe("p1");
    expect(texts.at(-1)).toBe(`and ${1000 - names.length} more`);
});

test("it works on a bare scene, with the game's own words, colours and keys", async () => {
    const user = await start(`
        window.check = new ReadyCheck();
        ["a", "b"].forEach((id) => check.registerParticipant(id));
        const strings = { title: "#", notReady: "#", name: (id) => "#" + id, count: () => "#", readyButton: (key) => "#" + key };
        window.panel = new LobbyPanel(scene, check, {
            playerIds: ["b"], controls: [{ keys: { confirm: ["KeyR"] } }], theme: { backdrop: "#00ff00" }, strings,
        })`);
    await user.until(`String(pixel(0.01, 0.01)) === "0,255,0"`);
    expect(await user.texts(Screen)).toEqual(["#", "#", "#b", "#", "#R", "#a", "#"]);
    await user.press("Enter", "KeyR");
    expect(await user.run(readiness)).toEqual([false, true]);
    await user.run("scene.dispose()");
    expect(await user.run("panel.isOpen")).toBe(false);
});

test("on a client it readies through the server, and shows the others", async () => {
    const user = await start(`
        window.check = new ReadyCheck();
        const server = new NetServer({ checks: [check] });
        const [near, far] = CreateChannelPair({ latencyMs: 20 });
        server.accept("p1", far);
        check.registerParticipant("Remote");
        const copy = new ReadyCheck();
        await new NetClient(near, { checks: [copy] }).whenConnectedAsync();
        window.panel = new LobbyPanel(game, copy)`);
    await user.sees(Screen, "Remote");
    await user.click(Screen, "Ready: Space");
    await user.sees(Screen, "1 of 2 ready");
    await user.run(`check.setReady("Remote")`);
    await user.until("!panel.isOpen");
});

test("a menu that opens over it takes the keys that they share", async () => {
    const user = await start(`window.check = new ReadyCheck({ players: game.players }); new LobbyPanel(game, check);
        await nextFrames(1); window.menu = new SlotScreen(game); menu.open()`);
    await user.press("Enter");
    await user.sees("SlotScreen", "Saved");
    await user.pad(0, Pad.B);
    expect(await user.run(`[menu.isOpen, ${readiness}]`)).toEqual([false, [false]]);
    await user.press("Enter");
    expect(await user.run("check.hasExecuted")).toBe(true);
});

test("with onLeave, the back key cancels first and then leaves, and so does the Leave button", async () => {
    const user = await start(`window.check = new ReadyCheck({ players: game.players, minParticipants: 2 });
        window.leaves = 0;
        window.show = () => void (window.panel = new LobbyPanel(game, check, { onLeave: () => leaves++ }));
        show()`);
    const state = () => user.run("[leaves, panel.isOpen, p1.isMoveInputIgnored, check.readyCount]");
    await user.press("Space", "Escape");
    expect(await state()).toEqual([0, true, true, 0]);
    await user.press("Escape");
    expect(await state()).toEqual([1, false, false, 0]);
    await user.run("show()");
    await user.click(Screen, "Leave");
    expect(await state()).toEqual([2, false, false, 0]);
});

test("on a phone it shows who has dropped, has no Ready button without a server, and goes with the server's check", async () => {
    const user = await start(
        `window.check = new ReadyCheck();
        const server = new NetServer({ checks: [check], reconnectGraceMs: 600_000 });
        window.ends = {};
        window.connect = (id, copy) => {
            const [near, far] = CreateChannelPair();
            server.accept(id, (ends[id] = far));
            return new NetClient(near, { checks: [copy] }).whenConnectedAsync();
        };
        await connect("p1", (window.copy = new ReadyCheck()));
        await connect("Remote", new ReadyCheck());
        window.panel = new LobbyPanel(game, copy, { onLeave() {} })`,
        { context: { width: 350, height: 590, hasTouch: true } },
    );
    await user.run("ends.Remote.close()");
    await user.sees(Screen, "Waiting for a reconnection");
    await user.frames();
    expect(await user.run(`unreadable("${Screen}")`)).toEqual([]);
    expect((await user.texts(Screen)).slice(2)).toEqual(["p1", "Not ready", "Ready", "Remote", "Offline", "Leave"]);

    await user.run("ends.p1.close()");
    await user.sees(Screen, "Connection lost");
    expect(await user.texts(Screen)).not.toContain("Ready");
    await user.run(`connect("p1", copy)`);
    await user.page.touchscreen.tap(...(await user.find(Screen, "Ready")));
    await user.until("check.readyCount === 1");
    await user.run("check.dispose(); nextFrames(2)");
    expect(await user.run("[panel.isOpen, p1.isMoveInputIgnored]")).toEqual([false, false]);
});
