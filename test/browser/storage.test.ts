import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { contract } from "../storage/contract.js";
import { call, launchProfile, openPage, openTab, server } from "./storageHarness.js";

declare const tab: any;

describe("in one browser", () => {
    let browser;
    beforeAll(async () => {
        browser = await launchProfile("main");
        await browser.pages()[0].goto(server.url);
    });
    afterAll(() => browser.close());

    test.each(Object.keys(contract))("an IndexedDbStore %s", async (name) => {
        const [page] = browser.pages();
        const seen = await page.evaluate((name) => tab.contract[name].run(new tab.IndexedDbStore(name)), name);
        expect(seen).toEqual(contract[name].gives);
    });

    test("the default store is IndexedDB, in small records, and asks for persistent storage once", async () => {
        const page = await openTab(browser, "default", () => {
            const seen = ((window as any).seen = { asked: 0, largest: 0 });
            const { put } = IDBObjectStore.prototype;
            navigator.storage.persist = async () => !++seen.asked;
            IDBObjectStore.prototype.put = function (value, key) {
                seen.largest = Math.max(seen.largest, value.buffer.byteLength);
                return put.call(this, value, key);
            };
        });
        await call(page, "save", "a", 1);
        await call(page, "save", "a", 2, 200_000);
        expect(await page.evaluate("[seen, tab.issues]")).toEqual([{ asked: 1, largest: 60_000 }, []]);
        expect(await call(await openTab(browser, "default"), "load", "a")).toEqual([2, 200_000]);
    });

    test.each([
        [
            "is forbidden",
            () => {
                indexedDB.open = () => {
                    throw new DOMException("Access is denied.", "SecurityError");
                };
            },
        ],
        [
            "fails to open",
            () => {
                const open = indexedDB.open.bind(indexedDB);
                open("too new", 2);
                indexedDB.open = () => open("too new", 1);
            },
        ],
    ])("where IndexedDB %s a save is storageFailed", async (_, breakIndexedDb) => {
        const page = await openTab(browser, "blocked", breakIndexedDb);
        expect([await call(page, "save", "a", 1), await call(page, "load")]).toEqual([
            "storageFailed",
            "storageFailed",
        ]);
    });

    const trackConnections = () => {
        const connections = ((window as any).connections = new Set());
        const { transaction } = IDBDatabase.prototype;
        IDBDatabase.prototype.transaction = function (...args) {
            const begun = transaction.apply(this, args);
            connections.add(this);
            return begun;
        };
    };

    test("a connection that is closed under the game opens again", async () => {
        const page = await openTab(browser, "closed", trackConnections);
        const close = () => page.evaluate("connections.forEach((connection) => connection.close())");
        await close();
        expect(await call(page, "save", "a", 1)).toBe("success");
        await close();
        expect([await call(page, "load", "a"), await page.evaluate("connections.size")]).toEqual([[1, 1], 3]);
    });

    test("the game goes on saving after another tab deletes the database, and after site data is cleared", async () => {
        const page = await openTab(browser, "cleared");
        await call(page, "save", "a", 1);
        const other = await openPage(browser);
        await other.evaluate(
            () => new Promise((done) => (indexedDB.deleteDatabase("babylon-continuity").onsuccess = done)),
        );
        expect([await call(page, "load", "a"), await call(page, "save", "a", 2)]).toEqual(["notFound", "success"]);

        const session = await browser.newCDPSession(page);
        await session.send("Storage.clearDataForOrigin", {
            origin: new URL(server.url).origin,
            storageTypes: "indexeddb",
        });
        expect([await call(page, "save", "a", 3), await call(page, "load", "a")]).toEqual(["success", [3, 1]]);
    });

    test("disposing the game closes its database, once the waiting save has landed", async () => {
        const page = await openTab(browser, "disposed", trackConnections);
        const saved = await page.evaluate(() => Promise.all([tab.save("a", 1, 500_000), tab.game.dispose()]));
        expect(saved[0]).toBe("success");
        await expect(page.evaluate("[...connections][0].transaction('lengths')")).rejects.toThrow("closing");
        expect(await call(await openTab(browser, "disposed"), "load", "a")).toEqual([1, 500_000]);
    });

    test("a stale tab cannot bury the other's progress, while it runs or as it closes", async () => {
        const [stale, active] = [await openTab(browser, "tabs"), await openTab(browser, "tabs")];
        const closing = await openTab(browser, "tabs");
        await active.evaluate(() => (tab.play(50), tab.saves.autosaveAsync()));
        await stale.evaluate(() => (tab.play(1), tab.saves.autosaveAsync()));
        expect(await stale.evaluate("tab.issues")).toEqual(["conflict"]);
        await closing.evaluate(() => addEventListener("pagehide", () => (tab.play(2), tab.saves.autosaveAsync())));
        await closing.reload();
        expect(await call(await openTab(browser, "tabs"), "load")).toEqual([50, 1]);
        expect(await active.evaluate(async () => (await tab.saves.autosaveAsync()).status)).toBe("success");
    });
});

test("an exported file imports into a clean browser profile", async () => {
    const home = await launchProfile("home");
    const page = await openTab(home, "game");
    await call(page, "save", "a", 7, 20_000);
    const file = await page.evaluate(async () => [...(await tab.saves.exportAsync("a")).bytes]);
    await home.close();

    const clean = await launchProfile("clean");
    const other = await openTab(clean, "game");
    expect(await call(other, "load")).toBe("notFound");
    await other.evaluate((file) => tab.saves.importAsync("b", Uint8Array.from(file)), file);
    expect(await call(other, "load")).toEqual([7, 20_000]);
    await clean.close();
});

test("a real quota gives storageFull, and the earlier save stays", async () => {
    const browser = await launchProfile("quota");
    const page = await openPage(browser);
    const session = await browser.newCDPSession(page);
    await session.send("Storage.overrideQuotaForOrigin", { origin: new URL(server.url).origin, quotaSize: 2_000_000 });
    await call(page, "start");
    expect(await call(page, "save", "a", 1, 10_000)).toBe("success");
    expect(await call(page, "save", "a", 2, 5_000_000)).toBe("storageFull");
    expect([await call(page, "load", "a"), await page.evaluate("tab.issues")]).toEqual([[1, 10_000], []]);
    await session.send("Storage.overrideQuotaForOrigin", { origin: new URL(server.url).origin });
    expect(await call(page, "save", "a", 3, 10_000)).toBe("success");
    await browser.close();
});

test("Chromium killed mid-save loses no acknowledged save, and tears none", async () => {
    let acknowledged = 0;
    for (const killAfterMs of [15, 60, undefined]) {
        const browser = await launchProfile("killed");
        const page = await openPage(browser);
        await call(page, "start", { saves: { backups: 0 } });
        if (acknowledged > 0) {
            const [gold, length] = await call(page, "load", "a");
            // An acknowledgement may have been on its way out of the browser.
            expect([gold >= acknowledged, length, await page.evaluate("tab.issues")]).toEqual([true, 2_000_000, []]);
        }
        if (killAfterMs === undefined) {
            await browser.close();
            break;
        }
        const session = await browser.browser()!.newBrowserCDPSession();
        const { processInfo } = await session.send("SystemInfo.getProcessInfo");
        const { id } = processInfo.find(({ type }) => type === "browser")!;
        const from = acknowledged + 100;
        await page.exposeFunction("acknowledge", (gold) => {
            acknowledged = gold;
            if (gold === from + 2) {
                // Playwright starts the browser as the leader of a group of processes of its own.
                setTimeout(() => process.kill(-id, "SIGKILL"), killAfterMs);
            }
        });
        const closed = browser.waitForEvent("close", { timeout: 0 });
        const saving = page.evaluate(async (gold) => {
            while ((await tab.save("a", gold, 2_000_000)) === "success") {
                void (window as any).acknowledge(gold++);
            }
        }, from);
        await expect(saving).rejects.toThrow(/closed|crashed/);
        await closed;
    }
    expect(acknowledged).toBeGreaterThan(200);
});
