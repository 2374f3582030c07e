// SEED=7 RUNS=1000 npm run test:slow -- test/liveness/havokProperty plays other, and more, games.
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { Actions, playStraight, playWithRollbacks } from "./physicsGame.js";

const runs = Number(process.env.RUNS ?? 6);
const pair = (arbitrary) => fc.tuple(arbitrary, arbitrary);
const actions = pair(fc.constantFrom(...Actions));
const tick = fc.record({ actions, guesses: actions, lags: pair(fc.nat(8)), isDrawn: fc.boolean() });
const game = fc.record({
    ticks: fc.array(tick, { minLength: 40, maxLength: 40 }),
    crateTick: fc.integer({ min: 1, max: 30 }),
    killTick: fc.nat(30),
});

test(
    "a game that guesses wrong and rolls back ends bit for bit as a straight run does",
    async () => {
        let rollbacks = 0;
        await fc.assert(
            fc.asyncProperty(fc.noBias(game), async (script) => {
                const played = await playWithRollbacks(script);
                rollbacks += played.rollbacks;
                expect(played.outcome).toEqual(await playStraight(script));
                // Babylon takes observers out on a timer, which holds on to the scenes until it runs.
                await new Promise((resolve) => setTimeout(resolve));
            }),
            { seed: Number(process.env.SEED ?? 1), numRuns: runs, endOnFailure: true },
        );
        expect(rollbacks).toBeGreaterThan(runs * 10);
    },
    60_000 + runs * 10_000,
);
