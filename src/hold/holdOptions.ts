import { check, checkChoice, checkInteger, checkNumber } from "../common/checks.js";

/** How a pawn is held, and what counts as its ground. */
export interface IHoldOptions {
    /**
     * "stopMovement" (the default) pins the pawn; "eventsOnly" leaves stopping it to the game. A game that stops the
     * pawn itself shows its loading screen on `onHeldObservable`, and calls `players.releaseAll()` if that screen takes
     * over the wait.
     */
    method?: "stopMovement" | "eventsOnly";
    /**
     * Whether the ray down is part of the ground test, default true. The ray starts 0.5 above the pawn's origin, and
     * passes through triggers, the pawn's own parts and joined bodies, and other held pawns. A pawn that was saved on a
     * crate or another pawn waits for the ground under that.
     *
     * With Havok, ground is a body, and also an enabled `checkCollisions` mesh for a pawn with no body that uses
     * Babylon's own collisions. Without physics it is such a mesh. Where the scene has neither, ground is not waited
     * for, unless a part of the pawn has `applyGravity`, `checkCollisions` or its own `ellipsoid`, or has called
     * `moveWithCollisions`; `validate()` reports "noPhysics" there if this option or `groundMask` is given. Nor is it
     * waited for with no gravity: Havok's, or `scene.gravity` for Babylon's own collisions.
     */
    groundRay?: boolean;
    /**
     * How far below the pawn the ground may be, in scene units; default 100. Once its cells have loaded, a pawn with no
     * ground below it is lifted onto a surface this far above, but never onto a character. That happens at once if the
     * surface is less than 0.5 above its origin, or has the name of the ground that it was saved on, even with other
     * ground below. It happens after a second if the surface has no underside, and at `maxHoldMs` if it has one, like a
     * roof under which a floor may still come.
     */
    groundDistance?: number;
    /**
     * What counts as ground: Havok's `collideWith` mask, or a mask of meshes' `collisionGroup`. Default all. 0 is the
     * issue "noGroundTypes".
     */
    groundMask?: number;
    /**
     * The longest wait for ground, in milliseconds of drawn frames. Default 15,000; 0 waits without a limit. The time
     * in which a player's map is built does not count.
     */
    maxHoldMs?: number;
}

/** Throws on a bad value, and returns the options with their defaults filled in. */
export function checkHoldOptions(options: IHoldOptions = {}): Required<IHoldOptions> {
    const {
        method = "stopMovement",
        groundRay = true,
        groundDistance = 100,
        groundMask = -1,
        maxHoldMs = 15_000,
    } = options;
    check(typeof groundRay === "boolean", "groundRay", "true or false", groundRay);
    return {
        method: checkChoice("method", method, ["stopMovement", "eventsOnly"]),
        groundRay,
        groundDistance: checkNumber("groundDistance", groundDistance),
        // Bit operators give signed numbers, and hexadecimal literals unsigned ones.
        groundMask: checkInteger("groundMask", groundMask, -(2 ** 31), 2 ** 32 - 1) | 0,
        maxHoldMs: checkNumber("maxHoldMs", maxHoldMs),
    };
}
