// Two tabs that both draw frames, of which the player uses one.
import { afterEach, expect, test } from "@jest/globals";
import { codesOf, expectOk, startGame, TestStore } from "./support.js";

const globals: any = globalThis;

function closePage() {
    delete globals.window;
    delete globals.document;
}

afterEach(closePage);

async function openTab(store, navigator = {}) {
    const window = Object.assign(new EventTarget(), { navigator });
    const document = Object.assign(new EventTarget(), { visibilityState: "visible" });
    const options = { saves: { autosave: { onLeave: true } } };
    const tab = await startGame(store, options, () => Object.assign(globals, { window, document }));
    closePage();
    const send = (type, fields = {}) => window.dispatchEvent(Object.assign(new Event(type), fields));
    return {
        ...tab,
        send,
        takeCoins(count) {
            tab.play(5);
            send("keydown", { key: "w" });
            tab.play(5);
            tab.state.gold += count;
        },
        async close() {
            send("keydown", { key: "w", ctrlKey: true });
            send("keydown", { key: "F5" });
            send("pagehide");
            await tab.saves.flushAsync();
            tab.game.dispose();
        },
    };
}

async function openAndContinue(store, navigator = {}) {
    const tab = await openTab(store, navigator);
    tab.send("pointerdown");
    return { ...tab, loaded: expectOk(await tab.saves.loadLatestAsync()) };
}

/** A has saved, and B has continued from that. */
async function openTwoTabs(navigator = {}) {
    const store = new TestStore();
    const a = await openTab(store);
    expectOk(await a.game.startNewGameAsync());
    a.takeCoins(0);
    await a.save("a", 0);
    return { store, a, b: await openAndContinue(store, navigator) };
}

test.each(["B, then A", "A, then B", "B reloads first"])("Continue has the played tab's coins: %s", async (order) => {
    const { store, a, b } = await openTwoTabs();
    b.play(50);
    a.takeCoins(3);
    if (order === "B reloads first") {
        await b.close();
        const again = await openAndContinue(store);
        again.play(50);
        await a.close();
        await again.close();
    } else {
        for (const tab of order === "B, then A" ? [b, a] : [a, b]) {
            await tab.close();
        }
    }
    const { state, loaded } = await openAndContinue(store);
    expect([state.gold, codesOf(loaded)]).toEqual([3, ["conflictKept"]]);
});

test("the first tab, left open while the second is played, does not take Continue", async () => {
    const { store, a, b } = await openTwoTabs();
    a.play(50);
    b.takeCoins(3);
    await b.close();
    await a.close();
    expect((await openAndContinue(store)).state.gold).toBe(3);
});

test.each([
    ["a stick that moves counts as play", (pad) => (pad.axes[1] = 1), 9],
    ["a button counts as play", (pad) => (pad.buttons[0].value = 1), 9],
    ["lying idle with a drifting stick does not count as play", (pad) => (pad.axes[1] = 0.05), 3],
])("of a gamepad, %s", async (_, use, gold) => {
    const pad = { axes: [-1, 0], buttons: [{ value: 0 }] };
    const { store, a, b } = await openTwoTabs({ getGamepads: () => [null, pad] });
    a.takeCoins(3);
    b.play(50);
    use(pad);
    b.play(1);
    b.state.gold = 9;
    await b.close();
    await a.close();
    expect((await openAndContinue(store)).state.gold).toBe(gold);
});

test("between two tabs that nobody has touched, play time decides", async () => {
    const { store, a, b } = await openTwoTabs();
    a.play(10);
    b.play(50);
    b.state.gold = 9;
    await b.close();
    await a.close();
    expect((await openAndContinue(store)).state.gold).toBe(9);
});
