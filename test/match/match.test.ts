import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Observable } from "@babylonjs/core/Misc/observable.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterEach, describe, expect, test } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import { Match, MatchRelay } from "babylon-continuity/match";
import { CreateChannelPair } from "babylon-continuity/net";
import { createTable, createTally } from "./table.js";

let table;
const open = (options?) => (table = createTable(options));
afterEach(() => table.dispose());

const codesOf = ({ issues }) => issues.map(({ code }) => code);
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
const isPlaying = (peer) => () => peer.match.status === "playing";
/** Changes the messages of one kind that a peer sends. */
const tamper = (kind, change) => (message) => (message.data?.kind === kind ? change(message.data) && message : message);

/** What may go wrong with the pieces of a snapshot. */
const faults = {
    "is damaged": (data) => (data.text = data.text.slice(0, 40) + "AAAA" + data.text.slice(44)),
    "is no base 64": (data) => (data.text = "€".repeat(data.text.length)),
    "is oversized": (data) => (data.length = 1e9),
    "is longer than stated": (data) => (data.length = 5),
    "never ends": (data) => data.length++,
    "never comes": () => undefined,
};

async function expectAgreement(desyncIds = []) {
    const [first, ...others] = await table.finish();
    expect([others, first.tick]).toEqual([others.map(() => first), table.relay.tick]);
    expect(table.desyncs.map(({ playerId }) => playerId)).toEqual(desyncIds);
}

/** Plays a game, has a third player join after three seconds, and expects all to agree. Returns that player. */
async function joinLate(createGame) {
    await open({ createGame }).start("ann", "bob");
    await table.pass(3000);
    const cat = await table.join("cat");
    await table.until(isPlaying(cat));
    await table.pass(1000);
    await expectAgreement();
    return cat;
}

describe("a match", () => {
    test("waits for the lobby, rolls back, and confirms each tick once and in order", async () => {
        const { join, pass, until, relay } = open();
        const [ann, bob] = [await join("ann"), await join("bob", { frameMs: 7 })];
        await pass(1000);
        expect([ann.match.status, ann.match.confirmedTick, relay.tick]).toEqual(["waiting", -1, 0]);
        [ann, bob].forEach(({ id, lobby }) => lobby.setReady(id));
        await until(isPlaying(ann));
        await pass(5000);
        const { roundTripMs, inputDelayTicks, rollbackTicks } = ann.match.stats;
        expect([roundTripMs > 70 && roundTripMs < 130, inputDelayTicks, rollbackTicks > 2]).toEqual([true, 2, true]);
        expect(Math.abs(ann.match.loop.tick - bob.match.loop.tick)).toBeLessThan(4);
        await expectAgreement();
        expect([ann.game.confirmed, ann.game.state.players]).toEqual([range(0, relay.tick), ["ann", "bob"]]);
        expect([table, ann, bob].flatMap(codesOf)).toEqual([]);
    });

    test.each([0, 5])("gives an input its tick after a delay of %i, and hardly ever later", async (inputDelayTicks) => {
        const [ann] = await open().start(["ann", { matchOptions: { inputDelayTicks } }], "bob");
        await table.pass(3000);
        ann.readInput = () => ({ readAt: ann.match.loop.tick });
        await table.pass(5000);
        await table.finish();
        const delays = range(table.relay.tick - 240, table.relay.tick).map(
            (tick) => tick - ann.game.seen.get(tick).get("ann").readAt,
        );
        expect(delays.filter((delay) => delay === inputDelayTicks).length).toBeGreaterThan(200);
    });

    test("covers a round trip that is longer than its history with input delay", async () => {
        const [ann] = await open({ latencyMs: 400 }).start("ann", "bob");
        await table.pass(8000);
        for (let frame = 0; frame < 100; frame++) {
            await table.pass(17);
            expect([ann.match.status, ann.match.stats.inputDelayTicks > 18]).toEqual(["playing", true]);
        }
    });

    test("has even random numbers, which differ from call to call and from match to match", async () => {
        const draw = async (seed) => {
            const numbers = [];
            const step = () =>
                ann.match.whenConfirmed(numbers.push.bind(numbers, ann.match.random(), ann.match.random()));
            const ann = await open({ seed }).join("ann", { matchOptions: { step } });
            table.check.forceReady();
            await table.pass(20_000);
            return numbers;
        };
        const first = await draw(1);
        table.dispose();
        const tenths = range(0, 10).map(
            (tenth) => first.filter((each) => Math.floor(each * 10) === tenth).length / first.length,
        );
        expect([new Set(first).size, tenths]).toEqual([first.length, tenths.map(() => expect.closeTo(0.1, 1.3))]);
        expect((await draw(2))[0]).not.toBe(first[0]);
    });

    test("rolls its state back in place, and sends classes, collections and shared objects to a late joiner", async () => {
        class Purse {
            coins = 0n;
        }
        function createGame() {
            const bag: any[] = [];
            const state: any = { bag, purses: [new Purse()], byName: {}, grid: new Uint8Array(4), onHit: () => {} };
            let match;
            function step(tick, inputs) {
                const steer = inputs.get("ann")?.steer ?? 0;
                const item = { at: new Vector3(steer, -0, NaN), tags: new Set([tick]), owner: state, gone: undefined };
                bag.splice(0, bag.length - 2, item);
                state.favourite = new Map([[item, state.onHit]]);
                state.purses = [state.purses[0], Object.assign(new Purse(), { coins: BigInt(tick) })];
                delete state.byName[steer > 0 ? "a" : "\ud83d"];
                state.byName[steer > 0.1 ? "a" : "\ud83d"] ??= tick;
                state.grid[tick % 4] += steer * 100;
            }
            const outcome = () => ({
                tick: match.loop.tick,
                bag: bag.map(({ at, tags }) => [at.asArray(), tags]),
                rest: [Object.entries(state.byName), state.grid, state.purses[1].coins],
                links: [
                    state.bag === bag,
                    state.favourite.get(bag[0]) === state.onHit,
                    bag[1].owner === state,
                    state.purses[1] instanceof Purse,
                ],
            });
            return { options: { step, state }, attach: (made) => (match = made), outcome };
        }
        const cat = await joinLate(createGame);
        expect([cat.game.outcome().links, table.peers.flatMap(codesOf)]).toEqual([[true, true, true, true], []]);
    });

    test("rolls private fields back through their accessors, and names those that have none", async () => {
        class Purse {
            #gold = 0;
            get gold() {
                return this.#gold;
            }
            set gold(value) {
                this.#gold = value;
            }
        }
        class Lock {
            #code = 7;
            opens = (code) => code === this.#code;
        }
        function createGame() {
            const state = { purse: new Purse(), lock: new Lock() };
            const step = (_tick, inputs) => inputs.forEach((input) => (state.purse.gold += input?.steer ?? 0));
            const outcome = () => ({ tick: table.relay.tick, gold: state.purse.gold });
            return { options: { step, state }, attach: (match) => match, outcome };
        }
        await open({ createGame }).start("ann", "bob");
        await table.pass(2000);
        await table.until(isPlaying(await table.join("cat")));
        await table.pass(1000);
        await expectAgreement();
        const issue = { code: "unsavableValue", message: expect.stringMatching(/#code of Lock cannot be rolled back/) };
        expect(table.peers.map(({ issues }) => issues)).toEqual([[issue], [issue], [issue]]);
    });

    test.each(["object", "node"])("rolls back the instances in a spawned %s, and what it shares", async (kind) => {
        class Team {
            shots = 0;
        }
        class Magazine {
            rounds = [new Vector3()];
            getClassName = () => "Magazine";
        }
        class Gun {
            heat = 0;
            magazines = new Map([["left", new Magazine()]]);
            constructor(
                public _scene,
                public world,
            ) {}
        }
        function createGame() {
            const scene = new Scene(new NullEngine());
            const state = { guns: [], team: new Team(), round: { shots: 0 }, shots: 0, heat: 0 };
            const wrap = (own) =>
                kind === "node" ? Object.assign(new TransformNode("", scene), { metadata: own }) : own;
            const ownOf = (subject) => subject.metadata ?? subject;
            const spawners = {
                gun: { create: () => wrap({ gun: new Gun(scene, state), label: new Observable() }) },
                shot: { create: ({ team, round }) => wrap({ team, round, gun: new Gun(scene, null) }) },
            };
            let match;
            function step(tick, inputs) {
                state.guns[0] ??= match.spawn("gun", "gun");
                state.round = tick % 100 === 0 ? { shots: 0 } : state.round;
                const { gun } = ownOf(state.guns[0]);
                for (const [id, input] of inputs) {
                    gun.heat += input?.steer ?? 0;
                    gun.magazines.get("left").rounds[0].x += input?.speed ?? 0;
                    if (input?.steer > 0.2) {
                        state.shots = ++state.team.shots;
                        state.round.shots++;
                        const shot = match.spawn("shot", id, { team: state.team, round: state.round });
                        state.heat += ++ownOf(shot).gun.heat + state.round.shots;
                        match.loop.liveness.despawn(shot, tick + 3);
                    }
                }
            }
            const outcome = () => {
                const { heat, magazines, world } = ownOf(state.guns[0]).gun;
                const links = [world === state, state.shots === state.team.shots, state.shots > 20];
                return { tick: match.loop.tick, heat, x: magazines.get("left").rounds[0].x, sum: state.heat, links };
            };
            return { scene, options: { step, state, spawners }, attach: (made) => (match = made), outcome };
        }
        const cat = await joinLate(createGame);
        expect([cat.game.outcome().links, [table, ...table.peers].flatMap(codesOf)]).toEqual([[true, true, true], []]);
    });

    test("names what a spawn holds and it cannot roll back, and leaves the page's own alone", async () => {
        class Bag extends Map {
            gold = 0;
        }
        class Tank extends TransformNode {
            #health = 3;
            hit = () => --this.#health > 0;
        }
        class App {
            frames = Math.random();
            constructor(public engine) {}
        }
        function createGame() {
            const scene = new Scene(new NullEngine());
            const metadata = { bag: new Bag(), seen: new WeakSet(), app: new App(scene.getEngine()) };
            const spawners = { tank: { create: () => Object.assign(new Tank("tank", scene), { metadata }) } };
            let match;
            const step = (tick) => tick === 3 && match.spawn("tank", "tank");
            const outcome = () => ({ tick: match.loop.tick });
            return { scene, options: { step, spawners }, attach: (made) => (match = made), outcome };
        }
        const [ann] = await open({ createGame }).start("ann", "bob");
        await table.pass(1500);
        await expectAgreement();
        const causes = [/#health that Tank adds/, /gold of Bag/, /A WeakSet/, /an instance of App/];
        expect(ann.issues).toEqual(
            causes.map((cause) => ({ code: "unsavableValue", message: expect.stringMatching(cause) })),
        );
    });

    test("rolls back the parent, scaling and metadata of a spawned node that has no body", async () => {
        class Tally {
            count = 0;
        }
        function createGame() {
            const scene = new Scene(new NullEngine());
            const shelf = new TransformNode("shelf", scene);
            const create = () => Object.assign(new TransformNode("thing", scene), { metadata: new Tally() });
            const state = { things: [] };
            let match;
            function step(tick, inputs) {
                if (tick === 0) {
                    state.things = ["car", "rider", "book"].map((key) => match.spawn("thing", key, key));
                }
                const [car, rider] = state.things;
                inputs.forEach((input) => input?.fire && (rider.parent = rider.parent ? null : car));
                rider.metadata.count += Number(rider.parent === car);
                rider.scaling.x += rider.parent ? 0.5 : 0;
            }
            const init = (node, key) => (node.parent = key === "book" ? shelf : null);
            const outcome = () => ({
                tick: match.loop.tick,
                things: state.things.map(({ parent, scaling, metadata }) => [parent?.name, scaling.x, metadata.count]),
            });
            const options = { step, state, spawners: { thing: { create, init } } };
            return { scene, options, attach: (made) => (match = made), outcome };
        }
        const [ann] = await open({ createGame }).start("ann", "bob");
        await table.pass(3000);
        await table.until(isPlaying(await table.join("cat")));
        await table.pass(1000);
        await expectAgreement();
        const [, [, , count], [shelf]] = ann.game.outcome().things;
        expect([count > 20, shelf, [table, ...table.peers].flatMap(codesOf)]).toEqual([true, "shelf", []]);
    });

    test.each(["mesh", "instance", "subclass"])("rolls back the game's own fields on a spawned %s", async (kind) => {
        class Tank extends TransformNode {
            _armour = 1;
        }
        function createGame() {
            const scene = new Scene(new NullEngine());
            const builders = {
                mesh: () => new Mesh("tank", scene),
                instance: () => new Mesh("model", scene).createInstance("tank"),
                subclass: () => new Tank("tank", scene),
            };
            const create = () => Object.assign(builders[kind](), { hp: 3, onHit() {} });
            const state: any = {};
            let match;
            function step(tick, inputs) {
                const tank = (state.tank ??= Object.assign(match.spawn("tank", "tank"), { shield: true }));
                for (const input of inputs.values()) {
                    tank.hp += input?.steer ?? 0;
                    tank.ammo.rounds += Number(input?.fire ?? 0) + Number("shield" in tank);
                    tank._armour &&= tank._armour + Number(input?.steer > 0);
                    void (input?.grab && ("shield" in tank ? delete tank.shield : (tank.shield = tick)));
                }
            }
            const outcome = () => {
                const { hp, ammo, shield, _armour } = state.tank;
                return { tick: match.loop.tick, hp, ammo, shield, _armour };
            };
            const init = (node) => Object.assign(node, { ammo: { rounds: 0 } }, kind === "subclass" || { _armour: 0 });
            const options = { step, state, spawners: { tank: { create, init } } };
            return { scene, options, attach: (made) => (match = made), outcome };
        }
        await joinLate(createGame);
        expect([table, ...table.peers].flatMap(codesOf)).toEqual([]);
    });

    test("names the fields that play changes on a node of the level, or adds to a spawn later", async () => {
        function createGame() {
            const scene = new Scene(new NullEngine());
            const [door, gate, lift] = ["door", "gate", "lift"].map((name) =>
                Object.assign(new Mesh(name, scene), { hp: 3, kind: "wood", metadata: { uses: 0 }, own: { uses: 0 } }),
            );
            const state: any = { nodes: [door, gate, lift], shared: gate.own };
            let match;
            function step(tick) {
                state.tank ??= match.spawn("tank", "tank");
                if (tick === 20) {
                    [door.hp, door.metadata.uses, gate.own.uses, lift.kind, state.tank.hitBy] = [2, 1, 1, "iron", door];
                    state.tank.onHit = () => {};
                }
            }
            const attach = (made) => {
                made.loop.track(lift, { save: () => lift.kind, load: (kind) => (lift.kind = kind) });
                return (match = made);
            };
            const spawners = { tank: { create: () => new Mesh("tank", scene) } };
            return { scene, options: { step, state, spawners }, attach };
        }
        const [ann] = await open({ createGame }).start("ann");
        await table.pass(2000);
        expect(ann.issues).toEqual(
            [/"hitBy" of the node "tank"/, /"hp" of the node "door"/, /"metadata" of the node "door"/].map((cause) => ({
                code: "unsavableValue",
                message: expect.stringMatching(cause),
            })),
        );
    });

    test("reports a step that throws, and goes on", async () => {
        const [ann, bob] = await open().start("ann", "bob");
        bob.readInput = () => ({ steer: { toString: 1, valueOf: 1 } });
        await table.pass(1000);
        expect([ann.match.status, new Set(codesOf(ann))]).toEqual(["playing", new Set(["callbackFailed"])]);
        await expectAgreement();
    });

    test("refuses misuse by name", async () => {
        const [ann] = await open().start("ann");
        const { match, client } = ann;
        const options = { step() {}, readInput() {} };
        expect(() => new Match(client, options)).toThrow("has a Match already");
        expect(() => new Match({} as any, options)).toThrow("client must be");
        expect(() => new Match(client, { ...options, inputDelayTicks: -1 })).toThrow("inputDelayTicks must be");
        expect(() => new MatchRelay(table.server, { check: table.check })).toThrow("has a MatchRelay already");
        expect(() => new MatchRelay(table.server, { check: table.check, ticksPerSecond: 0 })).toThrow("ticksPerSecond");
        expect(() => match.random()).toThrow("outside of step");
        ann.isHidden = true;
        for (const [input, message] of [
            [{ aim: new Vector3() }, "plain data"],
            [[NaN], "plain data"],
            ["x".repeat(300), "at most 256"],
        ]) {
            ann.readInput = () => input;
            await table.pass(50);
            expect(() => match.update()).toThrow(message as string);
        }
    });

    test("can be disposed of by a callback of its own", async () => {
        const step = (tick) => tick === 29 && ann.match.whenConfirmed(() => ann.match.dispose());
        const ann = await open().join("ann", { matchOptions: { step } });
        table.check.forceReady();
        await table.pass(1000);
        expect([ann.match.status, ann.match.confirmedTick, ann.issues]).toEqual(["ended", 29, []]);
    });

    test("can be followed by another on the same connections", async () => {
        const [ann] = await open().start("ann");
        await table.pass(500);
        table.relay.dispose();
        await table.until(() => ann.match.status === "ended");
        ann.match.dispose();
        ann.game = createTally();
        ann.match = ann.game.attach(new Match(ann.client, { ...ann.game.options, readInput: ann.readInput }));
        await table.pass(10_000);
        table.relay = new MatchRelay(table.server, { check: table.check });
        await table.pass(1000);
        expect([ann.match.status, ann.game.confirmed[0], codesOf(ann), table.issues]).toEqual(["playing", 0, [], []]);
    });
});

describe("a peer that", () => {
    test.each([
        [3000, "by the log", true],
        [30_000, "by a snapshot", false],
        [30_000, "by the log after a wrong snapshot", true],
    ])("is hidden for %i ms stalls nobody, gives no input, and catches up %s", async (ms, how, runsEveryTick) => {
        const [ann, bob] = await open({ relay: { ticksPerSecond: 120 } }).start("ann", ["bob", { frameMs: 40 }]);
        ann.tamper = how.includes("wrong") && tamper("piece", faults["is damaged"]);
        bob.isHidden = true;
        for (let waited = 0; waited < ms; waited += 500) {
            await table.pass(500);
            expect(ann.match.status).toBe("playing");
        }
        expect([...ann.game.seen.get(ann.match.confirmedTick)][1]).toEqual(["bob", undefined]);
        bob.isHidden = false;
        await table.pass(50);
        expect(await table.until(isPlaying(bob))).toBeLessThan(600);
        expect(bob.game.confirmed.length === bob.match.confirmedTick + 1).toBe(runsEveryTick);
        await expectAgreement();
    });

    test("drops has no input, stalls, and goes on in the same Match through a new client", async () => {
        const [ann, bob] = await open().start("ann", "bob");
        bob.channel.close();
        await table.pass(500);
        expect([ann.match.status, bob.match.status]).toEqual(["playing", "stalled"]);
        expect([...ann.game.seen.get(ann.match.confirmedTick)][1]).toEqual(["bob", undefined]);
        table.connect(bob);
        await table.pass(1000);
        expect(ann.game.seen.get(ann.match.confirmedTick).get("bob")).toMatchObject({ steer: expect.any(Number) });
        await expectAgreement();
        expect([bob.game.confirmed, table.issues]).toEqual([range(0, table.relay.tick), []]);
    });

    test("joins late starts from a snapshot within a second; past maxPlayers it watches until a place is free", async () => {
        const [ann] = await open({ relay: { maxPlayers: 2 } }).start("ann", "bob");
        await table.pass(60_000);
        const [cat, eve] = [await table.join("cat"), await table.join("eve", { isSpectator: true })];
        expect(await table.until(() => isPlaying(cat)() && isPlaying(eve)())).toBeLessThan(1000);
        await table.pass(200);
        expect([cat.game.confirmed[0] > 3500, cat.game.state.players]).toEqual([true, ["ann", "bob"]]);
        ann.client.dispose();
        await table.pass(500);
        expect([ann.match.status, eve.game.state.players, eve.match.stats.rollbackTicks]).toEqual([
            "ended",
            ["bob", "cat"],
            0,
        ]);
        table.close(ann);
        await expectAgreement();
    });

    test("reloads while alone plays the log", async () => {
        const [ann] = await open().start("ann");
        await table.pass(20_000);
        const before = ann.game.seen.get(1000);
        table.close(ann);
        const again = await table.join("ann");
        await table.until(isPlaying(again));
        expect([again.game.confirmed[0], again.game.seen.get(1000), codesOf(again)]).toEqual([0, before, []]);
    });

    test.each(["ann", "cat", "eve"])("differs, as %s does, is named and mended", async (id) => {
        await open().start("ann", "bob", "cat");
        await table.join("eve", { isSpectator: true });
        await table.pass(2000);
        const peer = table.peers.find((each) => each.id === id);
        const tick = table.relay.tick + 20;
        peer.game.seen.set = (at) => void (at === tick && (peer.game.state.extra = true));
        await table.until(() => table.desyncs.length > 0);
        expect(table.desyncs[0].tick - tick).toBeLessThanOrEqual(30);
        await table.pass(3000);
        await expectAgreement([id]);
        expect(codesOf(peer)).toEqual(["desync"]);
    });

    test("is mended from the log runs no callback of a tick a second time", async () => {
        const [ann, bob] = await open().start("ann", "bob");
        ann.tamper = tamper("piece", faults["is damaged"]);
        await table.pass(2000);
        bob.game.seen.set = (at) => void (at === 200 && !codesOf(bob).length && (bob.game.state.extra = true));
        await table.until(() => codesOf(bob).includes("snapshotFailed"));
        await table.pass(2000);
        await expectAgreement(["bob"]);
        expect(bob.game.confirmed).toEqual(range(0, table.relay.tick));
    });

    test("never agrees is mended ever more seldom", async () => {
        const [, , cat] = await open().start("ann", "bob", "cat");
        cat.tamper = tamper("hash", (data) => (data.hash = 1));
        await table.pass(60_000);
        expect(table.desyncs.map(({ playerId }) => playerId)).toEqual(Array(8).fill("cat"));
    });
});

describe("a snapshot that", () => {
    test.each(Object.keys(faults))("%s costs one attempt, and another peer serves", async (name) => {
        const [ann] = await open().start("ann", "bob");
        ann.tamper = tamper("piece", faults[name]);
        await table.pass(3000);
        const cat = await table.join("cat");
        await table.until(isPlaying(cat));
        await expectAgreement();
        expect([[table, cat].flatMap(codesOf), cat.game.confirmed[0] > 100]).toEqual([["snapshotFailed"], true]);
    });

    test("is whole, but not of the agreed state, is refused; with no other peer the log serves", async () => {
        const [ann] = await open().start("ann");
        ann.tamper = tamper("hash", (data) => (data.hash = 1));
        await table.pass(3000);
        const cat = await table.join("cat");
        await table.until(isPlaying(cat));
        expect([cat.issues[0].message, cat.game.confirmed[0]]).toEqual([
            expect.stringContaining("the hash that the peers agree on"),
            0,
        ]);
        const [first, second] = await table.finish();
        expect(second).toEqual(first);
    });

    test("cannot be made is named with its cause, and the log serves", async () => {
        const [ann] = await open().start("ann");
        ann.game.seen.set = () => (ann.game.state.onHit = () => {});
        await table.pass(3000);
        const cat = await table.join("cat");
        cat.game.seen.set = () => (cat.game.state.onHit = () => {});
        await table.until(isPlaying(cat));
        await table.pass(2000);
        expect([ann.issues[0].message, cat.game.confirmed[0], table.desyncs]).toEqual([
            expect.stringContaining("holds a function"),
            0,
            [],
        ]);
    });
});

describe("the relay", () => {
    const input = (tick, bytes) => ({ kind: "input", tick, input: Buffer.from(bytes).toString("base64") });

    test.each([
        ["for another player", (tick) => ({ ...input(tick, [1]), playerId: "ann" })],
        ["far ahead", (tick) => input(tick + 10_000, [1])],
        ["long past", () => input(0, [1])],
        ["at half a tick", (tick) => input(tick + 0.5, [1])],
        ["of no CBOR", (tick) => input(tick, [0x82, 1])],
        ["that is empty", (tick) => input(tick, [])],
        ["with NaN", (tick) => input(tick, [0xf9, 0x7e, 0])],
        ["with a list that claims 4 billion items", (tick) => input(tick, [0x9a, 255, 255, 255, 255])],
        ["that is too long", (tick) => input(tick, [0x79, 1, 4, ...Array(260).fill(65)])],
        ["that is no object", () => 7],
    ])("ignores an input %s, with an issue", async (_name, make) => {
        const [ann, bob] = await open().start("ann", "bob");
        await table.pass(3000);
        bob.channel.send({ type: "m", data: make(table.relay.tick + 30) });
        await table.pass(1000);
        expect([codesOf(table), codesOf(ann), bob.match.status]).toEqual([["badMessage"], [], "playing"]);
        await expectAgreement();
    });

    test("takes no input from a spectator, drops a peer that floods, and goes on", async () => {
        const [ann, bob] = await open().start("ann", "bob");
        const eve = await table.join("eve", { isSpectator: true });
        await table.until(isPlaying(eve));
        eve.channel.send({ type: "m", data: input(table.relay.tick + 10, [1]) });
        await table.pass(500);
        range(0, 1000).forEach((sentAt) => bob.channel.send({ type: "m", data: { kind: "ping", sentAt } }));
        await table.pass(500);
        expect([codesOf(table), bob.client.isConnected, ann.match.status]).toEqual([
            ["badMessage", "flooded"],
            false,
            "playing",
        ]);
    });

    test("drops a peer that asks for the log again and again", async () => {
        const [, bob] = await open().start("ann", "bob");
        for (const data of range(0, 6).flatMap(() => [{ kind: "leave" }, { kind: "join", resume: null }])) {
            bob.channel.send({ type: "m", data });
        }
        await table.pass(500);
        expect([codesOf(table), bob.client.isConnected]).toEqual([["flooded"], false]);
    });

    test("goes on from where it was after it has stalled", async () => {
        const [ann] = await open().start("ann", "bob");
        await table.pass(2000);
        const { tick } = table.relay;
        table.time.now += 600_000;
        await table.pass(2000);
        expect([table.relay.tick - tick < 130, ann.match.status, table.issues]).toEqual([true, "playing", []]);
        await expectAgreement();
    });

    test("keeps 8 MiB of log; past that, only a peer can give a state", async () => {
        // Each tick is a keyframe, with the long ids of sixty seats on which nobody answers.
        open({ relay: { ticksPerSecond: 2, maxPlayers: 64 }, server: { connectTimeoutMs: 0 } });
        await table.start(["ann", { frameMs: 200 }]);
        range(0, 60).forEach((index) => table.server.accept(`${index}`.padEnd(256, "x"), CreateChannelPair()[0]));
        await table.pass(300_000);
        expect([table.relay._log.start > 0, table.relay._log.length <= 8 * 2 ** 20]).toEqual([true, true]);
        await table.until(isPlaying(await table.join("cat")));
        [...table.peers].forEach(table.close);
        await table.pass(5000);
        const dan = await table.join("dan");
        await table.until(() => dan.match.status === "ended");
        expect([codesOf(dan), codesOf(table)]).toEqual([["snapshotFailed"], ["snapshotFailed"]]);
    });

    test("ends with its server, and serves a check that executed before it was made", async () => {
        const ann = await open().join("ann");
        table.relay.dispose();
        const check = new ReadyCheck({ name: "next" });
        table.server.addCheck(check);
        check.forceReady();
        const relay = new MatchRelay(table.server, { check });
        await table.pass(1000);
        table.server.dispose();
        await table.pass(500);
        expect([ann.match.status, ann.game.confirmed]).toEqual(["ended", range(0, relay.tick)]);
    });
});
