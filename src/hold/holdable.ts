import type { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";

/** What one hold is for. */
export interface IHoldRequest {
    /** Holds stack by reason, default "game". */
    reason?: string;
    /** Default true: the hold ends by itself once the ground has loaded. False: it lasts until `release`. */
    untilGround?: boolean;
}

/**
 * What a `Player` and a `HoldBehavior` have in common.
 *
 * While a pawn is held, the Havok bodies on it and its descendants, and dynamic ones joined to those, are static and go
 * along with a teleport. A new motion type waits for the release, and a part that is taken off moves again. A camera's
 * inputs, gravity and inertia only turn it. An `ArcRotateCamera` is where its target is, and still orbits and zooms; if
 * it follows a mesh, hold the mesh. Writes to `position` and animations are undone before physics is stepped and before
 * the frame is drawn, but a "streaming" hold keeps a write that moves the pawn more than 3. The release gives back the
 * motion type, velocity and sleep, and drops the input that was gathered meanwhile.
 */
export interface IHoldable {
    /** Fires at the first hold, with its reason. */
    readonly onHeldObservable: Observable<{ reason: string }>;
    /**
     * Fires when the last hold ends; `timedOut` says that `maxHoldMs` ended it. It does not fire when the behavior,
     * player or scene goes.
     */
    readonly onReleasedObservable: Observable<{ timedOut: boolean }>;
    /** Whether there is any hold. */
    readonly isHeld: boolean;
    /** The reasons of the holds, oldest first. */
    readonly holdReasons: readonly string[];
    /** Holds the pawn. Returns false with no pawn, on a network client, and when the ground to wait for is there. */
    hold(options?: IHoldRequest): boolean;
    /** Ends the hold for a reason. With no reason, ends all holds. */
    release(reason?: string): void;
    /**
     * Moves the pawn to a world position at once, at rest, and holds it until its ground has loaded. Returns `isHeld`.
     * The reason is "teleport".
     */
    teleport(position: Vector3, rotation?: Quaternion): boolean;
}
