import { Continuity, MemoryStore } from "babylon-continuity";
import { createScene, record } from "../support/scene.js";
import { png } from "./files.js";

/** A game under NullEngine, where only the game's own pictures can go into saves. */
export function createGame(options: any = {}) {
    const scene = createScene({ physics: false });
    const store = options.store ?? new MemoryStore();
    const game = new Continuity(scene, { gameId: "pictures", ...options, store });
    const { saves, thumbnails } = game;
    return {
        ...{ scene, store, game, saves, thumbnails },
        issues: record(game.onIssueObservable),
        /** Saves with a picture whose width tells it from others. */
        saveWithWidth: (slot, width) => {
            thumbnails.setNext(png({ width, height: 1 }));
            return saves.saveAsync(slot);
        },
        widthOf: async (slot) => {
            const result = await thumbnails.readAsync(slot);
            return result.ok ? result.picture.width : result.status;
        },
        textureOf: async (slot) => ((await thumbnails.loadTextureAsync(slot)) as any).texture,
    };
}

export const isDisposed = (texture) => texture.getInternalTexture() === null;
