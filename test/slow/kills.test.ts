import { expect, test } from "@jest/globals";
import { FileStore } from "babylon-continuity/node";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { codesOf, startGame } from "../slots/support.js";
import { createFolder } from "../storage/folder.js";

test("processes that share a folder and are killed mid-save lose no acknowledged save", async () => {
    const { bundleForNode } = await import("../../.tools/bundle.mjs");
    const script = await bundleForNode(`${process.cwd()}/test/slow/saveForEver.ts`);
    const folder = createFolder();
    const reader = await startGame(new FileStore(folder));
    const saveAndKill = async (slot: string, from: number, delayMs: number) => {
        const child = spawn(process.execPath, [script, folder, slot, String(from)], { stdio: ["ignore", "pipe", 2] });
        const closed = once(child, "close");
        let acknowledged = 0;
        for await (const line of createInterface(child.stdout!)) {
            acknowledged = Number(line);
            if (acknowledged === from + 2) {
                setTimeout(() => child.kill("SIGKILL"), delayMs);
            }
        }
        expect((await closed)[1]).toBe("SIGKILL");
        return acknowledged;
    };
    for (let round = 1; round <= 4; round++) {
        const last = await Promise.all(
            ["a", "b"].map((slot, i) => saveAndKill(slot, round * 1000, round * 5 + i * 17)),
        );
        for (const [index, slot] of ["a", "b"].entries()) {
            const gold = await reader.load(slot);
            expect([last[index], last[index] + 1]).toContain(gold);
            expect(reader.state.ballast.at(-1)).toBe(gold % 256);
        }
    }
    expect([(await reader.slots()).sort(), codesOf(reader)]).toEqual([["a", "b"], []]);
});
