import type { Scene } from "@babylonjs/core/scene.js";

/** Counts loads, travels and new games, which no replay repeats. Each scene has the `total` as of its latest. */
export const loadCounts = { byScene: /* @__PURE__ */ new WeakMap<Scene, number>(), total: 0 };
