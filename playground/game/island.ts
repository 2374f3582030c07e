// The first map: a camp that is always there, and eight cells that stream in around the players.
import { LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import type { Scene } from "@babylonjs/core/scene.js";
import "@babylonjs/loaders/glTF/2.0/glTFLoader.js";
import type { IMapContext } from "babylon-continuity";
import { addLift } from "./lift.js";
import { box, orb, paint, prism, setSky, shade, solid } from "./shapes.js";
import { addSlowCell, arrive, CellSize, type IHost } from "./streaming.js";
import { addBallStand, addCheckpoint, addChest, addCoin, addCrate, addStash, makeCoin, makeGate } from "./things.js";

interface IPlot {
    /** The cell's id, which is also the place name in the save menu. */
    id: string;
    /** East and north of the camp, in cells. */
    grid: [number, number];
    grass: string;
    /** The colour of round trees; without it they are pines. */
    leaves?: string;
    /** The rest are x and z within the cell. */
    coins: number[][];
    crates?: number[][];
    chest?: number[];
    checkpoint?: number[];
    lift?: number[];
}

// prettier-ignore
const plots: IPlot[] = [
    { id: "Meadow", grid: [0, 1], grass: "#7fc85a", leaves: "#4da64a", coins: [[0, -8], [0, -4], [0, 0]], crates: [[-4, 3], [4, -2]], lift: [5, 3] },
    { id: "Pine Wood", grid: [-1, 1], grass: "#55a35a", coins: [[3, 0], [0, 0], [-3, 0]], chest: [0, 4] },
    { id: "Palm Beach", grid: [1, 1], grass: "#ecd48c", leaves: "#8fcf4c", coins: [[-3, -2], [0, 0], [3, 2]], crates: [[0, 4]] },
    { id: "Crossroads", grid: [0, 2], grass: "#93cc62", coins: [[-5, 0], [5, 0]], checkpoint: [0, 0] },
    { id: "Amber Grove", grid: [1, 2], grass: "#c9bd55", leaves: "#f08a32", coins: [[0, -3], [3, 0], [-3, 0]], chest: [0, 3] },
    { id: "Frost Hill", grid: [-1, 2], grass: "#e4f0f4", coins: [[0, 0], [-3, 3], [3, 3]], crates: [[-2, -3], [2, -3]] },
    { id: "Cherry Orchard", grid: [0, 3], grass: "#78c46c", leaves: "#f7a1c4", coins: [[0, -9], [0, -6], [4, 6]], crates: [[0, -2]], chest: [-4, 5] },
];

const ruinsGrid = [0, 4];

const SteppeSeed = 20_261;

const places = [{ id: "Camp", grid: [0, 0] }, ...plots, { id: "Old Ruins", grid: ruinsGrid }];

/** The name of the land that is nearest to a point of the island. A shore reaches beyond its cell. */
export function islandPlaceAt({ x, z }: Vector3): string {
    const distanceTo = ([east, north]: number[]) => Math.hypot(x - east * CellSize, z - north * CellSize);
    return places.reduce((best, place) => (distanceTo(place.grid) < distanceTo(best.grid) ? place : best)).id;
}

const centreOf = ([east, north]: number[]) => new Vector3(east * CellSize, 0, north * CellSize);

function createLand(scene: Scene, { id, grid, grass, leaves }: Omit<IPlot, "coins">): TransformNode {
    const root = new TransformNode(id, scene);
    root.position = centreOf(grid);
    solid(box(root, "ground", { at: [0, -1, 0], size: [CellSize, 2, CellSize], color: grass, glow: 1 }));
    solid(prism(root, "shore", { at: [0, -1.15, 0], radius: 17.8, height: 2, sides: 11, color: "#f2d999", glow: 1 }));
    if (grid[0] === 0) {
        box(root, "path", { at: [0, 0, 0], size: [2.6, 0.04, CellSize], color: "#dcc48e", glow: 1 });
    }
    // Trees and rocks stand in a ring that leaves the middle and the ways out free.
    [0.45, 1.0, 2.1, 2.7, 3.6, 4.2, 5.3, 5.85].forEach((angle, index) => {
        const variety = Math.abs(Math.sin(index * 7 + grid[0] * 3 + grid[1] * 5));
        const [x, z] = [Math.cos(angle), Math.sin(angle)].map((side) => side * (9.5 + variety * 2));
        if (index % 4 === 1) {
            solid(orb(root, "rock", { at: [x, 0.2, z], radius: 0.7 + variety * 0.7, color: "#a3a9b5" }));
            return;
        }
        const trunk = solid(prism(root, "tree", { at: [x, 1, z], radius: 0.28, height: 2, color: "#7b5233" }));
        shade(trunk, [0.7, -0.96, 0.6], 1.5);
        if (leaves) {
            orb(trunk, "crown", { at: [0, 2, 0], radius: 1.5 + variety * 0.6, color: leaves });
        } else {
            prism(trunk, "crown", { at: [0, 2.2, 0], radius: 1.6, top: 0, height: 3.6 + variety, color: "#2c7a55" });
        }
    });
    return root;
}

function createPlot(scene: Scene, plot: IPlot): TransformNode {
    const root = createLand(scene, plot);
    // A saved object is known by its path of names, so each name is unique within its cell.
    plot.coins.forEach((at, index) => addCoin(root, `coin ${index + 1}`, at));
    plot.crates?.forEach((at, index) => addCrate(root, `crate ${index + 1}`, at));
    if (plot.chest) {
        addChest(root, "chest", plot.chest);
    }
    if (plot.lift) {
        addLift(root, plot.lift);
    }
    if (plot.checkpoint) {
        addCheckpoint(root, plot.checkpoint);
    }
    return root;
}

/** A cell from a model file. The names of its meshes say what they are. */
async function loadRuinsAsync(scene: Scene, host: IHost) {
    const container = await LoadAssetContainerAsync(await host.readAsset("ruins.glb"), scene, {
        pluginExtension: ".glb",
        pluginOptions: { gltf: { skipMaterials: true } },
    });
    container.meshes[0].position = centreOf(ruinsGrid);
    for (const mesh of container.meshes as Mesh[]) {
        // Until the next frame Babylon would keep the place that the file gave it, which is in the camp.
        mesh.computeWorldMatrix(true);
        if (mesh.name.startsWith("solid")) {
            solid(mesh, 0, PhysicsShapeType.MESH).material = paint(
                scene,
                "#ffffff",
                mesh.name === "solid ground" ? 1 : 0,
            );
        } else if (mesh.name.startsWith("coin")) {
            makeCoin(mesh);
        } else if (mesh.name === "gate") {
            makeGate(mesh, "Enter the Sky Temple", "temple", [0, 1, -3]);
        }
    }
    return container;
}

export function buildIsland(map: IMapContext, host: IHost): TransformNode {
    const { scene } = map;
    setSky(scene, "#aee0f7");
    for (const plot of plots) {
        addSlowCell(map, host, plot.id, centreOf(plot.grid), () => createPlot(scene, plot));
    }
    addSlowCell(map, host, "Old Ruins", centreOf(ruinsGrid), () => loadRuinsAsync(scene, host));

    const camp = createLand(scene, { id: "Camp", grid: [0, 0], grass: "#8bcf63", leaves: "#56b04e" });
    box(camp, "sea", { at: [0, -1.2, 48], size: [400, 1, 400], color: "#2aa5d6", glow: 1 });
    solid(prism(camp, "tent", { at: [-8, 1.1, 0.5], radius: 1.9, top: 0, height: 2.2, sides: 5, color: "#ff8a4c" }));
    addBallStand(camp, [5, 3]);
    const gate = prism(camp, "gate", { at: [6, 0.1, -2.5], radius: 1.3, height: 0.2, sides: 12, color: "#b07cff" });
    makeGate(gate, "Walk the endless steppe", "steppe", [0, 1, 0], SteppeSeed);

    // New Game+ starts the world afresh, except for what is inside a keep area.
    addStash(camp, [-4, 4]);
    box(camp, "keep area", { at: [-4, 0, 4], size: [4.4, 0.06, 4.4], color: "#b9ccff", glow: 1 });
    map.addKeepArea({ min: new Vector3(-6.2, -1, 1.8), max: new Vector3(-1.8, 4, 6.2) });

    arrive(map);
    return camp;
}
