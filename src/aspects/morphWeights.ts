import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { type IAspect, isNumbers } from "./aspect.js";
import { listed } from "./settings.js";

/** The influence of each of a mesh's morph targets. */
export const morphWeights: IAspect<Mesh, number[]> = {
    name: "morphWeights",
    read: ({ morphTargetManager: manager }) =>
        manager ? Array.from({ length: manager.numTargets }, (_, at) => manager.getTarget(at).influence) : undefined,
    settings: /* @__PURE__ */ listed(),
    fits: isNumbers,
    write: ({ morphTargetManager: manager }, weights) =>
        weights
            ?.slice(0, manager?.numTargets ?? 0)
            .forEach((weight, at) => (manager!.getTarget(at).influence = weight)),
};
