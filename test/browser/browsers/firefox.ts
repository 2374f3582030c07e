import { join } from "node:path";
import { launch } from "puppeteer-core";
import { findProgram } from "../../../.tools/chromium.mjs";
import { startDisplay } from "./display.js";

/** Firefox, driven over WebDriver BiDi. */
export async function launchFirefox(folder: string, preferences: object) {
    const executablePath = findProgram(["firefox-esr", "firefox"], "FIREFOX_PATH");
    const { env, close } = await startDisplay(folder);
    const browser = await launch({
        browser: "firefox",
        executablePath,
        userDataDir: join(folder, "profile"),
        env,
        timeout: 0,
        // Puppeteer turns off updates and telemetry. With no host names, nothing else of Firefox's own goes out.
        extraPrefsFirefox: { "network.dns.disabled": true, "network.trr.mode": 5, ...preferences },
    }).catch((error) => (close(), Promise.reject(error)));
    return {
        async newPage() {
            const page = await browser.newPage();
            page.setDefaultTimeout(0);
            return page;
        },
        close: () => browser.close().finally(close),
    };
}
