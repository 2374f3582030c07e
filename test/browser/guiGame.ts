import { afterEach } from "@jest/globals";
import { root } from "../../.tools/bundle.mjs";
import { servePage } from "../../.tools/chromium.mjs";
import { usePages } from "./guiDriver.js";

export const [Red, Blue] = [
    [255, 0, 0],
    [0, 0, 255],
];

/**
 * Gives a test file a function that starts a new game in pages/gui.ts and runs `script` in it.
 * Tests share one page, which is slow to open, unless they give options for a browser `context`.
 */
export function useGuiGame() {
    const open = usePages(() => servePage(`${root}test/browser/pages/gui.ts`));
    let shared;
    afterEach(() => shared?.run("endGame()"));
    return async (script, { context = undefined, ...options } = {}) => {
        const user = context ? await open("", context) : (shared ??= await open("", { isKept: true }));
        await user.until("window.start !== undefined");
        await user.run(`start(${JSON.stringify(options)}).then(async () => { ${script}; })`);
        await user.frames();
        return user;
    };
}
