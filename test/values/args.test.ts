// Objects that the args of a spawn share with a state, or with other spawns.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { boxAround, codesOf, createGame, ok, play } from "../support/game.js";
import { settle } from "../support/scene.js";

/** A "flag" has its team only in a closure, and a "unit" has it in its state. Both take their size from it. */
async function start(store?, types?) {
    const flag = (scene, { team }) =>
        Object.assign(new TransformNode("flag", scene), { team: () => team, size: team.size });
    const unit = (scene, args) => {
        const node = flag(scene, args);
        node.addBehavior(new SaveBehavior({ state: { team: args.team } }));
        return node;
    };
    const mark = (scene, { team }) => Object.assign(new TransformNode("mark", scene), { goal: team, height: team.y });
    const slow = async (scene, args) => (await settle(), flag(scene, args));
    const session = createGame({ store, types, prefabs: { mark, flag, unit, slow }, hold: { when: "off" } });
    const { game, scene, world, saves, players } = session;
    const pawn = new TransformNode("hero", scene);
    const state: any = { built: { size: 1, flags: [] }, made: null };
    players.add({ id: "p", pawn });
    world.addCell({ id: "camp", ...boxAround(0), loadRange: 5, load: () => new TransformNode("camp", scene) });
    saves.register({ id: "teams", state });
    await ok(game.startNewGameAsync());
    const walkTo = (x) => ((pawn.position.x = x), play(game, 3));
    await walkTo(0);
    const flags = (): any[] => scene.transformNodes.filter(({ name }) => name === "flag");
    return { ...session, state, walkTo, flags };
}

test.each(["built", "made"].flatMap((field) => ["flag", "unit"].map((prefab) => [field, prefab])))(
    "a state's %s object that a %s was spawned with stays one, and the prefab builds what it built then",
    async (field, prefab) => {
        const first = await start();
        first.state.made = { size: 1, flags: [] };
        const team = first.state[field];
        for (const size of [2, 3]) {
            team.flags.push(first.world.spawn(prefab, { args: { team: Object.assign(team, { size }) } }));
        }
        team.size = 4;
        const expectOne = ({ state, flags, issues }) => {
            const own = state[field];
            const found = flags().map((each) => [each.size, each.team() === own, own.flags.includes(each)]);
            // A save says that the state of a unit in a cell may be older than the game's.
            const others = issues.filter(
                ({ message }) => prefab !== "unit" || !message.includes("of another map or cell"),
            );
            expect([own.size, found.sort(), others]).toEqual([4, [2, 3].map((size) => [size, true, true]), []]);
        };
        await first.walkTo(1000);
        await first.walkTo(0);
        expectOne(first);
        await ok(first.saves.saveAsync("near"));
        await first.walkTo(1000);
        await ok(first.saves.saveAsync("far"));
        for (const session of [first, await start(first.store)]) {
            for (const slot of ["near", "near", "far", "near"]) {
                session.state[field] &&= Object.assign(session.state[field], { size: 9 });
                await ok(session.saves.loadAsync(slot));
                await play(session.game, 3);
                await session.walkTo(0);
                expectOne(session);
                await ok(session.saves.saveAsync("near"));
            }
        }
    },
);

test.each(["flag", "unit"])("two of a %s keep their one object, also if only one is built again", async (prefab) => {
    const first = await start();
    const team = { size: 2 };
    [1, 2].forEach((x) => first.world.spawn(prefab, { args: { team }, position: new Vector3(x, 0, 0) }));
    await ok(first.saves.saveAsync("a"));
    first.flags()[0].dispose();
    for (const { saves, game, flags, issues } of [first, await start(first.store)]) {
        await ok(saves.loadAsync("a"));
        await play(game, 3);
        const [a, b] = flags().map((each) => each.team());
        expect([a, a === b, issues]).toEqual([{ size: 2 }, true, []]);
    }
});

test("a node in the args that is not built when the prefab runs is named, unless the spawn's state waits for it", async () => {
    for (const [prefab, codes] of Object.entries({ flag: ["missingReference"], unit: [] })) {
        const first = await start();
        const leader = await first.world.spawnAsync("slow", { args: { team: {} } });
        first.world.spawn(prefab, { args: { team: { leader } } });
        await ok(first.saves.saveAsync("a"));
        const { saves, game, issues, flags } = await start(first.store);
        await ok(saves.loadAsync("a"));
        await play(game, 4);
        expect([codesOf(issues), flags()[0].team().leader === flags()[1]]).toEqual([codes, prefab === "unit"]);
    }
});

test("an object of an instance with a create stays the one that a spawn was given", async () => {
    class Captain {
        team = { size: 1 };
    }
    const types = { Captain: { type: Captain, create: () => new Captain() } };
    const first = await start(undefined, types);
    first.world.spawn("flag", { args: { team: (first.state.made = new Captain()).team } });
    first.state.made.team.size = 2;
    await ok(first.saves.saveAsync("a"));
    for (const { saves, game, flags, state, issues } of [first, await start(first.store, types)]) {
        await ok(saves.loadAsync("a"));
        await play(game, 3);
        expect([flags()[0].team() === state.made.team, state.made.team.size, issues]).toEqual([true, 2, []]);
    }
});

test("an async prefab whose shared args have changed since its spawn is named", async () => {
    const first = await start();
    await first.world.spawnAsync("slow", { args: { team: first.state.built } });
    await ok(first.saves.saveAsync("same"));
    first.state.built.size = 2;
    await ok(first.saves.saveAsync("changed"));
    for (const [slot, codes] of Object.entries({ same: [], changed: ["unsavableValue"] })) {
        const { saves, game, flags, state, issues } = await start(first.store);
        await ok(saves.loadAsync(slot));
        await play(game, 4);
        expect([flags()[0].team() === state.built, codesOf(issues)]).toEqual([true, codes]);
    }
});

test("a node's position in the args is that node's after a load, and the prefab builds what it built then", async () => {
    const first = await start();
    const heroOf = ({ scene }) => scene.getTransformNodeByName("hero");
    const spawnWith = (team) => first.world.spawn("mark", { args: { team } });
    const [leader, dead] = [0, 1].map(() => first.world.spawn("unit", { args: { team: {} } }));
    [heroOf(first), leader, dead].forEach(({ position }, at) => spawnWith(position.set(0, at + 1, 0)));
    await ok(first.saves.saveAsync("a"));
    heroOf(first).position.y = leader.position.y = 4;
    dead.dispose();
    await ok(first.saves.saveAsync("a"));
    for (const session of [await start(first.store), first]) {
        for (const away of [0, 1000]) {
            await ok(session.saves.loadAsync("a"));
            await session.walkTo(away);
            await session.walkTo(0);
            const marks: any[] = session.scene.transformNodes.filter(({ name }) => name === "mark");
            const [a, b, c] = marks.sort((one, other) => one.height - other.height);
            const [hero, unit] = [heroOf(session).position, session.flags()[0].position];
            expect([a.goal === hero, b.goal === unit, hero.y, unit.y, c.goal.y]).toEqual([true, true, 4, 4, 3]);
            expect([marks.map(({ height }) => height), session.issues]).toEqual([[1, 2, 3], []]);
        }
    }
});

test("an async prefab whose args have the position of a node that has moved since is named", async () => {
    const first = await start();
    const { position } = first.scene.getTransformNodeByName("hero")!;
    await first.world.spawnAsync("slow", { args: { team: position } });
    position.y = 2;
    await ok(first.saves.saveAsync("a"));
    first.flags()[0].dispose();
    await ok(first.saves.loadAsync("a"));
    await play(first.game, 4);
    expect([first.flags()[0].team() === position, codesOf(first.issues)]).toEqual([true, ["unsavableValue"]]);
});
