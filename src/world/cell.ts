import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkText, checkVector } from "../common/checks.js";
import type { Pawn } from "../common/types.js";
import { readTransform, worldPositionOf } from "../motion/place.js";
import { keyOf } from "../snapshot/facts.js";
import type { Owner } from "../snapshot/owner.js";
import type { IBuild } from "./builds.js";
import type { Content } from "./content.js";

/** A box along the world's axes, in scene units. Its faces count as inside. */
export interface IBox {
    /** The corner with the lowest coordinates. */
    min: Vector3;
    /** The corner with the highest coordinates. */
    max: Vector3;
}

/** A part of a map that loads while a pawn is near. */
export interface ICellOptions extends IBox {
    /** Unique within its map. */
    id: string;
    /** Loaded while a pawn is this near its box, in scene units; default 100. */
    loadRange?: number;
    /** Builds the cell in `scene`, anew each time. `signal` aborts once it is no longer wanted. */
    load(context: { scene: Scene; signal: AbortSignal }): Content | Promise<Content>;
}

/** A box as six numbers: min, then max. */
export type Bounds = readonly number[];

/** A checked copy of a box. */
export function boundsOf(name: string, box: IBox): number[] {
    const min = checkVector(`The min of ${name}`, box?.min);
    const max = checkVector(`The max of ${name}`, box.max);
    if (min.x > max.x || min.y > max.y || min.z > max.z) {
        throw new RangeError(`The min of ${name} must not be above its max on any axis.`);
    }
    return [min.x, min.y, min.z, max.x, max.y, max.z];
}

/** How far a point is from a box; 0 inside. */
export function distanceTo(bounds: Bounds, { x, y, z }: Vector3): number {
    const dx = Math.max(bounds[0] - x, 0, x - bounds[3]);
    const dy = Math.max(bounds[1] - y, 0, y - bounds[4]);
    const dz = Math.max(bounds[2] - z, 0, z - bounds[5]);
    return Math.sqrt(dx * dx + dy * dy + dz * dz);
}

/** A cell of the open map. */
export class Cell {
    public readonly id: string;
    /** Of its section. */
    public readonly key: string;
    public readonly bounds: Bounds;
    public readonly range: number;
    /** While it loads. */
    public build: Nullable<IBuild> = null;
    /** While it is loaded. */
    public owner: Nullable<Owner> = null;
    /** How many loads in a row have failed. */
    public failures = 0;

    public constructor(
        public readonly options: ICellOptions,
        map: Nullable<string>,
    ) {
        this.id = checkText("A cell's id", options?.id);
        this.key = keyOf("cell", this.id, map);
        this.bounds = boundsOf(`the cell "${this.id}"`, options);
        this.range = options.loadRange ?? 100;
        check(typeof this.range === "number" && this.range >= 0, "loadRange", "a number of at least 0", this.range);
        check(typeof options.load === "function", `The load of the cell "${this.id}"`, "a function", options.load);
    }

    /** Its saved nodes that the game has moved out of its box. */
    public straysOf(owner: Owner): Pawn[] {
        const position = new Vector3();
        return [...owner.entries.values()].flatMap(({ node, designed, designedParent, isDestroyed }) => {
            if (!node || isDestroyed || !designed.transform) {
                return [];
            }
            const isMoved =
                node.parent !== designedParent ||
                readTransform(node).some((value, axis) => axis < 3 && value !== designed.transform![axis]);
            return isMoved && !this.contains(worldPositionOf(node, position)) ? node : [];
        });
    }

    public contains(position: Vector3): boolean {
        return distanceTo(this.bounds, position) === 0;
    }
}
