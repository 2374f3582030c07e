// The third map has no end. Its cells are made from a seed, so a save holds only what the players have changed.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { IMapContext } from "babylon-continuity";
import { box, orb, prism, setSky, solid } from "./shapes.js";
import { arrive, CellSize, type IHost, waitForDownloadAsync } from "./streaming.js";
import { addCoin, makeGate } from "./things.js";

const Grasses = ["#c9c06a", "#d4c274", "#bcc06c", "#cdb968"];

/** The name of the cell under a point of the steppe. */
export function steppeCellAt({ x, z }: Vector3): string {
    return `Steppe ${Math.round(x / CellSize) + 0}, ${Math.round(z / CellSize) + 0}`;
}

/** Numbers from 0 to 1 that are the same each time for one seed and cell. */
function randomOf(seed: number, x: number, z: number): () => number {
    let state = seed ^ Math.imul(x, 73856093) ^ Math.imul(z, 19349663);
    return () => {
        state = Math.imul(state ^ (state >>> 15), 2246822519) + 374761393;
        return (state >>> 8) / 2 ** 24;
    };
}

function createCell(scene: Scene, seed: number, x: number, z: number): TransformNode {
    const random = randomOf(seed, x, z);
    // Away from the lines through the cell's middle, so that a straight walk meets nothing.
    const aside = () => (random() < 0.5 ? -1 : 1) * (4 + random() * 6);
    const root = new TransformNode("steppe", scene);
    root.position.set(x * CellSize, 0, z * CellSize);
    const color = Grasses[Math.floor(random() * Grasses.length)];
    solid(
        box(root, "ground", { at: [0, -1, 0], size: [CellSize, 2, CellSize], color, glow: 1 }),
        0,
        PhysicsShapeType.BOX,
    );
    solid(orb(root, "rock", { at: [aside(), 0.2, aside()], radius: 0.6 + random(), color: "#a39a8b" }));
    const trunk = solid(
        prism(root, "tree", { at: [aside(), 1.2, aside()], radius: 0.2, height: 2.4, color: "#7b5233" }),
    );
    orb(trunk, "crown", { at: [0, 1.4, 0], radius: 2, color: "#6f9a45" }).scaling.y = 0.3;
    addCoin(root, "coin", [aside(), aside()]);
    return root;
}

export function buildSteppe(map: IMapContext, host: IHost): TransformNode {
    setSky(map.scene, "#f3dfb4");
    map.addGrid({
        id: "steppe",
        cellSize: CellSize,
        origin: { x: -CellSize / 2, z: -CellSize / 2 },
        loadRange: 42,
        changesOnly: true,
        load: async ({ scene, signal, args, x, z }) => {
            await waitForDownloadAsync(host, signal);
            return createCell(scene, args as number, x, z);
        },
    });
    const root = new TransformNode("Way home", map.scene);
    const gate = prism(root, "gate", { at: [-3.5, 0.1, 0], radius: 1.3, height: 0.2, sides: 12, color: "#b07cff" });
    makeGate(gate, "Return to the island", "island", [0, 1, 0]);
    arrive(map);
    return root;
}
