import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect } from "@jest/globals";
import { createSaved, ok } from "../support/game.js";

export { all as findAll } from "../world/support.js";

/** Gives `state` back, once it is saved with `host`: the game's `saves`, or a player. */
export function registered(host, id, state, options = {}): any {
    host.register({ id, state, ...options });
    return state;
}

/** A saved node whose state is its `metadata`. */
export function createThing(scene, name, state = {}, options = {}): any {
    return Object.assign(createSaved(scene, name, { state, ...options }), { metadata: state });
}

/** A map or cell of things, each `{ gold: 0 }` at the given x. */
export function contentOf(things: Record<string, number>, options = {}) {
    return ({ scene }) => {
        const root = new TransformNode("root", scene);
        for (const [name, x] of Object.entries(things)) {
            createThing(scene, name, { gold: 0 }, { parent: root, at: [x, 0, 0], ...options });
        }
        return root;
    };
}

/** A prefab named "sword", with `{ gold: 0 }` as its state. */
export const prefabs = { sword: (scene) => createThing(scene, "sword", { gold: 0 }) };

/** The node of that name in the game's current scene. */
export const find = (game, name): any => game.scene.getNodeByName(name);

/** The names of the slots, newest first. */
export const slotsOf = async (saves) => (await ok(saves.listAsync())).slots.map(({ slot }) => slot);

/** Expects a failure with this status, whose message has each of `words`. */
export async function refused(call, status, ...words) {
    const result = await call;
    expect(result).toMatchObject({ ok: false, status });
    words.forEach((word) => expect(result.message).toMatch(word));
    return result;
}

/** A vector's numbers, rounded so that Havok's single precision compares equal. */
export const rounded = (vector) => vector.asArray().map((value) => Number(value.toFixed(3)) + 0);

/** A list in a list, this many deep. */
export const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);

/** The messages of the issues of a call that must succeed. */
export const issuesOf = async (call) => (await ok(call)).issues.map(({ message }) => message);
