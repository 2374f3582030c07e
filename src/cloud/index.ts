export { HttpStore, type IHttpStoreOptions } from "./httpStore.js";
export { CreateSaveHandler, type ISaveHandlerOptions } from "./saveHandler.js";
export { type ISyncedStoreOptions, SyncedStore } from "./syncedStore.js";
export type { SyncStatus } from "./syncLoop.js";
