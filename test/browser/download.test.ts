// A game that is split into chunks, on a server that at first refuses the one with the code that saves and loads.
import { afterAll, expect, test } from "@jest/globals";
import { build } from "esbuild";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename } from "node:path";
import { sourceOptions } from "../../.tools/bundle.mjs";
import { browserNames, launchBrowser } from "./browsers/index.js";

const { outputFiles } = await build({
    ...(sourceOptions as object),
    entryPoints: ["test/browser/pages/download.ts"],
    splitting: true,
    outdir: "out",
    write: false,
});

let isRefusing = true;
const server = createServer(({ url }, response) => {
    const name = url!.slice(1).split("?")[0];
    const file = outputFiles.find(({ path }) => basename(path) === name);
    const status = isRefusing && name.startsWith("laterCode") ? 503 : 200;
    response.writeHead(status, { "content-type": file ? "text/javascript" : "text/html" });
    response.end(file?.text ?? "<p>A game");
});
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => void server.close().closeAllConnections());

test.each(browserNames)("in %s a failed download is named, and saves work once the server answers", async (name) => {
    const browser = await launchBrowser(name);
    const page = await browser.newPage();
    isRefusing = true;
    await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    await page.evaluate(`import("/download.js").then(() => true)`);
    const saveAsync = () => page.evaluate(`tab.saves.saveAsync("a").then((result) => result.message ?? result.status)`);

    // A second failure in a row must not be remembered either.
    expect(await saveAsync()).toContain("The code that saves and loads did not download");
    expect(await saveAsync()).toContain("The code that saves and loads did not download");
    expect(await page.evaluate("tab.issues[0]")).toBe("downloadFailed");

    isRefusing = false;
    await page.evaluate("tab.state.gold = 5");
    // The first call may join an attempt that the server has refused already.
    await page.evaluate("tab.saves.listAsync().then(() => true)");
    expect(await saveAsync()).toBe("success");
    expect(await page.evaluate(`(tab.state.gold = 0, tab.saves.loadAsync("a").then(() => tab.state.gold))`)).toBe(5);
    await browser.close();
});
