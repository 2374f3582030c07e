// Seeded matches with drops, hitches, joins and a spectator, among 100 bodies. MATCHES=1000 plays the whole figure's,
// and SEED picks the first. Players change their input three times a second, and in every twentieth match at each tick,
// which costs twice as much.
import { setImmediate } from "node:timers/promises";
import { playSeededMatch } from "../test/match/seededMatch.js";
import { cpuNow, report } from "./figures.js";

const [count, first] = [Number(process.env.MATCHES ?? 10), Number(process.env.SEED ?? 1)];
let [failed, ticks] = [0, 0];
for (let seed = first; seed < first + count; seed++) {
    const match = await playSeededMatch(seed, 95, seed % 20 === 1 ? 1 : 20);
    // Virtual time never returns to the event loop, and until then each `WeakRef` keeps its target.
    await setImmediate();
    ticks += match.ticks;
    failed += Number(match.problems.length > 0);
    if (match.problems.length > 0 || (seed - first) % 10 === 9) {
        const seconds = (cpuNow() / 1000).toFixed(0);
        console.log(`     match ${seed}, ${failed} failed so far, ${seconds} s of work. ${match.problems.join(" ")}`);
    }
}
report(`of ${count} matches, those with a desync, another ending or an issue`, failed, { atMost: 0 }, `${ticks} ticks`);
