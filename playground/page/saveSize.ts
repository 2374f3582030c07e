// Shows that walking the endless steppe does not make the save grow.
import type { Continuity } from "babylon-continuity";
import { find } from "./html.js";

/** While the steppe is open, autosaves in each cell that the players come to, and shows that save's size. */
export function showSaveSize(game: Continuity): void {
    const line = find("#size");
    const walked = new Set<string | null>();
    const saveAsync = async () => {
        const result = await game.saves.autosaveAsync();
        if (result.ok) {
            const read = await game.thumbnails.readAsync(result.info.slot);
            const bytes = result.info.byteLength - (read.ok ? read.picture.bytes.length : 0);
            const cells = `${walked.size} ${walked.size === 1 ? "cell" : "cells"}`;
            line.textContent = `${cells} walked · save ${(bytes / 1000).toFixed(1)} KB without its picture`;
        }
    };
    game.scene.onAfterRenderObservable.add(() => {
        if (game.world.map !== "steppe") {
            walked.clear();
            line.textContent = "";
        } else if (
            game.world.isReady &&
            !game.saves.isSaving &&
            game.saves.location?.startsWith("Steppe") &&
            !walked.has(game.saves.location)
        ) {
            walked.add(game.saves.location);
            void saveAsync();
        }
    });
}
