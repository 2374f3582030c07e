// The main entry for Node and for the script tag's file, where a chunk that comes later would save nothing.
import { later } from "./flows/later.js";
import * as code from "./flows/laterCode.js";

later.provide(code);

export * from "./index.js";
