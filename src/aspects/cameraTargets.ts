// What a camera looks at or circles, where that is a node or moves with one.
import type { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import type { TargetCamera } from "@babylonjs/core/Cameras/targetCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { isPlainObject } from "../common/fields.js";
import type { Pawn } from "../common/types.js";
import type { Anchor } from "../state/metadata.js";
import { contentOwnerOf } from "../state/owner.js";
import { type IAspect, isNumbers, reportLoss } from "./aspect.js";

/** "other" is an object that no save can hold. */
type Aim = "built" | "none" | "other" | number[] | { anchors: Anchor[]; isPosition: boolean };

/** For each vector that a camera has had, the node whose `position` it was. */
const holders = new WeakMap<Vector3, Pawn | undefined>();

/** A camera's `lockedTarget`. */
export const lockedTarget = /* @__PURE__ */ aim<TargetCamera>(
    "lockedTarget",
    (camera) => camera.lockedTarget ?? null,
    (camera, target) => (camera.lockedTarget = target),
);

/** The mesh, or the node's very `position`, that an orbit camera has as its `target`. Any other target is its place. */
export const orbitTarget = /* @__PURE__ */ aim<ArcRotateCamera>(
    "target",
    (camera) => camera.targetHost ?? (holderOf(camera.target, camera.getScene()) ? camera.target : null),
    (camera, target) => camera.setTarget((target ?? camera.target.clone()) as Vector3, false, true, true),
);

function aim<Camera extends Node>(
    name: string,
    get: (camera: Camera) => object | null,
    set: (camera: Camera, target: object | null) => unknown,
): IAspect<Camera, Aim, object | null | undefined> {
    const put = (camera: Camera, target: object | null): void => void (get(camera) === target || set(camera, target));
    return {
        name,
        movesNodes: true,
        hold: get,
        holdMore: get,
        // The nodes that a held camera looks at may be made after it.
        whole: null,
        // Every record says which it is, so that `reset` is left with new games and older saves.
        isAsBuilt: () => false,
        read: (camera, built, { references }) => {
            const target = get(camera);
            if (target === built || !references) {
                return "built";
            }
            const node = nodeOf(target, camera.getScene());
            if (!target || node?.isDisposed()) {
                return "none";
            }
            if (node) {
                return { anchors: references.anchorsOf(node), isPosition: node !== target };
            }
            return target instanceof Vector3 ? target.asArray() : "other";
        },
        fits: (value) =>
            isPlainObject(value)
                ? Array.isArray(value.anchors) && value.anchors.every((each) => Array.isArray(each?.path))
                : ["built", "none", "other"].includes(value as string) || (isNumbers(value) && value.length === 3),
        write: (camera, value, built = null, context) => {
            if (value === "other") {
                return reportLoss(context, `had a ${name} that is no node and no vector. Set it in onRestored.`);
            }
            if (!value || typeof value === "string" || Array.isArray(value)) {
                return put(camera, Array.isArray(value) ? Vector3.FromArray(value) : value === "none" ? null : built);
            }
            const references = context.references!;
            const node = references.follow(value.anchors, camera.getScene()) as Pawn | null;
            put(camera, node && value.isPosition ? node.position : node);
            const [{ ref, section = ref?.section } = {} as Anchor] = value.anchors;
            if (!node && section !== undefined && references.leadsToExpected(value.anchors)) {
                return section;
            }
            const message = `The ${name} of "${context.entry.id}" is not in the game, so it has none.`;
            void (node ?? references.report({ code: "missingReference", message }));
        },
        reset: (camera, built = null, { references }) => {
            // A builder or a joining player may just have pointed it at its pawn or its content.
            const node = nodeOf(get(camera), camera.getScene());
            const isSetUp = node && !node.isDisposed() && (references?.playerOf(node) ?? contentOwnerOf(node));
            void (isSetUp || put(camera, built));
        },
    };
}

function nodeOf(target: object | null, scene: Scene): Node | undefined {
    return target instanceof Node ? target : target instanceof Vector3 ? holderOf(target, scene) : undefined;
}

function holderOf(vector: Vector3, { meshes, transformNodes }: Scene): Pawn | undefined {
    if (!holders.has(vector)) {
        const has = ({ position }: Pawn): boolean => position === vector;
        holders.set(vector, meshes.find(has) ?? transformNodes.find(has));
    }
    const node = holders.get(vector);
    return node?.position === vector ? node : undefined;
}
