// Several tabs on several devices with wrong clocks, whose stores are merged, against a model that forgets nothing.
import { afterEach, expect, jest, test } from "@jest/globals";
import fc from "fast-check";
import { codesOf, expectOk, merge, startGame, TestStore } from "../slots/support.js";

afterEach(() => void jest.restoreAllMocks());

const Year = 365 * 24 * 3600_000;
const ClockErrors = [0, -10 * Year, 3 * Year];
const DeviceOfTab = [0, 0, 1, 2];

/** `before` is what its tab knew before the call, and `ancestors` all that it continues. */
type Save = { gold; slot; kind; playTimeMs; savedAt; before: Set<Save>; ancestors: Set<Save> };

class Devices {
    stores = ClockErrors.map(() => new TestStore());
    /** For each device, every save that has ever been there, by its key. */
    received = ClockErrors.map(() => new Map<string, Save>());
    tabs: any[] = [];
    count = 0;
    seen = { conflicts: 0, manualLosers: 0, automaticLosers: 0 };

    async stored(device) {
        const keys = await this.stores[device].listAsync("game/default/saves/");
        return keys.map((key) => this.received[device].get(key)!);
    }

    async learn(tab) {
        for (const save of await this.stored(tab.device)) {
            [save, ...save.ancestors].forEach((each) => tab.known.add(each));
        }
    }

    async tab(index) {
        if (!this.tabs[index]) {
            const device = DeviceOfTab[index];
            this.tabs[index] = { ...(await startGame(this.stores[device])), device, known: new Set() };
            await this.continue({ index });
        }
        return this.tabs[index];
    }

    async continue({ index }) {
        const tab = await this.tab(index);
        const stored = await this.stored(tab.device);
        const [best] = stored
            .filter((save) => !stored.some(({ ancestors }) => ancestors.has(save)))
            .sort((a, b) => b.playTimeMs - a.playTimeMs || b.savedAt - a.savedAt);
        const { status } = await tab.saves.loadLatestAsync();
        expect([status, best && tab.state.gold]).toEqual([best ? "success" : "notFound", best?.gold]);
        await (best ? this.learn(tab) : this.newGame({ index }));
    }

    async newGame({ index }) {
        const tab = await this.tab(index);
        expectOk(await tab.game.startNewGameAsync());
        await tab.saves.flushAsync();
        await this.learn(tab);
    }

    async takeOver({ index }) {
        const tab = await this.tab(index);
        tab.saves.takeOver();
        await tab.saves.flushAsync();
        await this.learn(tab);
    }

    close({ index }) {
        this.tabs[index]?.game.dispose();
        this.tabs[index] = undefined;
    }

    async save({ index, kind, slot, frames }) {
        const tab = await this.tab(index);
        const { saves, device } = tab;
        const unknown = (await this.stored(device)).filter((save) => !tab.known.has(save));
        const before = new Set<Save>(tab.known);
        await (kind === "manual" && this.learn(tab));
        tab.play(frames);
        const gold = (tab.state.gold = ++this.count);
        const savedAt = 50 * Year + ClockErrors[device] + gold;
        jest.spyOn(Date, "now").mockReturnValue(savedAt);
        const save = {
            gold,
            slot,
            kind,
            playTimeMs: saves.playTimeMs,
            savedAt,
            before,
            ancestors: new Set<Save>(tab.known),
        };
        const store = this.stores[device];
        store.calls = [];
        const { status } = await (kind === "manual" ? saves.saveAsync(slot) : saves[`${kind}Async`]());

        const created = store.calls.filter(({ method, key }) => method === "create" && key.includes("/saves/"));
        expect(created).toHaveLength(1);
        this.received[device].set(created[0].key, save);
        tab.known.add(save);
        const mustBeTold = unknown.some((other) => other.kind === "manual" || other.playTimeMs > save.playTimeMs);
        const allowed =
            kind === "manual" || unknown.length === 0
                ? ["success"]
                : mustBeTold
                  ? ["conflict"]
                  : ["conflict", "success"];
        expect(allowed).toContain(status);
        this.seen.conflicts += Number(status === "conflict");
    }

    /** A service that passes deletes on, or one that only copies files and so brings pruned ones back. */
    async sync({ from, to, passesDeletes }) {
        const [source, target] = [this.stores[from], this.stores[to]];
        await merge(source, target);
        for (const [key, save] of this.received[from]) {
            this.received[to].set(key, save);
            await (passesDeletes && !(await source.readAsync(key)) && target.deleteAsync(key));
        }
    }

    /** Every manual save is in a slot, unless it was saved over by a tab that knew it. Gives the listing. */
    async check(device) {
        const copy = new TestStore();
        await merge(this.stores[device], copy);
        const reader = await startGame(copy);
        const { slots } = expectOk(await reader.saves.listAsync());
        const golds: number[] = [];
        for (const { slot } of slots) {
            golds.push(await reader.load(slot));
        }
        const manual = [...this.received[device].values()].filter(({ kind }) => kind === "manual");
        const current = manual.filter(
            (save) => !manual.some((each) => each.slot === save.slot && each.before.has(save)),
        );
        expect(golds).toEqual(expect.arrayContaining(current.map(({ gold }) => gold)));
        expect(new Set(golds).size).toBe(slots.length);
        expect(codesOf(reader).filter((code) => code !== "conflictKept")).toEqual([]);

        const losers = slots.filter(({ slot, conflictOf }) => conflictOf && conflictOf !== slot);
        const automatic = losers.filter(({ kind }) => kind !== "manual");
        expect(automatic.length).toBeLessThanOrEqual(3);
        this.seen.automaticLosers += automatic.length;
        this.seen.manualLosers += losers.length - automatic.length;
        reader.game.dispose();
        return slots;
    }
}

const [index, device] = [fc.nat(DeviceOfTab.length - 1), fc.nat(ClockErrors.length - 1)];
const step = (weight, action, fields) => ({ weight, arbitrary: fc.record({ action: fc.constant(action), ...fields }) });
const steps = fc.oneof(
    step(12, "save", {
        index,
        kind: fc.constantFrom("manual", "manual", "autosave", "autosave", "autosave", "checkpoint"),
        slot: fc.constantFrom("a", "b"),
        frames: fc.nat(3),
    }),
    step(4, "sync", { from: device, to: device, passesDeletes: fc.boolean() }),
    step(3, "continue", { index }),
    step(2, "close", { index }),
    step(1, "takeOver", { index }),
    step(1, "newGame", { index }),
);

test("Continue takes the most played of the saves that none continues, and no manual save is lost", async () => {
    const seen = { conflicts: 0, manualLosers: 0, automaticLosers: 0 };
    const property = fc.asyncProperty(fc.array(steps, { maxLength: 40, size: "max" }), async (actions: any[]) => {
        const devices = Object.assign(new Devices(), { seen });
        for (const each of actions) {
            await devices[each.action](each);
        }
        await devices.check(0);
        for (const [from, to] of [
            [1, 0],
            [2, 0],
            [0, 1],
        ]) {
            await devices.sync({ from, to, passesDeletes: false });
        }
        expect(await devices.check(1)).toEqual(await devices.check(0));
        await devices.continue({ index: 0 });
        await devices.save({ index: 0, kind: "autosave", slot: null, frames: 0 });
        await devices.check(0);
        DeviceOfTab.forEach((_, index) => devices.close({ index }));
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
});

test("devices that take turns never conflict, and their saves stop growing, however long they go on", async () => {
    const stores = [new TestStore(), new TestStore()];
    const sizes: number[] = [];
    for (let turn = 0; turn < 80; turn++) {
        jest.spyOn(Date, "now").mockReturnValue(50 * Year + ClockErrors[turn % 2] + turn);
        // A device that syncs late brings back copies that the other has pruned.
        const [store, other] = turn % 2 ? stores : [...stores].reverse();
        await merge(other, store);
        const { game, saves, state, save, play, issues } = await startGame(store);
        expectOk(await (turn === 0 ? game.startNewGameAsync() : saves.loadLatestAsync()));
        expect(state.gold).toBe(turn);
        play(1);
        sizes.push((await save(turn === 3 ? "early" : "a", turn + 1)).info.byteLength);
        expectOk(await saves.autosaveAsync());
        const { slots } = expectOk(await saves.listAsync());
        expect([slots.filter(({ conflictOf }) => conflictOf), issues]).toEqual([[], []]);
        game.dispose();
    }
    expect(sizes[79] - sizes[66]).toBeLessThan(60);
    expect(sizes[79] - sizes[0]).toBeLessThan(1500);
});

test("a save from a device that was away for longer than a save can record is kept, and named", async () => {
    const [desktop, laptop] = [new TestStore(), new TestStore()];
    await (await startGame(desktop)).save("a", 1);
    await merge(desktop, laptop);
    await (await startGame(laptop)).save("a", -1);
    for (let gold = 2; gold < 70; gold++) {
        const { game, save } = await startGame(desktop);
        await save("a", gold);
        game.dispose();
    }
    await merge(laptop, desktop);
    const { saves, state, save, load } = await startGame(desktop);
    expect([codesOf(await saves.loadLatestAsync()), state.gold]).toEqual([["conflictKept"], 69]);
    await save("a", 70);
    await save("a", 71);
    const losers = (await saves.listAsync()).slots.filter(({ conflictOf }) => conflictOf === "a");
    expect([losers.length, await load(losers[0].slot)]).toEqual([1, -1]);
});

test("after more starts than a save can record, an unseen save that was played more wins, and a known one does not", async () => {
    const [desktop, laptop] = [new TestStore(), new TestStore()];
    const playAsync = async (store, frames, slot, gold) => {
        const { game, play, save } = await startGame(store);
        play(frames);
        await save(slot, gold);
        game.dispose();
    };
    await playAsync(desktop, 9, "finished", 1);
    await merge(desktop, laptop);
    await playAsync(laptop, 5, "b", -1);
    for (let gold = 2; gold < 70; gold++) {
        await playAsync(desktop, 1, "a", gold);
    }
    const continueAsync = async () => {
        const { saves, state } = await startGame(desktop);
        return [codesOf(await saves.loadLatestAsync()), state.gold];
    };
    expect(await continueAsync()).toEqual([[], 69]);
    await merge(laptop, desktop);
    expect(await continueAsync()).toEqual([["conflictKept"], -1]);
});
