import type { Scene } from "@babylonjs/core/scene.js";
import type { IIssue } from "../common/issues.js";
import { havokOf } from "../motion/internals.js";
import type { IHoldOptions } from "./holdOptions.js";

/** What is wrong with the options as the game gave them, in any scene. */
export function validateGroundMask({ groundRay, groundMask }: IHoldOptions): IIssue[] {
    const message = "groundMask is 0, so nothing counts as ground. Name the ground's layers, or leave it out.";
    return groundRay !== false && groundMask === 0 ? [{ code: "noGroundTypes", message }] : [];
}

/** What is wrong with the options as the game gave them, before defaults are filled in. */
export function validateHolds(options: IHoldOptions, scene: Scene): IIssue[] {
    const issues = validateGroundMask(options);
    const isAskedFor = options.groundRay ?? options.groundMask !== undefined;
    if (isAskedFor && !havokOf(scene) && !scene.meshes.some((mesh) => mesh.checkCollisions)) {
        const message = "Holds use a ground ray, but the scene has neither Havok nor a mesh with checkCollisions.";
        issues.push({ code: "noPhysics", message });
    }
    return issues;
}
