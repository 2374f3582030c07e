import type { Life } from "./life.js";

/** What a `HavokHistory` needs to hear from every tracker. The trackers do not import it, so it can be left out of a bundle. */
export interface IPhysicsHooks {
    /** `predictSpawn` is about to call `create`. */
    onCreateStart(): void;
    /** `create` has returned the subject, or thrown. */
    onCreateEnd(subject: object | undefined): void;
    /** A step has spawned the subject, for the first time or in a replay. */
    onClaim(life: Life): void;
    /** A `LivenessBehavior` is about to take its node out of the world or put it back, or has just been attached. */
    onSuspendStart(life: Life | undefined, isRemoved: boolean): void;
    onSuspendEnd(): void;
    /** A tracker has been rewound. */
    onRewind(): void;
}

/** One for each `HavokHistory` that is not disposed. */
export const physicsHooks = /* @__PURE__ */ new Set<IPhysicsHooks>();
