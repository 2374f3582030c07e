export { type ILinkMoverOptions, type IMover, LinkMover } from "./linkMover.js";
