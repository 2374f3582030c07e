export type { IThumbnailHold } from "./thumbnailHold.js";
export type { IThumbnailOptions } from "./thumbnailOptions.js";
