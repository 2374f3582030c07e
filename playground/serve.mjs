// Serves the playground on this machine: `npm start`. Each page load bundles the source afresh, so edit and reload.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleForBrowser, root } from "../.tools/bundle.mjs";
import { bundlePage } from "./bundlePage.mjs";

// Not every release of Havok exports its wasm file, but it lies beside the script.
const havokPath = join(createRequire(import.meta.url).resolve("@babylonjs/havok"), "../HavokPhysics.wasm");

const file = (type, path) => ({ type, read: () => readFile(path) });
const page = (path) => file("text/html; charset=utf-8", `${root}playground/${path}`);
const script = (path) => ({ type: "text/javascript", read: () => bundleForBrowser(`${root}playground/${path}`) });

/** The last bundle of the island's page, whose chunks are served from here. */
let pageScripts = new Map();
const chunk = (path) => pageScripts.has(path) && { type: "text/javascript", read: () => pageScripts.get(path) };

/** All that is served, beside those chunks. No other path reaches the disk. */
const routes = new Map([
    ["/", page("index.html")],
    ["/main.js", { type: "text/javascript", read: async () => (pageScripts = await bundlePage()).get("/main.js") }],
    ["/style.css", file("text/css", `${root}playground/style.css`)],
    ["/assets/ruins.glb", file("model/gltf-binary", `${root}playground/assets/ruins.glb`)],
    ["/range/", page("range/index.html")],
    ["/range/main.js", script("range/main.ts")],
    ["/HavokPhysics.wasm", file("application/wasm", havokPath)],
]);

/**
 * Serves the playground on 127.0.0.1 and resolves to `{ url, close }`. Port 0 takes any free port.
 * Each file is read or bundled once, unless `fresh` is true.
 */
export async function startPlayground({ port = 0, fresh = false } = {}) {
    const bodies = new Map();
    const server = createServer(async (request, response) => {
        const [path] = request.url.split("?");
        const route = routes.get(path) ?? chunk(path);
        if (!route) {
            const isFolder = routes.has(`${path}/`);
            response.writeHead(isFolder ? 302 : 404, isFolder ? { location: `${path}/` } : {}).end();
            return;
        }
        try {
            if (fresh || !bodies.has(path)) {
                bodies.set(path, route.read());
            }
            const body = await bodies.get(path);
            response.writeHead(200, { "content-type": route.type, "cache-control": "no-cache" }).end(body);
        } catch (error) {
            console.error(`Cannot serve ${path}: ${error.message}`);
            response.writeHead(500, { "content-type": "text/plain; charset=utf-8" }).end(error.message);
        }
    });
    await once(server.listen(port, "127.0.0.1"), "listening");
    return {
        url: `http://127.0.0.1:${server.address().port}/`,
        close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
    };
}

/** Starts on `port`, or on one of the next ten when it is taken. */
async function startNear(port, triesLeft = 10) {
    try {
        return await startPlayground({ port, fresh: true });
    } catch (error) {
        if (error.code !== "EADDRINUSE" || triesLeft === 0) {
            throw error;
        }
        // A browser keeps saves by origin, so another port starts with none.
        console.log(`Port ${port} is taken; trying ${port + 1}. Each port has saves of its own.`);
        return startNear(port + 1, triesLeft - 1);
    }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
    const port = process.env.PORT || "8080";
    try {
        if (!/^\d+$/.test(port) || Number(port) > 65535) {
            throw new Error(`PORT must be a number from 0 to 65535, but is "${port}".`);
        }
        const { url } = await startNear(Number(port));
        console.log(`Playground:     ${url}\nRollback range: ${url}range/\nPress Ctrl+C to stop.`);
    } catch (error) {
        console.error(`Cannot start the playground: ${error.message}`);
        process.exitCode = 1;
    }
}
