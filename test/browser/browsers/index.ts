// Chromium, Firefox and WebKit behind the calls that Playwright's and Puppeteer's pages have in common.
import { afterAll } from "@jest/globals";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { launchOptions } from "../../../.tools/chromium.mjs";
import { until } from "../../support/until.js";

export interface IPage {
    goto(url: string): Promise<unknown>;
    reload(): Promise<unknown>;
    bringToFront(): Promise<unknown>;
    close(options?: { runBeforeUnload: boolean }): Promise<unknown>;
    isClosed(): boolean;
    /** Runs an expression, or a function on `argument`, and waits for its value. Both must be what JSON can hold. */
    evaluate(work: any, argument?: any): Promise<any>;
}

export interface IBrowser {
    newPage(): Promise<IPage>;
    close(): Promise<unknown>;
}

export const browserNames = ["Chromium", "Firefox", "WebKit"];

const root = mkdtempSync(join(tmpdir(), "continuity-"));
const running = new Set<IBrowser>();

afterAll(async () => {
    await Promise.all([...running].map((browser) => browser.close()));
    rmSync(root, { recursive: true, force: true, maxRetries: 10 });
});

/** Chromium with all of Playwright's calls, on a profile on disk: a private window keeps IndexedDB in memory. */
export async function launchChromium(profile: string) {
    const options = { ...launchOptions(), ignoreDefaultArgs: ["--disable-back-forward-cache"] };
    const browser = await chromium.launchPersistentContext(join(root, profile), options);
    browser.setDefaultNavigationTimeout(0);
    running.add(browser);
    return browser.on("close", () => running.delete(browser));
}

/** A browser on a new profile. It is closed after the test file at the latest. */
export async function launchBrowser(name: string, firefoxPreferences = {}): Promise<IBrowser> {
    if (name === "Chromium") {
        return launchChromium(name);
    }
    const folder = mkdtempSync(join(root, name));
    const launch =
        name === "Firefox" ? (await import("./firefox.js")).launchFirefox : (await import("./webKit.js")).launchWebKit;
    const { newPage, close } = await launch(folder, firefoxPreferences);
    const browser = { newPage, close: async () => running.delete(browser) && close() };
    running.add(browser);
    return browser;
}

/** Closes a tab as a person does, with all of its events. */
export async function closeTab(page: IPage) {
    await page.close({ runBeforeUnload: true });
    await until(() => page.isClosed());
}
