// The private members that only the later chunk uses. The others are in `internals.ts`.
import type { Observer } from "@babylonjs/core/Misc/observable.js";
import type { PhysicsImpostor } from "@babylonjs/core/Physics/v1/physicsImpostor.js";
import type { PhysicsJoint } from "@babylonjs/core/Physics/v1/physicsJoint.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { need } from "./internals.js";

/** A material's uniform buffer, and its observer of the scene's image processing. test/world/content.test.ts checks them. */
export function materialPartsOf(asset: object): [IDisposable | undefined, Nullable<Observer<unknown>> | undefined] {
    const own = asset as { _uniformBuffer?: IDisposable; _imageProcessingObserver?: Nullable<Observer<unknown>> };
    return [own._uniformBuffer, own._imageProcessingObserver];
}

/** The impostor's own list of the joints that were added to it. */
export function impostorJointsOf(impostor: PhysicsImpostor): { otherImpostor: PhysicsImpostor; joint: PhysicsJoint }[] {
    return need<{ _joints: [] }>(impostor, "_joints")._joints;
}
