import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";

/** The world matrices of parents, each computed once. Make a new one when nodes may have moved. */
export class WorldMatrices {
    private readonly _matrices = new Map<Node, Nullable<Matrix>>();

    /** Null for the identity. Babylon computes a fresh matrix from the root down each time, which a long chain cannot afford. */
    public of(node: Node): Nullable<Matrix> {
        let matrix = this._matrices.get(node);
        if (matrix === undefined) {
            const above = node.parent;
            if (node instanceof TransformNode && above instanceof TransformNode && isPlain(node)) {
                const rotation = node.rotationQuaternion ?? Quaternion.FromEulerVector(node.rotation);
                const outer = this.of(above);
                matrix = Matrix.Compose(node.scaling, rotation, node.position);
                void (outer && matrix.multiplyToRef(outer, matrix));
            } else {
                matrix = node.computeWorldMatrix(true);
            }
            matrix = matrix.equals(Matrix.IdentityReadOnly) ? null : matrix;
            this._matrices.set(node, matrix);
        }
        return matrix;
    }

    /** The world position of a node. Most have no parent, and need no matrix for it. */
    public positionOf(node: Node): number[] {
        const isOwn = node instanceof TransformNode && !node.parent && isPlain(node);
        return isOwn ? node.position.asArray() : this.toWorld([0, 0, 0], node);
    }

    /** The world position of a place within `parent`. */
    public toWorld([x, y, z]: ArrayLike<number> & Iterable<number>, parent: Nullable<Node>): number[] {
        const matrix = parent && this.of(parent);
        return matrix ? Vector3.TransformCoordinatesFromFloatsToRef(x, y, z, matrix, scratch).asArray() : [x, y, z];
    }
}

const scratch = /* @__PURE__ */ new Vector3();

/** Whether a node's local matrix is just its position, rotation and scaling. */
function isPlain(node: TransformNode): boolean {
    return !node.isUsingPivotMatrix() && node.billboardMode === 0 && !node.infiniteDistance;
}
