import { describe, expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import { contract } from "../storage/contract.js";
import { browserNames, launchBrowser, launchChromium } from "./browsers/index.js";
import { call, openPage, openTab, server, useBrowser } from "./storageHarness.js";

declare const tab: any;

describe.each(browserNames)("in %s", (name) => {
    const browser = useBrowser(name);

    test("an IndexedDbStore keeps the contract", async () => {
        const page = await openPage(browser);
        for (const [name, { gives }] of Object.entries(contract)) {
            const run = async (name) => JSON.stringify(await tab.contract[name].run(new tab.IndexedDbStore(name)));
            expect([name, await page.evaluate(run, name)]).toEqual([name, JSON.stringify(gives)]);
        }
    });

    test("a database that the first release wrote gives its slots in order, its backup and its profile data", async () => {
        const recorded = JSON.parse(readFileSync("test/fixtures/format-1-database.json", "utf8"));
        const page = await openPage(browser);
        await page.evaluate(async ({ name, version, stores }) => {
            await new Promise((resolve) => (indexedDB.deleteDatabase(name).onsuccess = resolve));
            const request = indexedDB.open(name, version);
            request.onupgradeneeded = () => {
                for (const [name, records] of Object.entries<any>(stores)) {
                    const store = request.result.createObjectStore(name);
                    const toBytes = (text) => Uint8Array.from(atob(text), (unit) => unit.charCodeAt(0));
                    records.forEach(([key, value]) =>
                        store.put(typeof value === "string" ? toBytes(value) : value, key),
                    );
                }
            };
            await new Promise((resolve) => (request.onsuccess = resolve));
            request.result.close();
        }, recorded);

        await call(page, "start", { gameId: "first release" });
        const long = "語".repeat(40);
        expect(await call(page, "slots")).toEqual(["Autosave 1", long, "Slot 1"]);
        expect(await call(page, "load")).toEqual([4, 1]);
        expect(await call(page, "load", long)).toEqual([3, 1]);
        expect(await call(page, "load", "Slot 1")).toEqual([2, 61_000]);
        expect(await page.evaluate(async () => (await tab.saves.readProfileAsync()).data)).toEqual({ volume: 0.5 });
        expect(await page.evaluate("tab.issues")).toEqual([]);

        const [newest] = recorded.stores.lengths.find(([, length]) => length > 61_000);
        await page.evaluate((key) => new tab.IndexedDbStore().deleteAsync(key), newest);
        expect(await call(page, "load", "Slot 1")).toEqual([1, 1]);
    });

    test("the default store is IndexedDB, in small records, and asks for persistent storage once", async () => {
        const page = await openTab(browser, "default", () => {
            const seen = ((window as any).seen = { asked: 0, largest: 0 });
            const { add } = IDBObjectStore.prototype;
            Object.defineProperty(navigator, "storage", { value: { persist: async () => !++seen.asked } });
            IDBObjectStore.prototype.add = function (value, key) {
                seen.largest = Math.max(seen.largest, value.buffer?.byteLength ?? 0);
                return add.call(this, value, key);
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
                IDBFactory.prototype.open = () => {
                    throw new DOMException("Access is denied.", "SecurityError");
                };
            },
        ],
        [
            "fails to open",
            () => {
                const open = indexedDB.open.bind(indexedDB);
                open("too new", 2);
                IDBFactory.prototype.open = () => open("too new", 1);
            },
        ],
    ])("where IndexedDB %s a save is storageFailed", async (_, breakIndexedDb) => {
        const page = await openTab(browser, "blocked", breakIndexedDb);
        expect([await call(page, "save", "a", 1), await call(page, "load")]).toEqual([
            "storageFailed",
            "storageFailed",
        ]);
    });

    test.each([
        ["fails", `throw new DOMException("The server is lost.", "UnknownError")`],
        ["is never answered", `return Object.assign(open("unused"), { addEventListener() {} })`],
    ])("when the first attempt to open the database %s, the next one is used", async (gameId, firstAttempt) => {
        const page = await openTab(
            browser,
            gameId,
            `void ((open) => (IDBFactory.prototype.open = () => {
                IDBFactory.prototype.open = open;
                ${firstAttempt};
            }))(indexedDB.open.bind(indexedDB))`,
        );
        expect(await call(page, "save", "a", 1)).toBe("success");
        await page.reload();
        await call(page, "start", { gameId });
        expect(await call(page, "load")).toEqual([1, 1]);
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

    test("a connection that has died without closing is replaced", async () => {
        const page = await openTab(browser, "dead", trackConnections);
        await page.evaluate(() => {
            const [dead] = (window as any).connections;
            dead.transaction = (...args) => {
                const transaction = IDBDatabase.prototype.transaction.apply(dead, args as [string]);
                const error = new DOMException("The server is lost.", "UnknownError");
                return Object.defineProperties(transaction, {
                    error: { value: error },
                    commit: { value: transaction.abort },
                });
            };
        });
        expect([await call(page, "save", "a", 1), await call(page, "load", "a")]).toEqual(["success", [1, 1]]);
        expect(await page.evaluate("connections.size")).toBe(2);
    });

    test("the game goes on saving after another tab deletes the database", async () => {
        const page = await openTab(browser, "cleared");
        await call(page, "save", "a", 1);
        const other = await openPage(browser);
        await other.evaluate(
            () => new Promise((done) => (indexedDB.deleteDatabase("babylon-continuity").onsuccess = () => done(0))),
        );
        expect([await call(page, "load", "a"), await call(page, "save", "a", 2)]).toEqual(["notFound", "success"]);
    });

    test("disposing the game closes its database, once the waiting save has landed", async () => {
        const page = await openTab(browser, "disposed", trackConnections);
        const saved = await page.evaluate(() => Promise.all([tab.save("a", 1, 500_000), tab.game.dispose()]));
        expect(saved[0]).toBe("success");
        const transact = "(async () => [...connections][0].transaction('lengths'))().catch(({ name }) => name)";
        expect(await page.evaluate(transact)).toBe("InvalidStateError");
        expect(await call(await openTab(browser, "disposed"), "load", "a")).toEqual([1, 500_000]);
    });

    test("a stale tab cannot bury the other's progress, while it runs or as it closes", async () => {
        const [stale, active] = [await openTab(browser, "tabs"), await openTab(browser, "tabs")];
        const closing = await openTab(browser, "tabs");
        await active.evaluate(() => (tab.play(50), tab.drawFrames(20), tab.saves.autosaveAsync()));
        await stale.evaluate(() => (tab.play(1), tab.saves.autosaveAsync()));
        expect(await stale.evaluate("tab.issues")).toEqual(["conflict"]);
        await closing.evaluate(() => addEventListener("pagehide", () => (tab.play(2), tab.saves.autosaveAsync())));
        await closing.reload();
        expect(await call(await openTab(browser, "tabs"), "load")).toEqual([50, 1]);
        expect(await active.evaluate(async () => (await tab.saves.autosaveAsync()).status)).toBe("success");
    });
});

// What follows needs one browser's own controls.

test("the game goes on saving after site data is cleared", async () => {
    const browser = await launchChromium("cleared");
    const page = await openTab(browser, "game");
    await call(page, "save", "a", 1);
    const session = await browser.newCDPSession(page);
    await session.send("Storage.clearDataForOrigin", { origin: new URL(server.url).origin, storageTypes: "indexeddb" });
    expect([await call(page, "load", "a"), await call(page, "save", "a", 3)]).toEqual(["notFound", "success"]);
    expect(await call(page, "load", "a")).toEqual([3, 1]);
    await browser.close();
});

test("an exported file imports into a clean browser profile", async () => {
    const home = await launchChromium("home");
    const page = await openTab(home, "game");
    await call(page, "save", "a", 7, 20_000);
    const file = await page.evaluate(async () => [...(await tab.saves.exportAsync("a")).bytes]);
    await home.close();

    const clean = await launchChromium("clean");
    const other = await openTab(clean, "game");
    expect(await call(other, "load")).toBe("notFound");
    await other.evaluate((file) => tab.saves.importAsync("b", Uint8Array.from(file)), file);
    expect(await call(other, "load")).toEqual([7, 20_000]);
    await clean.close();
});

test("a real quota gives storageFull, and the earlier save stays", async () => {
    const browser = await launchChromium("quota");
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

test("a real quota in Firefox gives storageFull, and leaves no part of the save", async () => {
    const browser = await launchBrowser("Firefox", { "dom.quotaManager.temporaryStorage.fixedLimit": 2000 });
    const page = await openTab(browser, "game");
    expect(await call(page, "save", "a", 1, 10_000)).toBe("success");
    expect(await call(page, "save", "a", 2, 5_000_000)).toBe("storageFull");
    expect([await call(page, "load", "a"), await page.evaluate("tab.issues")]).toEqual([[1, 10_000], []]);
    expect(await call(page, "save", "a", 3, 10_000)).toBe("success");
    await browser.close();
});

test("Chromium killed mid-save loses no acknowledged save, and tears none", async () => {
    let acknowledged = 0;
    for (const killAfterMs of [15, 60, undefined]) {
        const browser = await launchChromium("killed");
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
