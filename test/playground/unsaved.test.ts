// The checker on the playground's own game, played with no screen.
import { readFile } from "node:fs/promises";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { MemoryStore, SaveBehavior } from "babylon-continuity";
import { FindUnsavedAsync } from "babylon-continuity/inspect";
import { LoadHavokAsync } from "babylon-continuity/node";
import { createGame } from "../../playground/game/createGame.js";
import { createHero } from "../../playground/game/hero.js";
import { startThings, things } from "../../playground/game/things.js";
import { ok, play } from "../support/game.js";
import { createScene } from "../support/scene.js";

const havok = await LoadHavokAsync();

async function startIsland() {
    const scene = createScene({ physics: false });
    const host = { readAsset: (name) => readFile(`playground/assets/${name}`) };
    const game = createGame(scene, havok, host, { store: new MemoryStore(), thumbnails: { kinds: [] } });
    const [hero, purse] = [createHero(scene, "p1", 0), { coins: 0 }];
    const player = game.players.add({ id: "p1", pawn: hero.node, state: purse });
    const updateThings = startThings(game);
    scene.onBeforeRenderObservable.add(() => {
        const seconds = scene.getAnimationRatio() / 60;
        hero.walk(Math.max(seconds, 0.001), Vector3.Zero(), false);
        updateThings(seconds);
    });
    await ok(game.startNewGameAsync({ map: "island" }));
    await play(game, 20);

    const visit = { game, player, purse, say() {}, finish() {} };
    const nodeAt = (cell, name): any =>
        scene.getTransformNodeByName(cell)!.getChildren((node) => node.name === name)[0];
    const playRound = async () => {
        things.get(nodeAt("Meadow", "coin 1"))!.touch!(visit);
        things.get(nodeAt("Pine Wood", "chest"))!.use!(visit);
        things.get(nodeAt("Camp", "stash"))!.use!(visit);
        things.get(nodeAt("Camp", "ball stand"))!.use!(visit);
        nodeAt("Meadow", "crate 1").physicsBody.setLinearVelocity(new Vector3(5, 0, 0));
        await play(game, 10);
    };
    const findAsync = async (change) => (await ok(FindUnsavedAsync(game, change, { watch: { purse } }))).differences;
    return { game, nodeAt, playRound, findAsync };
}

test("nothing is unsaved, whether the load is in place or builds the island again", async () => {
    const { game, playRound, findAsync } = await startIsland();
    expect(await findAsync(playRound)).toEqual([]);
    await playRound();
    expect(await findAsync(() => ok(game.world.travelAsync("temple")))).toEqual([]);
});

test("a chest whose SaveBehavior is taken away is found by its lid, and a crate by its place", async () => {
    const { nodeAt, playRound, findAsync } = await startIsland();
    [nodeAt("Pine Wood", "chest"), nodeAt("Meadow", "crate 1")].forEach((node) =>
        node.removeBehavior(SaveBehavior.Get(node)),
    );
    const differences = await findAsync(playRound);
    expect(new Set(differences.map(({ id }) => id))).toEqual(new Set(["Pine Wood/chest/lid", "Meadow/crate 1"]));
    expect(differences.find(({ property }) => property === "position")!.hint).toContain(
        "crate1.addBehavior(new SaveBehavior())",
    );
});
