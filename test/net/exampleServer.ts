import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach } from "@jest/globals";
import { until } from "./support.js";

const cleanUps: (() => unknown)[] = [];
afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0).reverse()) {
        await cleanUp();
    }
});

/** An empty folder that goes after the test. */
export function createFolder() {
    const folder = mkdtempSync(join(tmpdir(), "continuity-server-"));
    cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
    return folder;
}

/** Starts a program that is killed after the test, and waits until it prints `sign`. */
export async function startProcess(command: string, args: string[], env: object, sign: RegExp) {
    const child = spawn(command, args, { env: { ...process.env, ...env } });
    let output = "";
    let hasEnded = false;
    [child.stdout, child.stderr].forEach((stream) => stream.on("data", (data) => (output += data)));
    const ended = once(child, "close")
        .catch((error) => (output += `${error.message}. Is it installed and on PATH?`))
        .finally(() => (hasEnded = true));
    const kill = (signal: NodeJS.Signals = "SIGKILL") => (child.kill(signal), ended);
    cleanUps.push(() => kill());
    await until(() => hasEnded || sign.test(output));
    if (!sign.test(output)) {
        throw new Error(`${command} did not start: ${output}`);
    }
    return {
        kill,
        signal: (name: NodeJS.Signals) => child.kill(name),
        output: () => output,
        found: sign.exec(output)![0],
    };
}

/** Runs what `npm run server` runs. */
export async function startExampleServer(env: Record<string, string>) {
    const args = ["--max-old-space-size=512", ".tools/run.mjs", "playground/server/main.ts"];
    const all = { PORT: "0", REDIS_URL: "", S3_BUCKET: "", ...env };
    const server = await startProcess(process.execPath, args, all, /(?<=Listening on )ws:\S+(?=\n)/);
    return { ...server, url: server.found };
}
