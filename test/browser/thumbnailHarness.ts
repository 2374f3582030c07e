import { afterAll, afterEach, beforeAll, expect } from "@jest/globals";
import { readFileSync } from "node:fs";
import { bundleForBrowser } from "../../.tools/bundle.mjs";
import { launch, serve } from "../../.tools/chromium.mjs";
import { buildWorker } from "../../.tools/worker.mjs";
import { type IBrowser, launchBrowser } from "./browsers/index.js";

/** Those that name no browser run in Chromium. */
export const engines = ["WebGL2", "WebGPU", "WebGL2 in Firefox", "WebGL2 in WebKit"];

export const [red, green, blue, yellow] = [
    [255, 0, 0],
    [0, 255, 0],
    [0, 0, 255],
    [255, 255, 0],
];
export const playerColors = [red, [0, 255, 255], [255, 128, 0], [128, 0, 255]];

export const sideBySide = [
    [0, 0, 0.5, 1],
    [0.5, 0, 0.5, 1],
];

/** Expects each number of two nested lists to agree within `tolerance`. */
export function expectNear(actual, expected, tolerance) {
    const wanted = expected.flat();
    const snapped = actual.flat().map((value, at) => (Math.abs(value - wanted[at]) <= tolerance ? wanted[at] : value));
    expect(snapped).toEqual(wanted);
}

/** A 64 by 36 picture of a player's card, whose white square is `side` pixels wide and high and in the middle. */
export function expectCard(card, player, side) {
    expect(card).toMatchObject({ size: [64, 36], isOpaque: true });
    expectNear(card.corners, [playerColors[player], green, blue, yellow], 2);
    const [left, top, width, height] = card.square;
    expectNear([left + width / 2, top + height / 2], [32, 18], 1);
    // Its blurred edge does not count as white.
    expectNear([width, height], [side - 1, side - 1], 1.5);
}

/**
 * Starts the browsers for a test file. The returned function runs `work(stage, kit, argument)` in a page, on a new stage.
 * A test fails when the page throws, or when Chromium's WebGL or WebGPU rejects a command.
 */
export function usePage() {
    const servers = new Map();
    const pages = new Map();
    const otherBrowsers = new Map<string, IBrowser>();
    const errors: string[] = [];
    let browser, files;

    beforeAll(async () => {
        browser = await launch({ webGpu: true });
        const worker = (await buildWorker()).code;
        const withoutContext = (type) => `{
            const { getContext } = OffscreenCanvas.prototype;
            OffscreenCanvas.prototype.getContext = function (type, options) {
                return type === "${type}" ? null : getContext.call(this, type, options);
            };
        } ${worker}`;
        files = {
            "/": '<!doctype html><link rel="icon" href="data:,"><body><script type="module" src="/page.js"></script>',
            "/page.js": await bundleForBrowser("test/browser/pages/thumbnails.ts"),
            "/worker.js": worker,
            "/without-2d.js": withoutContext("2d"),
            "/without-webgl.js": withoutContext("webgl2"),
            "/losing-webgl.js": `WebGL2RenderingContext.prototype.drawArrays = function () {
                this.getExtension("WEBGL_lose_context").loseContext();
            }; ${worker}`,
            "/silent.js": "",
            "/crashing.js": 'postMessage("ready"); onmessage = () => { throw new Error("crashed"); };',
            "/havok.wasm": readFileSync("node_modules/@babylonjs/havok/lib/esm/HavokPhysics.wasm"),
        };
    });
    afterEach(() => expect(errors.splice(0)).toEqual([]));
    afterAll(async () => {
        await browser?.close();
        await Promise.all([...servers.values()].map((server) => server.close()));
    });

    async function open(engine, policy) {
        if (!servers.has(policy)) {
            servers.set(policy, await serve(files, { headers: policy ? { "content-security-policy": policy } : {} }));
        }
        const url = `${servers.get(policy).url}?${engine}`;
        const [, browserName] = engine.split(" in ");
        return browserName ? openIn(browserName, url) : openInChromium(url);
    }

    async function openIn(name, url) {
        if (!otherBrowsers.has(name)) {
            otherBrowsers.set(name, await launchBrowser(name));
        }
        const page = await otherBrowsers.get(name)!.newPage();
        await page.goto(url);
        await page.evaluate(
            `void (window.thrown = [], onerror = onunhandledrejection = (e) => thrown.push(String(e.reason ?? e)))`,
        );
        return {
            evaluate: (expression) =>
                page
                    .evaluate(expression)
                    .finally(async () => errors.push(...(await page.evaluate("thrown.splice(0)")))),
        };
    }

    async function openInChromium(url) {
        const page = await browser.newPage();
        page.on("pageerror", (error) => errors.push(error.message));
        page.on(
            "console",
            (message) => /GL_INVALID|INVALID_|uncaptured/.test(message.text()) && errors.push(message.text()),
        );
        // Babylon would fetch a shader compiler if something gave WebGPU a GLSL shader.
        await page.route(/^https:/, (route) => (errors.push(route.request().url()), route.abort()));
        // The test's own time limit is the only one: Playwright's is short for so large a script on a busy machine.
        await page.goto(url, { timeout: 0 });
        return page;
    }

    return async function run({ engine = "WebGL2", policy = "", ...setup }: any, work, argument: any = null) {
        const key = `${engine} ${policy}`;
        if (!pages.has(key)) {
            pages.set(key, await open(engine, policy));
        }
        return pages.get(key).evaluate(`(async () => {
            const stage = await kit.createStage(${JSON.stringify(setup)});
            try {
                return await (${work})(stage, kit, ${JSON.stringify(argument)});
            } finally {
                stage.dispose();
            }
        })()`);
    };
}
