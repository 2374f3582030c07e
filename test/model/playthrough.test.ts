import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { MemoryStore, SaveBehavior } from "babylon-continuity";
import fc from "fast-check";
import { ok, play } from "../support/game.js";
import { settle } from "../support/scene.js";
import { KeptZ, Model, Spots } from "./model.js";
import { startSession } from "./session.js";
import { is } from "./steps.js";

const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const index = fc.nat(11);
const z = fc.constantFrom(0, 3, KeptZ);
const slot = fc.constantFrom("one", "two");
const map = fc.constantFrom("a", "b");
const mode = fc.constantFrom("fast", "fast", "slow", "slow", "failing");
const parts = weighted([2, fc.constant(null)], [1, fc.subarray(["world", "players", "group:bag"], { minLength: 1 })]);
const transition = weighted(
    [3, is("travel", { map, mode })],
    [6, is("load", { slot, parts, mode })],
    [1, is("retry", { mode })],
    [1, is("rewind", { steps: fc.integer({ min: 1, max: 2 }), mode })],
    [2, is("newGame", { map, mode, carry: fc.subarray(["players", "group:bag"], { minLength: 1 }) })],
    [1, is("newGame", { map, mode, carry: fc.constant(null) })],
);
const step = weighted(
    [4, is("walk", { x: fc.constantFrom(...Spots) })],
    [4, is("change", { index, z })],
    [2, is("countUp", { name: fc.constantFrom("quest", "bag", "player") })],
    [3, is("remove", { index, isDisposed: fc.boolean() })],
    [3, is("spawn", { z })],
    [3, is("pickUpOrDrop", { index })],
    [5, is("save", { slot, parts })],
    [1, is("checkpoint")],
    [1, is("rewindPoint")],
    [1, is("restart", { slot })],
    [7, is("transitions", { calls: fc.array(transition, { minLength: 1, maxLength: 3 }) })],
);

const scopeOf = (named) =>
    named
        ? {
              world: named.includes("world"),
              players: named.includes("players"),
              groups: named.includes("group:bag") ? ["bag"] : [],
          }
        : undefined;

/** Does each step to the game and to the model. */
class Play {
    model = new Model();
    store = new MemoryStore();
    real = startSession(this.store);
    count = 0;

    nodes() {
        return this.real.scene.transformNodes.filter((node) => node.metadata && !SaveBehavior.Get(node)!.isDestroyed);
    }

    pick(at, isWanted = (_thing) => true) {
        const names = this.model.visible().filter((name) => isWanted(this.model.thing(name)));
        const name = names[at % names.length];
        return { name, node: this.nodes().find((node) => node.name === name) };
    }

    walk({ x }) {
        this.real.hero.position.x = this.model.heroX = x;
    }

    change({ index, z }) {
        const { name, node } = this.pick(index);
        if (node) {
            node.position.z = z;
            this.model.change(name, { z, n: (node.metadata.n = ++this.count) });
        }
    }

    countUp({ name }) {
        this.model.change(name, { n: (this.real.handlers[name].n = ++this.count) });
    }

    remove({ index, isDisposed }) {
        const { name, node } = this.pick(index);
        if (node) {
            // A disposed node is kept by where it was designed, a destroyed one by where it was.
            const z = isDisposed ? new Model().thing(name).z : node.position.z;
            (isDisposed ? () => node.dispose() : () => SaveBehavior.Get(node)!.destroy())();
            this.model.change(name, { isDestroyed: true, z });
            if (this.model.thing(name).isSpawn) {
                this.model.things.delete(name);
            }
        }
    }

    spawn({ z }) {
        const [name, x] = [`gem${++this.count}`, this.model.heroX];
        this.real.world.spawn("gem", { args: name, position: new Vector3(x, 0, z) });
        this.model.things.set(name, { isSpawn: true, n: 0, z, ...this.groundHere() });
    }

    groundHere() {
        const { map, heroX: x } = this.model;
        return { part: "world", map, x, isInCell: x !== 500 };
    }

    pickUpOrDrop({ index }) {
        const { name, node } = this.pick(index, ({ isSpawn }) => isSpawn);
        if (node) {
            node.parent = node.parent ? null : this.real.hero;
            node.position.x = node.parent ? 0 : this.model.heroX;
            this.model.change(name, node.parent ? { part: "players", x: 0 } : this.groundHere());
        }
    }

    async save({ slot, parts }) {
        await ok(this.real.saves.saveAsync(slot, { scope: scopeOf(parts) }));
        this.model.save(slot, parts);
    }

    async checkpoint() {
        await ok(this.real.saves.checkpointAsync());
        this.model.checkpoint = this.model.capture(null);
    }

    async rewindPoint() {
        await ok(this.real.saves.addRewindPoint());
        this.model.rewindPoints = [...this.model.rewindPoints, this.model.capture(null)].slice(-16);
    }

    async restart({ slot }) {
        this.real.scene.getEngine().dispose();
        this.real = startSession(this.store);
        this.model = Object.assign(new Model(), { slots: this.model.slots });
        const hasWorld = this.model.slots.get(slot)?.world;
        const first = hasWorld ? { kind: "load", slot, parts: null } : { kind: "newGame", map: "a", carry: null };
        await this.transitions({ calls: [{ ...first, mode: "fast" }] });
    }

    /** Makes the call, and says what the model expects of it: a refusal, or a map and what happens once it is open. */
    begin(call, pending) {
        const { game, saves, world } = this.real;
        const { model } = this;
        if (call.kind === "travel" || call.kind === "newGame") {
            const { map, carry } = call;
            if (call.kind === "travel") {
                return { map, result: world.travelAsync(map), refusal: pending?.kind === "newGame" && "busy" };
            }
            const result = carry
                ? game.startNewGamePlusAsync({ map, carry: scopeOf(carry)! })
                : game.startNewGameAsync({ map });
            if (!pending) {
                model.startOver(carry);
            }
            return {
                map,
                result,
                refusal: pending && "busy",
                arrive: () => (model.cycle = carry ? model.cycle + 1 : 0),
            };
        }
        const [save, result, after] = {
            load: () => [model.slots.get(call.slot), saves.loadAsync(call.slot, { scope: scopeOf(call.parts) })],
            retry: () => [model.checkpoint, saves.retryAsync()],
            rewind: () => [
                model.rewindPoints.at(-call.steps),
                saves.rewindAsync(call.steps),
                () => (model.rewindPoints = model.rewindPoints.slice(0, -call.steps)),
            ],
        }[call.kind]();
        const loaded = save && model.partsToLoad(save, call.parts ?? null);
        if (pending?.kind === "newGame" || !save || loaded?.length === 0) {
            return { result, refusal: pending?.kind === "newGame" ? "busy" : "notFound" };
        }
        const arrive = (wasBuilt) => {
            model.load(save, loaded, wasBuilt);
            after?.();
            if (call.kind === "load" && !call.parts && save.world) {
                model.forget();
                model.checkpoint = save.world.checkpoint;
            }
        };
        return { map: model.mapToLoad(save, loaded), result, arrive, isLoad: true };
    }

    async transitions({ calls }) {
        const { next, saves } = this.real;
        const { model } = this;
        const slow: any[] = [];
        let pending;
        const finish = async ({ map, result, arrive }: any, wasBuilt) => {
            await ok(result);
            if (wasBuilt) {
                model.open(map);
            }
            arrive?.(wasBuilt);
            model.leftAt = null;
        };
        for (const call of calls) {
            Object.assign(next, { mode: call.mode, build: null });
            const begun: any = { ...this.begin(call, pending), kind: call.kind };
            if (begun.refusal) {
                expect((await begun.result).status).toBe(begun.refusal);
                continue;
            }
            let isSettled = false;
            begun.result.then(() => (isSettled = true));
            while (!isSettled && !next.build) {
                await settle();
            }
            if (pending) {
                expect((await pending.result).status).toBe("replaced");
            }
            pending = undefined;
            if (!next.build) {
                expect([begun.isLoad, begun.map]).toEqual([true, model.map]);
                await finish(begun, false);
                continue;
            }
            expect(next.build.map).toBe(begun.map);
            model.leave(begun.isLoad);
            if (call.mode === "slow") {
                slow.push(next.build);
                pending = begun;
                expect((await saves.autosaveAsync()).status).toBe("busy");
            } else if (call.mode === "failing") {
                expect((await begun.result).status).toBe("travelFailed");
            } else {
                await finish(begun, true);
            }
        }
        slow.forEach((build) => build.resolve());
        if (pending) {
            await finish(pending, true);
        }
    }

    async compare() {
        const { game, hero, handlers, world, saves, issues } = this.real;
        const { model } = this;
        await play(game, 2);
        const things = this.nodes()
            .sort((a, b) => (a.name < b.name ? -1 : 1))
            .map(({ name, position, metadata, parent }) => [name, position.x, position.z, metadata.n, parent === hero]);
        expect({ map: world.map, cycle: saves.newGamePlusCycle, things, handlers, issues }).toEqual({
            map: model.map,
            cycle: model.cycle,
            things: model.visible().map((name) => {
                const { x, z, n, part } = model.thing(name);
                return [name, x, z, n, part === "players"];
            }),
            handlers: Object.fromEntries(Object.keys(handlers).map((name) => [name, { n: model.thing(name).n }])),
            issues: [],
        });
        expect(world.isReady).toBe(true);
        if (model.map) {
            expect(hero.position.x).toBe(model.heroX);
        } else {
            expect((await saves.autosaveAsync()).status).toBe("busy");
        }
    }
}

const numRuns = Number(process.env.RUNS ?? 150);

test(
    "random play with overlapping loads, travels and new games, and slow or failing builders, agrees with the model",
    async () => {
        const property = fc.asyncProperty(
            fc.array(step, { minLength: 1, maxLength: 50, size: "max" }),
            async (steps) => {
                const game = new Play();
                await game.transitions({ calls: [{ kind: "newGame", map: "a", carry: null, mode: "fast" }] });
                await game.compare();
                for (const each of steps) {
                    if (game.model.map || each.kind === "transitions") {
                        await game[each.kind](each);
                        await game.compare();
                    }
                }
                game.real.scene.getEngine().dispose();
            },
        );
        await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns });
    },
    numRuns * 1000,
);
