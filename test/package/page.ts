import { afterAll, afterEach, beforeAll, expect } from "@jest/globals";
import { launch } from "../../.tools/chromium.mjs";
import { expectSavedAndLoaded } from "./project.js";

let browser;
beforeAll(async () => {
    browser = await launch();
});
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
afterAll(() => browser.close());

/** An example of the manual, made to wait for its thumbnail for as long as a busy machine without a GPU needs. */
export function patient(example, moreOptions = "") {
    return example.replace("gameId:", `thumbnails: { maxWaitMs: 60000, ${moreOptions} }, gameId:`);
}

/** A new user's first visit. `seen` gathers the page's uncaught errors, its log and the addresses of its workers. */
export async function visit(url) {
    const page = await browser.newPage();
    const seen = { errors: [], log: [], workers: [] };
    page.setDefaultTimeout(100_000);
    page.on("pageerror", (error) => seen.errors.push(error.message));
    page.on("console", (message) => seen.log.push(message.text()));
    page.on("worker", (worker) => seen.workers.push(worker.url()));
    await page.goto(url);
    return { page, seen };
}

/** Runs in the page of fixtures/inBrowser.js: the outcome, and the saved thumbnail as the browser decodes it. */
async function readOutcome() {
    const { game, outcome } = await globalThis.played;
    const read = await game.thumbnails.readAsync(outcome.save.info.slot);
    if (!read.ok) {
        throw new Error(`${read.message} ${JSON.stringify(outcome.save.issues)}`);
    }
    const bitmap = await createImageBitmap(new Blob([read.picture.bytes]));
    const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
    context.drawImage(bitmap, 0, 0);
    const pixel = (x, y) => [...context.getImageData(x, y, 1, 1).data];
    return { outcome, thumbnail: { size: [bitmap.width, bitmap.height], sky: pixel(160, 45), hero: pixel(160, 135) } };
}

/** Visits a page that runs fixtures/inBrowser.js, and checks the save, the load and the picture. */
export async function expectReadmeWorksAt(url) {
    const { page, seen } = await visit(url);
    await page.waitForFunction(() => "played" in globalThis);
    const { outcome, thumbnail } = await page.evaluate(readOutcome);

    expectSavedAndLoaded(outcome);
    expect(outcome.save.issues).toEqual([]);
    expect(thumbnail).toEqual({ size: [320, 180], sky: [0, 0, 255, 255], hero: [255, 0, 0, 255] });
    expect(seen.workers).toEqual([expect.stringMatching(/^blob:/)]);
    expect(seen.errors).toEqual([]);
}
