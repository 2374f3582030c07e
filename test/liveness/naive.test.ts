import { Logger } from "@babylonjs/core/Misc/logger.js";
import { expect, test } from "@jest/globals";
import { LivenessTracker } from "babylon-continuity";
import fc from "fast-check";

Logger.LogLevels = Logger.NoneLogLevel;

/** The rules, written as plainly as they can be: every call looks at every subject. */
class NaiveTracker {
    rows: any[] = [];
    destroyed = new Set();
    tick = 0;
    latest: number | undefined;

    get size() {
        return this.rows.length;
    }
    row = (subject) => this.rows.find((row) => row.subject === subject);
    spawnOf = (row) => row.confirmedSpawn ?? row.spawn;
    despawnOf = (row) => row.confirmedDespawn ?? Math.min(...row.deaths);
    isWithdrawn = (row) => row.unclaimed && row.confirmedSpawn === undefined;
    isIn = (row, tick, now) =>
        !this.isWithdrawn(row) &&
        !(row.unclaimed && tick === now && tick === this.spawnOf(row)) &&
        this.spawnOf(row) <= tick &&
        tick <= this.despawnOf(row);

    call(row, name) {
        try {
            row.options[name](row.subject);
        } catch {
            // The next callback still runs.
        }
    }
    register(subject, options) {
        if (!this.row(subject)) {
            this.destroyed.delete(subject);
            this.rows.push({
                subject,
                options,
                spawn: options.spawnTick ?? this.tick,
                deaths: [],
                live: true,
                key: "",
            });
        }
    }
    deregister(subject) {
        this.rows = this.rows.filter((row) => row.subject !== subject);
    }
    isRegistered = (subject) => Boolean(this.row(subject));
    isAlive = (subject, tick) =>
        this.row(subject) ? this.isIn(this.row(subject), tick, this.tick) : !this.destroyed.has(subject);
    spawn(subject, tick) {
        const row = this.row(subject) ?? { deaths: [] };
        Object.assign(row, { confirmedSpawn: tick, deaths: row.deaths.filter((death) => death >= tick) });
    }
    despawn = (subject, tick) => Object.assign(this.row(subject) ?? {}, { confirmedDespawn: tick });
    clearDespawn = (subject) => Object.assign(this.row(subject) ?? {}, { confirmedDespawn: undefined, deaths: [] });
    predictDespawn = (subject, tick) => this.row(subject)?.deaths.push(tick);
    predictSpawn(key, tick, options) {
        let row = this.rows.find((each) => each.key === key);
        if (!row) {
            this.register(options.create(), options);
            row = Object.assign(this.rows.at(-1), { key });
        } else if (!row.unclaimed && row.spawn !== tick) {
            throw new Error("The key is in use.");
        }
        Object.assign(row, { spawn: tick, unclaimed: false, options });
        if (!row.live && this.isIn(row, tick, tick)) {
            row.live = true;
            this.call(row, "onRespawn");
        }
    }
    rewind(tick) {
        for (const row of this.rows) {
            row.deaths = row.deaths.filter((death) => death < tick);
            row.unclaimed ||= row.key !== "" && row.spawn >= tick;
        }
        this.restoreLiveness(tick);
    }
    restoreLiveness(tick) {
        this.tick = tick;
        this.latest = Math.max(tick, this.latest ?? tick);
        const changed = this.rows.filter((row) => row.live !== this.isIn(row, tick, tick));
        changed.forEach((row) => (row.live = !row.live));
        changed.forEach((row) => this.rows.includes(row) && this.call(row, row.live ? "onRespawn" : "onDespawn"));
    }
    destroyOldSubjects(threshold = (this.latest ?? 0) - 4) {
        const old = this.rows.filter(
            (row) => this.despawnOf(row) < threshold || (this.isWithdrawn(row) && row.spawn < threshold),
        );
        old.forEach(({ subject }) => (this.deregister(subject), this.destroyed.add(subject)));
        old.forEach((row) => this.call(row, "onDestroy"));
    }
    living() {
        const rows = this.rows.filter(({ live }) => live);
        return rows
            .sort((a, b) => this.spawnOf(a) - this.spawnOf(b) || a.key.localeCompare(b.key))
            .map(({ subject }) => subject);
    }
}

const Ticks = [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 5000];
const tick = fc.constantFrom(...Ticks);
const who = fc.nat(11);
const marks = ["spawn", "despawn", "predictDespawn", "clearDespawn", "deregister"];
const reaction = fc.record({
    call: fc.constantFrom("none", "none", "throw", "register", "deregister", "despawn"),
    who,
    tick,
});
const calls = ["register", "register", "predictSpawn", "predictSpawn", "restoreLiveness", "restoreLiveness", "rewind"];
const step = fc.record({
    call: fc.constantFrom(...calls, ...marks, "destroyOldSubjects"),
    who,
    tick,
    useDefault: fc.boolean(),
    reaction,
});

/** Plays the steps, and returns all that the tracker did and said along the way. */
function play(tracker, steps) {
    const subjects = Array.from({ length: 12 }, (_, id) => ({ id }));
    const log = [];
    const callbacks = (reaction) => {
        const callback = (name) => (subject) => {
            log.push(`${name} ${subject.id}`);
            if (reaction.call === "throw") {
                throw new Error("oops");
            }
            run({ ...reaction, reaction: { call: "none" } });
        };
        return { onRespawn: callback("respawn"), onDespawn: callback("despawn"), onDestroy: callback("destroy") };
    };
    const run = ({ call, who, tick, useDefault, reaction }: any) => {
        if (call === "register") {
            tracker.register(subjects[who], { spawnTick: useDefault ? undefined : tick, ...callbacks(reaction) });
        } else if (call === "predictSpawn") {
            const create = () => (log.push(`create ${who}`), (subjects[who] = { id: who }));
            try {
                tracker.predictSpawn("abc"[who % 3], tick, { create, init() {}, ...callbacks(reaction) });
            } catch {
                log.push("refused");
            }
        } else if (marks.includes(call)) {
            tracker[call](subjects[who], tick);
        } else if (call !== "none") {
            tracker[call](call === "destroyOldSubjects" && useDefault ? undefined : tick);
        }
    };
    for (const step of steps) {
        run(step);
        const spans = subjects.map((subject) => Ticks.map((tick) => Number(tracker.isAlive(subject, tick))).join(""));
        const registered = subjects.map((subject) => Number(tracker.isRegistered(subject))).join("");
        log.push(`${tracker.tick} ${tracker.size} ${registered} ${tracker.living().map(({ id }) => id)} ${spans}`);
    }
    return log;
}

test("the tracker agrees with a naive scan under random calls, with callbacks that register, deregister or throw", () => {
    const seen = new Set();
    const property = fc.property(fc.array(step, { maxLength: 80, size: "max" }), (steps) => {
        const expected = play(new NaiveTracker(), steps);
        expect(play(new LivenessTracker({ historyTicks: 4 }), steps)).toEqual(expected);
        expected.forEach((line) => seen.add(line.split(" ")[0]));
    });
    fc.assert(property, { seed: 6, numRuns: 600 });
    expect([...seen]).toEqual(expect.arrayContaining(["respawn", "despawn", "destroy", "create", "refused"]));
});
