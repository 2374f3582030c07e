// The second map: two floating terraces, and the crystal that ends the game.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { IMapContext } from "babylon-continuity";
import { box, orb, prism, setSky, solid } from "./shapes.js";
import { addSlowCell, arrive, CellSize, type IHost } from "./streaming.js";
import { addChest, addCoin, addCrate, makeGate, things } from "./things.js";

function createTerrace(scene: Scene, name: string, z: number): TransformNode {
    const root = new TransformNode(name, scene);
    root.position.z = z;
    solid(prism(root, "floor", { at: [0, -0.1, 0], radius: 10, height: 0.2, sides: 10, color: "#a493d6", glow: 1 }));
    prism(root, "rock", { at: [0, -3.2, 0], radius: 3, top: 10, height: 6, sides: 10, color: "#8570c2" });
    solid(box(root, "bridge", { at: [0, -0.28, 0], size: [3.6, 0.6, CellSize], color: "#f1dcc0", glow: 1 }));
    for (const x of [-6, 6]) {
        for (const z of [-4.5, 4.5]) {
            const pillar = solid(
                prism(root, "pillar", { at: [x, 1.6, z], radius: 0.5, height: 3.2, color: "#f1dcc0" }),
            );
            orb(pillar, "lamp", { at: [0, 2.1, 0], radius: 0.45, color: "#ffb35c", glow: 1 });
        }
    }
    [-3.5, 3.5].forEach((x, index) => addCoin(root, `coin ${index + 1}`, [x, 0]));
    return root;
}

function createLanding(scene: Scene): TransformNode {
    const root = createTerrace(scene, "Landing", 0);
    addCrate(root, "crate", [3.5, 4]);
    addChest(root, "chest", [-3.5, 3]);
    const gate = prism(root, "gate", { at: [-4, 0.1, -4], radius: 1.3, height: 0.2, sides: 12, color: "#b07cff" });
    makeGate(gate, "Return to the island", "island", [0, 1, 4 * CellSize + 3]);
    return root;
}

function createShrine(scene: Scene): TransformNode {
    const root = createTerrace(scene, "Shrine", CellSize);
    solid(prism(root, "altar", { at: [0, 0.35, 3], radius: 1.1, top: 0.8, height: 0.7, color: "#6b58a8" }));
    const crystal = orb(root, "crystal", { at: [0, 2, 3], radius: 0.7, color: "#5ff2e0", glow: 0.5 });
    crystal.scaling.y = 1.7;
    things.set(crystal, {
        update: (seconds) => (crystal.rotation.y += seconds),
        prompt: () => "Take the crystal",
        use: ({ finish }) => finish(),
    });
    return root;
}

/** The id of the cell under a point of the temple. */
export function templeCellAt({ z }: Vector3): string {
    return z < CellSize / 2 ? "Landing" : "Shrine";
}

export function buildTemple(map: IMapContext, host: IHost): TransformNode {
    const { scene } = map;
    setSky(scene, "#3b2f6b");
    addSlowCell(map, host, "Landing", Vector3.Zero(), () => createLanding(scene));
    addSlowCell(map, host, "Shrine", new Vector3(0, 0, CellSize), () => createShrine(scene));

    const sky = new TransformNode("Sky", scene);
    for (let index = 0; index < 14; index++) {
        const at = [(index % 2 ? 1 : -1) * (15 + ((index * 7) % 13)), -6 - (index % 4) * 2, index * 5 - 8] as const;
        orb(sky, "cloud", { at, radius: 4, detail: 2, color: "#e9a8c9", glow: 0.2 }).scaling.y = 0.35;
    }
    arrive(map);
    return sky;
}
