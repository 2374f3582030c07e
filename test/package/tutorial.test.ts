// Follows docs/tutorial.md, and the sections of other pages that go on with its game.
// With TUTORIAL_PICTURES=docs/images it also takes their pictures anew.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { fork } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import UPNG from "upng-js";
import { launch } from "../../.tools/chromium.mjs";
import { readPage } from "../../.tools/markdown.mjs";
import { installTimeout, packedFile, Project } from "./project.js";

const { blocks } = readPage("docs/tutorial.md");
const parent = new Project();
const clone = Object.assign(new Project(), { folder: parent.path("clone") });
const game = Object.assign(new Project(), { folder: parent.path("courtyard") });
const viewport = { width: 720, height: 405 };
/** A busy machine without a GPU needs longer for a save's picture than the default allows. */
const patience = "thumbnails: { maxWaitMs: 60000 }, ";
const errors: string[] = [];
let browser, page, server, url;

/** The listings under the tutorial's heading with this number, or all those of the page with this name. */
function listingsOf(step) {
    const isNumber = typeof step === "number";
    const path = `docs/${isNumber ? "tutorial" : step}.md`;
    const lines = readFileSync(path, "utf8").split("\n");
    const headingOf = ({ linesBefore }) => lines.slice(0, linesBefore).findLast((line) => line.startsWith("## "));
    return readPage(path).blocks.filter(
        (block) => block.language.startsWith("diff ") && (!isNumber || headingOf(block).startsWith(`## ${step}.`)),
    );
}

function replaceOnce(file, before, after) {
    const parts = game.read(file).split(before);
    expect([before, parts.length - 1]).toEqual([before, 1]);
    game.write(file, parts.join(after));
}

/** Makes a step's edits with the page closed, and opens it again. */
async function follow(step, edit = () => {}) {
    await page.goto("about:blank");
    await (server?.kill() && once(server, "exit"));
    game.write("src/main.ts", game.read("src/main.ts").replace(patience, ""));
    for (const { language, code } of step ? listingsOf(step) : []) {
        const without = (sign) => code.replace(new RegExp(`^\\${sign}.*\\n`, "gm"), "").replace(/^./gm, "");
        replaceOnce(language.slice("diff ".length), without("+"), without("-"));
    }
    edit();
    game.write("src/main.ts", game.read("src/main.ts").replace("gameId:", `${patience}gameId:`));
    // Vite would bundle Babylon again for each new import, and reload the page under the test.
    const imports = ["", "/inspect", "/gui"].map((entry) => `babylon-continuity${entry}`);
    server = fork("serveVite.js", ["dev", new URL(url ?? "http://127.0.0.1").port, ...imports], {
        cwd: game.folder,
        execArgv: [],
        env: { PATH: process.env.PATH },
    });
    url = await new Promise((resolve, reject) => server.once("message", resolve).once("exit", reject));
    await open();
}

async function open() {
    await page.goto(url);
    await shows("#score", /\d/);
    await page.addScriptTag({ type: "module", url: "/src/probe.js" });
    await page.waitForFunction(() => globalThis.scene?.isReady());
}

const shows = (selector, text) => page.locator(selector, { hasText: text }).waitFor();
const frames = (count) => page.evaluate((each) => globalThis.waitFrames(each), count);
const stopAnimations = () => page.evaluate(() => (globalThis.scene.animationsEnabled = false));

async function choose(name) {
    await page.getByRole("button", { name }).click();
    await page.locator("#title").waitFor({ state: "hidden" });
    // A player is held until it has been seen to have ground.
    await frames(3);
}

async function takeThreeCoins() {
    await page.evaluate(() => globalThis.rollUntil("Coins: 3"));
    await shows("#score", "Coins: 3");
}

/** The pixels of the page, without its message. */
async function picture(name?) {
    await page.waitForFunction(() => globalThis.scene.isReady());
    await frames(3);
    const folder = name && process.env.TUTORIAL_PICTURES;
    const path = folder ? join(folder, `tutorial-${name}.png`) : undefined;
    const png = await page.screenshot({ path, style: "#message { display: none }" });
    return new Uint8Array(UPNG.toRGBA8(UPNG.decode(png))[0]);
}

const shareThatDiffers = (a, b) => a.filter((value, index) => Math.abs(value - b[index]) > 16).length / a.length;

beforeAll(async () => {
    // The suite's setup has run the first block, which packs the clone.
    const [, install] = blocks.filter(({ language }) => language === "sh");
    cpSync("examples", clone.path("examples"), { recursive: true });
    cpSync(packedFile, clone.path("babylon-continuity-0.3.0.tgz"));
    clone.run("sh", "-ec", install.code);
    game.copyFixture("serveVite.js");
    game.copyFixture("probe.js", "src");
    browser = await launch();
    page = await browser.newPage({ viewport });
    page.setDefaultTimeout(100_000);
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => /babylon-continuity/.test(message.text()) && errors.push(message.text()));
}, installTimeout);

afterAll(async () => {
    server?.kill();
    await browser?.close();
});

test("the game knows nothing of the package, and gains saving, Continue and autosave in at most ten lines", () => {
    const files = ["main", "ghost", "hero", "level", "keyboard", "screens"].map((name) => game.read(`src/${name}.ts`));
    expect(files.join()).not.toMatch(/continuity|save/i);
    const added = listingsOf(2).flatMap(({ code }) => code.match(/^\+.*/gm));
    expect(added.length).toBeLessThanOrEqual(10);
    expect(added.filter((line) => line.length > 121)).toEqual([]);
});

test("1. the game runs as it is", async () => {
    await follow(1);
    await choose("New game");
    await picture("start");
    expect(errors).toEqual([]);
});

test("2. after a reload, Continue looks the same, with a save and with only an autosave", async () => {
    await follow(2);
    await choose("New game");
    const start = await picture();
    await takeThreeCoins();
    await stopAnimations();
    await page.keyboard.press("k");
    await shows("#message", "Saved");
    const saved = await picture("saved");

    await open();
    await stopAnimations();
    await choose("Continue");
    expect(shareThatDiffers(saved, await picture("continued"))).toBeLessThan(0.001);
    expect(await page.evaluate(() => globalThis.scene.getMeshesById("ghost").length)).toBe(3);
    expect(shareThatDiffers(saved, start)).toBeGreaterThan(0.05);

    await page.evaluate(() => globalThis.rollFor("KeyD", 30));
    const left = await picture();
    await open();
    await stopAnimations();
    await choose("Continue");
    expect(shareThatDiffers(left, await picture())).toBeLessThan(0.001);
    expect(shareThatDiffers(left, saved)).toBeGreaterThan(0.01);
    expect(errors).toEqual([]);
});

test("3. Escape opens the slot screen", async () => {
    await follow(3);
    await page.setViewportSize({ ...viewport, height: 500 });
    await choose("Continue");
    await page.keyboard.press("k");
    await shows("#message", "Saved");
    const playing = await picture();
    await page.keyboard.press("Escape");
    await frames(8);
    expect(shareThatDiffers(playing, await picture("slots"))).toBeGreaterThan(0.3);
    expect(errors).toEqual([]);
    await page.setViewportSize(viewport);
});

test.each([
    ["the field that is taken away", ['["coins"]', "[]"], /fields: \["coins"\]/],
    ["nothing", ["fields: []", 'fields: ["coins"]'], /^All saved$/],
])("FindUnsavedAsync finds %s", async (what, [before, after], expected) => {
    await follow(what === "nothing" ? undefined : "testing", () => replaceOnce("src/main.ts", before, after));
    await choose("New game");
    await page.keyboard.press("c");
    await shows("#message", "press V");
    await takeThreeCoins();
    await page.keyboard.press("v");
    await shows("#message", /^(?!Play)./);
    expect(await page.textContent("#message")).toMatch(expected);
    expect(errors).toEqual([]);
});

test("the patched game opens the old save, and compiles", async () => {
    await takeThreeCoins();
    await page.keyboard.press("k");
    await shows("#message", "Saved");
    await follow("shipping");
    await choose("Continue");
    await shows("#score", "Gold: 30");
    expect(await page.evaluate(() => globalThis.scene.getMeshByName("Gate").position.y)).toBeCloseTo(-1.05);
    await frames(8);
    await picture("patched");
    expect(errors).toEqual([]);
    await page.goto("about:blank");
    game.run("npx", "tsc");
});
