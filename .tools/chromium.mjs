// Starts Chromium and serves pages to it, for browser tests and benchmarks.
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { bundleForBrowser } from "./bundle.mjs";

/** The path in the environment variable `setting`, or else of a program on PATH. The first name is Debian's. */
export function findProgram(names, setting) {
    const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
    const found = process.env[setting] ?? onPath.find((path) => existsSync(path));
    if (!found) {
        throw new Error(`${names[0]} is not on PATH. Install it (apt-get install ${names[0]}) or set ${setting}.`);
    }
    return found;
}

/** Playwright's launch options: software rendering, and no traffic of the browser's own. */
export function launchOptions({ webGpu = false } = {}) {
    const args = [
        "--use-angle=swiftshader",
        "--enable-unsafe-swiftshader",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        ...(webGpu ? ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-vulkan=swiftshader"] : []),
    ];
    return { executablePath: findProgram(["chromium", "chromium-browser", "google-chrome"], "CHROMIUM_PATH"), args };
}

/** A headless browser. */
export function launch(options) {
    return chromium.launch(launchOptions(options));
}

const types = { js: "text/javascript", wasm: "application/wasm" };

/** Serves `files`, by URL path, on a free loopback port. */
export async function serve(files, { headers = {} } = {}) {
    const server = createServer((request, response) => {
        const { pathname } = new URL(request.url, "http://127.0.0.1");
        const type = types[pathname.split(".").pop()] ?? "text/html; charset=utf-8";
        response.writeHead(pathname in files ? 200 : 404, { "content-type": type, ...headers }).end(files[pathname]);
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    return {
        url: `http://127.0.0.1:${server.address().port}/`,
        close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
    };
}

/** Serves an empty page that runs the TypeScript module `entry`, and any other `files`. */
export async function servePage(entry, { files = {}, headers } = {}) {
    const page = '<!doctype html><link rel="icon" href="data:,"><body><script type="module" src="/page.js"></script>';
    return serve({ "/": page, "/page.js": await bundleForBrowser(entry), ...files }, { headers });
}
