import type { HavokPhysicsWithBindings } from "@babylonjs/havok";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";

/** Havok for `NullEngine`, whose own loader cannot fetch its wasm file in Node. */
export async function LoadHavokAsync(): Promise<HavokPhysicsWithBindings> {
    // Imported late, so that a server without physics needs no Havok to use this entry point.
    const { default: createHavok } = await import("@babylonjs/havok");
    const file = await readFile(createRequire(import.meta.url).resolve("@babylonjs/havok/lib/esm/HavokPhysics.wasm"));
    return createHavok({ wasmBinary: new Uint8Array(file).buffer });
}
