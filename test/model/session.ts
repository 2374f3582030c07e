// The real game that the model describes.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { SaveBehavior } from "babylon-continuity";
import { boxAround, createGame, createSaved, deferred } from "../support/game.js";
import { designOf, KeptZ } from "./model.js";

function buildThings(scene, map, isWanted) {
    const root = new TransformNode("root", scene);
    for (const { name, part, x, z } of designOf(map).filter(isWanted)) {
        const state = { n: 0 };
        const group = part === "world" ? undefined : "bag";
        createSaved(scene, name, { parent: root, at: [x, 0, z], group, state }).metadata = state;
    }
    return root;
}

/** `next.mode` says how the next map builder behaves, and `next.build` is set once one has run. */
export function startSession(store) {
    const next: any = { mode: "fast", build: null };
    const builderOf = (map) => async (context) => {
        const { scene, addCell, addKeepArea } = context;
        const build = (next.build = { ...deferred(), mode: next.mode, map });
        if (build.mode === "failing") {
            throw new Error("no such level");
        }
        const root = buildThings(scene, map, ({ isInCell }) => !isInCell);
        if (build.mode === "slow") {
            await build.promise;
        }
        for (const [id, x] of [
            ["near", 0],
            ["far", 1000],
        ] as const) {
            const load = () => buildThings(scene, map, (thing) => thing.isInCell && thing.x === x);
            addCell({ id, ...boxAround(x), load: id === "near" ? load : async () => load() });
        }
        addKeepArea({ min: new Vector3(-10, -1, KeptZ - 1), max: new Vector3(1010, 1, KeptZ + 1) });
        if (!context.signal.aborted) {
            hero.position.x = 0;
        }
        return root;
    };
    const gem = (scene, name) => {
        const node = new TransformNode(name, scene);
        node.metadata = { n: 0 };
        node.addBehavior(new SaveBehavior({ state: node.metadata }));
        return node;
    };
    const maps = { a: builderOf("a"), b: builderOf("b") };
    const session = createGame({ store, maps, prefabs: { gem }, hold: { groundRay: false } });
    const hero = new TransformNode("hero", session.scene);
    const handlers = { quest: { n: 0 }, bag: { n: 0 }, player: { n: 0 } };
    session.saves.register({ id: "quest", state: handlers.quest });
    session.saves.register({ id: "bag", group: "bag", state: handlers.bag });
    session.players.add({ id: "p1", pawn: hero, state: handlers.player });
    return { ...session, hero, handlers, next };
}
