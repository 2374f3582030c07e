// Babylon draws thin instances within their mesh, but takes their matrices as the places of their bodies in the world.
// For a mesh that has been teleported, this file converts between the two.
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { convertInstanceMatrices, havokOfBody, thinMatricesOf } from "./internals.js";

/** The mesh's pose when its body was first seen, and when it was last followed. */
const poses = new WeakMap<PhysicsBody, [first: Matrix, last: Matrix]>();
/** What takes a body's matrices to the world. */
const shifts = new WeakMap<PhysicsBody, Matrix>();
const converting = new WeakSet<HavokPlugin>();

/**
 * Has a body's thin instances follow the moves that its mesh has made since the first call, as soon as they are next
 * placed. Returns whether it has moved since the last call.
 */
export function followMesh(body: PhysicsBody): boolean {
    const mesh = body.transformNode;
    mesh.computeWorldMatrix(true);
    const pose = Matrix.Compose(Vector3.One(), mesh.absoluteRotationQuaternion, mesh.absolutePosition);
    const [first, last] = poses.get(body) ?? [pose, pose];
    poses.set(body, [first, pose]);
    if (pose.equals(last)) {
        return false;
    }
    shifts.set(body, Matrix.Invert(first).multiply(pose));
    convertIn(havokOfBody(body).plugin);
    return true;
}

function convertIn(plugin: HavokPlugin): void {
    if (converting.has(plugin)) {
        return;
    }
    converting.add(plugin);
    convertInstanceMatrices(plugin, (body, matrices) =>
        shifts.has(body) ? multiplyAll(matrices.slice(), shifts.get(body)!) : matrices,
    );
    const { sync } = plugin;
    plugin.sync = (body) => {
        sync.call(plugin, body);
        const mesh = body.transformNode as Mesh;
        const matrices = shifts.has(body) && thinMatricesOf(mesh);
        if (matrices) {
            multiplyAll(matrices.subarray(0, body.numInstances * 16), Matrix.Invert(shifts.get(body)!));
            mesh.thinInstanceBufferUpdated("matrix");
        }
    };
}

function multiplyAll(matrices: Float32Array, by: Matrix): Float32Array {
    const matrix = new Matrix();
    for (let at = 0; at < matrices.length; at += 16) {
        Matrix.FromArrayToRef(matrices, at, matrix).multiplyToArray(by, matrices, at);
    }
    return matrices;
}
