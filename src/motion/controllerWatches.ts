// A file of its own, so that holds and links can ask for a watch without importing its class.
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { ControllerWatch } from "./controllerWatch.js";

/** The watch of each scene that has a `Continuity`. */
export const controllerWatches = new WeakMap<Scene, ControllerWatch>();

/** The helper nodes of the character controllers that the game has linked itself. */
export const linkedByGame = /* @__PURE__ */ new WeakSet<Node>();
