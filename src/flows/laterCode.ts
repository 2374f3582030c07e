// What only asynchronous calls need. Nothing imports this file but `later.ts`, so that it is a chunk of its own.
export { Slots } from "../slots/slots.js";
export { DirectLoad } from "../state/directLoad.js";
export { runTransitionAsync } from "./transition.js";
export { combine, upToDate } from "./upToDate.js";
