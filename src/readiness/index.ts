export type { IParticipantSource, IReadyChangedEvent, IReadyCheckOptions } from "./options.js";
export { ReadinessBehavior } from "./readinessBehavior.js";
export { ReadyCheck } from "./readyCheck.js";
