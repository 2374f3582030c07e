// A few numbers that stand for a geometry, so that a load can tell whether a `create` has made the saved one.
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { attributeOf, watchEdits } from "./geometryEdits.js";

/**
 * The number of indices, a weighted sum of the positions within their box, one of the colours and UVs, and that box's
 * lowest corner and size.
 */
export type Shape = readonly number[];

export const ShapeLength = 9;
const [CornerAt, SizeAt] = [3, 6];
/** Above what single precision and the browsers' sines make of a sum, and below what a player sees. */
const Tolerance = 1e-3;

/** The shape of a geometry. It is worked out once after each edit. */
export function shapeOf(geometry: Geometry): Shape {
    return (watchEdits(geometry).shape ??= measure(geometry));
}

/** Whether two shapes differ at most in their boxes, as two balls of different sizes do. */
export function isSameForm(a: Shape, b: Shape): boolean {
    return isNear(a.slice(0, CornerAt), b);
}

/** Whether two shapes have the same box too. */
export function isSameShape(a: Shape, b: Shape): boolean {
    return isNear(a, b);
}

/** The positions and normals of a mesh, stretched to the box of `shape`. */
export function stretchedTo(mesh: Mesh, shape: Shape): [kind: string, data: Float32Array][] {
    const own = shapeOf(mesh.geometry!);
    const scales = [0, 1, 2]
        .map((axis) => shape[SizeAt + axis] / own[SizeAt + axis])
        .map((each) => (each > 0 && each < Infinity ? each : 1));
    const positions = Float32Array.from(
        mesh.getVerticesData("position") ?? [],
        (each, at) => (each - own[CornerAt + (at % 3)]) * scales[at % 3] + shape[CornerAt + (at % 3)],
    );
    const normals = Float32Array.from(mesh.getVerticesData("normal") ?? [], (each, at) => each / scales[at % 3]);
    const unit = normals.map(
        (each, at) => each / (Math.hypot(...normals.subarray(at - (at % 3), at - (at % 3) + 3)) || 1),
    );
    return unit.length > 0
        ? [
              ["position", positions],
              ["normal", unit],
          ]
        : [["position", positions]];
}

function isNear(a: Shape, b: Shape): boolean {
    return a.every((each, at) => Math.abs(each - b[at]) <= Tolerance || Object.is(each, b[at]));
}

/** The shape of a geometry as it is now, however it was edited. */
export function measure(geometry: Geometry): Shape {
    const [positions, colors, uvs] = ["position", "color", "uv"].map((kind) => attributeOf(geometry, kind)?.data ?? []);
    const [corner, size] = [
        [0, 0, 0],
        [0, 0, 0],
    ];
    let sum = 0;
    for (let axis = 0; axis < 3 && positions.length > 0; axis++) {
        let [low, high] = [Infinity, -Infinity];
        for (let at = axis; at < positions.length; at += 3) {
            low = Math.min(low, positions[at]);
            high = Math.max(high, positions[at]);
        }
        [corner[axis], size[axis]] = [low, high - low];
        // A flat side is left out, since only rounding gives it a size.
        sum += high - low > Tolerance ? weightedSum(positions, axis, 3, low) / (high - low) : 0;
    }
    return [
        geometry.getTotalIndices(),
        sum,
        weightedSum(colors, 0, 1, 0) + weightedSum(uvs, 0, 1, 0),
        ...corner,
        ...size,
    ];
}

/** The weights lie between -1 and 1 in no order, so that changes do not cancel out and rounding errors mostly do. */
function weightedSum(data: ArrayLike<number>, start: number, stride: number, base: number): number {
    let sum = 0;
    for (let at = start; at < data.length; at += stride) {
        sum += ((data[at] - base) * Math.imul(Math.imul(at + 1, 0x9e3779b1), at + 0x85ebca6b)) / 2 ** 31;
    }
    return sum;
}
