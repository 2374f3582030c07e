import { Engine } from "@babylonjs/core/Engines/engine.js";
import { Scene } from "@babylonjs/core/scene.js";

/** Whether the browser draws without a graphics card. */
function isSoftware(): boolean {
    const gl = document.createElement("canvas").getContext("webgl2");
    const info = gl?.getExtension("WEBGL_debug_renderer_info");
    return /swiftshader|llvmpipe|basic render/i.test(info ? gl?.getParameter(info.UNMASKED_RENDERER_WEBGL) : "");
}

/** An empty scene that fills the canvas, and draws less where the processor has to do the drawing. */
export function createScene(canvas: HTMLCanvasElement): Scene {
    const isSlow = isSoftware();
    const engine = new Engine(canvas, !isSlow, { alpha: false, stencil: false });
    const fit = () => {
        const pixels = canvas.clientWidth * canvas.clientHeight;
        const slowLevel = Math.max(1, Math.sqrt(pixels / (1280 * 720)));
        engine.setHardwareScalingLevel(isSlow ? slowLevel : 1 / Math.min(2, devicePixelRatio));
    };
    new ResizeObserver(fit).observe(canvas);

    const scene = new Scene(engine);
    // Highest first, so that the shore and the sea are shaded only where they show.
    scene.setRenderingOrder(0, (a, b) => b.getMesh().absolutePosition.y - a.getMesh().absolutePosition.y);
    return scene;
}
