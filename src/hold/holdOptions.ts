import { check, checkChoice, checkInteger, checkNumber } from "../common/checks.js";

/** How a pawn is held, and what counts as its ground. */
export interface IHoldOptions {
    /** "stopMovement" (the default) pins the pawn; "eventsOnly" leaves stopping it to the game. */
    method?: "stopMovement" | "eventsOnly";
    /** Whether the ray down is part of the ground test, default true. */
    groundRay?: boolean;
    /** How far below the pawn the ground may be, in scene units; default 100. */
    groundDistance?: number;
    /** What counts as ground: Havok's `collideWith` mask, or a mask of meshes' `collisionGroup`. Default all. */
    groundMask?: number;
    /** The longest wait for ground, in milliseconds of drawn frames. Default 15,000; 0 waits without a limit. */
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
