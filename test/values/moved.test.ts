// Built objects that play moves from one value to another.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { createThing, find, registered } from "../saves/support.js";
import { boxAround, createGame, ok, play } from "../support/game.js";

class Sword {
    wear = 0;
    runes = [1];
}
const makers = { "a plain object": () => ({ ...new Sword() }), "an instance that types lacks": () => new Sword() };

test.each(Object.keys(makers))("%s is filled in place in the value that it has moved to", async (kind) => {
    const start = (store?) => {
        const game = createGame({ store });
        const sword = makers[kind]();
        const chest = registered(game.saves, "chest", { items: [] });
        return { ...game, sword, chest, hero: registered(game.saves, "hero", { bag: [sword] }) };
    };
    const first = start();
    first.chest.items.push(first.hero.bag.pop());
    first.sword.wear = first.sword.runes[0] = 2;
    await ok(first.saves.saveAsync("a"));
    first.hero.bag.push(first.chest.items.pop());
    first.sword.wear = 3;
    for (const { saves, sword, chest, hero, issues } of [first, start(first.store)]) {
        await ok(saves.loadAsync("a"));
        expect([chest.items[0] === sword, hero.bag, { ...sword }, issues]).toEqual([
            true,
            [],
            { wear: 2, runes: [2] },
            [],
        ]);
    }
});

test("one that was put in a cell is filled once that cell loads", async () => {
    const start = (store?) => {
        const session = createGame({ store, hold: { when: "off" } });
        const { scene, players, world, saves, game } = session;
        const [pawn, sword] = [new TransformNode("hero", scene), { wear: 0 }];
        players.add({ id: "p", pawn });
        world.addCell({
            id: "inn",
            ...boxAround(100),
            loadRange: 5,
            load: () => createThing(scene, "chest", { items: [] }),
        });
        const walkTo = (x) => ((pawn.position.x = x), play(game, 3));
        return { ...session, sword, walkTo, hero: registered(saves, "hero", { bag: [sword] }) };
    };
    const first = start();
    await first.walkTo(100);
    find(first.game, "chest").metadata.items.push(first.hero.bag.pop());
    first.sword.wear = 2;
    await first.walkTo(0);
    await ok(first.saves.saveAsync("a"));
    const second = start(first.store);
    await ok(second.saves.loadAsync("a"));
    for (const { game, sword, walkTo } of [first, second]) {
        await walkTo(100);
        expect([find(game, "chest").metadata.items[0] === sword, sword.wear]).toEqual([true, 2]);
    }
});

test("a vector that play has given both a node and a state stays one, and a clone stays apart", async () => {
    const boot = (store?) => {
        const session = createGame({ store });
        const [flag, thief, cart] = ["flag", "thief", "cart"].map((name) => createThing(session.scene, name));
        const guard = registered(session.saves, "guard", { post: flag.position, route: flag.position.clone() });
        return { ...session, flag, thief, cart, guard };
    };
    const first = boot();
    Object.assign(first.guard, { goal: first.thief.position, seenAt: first.thief.position.clone() });
    first.cart.position = first.guard.route;
    first.thief.position.x = first.flag.position.x = first.cart.position.x = 3;
    expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
    for (const { saves, flag, thief, cart, guard } of [first, boot(first.store)]) {
        expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
        const { post, goal, route, seenAt } = guard;
        expect([post === flag.position, goal === thief.position, route === cart.position]).toEqual([true, true, true]);
        expect([post.x, goal.x, route.x, seenAt.x]).toEqual([3, 3, 3, 0]);
    }
});

test("nodes that play has given one position are named, and those that were built with one are not", async () => {
    const { scene, saves } = createGame();
    const hero = createThing(scene, "hero");
    const [torch, shadow] = ["torch", "shadow"].map((name) => new TransformNode(name, scene));
    shadow.position = hero.position;
    [torch, shadow].forEach((node) => node.addBehavior(new SaveBehavior(), true));
    torch.position = hero.position.clone();
    expect((await ok(saves.saveAsync("a"))).issues).toEqual([]);
    torch.position = hero.position;
    const { issues } = await ok(saves.saveAsync("a"));
    expect(issues).toEqual([{ code: "unsavableValue", message: expect.stringMatching(/"torch".*one vector/) }]);
});

function startTwo(options = {}) {
    const session = createGame(options);
    const [left, right]: any[] = [{ item: null }, { item: { n: 0 } }];
    Object.entries({ left, right }).forEach(([id, state]) => session.saves.register({ id, state }));
    return { ...session, left, right, built: right.item };
}

test("a constant stays apart from the copy that a load has made of it", async () => {
    const { saves, store, left, right } = startTwo();
    const constant = (left.item = right.item = { n: 1 });
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    left.item = constant;
    right.item.n = 2;
    await ok(saves.saveAsync("a"));
    const next = startTwo({ store });
    await ok(next.saves.loadAsync("a"));
    expect([next.left.item, next.right.item]).toEqual([{ n: 1 }, { n: 2 }]);
});

test("a built object that has moved to another value is filled in place after a patch too", async () => {
    const { saves, store, left, right } = startTwo();
    [left.item, right.item] = [Object.assign(right.item, { n: 1 }), null];
    await ok(saves.saveAsync("a"));
    const next = startTwo({ store, version: 2 });
    await ok(next.saves.loadAsync("a"));
    expect([next.left.item === next.built, next.built.n]).toEqual([true, 1]);
});

test("a built object that only a spawn's args still have is the one that its prefab gets", async () => {
    const prefabs = { flag: (scene, { item }) => Object.assign(new TransformNode("flag", scene), { item }) };
    const { saves, store, world, right } = startTwo({ prefabs });
    world.spawn("flag", { args: { item: right.item } });
    right.item = null;
    await ok(saves.saveAsync("a"));
    const next = startTwo({ store, prefabs });
    await ok(next.saves.loadAsync("a"));
    expect(next.scene.getNodeByName("flag").item === next.built).toBe(true);
});
