// The meshes with `checkCollisions`, sorted into grids, so that many holds in many meshes do not each visit them all.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { listenOnce } from "../common/listen.js";

/** A scene's colliding meshes, as they are when it is first asked. */
export class Colliders {
    private _all?: AbstractMesh[];
    /** By the side of their squares, a power of two. Each mesh is in the finest grid whose squares are as large as it. */
    private _grids?: Map<number, Map<number, AbstractMesh[]>>;
    private _queries = 0;

    public constructor(private readonly _scene: Scene) {}

    /** The enabled ones, with their bounds up to date. */
    public get all(): readonly AbstractMesh[] {
        if (!this._all) {
            this._all = this._scene.meshes.filter((mesh) => mesh.checkCollisions && mesh.isEnabled());
            // Unforced, Babylon keeps the matrix of a mesh that was moved earlier in this frame.
            this._all.forEach((mesh) => mesh.computeWorldMatrix(!mesh.isSynchronized()));
        }
        return this._all;
    }

    /** At least those that a vertical line through `point` can hit. */
    public at({ x, z }: Vector3): readonly AbstractMesh[] {
        // Sorting costs about as much as this many searches through all of them.
        if (++this._queries <= 8) {
            return this.all;
        }
        const found: AbstractMesh[] = [];
        for (const [side, grid] of (this._grids ??= this._sort())) {
            grid.get(keyOf(Math.floor(x / side), Math.floor(z / side)))?.forEach((mesh) => found.push(mesh));
        }
        return found;
    }

    private _sort(): Map<number, Map<number, AbstractMesh[]>> {
        const grids = new Map<number, Map<number, AbstractMesh[]>>();
        for (const mesh of this.all) {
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
}

/** Squares that are far apart may share a key, which only adds meshes to look at. */
function keyOf(x: number, z: number): number {
    return ((x & 0x7fff) << 15) | (z & 0x7fff);
}

const ofFrame = new WeakMap<Scene, Colliders>();

/** The colliders that all the ground tests of the frame being drawn share. */
export function collidersOfFrame(scene: Scene): Colliders {
    if (!ofFrame.has(scene)) {
        ofFrame.set(scene, new Colliders(scene));
        listenOnce(scene.onAfterRenderObservable, () => ofFrame.delete(scene));
    }
    return ofFrame.get(scene)!;
}
