import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { check, checkVector } from "../common/checks.js";
import { disposeOnce } from "../common/listen.js";
import type { Pawn } from "../common/types.js";
import { Free, type IAdapter } from "./adapter.js";
import { links } from "./adapters.js";
import { ControllerAdapter } from "./controllerAdapter.js";
import { controllerWatches, linkedByGame } from "./controllerWatches.js";
import { drivenWatch } from "./driven.js";
import { partsOf } from "./internals.js";
import { type IMover, MoverAdapter } from "./moverAdapter.js";
import { moverListeners } from "./movers.js";
import { refresh } from "./suspend.js";

/** Options of `LinkMover`. */
export interface ILinkMoverOptions {
    /**
     * The mover's position minus the node's, in world space; default zero. It is read anew at each use. A wrong one
     * shifts the node.
     */
    offset?: Vector3;
}

/**
 * Says once what moves a node; holds, saves and liveness all go through it. Physics bodies and cameras need none. Nor
 * does a controller whose position the game copies to the node, under a `Continuity`. The link ends with the node, when
 * the result is disposed, or when the same mover is linked to the node again. A controller is linked by itself in the
 * first frame that copies its position, at any offset along its `up` within its height.
 */
export function LinkMover(
    node: Pawn,
    mover: PhysicsCharacterController | IMover,
    options: ILinkMoverOptions = {},
): IDisposable {
    check(node?.position !== undefined, "node", "a mesh, transform node or camera", node);
    const offset = checkVector("offset", options.offset ?? Vector3.Zero());
    const { stop, resume } = (mover ?? {}) as IMover;
    const isMover = typeof stop === "function" && typeof resume === "function";
    const isController = typeof (mover as PhysicsCharacterController)?.integrate === "function";
    check(isMover || isController, "mover", "a PhysicsCharacterController or an object with stop and resume", mover);
    if (!isMover) {
        const helper = partsOf(mover as PhysicsCharacterController).body.transformNode;
        linkedByGame.add(helper);
        controllerWatches.get(helper.getScene())?.forget(helper);
    }
    const adapter = isMover
        ? new MoverAdapter(node, mover as IMover, offset)
        : new ControllerAdapter(node, mover as PhysicsCharacterController, offset);
    return link(node, adapter);
}

/** Adds a mover to a node, in place of an earlier link of the same mover. */
export function link(node: Pawn, adapter: IAdapter): IDisposable {
    const earlier = links.get(node)?.find((other) => other.mover === adapter.mover);
    unlink(node, earlier);
    links.set(node, [...(links.get(node) ?? []), adapter]);
    drivenWatch.onDriven?.(node);
    refresh(node);
    moverListeners.get(node.getScene())?.(node);
    return disposeOnce(() => unlink(node, adapter));
}

function unlink(node: Pawn, adapter: IAdapter | undefined): void {
    if (adapter) {
        links.set(node, links.get(node)?.filter((other) => other !== adapter) ?? []);
        adapter.setState(Free);
        refresh(node);
    }
}
