// A small game for the screens' tests. The first player looks at a red wall, the second at a blue one.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, MemoryStore, ReadyCheck } from "babylon-continuity";
import * as gui from "babylon-continuity/gui";
import { CreateChannelPair, NetClient, NetServer } from "babylon-continuity/net";

const layouts = {
    one: [[0, 0, 1, 1]],
    beside: [
        [0, 0, 0.5, 1],
        [0.5, 0, 0.5, 1],
    ],
    stacked: [
        [0, 0.5, 1, 0.5],
        [0, 0, 1, 0.5],
    ],
};

const canvas = document.body.appendChild(document.createElement("canvas"));
document.body.style.margin = "0";
canvas.style.cssText = "position: absolute; inset: 20px 0 0 30px; width: calc(100% - 30px); height: calc(100% - 20px)";
const engine = new Engine(canvas, false, { preserveDrawingBuffer: true });
const page = window as any;

/** Each player's camera and pawn, in front of a wall of its own. Every frame counts as 16 ms. */
function furnish(scene, layout) {
    scene.useConstantAnimationDeltaTime = true;
    const seats = layouts[layout].map((viewport, index) => {
        const wall = CreateBox(`wall ${index}`, { width: 90, height: 90, depth: 1 }, scene);
        wall.position.set(index * 100, 0, 5);
        const material = (wall.material = new StandardMaterial("wall", scene));
        material.emissiveColor = index === 0 ? Color3.Red() : Color3.Blue();
        const camera = new FreeCamera(`camera ${index}`, new Vector3(index * 100, 0, 0), scene);
        camera.viewport = new Viewport(...(viewport as [number, number, number, number]));
        return { id: `p${index + 1}`, camera, pawn: new TransformNode(`pawn ${index}`, scene) };
    });
    scene.activeCameras = seats.map(({ camera }) => camera);
    return seats;
}

/** While shut, a gate keeps whatever awaits it waiting. */
function createGate() {
    let open = () => {};
    const gate = {
        passed: Promise.resolve(),
        shut: () => void (gate.passed = new Promise((resolve) => (open = resolve))),
        open: () => open(),
    };
    return gate;
}

function endGame() {
    [...engine.scenes].reverse().forEach((scene) => scene.dispose());
    engine.onEndFrameObservable.clear();
    page.game = page.scene = document.onkeydown = null;
}

async function start({ layout = "one", ...options } = {}) {
    const scene = new Scene(engine);
    const seats = furnish(scene, layout);
    const gates = { map: createGate(), cell: createGate() };
    const buildPlain = async ({ addCell, scene }) => {
        await gates.map.passed;
        const load = async () => (await gates.cell.passed, new TransformNode("cell", scene));
        addCell({ id: "far", min: new Vector3(990, -10, -10), max: new Vector3(1010, 10, 10), loadRange: 30, load });
        return new TransformNode("map", scene);
    };
    const buildOwnScene = async ({ game }) => {
        await gates.map.passed;
        const own = new Scene(engine);
        furnish(own, layout).forEach(({ id, camera, pawn }) => Object.assign(game.players.get(id), { camera, pawn }));
        return own;
    };
    const store = new MemoryStore();
    const game = new Continuity(scene, {
        gameId: "screens",
        store,
        maps: { first: buildPlain, second: buildPlain, own: buildOwnScene },
        hold: { when: "afterLoadsAndTravel", maxHoldMs: 0 },
        thumbnails: { maxWaitMs: 30_000 },
        ...options,
    });
    const purse = { coins: 0 };
    game.saves.register({ id: "purse", state: purse });
    const [p1, p2] = seats.map((seat) => game.players.add(seat));
    Object.assign(page, { game, scene, store, gates, purse, p1, p2 });
    await game.startNewGameAsync({ map: "first" });
    await scene.whenReadyAsync();
}

function colorOf(source, x, y) {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(source, Math.floor(x * source.width), Math.floor(y * source.height), 1, 1, 0, 0, 1, 1);
    return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}

engine.runRenderLoop(() => page.currentScene()?.render());

Object.assign(page, gui, {
    ...{ Continuity, CreateChannelPair, MemoryStore, NetClient, NetServer, ReadyCheck, Scene, Vector3 },
    engine,
    furnish,
    endGame,
    start,
    /** The canvas's colour at a fraction of its width and height, from the top left. */
    pixel: (x, y) => colorOf(canvas, x, y),
    /** The colours of a slot's picture, at its middle and near a corner. */
    pictureColors: async (slot) => {
        const { picture } = await page.game.thumbnails.readAsync(slot);
        const bitmap = await createImageBitmap(new Blob([picture.bytes]));
        return [colorOf(bitmap, 0.5, 0.5), colorOf(bitmap, 0.02, 0.02)];
    },
    /** Saves to `slot` here after a minute of play, and in another tab that has not seen that save. */
    saveInConflict: async (slot) => {
        const otherEngine = new NullEngine();
        const store = new MemoryStore();
        const other = new Continuity(new Scene(otherEngine), { gameId: "screens", store, thumbnails: { kinds: [] } });
        await other.saves.saveAsync(slot);
        page.scene.useConstantAnimationDeltaTime = false;
        const { getDeltaTime } = engine;
        engine.getDeltaTime = () => 1000;
        Array.from({ length: 60 }, () => page.scene.render());
        Object.assign(engine, { getDeltaTime });
        page.scene.useConstantAnimationDeltaTime = true;
        await page.game.saves.saveAsync(slot);
        // As a sync service merges two folders.
        for (const key of await store.listAsync("")) {
            await page.store.createAsync(key, await store.readAsync(key));
        }
        otherEngine.dispose();
    },
    /** The drawn texts of a screen that are cut short, or smaller than 12 CSS pixels. */
    unreadable: (screen) =>
        page
            .blocksOf(screen)
            .filter((block) => {
                const isCut = block.lines.at(-1).text.endsWith("…") && !block.text.endsWith("…");
                return isCut || block.fontSizeInPixels * engine.getHardwareScalingLevel() < 12;
            })
            .map(({ text }) => text),
    slots: async () => (await page.game.saves.listAsync()).slots.map(({ slot }) => slot),
});
