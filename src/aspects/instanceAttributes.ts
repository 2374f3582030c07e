import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { isPlainObject } from "../common/fields.js";
import { copyData, isSameData } from "../values/storedData.js";
import type { IAspect } from "./aspect.js";
import { keyed } from "./settings.js";

/** The `instancedBuffers` of a mesh or an instance, such as its colour. One that differs is replaced, as it may be shared. */
export const instanceAttributes: IAspect<AbstractMesh, Record<string, unknown>> = {
    name: "instancedBuffers",
    read: (mesh) => mesh.instancedBuffers,
    settings: /* @__PURE__ */ keyed(
        (value) => value ?? {},
        (settings) => settings,
    ),
    fits: isPlainObject,
    write: ({ instancedBuffers: present }, saved) => {
        for (const [kind, value] of Object.entries(saved ?? {})) {
            if (value !== undefined && Object.hasOwn(present, kind) && !isSameData(present[kind], value)) {
                present[kind] = copyData(value);
            }
        }
    },
};
