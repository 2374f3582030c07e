// The one small loop body that reads the usual object: a mesh or transform node under its built parent, which nothing
// holds or simulates, with a flat state or none. Whatever else it meets, it leaves to `Capture`.
import { type Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { replacedVectorsOf } from "../motion/place.js";
import { readFlat } from "../values/flatValues.js";
import { Flag, type IRowShape, type Page, Row } from "./columns.js";
import type { Entry } from "./entry.js";

const point = /* @__PURE__ */ new Vector3();

/** Writes a node's transform from `start` on, and returns where it ends. */
export function readVectors(node: TransformNode, numbers: Float64Array, start: number): number {
    const { position, scaling, rotationQuaternion: quaternion } = node;
    const rotation = quaternion ?? node.rotation;
    numbers[start] = position.x;
    numbers[start + 1] = position.y;
    numbers[start + 2] = position.z;
    numbers[start + 3] = scaling.x;
    numbers[start + 4] = scaling.y;
    numbers[start + 5] = scaling.z;
    numbers[start + 6] = rotation.x;
    numbers[start + 7] = rotation.y;
    numbers[start + 8] = rotation.z;
    numbers[start + 9] = quaternion ? quaternion.w : 0;
    return quaternion ? start + 10 : start + 9;
}

/** Writes at `end` where the local position that is at `start` lies under `matrix`, and returns where that ends. */
export function readWorldPosition(matrix: Matrix, numbers: Float64Array, start: number, end: number): number {
    Vector3.TransformCoordinatesFromFloatsToRef(numbers[start], numbers[start + 1], numbers[start + 2], matrix, point);
    numbers[end] = point.x;
    numbers[end + 1] = point.y;
    numbers[end + 2] = point.z;
    return end + 3;
}

/**
 * The row of an entry whose last or built `shape` still holds, read into the free end of `page`. `matrix` is its parent's,
 * unless that is the identity. Undefined if its state is no longer flat.
 */
export function readUsualRow(entry: Entry, shape: IRowShape, page: Page, matrix: Nullable<Matrix>): Row | undefined {
    const { numbers, items, end: start, itemsEnd } = page;
    const { flatState, flatKeys, row: last } = entry;
    const node = entry.node as TransformNode;
    if (flatState && !readFlat(flatState, flatKeys, items, itemsEnd)) {
        return undefined;
    }
    let end = readVectors(node, numbers, start + 1);
    let flags =
        entry.usualFlags | (end - start > 10 ? Flag.hasQuaternion : 0) | (node.isEnabled(false) ? Flag.isEnabled : 0);
    flags |= replacedVectorsOf(node, entry) * Flag.replaced;
    if (matrix) {
        flags |= Flag.hasWorldPosition;
        end = readWorldPosition(matrix, numbers, start + 1, end);
    }
    numbers[start] = flags;
    if (last?.shape === shape && last.equals(page, end - start, flatKeys.length)) {
        return last;
    }
    page.end = end;
    page.itemsEnd += flatKeys.length;
    return (entry.row = new Row(page, start, itemsEnd, shape));
}
