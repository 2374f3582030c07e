// Large values of plain data are read and filled by code of their own. Two games play the same random steps, and one has a
// `Set` in each value, which takes it the general way. They must agree through part saves, cell unloads, saves as the page
// goes, and migrations.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { MemoryStore, SaveBehavior } from "babylon-continuity";
import fc from "fast-check";
import { boxAround, codesOf, createGame, ok, play } from "../support/game.js";
import { is } from "./steps.js";

const Holders = ["world", "quests", "player", "cell", "spawn", "pair"];
const Scopes = [undefined, undefined, { world: true }, { players: true }, { groups: ["quests"] }];

const [holder, scope, index] = [fc.constantFrom(...Holders), fc.constantFrom(...Scopes), fc.nat(2)];
const edit = fc.oneof(
    is("change", { holder, index }),
    is("add", { holder }),
    is("drop", { holder, index }),
    is("swap", { holder }),
    is("dropField", { holder, index }),
);
const step = fc.oneof(
    { weight: 4, arbitrary: edit },
    is("give", { holder, to: holder, index, keeps: fc.boolean() }),
    { weight: 3, arbitrary: is("save", { scope, meanwhile: edit, unloads: fc.boolean() }) },
    is("refusedSave"),
    { weight: 2, arbitrary: is("load", { scope }) },
    is("walk"),
    is("leavePage", { scope, meanwhile: edit }),
    is("restart", { isPatch: fc.boolean() }),
);

const migration = (values) =>
    values.forEach((value) => {
        void (value?.items?.[0] && (value.items[0].n += 1000));
        void (value?.filler && (value.filler[1].n += 1));
    });

class Play {
    store = new MemoryStore();
    version = 1;
    count = 0;
    isAway = false;
    /** The objects that the present values were built with, by where they were. */
    names = new WeakMap<object, string>();
    values: any = {};
    codes: unknown[] = [];
    window = new EventTarget();
    real;
    /** The `content` of the slot, if that is a whole save of this version which has named nothing. */
    saved;

    constructor(readonly isWalked: boolean) {}

    build(holder) {
        const items = [0, 1, 2].map((at) => ({ n: at, price: this.version, tags: [at] }));
        const filler = Array.from({ length: 520 }, (_, n) => ({ n }));
        [items, ...items].forEach((each, at) => this.names.set(each, `${holder} ${at}`));
        return (this.values[holder] = { items, filler, ...(this.isWalked && { set: new Set() }) });
    }
    start() {
        const node = (scene, holder) => {
            const made = new TransformNode(holder, scene);
            return made.addBehavior(new SaveBehavior({ state: this.build(holder) })) as TransformNode;
        };
        const migrations = Object.fromEntries(Array.from({ length: this.version - 1 }, (_, at) => [at + 1, migration]));
        const options = { version: this.version, migrations, prefabs: { spawn: (scene) => node(scene, "spawn") } };
        const document = Object.assign(new EventTarget(), { visibilityState: "visible" });
        Object.assign(globalThis, { window: (this.window = new EventTarget()), document });
        const session = createGame({ store: this.store, hold: { when: "off" }, ...options });
        ["window", "document"].forEach((name) => delete globalThis[name]);
        const { scene, world, saves, players } = session;
        const pawn = new TransformNode("hero", scene);
        world.addCell({ id: "cell", ...boxAround(0), loadRange: 5, load: () => node(scene, "cell") });
        players.add({ id: "p", pawn, state: this.build("player") });
        saves.register({ id: "world", state: this.build("world") });
        saves.register({ id: "quests", group: "quests", state: this.build("quests") });
        this.build("pair");
        saves.register({ id: "pair", save: () => this.values.pair, load: (value) => void (this.values.pair = value) });
        this.real = { ...session, pawn };
    }
    async settle() {
        const { game, world, pawn } = this.real;
        this.isAway = pawn.position.x > 50;
        for (let frame = 0; frame < 100 && (!world.isReady || world.isCellLoaded("cell") === this.isAway); frame++) {
            await play(game);
        }
    }
    itemsOf(holder) {
        return this.isAway && /cell|spawn/.test(holder) ? [] : this.values[holder].items;
    }

    change({ holder, index }) {
        Object.assign(this.itemsOf(holder)[index] ?? {}, { n: ++this.count }).tags?.push(this.count);
    }
    add({ holder }) {
        this.itemsOf(holder).unshift({ n: ++this.count, tags: [] });
    }
    drop({ holder, index }) {
        this.itemsOf(holder).splice(index, 1);
    }
    swap({ holder }) {
        this.itemsOf(holder).reverse();
    }
    dropField({ holder, index }) {
        delete this.itemsOf(holder)[index]?.price;
    }
    give({ holder, to, index, keeps }) {
        this.itemsOf(to).push(...this.itemsOf(holder)[keeps ? "slice" : "splice"](index, keeps ? index + 1 : 1));
    }
    async save({ scope, meanwhile, unloads }) {
        const [content, saving] = [this.content(), this.real.saves.saveAsync("a", { scope })];
        this[meanwhile.kind](meanwhile);
        if (unloads) {
            this.walk();
            this.real.scene.render();
        }
        const codes = new Set(codesOf(await ok(saving)));
        this.codes.push(codes);
        this.saved = scope || codes.size > 0 ? undefined : content;
    }
    async refusedSave() {
        this.values.quests.onDone = () => {};
        expect((await this.real.saves.saveAsync("a")).status).toBe("invalidInput");
        delete this.values.quests.onDone;
    }
    async load({ scope }: any) {
        this.codes.push(new Set(codesOf(await ok(this.real.saves.loadAsync("a", { scope })))));
        await this.settle();
        void (this.saved && !scope && expect(this.content()).toEqual(this.saved));
    }
    walk() {
        this.real.pawn.position.x = this.isAway ? 0 : 100;
    }
    async leavePage({ scope, meanwhile }) {
        const calls = [this.real.saves.saveAsync("a")];
        const onHide = () => (this[meanwhile.kind](meanwhile), calls.push(this.real.saves.saveAsync("a", { scope })));
        this.window.addEventListener("pagehide", onHide, { once: true });
        this.window.dispatchEvent(new Event("pagehide"));
        const codes = (await Promise.all(calls.map(ok))).flatMap(codesOf);
        this.saved = scope || codes.length > 0 ? undefined : this.content();
        await this.restart({ isPatch: false });
    }
    async restart({ isPatch }) {
        this.real.scene.getEngine().dispose();
        this.version += Number(isPatch);
        this.saved = isPatch ? undefined : this.saved;
        this.start();
        await this.load({});
    }

    /** Each item, with the first place of one that is shared. */
    content() {
        const all = Holders.flatMap((holder) => this.itemsOf(holder));
        return Holders.map((holder) => this.itemsOf(holder).map((item) => [JSON.stringify(item), all.indexOf(item)]));
    }
    describe() {
        return {
            codes: this.codes.splice(0),
            lists: Holders.map((holder) => this.names.get(this.itemsOf(holder))),
            content: this.content(),
            built: Holders.map((holder) => this.itemsOf(holder).map((item) => this.names.get(item))),
            fillers: Holders.map((holder) => this.values[holder]?.filler[1].n),
        };
    }
}

const numRuns = Number(process.env.RUNS ?? 20);

test(
    "large values of plain data come back as the general way brings them back",
    async () => {
        const property = fc.asyncProperty(fc.array(step, { maxLength: 20, size: "max" }), async (steps) => {
            const games = [new Play(false), new Play(true)];
            for (const game of games) {
                game.start();
                await ok(game.real.game.startNewGameAsync());
                await game.settle();
                game.real.world.spawn("spawn");
                await ok(game.real.saves.saveAsync("a"));
            }
            for (const each of steps) {
                for (const game of games) {
                    await game[each.kind](each);
                    await game.settle();
                }
                expect(games[0].describe()).toEqual(games[1].describe());
            }
            games.forEach(({ real }) => real.scene.getEngine().dispose());
        });
        await fc.assert(property, { numRuns, seed: Number(process.env.SEED ?? 1) });
    },
    numRuns * 10_000,
);
