import { Ray } from "@babylonjs/core/Culling/ray.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { suspend } from "../../src/motion/suspend.js";
import { createBox, createScene, render } from "../support/scene.js";
import { v } from "./pawns.js";

const freeze = (scene, freezeMeshes) =>
    new Promise((resolve) => scene.freezeActiveMeshes(false, resolve, undefined, freezeMeshes));
const modes = {
    "frozen active meshes": (scene) => freeze(scene, true),
    "frozen active meshes that are not frozen themselves": (scene) => freeze(scene, false),
    "the Aggressive priority": (scene) => (scene.performancePriority = 2),
    both: (scene) => ((scene.performancePriority = 2), freeze(scene, true)),
};

/** The names of the meshes and instances that the second frame from now draws. */
function drawn(scene) {
    render(scene);
    const names = [];
    const sources = scene.meshes.filter((mesh) => !mesh.isAnInstance);
    for (const mesh of sources) {
        mesh._processRendering = (_mesh, subMesh, _effect, _fill, batch) => {
            names.push(...(batch.renderSelf[subMesh._id] ? [mesh.name] : []));
            names.push(...(batch.visibleInstances[subMesh._id] ?? []).map(({ name }) => name));
        };
    }
    render(scene);
    // Babylon lists an instance twice when the scene is frozen right after a frame.
    return [...new Set(names)].sort().join(" ");
}

test.each(Object.keys(modes))("under %s, a removed node is not drawn until it is back", async (mode) => {
    const scene = createScene({ physics: false });
    scene.activeCamera.setTarget(v());
    const [coin, gem, tree, late] = ["coin", "gem", "tree", "late"].map((name) => createBox(scene, name));
    gem.parent = coin;
    const [oak] = ["oak", "elm"].map((name) => tree.createInstance(name));
    const early = suspend(late, "remove");
    await scene.whenReadyAsync();
    render(scene);
    await modes[mode](scene);
    expect(drawn(scene)).toBe("coin elm gem oak tree");

    // What was frozen stays drawn, although the camera no longer looks at it.
    scene.activeCamera.setTarget(v(0, 5, -20));
    const removals = [coin, oak].map((node) => suspend(node, "remove"));
    expect(drawn(scene)).toBe("elm tree");
    [early, ...removals].forEach((removal) => removal.dispose());
    expect(drawn(scene)).toBe("coin elm gem late oak tree");
    suspend(tree, "remove");
    expect(drawn(scene)).toBe("coin elm gem late oak");
    expect(scene._activeMeshesFrozen).toBe(mode !== "the Aggressive priority");
});

test("a pick with a predicate misses a destroyed node and its children, until they leave it", async () => {
    const scene = createScene({ physics: false });
    const [chest, lid] = ["chest", "lid"].map((name) => createBox(scene, name));
    const picked = () =>
        scene.multiPickWithRay(new Ray(v(0, 0, -3), v(0, 0, 1)), () => true).map(({ pickedMesh }) => pickedMesh.name);
    lid.parent = chest;
    chest.addBehavior(new SaveBehavior(), true);
    expect(picked()).toEqual(["chest", "lid"]);
    SaveBehavior.Get(chest).destroy();
    createBox(scene, "loaded later").parent = chest;
    await new Promise((resolve) => scene.onNewMeshAddedObservable.add((m) => m.parent && m !== lid && resolve(m)));
    expect(picked()).toEqual([]);
    lid.parent = null;
    expect(picked()).toEqual(["lid"]);
});
