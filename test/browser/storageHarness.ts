import { afterAll, afterEach } from "@jest/globals";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type BrowserContext, chromium } from "playwright-core";
import { launchOptions, servePage } from "../../.tools/chromium.mjs";

export const server = await servePage("test/browser/pages/storage.ts", { files: { "/away": "<p>Another page" } });
const root = mkdtempSync(join(tmpdir(), "continuity-"));
const open = new Set<BrowserContext>();

afterEach(() =>
    Promise.all(
        [...open].flatMap((browser) =>
            browser
                .pages()
                .slice(1)
                .map((page) => page.close()),
        ),
    ),
);

afterAll(async () => {
    await Promise.all([...open].map((browser) => browser.close()));
    await server.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 10 });
});

/** Chromium on the browser profile `name`, which is on disk: a private window keeps IndexedDB in memory. */
export async function launchProfile(name: string) {
    const options = { ...launchOptions(), ignoreDefaultArgs: ["--disable-back-forward-cache"] };
    const browser = await chromium.launchPersistentContext(join(root, name), options);
    open.add(browser);
    return browser.on("close", () => open.delete(browser));
}

/** A new tab whose game has not started. */
export async function openPage(browser: BrowserContext, beforeLoad?: () => void) {
    const page = await browser.newPage();
    await (beforeLoad && page.addInitScript(beforeLoad));
    await page.goto(server.url);
    return page;
}

/** A new tab with a running game. */
export async function openTab(browser: BrowserContext, gameId: string, beforeLoad?: () => void) {
    const page = await openPage(browser, beforeLoad);
    await call(page, "start", { gameId });
    return page;
}

/** Calls a method of the page's `tab`. */
export const call = (page, method: string, ...args: unknown[]) =>
    page.evaluate(([method, args]) => (window as any).tab[method](...args), [method, args]);
