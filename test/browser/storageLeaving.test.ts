import { describe, expect, test } from "@jest/globals";
import { setTimeout } from "node:timers/promises";
import { browserNames, closeTab, launchChromium } from "./browsers/index.js";
import { call, openPage, openTab, server, useBrowser } from "./storageHarness.js";

declare const tab: any;

let games = 0;

describe.each(browserNames)("in %s", (name) => {
    const browser = useBrowser(name);

    /** Starts a game, runs `arrange` in its page with `length`, reloads, and starts the game again. */
    async function reloadAfter(arrange: (length: number) => unknown, length: number, isBeforeStart = false) {
        const options = { gameId: `game ${games++}` };
        const page = await openPage(browser);
        await (isBeforeStart && page.evaluate(arrange, length));
        await call(page, "start", options);
        await (isBeforeStart || page.evaluate(arrange, length));
        await page.reload();
        await call(page, "start", options);
        return page;
    }

    /** A tab that autosaves when it is hidden and on `pagehide`. As a tab closes, Firefox may stop one of the two. */
    async function openAutosavingTab(gameId: string) {
        const page = await openPage(browser);
        await call(page, "start", { gameId, saves: { autosave: { onLeave: true } } });
        return page;
    }

    const sizes = [10_000, 5_000_000];

    test.each(sizes.flatMap((length) => ["before", "after"].map((order) => [length, order] as const)))(
        "a save of %i bytes from a pagehide listener that was added %s the game's start is there after a reload",
        async (length, order) => {
            const arrange = (length) => addEventListener("pagehide", () => tab.save("a", 7, length), true);
            expect(await call(await reloadAfter(arrange, length, order === "before"), "load", "a")).toEqual([
                7,
                length,
            ]);
        },
    );

    // In WebKit they must fit `localStorage` together.
    test.each([10_000, name === "WebKit" ? 2_500_000 : 5_000_000])(
        "several saves of %i bytes and profile data, all in one pagehide, are all there",
        async (length) => {
            const page = await reloadAfter((length) => {
                addEventListener("pagehide", () => {
                    void tab.saves.writeProfileAsync("settings");
                    void tab.save("a", 1, length);
                    tab.play(2, length);
                    void tab.saves.autosaveAsync();
                });
            }, length);
            expect(await page.evaluate(async () => (await tab.saves.readProfileAsync()).data)).toBe("settings");
            expect(await call(page, "load", "a")).toEqual([1, length]);
            expect(await call(page, "load")).toEqual([2, length]);
        },
    );

    test.each(sizes)("a save of %i bytes that is still waiting when the page is left is there", async (length) => {
        const page = await reloadAfter((length) => {
            const { postMessage } = MessagePort.prototype;
            // Its slices never get their turn, as if the page were left in the middle of them.
            MessagePort.prototype.postMessage = function (...args: [unknown]) {
                return args[0] === 0 ? undefined : postMessage.apply(this, args);
            };
            void tab.save("a", 7, length);
        }, length);
        expect(await call(page, "load", "a")).toEqual([7, length]);
    });

    test("a save in pagehide that is too large for localStorage is there, or in WebKit is named as lost", async () => {
        const page = await reloadAfter(async (length) => {
            await tab.save("a", 1);
            addEventListener("pagehide", () => tab.save("a", 2, length));
        }, 6_000_000);
        const { issues } = await page.evaluate("tab.saves.loadLatestAsync()");
        expect([await page.evaluate("tab.state.gold"), issues.some(({ code }) => code === "loadedBackup")]).toEqual(
            name === "WebKit" ? [1, true] : [2, false],
        );
    });

    test.each(["beforeunload", "pagehide"])("a game that saves and is disposed in %s keeps that save", async (type) => {
        const arrange = `addEventListener("${type}", () => (tab.save("a", 7, 10000), tab.game.dispose()), true)`;
        expect(await call(await reloadAfter(arrange as any, 0, true), "load", "a")).toEqual([7, 10_000]);
    });

    test("a save in pagehide is there although the store is in the middle of a listing and a read", async () => {
        const page = await reloadAfter(async (length) => {
            const store = new tab.IndexedDbStore();
            await store.createAsync("busy", new Uint8Array(length));
            addEventListener("pagehide", () => {
                void store.listAsync("");
                void store.readAsync("busy");
                void tab.save("b", 7, length);
            });
        }, 1_000_000);
        expect(await call(page, "load", "b")).toEqual([7, 1_000_000]);
    });

    test.each([
        ["the idle tab closes first", async (played, idle) => (await closeTab(idle), closeTab(played))],
        ["the played tab closes first", async (played, idle) => (await closeTab(played), closeTab(idle))],
        [
            "the idle tab is reloaded first",
            async (played, idle) => (await idle.reload(), await closeTab(played), closeTab(idle)),
        ],
    ])("of two tabs that autosave as they are left, Continue takes the played one's when %s", async (_, leave) => {
        const gameId = `game ${games++}`;
        const played = await openAutosavingTab(gameId);
        await call(played, "save", "a", 0);
        const idle = await openAutosavingTab(gameId);
        expect(await call(idle, "load")).toEqual([0, 1]);
        await call(idle, "drawFrames", 2);
        await played.bringToFront();
        await played.evaluate(() => (tab.play(3), tab.drawFrames(20)));

        await leave(played, idle);
        expect(await call(await openTab(browser, gameId), "load")).toEqual([3, 1]);
    });

    test("a save on leaving is there after its tab is closed", async () => {
        // A closing tab gets only a moment, so whether a large save fits depends on the machine.
        const length = 10_000;
        const gameId = `game ${games++}`;
        const page = await openAutosavingTab(gameId);
        await call(page, "play", 7, length);
        await closeTab(page);
        expect(await call(await openTab(browser, gameId), "load")).toEqual([7, length]);
    });
});

test("a page that comes back from Chromium's back/forward cache has its save, and goes on saving", async () => {
    const browser = await launchChromium("cache");
    const page = await openTab(browser, `game ${games++}`);
    await page.evaluate(() => {
        addEventListener("pagehide", () => (tab.parting = tab.save("a", 7, 10_000)));
        addEventListener("pageshow", async ({ persisted }) => {
            const seen = [persisted, await tab.parting, await tab.load("a"), await tab.save("a", 8)];
            document.title = JSON.stringify([...seen, await tab.load("a")]);
        });
    });
    await page.goto(`${server.url}away`);
    // Playwright loses track of a page that comes from this cache.
    const session = await browser.newCDPSession(page);
    const run = async (expression) => (await session.send("Runtime.evaluate", { expression })).result.value;
    await run("history.back()");
    let title = "";
    for (const deadline = Date.now() + 60_000; !title && Date.now() < deadline; await setTimeout(50)) {
        title = await run("document.title").catch(() => "");
    }
    expect(JSON.parse(title)).toEqual([true, "success", [7, 10_000], "success", [8, 1]]);
});
