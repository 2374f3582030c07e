import type { Node } from "@babylonjs/core/node.js";

/** Is told of each node that is held, or linked to a controller or a mover. Saves then stop trusting its own vectors. */
export const drivenWatch: { onDriven?(node: Node): void } = {};
