// Which nodes move by themselves, and so fall when their ground is not there.
import type { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import type { ICollisionCoordinator } from "@babylonjs/core/Collisions/collisionCoordinator.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { disposeOnce, listen } from "../common/listen.js";
import type { Pawn } from "../common/types.js";
import { shadow } from "./adapter.js";
import { links } from "./adapters.js";
import { bodyAdapterOf } from "./bodyAdapter.js";
import { frozenBodies } from "./contacts.js";
import { thinBuffersOf } from "./internals.js";
import { bodyOf, isCamera } from "./kinds.js";
import { bodiesOf, forEachNewBody } from "./sceneBodies.js";
import { isSuspended, walkers } from "./suspend.js";
import { readVelocity } from "./velocity.js";

/** For each scene, who is told of a node that has begun to move by itself. */
export const moverListeners = new WeakMap<Scene, (node: Pawn) => void>();

/** Whether a node has a body that is not static, a link or a camera's gravity, or has called `moveWithCollisions`. */
export function canMove(node: Pawn): boolean {
    const walks = isCamera(node) ? (node as FreeCamera).applyGravity : (node as AbstractMesh).collider;
    return Boolean(
        walks || links.get(node)?.length || walkers.has(node) || readVelocity(node) || hasMovingInstances(node),
    );
}

/** Whether a mesh has thin instances with bodies that are not all static. */
export function hasMovingInstances(node: Pawn): boolean {
    const body = bodyOf(node);
    return body !== null && body.numInstances > 0 && (!body.disableSync || frozenBodies.has(body));
}

/** Pauses the bodies of the thin instances at the world positions that `isPaused` picks, and lets the others move. */
export function pauseInstances(node: Pawn, isPaused: (position: Vector3) => boolean): void {
    const matrices = hasMovingInstances(node) && thinBuffersOf(node as Mesh)?.[0].data;
    if (matrices) {
        const position = new Vector3();
        const world = node.getWorldMatrix();
        bodyAdapterOf(bodyOf(node)!).pauseInstances((index) =>
            isPaused(Vector3.TransformCoordinatesToRef(position.fromArray(matrices, index * 16 + 12), world, position)),
        );
    }
}

/** Calls back for a node that gets a body or a link, or first calls `moveWithCollisions`, before it has moved. */
export function watchMovers(scene: Scene, onMover: (node: Pawn) => void): IDisposable {
    moverListeners.set(scene, onMover);
    const seen = new WeakSet<PhysicsBody | AbstractMesh>();
    const bodies = listen(scene.onAfterAnimationsObservable, () => forEachNewBody(scene, seen, onMover));
    const coordinator = coordinatorOf(scene);
    const getNewPosition = coordinator?.getNewPosition;
    const unshadow =
        coordinator &&
        shadow(coordinator, {
            getNewPosition: (...args) => {
                const mesh = args[4];
                if (mesh && !seen.has(mesh)) {
                    seen.add(mesh);
                    onMover(mesh);
                }
                return isSuspended(mesh) ? args[0] : getNewPosition!.apply(coordinator, args);
            },
        });
    return disposeOnce(() => {
        moverListeners.delete(scene);
        bodies.dispose();
        unshadow?.();
    });
}

/** The nodes that may begin to move with no call from `watchMovers`: by a new motion type, or a camera's gravity. */
export function unannouncedMoversOf(scene: Scene): Pawn[] {
    return [...bodiesOf(scene).map(({ transformNode }) => transformNode), ...scene.cameras];
}

function coordinatorOf(scene: Scene): ICollisionCoordinator | undefined {
    try {
        return scene.collisionCoordinator;
    } catch {
        // The game has not imported Babylon's own collisions.
        return undefined;
    }
}
