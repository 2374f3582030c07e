// A million nodes, each with a Havok body, spawn and despawn.
import { soak } from "../test/slow/soak.js";
import { report } from "./figures.js";
import { createHavokScene } from "./havokScene.js";

const { nodes, growth, leftOver } = await soak(await createHavokScene(), 1_000_000, 1);
report(`growth of memory over ${nodes.toLocaleString("en")} spawns and despawns, MB`, growth / 1e6, { atMost: 2 });
report("subjects, nodes and bodies left over", leftOver, { atMost: 0 });
