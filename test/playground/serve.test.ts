import { expect, test } from "@jest/globals";
import { spawn, spawnSync } from "node:child_process";
import { root } from "../../.tools/bundle.mjs";
import { startPlayground } from "../../playground/serve.mjs";

const script = [`${root}playground/serve.mjs`];

test("the playground's server gives its own files and no others", async () => {
    const { url, close } = await startPlayground({ port: 0 });
    const paths = ["?delay=1", "HavokPhysics.wasm", "assets/ruins.glb", "range", "serve.mjs", "package.json"];
    const responses = await Promise.all(paths.map((path) => fetch(url + path, { method: "HEAD" })));
    await close();
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    expect(responses.map(({ status }) => status)).toEqual([200, 200, 200, 200, 404, 404]);
    expect(responses[1].headers.get("content-type")).toBe("application/wasm");
});

test("it moves on from a port that is taken, and says so", async () => {
    const { url, close } = await startPlayground({ port: 0 });
    const { port } = new URL(url);
    const child = spawn(process.execPath, script, { env: { ...process.env, PORT: port } });
    let output = "";
    for await (const chunk of child.stdout) {
        output += chunk;
        if (output.includes("Ctrl+C")) {
            break;
        }
    }
    child.kill();
    await close();
    expect(output).toContain(`Port ${port} is taken`);
    expect(Number(/127\.0\.0\.1:(\d+)/.exec(output)[1])).toBeGreaterThan(Number(port));
});

test("it refuses a PORT that is no number", () => {
    const { status, stderr } = spawnSync(process.execPath, script, { env: { ...process.env, PORT: "eighty" } });
    expect([status, String(stderr)]).toEqual([1, expect.stringContaining('"eighty"')]);
});
