// Captures and loads read most objects from columns, in batches. These games have more objects than a batch holds, and
// make each of them usual and unusual in turn.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { expect, test } from "@jest/globals";
import { LinkMover, SaveAll, SaveBehavior } from "babylon-continuity";
import fc from "fast-check";
import { createGame, createSaved, isDestroyed, ok } from "../support/game.js";
import { createThing, registered } from "./support.js";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

function createCrowd(store?) {
    const crate = (scene, name) => Object.assign(createThing(scene, "crate", { gold: 0 }), { label: name });
    const all = createGame({ store, prefabs: { crate } });
    const cart = createSaved(all.scene, "cart", { at: [5, 0, 0] });
    times(70, (index) => createThing(all.scene, `thing ${index}`, { gold: 0 }));
    times(70, (index) => new Mesh(`mesh ${index}`, all.scene));
    SaveAll(all.scene);
    return { ...all, cart };
}

const nodesOf = (scene): any[] =>
    scene.getNodes().filter((node) => SaveBehavior.Get(node) && node.name !== "cart" && !isDestroyed(node));

const describeAll = (scene) =>
    nodesOf(scene)
        .map((node) =>
            JSON.stringify([
                node.label ?? node.name,
                node.position.asArray(),
                node.parent?.name,
                node.isEnabled(false),
                node.isVisible,
                node.metadata,
            ]),
        )
        .sort();

const actions = {
    move: (node, amount) => (node.position.x = amount),
    replacePosition: (node, amount) => (node.position = new Vector3(0, amount, 0)),
    pay: (node, amount) => ((node.metadata ??= {}).gold = amount),
    nest: (node, amount) => ((node.metadata ??= {}).gold = { coins: [amount] }),
    hide: (node) => (node instanceof Mesh ? (node.isVisible = !node.isVisible) : node.setEnabled(false)),
    board: (node, _, { cart }) => (node.parent = node.parent ? null : cart),
    link: (node) => LinkMover(node, { stop() {}, resume() {} }),
    remove: (node) => (node.label ? node.dispose() : SaveBehavior.Get(node)!.destroy()),
    spawn: (_, amount, { world }) => times(3, (index) => world.spawn("crate", { args: `new ${amount} ${index}` })),
};

test("whatever play does to many objects, each load gives what its save had, here and in a later session", async () => {
    const action = fc.tuple(fc.constantFrom(...Object.values(actions)), fc.nat(), fc.integer({ min: 1, max: 99 }));
    const round = fc.record({ play: fc.array(action, { minLength: 8, maxLength: 25 }), loads: fc.option(fc.nat()) });
    const property = fc.asyncProperty(fc.array(round, { minLength: 4, maxLength: 6 }), async (rounds) => {
        const crowd = createCrowd();
        const { scene, saves, world, store } = crowd;
        times(70, (index) => world.spawn("crate", { args: `first ${index}` }));
        const saved: string[][] = [];
        for (const { play, loads } of rounds) {
            // Few of the objects are picked, so that each meets several actions.
            play.forEach(([act, pick, amount]) => act(nodesOf(scene).at((pick % 12) * 16 - 96), amount, crowd));
            if (loads === null || loads % 2 === 0 || saved.length === 0) {
                await ok(saves.saveAsync(`${saved.length}`));
                saved.push(describeAll(scene));
            } else {
                await ok(saves.loadAsync(`${loads % saved.length}`));
                expect(describeAll(scene)).toEqual(saved[loads % saved.length]);
            }
        }
        const later = createCrowd(store);
        await ok(later.saves.loadAsync(`${saved.length - 1}`));
        expect(describeAll(later.scene)).toEqual(saved.at(-1));
        [scene, later.scene].forEach((each) => each.getEngine().dispose());
    });
    await fc.assert(property, { seed: 3, numRuns: Number(process.env.RUNS ?? 5) });
});

test("a save callback that disposes of a later node and spawns another leaves each record with its own owner", async () => {
    const prefabs = { crate: (scene) => createThing(scene, "crate", { gold: 0 }) };
    const build = (store?) => {
        const all = createGame({ store, prefabs });
        let interfere = () => {};
        all.saves.register({ id: "meddler", save: () => interfere(), load() {} });
        const things = times(100, (index) => createThing(all.scene, `thing ${index}`, { gold: 0 }));
        return { ...all, things, onSave: (work) => (interfere = () => void ((interfere = () => {}), work())) };
    };
    const { saves, world, things, store, onSave } = build();
    await ok(saves.saveAsync("a"));
    onSave(() => {
        things[90].dispose();
        world.spawn("crate").metadata.gold = 7;
    });
    await ok(saves.saveAsync("a"));

    const later = build(store);
    expect((await ok(later.saves.loadAsync("a"))).issues).toEqual([]);
    expect(later.things.filter(isDestroyed)).toEqual([later.things[90]]);
});

test("the rehearsal of a large game's first save calls none of the game's code, and changes no save", async () => {
    const { scene, saves, issues } = createGame();
    const things = times(2100, (index) => createThing(scene, `thing ${index}`, { gold: 0 }));
    let reads = 0;
    const counted = {
        get gold() {
            return ++reads;
        },
        set gold(_) {},
    };
    registered(saves, "counted", counted);
    await new Promise((resolve) => setImmediate(resolve));
    const before = reads;
    things[5].metadata[Symbol("curse")] = true;
    await new Promise((resolve) => setTimeout(resolve, 300));
    expect([reads, issues]).toEqual([before, []]);

    things[6].metadata.gold = 3;
    expect((await ok(saves.saveAsync("a"))).issues).toMatchObject([{ message: expect.stringMatching(/curse.*/) }]);
    things[6].metadata.gold = 0;
    await ok(saves.loadAsync("a"));
    expect(things[6].metadata.gold).toBe(3);
});

test("a load disposes of an instance that play has put into a flat state", async () => {
    class Wasp {
        mesh = new Mesh("wasp", scene);
    }
    const { scene, saves } = createGame({ types: { Wasp: { type: Wasp, create: () => new Wasp() } } });
    const nest = createThing(scene, "nest", { guard: null });
    await ok(saves.saveAsync("a"));
    const { mesh } = (nest.metadata.guard = new Wasp());
    await ok(saves.loadAsync("a"));
    expect([nest.metadata.guard, mesh.isDisposed()]).toEqual([null, true]);
});

test("after a load has taken a field out of a flat state, saves still follow its mesh", async () => {
    const { scene, saves } = createGame();
    const [door, state] = [new Mesh("door", scene), { gold: 0 }];
    door.addBehavior(new SaveBehavior({ state }));
    SaveAll(scene);
    await ok(saves.saveAsync("a"));
    Object.assign(state, { key: 1 });
    await ok(saves.loadAsync("a"));
    door.isVisible = false;
    await ok(saves.saveAsync("a"));
    door.isVisible = true;
    await ok(saves.loadAsync("a"));
    expect([state, door.isVisible]).toEqual([{ gold: 0 }, false]);
});

test.each([false, true])(
    "a save of many objects holds them as they were at its call, whatever follows at once (changesOnly: %s)",
    async (changesOnly) => {
        const start = (store?) => {
            const all = createGame({ store, saves: { changesOnly } });
            times(600, (index) => createThing(all.scene, `thing ${index}`, { gold: 0 }));
            return all;
        };
        const { scene, saves, store } = start();
        const things = nodesOf(scene);
        things.slice(0, 300).forEach((node, index) => (node.position.x = node.metadata.gold = index));
        things[7].metadata[Symbol("secret")] = 1;
        const first = describeAll(scene);
        const savingFirst = saves.saveAsync("first");

        things.forEach((node) => (node.position.y = node.metadata.gold = 5));
        things.splice(100, 3).forEach((node) => node.dispose());
        const second = describeAll(scene);
        const savingSecond = saves.saveAsync("second");
        things.slice(200).forEach((node) => node.dispose());
        times(50, (index) => createThing(scene, `late ${index}`, { gold: -1 }));

        for (const saving of [savingFirst, savingSecond]) {
            expect((await saving).issues.map(({ message }) => message)).toEqual([expect.stringContaining("secret")]);
        }
        for (const [slot, expected] of Object.entries({ first, second })) {
            const later = start(store);
            await ok(later.saves.loadAsync(slot));
            expect(describeAll(later.scene)).toEqual(expected);
        }
    },
);

/** Things and spawns of which some have a quaternion, a child or no state, or are disabled. */
function createField(store?) {
    const vary = (node, index) => {
        node.rotationQuaternion = index % 7 === 0 ? Quaternion.Identity() : null;
        void (index % 50 === 0 && (new Mesh("lid", node.getScene()).parent = node));
        return node;
    };
    const mark = (node, index) => {
        node.addBehavior(new SaveBehavior(index % 11 ? { state: (node.metadata = { gold: 0, name: "" }) } : {}), true);
        return node;
    };
    const crate = (scene, index) => Object.assign(mark(vary(new Mesh("crate", scene), index), index), { label: index });
    const all = createGame({ store, prefabs: { crate } });
    times(600, (index) => mark(vary(new Mesh(`thing ${index}`, all.scene), index), index));
    const play = (round) =>
        nodesOf(all.scene).forEach((node, index) => {
            node.position.set(round, index, 0.5);
            node.scaling.y = 1 + (index % 3);
            (node.rotationQuaternion ?? node.rotation).z = round / 10;
            node.setEnabled((index + round) % 13 > 0);
            void (node.metadata && Object.assign(node.metadata, { gold: index + round, name: `in ${round}` }));
        });
    const describe = () =>
        nodesOf(all.scene)
            .filter(({ name }) => name !== "late")
            .map(({ label, name, position, scaling, rotation, rotationQuaternion, metadata }, index, nodes) =>
                JSON.stringify([
                    label ?? name,
                    [position, scaling, rotationQuaternion ?? rotation].map((each) => each.asArray()),
                    nodes[index].isEnabled(false),
                    metadata,
                ]),
            )
            .sort();
    return { ...all, play, describe };
}

test("a save of many spawns holds those of its call, whichever come and go before it is stored", async () => {
    const { saves, world, store, play, describe } = createField();
    const crates = times(600, (index) => world.spawn("crate", { args: index }));
    const [expected, writes] = [[], []] as [string[][], Promise<any>[]];
    for (const round of [1, 2, 3]) {
        play(round);
        expected.push(describe());
        writes.push(ok(saves.saveAsync(`${round}`)));
        crates.splice(0, 20).forEach((crate) => crate.dispose());
        times(20, (index) => world.spawn("crate", { args: 1000 * round + index }));
        play(9);
        // The second save comes while the first one's records are half made.
        await (round === 1 ? new Promise((resolve) => setTimeout(resolve, 1)) : writes.at(-1));
    }

    for (const [index, each] of expected.entries()) {
        const later = createField(store);
        expect((await ok(later.saves.loadAsync(`${index + 1}`))).issues).toEqual([]);
        expect(later.describe()).toEqual(each);
        await ok(saves.loadAsync(`${index + 1}`));
        expect(describe()).toEqual(each);
    }
});

test.each(["loadAsync", "retryAsync"])(
    "%s is whole when objects come and go after its records were paired",
    async (call) => {
        const { game, scene, saves, world, play, describe } = createField();
        const crates = times(100, (index) => world.spawn("crate", { args: index }));
        saves.register({ id: "score", state: { best: [1] } });
        play(1);
        const expected = describe();
        await ok(saves.saveAsync("a"));
        await ok(saves.checkpointAsync());

        game.saves.onLoadProgressObservable.add(({ phase, progress }) => {
            if (phase === "restoring" && progress === 0) {
                new Mesh("late", scene).addBehavior(new SaveBehavior({ id: `${crates.length}` }), true);
                crates.pop().dispose();
            }
        });
        for (const round of [2, 3]) {
            play(round);
            await ok(saves[call]("a"));
            expect(describe()).toEqual(expected);
        }
        expect(crates).toHaveLength(98);
    },
);
