import atan2 from "@stdlib/math-base-special-atan2";
import cos from "@stdlib/math-base-special-cos";
import exp from "@stdlib/math-base-special-exp";
import pow from "@stdlib/math-base-special-pow";
import sin from "@stdlib/math-base-special-sin";

/** The same bits in every JavaScript engine, unlike `Math`'s. Use it for all that a match's `step` computes. */
export const PortableMath: Pick<Math, "sin" | "cos" | "atan2" | "pow" | "exp"> = { sin, cos, atan2, pow, exp };
