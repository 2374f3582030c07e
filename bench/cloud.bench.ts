// A SyncedStore and a seal, each beside the same game without it; and how many accounts one save server serves.
// Node saves to a FileStore and Chromium to IndexedDB.
import { HttpStore } from "babylon-continuity/cloud";
import { spawn } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as work from "./cloudWork.js";
import { median, report } from "./figures.js";
import { type Measure, onEachPlatform } from "./platforms.js";

const ms = (value: number) => `${value.toPrecision(3)} ms`;

/** The median ratio of each round's two times, and the bounds that hold the true one with 95 % confidence. */
function ratioOf(ours: number[], theirs: number[]) {
    const ratios = ours.map((each, round) => each / theirs[round]).sort((a, b) => a - b);
    const [middle, reach] = [ratios.length >> 1, Math.ceil(Math.sqrt(ratios.length))];
    const [low, value, high] = [-reach, 0, reach].map((offset) => ratios[middle + offset]);
    const text = `${value.toFixed(2)} (${low.toFixed(2)} to ${high.toFixed(2)}), ${ms(median(ours))} / ${ms(median(theirs))}`;
    return { low, value, text };
}

async function reportAll(where: string, measure: Measure<typeof work>) {
    for (const count of [100, 10_000]) {
        const [open, sealed, control] = await measure("measureSeal", count);
        const [total, stall] = [ratioOf(sealed.total, open.total), ratioOf(sealed.stall, open.stall)];
        report(
            `${where}: a sealed save of ${count} objects from call to result, to an open one`,
            total.value,
            { atMost: 1.1 },
            total.text,
        );
        // A seal that adds nothing gives exactly the target, so it misses when its whole interval lies above that.
        const detail = `${stall.text}; a second open game: ${ratioOf(control.stall, open.stall).text}`;
        report(`${where}: the lower bound of that ratio for their longest stalls`, stall.low, { atMost: 1 }, detail);
        const [local, synced] = await measure("measureSyncedSave", count);
        const { value, text } = ratioOf(synced.total, local.total);
        report(
            `${where}: a synced save of ${count} objects from call to result, to a local one`,
            value,
            { atMost: 1.1 },
            text,
        );
    }
    for (const slots of [3, 200]) {
        const { requests, local, known, fresh } = await measure("measureRequests", slots);
        const beside = (synced: { ms: number }) => `${ms(synced.ms)}, beside ${ms(local.ms)} with no server`;
        report(`${where}: requests of an autosave, ${slots} slots`, requests, { atMost: 3 });
        report(`${where}: round trips of Continue when nothing is new`, known.roundTrips, { atMost: 1 }, beside(known));
        report(`${where}: round trips of Continue on a new device`, fresh.roundTrips, { atMost: 3 }, beside(fresh));
    }
}

/** An account is served with the three requests of one autosave of 50 KB, among six such copies. */
async function reportServer(folder: string) {
    const env = { ...process.env, PORT: "0", SAVES_DIR: folder, S3_BUCKET: "", REDIS_URL: "" };
    const server = spawn(process.execPath, [".tools/run.mjs", "playground/server/main.ts"], {
        env,
        stdio: ["ignore", "pipe", "inherit"],
    });
    try {
        const url = `http:${/(?<=ws:)\S+/.exec(`${await once(server.stdout, "data")}`)}/saves`;
        const bytes = randomBytes(50_000);
        const accounts = Array.from({ length: 32 }, () => {
            const authorization = `Bearer ${randomUUID()}`;
            return new HttpStore(url, { headers: () => ({ authorization }) });
        });
        // What a SyncedStore sends. Its own work would take the processor from the server.
        const autosave = async (from: number, to: number, store: HttpStore) => {
            for (let copy = from; copy < to; copy++) {
                await store.listAsync("");
                await store.createAsync(`synced/player/0123456789ab-${copy}`, bytes);
                await store.deleteAsync(`synced/player/0123456789ab-${copy - 6}`);
            }
        };
        await Promise.all(accounts.map((store) => autosave(0, 8, store)));
        const start = performance.now();
        await Promise.all(accounts.map((store) => autosave(8, 28, store)));
        const perSecond = (accounts.length * 20 * 1000) / (performance.now() - start);
        report(
            "accounts that one process serves a second, over a FileStore",
            perSecond,
            {},
            "with the clients on the same machine",
        );
    } finally {
        server.kill();
        await once(server, "close");
    }
}

await onEachPlatform(work, reportAll);
const folder = mkdtempSync(join(tmpdir(), "continuity-"));
await reportServer(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
