export { IndexedDbStore } from "./indexedDbStore.js";
export { MemoryStore } from "./memoryStore.js";
