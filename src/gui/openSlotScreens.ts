import type { Continuity } from "../plugin/continuity.js";

/** How many of a game's slot screens are open. It is a file of its own so that an overlay can ask without importing them. */
export const openSlotScreens = /* @__PURE__ */ new WeakMap<Continuity, number>();
