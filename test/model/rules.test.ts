// Random play on built, replaced and shared objects, across loads, restarts and patches. The game's cells hold
// namesakes and spawns of an async prefab, and each start of the game has them arrive in another order. A quest refers to
// one of them, and other spawns have a shared object in their args.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { MemoryStore, SaveBehavior } from "babylon-continuity";
import fc from "fast-check";
import { boxAround, createGame, ok, play } from "../support/game.js";
import { settle } from "../support/scene.js";
import { is } from "./steps.js";

const Chests = [0, 1, 2, 3];
const Holders = ["left", "right"];
const Constant = Object.seal({ n: -1 });

const [holder, chest] = [fc.constantFrom(...Holders), fc.constantFrom(...Chests)];
const order = fc.shuffledSubarray(Chests, { minLength: Chests.length });
const step = fc.oneof(
    is("change", { holder }),
    is("replace", { holder }),
    is("putBack", { holder }),
    is("useConstant", { holder }),
    is("share", { holder }),
    is("open", { chest }),
    is("spawn"),
    is("spawnWith", { holder }),
    is("aim", { chest }),
    is("giveUp"),
    is("save"),
    is("load"),
    is("restart", { order, isPatch: fc.boolean() }),
);

function start(store, version, arrivals) {
    const waitForTurn = async (index) => {
        for (let turn = 0; turn < arrivals.indexOf(index); turn++) {
            await settle();
        }
    };
    const createThing = (scene, name) => {
        const node = new TransformNode(name, scene);
        node.addBehavior(new SaveBehavior({ state: (node.metadata = { gold: version * 100 }) }));
        return node;
    };
    const prefabs = {
        gem: async (scene, index) => (await waitForTurn(index % 4), createThing(scene, `gem ${index}`)),
        flag: (scene, { id, item }) => Object.assign(new TransformNode("flag", scene), { id, item, n: item.n }),
    };
    const session = createGame({ store, version, prefabs, hold: { when: "off" } });
    const { scene, world, saves, players } = session;
    for (const half of [0, 1]) {
        const load = async () => {
            const root = new TransformNode("root", scene);
            const loadChest = async (index) => {
                await waitForTurn(index);
                Object.assign(createThing(scene, "chest"), { parent: root }).position.x = index;
            };
            await Promise.all([half * 2, half * 2 + 1].map(loadChest));
            return root;
        };
        world.addCell({ id: `half ${half}`, ...boxAround(half), load });
    }
    players.add({ id: "p", pawn: new TransformNode("hero", scene) });
    const states = Object.fromEntries(Holders.map((id) => [id, { item: { n: 0 }, price: version }]));
    const built = Object.fromEntries(Holders.map((id) => [id, states[id].item]));
    Holders.forEach((id) => saves.register({ id, state: states[id] }));
    const quest: any = { target: null };
    saves.register({ id: "quest", state: quest });
    return { ...session, states, built, quest };
}

class Play {
    store = new MemoryStore();
    version = 1;
    count = 0;
    real = start(this.store, 1, Chests);
    /** A chest that has no gold here is untouched. `builtBy` names the holder whose built object an item is. */
    model: any = { left: { n: 0, builtBy: "left" }, right: { n: 0, builtBy: "right" }, gold: {}, gems: [], flags: [] };
    modelBuilt = { left: this.model.left, right: this.model.right };
    saved;

    chestAt(x) {
        return this.real.scene.transformNodes.find(({ name, position }) => name === "chest" && position.x === x);
    }
    change({ holder }) {
        const { item } = this.real.states[holder];
        if (item !== Constant) {
            this.model[holder].n = item.n = ++this.count;
        }
    }
    replace({ holder }) {
        this.real.states[holder].item = { n: ++this.count };
        this.model[holder] = { n: this.count };
    }
    putBack({ holder }) {
        this.real.states[holder].item = this.real.built[holder];
        this.model[holder] = this.modelBuilt[holder];
        this.change({ holder });
    }
    useConstant({ holder }) {
        const other = Holders.find((each) => each !== holder)!;
        this.model[holder] = this.real.states[other].item === Constant ? this.model[other] : { n: -1 };
        this.real.states[holder].item = Constant;
    }
    share({ holder }) {
        const other = Holders.find((each) => each !== holder)!;
        this.real.states[holder].item = this.real.states[other].item;
        this.model[holder] = this.model[other];
    }
    open({ chest }) {
        this.model.gold[chest] = this.chestAt(chest).metadata.gold = -++this.count;
    }
    async spawn() {
        const index = ++this.count;
        (await this.real.world.spawnAsync("gem", { args: index })).metadata.gold = -index;
        this.model.gems.push(`gem ${index}: ${-index}`);
    }
    spawnWith({ holder }) {
        // A restart makes a copy of the constant, and a load in the same page does not.
        if (this.real.states[holder].item === Constant) {
            return;
        }
        const [id, item] = [`flag ${++this.count}`, this.model[holder]];
        this.real.world.spawn("flag", { args: { id, item: this.real.states[holder].item } });
        this.model.flags.push({ id, item, n: item.n });
    }
    aim({ chest }) {
        this.real.quest.target = this.chestAt((this.model.target = chest));
    }
    giveUp() {
        this.model.target = this.real.quest.target = null;
    }
    async save() {
        await ok(this.real.saves.saveAsync("a"));
        this.saved = structuredClone(this.model);
    }
    async load() {
        await ok(this.real.saves.loadAsync("a"));
        this.model = structuredClone(this.saved);
        for (const id of Holders) {
            const items = [...Holders.map((each) => this.model[each]), ...this.model.flags.map(({ item }) => item)];
            const held = items.find(({ builtBy }) => builtBy === id);
            this.modelBuilt[id] = held ?? { builtBy: id };
        }
    }
    async restart({ order, isPatch }) {
        this.real.scene.getEngine().dispose();
        this.version += Number(isPatch);
        this.real = start(this.store, this.version, order);
        await this.load();
    }

    async compare() {
        const { game, scene, states, built, issues, world, quest } = this.real;
        const { model, version } = this;
        const isThere = () => world.isReady && world.isCellLoaded("half 0") && world.isCellLoaded("half 1");
        for (let frame = 0; frame < 100 && !isThere(); frame++) {
            await play(game);
        }
        const gems = scene.transformNodes.filter(({ name }) => name.startsWith("gem"));
        expect({
            items: Holders.map((id) => [states[id].item.n, Holders.find((by) => built[by] === states[id].item)]),
            isShared: states.left.item === states.right.item,
            prices: Holders.map((id) => states[id].price),
            gold: Chests.map((x) => this.chestAt(x).metadata.gold),
            gems: gems.map(({ name, metadata }) => `${name}: ${metadata.gold}`).sort(),
            flags: model.flags.map(({ id }) => {
                const { n, item } = scene.getNodeById(id);
                return [n, Holders.filter((each) => states[each].item === item)];
            }),
            target: quest.target && Chests.find((x) => this.chestAt(x) === quest.target),
            constant: Constant.n,
            issues,
        }).toEqual({
            items: Holders.map((id) => [model[id].n, model[id].builtBy]),
            isShared: model.left === model.right,
            prices: [version, version],
            gold: Chests.map((x) => model.gold[x] ?? version * 100),
            gems: model.gems.toSorted(),
            flags: model.flags.map(({ n, item }) => [n, Holders.filter((each) => model[each] === item)]),
            target: model.target ?? null,
            constant: -1,
            issues: [],
        });
    }
}

const numRuns = Number(process.env.RUNS ?? 60);

test(
    "random play keeps identity, follows patches, and gives state to its own object in any order of arrival",
    async () => {
        const property = fc.asyncProperty(fc.array(step, { maxLength: 25, size: "max" }), async (steps) => {
            const game = new Play();
            await ok(game.real.game.startNewGameAsync());
            await game.compare();
            await game.save();
            for (const each of steps) {
                await game[each.kind](each);
                await game.compare();
            }
            game.real.scene.getEngine().dispose();
        });
        await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns });
    },
    numRuns * 1000,
);
