export { type ILinkMoverOptions, LinkMover } from "./linkMover.js";
export type { IMover } from "./moverAdapter.js";
