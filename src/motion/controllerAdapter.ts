import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Pawn } from "../common/types.js";
import { Free, type IAdapter, type MotionState, shadow } from "./adapter.js";
import { bodyAdapterOf } from "./bodyAdapter.js";
import { partsOf } from "./internals.js";
import { placeOf, toLocal, worldPlaceOf } from "./kinds.js";
import { addController, forgetSurroundings } from "./surroundings.js";

/** Adding and subtracting the offset rounds; a difference this small is no movement. */
const Rounding = 1e-9;

/** Where a node was built, and where its controller began, for a node that was not built at its controller's place. */
export interface IStart {
    /** Within the node's parent. */
    readonly node: Vector3;
    /** In the world. */
    readonly controller: Vector3;
}

/** A `PhysicsCharacterController`. It has no pause of its own, so its moving methods are shadowed. */
export class ControllerAdapter implements IAdapter {
    /** What rays hit in place of the controller. */
    public readonly body: PhysicsBody;
    private _state = Free;
    private _unshadow?: () => void;
    private readonly _keptVelocity = new Vector3();
    // Where each was when they last agreed, to tell which of the two the game has moved since.
    private readonly _lastPosition = new Vector3();
    private _lastNodePosition = new Vector3();

    public constructor(
        private readonly _node: Pawn,
        public readonly mover: PhysicsCharacterController,
        private readonly _offset: Vector3,
        private readonly _start?: IStart,
    ) {
        this.body = partsOf(mover).body;
        bodyAdapterOf(this.body).linkedNode = _node;
        addController(mover);
    }

    /** Where the node is within its parent, going by the controller. */
    public readPosition(result: Vector3): Vector3 {
        this.reconcile();
        toLocal(this._node, this.mover.getPosition().subtractToRef(this._offset, result));
        const place = placeOf(this._node);
        return result.equalsWithEpsilon(place, Rounding) ? result.copyFrom(place) : result;
    }

    /** While stopped, the game may move either the node or the controller; the other one follows. */
    public reconcile(): void {
        if (this._state === Free || this._node.isDisposed()) {
            return;
        }
        const position = this.mover.getPosition();
        if (!position.equals(this._lastPosition)) {
            placeOf(this._node).copyFrom(toLocal(this._node, position.subtract(this._offset)));
            this._node.markAsDirty();
            this._afterMove();
        } else if (!worldPlaceOf(this._node).equals(this._lastNodePosition)) {
            this.place();
        }
    }

    public setState(state: MotionState): void {
        if (state === this._state) {
            return;
        }
        const controller = this.mover;
        if (this._state === Free) {
            const standStill = (): void => {
                controller.setVelocity(Vector3.ZeroReadOnly);
                // The game is about to copy the controller's position over the node's.
                this.reconcile();
            };
            this._keptVelocity.copyFrom(controller.getVelocity());
            this._unshadow = shadow(controller, { integrate: standStill, moveWithCollisions: standStill });
            standStill();
            this._remember();
        } else if (state === Free) {
            this.reconcile();
            this._unshadow?.();
            controller.setVelocity(this._keptVelocity);
        }
        this._state = state;
        bodyAdapterOf(this.body).setState(state);
    }

    /** A node that goes back to where it was built takes its controller to its start, unless `isTeleport`. */
    public place(isTeleport = false): void {
        const position = worldPlaceOf(this._node).addInPlace(this._offset);
        const current = this.mover.getPosition();
        // A game may have made the controller's own vector the node's position.
        if (current !== placeOf(this._node) && position.equalsWithEpsilon(current, Rounding)) {
            this._remember();
        } else {
            const start = !isTeleport && this._start?.node.equals(placeOf(this._node)) && this._start.controller;
            this.mover.setPosition(start || position);
            this._afterMove();
        }
    }

    public readVelocity(): number[] {
        const { x, y, z } = this._state === Free ? this.mover.getVelocity() : this._keptVelocity;
        return [x, y, z, 0, 0, 0];
    }

    public writeVelocity(velocity: readonly number[] | null): void {
        this._keptVelocity.fromArray(velocity ?? [0, 0, 0]);
        if (this._state === Free) {
            this.mover.setVelocity(this._keptVelocity);
        }
    }

    private _afterMove(): void {
        forgetSurroundings(this.mover);
        bodyAdapterOf(this.body).place();
        this._remember();
    }

    private _remember(): void {
        this._lastPosition.copyFrom(this.mover.getPosition());
        this._lastNodePosition = worldPlaceOf(this._node);
    }
}
