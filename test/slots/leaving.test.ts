// The rules of leaving a page, on a stand-in for one. That the writes survive is tested in Chromium.
import { afterEach, expect, test } from "@jest/globals";
import { getEventListeners } from "node:events";
import { runInNewContext } from "node:vm";
import { makeSave } from "../format/support.js";
import { settle } from "../support/scene.js";
import { until } from "../support/until.js";
import {
    codesOf,
    createLatePicture,
    createSlots,
    expectOk,
    merge,
    spoilBody,
    startGame,
    TestStore,
} from "./support.js";

const globals: any = globalThis;

function closePage() {
    delete globals.window;
    delete globals.document;
    delete globals.localStorage;
}

afterEach(closePage);

/** A game in a page of its own. */
async function openTab(store: TestStore, options = {}) {
    const window: any = new EventTarget();
    const document = Object.assign(new EventTarget(), { visibilityState: "visible" });
    const player = await startGame(store, options, () => Object.assign(globals, { window, document }));
    closePage();
    /** Sends an event, with `listener` as the game's own, and gives the keys that the store got before it ended. */
    const send = (type: string, listener = () => {}) => {
        store.calls = [];
        window.addEventListener(type, listener, { once: true });
        window.dispatchEvent(new Event(type));
        return store.calls.filter(({ method }) => method === "create").map(({ key }) => key);
    };
    return { ...player, window, document, send };
}

const quests = { scope: { groups: ["quests"] } };

test("in pagehide, waiting saves and the game's own reach the store at once, in order, and only once", async () => {
    const store = new TestStore();
    const { saves, state, send, load, slots } = await openTab(store);
    const calls = [saves.saveAsync("a"), saves.autosaveAsync(), saves.writeProfileAsync("settings")];
    const created = send("pagehide", () => {
        state.gold = 2;
        calls.push(saves.saveAsync("a"), saves.autosaveAsync());
    });
    expect(new Set(created).size).toBe(5);
    (await Promise.all(calls)).forEach(expectOk);
    send("pageshow");
    expect([await slots(), await load("a")]).toEqual([["Autosave 2", "a", "Autosave 1"], 2]);
    expect([(await saves.readProfileAsync()).data, (await store.contents()).length]).toEqual(["settings", 5]);
});

test("a save that the store already has is not written again in pagehide", async () => {
    const store = new TestStore();
    const { save, send } = await openTab(store);
    const gate = store.holdUp(({ method }) => method === "create");
    const saved = save("a", 1);
    await gate.reached;
    expect(send("pagehide")).toEqual([]);
    gate.release();
    await saved;
});

test("pagehide prunes nothing; after pageshow saves take their turn and prune again", async () => {
    const store = new TestStore();
    const { save, send } = await openTab(store, { saves: { backups: 0 } });
    send("pagehide");
    await save("a", 1);
    await save("a", 2);
    expect(await store.copiesOf("a")).toHaveLength(2);
    let saved;
    expect(send("pageshow", () => (saved = save("a", 3)))).toEqual([]);
    await saved;
    expect(await store.copiesOf("a")).toHaveLength(1);
});

test("a game that saves only in pagehide does not pile up copies", async () => {
    const store = new TestStore();
    for (let gold = 0; gold < 15; gold++) {
        const { game, saves, state, send } = await openTab(store);
        expectOk(await (gold === 0 ? game.startNewGameAsync() : saves.loadLatestAsync()));
        expect(state.gold++).toBe(gold);
        // The prune follows the load without holding it up.
        await until(async () => (await store.contents()).length <= 6);
        send("pagehide", () => saves.autosaveAsync());
        expectOk(await saves.flushAsync());
    }
    // Three slots with a backup each, and the last autosave, which nothing has pruned after.
    expect(await store.contents()).toHaveLength(7);
});

test("a delete that was called earlier does not take a save that pagehide wrote ahead of it", async () => {
    const { saves, save, send, load } = await openTab(new TestStore());
    await save("a", 1);
    const calls = [saves.deleteAsync("a"), save("a", 2)];
    send("pagehide");
    (await Promise.all(calls)).forEach(expectOk);
    expect(await load("a")).toBe(2);
});

test("a part save in pagehide is laid over the earlier copy when it is loaded or exported", async () => {
    const store = new TestStore();
    const tab = await openTab(store);
    await tab.save("a", 1);
    tab.send("pagehide", () => {
        tab.state.gold = 2;
        for (tab.quests.done of [6, 7]) {
            void tab.saves.saveAsync("a", quests);
        }
    });
    const next = await startGame(store);
    expect(expectOk(await next.saves.loadLatestAsync()).info.slot).toBe("a");
    expect([next.state.gold, next.quests.done]).toEqual([1, 7]);

    const elsewhere = await startGame(new TestStore());
    expectOk(await elsewhere.saves.importAsync("b", (await next.saves.exportAsync("a")).bytes));
    expect([await elsewhere.load("b"), elsewhere.quests.done]).toEqual([1, 7]);
});

test("pruning spares the copy under a part save of pagehide for as long as that is a backup", async () => {
    const store = new TestStore();
    const tab = await openTab(store);
    await tab.save("a", 1);
    tab.quests.done = 7;
    tab.send("pagehide", () => tab.saves.saveAsync("a", quests));
    const next = await startGame(store);
    await next.save("a", 2);
    await store.change("a", -1, spoilBody);
    expect([await next.load("a"), next.quests.done]).toEqual([1, 7]);
    await next.save("a", 3);
    await next.save("a", 4);
    expect(await store.copiesOf("a")).toHaveLength(2);
});

test.each(["autosaveAsync", "checkpointAsync"])(
    "a stale tab's %s in pagehide neither buries the other tab's progress nor stops its autosaves",
    async (call) => {
        const store = new TestStore();
        await (await startGame(store)).save("a", 1);
        const [stale, active] = [await openTab(store), await startGame(store)];
        (await Promise.all([stale, active].map(({ saves }) => saves.loadLatestAsync()))).forEach(expectOk);
        await stale.saves.writeProfileAsync("settings");
        active.state.gold = 50;
        active.play(1);
        expectOk(await active.saves[call]());
        expect(stale.send("pagehide", () => stale.saves[call]())).toHaveLength(1);

        const next = await startGame(store);
        expectOk(await next.saves.loadLatestAsync());
        expect(next.state.gold).toBe(50);
        expectOk(await active.saves.autosaveAsync());
    },
);

test("the parting autosave of the tab that was played is the newest, and makes another tab stale", async () => {
    const store = new TestStore();
    const played = await openTab(store);
    await played.save("a", 1);
    const other = await startGame(store);
    played.send("pagehide", () => played.saves.autosaveAsync());
    expect(await other.slots()).toEqual(["Autosave 1", "a"]);
    expect((await other.saves.autosaveAsync()).status).toBe("conflict");
});

test("a tab that knows of a conflict stores its autosave in pagehide, and says so", async () => {
    const store = new TestStore();
    const stale = await openTab(store);
    await stale.save("b", 0);
    await (await startGame(store)).save("a", 1);
    await stale.slots();
    let result;
    expect(stale.send("pagehide", () => (result = stale.saves.autosaveAsync()))).toHaveLength(1);
    expect(codesOf(await result)).toEqual(["conflict"]);
});

test("a stale tab's manual save in pagehide goes through, above the other tab's copies", async () => {
    const store = new TestStore();
    const [stale, active] = [await openTab(store), await startGame(store)];
    for (const gold of [1, 2, 3]) {
        await active.save("a", gold);
    }
    stale.send("pagehide", () => stale.save("a", 9));
    expect(await active.load("a")).toBe(9);
});

test.each(["visibilitychange", "pagehide"])(
    "on %s, saves stop waiting for their pictures, later ones too",
    async (type) => {
        const [window, document] = [
            new EventTarget(),
            Object.assign(new EventTarget(), { visibilityState: "visible" }),
        ];
        Object.assign(globals, { window, document });
        const slots = createSlots(new TestStore());
        const write = () =>
            slots.writeAsync({ slot: "a", save: makeSave(1), picture: createLatePicture(), onSlot() {} });
        const waiting = write();
        await settle();
        document.visibilityState = "hidden";
        (type === "pagehide" ? window : document).dispatchEvent(new Event(type));
        for (const result of [await waiting, await write()]) {
            expect([result.status, codesOf(result)]).toEqual(["success", ["thumbnailSkipped"]]);
        }
    },
);

/** Autosaves of gold 1, 2 and 3, and then the game at gold 4 with a listener that autosaves when the page is hidden. */
async function openPlayedTab() {
    const store = new TestStore();
    const tab = await openTab(store);
    for (tab.state.gold of [1, 2, 3]) {
        expectOk(await tab.saves.autosaveAsync());
    }
    tab.state.gold = 4;
    Object.assign(globals, { window: tab.window, document: tab.document });
    const results: Promise<any>[] = [];
    const autosave = () => void results.push(tab.saves.autosaveAsync());
    tab.document.addEventListener("visibilitychange", () => tab.document.visibilityState === "hidden" && autosave());
    const show = (visibilityState) =>
        Object.assign(tab.document, { visibilityState }).dispatchEvent(new Event("visibilitychange"));
    const fire = {
        hide: () => show("hidden"),
        show: () => show("visible"),
        leave: () => tab.send("pagehide", autosave),
        wait: () => Promise.all(results),
    };
    /** The gold of each slot, and how many copies are stored. */
    const outcome = async () => {
        (await Promise.all(results)).forEach(expectOk);
        closePage();
        const copies = (await store.contents()).length;
        const next = await startGame(store);
        const golds: number[] = [];
        for (const slot of await next.slots()) {
            golds.push(await next.load(slot));
        }
        return [golds, copies];
    };
    return { ...tab, store, fire, outcome };
}

test.each(["leave hide", "hide leave", "hide wait leave"])("leaving a page makes one autosave: %s", async (events) => {
    const { fire, outcome } = await openPlayedTab();
    for (const event of events.split(" ")) {
        await (event === "wait" ? fire.wait() : void fire[event]());
    }
    expect(await outcome()).toEqual([[4, 3, 2], 4]);
});

test("what changes between the two events of leaving is saved, in the same slot", async () => {
    const { fire, state, outcome } = await openPlayedTab();
    fire.hide();
    await fire.wait();
    state.gold = 5;
    fire.leave();
    expect(await outcome()).toEqual([[5, 3, 2], 5]);
});

test("a page that is shown again makes another autosave when it is next hidden", async () => {
    const { fire, state, outcome } = await openPlayedTab();
    fire.hide();
    fire.show();
    state.gold = 5;
    fire.hide();
    expect((await outcome())[0]).toEqual([5, 4, 3]);
});

test("an autosave that the browser stops before the store has it is made again at the next event", async () => {
    const { fire, store } = await openPlayedTab();
    // Firefox stops a closing tab's script as a time limit does here: no `catch` or `finally` runs.
    store.intercept = () => {
        for (;;);
    };
    expect(() => runInNewContext("leave()", fire, { timeout: 500 })).toThrow("timed out");
    store.intercept = (_, proceed) => proceed();
    fire.hide();
    closePage();
    const { saves, state } = await startGame(store);
    expectOk(await saves.loadLatestAsync());
    expect(state.gold).toBe(4);
});

test("an autosave that failed as the page was hidden is made again as it is left", async () => {
    const { fire, saves, outcome, store } = await openPlayedTab();
    store.intercept = ({ method }, proceed) => (method === "create" ? Promise.reject(new Error("no")) : proceed());
    globals.document.visibilityState = "hidden";
    expect((await saves.autosaveAsync()).status).toBe("storageFailed");
    store.intercept = (_, proceed) => proceed();
    fire.leave();
    expect(await outcome()).toEqual([[4, 3, 2], 4]);
});

test.each(["idle played", "played idle"])("an idle tab does not bury the played one's progress: %s", async (order) => {
    const store = new TestStore();
    const played = await openTab(store);
    await played.save("a", 0);
    const idle = await openTab(store);
    expectOk(await idle.saves.loadLatestAsync());
    played.play(3);
    played.state.gold = 3;
    for (const { send, saves } of order.split(" ").map((name) => ({ idle, played })[name]!)) {
        send("pagehide", () => saves.autosaveAsync());
    }
    const next = await startGame(store);
    expect([codesOf(await next.saves.loadLatestAsync()), next.state.gold]).toEqual([["conflictKept"], 3]);
});

test("no listener stays on the page after dispose", async () => {
    const { game, window, document } = await openTab(new TestStore());
    const count = () =>
        [getEventListeners(window, "pagehide"), getEventListeners(window, "pageshow")]
            .concat([getEventListeners(document, "visibilitychange")])
            .map(({ length }) => length);
    expect(count()).toEqual([1, 1, 1]);
    game.dispose();
    expect(count()).toEqual([0, 0, 0]);
});

/** A page that stays the global one, whose events set `window.event` as a browser's do, and that autosaves on leaving. */
async function openLivePage(store: TestStore, items: object = {}) {
    const window: any = new EventTarget();
    const document = Object.assign(new EventTarget(), { visibilityState: "visible" });
    const localStorage = Object.setPrototypeOf(items, {
        getItem: (name) => items[name] ?? null,
        setItem: (name, value) => (items[name] = value),
        removeItem: (name) => delete items[name],
    });
    const options = { saves: { autosave: { onLeave: true } } };
    const tab = await startGame(store, options, () => Object.assign(globals, { window, document, localStorage }));
    const started = expectOk(await tab.game.continueAsync());
    await tab.slots();
    /** Gives how many writes the store got before the event ended. */
    const send = (type: string) => {
        store.calls = [];
        document.visibilityState = type === "visibilitychange" ? "hidden" : document.visibilityState;
        (["visibilitychange", "freeze"].includes(type) ? document : window).dispatchEvent(
            (window.event = new Event(type)),
        );
        window.event = undefined;
        return store.calls.filter(({ method }) => method === "create").length;
    };
    return { ...tab, started, send };
}

test.each(["beforeunload", "visibilitychange"])(
    "the store has the autosave by the end of %s, and it is pruned if the page runs on",
    async (type) => {
        const store = new TestStore();
        const { saves, state, send } = await openLivePage(store);
        for (state.gold = 0; state.gold < 6; state.gold++) {
            expectOk(await saves.autosaveAsync());
        }
        expect(send(type)).toBe(1);
        expectOk(await saves.flushAsync());
        expect([(await store.contents()).length, (await openLivePage(store)).state.gold]).toEqual([6, 6]);
    },
);

test("a save that a hidden page begins is in the store by the end of freeze", async () => {
    const { saves, send } = await openLivePage(new TestStore());
    send("visibilitychange");
    const saved = saves.saveAsync("a");
    expect(send("freeze")).toBe(1);
    expectOk(await saved);
});

test("the three events of leaving make one autosave, although frames are drawn between them", async () => {
    const { play, send, slots } = await openLivePage(new TestStore());
    const writes = ["beforeunload", "pagehide", "visibilitychange"].map((type) => (play(2), send(type)));
    expect([writes, await slots()]).toEqual([[1, 0, 0], ["Autosave 1"]]);
});

test("the autosave of a hidden page meets the conflict with a tab that has saved meanwhile", async () => {
    const store = new TestStore();
    const other = await startGame(store);
    const { saves, send } = await openLivePage(store);
    await saves.listAsync();
    await other.save("a", 1);
    send("visibilitychange");
    expect((await saves.flushAsync()).status).toBe("conflict");
});

test.each(["capture", "store"])(
    "the next Continue names, once, a parting save that was cut off in the %s",
    async (where) => {
        const [store, items] = [new TestStore(), {}];
        const { saves, state, send } = await openLivePage(store, items);
        let isClosing = false;
        const stop = () => {
            while (isClosing);
        };
        saves.register({ id: "slow", save: () => (where === "capture" && stop(), 0), load() {} });
        state.gold = 1;
        expectOk(await saves.autosaveAsync());
        state.gold = 2;
        isClosing = true;
        store.intercept = (_, proceed) => (stop(), proceed());
        expect(() => runInNewContext("send('pagehide')", { send }, { timeout: 500 })).toThrow("timed out");
        isClosing = false;
        // What the stopped page would still do here never happens in a browser.
        const [left, leftItems] = [new TestStore(), { ...items }];
        await merge(store, left);

        const next = await openLivePage(left, leftItems);
        expect([next.state.gold, codesOf(next.started)]).toEqual([1, expect.arrayContaining(["saveFailed"])]);
        expect(codesOf((await openLivePage(left, leftItems)).started)).not.toContain("saveFailed");
    },
);

test("a parting save that reached the store is not named, although its page never heard so and its slot is deleted", async () => {
    const [store, items] = [new TestStore(), {}];
    (await openLivePage(store, items)).send("pagehide");
    const leftItems = { ...items };
    expect(Object.keys(leftItems)).toHaveLength(1);
    const next = await openLivePage(store, leftItems);
    expectOk(await next.saves.deleteAsync("Autosave 1"));
    expect([codesOf(next.started), codesOf(await next.game.continueAsync()), Object.keys(leftItems)]).toEqual([
        [],
        [],
        [],
    ]);
});

test.each([
    ["loaded at each visit", true, 3],
    ["never loaded", false, 4],
])("a named slot and profile data that are saved only in pagehide, and %s, are pruned", async (_, isLoaded, most) => {
    const store = new TestStore();
    for (let visit = 1; visit <= 9; visit++) {
        const { saves, state, send, load, slots } = await openTab(store);
        await (isLoaded ? load("a") : slots());
        await until(
            async () => (await store.copiesOf("a")).length < most && (await store.copiesOf("profile")).length < 4,
        );
        state.gold = visit;
        send("pagehide", () => (saves.saveAsync("a"), saves.writeProfileAsync(visit)));
        expectOk(await saves.flushAsync());
    }
    expect(await (await startGame(store)).load("a")).toBe(9);
});
