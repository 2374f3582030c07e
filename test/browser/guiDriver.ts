// Reads and works the package's screens in a page, as a player would. The page has `game`, or `playground.game`.
import { afterAll, afterEach, beforeAll, expect } from "@jest/globals";
import { launch } from "../../.tools/chromium.mjs";

/** Runs in the page before its own scripts: gamepads that the test holds, and a way to read a screen. */
function install() {
    const page = window as any;
    page.pads = [0, 1].map((index) => ({
        index,
        id: "Test pad",
        mapping: "standard",
        axes: [0, 0, 0, 0],
        buttons: Array.from({ length: 17 }, () => ({ pressed: false })),
    }));
    navigator.getGamepads = () => [...page.pads, null, null];
    page.currentScene = () => (page.game ?? page.playground?.game)?.scene ?? page.scene;
    page.blocksOf = (name) => {
        const gui = page.currentScene()?.textures.find((texture) => texture.name === name);
        return gui?.getControlsByType("TextBlock").filter(({ text }) => text !== "") ?? [];
    };
    page.textsOf = (name) => page.blocksOf(name).map(({ text }) => text);
    page.nextFrames = async (count) => {
        for (let frame = 0; frame < count; frame++) {
            await new Promise((resolve) => page.currentScene().getEngine().onEndFrameObservable.addOnce(resolve));
        }
    };
}

/** A page, and what a player can do with it. */
function drive(page) {
    const frames = (count = 2) => page.evaluate((count) => (window as any).nextFrames(count), count);
    const until = async (condition, argument = undefined) =>
        (await page.waitForFunction(condition, argument, { timeout: 90_000 })).jsonValue();
    const texts = (screen) => page.evaluate((screen) => (window as any).textsOf(screen), screen);
    const sees = (screen, text) =>
        until(
            ([screen, text]) => (window as any).textsOf(screen).some((each) => each.includes(text)),
            [screen, text],
        ).catch(async () => expect(await texts(screen)).toContain(text));
    /** Where the topmost control with this text is, in the page. */
    const find = async (screen, text) => {
        await until(([screen, text]) => (window as any).textsOf(screen).includes(text), [screen, text]).catch(
            async () => expect(await texts(screen)).toContain(text),
        );
        await frames(1);
        return page.evaluate(
            ([screen, text]) => {
                const block = (window as any).blocksOf(screen).findLast((each) => each.text === text);
                const canvas = document.querySelector("canvas");
                const { left, top, width } = canvas.getBoundingClientRect();
                return [left + (block.centerX * width) / canvas.width, top + (block.centerY * width) / canvas.width];
            },
            [screen, text],
        );
    };
    return {
        page,
        frames,
        until,
        texts,
        sees,
        find,
        run: (script, argument = undefined) => page.evaluate(script, argument),
        click: async (screen, text) => page.mouse.click(...(await find(screen, text))),
        press: async (...keys) => {
            for (const key of keys) {
                await page.keyboard.press(key);
            }
        },
        /** Holds each button of a gamepad for one frame. */
        pad: (index, ...buttons) =>
            page.evaluate(
                async ([index, buttons]) => {
                    const { pads, nextFrames } = window as any;
                    for (const button of buttons) {
                        for (const pressed of [true, false]) {
                            pads[index].buttons[button].pressed = pressed;
                            await nextFrames(1);
                        }
                    }
                },
                [index, buttons],
            ),
    };
}

export const Pad = { A: 0, B: 1, X: 2, Y: 3, Start: 9, Up: 12, Down: 13, Left: 14, Right: 15 };

/**
 * Starts a server and a browser for a test file. Any console error fails its test.
 * Each page is in a clean profile, and closes after the test unless `isKept`.
 */
export function usePages(startServer) {
    let server, browser;
    const [contexts, errors] = [[], []];
    beforeAll(async () => {
        [server, browser] = await Promise.all([startServer(), launch()]);
    });
    afterEach(async () => {
        await Promise.all(contexts.splice(0).map((context) => context.close()));
        expect(errors.splice(0)).toEqual([]);
    });
    afterAll(() => Promise.all([browser?.close(), server?.close()]));

    return async (path = "", { width = 600, height = 400, isKept = false, ...options } = {}) => {
        const context = await browser.newContext({ viewport: { width, height }, locale: "en-GB", ...options });
        if (!isKept) {
            contexts.push(context);
        }
        await context.addInitScript(install);
        const page = await context.newPage();
        page.setDefaultTimeout(90_000);
        page.on("pageerror", (error) => errors.push(error.stack));
        page.on("console", (line) => {
            if (line.type() === "error" || line.text().includes("callbackFailed")) {
                errors.push(line.text());
            }
        });
        await page.goto(server.url + path);
        return drive(page);
    };
}
