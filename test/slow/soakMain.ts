// Run by soak.test.ts in a process of its own, whose heap holds nothing else.
import { createHavokScene } from "../../bench/havokScene.js";
import { soak } from "./soak.js";

console.log(JSON.stringify(await soak(await createHavokScene(), 1_000_000, 100)));
