export { DiffSaves, type IDifference } from "./diffSaves.js";
export { FindUnsavedAsync, type IFindUnsavedOptions } from "./findUnsaved.js";
export type { PlainObject, PlainValue } from "./plainValue.js";
export { type IRecordView, type ISaveInfoView, type ISaveView, type ISectionView, ReadSaveAsync } from "./readSave.js";
export { ViewGame } from "./viewGame.js";
