import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import { launch } from "../../.tools/chromium.mjs";
import { startPlayground } from "../../playground/serve.mjs";
import { createFolder, startExampleServer } from "../net/exampleServer.js";

const Timeout = 600_000;
let site;
let browser;
const pages = [];
const errors = [];

beforeAll(async () => {
    site = await startPlayground();
    browser = await launch();
}, Timeout);

afterEach(async () => {
    await Promise.all(pages.splice(0).map((page) => page.close()));
    expect(errors.splice(0)).toEqual([]);
});

afterAll(async () => {
    await browser.close();
    await site.close();
});

async function open(query = "", options: any = {}, prepare = async (_page) => {}) {
    const page = await browser.newPage({ viewport: { width: 780, height: 420 }, ...options });
    pages.push(page);
    page.setDefaultTimeout(Timeout);
    page.on("pageerror", (error) => errors.push(error.message));
    await prepare(page);
    await page.goto(`${site.url}range/${query}`);
    return page;
}

/** Four tabs that draw in software at 60 Hz would leave no time to play. */
const drawSeldom = (page) =>
    page.addInitScript(() => {
        window.requestAnimationFrame = (draw) => window.setTimeout(() => draw(performance.now()), 250);
    });

const read = async (page, id) => Number(await page.textContent(`#${id}`));
const reach = (page, id, value) =>
    page.waitForFunction(([id, value]) => parseInt(document.getElementById(id).textContent) >= value, [id, value]);
const play = async (page, ticks) => reach(page, "confirmed", (await read(page, "confirmed")) + ticks);
const shows = (page, selector, count) =>
    page.waitForFunction(
        ([selector, count]) => document.querySelectorAll(selector).length === count,
        [selector, count],
    );
/** Pixels of the timeline in a colour, given as 0xAABBGGRR. */
const countPixels = (page, color) =>
    page.$eval(
        "#timeline",
        (canvas: HTMLCanvasElement, color) => {
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return new Uint32Array(data.buffer).filter((pixel) => pixel === color).length;
        },
        color,
    );
const Blue = 0xffffa84a;

test(
    "alone, it rolls back against a bot, and goes on through a change of latency with no desync",
    async () => {
        const page = await open();
        await reach(page, "rollback", 1);
        await page.fill("#latency", "300");
        await reach(page, "round-trip", 600);
        await play(page, 120);
        expect([await page.textContent("#latency-text"), await read(page, "desyncs")]).toEqual(["300 ms", 0]);
        expect(await page.locator("#scores li").allTextContents()).toEqual([
            expect.stringMatching(/^You: \d+$/),
            expect.stringMatching(/^The bot: \d+$/),
        ]);
    },
    Timeout,
);

test(
    "on the server two tabs ready up, one watches, one joins late and one reloads; the replay is saved and watched",
    async () => {
        // In slow motion, so that four tabs keep up on a busy machine too.
        const server = await startExampleServer({ SAVES_DIR: createFolder(), RANGE_SPEED: "0.1" });
        const join = (more = "") =>
            open(`?server=${server.url}${more}`, { viewport: { width: 320, height: 320 } }, drawSeldom);
        const [ann, bob, watcher] = [await join(), await join(), await join("&watch")];
        await Promise.all([ann, bob, watcher].map((page) => shows(page, "#participants li", 2)));
        expect(await watcher.isVisible("#ready")).toBe(false);
        await ann.click("#ready");
        await bob.click("#ready");
        await ann.keyboard.down("Space");
        await ann.keyboard.down("d");
        await reach(ann, "confirmed", 40);

        const late = await join();
        await Promise.all([ann, bob, watcher, late].map((page) => shows(page, "#scores li", 3)));
        const names = async (page) =>
            (await page.locator("#scores li").allTextContents()).map((text) => text.split(":")[0]).sort();
        const before = await names(bob);
        await bob.reload();
        await shows(bob, "#scores li", 3);
        await Promise.all([ann, bob, watcher, late].map((page) => play(page, 15)));
        for (const page of [ann, bob, watcher, late]) {
            expect([await read(page, "desyncs"), await page.isVisible("#lobby")]).toEqual([0, false]);
        }
        expect([await names(bob), (await names(watcher)).join().includes("(you)")]).toEqual([before, false]);

        const [download] = await Promise.all([ann.waitForEvent("download"), ann.click("#save")]);
        const buffer = readFileSync(await download.path());
        await Promise.all([ann, bob, late].map((page) => page.close()));
        const pick = (buffer) => watcher.setInputFiles("#replay-file", { name: "a", mimeType: "text/plain", buffer });
        await pick(buffer.subarray(0, -10));
        await watcher.waitForSelector('#note:text("This replay is damaged")');
        await pick(buffer);
        await watcher.waitForSelector("#seek");
        const end = await watcher.getAttribute("#seek", "max");
        await watcher.fill("#seek", end);
        await watcher.waitForSelector('#match-status:text("Ended")');
        expect([await read(watcher, "tick"), (await names(watcher)).length]).toEqual([Number(end), 3]);
        await watcher.fill("#seek", "1");
        await shows(watcher, "#scores li", 2);
    },
    Timeout,
);

test(
    "at 390 px it is played by touch, and keys work while the slider has the focus",
    async () => {
        const page = await open("", { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true });
        await reach(page, "tick", 1);
        const edges = await page.$$eval("#view, #buttons button", (all) =>
            all
                .map((each) => each.getBoundingClientRect())
                .map(({ right, bottom, height }) => right <= 390 && bottom <= 700 && height >= 44),
        );
        expect([edges, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([
            Array(6).fill(true),
            390,
        ]);

        const expectShotFrom = async (hold, release) => {
            // Until the timeline has none of the earlier shots.
            await play(page, 400);
            expect(await countPixels(page, Blue)).toBe(0);
            await hold();
            while ((await countPixels(page, Blue)) === 0) {
                await play(page, 5);
            }
            await release();
        };
        await page.tap('[aria-label="Steer left"]');
        await page.hover('[data-key="Space"]');
        await expectShotFrom(
            () => page.mouse.down(),
            () => page.mouse.up(),
        );
        await page.focus("#latency");
        await expectShotFrom(
            () => page.keyboard.down("Space"),
            () => page.keyboard.up("Space"),
        );
    },
    Timeout,
);

test(
    "a failed download of Havok is shown, and can be tried again",
    async () => {
        const fail = (page) =>
            page.route("**/HavokPhysics.wasm", (route) => route.fulfill({ status: 503 }), { times: 1 });
        const page = await open("", {}, fail);
        await page.waitForSelector("#retry");
        expect(await page.innerText("#status-text")).toBe(
            "Havok, the physics engine, could not be loaded: the server answered 503",
        );
        await page.click("#retry");
        await reach(page, "tick", 1);
        expect(await page.isVisible("#status")).toBe(false);
    },
    Timeout,
);
