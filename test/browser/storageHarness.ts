import { afterAll, afterEach, beforeAll } from "@jest/globals";
import { servePage } from "../../.tools/chromium.mjs";
import { type IBrowser, type IPage, launchBrowser } from "./browsers/index.js";

export const server = await servePage("test/browser/pages/storage.ts", { files: { "/away": "<p>Another page" } });
afterAll(() => server.close());

const tabs = new Set<IPage>();
afterEach(async () => {
    for (const tab of tabs) {
        // The test may have closed the tab, or its browser.
        await tab.close().catch(() => {});
    }
    tabs.clear();
});

/** A browser that runs for the tests of the current `describe`. */
export function useBrowser(name: string) {
    let browser: IBrowser;
    beforeAll(async () => void (browser = await launchBrowser(name)));
    afterAll(() => browser?.close());
    return { newPage: () => browser.newPage() };
}

/** A new tab, until the end of the test, whose game has not started. */
export async function openPage<T extends IPage>(browser: { newPage(): Promise<T> }) {
    const page = await browser.newPage();
    tabs.add(page);
    await page.goto(server.url);
    return page;
}

/** A new tab with a running game. */
export async function openTab<T extends IPage>(browser: { newPage(): Promise<T> }, gameId: string, beforeStart?) {
    const page = await openPage(browser);
    await (beforeStart && page.evaluate(beforeStart));
    await call(page, "start", { gameId });
    return page;
}

/** Calls a method of the page's `tab`. */
export const call = (page, method: string, ...args: unknown[]) =>
    page.evaluate(([method, args]) => (window as any).tab[method](...args), [method, args]);
