// Loaded when the first texture is wanted, so that other games do not download Babylon's raw textures.
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { IPixels } from "./pictureJobs.js";
import type { ISize } from "./region.js";

/** An upright texture of the pixels. With no `data` it has only their size. */
export function createTexture({ data, width, height }: ISize & Partial<IPixels>, scene: Scene): BaseTexture {
    const bytes = data ? new Uint8Array(data.buffer) : null;
    const texture = RawTexture.CreateRGBATexture(bytes, width, height, scene, true, true);
    for (let alpha = 3; bytes && alpha < bytes.length && !texture.hasAlpha; alpha += 4) {
        texture.hasAlpha = bytes[alpha] < 255;
    }
    return texture;
}
