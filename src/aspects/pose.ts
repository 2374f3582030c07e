import type { Bone } from "@babylonjs/core/Bones/bone.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { setLocalMatrix } from "../motion/internals.js";
import { tagOf } from "../values/kinds.js";
import { isSameData } from "../values/storedData.js";
import { type IAspect, reportLoss } from "./aspect.js";
import { keyed } from "./settings.js";

/** The local matrices of a mesh's bones, if play has moved one. A bone that follows a node, as in glTF, is left to that. */
export const pose: IAspect<Mesh, Float32Array, Float32Array> = {
    name: "pose",
    endsWithNode: true,
    hold: matricesOf,
    whole: { hold: matricesOf, read: (_, matrices) => (matrices.length > 0 ? matrices : undefined) },
    read: (mesh, built) => {
        const matrices = matricesOf(mesh);
        return matrices.length === 0 || isSameData(matrices, built) ? undefined : matrices;
    },
    settings: /* @__PURE__ */ keyed<Float32Array, Float32Array>(
        (value, built) => byBone(value ?? built),
        (bones, saved) => {
            const all = Object.values(bones) as number[][];
            return all.length * 16 === saved.length && all.every(Boolean) ? new Float32Array(all.flat()) : saved;
        },
    ),
    fits: (value) => tagOf(value) === "Float32Array",
    write: (mesh, value, built, context) => {
        const [bones, matrices] = [freeBonesOf(mesh), value ?? built];
        if (matrices.length !== bones.length * 16) {
            return reportLoss(context, "has other bones than when it was saved, so they keep their pose.");
        }
        bones.forEach((bone, at) => setLocalMatrix(bone, Matrix.FromArray(matrices, at * 16)));
    },
};

function byBone(matrices: Float32Array): number[][] {
    return Array.from({ length: matrices.length / 16 }, (_, at) => [...matrices.subarray(at * 16, at * 16 + 16)]);
}

function freeBonesOf({ skeleton }: Mesh): Bone[] {
    return skeleton?.bones.filter((bone) => !bone.getTransformNode()) ?? [];
}

function matricesOf(mesh: Mesh): Float32Array {
    const bones = freeBonesOf(mesh);
    const matrices = new Float32Array(bones.length * 16);
    bones.forEach((bone, at) => bone.getLocalMatrix().copyToArray(matrices, at * 16));
    return matrices;
}
