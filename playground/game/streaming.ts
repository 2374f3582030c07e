import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { ICellOptions, IMapContext } from "babylon-continuity";
import type { Triple } from "./shapes.js";

/** What the maps need of the program that runs them: a page or a server. */
export interface IHost {
    /** The bytes of a file in playground/assets. */
    readAsset(name: string): Promise<Uint8Array>;
    /** How long each cell pretends to download, in milliseconds. It is read at each load; default 0. */
    streamingDelayMs?: number;
}

/** The width of a cell in metres. */
export const CellSize = 24;

/** Pretends to download a cell, and throws if it is no longer wanted by then. */
export async function waitForDownloadAsync(host: IHost, signal: AbortSignal): Promise<void> {
    if (host.streamingDelayMs) {
        await new Promise((resolve) => setTimeout(resolve, host.streamingDelayMs));
    }
    signal.throwIfAborted();
}

/** Declares the cell whose middle is `centre`. The library calls `load` when a pawn comes near. */
export function addSlowCell(map: IMapContext, host: IHost, id: string, centre: Vector3, load: ICellOptions["load"]) {
    const half = new Vector3(CellSize / 2, 30, CellSize / 2);
    map.addCell({
        id,
        min: centre.subtract(half),
        max: centre.add(half),
        loadRange: 30,
        load: async (context) => {
            await waitForDownloadAsync(host, context.signal);
            return load(context);
        },
    });
}

/** Where the player with this number stands when the first one stands at `place`. */
export function beside(place: Triple, index: number): Vector3 {
    return new Vector3(...place).addInPlaceFromFloats((index % 4) * 1.8, 0, (Math.floor(index / 4) % 4) * -1.8);
}

/** Puts the players at a travel's entry. A load or a new game places them by itself. */
export function arrive({ game, reason, entry }: IMapContext): void {
    if (reason === "travel" && entry) {
        [...game.players].forEach((player, index) => player.teleport(beside(entry as Triple, index)));
    }
}
