// Brings back a body that the game has disposed of while its node lives on.
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v2/physicsEngine.js";
import type { PhysicsShape } from "@babylonjs/core/Physics/v2/physicsShape.js";
import type { Node } from "@babylonjs/core/node.js";
import { listenOnce } from "../common/listen.js";
import { Free, shadow } from "./adapter.js";
import { bodyAdapterOf } from "./bodyAdapter.js";
import { isUsable } from "./havok.js";
import { havokOfBody, masksOf, prepareRevival } from "./internals.js";
import { hasSuspension, refresh } from "./suspend.js";

const watched = new WeakSet<PhysicsBody | PhysicsEngine>();
const revivals = new WeakMap<PhysicsBody, () => void>();
/** By its node, each body that has been brought back. */
const revived = new WeakMap<object, PhysicsBody>();

/** From now on, notes what `revive` needs as the body is disposed of. */
export function keepRevivable(body: PhysicsBody): void {
    if (!watched.has(body)) {
        watched.add(body);
        const { dispose } = body;
        body.dispose = () => {
            if (isUsable(body) && !body.transformNode.isDisposed() && body.numInstances === 0) {
                prepare(body);
            }
            dispose.call(body);
        };
    }
}

/** Puts a disposed body back, as the same object, so that the game's references hold. Returns whether it could. */
export function revive(body: PhysicsBody): boolean {
    const revival = revivals.get(body);
    revivals.delete(body);
    revival?.();
    return revival !== undefined;
}

function prepare(body: PhysicsBody): void {
    const { shape, transformNode: node } = body;
    if (shape && !masksOf(shape, havokOfBody(body))) {
        return;
    }
    bodyAdapterOf(body).setState(Free);
    const putBack = prepareRevival(body);
    const mass = body.getMassProperties();
    const [linear, angular, gravity] = [body.getLinearDamping(), body.getAngularDamping(), body.getGravityFactor()];
    if (shape) {
        keepShape(shape, body);
    }
    revivals.set(body, () => {
        putBack();
        body.shape = shape;
        body.setMassProperties(mass);
        body.setLinearDamping(linear);
        body.setAngularDamping(angular);
        body.setGravityFactor(gravity);
        yieldToNewBodies(body);
        refresh(node);
    });
}

/** For each shape that must outlast a disposed body: the bodies that need it, and the disposal that waits. */
const keptShapes = new WeakMap<PhysicsShape, { bodies: Set<PhysicsBody>; release?: () => void }>();

/** Puts off the disposal of a shape, which an aggregate asks for along with its body's, until the node's. */
function keepShape(shape: PhysicsShape, body: PhysicsBody): void {
    if (!keptShapes.has(shape)) {
        const { dispose } = shape;
        keptShapes.set(shape, { bodies: new Set() });
        shape.dispose = () => {
            const release = (keptShapes.get(shape)!.release = (): void => dispose.call(shape));
            void (keptShapes.get(shape)!.bodies.size > 0 || release());
        };
    }
    const kept = keptShapes.get(shape)!;
    if (!kept.bodies.has(body)) {
        kept.bodies.add(body);
        onGone(body.transformNode, () => {
            revivals.delete(body);
            if (kept.bodies.delete(body) && kept.bodies.size === 0) {
                kept.release?.();
            }
        });
    }
}

/** Calls back once a node is disposed of for good. One that a load can still bring back is suspended meanwhile. */
function onGone(node: Node, callback: () => void): void {
    const check = (): void => (node.isDisposed() && !hasSuspension(node) ? callback() : onGone(node, callback));
    listenOnce(node.onDisposeObservable, () => void Promise.resolve().then(check));
}

/** A game that makes the body again itself, as in `onRestored`, must not end up with two. */
function yieldToNewBodies(body: PhysicsBody): void {
    const engine = body.transformNode.getScene().getPhysicsEngine() as PhysicsEngine;
    revived.set(body.transformNode, body);
    if (!watched.has(engine)) {
        watched.add(engine);
        const { addBody } = engine;
        shadow(engine, {
            addBody: (added) => {
                const former = revived.get(added.transformNode);
                if (former && former !== added) {
                    revived.delete(added.transformNode);
                    former.dispose();
                    added.transformNode.physicsBody = added;
                }
                addBody.call(engine, added);
            },
        });
    }
}
