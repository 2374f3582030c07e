import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { guard } from "../common/notify.js";
import type { Pawn } from "../common/types.js";
import { Free, type IAdapter, type MotionState } from "./adapter.js";
import { worldPlaceOf } from "./kinds.js";

/** Movement that the library cannot see on the node, such as a crowd agent. */
export interface IMover {
    /** Called when the node must stand still. */
    stop(): void;
    /** Called once after each `stop`, unless the node is disposed first. */
    resume(): void;
    /** Called when a load or teleport has moved the node, with its world position plus the link's offset. */
    teleport?(position: Vector3): void;
}

/** The game's own mover. */
export class MoverAdapter implements IAdapter {
    /** Where the mover takes the node to be, while it is stopped. */
    private _stoppedAt?: Vector3;

    public constructor(
        private readonly _node: Pawn,
        public readonly mover: IMover,
        private readonly _offset: Vector3,
    ) {}

    public setState(state: MotionState): void {
        const stoppedAt = this._stoppedAt;
        if (state !== Free && !stoppedAt) {
            this._stoppedAt = worldPlaceOf(this._node);
            guard("A mover's stop", () => this.mover.stop());
        } else if (state === Free && stoppedAt && !this._node.isDisposed()) {
            this.place();
            this._stoppedAt = undefined;
            guard("A mover's resume", () => this.mover.resume());
        }
    }

    public place(): void {
        const position = worldPlaceOf(this._node);
        if (!this._stoppedAt?.equals(position)) {
            this._stoppedAt?.copyFrom(position);
            guard("A mover's teleport", () => this.mover.teleport?.(position.addInPlace(this._offset)));
        }
    }
}
