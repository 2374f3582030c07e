// Seeded matches with drops, hitches, joins and a spectator. MATCHES=1000 plays the whole figure's, and SEED picks the
// first. Each seed plays a short match among 100 bodies, and a long one with no physics. Every 100th plays a long one
// among the bodies too. KIND keeps the kinds that have it in their names.
import { setImmediate } from "node:timers/promises";
import { playSeededMatch } from "../test/match/seededMatch.js";
import { cpuNow, report } from "./figures.js";

const [count, first] = [Number(process.env.MATCHES ?? 10), Number(process.env.SEED ?? 1)];
const kinds = [
    { name: "short matches among 100 bodies", every: 1, options: { crateCount: 95, seconds: 2, guessers: 1 } },
    { name: "long matches among 100 bodies", every: 100, options: { crateCount: 95, seconds: 14 } },
    { name: "long matches with no physics", every: 1, options: { seconds: 20 } },
]
    .filter(({ name }) => name.includes(process.env.KIND ?? ""))
    .map((kind) => ({ ...kind, played: 0, failed: 0, ticks: 0 }));

for (let seed = first; seed < first + count; seed++) {
    for (const kind of kinds.filter(({ every }) => seed % every === 0)) {
        const { ticks, problems } = await playSeededMatch(seed, kind.options);
        // Virtual time never returns to the event loop, and until then each `WeakRef` keeps its target.
        await setImmediate();
        kind.played++;
        kind.ticks += ticks;
        if (problems.length > 0) {
            kind.failed++;
            console.log(`     seed ${seed} of the ${kind.name}: ${problems.join(" ")}`);
        }
    }
    if (seed % 50 === 0) {
        console.log(`     up to seed ${seed}, ${(cpuNow() / 1000).toFixed(0)} s of work`);
    }
}
for (const { name, played, failed, ticks } of kinds) {
    report(
        `of ${played} ${name}, those with a desync, another ending or an issue`,
        failed,
        { atMost: 0 },
        `${ticks} ticks`,
    );
}
