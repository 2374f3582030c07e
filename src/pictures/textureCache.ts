import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { messageOf } from "../common/issues.js";
import type { IPicture } from "../common/picture.js";
import { Failure } from "../common/result.js";
import { drawsPixels } from "./drawsPixels.js";
import type { IPixels } from "./pictureJobs.js";
import type { PictureCodec } from "./pictureCodec.js";
import type { ISize } from "./region.js";

const MaxTextures = 256;
/** 64 MiB of RGBA. */
const MaxPixels = 16 * 1024 * 1024;

/** A slot's name, or a hold. */
export type TextureKey = string | object;

interface IEntry {
    loading?: Promise<BaseTexture>;
    texture?: BaseTexture;
}

/** The textures of slots and holds. One that leaves the cache lives on for as long as a material or layer shows it. */
export class TextureCache {
    /** The least recently asked for comes first. */
    private readonly _entries = new Map<TextureKey, IEntry>();
    private readonly _retired = new Set<BaseTexture>();

    public constructor(
        private readonly _scene: () => Scene,
        private readonly _codec: PictureCodec,
        private readonly _checkAlive: () => void,
    ) {}

    /** The kept texture, or a new one of the picture that `readAsync` gives. Rejects with a `Failure`. */
    public loadAsync(key: TextureKey, readAsync: () => Promise<IPicture>, retries = 2): Promise<BaseTexture> {
        const kept = this._entries.get(key)?.texture;
        if (kept && (kept.getScene() !== this._scene() || !kept.getInternalTexture())) {
            this.forget(key);
        }
        const entry = this._entries.get(key) ?? {};
        this._entries.delete(key);
        this._entries.set(key, entry);
        return (entry.loading ??= this._fillAsync(key, entry, readAsync, retries));
    }

    /** Drops one texture, or all. */
    public forget(key?: TextureKey): void {
        for (const each of key === undefined ? [...this._entries.keys()] : [key]) {
            this._retire(each);
        }
        this._sweep();
    }

    /** Drops the textures of holds, and those of a scene that is no longer the current one. */
    public onMapChanged(): void {
        for (const [key, { texture }] of this._entries) {
            if (typeof key !== "string" || (texture && texture.getScene() !== this._scene())) {
                this._retire(key);
            }
        }
        this._sweep();
    }

    /** Disposes every texture, shown or not. */
    public dispose(): void {
        this.forget();
        this._retired.forEach((texture) => texture.dispose());
        this._retired.clear();
    }

    private async _fillAsync(
        key: TextureKey,
        entry: IEntry,
        readAsync: () => Promise<IPicture>,
        retries: number,
    ): Promise<BaseTexture> {
        try {
            const pixels = await this._decodeAsync(await readAsync());
            this._checkAlive();
            // When the slot changed meanwhile, this may be its old picture, so it is read again. The retries are
            // few, since a slot that is saved all the time must still give a texture.
            const isStale = this._entries.get(key) !== entry;
            if (isStale && retries > 0) {
                return await this.loadAsync(key, readAsync, retries - 1);
            }
            const texture = createTexture(pixels, this._scene());
            texture.name = typeof key === "string" ? `Thumbnail of ${key}` : "Held thumbnail";
            entry.texture = texture;
            this._trim(key);
            if (isStale) {
                this._retired.add(texture);
            }
            return texture;
        } catch (error) {
            if (this._entries.get(key) === entry) {
                this._entries.delete(key);
            }
            throw error;
        }
    }

    /** Under `NullEngine` there are no pixels, only their size. */
    private async _decodeAsync(picture: IPicture): Promise<ISize & Partial<IPixels>> {
        try {
            return drawsPixels(this._scene().getEngine()) ? await this._codec.decodeAsync(picture) : picture;
        } catch (error) {
            throw new Failure("notFound", `The browser cannot decode the picture: ${messageOf(error)}`);
        }
    }

    /** Drops the textures that were asked for longest ago, until the rest are within the limits. */
    private _trim(spared: TextureKey): void {
        let [count, pixels] = [0, 0];
        for (const [key, { texture }] of [...this._entries].reverse()) {
            if (texture) {
                const { width, height } = texture.getSize();
                count++;
                pixels += width * height;
                if (key !== spared && (count > MaxTextures || pixels > MaxPixels)) {
                    this._retire(key);
                }
            }
        }
        this._sweep();
    }

    private _retire(key: TextureKey): void {
        const texture = this._entries.get(key)?.texture;
        this._entries.delete(key);
        if (texture) {
            this._retired.add(texture);
        }
    }

    private _sweep(): void {
        for (const texture of this._retired) {
            if (!isShown(texture)) {
                this._retired.delete(texture);
                texture.dispose();
            }
        }
    }
}

/** An upright texture of the pixels. With no `data` it has only their size. */
function createTexture({ data, width, height }: ISize & Partial<IPixels>, scene: Scene): BaseTexture {
    const bytes = data ? new Uint8Array(data.buffer) : null;
    const texture = RawTexture.CreateRGBATexture(bytes, width, height, scene, true, true);
    for (let alpha = 3; bytes && alpha < bytes.length && !texture.hasAlpha; alpha += 4) {
        texture.hasAlpha = bytes[alpha] < 255;
    }
    return texture;
}

function isShown(texture: BaseTexture): boolean {
    const scene = texture.getScene();
    return (
        !!scene &&
        (scene.materials.some((material) => material.hasTexture(texture)) ||
            scene.layers.some((layer) => layer.texture === texture))
    );
}
