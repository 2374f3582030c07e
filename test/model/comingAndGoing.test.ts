// One property: after `success`, the game equals the model, or an issue names the difference. The model is a number
// for each thing. Players, handlers and streamed nodes come and go at any moment, callbacks throw or wait, and
// autosaves fire on title screens.
import { expect, test } from "@jest/globals";
import { MemoryStore, SaveBehavior } from "babylon-continuity";
import fc from "fast-check";
import { createGame, deferred, ok, play } from "../support/game.js";
import { settle } from "../support/scene.js";
import { all, createThing, one } from "../world/support.js";
import { is } from "./steps.js";

const Players = ["ann", "bob"];
const visitor = fc.constantFrom(...Players, "quest", "guard");
const toggles = fc.array(visitor, { maxLength: 2 });
/** Who comes or goes right after a transition's call, while its map builds, and inside its restore. */
const moments = fc.record({ called: toggles, building: toggles, restoring: toggles });
const map = fc.constantFrom("a", "b");
const slot = fc.constantFrom("one", "two");
const step = fc.oneof(
    { weight: 6, arbitrary: is("change", { index: fc.nat(20) }) },
    { weight: 4, arbitrary: is("toggle", { name: visitor }) },
    { weight: 1, arbitrary: is("setCallback", { mode: fc.constantFrom("plain", "async", "throws", "rejects") }) },
    { weight: 3, arbitrary: is("save", { slot }) },
    { weight: 2, arbitrary: is("autosave") },
    { weight: 4, arbitrary: is("load", { slot: fc.constantFrom("one", "two", null), moments }) },
    { weight: 3, arbitrary: is("travel", { map, moments }) },
    { weight: 1, arbitrary: is("newGame", { map, moments }) },
    { weight: 1, arbitrary: is("quit", { map, moments }) },
    { weight: 1, arbitrary: is("restart") },
);

class Play {
    store = new MemoryStore();
    /** What each thing should be. One that is not here is 0. */
    model: Record<string, number> = {};
    map: string | null = null;
    isInProgress = false;
    slots = new Map<string, any>();
    latest: any;
    count = 0;
    mode = "plain";
    real: any;

    constructor() {
        this.restart();
    }

    restart() {
        this.real?.scene.getEngine().dispose();
        const builderOf = (name) => async (context) => {
            await this.real.gate?.promise;
            return createThing(context.scene, `chest ${name}`);
        };
        const thing = (name) => (scene) => createThing(scene, name);
        const real: any = (this.real = createGame({
            store: this.store,
            maps: { a: builderOf("a"), b: builderOf("b") },
            prefabs: { pawn: thing("pawn"), sword: thing("sword") },
            hold: { groundRay: false },
        }));
        Object.assign(real, { present: new Map(), during: [] });
        const outfit = (player) => {
            if (!player.pawn) {
                player.pawn = real.world.spawn("pawn");
                real.world.spawn("sword").parent = player.pawn;
            }
        };
        real.players.onAddedObservable.add(outfit);
        real.saves.register({
            id: "hook",
            save: () => 0,
            load: () => real.during.splice(0).forEach((name) => this.toggle({ name })),
        });
        Object.assign(this, { model: {}, map: null, isInProgress: false });
    }

    toggle({ name }) {
        const { present, players, saves, scene } = this.real;
        const leave = present.get(name)?.leave;
        if (leave) {
            present.delete(name);
            return leave();
        }
        const state = { gold: 0 };
        const it: any = { state };
        present.set(name, it);
        if (name === "quest") {
            const set = (gold) => {
                it.hasFailed = this.mode === "throws" || this.mode === "rejects";
                if (it.hasFailed) {
                    throw new Error("not now");
                }
                state.gold = gold;
            };
            const load = (gold) =>
                this.mode === "async" || this.mode === "rejects" ? settle().then(() => set(gold)) : set(gold);
            const handle = saves.register({ id: name, save: () => state.gold, load });
            it.leave = () => handle.dispose();
        } else if (name === "guard") {
            const node = createThing(scene, name, { state });
            it.leave = () => SaveBehavior.Get(node)!.unload();
        } else {
            players.add({ id: name, state });
            it.leave = () => players.remove(name);
        }
    }

    setCallback({ mode }) {
        this.mode = mode;
    }

    /** The state of each thing that is in the game, by name. */
    things() {
        const { present, players, game } = this.real;
        const things = new Map<string, any>([...present].map(([name, { state }]) => [name, state]));
        for (const { id, pawn } of players) {
            expect(pawn.getChildren().map(({ name }) => name)).toEqual(["sword"]);
            things.set(`${id}'s pawn`, pawn.metadata).set(`${id}'s sword`, pawn.getChildren()[0].metadata);
        }
        expect([all(game, "pawn").length, all(game, "sword").length]).toEqual(Array(2).fill([...players].length));
        return this.map ? things.set(`chest ${this.map}`, one(game, `chest ${this.map}`).metadata) : things;
    }

    change({ index }) {
        const things = [...this.things()].filter(([name]) => !this.real.present.get(name)?.hasFailed);
        if (things.length > 0) {
            const [name, state] = things[index % things.length];
            state.gold = this.model[name] = ++this.count;
        }
    }

    async save({ slot }) {
        if (this.isInProgress) {
            await ok(this.real.saves.saveAsync(slot));
            this.slots.set(slot, (this.latest = { map: this.map, model: { ...this.model } }));
        }
    }

    async autosave() {
        const { ok: isSaved } = await this.real.saves.autosaveAsync();
        expect(isSaved).toBe(this.isInProgress);
        this.latest = isSaved ? { map: this.map, model: { ...this.model } } : this.latest;
    }

    async transition(call, moments, after) {
        const { real } = this;
        const toggleAll = (names) => names.forEach((name) => this.toggle({ name }));
        real.gate = deferred();
        real.during = [...moments.restoring];
        const result = call();
        toggleAll(moments.called);
        for (let turn = 0; turn < 5; turn++) {
            await settle();
        }
        toggleAll(moments.building);
        real.gate.resolve();
        await ok(result);
        real.during = [];
        Object.assign(this, after);
    }

    async load({ slot, moments }) {
        const saved = slot ? this.slots.get(slot) : this.latest;
        const call = () => (slot ? this.real.saves.loadAsync(slot) : this.real.saves.loadLatestAsync());
        if (saved) {
            await this.transition(call, moments, { map: saved.map, model: { ...saved.model }, isInProgress: true });
        } else {
            expect((await call()).status).toBe("notFound");
        }
    }

    async travel({ map, moments }) {
        if (this.isInProgress) {
            await this.transition(() => this.real.world.travelAsync(map), moments, { map });
        }
    }

    newGame({ map, moments }) {
        return this.transition(() => this.real.game.startNewGameAsync({ map }), moments, {
            map,
            model: {},
            isInProgress: true,
        });
    }

    quit({ map, moments }) {
        return this.transition(() => this.real.game.quitAsync({ map }), moments, {
            map,
            model: {},
            isInProgress: false,
        });
    }

    async compare() {
        const { game, world, issues, present } = this.real;
        await play(game, 3);
        const isNamed = (name) =>
            present.get(name)?.hasFailed && issues.some(({ message }) => message.includes(`"${name}"`));
        const things = [...this.things()].filter(([name]) => !isNamed(name));
        expect(things.map(([name, { gold }]) => [name, gold])).toEqual(
            things.map(([name]) => [name, this.model[name] ?? 0]),
        );
        expect([world.map, world.isReady, game.isInProgress]).toEqual([this.map, true, this.isInProgress]);
        // A load also names a saved guard that is not there yet.
        const isDue = ({ code, message }) =>
            message.includes({ callbackFailed: '"quest"', missingObject: '"guard"' }[code]);
        expect(issues.filter((issue) => !isDue(issue))).toEqual([]);
    }
}

const numRuns = Number(process.env.RUNS ?? 100);

test(
    "after success the game equals the model, or an issue names the difference",
    async () => {
        const property = fc.asyncProperty(
            fc.array(step, { minLength: 1, maxLength: 40, size: "max" }),
            async (steps) => {
                const game = new Play();
                for (const each of [
                    { kind: "newGame", map: "a", moments: { called: [], building: [], restoring: [] } },
                    ...steps,
                ]) {
                    await game[each.kind](each);
                    await game.compare();
                }
                game.real.scene.getEngine().dispose();
            },
        );
        await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns });
    },
    numRuns * 1000,
);
