// What stores and loads saves, loads cells and restores objects. Only `later.ts` imports this file, so it is a chunk of its own.
export { SlotPictures } from "../pictures/slotPictures.js";
export { Slots } from "../slots/slots.js";
export { LaterParts } from "../world/laterParts.js";
export { Autosaves } from "./autosaves.js";
export { saveOfValues } from "./importValues.js";
export { openSave, planOf, planOfReadAsync, preparePlanAsync } from "./loadPlans.js";
export { startNewGamePlusAsync } from "./newGamePlus.js";
export { quitAsync } from "./quit.js";
export { layOver } from "./savedGame.js";
export { runTransitionAsync } from "./transition.js";
export { checkImport, combine } from "./upToDate.js";
