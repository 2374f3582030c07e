import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { Download } from "../common/download.js";
import { messageOf } from "../common/issues.js";
import type { IPicture } from "../common/picture.js";
import { Failure } from "../common/result.js";
import type { PictureCodec } from "./pictureCodec.js";
import type { TextureCache, TextureKey } from "./textureCache.js";

const download = /* @__PURE__ */ new Download("makes textures", "TextureCache", () => import("./textureCache.js"));

/** Pictures as textures. The cache, and Babylon's raw textures with it, are downloaded when the first one is wanted. */
export class Textures {
    private _cache?: TextureCache;
    private _isDisposed = false;

    public constructor(
        private readonly _scene: () => Scene,
        private readonly _codec: PictureCodec,
    ) {}

    /** The kept texture, or a new one of the picture that `readAsync` gives. Rejects with a `Failure`. */
    public async loadAsync(key: TextureKey, readAsync: () => Promise<IPicture>): Promise<BaseTexture> {
        if (!this._cache) {
            const { TextureCache } = await download.getAsync().catch((error) => {
                throw new Failure("notFound", `The picture cannot be made a texture: ${messageOf(error)}`);
            });
            this._cache ??= new TextureCache(this._scene, this._codec, () => this.checkAlive());
        }
        return this._cache.loadAsync(key, readAsync);
    }

    /** Throws a `Failure` once the game has been disposed. */
    public checkAlive(): void {
        if (this._isDisposed) {
            throw new Failure("invalidInput", "The game has been disposed.");
        }
    }

    /** Drops one texture, or all. */
    public forget(key?: TextureKey): void {
        this._cache?.forget(key);
    }

    /** Drops the textures of holds, and those of a scene that is no longer the current one. */
    public onMapChanged(): void {
        this._cache?.onMapChanged();
    }

    /** Disposes every texture, shown or not. */
    public dispose(): void {
        this._isDisposed = true;
        this._cache?.dispose();
    }
}
