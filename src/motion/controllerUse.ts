// Nothing leads from a scene or a body to its character controller, so this wraps the methods of the class.
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";

/** Called with a controller and the name of its member, just before that is used. */
export type UseListener = (controller: PhysicsCharacterController, member: string) => void;

const listeners: UseListener[] = [];

/** Tells `listener` of each use of any character controller from now on. A listener is added only once. */
export function addUseListener(listener: UseListener): void {
    if (listeners.includes(listener) || listeners.push(listener) > 1) {
        return;
    }
    const { prototype } = PhysicsCharacterController;
    const accessors = ["getPosition", "setPosition", "getVelocity", "setVelocity", "shape", "setShapeOptions"];
    for (const name of [...accessors, "checkSupportToRef", "integrate", "moveWithCollisions", "dispose"]) {
        const property = Object.getOwnPropertyDescriptor(prototype, name);
        const part = property?.set ? "set" : "value";
        const method: ((...args: unknown[]) => unknown) | undefined = property?.[part];
        if (method) {
            Object.defineProperty(prototype, name, {
                ...property,
                [part](this: PhysicsCharacterController, ...args: unknown[]) {
                    listeners.forEach((each) => each(this, name));
                    return method.apply(this, args);
                },
            });
        }
    }
}
