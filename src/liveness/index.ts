export { HavokHistory } from "./havokHistory.js";
export { LivenessBehavior } from "./livenessBehavior.js";
export { type ILivenessTrackerOptions, LivenessTracker } from "./livenessTracker.js";
export type { ILivenessCallbacks, ILivenessOptions, IPredictSpawnOptions } from "./options.js";
export { type IRollbackLoopOptions, RollbackLoop } from "./rollbackLoop.js";
export type { IDesync } from "./syncTest.js";
export type { ITrackedState } from "./track.js";
