// Gives the thumbnail tests their stage and the parts of Babylon that they use, as `window.kit`.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import "@babylonjs/core/Engines/AbstractEngine/abstractEngine.views.js";
import { GlowLayer } from "@babylonjs/core/Layers/glowLayer.js";
import { Layer } from "@babylonjs/core/Layers/layer.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import "@babylonjs/core/Physics/joinedPhysicsEngineComponent.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import { BlackAndWhitePostProcess } from "@babylonjs/core/PostProcesses/blackAndWhitePostProcess.js";
import { DefaultRenderingPipeline } from "@babylonjs/core/PostProcesses/RenderPipeline/Pipelines/defaultRenderingPipeline.js";
import { SSAO2RenderingPipeline } from "@babylonjs/core/PostProcesses/RenderPipeline/Pipelines/ssao2RenderingPipeline.js";
import "@babylonjs/core/Rendering/prePassRendererSceneComponent.js";
import { UtilityLayerRenderer } from "@babylonjs/core/Rendering/utilityLayerRenderer.js";
import { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import { Rectangle } from "@babylonjs/gui/2D/controls/rectangle.js";
import HavokPhysics from "@babylonjs/havok";
import { CreateChannelPair, NetClient } from "babylon-continuity/net";
import * as paths from "./thumbnailPaths.js";
import * as stage from "./thumbnailStage.js";

async function enablePhysics(scene) {
    const havok = await HavokPhysics({ locateFile: () => "/havok.wasm" });
    scene.enablePhysics(new Vector3(0, -9.81, 0), new HavokPlugin(true, havok));
}

/** Records the calls of `owner[name]` until `restore`. */
function spy(owner, name) {
    const original = owner[name];
    const calls: any[] = [];
    owner[name] = function (...args) {
        calls.push(args);
        return original.apply(this, args);
    };
    return { calls, restore: () => (owner[name] = original) };
}

/** The workers that are running. */
const workers = new Set();
window.Worker = class extends Worker {
    constructor(url) {
        super(url);
        workers.add(this);
    }
    terminate() {
        workers.delete(this);
        super.terminate();
    }
};

const babylon = {
    ...{ BlackAndWhitePostProcess, DefaultRenderingPipeline, SSAO2RenderingPipeline, GlowLayer, UtilityLayerRenderer },
    ...{
        Color4,
        FreeCamera,
        Layer,
        RawTexture,
        Rectangle,
        RenderTargetTexture,
        Sprite,
        SpriteManager,
        Vector3,
        Viewport,
    },
};
Object.assign(window, {
    kit: { ...stage, ...paths, ...babylon, CreateChannelPair, NetClient, enablePhysics, spy, workers },
});
