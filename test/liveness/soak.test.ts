import { expect, test } from "@jest/globals";
import { createScene } from "../support/scene.js";
import { soak } from "./soak.js";

// bench/livenessSoak.bench.ts gives every one of the million a node and a body.
test("after 1,000,000 spawns and despawns, memory is flat and the scene holds no leftover node or body", async () => {
    const { growth, ...counts } = await soak(createScene(), 1_000_000, 100);
    expect(counts).toEqual({ created: 1_000_000, destroyed: 1_000_000, nodes: 10_000, leftOver: 0 });
    // A leak of one pointer for each subject would be 6.4 MB.
    expect(growth).toBeLessThan(2_000_000);
}, 300_000);
