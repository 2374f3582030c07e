// What the example server and the page agree on, beside the library's own messages.
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { things } from "../game/things.js";

/** How long the server lets a client wait for a world whose room is closing or has died. */
export const MaxSeatWaitMs = 15_000;

/** The message "state", ten times a second. */
export interface IWorldState {
    /** A pose is x, y, z, and the turn about the vertical. `seat` picks the colour, and a message of that name gives one's own. */
    players: { id: string; seat: number; pose: number[]; isHeld: boolean; coins: number }[];
    /** The coins that lie in the server's loaded cells, by `coinIdOf`. */
    coins: string[];
}

/** The message "saved", after each autosave: its status if it failed, or null. A result's message may hold a path of the server. */
export type SaveFailure = string | null;

/** The coins of the loaded cells, taken or not. */
export const coinsIn = (scene: Scene) => scene.meshes.filter((mesh) => things.get(mesh)?.isCoin);

export const coinIdOf = (coin: TransformNode) => `${coin.parent?.name}/${coin.name}`;
