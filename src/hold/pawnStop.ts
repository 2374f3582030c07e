import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Pawn } from "../common/types.js";
import { Ride } from "../motion/footing.js";
import type { IGroundQuery } from "../motion/ground.js";
import { stop } from "../motion/suspend.js";

/** Keeps a pawn still, but for the platform that carries it. */
export class PawnStop {
    public readonly ride: Ride;
    private _suspension?: IDisposable;
    private _isDisposed = false;

    public constructor(
        public readonly pawn: Pawn,
        public readonly mode: "pin" | "pause",
        query: IGroundQuery,
    ) {
        this.ride = new Ride(pawn, query);
    }

    /** Apart from the constructor, because it calls a mover's `stop`, which may end the hold. */
    public start(platform?: Node): void {
        this._suspension = stop(this.pawn, this.mode);
        if (this._isDisposed) {
            this.dispose();
        } else if (platform) {
            this.ride.board(platform);
        } else {
            this.ride.update();
        }
    }

    public dispose(): void {
        this._isDisposed = true;
        this._suspension?.dispose();
    }
}
