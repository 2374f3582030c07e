import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";

/** Runs some code, and adds each `Vector3` that it makes. The constructor's first write finds a setter meanwhile. */
export function withNewVectors<T>(made: Set<unknown>, run: () => T): T {
    const set = function (this: Vector3, value: boolean): void {
        made.add(
            Object.defineProperty(this, "_isDirty", { value, writable: true, enumerable: true, configurable: true }),
        );
    };
    Object.defineProperty(Vector3.prototype, "_isDirty", { set, configurable: true });
    try {
        return run();
    } finally {
        Reflect.deleteProperty(Vector3.prototype, "_isDirty");
    }
}
