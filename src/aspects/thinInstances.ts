import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { isPlainObject } from "../common/fields.js";
import { areInstanceBodies, readInstanceBodies, writeInstanceBodies } from "../motion/bodyState.js";
import { thinBuffersOf } from "../motion/internals.js";
import { tagOf } from "../values/leaves.js";
import type { IAspect } from "./aspect.js";

type ThinInstances = {
    count: number;
    buffers: [kind: string, stride: number, data: Float32Array][];
    bodies?: Float32Array;
};

/** How many thin instances a mesh has, with their matrices, their other attributes such as colours, and their bodies. */
export const thinInstances: IAspect<Mesh, ThinInstances> = {
    name: "thinInstances",
    read: (mesh) => {
        const buffers = thinBuffersOf(mesh);
        const bodies = buffers && readInstanceBodies(mesh);
        return (
            buffers && {
                count: mesh.thinInstanceCount,
                buffers: buffers.map((each) => [each.kind, each.stride, each.data]),
                ...(bodies && { bodies }),
            }
        );
    },
    fits: (value) =>
        isPlainObject(value) &&
        Number.isInteger(value.count) &&
        (value.bodies === undefined ||
            (tagOf(value.bodies) === "Float32Array" && areInstanceBodies(value.bodies as Float32Array))) &&
        Array.isArray(value.buffers) &&
        value.buffers.every(
            (each) => typeof each?.[0] === "string" && Number.isInteger(each[1]) && tagOf(each[2]) === "Float32Array",
        ),
    write: (mesh, value) => writeInstanceBodies(mesh, value?.bodies, () => writeBuffers(mesh, value)),
};

function writeBuffers(mesh: Mesh, value: ThinInstances | null): void {
    const present = thinBuffersOf(mesh) ?? [];
    for (const { kind } of present.filter((each) => !value?.buffers.some(([saved]) => saved === each.kind))) {
        mesh.thinInstanceSetBuffer(kind, null);
    }
    for (const [kind, stride, saved] of value?.buffers ?? []) {
        const was = present.find((each) => each.kind === kind);
        // The game holds on to the array that it gave, so that is filled if it can be.
        const data = was?.data.length === saved.length ? was.data : new Float32Array(saved.length);
        data.set(saved);
        mesh.thinInstanceSetBuffer(kind, data, stride, was?.isStatic ?? false);
    }
    if (value) {
        mesh.thinInstanceCount = value.count;
        if (!mesh.doNotSyncBoundingInfo) {
            mesh.thinInstanceRefreshBoundingInfo();
        }
    }
}
