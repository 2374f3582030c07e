import { expect, test } from "@jest/globals";
import { launch } from "../../.tools/chromium.mjs";
import { startPlayground } from "../../playground/serve.mjs";

test("the rollback range undoes mispredictions under latency, shows them on its timeline, and has none without", async () => {
    const server = await startPlayground();
    const browser = await launch();
    try {
        const page = await browser.newPage({ viewport: { width: 720, height: 420 } });
        page.setDefaultTimeout(200_000);
        const errors = [];
        page.on("pageerror", (error) => errors.push(error.message));
        await page.goto(`${server.url}range/`);
        const read = async (id) => Number(await page.textContent(`#${id}`));
        const reach = (id, value) =>
            page.waitForFunction(
                ([id, value]) => Number(document.getElementById(id).textContent) >= value,
                [id, value],
            );
        // Pixels in the colour of "Shown, then undone".
        const countUndone = () =>
            page.$eval("#timeline", (canvas: HTMLCanvasElement) => {
                const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
                return new Uint32Array(data.buffer).filter((pixel) => pixel === 0xff6d4dff).length;
            });

        await reach("withdrawn", 1);
        expect(await countUndone()).toBeGreaterThan(0);
        await reach("revived", 1);

        await page.fill("#latency", "0");
        await reach("tick", (await read("tick")) + 20);
        const rollbacks = await read("rollbacks");
        await reach("tick", (await read("tick")) + 160);
        expect([await page.textContent("#latency-text"), await read("rollbacks"), await countUndone()]).toEqual([
            "0 ms",
            rollbacks,
            0,
        ]);
        expect([rollbacks > 0, await page.getAttribute("a", "href"), errors]).toEqual([true, "/", []]);
    } finally {
        await browser.close();
        await server.close();
    }
}, 300_000);
