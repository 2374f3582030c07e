export { type IReplay, Match } from "./match.js";
export { type IMatchRelayOptions, MatchRelay } from "./matchRelay.js";
export type { IMatchOptions, ISpawner } from "./options.js";
export { PortableMath } from "./portableMath.js";
