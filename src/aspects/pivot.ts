import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import { isPivotUndone } from "../motion/internals.js";
import { isSameData } from "../values/storedData.js";
import { type IAspect, isNumbers } from "./aspect.js";

/** A node's pivot, if play has changed it: its matrix, and then 1 if that is undone after the turn. Empty for none. */
export const pivot: IAspect<Node, number[], number[] | undefined> = {
    name: "pivot",
    movesNodes: true,
    hold: pivotOf,
    holdMore: (node, built) => (isSameData(pivotOf(node), built) ? built : pivotOf(node)),
    read: (node, built) => {
        const present = pivotOf(node);
        return isSameData(present, built) ? undefined : (present ?? []);
    },
    fits: (value) => isNumbers(value) && [0, 17].includes(value.length),
    write: (node, value, built) => {
        const numbers = value ?? built ?? [];
        if (node instanceof TransformNode) {
            node.setPivotMatrix(numbers.length > 0 ? Matrix.FromArray(numbers) : Matrix.Identity(), numbers[16] === 1);
        }
    },
};

/** Whether a node has a pivot. It reads one field. */
export function hasPivot(node: Node): node is TransformNode {
    return (node as Partial<TransformNode>).isUsingPivotMatrix?.() === true;
}

function pivotOf(node: Node): number[] | undefined {
    return hasPivot(node) ? [...node.getPivotMatrix().m, Number(isPivotUndone(node))] : undefined;
}
