import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { createThing, refused, registered } from "../saves/support.js";
import { codesOf, createGame, ok } from "../support/game.js";
import { reload } from "./support.js";

class Sword {
    static made = 0;
    wear = 0;
    owner: any = null;
    constructor() {
        Sword.made++;
    }
    get isBroken() {
        return this.wear > 9;
    }
}
class Wallet {
    #gold;
    constructor(gold = 0) {
        this.#gold = gold;
    }
    get gold() {
        return this.#gold;
    }
    set gold(value) {
        this.#gold = value;
    }
}
const walletType = { type: Wallet, save: (wallet) => wallet.gold, load: (gold) => new Wallet(gold) };

test("accessors over private fields are saved, inherited ones too", async () => {
    const { state, saveIssues } = await reload({
        build: () => new (class extends Wallet {})(),
        play: (it) => (it.gold = 50),
    });
    expect([state.gold, saveIssues]).toEqual([50, []]);
});

test.each(["built", "bare", "created"])(
    "a %s instance's accessors over static and module variables are saved",
    async (how) => {
        let pace;
        class Squad {
            static centre;
            get centre() {
                return (this.constructor as any).centre;
            }
            set centre(value) {
                (this.constructor as any).centre = value;
            }
            get pace() {
                return pace;
            }
            set pace(value) {
                pace = value;
            }
        }
        const { state, issues } = await reload({
            types: { Squad: how === "created" ? { type: Squad, create: () => new Squad() } : Squad },
            build: () => (
                ([Squad.centre, pace] = [{ x: 0 }, 1]),
                { squads: how === "built" ? [new Squad(), new Squad()] : [] }
            ),
            play: ({ squads }) => {
                void (how === "built" || squads.push(new Squad(), new Squad()));
                squads[0].centre.x = 5;
                squads[1].pace = 3;
            },
        });
        expect([Squad.centre, pace, state.squads.map(Object.keys)]).toEqual([{ x: 5 }, 3, [[], []]]);
        // The object that every create comes with may be a constant, so it is replaced and named.
        expect(codesOf({ issues })).toEqual(how === "created" ? ["unsavableValue"] : []);
    },
);

test("a class that a state lists for its static fields is named", async () => {
    const { saves } = createGame();
    registered(saves, "it", { Sword, Wallet });
    expect((await ok(saves.saveAsync("a"))).issues).toEqual([
        { code: "unsavableValue", message: expect.stringMatching(/^The field Sword .* static fields are not saved/) },
    ]);
});

test("a setter that clamps to a later field gets its value, and one over a plain field does not run", async () => {
    let calls = 0;
    class Hero {
        #hp = 10;
        #max = 10;
        _name = "";
        get hp() {
            return this.#hp;
        }
        set hp(value) {
            this.#hp = Math.min(value, this.#max);
        }
        get max() {
            return this.#max;
        }
        set max(value) {
            this.#max = value;
        }
        get name() {
            return this._name;
        }
        set name(value) {
            calls++;
            this._name = value;
        }
    }
    const { state } = await reload({
        build: () => new Hero(),
        play: (it) => Object.assign(it, { max: 30, hp: 25, name: "Ada" }),
    });
    expect([state.hp, state.max, state.name, calls]).toEqual([25, 30, "Ada", 1]);
});

test("a private field with no accessors is named, until fields says what to save", () => {
    class Score {
        level = 1;
        #points = 0;
        add() {
            return ++this.#points;
        }
    }
    const { game, saves } = createGame();
    const handler = saves.register({ id: "score", state: new Score() });
    expect(game.validate()).toEqual([{ code: "unsavableValue", message: expect.stringMatching(/#points of "score"/) }]);
    handler.dispose();
    saves.register({ id: "level", state: new Score(), fields: ["level"] });
    expect(game.validate()).toEqual([]);
});

test("fields picks from an object that also holds a scene, and leaves the rest alone", async () => {
    const { scene } = createGame();
    const build = () => Object.assign(new Wallet(), { scene, level: 1, frame: 0, onHit() {} });
    const play = (it) => Object.assign(it, { gold: 5, level: 2, frame: 99 });
    const { state } = await reload({ build, play, fields: ["gold", "level"] });
    expect([state.gold, state.level, state.frame, state.scene === scene]).toEqual([5, 2, 0, true]);
});

test.each([
    [{ state: new Sword(), fields: ["isBroken"] }, /can be assigned.*isBroken/],
    [{ state: {}, fields: "wear" }, /fields must be a list/],
    [{ save() {}, load() {}, fields: [] }, /beside state/],
])("bad fields are refused at once (%#)", (options, message) => {
    expect(() => createGame().saves.register({ id: "it", ...options } as any)).toThrow(message);
});

test.each([[[Sword]], [{ Sword: null }], [{ Sword: () => {} }], [{ Sword: { type: Sword } }]])(
    "bad types are refused at once (%#)",
    (types) => expect(() => createGame({ types })).toThrow(/types.* must be/),
);

test("a bare class comes back with its prototype and its cycle, without a call of its constructor", async () => {
    const play = (it) => it.bag.push((it.hand = Object.assign(new Sword(), { wear: 10, owner: it })));
    Sword.made = 0;
    const { state } = await reload({ build: () => ({ bag: [] }), play, types: { Sword } });
    expect([state.hand.isBroken, state.hand === state.bag[0], state.hand.owner === state, Sword.made]).toEqual([
        true,
        true,
        true,
        1,
    ]);
});

test("a pair saves private fields, and brings a shared definition back as itself", async () => {
    class Kind {
        constructor(public id) {}
    }
    const kinds = { axe: new Kind("axe"), bow: new Kind("bow") };
    const types = { Wallet: walletType, Kind: { type: Kind, save: ({ id }) => id, load: (id) => kinds[id] } };
    const play = (it) => Object.assign(it, { kind: kinds.bow, wallets: new Array(2).fill(new Wallet(7)) });
    const { state } = await reload({ build: () => ({ kind: kinds.axe }), play, types });
    expect([state.kind === kinds.bow, state.wallets[0].gold, state.wallets[0] === state.wallets[1]]).toEqual([
        true,
        7,
        true,
    ]);
    expect(kinds.axe.id).toBe("axe");
});

class Loot extends Map {}
class Path extends Array {}
class Spot extends Vector3 {}
class Knife extends Sword {}
const selfish = { type: Sword, save: (sword) => ({ sword }), load: () => new Sword() };

test.each<any>([
    ["a subclass of a listed class", new Knife(), { Sword }, /Knife.*types/],
    ["a subclass of Array", new Path(), {}, /Path/],
    ["a subclass of Vector3", new Spot(), {}, /Spot/],
    ["a bare class with a private field", new Wallet(), { Wallet }, /#gold.*save and load/],
    ["a bare class that extends Map", new Loot(), { Loot }, /extends Map.*save and load/],
    ["a pair that returns its own instance", new Sword(), { Sword: selfish }, /leads back/],
    ["a pair whose save throws", new Sword(), { Sword: { ...selfish, save: () => JSON.parse("") } }, /save threw/],
])("%s is refused by name, and validate() says the same", async (_, item, types, message) => {
    const { game, saves } = createGame({ types });
    registered(saves, "hero", {}).bag = [item];
    const result = await refused(saves.saveAsync("a"), "invalidInput", /bag\.0.* of "hero"/, message);
    expect(game.validate()).toEqual([{ code: "unsavableValue", message: result.message }]);
});

test("validate() names every field that a save would refuse", () => {
    const { game, saves } = createGame();
    Object.assign(registered(saves, "hero", {}), { onHit() {}, bag: new Map([["left", new Sword()]]) });
    registered(saves, "door", { lock: {} }).lock.key = Symbol();
    expect(
        game
            .validate()
            .map(({ message }) => message)
            .join(),
    ).toMatch(/onHit of "hero".*bag\.left of "hero".*lock\.key of "door"/);
});

test("values that are too large only together are refused with the name of the largest", async () => {
    const { game, saves } = createGame();
    const states = ["terrain", "fog"].map((id) => registered(saves, id, {}));
    states[0].bytes = new Uint8Array(130 * 2 ** 20);
    states[1].bytes = states[0].bytes.subarray(2 ** 21);
    const { message } = await refused(saves.saveAsync("a"), "tooLarge", /largest is "terrain"/);
    expect(game.validate()).toEqual([{ code: "unsavableValue", message }]);
});

test.each(["Sword", "constructor", "__proto__", "Function"])(
    "a file's class %j is not made unless it is listed, and the state stays as it was",
    async (name) => {
        const build = () => ({ bytes: new Uint8Array(1), gold: 0 });
        const play = (it) => Object.assign(it, { bytes: new Uint8Array([1]), gold: 1, hand: new Sword() });
        const { state, issues } = await reload({ build, play, types: { [name]: Sword }, later: { types: {} } });
        expect(state).toEqual(build());
        expect(issues.map(({ message }) => message).join()).toContain(`"${name}", which is not in types`);
    },
);

test("a class that is renamed loads under its old name too", async () => {
    const later = { types: { Blade: Sword, Sword } };
    const { state } = await reload({
        build: () => ({}),
        play: (it) => (it.hand = new Sword()),
        types: { Sword },
        later,
    });
    expect(state.hand).toBeInstanceOf(Sword);
});

test("__proto__ stays data in an instance", async () => {
    const field = { value: { isAdmin: true }, enumerable: true };
    const play = (it) => (it.hand = Object.defineProperty(new Sword(), "__proto__", field));
    const { state } = await reload({ build: () => ({}), play, types: { Sword } });
    expect([state.hand instanceof Sword, state.hand.isAdmin, Object.keys(state.hand)]).toEqual([
        true,
        undefined,
        ["wear", "owner", "__proto__"],
    ]);
});

test("a migration changes an instance's fields, and classes and shared objects outlast it", async () => {
    const migrations = {
        1(values) {
            const it = values.get("it");
            it.hand.wear = 10;
            it.wallet.value *= 100;
            values.set("it", { first: [{}], ...it });
        },
    };
    const play = (it) => Object.assign(it, { hand: (it.bag[0] = new Sword()), wallet: new Wallet(2) });
    const types = { Sword, Wallet: walletType };
    const { state } = await reload({ build: () => ({ bag: [] }), play, types, later: { version: 2, migrations } });
    expect([state.bag[0].isBroken, state.bag[0] === state.hand, state.wallet.gold]).toEqual([true, true, 200]);
});

test("a spawn's args may hold classes and shared objects", async () => {
    const seen: any[] = [];
    const options = {
        types: { Sword },
        prefabs: { pile: (scene, args) => (seen.push(args), createThing(scene, "pile")) },
    };
    const first = createGame(options);
    first.world.spawn("pile", { args: new Array(2).fill(new Sword()) });
    await ok(first.saves.saveAsync("a"));
    await ok(createGame({ ...options, store: first.store }).saves.loadAsync("a"));
    expect([seen[1][0] instanceof Sword, seen[1][0] === seen[1][1], seen[1][0] === seen[0][0]]).toEqual([
        true,
        true,
        false,
    ]);
});

test("a nested object keeps its getters where the game builds it, and is named where it came later", async () => {
    const stats = () => ({
        base: 1,
        get total() {
            return this.base * 2;
        },
    });
    const play = (it) => ((it.stats.base = 5), it.pets.push(stats()));
    const { state, saveIssues } = await reload({ build: () => ({ stats: stats(), pets: [] }), play });
    state.stats.base++;
    expect(state.stats.total).toBe(12);
    expect(codesOf(saveIssues)).toEqual(["unsavableValue"]);
    expect(saveIssues[0].message).toMatch(/pets\.0 of "it" has the getter total/);
});
