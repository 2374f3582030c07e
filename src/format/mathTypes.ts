import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Quaternion, Vector2, Vector3, Vector4 } from "@babylonjs/core/Maths/math.vector.js";

/** Babylon's types, by the count of a `Math` marker, each with its number of components. */
export const MathTypes = [
    [Vector2, 2],
    [Vector3, 3],
    [Vector4, 4],
    [Quaternion, 4],
    [Color3, 3],
    [Color4, 4],
    [Matrix, 16],
] as const;
