export type { IHoldable, IHoldRequest } from "./holdable.js";
export { HoldBehavior } from "./holdBehavior.js";
export type { IHoldOptions } from "./holdOptions.js";
