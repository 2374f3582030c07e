// A still scene in which each player faces a test card, with helpers that read pictures and the screen.
import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import "@babylonjs/core/Engines/WebGPU/Extensions/index.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Scene } from "@babylonjs/core/scene.js";
import { AdvancedDynamicTexture } from "@babylonjs/gui/2D/advancedDynamicTexture.js";
import { Rectangle } from "@babylonjs/gui/2D/controls/rectangle.js";
import { Continuity, MemoryStore } from "babylon-continuity";

const playerColors = ["#ff0000", "#00ffff", "#ff8000", "#8000ff"];

/** The engine that the page's address asks for, on a new canvas. */
export async function createEngine({ antialias = false, size = [256, 144], options = {} } = {}) {
    const canvas = document.body.appendChild(document.createElement("canvas"));
    canvas.style.cssText = `width: ${size[0]}px; height: ${size[1]}px`;
    [canvas.width, canvas.height] = size;
    if (location.search !== "?WebGPU") {
        return new Engine(canvas, antialias, options);
    }
    const engine = new WebGPUEngine(canvas, { antialias, ...options });
    await engine.initAsync();
    return engine;
}

/** An unlit square that faces the cameras. */
export function createSquare(scene, color, size, [x, y, z]) {
    const square = CreatePlane(color, { size }, scene);
    const material = new StandardMaterial(color, scene);
    material.disableLighting = true;
    material.emissiveColor = Color3.FromHexString(color);
    square.material = material;
    square.position.set(x, y, z);
    return square;
}

/** The card has the player's colour, green, blue and yellow in reading order, and a white square in the middle. */
function createView(scene, index, viewport, isOrthographic) {
    const x = index * 1000;
    [playerColors[index], "#00ff00", "#0000ff", "#ffff00"].forEach((color, corner) =>
        createSquare(scene, color, 100, [x + (corner % 2 ? 50 : -50), corner < 2 ? 50 : -50, 0.01]),
    );
    createSquare(scene, "#ffffff", 2, [x, 0, 0]);

    // Either way the viewport is 8 units high, so the white square takes a quarter of its height.
    const camera = new FreeCamera(`camera ${index}`, new Vector3(x, 0, -4), scene);
    camera.fov = Math.PI / 2;
    camera.viewport = new Viewport(viewport[0], viewport[1], viewport[2], viewport[3]);
    if (isOrthographic) {
        const halfWidth = 4 * scene.getEngine().getAspectRatio(camera);
        const bounds = { orthoLeft: -halfWidth, orthoRight: halfWidth, orthoTop: 4, orthoBottom: -4 };
        Object.assign(camera, { mode: Camera.ORTHOGRAPHIC_CAMERA, ...bounds });
    }
    return camera;
}

const emptyMap = ({ scene }) => new TransformNode("map", scene);
const maps = {
    a: emptyMap,
    b: emptyMap,
    ownScene: (context) => {
        const scene = new Scene(context.scene.getEngine());
        scene.clearColor.set(0, 1, 1, 1);
        new FreeCamera("camera", Vector3.Zero(), scene);
        return scene;
    },
};

/** The RGBA pixels of a canvas or bitmap. */
export function pixelsOf(source) {
    const { width, height } = source;
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
    context.drawImage(source, 0, 0);
    return context.getImageData(0, 0, width, height);
}

/** The pixels of a PNG or JPEG file. */
export async function decode({ bytes }) {
    return pixelsOf(await createImageBitmap(new Blob([bytes])));
}

/** How many pixels differ in some channel. */
export function countDifferent(a, b) {
    let count = 0;
    for (let at = 0; at < a.data.length; at += 4) {
        count += +[0, 1, 2, 3].some((channel) => a.data[at + channel] !== b.data[at + channel]);
    }
    return count;
}

/** The colour at a fraction of the width and height. */
export function colorAt({ data, width, height }, x, y) {
    const at = 4 * (Math.floor(y * (height - 1)) * width + Math.floor(x * (width - 1)));
    return [...data.subarray(at, at + 3)];
}

/** What a picture of a card shows: its outermost corner pixels, and the white square's box. */
export function measure(pixels) {
    const { data, width, height } = pixels;
    const [columns, rows] = [new Set<number>(), new Set<number>()];
    for (let index = 0; index < width * height; index++) {
        if (Math.min(...data.subarray(4 * index, 4 * index + 3)) > 240) {
            columns.add(index % width);
            rows.add(Math.floor(index / width));
        }
    }
    return {
        size: [width, height],
        corners: [colorAt(pixels, 0, 0), colorAt(pixels, 1, 0), colorAt(pixels, 0, 1), colorAt(pixels, 1, 1)],
        square: [Math.min(...columns), Math.min(...rows), columns.size, rows.size],
        isOpaque: data.every((value, at) => at % 4 < 3 || value === 255),
    };
}

/** Frames are drawn only on request. */
export async function createStage(setup: any = {}) {
    const { viewports = [[0, 0, 1, 1]], isOrthographic = false, scaling = 1, thumbnails = {} } = setup;
    const engine = await createEngine(setup);
    engine.setHardwareScalingLevel(scaling);
    const scene = new Scene(engine);
    const cameras = viewports.map((viewport, index) => createView(scene, index, viewport, isOrthographic));
    scene.activeCameras = cameras.length > 1 ? [...cameras] : [];
    // A null in the setup asks for the library's own default.
    const options = Object.entries({ width: 64, height: 36, maxWaitMs: 60_000, ...thumbnails });
    const game = new Continuity(scene, {
        gameId: "pictures",
        store: new MemoryStore(),
        thumbnails: Object.fromEntries(options.filter(([, value]) => value !== null)),
        saves: setup.saves,
        maps: setup.hasMaps ? maps : undefined,
    });
    const players = cameras.map((camera, index) => game.players.add({ id: `p${index + 1}`, camera }));
    const issues: any[] = [];
    game.onIssueObservable.add((issue) => issues.push(issue));

    /** Draws one frame, and returns what is then on screen. */
    async function frame() {
        await new Promise(requestAnimationFrame);
        engine.beginFrame();
        game.scene.render();
        engine.endFrame();
        return pixelsOf(engine.getRenderingCanvas());
    }

    /** Draws until every shader has compiled, and returns the screen. */
    async function steady() {
        await game.scene.whenReadyAsync(true);
        for (let same = 0, last = await frame(); ;) {
            const screen = await frame();
            same = countDifferent(screen, last) === 0 && engine.areAllEffectsReady() ? same + 1 : 0;
            last = screen;
            if (same === 2) {
                return screen;
            }
        }
    }

    /** Draws until `promise` settles. */
    async function during(promise) {
        let isSettled = false;
        void promise.finally(() => (isSettled = true));
        while (!isSettled) {
            await frame();
        }
        return promise;
    }

    async function pictureOf(slot) {
        const result = await game.thumbnails.readAsync(slot);
        if (!result.ok) {
            throw new Error(`${result.status}: ${result.message}`);
        }
        return decode(result.picture);
    }

    /** Saves, and returns the picture that went into the save. */
    async function shoot(thumbnail = undefined, slot = "slot") {
        await during(game.saves.saveAsync(slot, { thumbnail }));
        return pictureOf(slot);
    }

    /** A fullscreen GUI with a half-transparent panel, which would show if it were drawn twice. */
    function addMenu({ name = "menu", color = "#ff00ff" } = {}) {
        const gui = AdvancedDynamicTexture.CreateFullscreenUI(name, true, scene);
        gui.addControl(Object.assign(new Rectangle(), { width: 0.7, height: 0.7, background: color, alpha: 0.6 }));
        return gui;
    }

    function dispose() {
        const canvas = engine.getRenderingCanvas();
        game.dispose();
        engine.dispose();
        canvas?.remove();
    }

    const tools = { frame, steady, during, pictureOf, shoot, addMenu, dispose };
    return { engine, scene, game, cameras, players, issues, ...tools };
}
