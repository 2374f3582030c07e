import { expect, test } from "@jest/globals";
import { execFile } from "node:child_process";
import { promisify } from "node:util";

test("seeded mutations with repaired checksums, and files built to use up memory, stay within a small heap", async () => {
    const command = ["--max-old-space-size=160", ".tools/run.mjs", "test/slow/fuzz.ts"];
    // Through a small process, since on Linux a child's peak memory starts at its parent's size.
    const relay = 'child_process.execFileSync(process.execPath, process.argv.slice(1), { stdio: "inherit" })';
    const { stdout } = await promisify(execFile)(process.execPath, ["-e", relay, "--", ...command]);
    const { outcomes, bombs, peakMiB } = JSON.parse(stdout);
    expect(Object.keys(outcomes).sort()).toEqual(["damaged", "newerVersion", "opened", "tooLarge"]);
    expect(outcomes.opened).toBeGreaterThan(200);
    expect(new Set(Object.values(bombs))).toEqual(new Set(["damaged"]));
    expect(peakMiB).toBeLessThan(400);
});
