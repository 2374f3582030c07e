// Casts rays at the meshes that collide without Havok.
import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Colliders } from "./colliders.js";

/** By the side of their squares, a power of two. Each mesh is in the finest grid whose squares are as large as it. */
type Grids = Map<number, Map<number, AbstractMesh[]>>;

/** The colliders in grids, so that many holds in many meshes do not each visit them all. Until then, how many have. */
const sorted = new WeakMap<Colliders, Grids | number>();

/** The nearest of the colliders that the ray hits and `mayHit` accepts, and its distance. */
export function castAtMeshes(
    colliders: Colliders,
    origin: Vector3,
    direction: Vector3,
    length: number,
    mayHit: (mesh: AbstractMesh) => boolean,
): [mesh: AbstractMesh, distance: number] | undefined {
    const ray = new Ray(origin, direction, length);
    let nearest: AbstractMesh | undefined;
    for (const mesh of direction.x === 0 && direction.z === 0 ? meshesAt(colliders, origin) : colliders.all) {
        const { minimumWorld, maximumWorld } = mesh.getBoundingInfo().boundingBox;
        const pick = ray.intersectsBoxMinMax(minimumWorld, maximumWorld) && mayHit(mesh) && ray.intersectsMesh(mesh);
        if (pick && pick.hit && pick.distance <= ray.length) {
            [nearest, ray.length] = [mesh, pick.distance];
        }
    }
    return nearest && [nearest, ray.length];
}

/** At least those that a vertical line through the point can hit. */
function meshesAt(colliders: Colliders, { x, z }: Vector3): readonly AbstractMesh[] {
    let grids = sorted.get(colliders) ?? 0;
    if (typeof grids === "number") {
        // Sorting costs about as much as this many searches through all of them.
        sorted.set(colliders, (grids = grids < 8 ? grids + 1 : sort(colliders.all)));
    }
    if (typeof grids === "number") {
        return colliders.all;
    }
    const found: AbstractMesh[] = [];
    for (const [side, grid] of grids) {
        grid.get(keyOf(Math.floor(x / side), Math.floor(z / side)))?.forEach((mesh) => found.push(mesh));
    }
    return found;
}

function sort(meshes: readonly AbstractMesh[]): Grids {
    const grids: Grids = new Map();
    for (const mesh of meshes) {
        const { minimumWorld: min, maximumWorld: max } = mesh.getBoundingInfo().boundingBox;
        const side = 2 ** Math.ceil(Math.log2(Math.max(max.x - min.x, max.z - min.z, 1)));
        const grid = grids.get(side) ?? new Map<number, AbstractMesh[]>();
        grids.set(side, grid);
        const [left, near] = [Math.floor(min.x / side), Math.floor(min.z / side)];
        for (let corner = 0; corner < 4; corner++) {
            const [x, z] = [left + (corner & 1), near + (corner >> 1)];
            if (x * side <= max.x && z * side <= max.z) {
                const key = keyOf(x, z);
                const square = grid.get(key) ?? [];
                square.push(mesh);
                grid.set(key, square);
            }
        }
    }
    return grids;
}

/** Squares that are far apart may share a key, which only adds meshes to look at. */
function keyOf(x: number, z: number): number {
    return ((x & 0x7fff) << 15) | (z & 0x7fff);
}
