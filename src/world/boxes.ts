import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { checkVector } from "../common/checks.js";

/** A box along the world's axes, in scene units. Its faces count as inside. */
export interface IBox {
    /** The corner with the lowest coordinates. */
    min: Vector3;
    /** The corner with the highest coordinates. */
    max: Vector3;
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

/** A box that reaches `distance` further on every side. */
export function grown(bounds: Bounds, distance: number): Bounds {
    return bounds.map((value, index) => (index < 3 ? value - distance : value + distance));
}

/** The box that reaches `distance` from a point along each axis. */
export function around({ x, y, z }: Vector3, distance: number): Bounds {
    return [x - distance, y - distance, z - distance, x + distance, y + distance, z + distance];
}

/** Whether two boxes share a point. */
export function overlaps(a: Bounds, b: Bounds): boolean {
    return a[0] <= b[3] && b[0] <= a[3] && a[1] <= b[4] && b[1] <= a[4] && a[2] <= b[5] && b[2] <= a[5];
}

interface IIndexed<T> {
    readonly item: T;
    readonly bounds: Bounds;
    readonly order: number;
}

/**
 * Finds boxes by place, at a cost that does not grow with their number. It is a spatial hash on x and z with one
 * level for each power of two, and a box goes in the level whose squares are at least as wide as it is.
 */
export class BoxIndex<T> {
    /** By the width of the squares, then by square. */
    private readonly _levels = new Map<number, Map<string, Set<IIndexed<T>>>>();
    private _count = 0;

    /** Returns a function that removes the item. */
    public add(item: T, bounds: Bounds): () => void {
        const width = 2 ** Math.ceil(Math.log2(Math.max(bounds[3] - bounds[0], bounds[5] - bounds[2], 1)));
        const level = this._levels.get(width) ?? new Map<string, Set<IIndexed<T>>>();
        const indexed = { item, bounds, order: this._count++ };
        const squares = squaresOf(bounds, width, Infinity)!;
        this._levels.set(width, level);
        squares.forEach((square) => level.set(square, (level.get(square) ?? new Set()).add(indexed)));
        return () => {
            for (const square of squares) {
                if (level.get(square)?.delete(indexed) && level.get(square)!.size === 0) {
                    level.delete(square);
                }
            }
        };
    }

    /** The items whose boxes overlap `bounds`, in the order in which they were added. */
    public find(bounds: Bounds): T[] {
        const found = new Set<IIndexed<T>>();
        for (const [width, level] of this._levels) {
            for (const square of squaresOf(bounds, width, level.size) ?? level.keys()) {
                level.get(square)?.forEach((each) => overlaps(each.bounds, bounds) && found.add(each));
            }
        }
        return [...found].sort((a, b) => a.order - b.order).map(({ item }) => item);
    }

    public clear(): void {
        this._levels.clear();
    }
}

/** The names of the squares that a box touches; undefined when they are more than `limit`. */
function squaresOf(bounds: Bounds, width: number, limit: number): string[] | undefined {
    // An endless box is alone in a level of one square, where the division gives NaN.
    const [left, near, right, far] = [0, 2, 3, 5].map((index) => Math.floor(bounds[index] / width) || 0);
    const [columns, rows] = [right - left + 1, far - near + 1];
    return columns * rows <= limit
        ? Array.from(
              { length: columns * rows },
              (_, at) => `${left + (at % columns)},${near + Math.floor(at / columns)}`,
          )
        : undefined;
}
