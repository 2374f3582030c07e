export { CreateSeal, type ISealOptions } from "./createSeal.js";
