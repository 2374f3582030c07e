import { expect, test } from "@jest/globals";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { root } from "../../.tools/bundle.mjs";

// One in a hundred is a node with a body here; in bench/livenessSoak.bench.ts every one is.
test("after 1,000,000 spawns and despawns, memory is flat and the scene holds no leftover node or body", async () => {
    const command = ["--expose-gc", ".tools/run.mjs", "test/slow/soakMain.ts"];
    const { stdout } = await promisify(execFile)(process.execPath, command, { cwd: root });
    const { growth, ...counts } = JSON.parse(stdout);
    expect(counts).toEqual({ created: 1_000_000, destroyed: 1_000_000, nodes: 10_000, leftOver: 0 });
    // A leak of one pointer for each subject would be 6.4 MB.
    expect(growth).toBeLessThan(2_000_000);
}, 600_000);
