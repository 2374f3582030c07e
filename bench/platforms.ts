// Runs measurements in Chromium, on IndexedDB, and in Node, on a FileStore. pages/saves.ts holds those that a page can run.
import { FileStore, LoadHavokAsync } from "babylon-continuity/node";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getHeapStatistics } from "node:v8";
import { chromium } from "playwright-core";
import { launchOptions, servePage } from "../.tools/chromium.mjs";
import type { IPlatform } from "./savesWork.js";

/** Calls a function of `Work` on one platform. */
export type Measure<Work> = (name: keyof Work & string, ...args: unknown[]) => Promise<any>;
type ReportAll = (where: string, measure: Measure<any>) => Promise<void>;

async function runInNode(folder: string, work: object, reportAll: ReportAll) {
    const platform: IPlatform = {
        store: new FileStore(folder),
        nextTask: (callback) => void setImmediate(callback),
        loadHavok: LoadHavokAsync,
        processorMsAsync: async () => (process.cpuUsage().user + process.cpuUsage().system) / 1000,
        memory: (collect) => {
            if (collect) {
                globalThis.gc!();
            }
            const { used_heap_size, external_memory } = getHeapStatistics();
            return used_heap_size + external_memory;
        },
    };
    await reportAll("Node", (name, ...args) => (work as any)[name](platform, ...args));
}

async function runInChromium(folder: string, _work: object, reportAll: ReportAll) {
    // An isolated page has a clock that is fine enough.
    const headers = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
    const files = { "/HavokPhysics.wasm": readFileSync("node_modules/@babylonjs/havok/lib/esm/HavokPhysics.wasm") };
    const server = await servePage("bench/pages/saves.ts", { headers, files });
    const options = launchOptions();
    options.args.push("--js-flags=--expose-gc", "--enable-precise-memory-info");
    const browser = await chromium.launchPersistentContext(folder, options);
    try {
        const page = await browser.newPage();
        const session = await browser.newCDPSession(page);
        await session.send("Performance.enable");
        await page.exposeFunction("processorMsAsync", async () => {
            const { metrics } = await session.send("Performance.getMetrics");
            return 1000 * metrics.find(({ name }) => name === "ProcessTime")!.value;
        });
        await page.goto(server.url);
        await reportAll("Chromium", (...args) => page.evaluate((args) => (window as any).measure(...args), args));
    } finally {
        await browser.close();
        await server.close();
    }
}

export async function onEachPlatform(work: object, reportAll: ReportAll) {
    for (const run of [runInChromium, runInNode]) {
        const folder = mkdtempSync(join(tmpdir(), "continuity-"));
        await run(folder, work, reportAll).finally(() =>
            rmSync(folder, { recursive: true, force: true, maxRetries: 10 }),
        );
    }
}
