import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Continuity, MemoryStore, SaveBehavior } from "babylon-continuity";
import { createScene, record, settle } from "./scene.js";

/** A game on a fresh scene. Pass another game's `store` to play a later session. */
export function createGame({ scene = undefined, physics = false, store = new MemoryStore(), ...options }: any = {}) {
    scene ??= createScene({ physics });
    const game = new Continuity(scene, { gameId: "test", store, thumbnails: { kinds: [] }, ...options });
    const issues = record(game.onIssueObservable);
    return { game, scene, store, issues, saves: game.saves, world: game.world, players: game.players };
}

/** A transform node with a `SaveBehavior`. */
export function createSaved(scene, name, { at = [0, 0, 0], parent = null, ...options }: any = {}) {
    const node = new TransformNode(name, scene);
    node.parent = parent;
    node.position.fromArray(at);
    node.addBehavior(new SaveBehavior(options));
    return node;
}

/** The result of a call that must succeed. */
export async function ok(call) {
    const result = await call;
    if (!result.ok) {
        throw new Error(`${result.status}: ${result.message}`);
    }
    return result;
}

/** Draws frames of the game's current scene, and lets promises run between them. */
export async function play(game, frames = 1) {
    for (let frame = 0; frame < frames; frame++) {
        await settle();
        game.scene.render();
    }
    await settle();
}

/** A promise with its `resolve` and `reject`, for a builder that is as slow as the test likes. */
export function deferred() {
    let resolve, reject;
    const promise = new Promise<any>((...settlers) => ([resolve, reject] = settlers));
    return { promise, resolve, reject };
}

/** A cube with sides of twice `half` around the point (x, 0, 0). */
export const boxAround = (x, half = 10) => ({
    min: new Vector3(x - half, -half, -half),
    max: new Vector3(x + half, half, half),
});

/** The codes of a result's or a list's issues. */
export const codesOf = (from) => (from.issues ?? from).map(({ code }) => code);

/** Whether `destroy` or a load has taken a node out of the game. */
export const isDestroyed = (node) => SaveBehavior.Get(node)!.isDestroyed;
