import { expect, test } from "@jest/globals";
import { RollbackLoop } from "babylon-continuity";
import fc from "fast-check";

const Ticks = 70;
const MaxDelay = 10;

/** Ships on a line. Bullets hurt ships and set off mines, which the server lays; the order of it all matters. */
function createShooter(inputAt, syncTestTicks = 0) {
    const world = { checksum: 0, shots: [0, 0] };
    const ships = [0, 1].map((id) => ({ kind: "ship", id, x: id * 12, health: 4 }));
    const counts = { created: 0, destroyed: 0 };
    const confirmable = [];
    const loop = new RollbackLoop({ step, historyTicks: MaxDelay + 2, syncTestTicks });
    const { liveness } = loop;
    const byKey = new Map();
    const desyncs = [];
    loop.onDesyncObservable.add((desync) => desyncs.push(desync));

    const track = (subject) => {
        loop.track(subject, {
            save: () => JSON.stringify(subject),
            load: (text) => Object.assign(subject, JSON.parse(text)),
        });
        counts.created++;
        return subject;
    };
    const onDestroy = () => counts.destroyed++;
    track(world);
    ships.forEach((ship) => liveness.register(track(ship), { onDestroy }));

    function fire(ship, tick) {
        // A shot's number comes back at another tick when an earlier input changes.
        const key = `ship ${ship.id} shot ${world.shots[ship.id]++}`;
        const create = () => track({ kind: "bullet", key, age: 0 });
        const init = (bullet) => Object.assign(bullet, { x: ship.x, owner: ship.id });
        const bullet = liveness.predictSpawn(key, tick, { create, init, onDestroy });
        liveness.despawn(bullet, tick + 12);
        byKey.set(key, bullet);
        confirmable.push({ call: "spawn", key, tick });
    }

    function step(tick) {
        for (const subject of liveness.living() as any[]) {
            world.checksum = (world.checksum * 31 + subject.x + subject.kind.length) % 1_000_003;
            if (subject.kind === "ship") {
                const input = inputAt(subject.id, tick);
                subject.x += (input % 3) - 1;
                if (input >= 3) {
                    fire(subject, tick);
                }
            } else if (subject.kind === "bullet") {
                fly(subject, tick);
            } else if (++subject.x % 7 === 0 && subject.kind === "spark") {
                liveness.despawn(subject, tick);
            }
        }
    }

    function fly(bullet, tick) {
        bullet.x += bullet.owner === 0 ? 2 : -2;
        bullet.age++;
        const isNear = (other) => Math.abs(other.x - bullet.x) <= 1;
        const isTarget = (other) => other.kind === "mine" || (other.kind === "ship" && other.id !== bullet.owner);
        const target: any = liveness.living().find((other) => isTarget(other) && isNear(other));
        if (target) {
            liveness.despawn(bullet, tick);
            confirmable.push({ call: "despawn", key: bullet.key, tick });
            // With no key, each replay makes a new spark.
            liveness.register(track({ kind: "spark", x: bullet.x }), { onDestroy });
            if (--target.health === 0) {
                liveness.despawn(target, tick + (target.kind === "ship" ? 20 : 0));
            }
        }
    }

    const layMine = ({ tick, x }) =>
        liveness.register(track({ kind: "mine", x, health: 1 }), { spawnTick: tick, onDestroy });
    const snapshot = () => JSON.stringify([loop.tick, world, liveness.living()]);
    return { loop, layMine, snapshot, byKey, confirmable, counts, desyncs };
}

const delay = fc.nat(MaxDelay);
const perTick = (arbitrary) => fc.array(arbitrary, { minLength: Ticks, maxLength: Ticks });
const match = fc.record({
    inputs: perTick(fc.record({ mine: fc.nat(3), theirs: fc.nat(3), guess: fc.nat(4), delay })),
    mines: fc.uniqueArray(fc.record({ tick: fc.nat(Ticks - 1), x: fc.integer({ min: -9, max: 9 }), delay }), {
        selector: ({ tick }) => tick,
    }),
    confirmEvery: fc.integer({ min: 1, max: 4 }),
    // A game may get round to a rollback some ticks after it has heard of the need.
    patience: fc.nat(1),
    syncTestTicks: fc.constantFrom(0, 0, 3),
});

test("a shooter with mispredictions, confirmations and late server spawns ends as with the right inputs all along", () => {
    const totals = { rollbacks: 0, confirmations: 0, hits: 0, mispredicted: 0 };
    const property = fc.property(match, ({ inputs, mines, confirmEvery, patience, syncTestTicks }: any) => {
        const end = Ticks + MaxDelay + 2;
        const truth = createShooter((id, tick) => inputs[tick]?.[id === 0 ? "mine" : "theirs"] ?? 1);
        mines.forEach(truth.layMine);
        while (truth.loop.tick < end) {
            truth.loop.advance();
        }
        const facts = truth.confirmable.filter((_, index) => index % confirmEvery === 0);

        let now = 0;
        const inputAt = (id, tick) => {
            const input = inputs[tick];
            return !input ? 1 : id === 0 ? input.mine : tick + input.delay <= now ? input.theirs : input.guess;
        };
        const game = createShooter(inputAt, syncTestTicks);
        const wait = syncTestTicks > 0 ? 0 : patience;
        let from = Infinity;
        for (; now < end; now++) {
            inputs.forEach(({ theirs, guess, delay }, tick) => {
                from = tick + delay === now && theirs !== guess ? Math.min(from, tick) : from;
            });
            for (const mine of mines.filter(({ tick, delay }) => tick + delay === now)) {
                game.layMine(mine);
                from = Math.min(from, mine.tick);
            }
            // The server confirms a tick once it has all inputs for it.
            for (const { call, key, tick } of facts.filter(({ tick }) => tick + MaxDelay === now)) {
                if (game.loop.liveness.isRegistered(game.byKey.get(key) ?? {})) {
                    game.loop.liveness[call](game.byKey.get(key), tick);
                    from = Math.min(from, tick);
                    totals.confirmations++;
                }
            }
            if (from < Infinity && (now % (wait + 1) === 0 || now === end - 1)) {
                expect(game.loop.resimulateFrom(from)).toBe(true);
                from = Infinity;
                totals.rollbacks++;
            }
            game.loop.advance();
        }
        expect(game.snapshot()).toBe(truth.snapshot());
        expect(game.desyncs).toEqual([]);
        totals.hits += truth.confirmable.filter(({ call }) => call === "despawn").length;
        totals.mispredicted += game.counts.created - truth.counts.created;
        game.loop.dispose();
        // All but the world, which was never registered.
        expect(game.counts.destroyed).toBe(game.counts.created - 1);
    });
    fc.assert(property, { seed: 66, numRuns: 150 });
    expect(Math.min(...Object.values(totals))).toBeGreaterThan(200);
});
