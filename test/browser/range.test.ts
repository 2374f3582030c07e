import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { launch } from "../../.tools/chromium.mjs";
import { startPlayground } from "../../playground/serve.mjs";

const Timeout = 300_000;
let server;
let browser;
let page;
let errors;

beforeAll(async () => {
    server = await startPlayground();
    browser = await launch();
}, Timeout);

afterEach(async () => {
    await page.close();
    expect(errors).toEqual([]);
});

afterAll(async () => {
    await browser.close();
    await server.close();
});

async function open(options, prepare = async () => {}) {
    page = await browser.newPage(options);
    page.setDefaultTimeout(Timeout);
    errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await prepare();
    await page.goto(`${server.url}range/`);
}

const read = async (id) => Number(await page.textContent(`#${id}`));
const reach = (id, value) =>
    page.waitForFunction(([id, value]) => Number(document.getElementById(id).textContent) >= value, [id, value]);
const play = async (ticks) => reach("tick", (await read("tick")) + ticks);
/** Pixels of the timeline in a colour, given as 0xAABBGGRR. */
const countPixels = (color) =>
    page.$eval(
        "#timeline",
        (canvas: HTMLCanvasElement, color) => {
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return new Uint32Array(data.buffer).filter((pixel) => pixel === color).length;
        },
        color,
    );
const [Undone, Yours] = [0xff6d4dff, 0xffffa84a];

test(
    "under latency it undoes mispredictions and both peers' hashes agree; without, it has none",
    async () => {
        await open({ viewport: { width: 780, height: 420 } });
        await page.fill("#latency", "1000");
        await reach("withdrawn", 1);
        expect(await countPixels(Undone)).toBeGreaterThan(0);
        await reach("revived", 1);
        // Past the stacking of the second pile.
        await reach("compared", 420);

        await page.fill("#latency", "0");
        await play(20);
        const rollbacks = await read("rollbacks");
        await play(160);
        expect([await page.textContent("#latency-text"), await read("rollbacks"), await countPixels(Undone)]).toEqual([
            "0 ms",
            rollbacks,
            0,
        ]);
        const [yours, theirs, desyncs] = await page.$$eval("#hashes b", (all) => all.map((each) => each.textContent));
        expect([yours, theirs, desyncs]).toEqual([expect.stringMatching(/^[0-9a-f]{8}$/), yours, "0"]);
        expect([rollbacks > 10, await page.getAttribute("a", "href")]).toEqual([true, "/"]);
    },
    Timeout,
);

test(
    "at 390 px it is played by touch, and keys work while the slider or a button has the focus",
    async () => {
        await open({ viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true });
        await reach("tick", 1);
        const edges = await page.$$eval("#view, #hashes, #buttons button", (all) =>
            all
                .map((each) => each.getBoundingClientRect())
                .map(({ right, bottom, height }) => right <= 390 && bottom <= 700 && height >= 44),
        );
        expect([edges, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([
            Array(7).fill(true),
            390,
        ]);

        const expectShotFrom = async (fire) => {
            // Until the timeline has none of the earlier shots.
            await play(210);
            expect(await countPixels(Yours)).toBe(0);
            await fire();
            await play(10);
            expect(await countPixels(Yours)).toBeGreaterThan(0);
        };
        await page.tap('[aria-label="Move left"]');
        await expectShotFrom(() => page.tap('[data-key="Space"]'));
        await expectShotFrom(() => page.press("#latency", "Space"));

        await page.tap("#pause");
        await page.press("#pause", "Space");
        expect(await page.getAttribute("#pause", "aria-pressed")).toBe("true");
        await page.press("#latency", "p");
        await play(1);
    },
    Timeout,
);

test(
    "a failed download of Havok is shown, and can be tried again",
    async () => {
        await open({}, () =>
            page.route("**/HavokPhysics.wasm", (route) => route.fulfill({ status: 503 }), { times: 1 }),
        );
        await page.waitForSelector("#retry");
        expect(await page.innerText("#status-text")).toBe(
            "Havok, the physics engine, could not be loaded: the server answered 503",
        );
        await page.click("#retry");
        await reach("tick", 1);
        expect(await page.isVisible("#status")).toBe(false);
    },
    Timeout,
);
