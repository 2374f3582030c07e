import type { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Node } from "@babylonjs/core/node.js";
import { PhysicsRaycastResult } from "@babylonjs/core/Physics/physicsRaycastResult.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { controllerOf } from "./adapters.js";
import { isFrozen, ownerOf } from "./bodyAdapter.js";
import { castRay, havokOf, type IHavok } from "./havok.js";
import { bodyOf, isCamera } from "./kinds.js";
import { walkers } from "./suspend.js";

/** How far above the pawn's origin the ray starts: a ray that starts inside the ground misses it. */
const Lift = 0.5;
/** How far past a body that is no ground the next ray starts. */
const Skip = 0.001;
const MaxSkips = 256;

/** Where to look for ground. */
export interface IGroundQuery {
    readonly groundDistance: number;
    readonly groundMask: number;
}

let hit: PhysicsRaycastResult | undefined;

/** The node that is the ground below a pawn at the world position `position`, or null. */
export function findGround(pawn: Pawn, position: Vector3, query: IGroundQuery): Nullable<Node> {
    const scene = pawn.getScene();
    const havok = havokOf(scene);
    const gravity = havok && scene.getPhysicsEngine()?.gravity;
    const down = gravity?.lengthSquared() ? gravity.normalizeToNew() : Vector3.Down();
    const ray = new Ray(down.scale(-Lift).addInPlace(position), down, Lift + query.groundDistance);
    const ownBody = controllerOf(pawn)?.body ?? bodyOf(pawn);
    const ground = havok && findBody(havok, pawn, ownBody, ray, query.groundMask);
    // Havok does not see `checkCollisions` meshes, and they cannot carry a body.
    return ground ?? (havok && (ownBody || !walks(pawn)) ? null : findMesh(pawn, ray, query.groundMask));
}

/** False where nothing could be ground and the pawn does not fall, so that waiting for ground would only freeze it. */
export function needsGround(pawn: Pawn): boolean {
    const scene = pawn.getScene();
    return havokOf(scene) !== null || walks(pawn) || scene.meshes.some((mesh) => collides(mesh, pawn));
}

/** Whether the pawn, or a part of it, is set up for Babylon's own gravity and collisions. */
function walks(pawn: Node): boolean {
    if (isCamera(pawn)) {
        return Boolean((pawn as FreeCamera).applyGravity);
    }
    const { checkCollisions, collider, ellipsoid } = pawn as AbstractMesh;
    const isSized = ellipsoid?.equalsToFloats(0.5, 1, 0.5) === false;
    return Boolean(checkCollisions || collider) || isSized || walkers.has(pawn) || pawn.getChildren().some(walks);
}

function isPartOf(node: Node, pawn: Pawn): boolean {
    return node === pawn || node.isDescendantOf(pawn);
}

function collides(mesh: AbstractMesh, pawn: Pawn): boolean {
    return mesh.checkCollisions && mesh.isEnabled() && !isPartOf(mesh, pawn);
}

function findBody(havok: IHavok, pawn: Pawn, own: Nullable<PhysicsBody>, ray: Ray, mask: number): Nullable<Node> {
    const from = ray.origin.clone();
    const to = ray.direction.scale(ray.length).addInPlace(from);
    hit ??= new PhysicsRaycastResult();
    let ignored = own;
    let remaining = ray.length;
    for (let skips = 0; skips < MaxSkips && remaining > 0 && castRay(havok, from, to, hit, mask, ignored); skips++) {
        const { body } = hit;
        const distance = hit.hitDistance + Skip;
        // The result is shared, and must not keep a scene alive.
        hit.reset();
        if (body && !isFrozen(body) && !isPartOf(ownerOf(body), pawn)) {
            return body.transformNode;
        }
        // Havok can leave out only one body, so the others are stepped over.
        ignored = body ?? null;
        ray.direction.scaleAndAddToRef(distance, from);
        remaining -= distance;
    }
    return null;
}

function findMesh(pawn: Pawn, ray: Ray, mask: number): Nullable<Node> {
    let nearest: Nullable<Node> = null;
    let distance = Infinity;
    for (const mesh of pawn.getScene().meshes) {
        if (collides(mesh, pawn) && mesh.collisionGroup & mask) {
            // Unforced, Babylon keeps the matrix of a mesh that was moved earlier in this frame.
            mesh.computeWorldMatrix(!mesh.isSynchronized());
            const { minimumWorld, maximumWorld } = mesh.getBoundingInfo().boundingBox;
            const pick = ray.intersectsBoxMinMax(minimumWorld, maximumWorld) ? ray.intersectsMesh(mesh) : null;
            if (pick?.hit && pick.distance < distance) {
                nearest = mesh;
                distance = pick.distance;
            }
        }
    }
    return nearest;
}
