// How long one picture keeps the main thread in a running render loop. Chromium's trace gives the length of every
// task, waits for the GPU included; a picture's cost is what the tasks take beyond those of as many ordinary frames.
import UPNG from "upng-js";
import { bundleForBrowser } from "../.tools/bundle.mjs";
import { launch, servePage } from "../.tools/chromium.mjs";
import { encodePngAsync } from "../src/pictures/png.js";
import { median, report } from "./figures.js";

const Rounds = 15;

interface ISpan {
    name: string;
    frames: number;
    busyMs: number;
}

/** The main thread's work between each "start …" and "end" mark. */
function spansOf(trace: Buffer): ISpan[] {
    const all = JSON.parse(trace.toString()).traceEvents;
    const { pid, tid } = all.find((event) => event.name === "TimeStamp");
    const events = all.filter((event) => event.pid === pid && event.tid === tid).sort((a, b) => a.ts - b.ts);
    const marks = events.filter(({ name }) => name === "TimeStamp").map(({ ts, args }) => ({ ts, ...args.data }));
    const tasks = events.filter(({ name, dur }) => name === "RunTask" && dur > 0);
    return marks
        .filter(({ message }) => message.startsWith("start "))
        .map(({ ts: from, message }) => {
            const to = marks.find((mark) => mark.ts > from && mark.message === "end").ts;
            const inside = ({ ts, dur }): number => Math.max(Math.min(ts + dur, to) - Math.max(ts, from), 0);
            return {
                name: message.slice("start ".length),
                frames: marks.filter((mark) => mark.message === "frame" && mark.ts > from && mark.ts < to).length,
                busyMs: tasks.reduce((sum, task) => sum + inside(task), 0) / 1000,
            };
        });
}

/** The baseline is upng-js's own call. */
async function reportEncodingAsync() {
    const [width, height] = [320, 180];
    const data = Uint8ClampedArray.from({ length: width * height * 4 }, (_, at) => {
        const [x, y, channel] = [(at >> 2) % width, Math.floor(at / 4 / width), at % 4];
        return channel === 3 ? 255 : 128 + 120 * Math.sin(x / (11 + channel * 5) + y / 9) * Math.cos(y / 17 - x / 41);
    });
    const ways = [
        () => encodePngAsync({ width, height, data }),
        () => UPNG.encode([data.buffer], width, height, 0, [], true),
    ];
    const rounds: { bytes: number; ms: number }[][] = Array.from({ length: Rounds }, () => []);
    for (const round of rounds) {
        for (const way of ways) {
            const start = performance.now();
            round.push({ bytes: (await way()).byteLength, ms: performance.now() - start });
        }
    }
    const [ours, theirs] = [0, 1].map((way) => median(rounds.map((round) => round[way].ms)));
    const detail = `${ours.toFixed(0)} ms and ${rounds[0][0].bytes} bytes against ${theirs.toFixed(0)} and ${rounds[0][1].bytes}`;
    report("encoding a picture / UPNG.encode", ours / theirs, { atMost: 0.5 }, detail);
}

const cases = [
    { name: "WebGL2", engine: "WebGL2", setup: {}, target: { atMost: 1 / 20 } },
    { name: "WebGPU", engine: "WebGPU", setup: {}, target: { atMost: 1 / 20 } },
    {
        name: "WebGL2, post-processed menu",
        engine: "WebGL2",
        setup: { isPostProcessed: true },
        target: { atMost: 1 / 20 },
    },
    // These reads are the reason why the canvas is the default.
    ...["WebGL2", "WebGPU"].map((engine) => ({
        name: `${engine}, render target`,
        engine,
        setup: { source: "renderTarget" },
        target: {},
    })),
    {
        name: "WebGL2, render target with a post-process",
        engine: "WebGL2",
        setup: { source: "renderTarget", isPostProcessed: true },
        target: {},
    },
];

await reportEncodingAsync();

const server = await servePage("bench/pages/thumbnails.ts", {
    files: { "/plain.js": await bundleForBrowser("bench/pages/plainPicture.ts") },
});
const browser = await launch({ webGpu: true });
try {
    for (const height of [720, 1080]) {
        const page = await browser.newPage();
        await page.goto(server.url);
        const times: number[][] = await page.evaluate(
            `timePictures([${(height * 16) / 9}, ${height}], ${2 * Rounds + 1})`,
        );
        await page.close();
        const [ours, theirs] = times.map(median);
        const detail = `${ours.toFixed(0)} ms against ${theirs.toFixed(0)}`;
        report(
            `from frame to file, thumbnail / plain calls (WebGL2, ${height}p)`,
            ours / theirs,
            { atMost: 0.5 },
            detail,
        );
    }
    for (const { name, engine, setup, target } of cases) {
        const page = await browser.newPage();
        const failed = new Promise((_, reject) => page.on("pageerror", reject));
        const run = (script: string) => Promise.race([page.evaluate(script), failed]);
        await page.goto(`${server.url}?${engine}`);
        await run(`start(${JSON.stringify(setup)}).then((takeTurns) => (window.takeTurns = takeTurns)(1))`);
        await browser.startTracing(page, {
            categories: ["devtools.timeline", "disabled-by-default-devtools.timeline"],
        });
        await run(`takeTurns(${Rounds})`);
        const spans = spansOf(await browser.stopTracing());
        await page.close();

        const of = (way: string): ISpan[] => spans.filter((span) => span.name === way);
        const frameMs = median(of("nothing").map(({ busyMs, frames }) => busyMs / frames));
        const costsOf = (way: string): number[] => of(way).map(({ busyMs, frames }) => busyMs - frames * frameMs);
        const [ours, theirs] = [median(costsOf("thumbnail")), median(costsOf("screenshot"))];
        // A cost that is lost in the ordinary frames' own spread counts as that spread.
        const noise = median(costsOf("nothing").map(Math.abs));
        const detail = `${ours.toFixed(1)} ± ${noise.toFixed(1)} ms against ${theirs.toFixed(0)} ms`;
        report(`main thread, thumbnail / screenshot helper (${name})`, Math.max(ours, noise) / theirs, target, detail);
    }
} finally {
    await browser.close();
    await server.close();
}
