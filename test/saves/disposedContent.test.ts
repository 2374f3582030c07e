import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Layers/effectLayerSceneComponent.js";
import { HighlightLayer } from "@babylonjs/core/Layers/highlightLayer.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { describe, expect, test } from "@jest/globals";
import { SaveAll, SaveBehavior } from "babylon-continuity";
import { createGame, ok } from "../support/game.js";
import { createBox, render } from "../support/scene.js";

/** A started game with no maps. What `build` returns is its `made`, and the `state` in that is saved. */
async function start(build, { filter = undefined, ...options }: any = {}) {
    const session = createGame(options);
    const made = build(session.scene);
    SaveAll(session.scene, { filter, state: made.state || undefined });
    const { issues } = await ok(session.game.continueAsync());
    expect(issues).toEqual([]);
    return { ...session, made };
}

const quietly = async (call) => expect((await ok(call)).issues).toEqual([]);
const namesIn = (list) => list.map(({ name }) => name).sort();

function buildChest(scene) {
    const chest = createBox(scene, "chest", { at: [3, 0, 0] });
    const [lid, glow] = ["lid", "glow"].map((name) => Object.assign(createBox(scene, name), { parent: chest }));
    const aggregate = new PhysicsAggregate(chest, PhysicsShapeType.BOX, { mass: 0 }, scene);
    const wood = (chest.material = new StandardMaterial("wood", scene));
    const counts = { disposals: 0, attachments: 0 };
    chest.metadata = { gold: 5 };
    chest.onDisposeObservable.addOnce(() => counts.disposals++);
    const attach = () => counts.attachments++;
    chest.addBehavior(
        { name: "spin", attachedNode: null, init() {}, attach, detach: () => counts.attachments-- },
        true,
    );
    return { chest, lid, glow, aggregate, wood, counts, copy: lid.createInstance("copy") };
}

function look(scene, { chest, lid, glow, copy, counts }) {
    render(scene);
    return {
        disposed: [chest, lid, glow, copy].map((node) => node.isDisposed()),
        lists: [scene.meshes, scene.rootNodes, chest.getChildren(), lid.instances].map(namesIn),
        material: scene.getMaterialByName("wood")?.getBindedMeshes().length,
        isSolid: scene.getPhysicsEngine().raycast(new Vector3(3, 5, 0), new Vector3(3, -5, 0)).hasHit,
        own: [!!chest.physicsBody, chest.metadata, counts.attachments],
    };
}

describe("a built node that play has disposed of", () => {
    const options = { physics: true, filter: ({ name }) => name !== "glow" };

    test.each([
        ["a retry", ({ saves }) => saves.retryAsync()],
        ["a new game", ({ game }) => game.startNewGameAsync()],
        ["an older save", ({ saves }) => saves.loadAsync("a")],
    ])("is as Babylon leaves it, and comes back whole with %s", async (_, undo) => {
        const plain = createGame({ physics: true }).scene;
        const reference = buildChest(plain);
        reference.chest.dispose(false, true);

        const session = await start(buildChest, options);
        const { scene, saves, made } = session;
        const before = look(scene, made);
        await ok(saves.saveAsync("a"));
        await ok(saves.checkpointAsync());
        for (const round of [1, 2]) {
            made.chest.dispose(false, true);
            made.chest.dispose();
            made.aggregate.dispose();
            expect(look(scene, made)).toEqual(look(plain, reference));
            expect([made.counts.disposals, SaveBehavior.Get(made.chest)!.isDestroyed]).toEqual([round, true]);
            await quietly(undo(session));
            expect(look(scene, made)).toEqual(before);
            expect([made.chest.isEnabled(), made.chest.getTotalVertices()]).toEqual([true, 24]);
        }
    });

    test("comes back highlighted, and leaves that layer when it is released", async () => {
        const { game, made } = await start((scene) => {
            const [gem, layer] = [createBox(scene, "gem"), new HighlightLayer("highlight", scene)];
            layer.addMesh(gem, Color3.Red());
            return { gem, layer };
        });
        made.gem.dispose();
        await quietly(game.startNewGameAsync());
        expect(made.layer.hasMesh(made.gem)).toBe(true);
        made.gem.dispose();
        game.dispose();
        expect(made.layer.hasMesh(made.gem)).toBe(false);
    });

    test("comes back in a later session, whose load had disposed of it", async () => {
        const first = await start(buildChest, options);
        const before = look(first.scene, first.made);
        first.made.chest.dispose(false, true);
        await quietly(first.saves.saveAsync("a"));
        const { game, scene, made } = await start(buildChest, { ...options, store: first.store });
        expect(look(scene, made)).toEqual(look(first.scene, first.made));
        await quietly(game.startNewGameAsync());
        expect(look(scene, made)).toEqual(before);
        made.chest.setEnabled(false);
        expect(made.chest.isEnabled()).toBe(false);
    });

    test("stays in a list that the game has not taken it out of", async () => {
        const build = (scene) => ({ state: { tiles: ["a", "b", "c"].map((name) => createBox(scene, name)) } });
        const first = await start(build);
        first.made.state.tiles.shift().dispose();
        first.made.state.tiles[0].dispose();
        await quietly(first.saves.saveAsync("a"));
        const { tiles } = (await start(build, { store: first.store })).made.state;
        expect(tiles.map((tile) => `${tile.name} ${tile.isDisposed()}`)).toEqual(["b true", "c false"]);
    });

    test("is freed with the game", async () => {
        const { game, scene, made } = await start(buildChest, options);
        const { body } = made.aggregate;
        made.chest.dispose();
        game.dispose();
        expect([body.isDisposed, made.chest.geometry, scene.geometries.length]).toEqual([true, null, 0]);
        expect(made.counts.disposals).toBe(1);
    });

    test("runs its own class's dispose at once, and once", async () => {
        let calls = 0;
        class Gem extends Mesh {
            override dispose() {
                calls++;
                super.dispose();
            }
        }
        const { game, made } = await start((scene) => new Gem("gem", scene));
        made.dispose();
        expect([calls, made.isDisposed()]).toEqual([1, true]);
        await quietly(game.startNewGameAsync());
        expect([calls, made.isDisposed()]).toEqual([1, false]);
    });

    test("is told from its namesakes in a session that builds them in another order", async () => {
        const coins = (xs) => (scene) => xs.map((x) => createBox(scene, "coin", { at: [x, 0, 0] }));
        const first = await start(coins([1, 2, 3]));
        first.made[0].dispose();
        await ok(first.saves.saveAsync("a"));
        const { bytes } = await ok(first.saves.exportAsync("a"));
        const { scene, saves, made } = await start(coins([3, 2, 1]));
        made[0].dispose();
        await ok(saves.importAsync("a", bytes));
        await quietly(saves.loadAsync("a"));
        expect(made.map((coin) => coin.isDisposed())).toEqual([false, false, true]);
        expect(scene.meshes.map(({ position }) => position.x).sort()).toEqual([2, 3]);
    });

    test("has a texture named that the game disposed of by itself", async () => {
        const { game, made } = await start((scene) => {
            const texture = RawTexture.CreateRGBATexture(new Uint8Array(4), 1, 1, scene);
            const material = Object.assign(new StandardMaterial("paper", scene), { diffuseTexture: texture });
            return [Object.assign(texture, { name: "runes" }), Object.assign(createBox(scene, "sign"), { material })];
        });
        made.forEach((each) => each.dispose());
        const { issues } = await ok(game.startNewGameAsync());
        expect(issues).toEqual([{ code: "missingObject", message: expect.stringContaining('"runes"') }]);
    });
});

describe("a node that the game builds again", () => {
    const build = (scene) => ({ state: { sky: createBox(scene, "sky") } });

    test("takes the place of the old one in saves, retries and new games", async () => {
        const { game, scene, saves, store, made } = await start(build);
        await ok(saves.checkpointAsync());
        const rebuild = () => {
            made.state.sky.dispose();
            return (made.state.sky = createBox(scene, "sky", { at: [0, 9, 0] }));
        };
        for (const undo of [() => saves.retryAsync(), () => game.startNewGameAsync()]) {
            const sky = rebuild();
            await quietly(undo());
            expect([scene.meshes.length, made.state.sky === sky, sky.position.y]).toEqual([1, true, 0]);
        }
        rebuild();
        await quietly(saves.saveAsync("a"));
        expect(game.validate()).toEqual([]);
        const { sky } = (await start(build, { store })).made.state;
        expect([sky.isDisposed(), sky.position.y]).toEqual([false, 9]);
    });

    test("is the one that create makes for a built instance, and not one that play's instances hold", async () => {
        let scene;
        class Wolf {
            body = createBox(scene, "wolf");
            tail = Object.assign(createBox(scene, "tail"), { parent: this.body });
            dispose() {
                this.body.dispose();
            }
        }
        const types = { Wolf: { type: Wolf, create: () => new Wolf() } };
        const build = (given) => ((scene = given), { state: { wolves: [new Wolf()] } });
        const { game, saves, made } = await start(build, { types });
        const { wolves } = made.state;
        const places = () => [
            wolves.map(({ body, tail }) => [body.position.x, tail.parent === body]),
            scene.meshes.length,
        ];
        wolves[0].body.position.x = 4;
        await ok(saves.saveAsync("built"));
        wolves.pop().dispose();
        wolves.push(new Wolf());
        wolves[0].body.position.x = 8;
        await quietly(saves.saveAsync("other"));
        for (const [slot, x] of [
            ["built", 4],
            ["other", 8],
            [null, 0],
            ["built", 4],
        ] as const) {
            await quietly(slot ? saves.loadAsync(slot) : game.startNewGameAsync());
            expect(places()).toEqual([[[x, true]], 2]);
        }
    });
});
