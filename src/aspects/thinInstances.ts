import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { isPlainObject } from "../common/fields.js";
import { areInstanceBodies, readInstanceBodies, writeInstanceBodies } from "../motion/bodyState.js";
import { type IThinBuffer, thinBuffersOf } from "../motion/internals.js";
import { tagOf } from "../values/kinds.js";
import type { IAspect } from "./aspect.js";

type ThinInstances = {
    count: number;
    /** `isBuilt` says whether the data was in the array that the mesh was built with. Format 2 does not say. */
    buffers: [kind: string, stride: number, data: Float32Array, isBuilt?: boolean][];
    bodies?: Float32Array;
};

/** How many thin instances a mesh has, with their matrices, their other attributes such as colours, and their bodies. */
export const thinInstances: IAspect<Mesh, ThinInstances, IThinBuffer[] | undefined> = {
    name: "thinInstances",
    hold: thinBuffersOf,
    whole: { hold: thinBuffersOf },
    read: (mesh, built) => {
        const buffers = thinBuffersOf(mesh);
        const bodies = buffers && readInstanceBodies(mesh);
        return (
            buffers && {
                count: mesh.thinInstanceCount,
                buffers: buffers.map(({ kind, stride, data }) => [kind, stride, data, arrayOf(built, kind) === data]),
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
    write: (mesh, value, built) => writeInstanceBodies(mesh, value?.bodies, () => writeBuffers(mesh, value, built)),
};

function arrayOf(buffers: readonly IThinBuffer[] | undefined, kind: string): Float32Array | undefined {
    return buffers?.find((each) => each.kind === kind)?.data;
}

function writeBuffers(mesh: Mesh, value: ThinInstances | null, built: readonly IThinBuffer[] | undefined): void {
    const present = thinBuffersOf(mesh) ?? [];
    for (const { kind } of present.filter((each) => !value?.buffers.some(([saved]) => saved === each.kind))) {
        mesh.thinInstanceSetBuffer(kind, null);
    }
    for (const [kind, stride, saved, isBuilt = true] of value?.buffers ?? []) {
        const was = present.find((each) => each.kind === kind);
        const held = isBuilt ? arrayOf(built, kind) : undefined;
        const data = held?.length === saved.length ? held : new Float32Array(saved.length);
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
