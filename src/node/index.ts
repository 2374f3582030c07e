export { FileStore } from "./fileStore.js";
export { LoadHavokAsync } from "./loadHavok.js";
