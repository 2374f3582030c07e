import type { HavokPhysicsWithBindings } from "@babylonjs/havok";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";

/** Havok for `NullEngine`, whose own loader cannot fetch its wasm file in Node. */
export async function LoadHavokAsync(): Promise<HavokPhysicsWithBindings> {
    // Imported late, so that a server without physics needs no Havok to use this entry point.
    const { default: createHavok } = await import("@babylonjs/havok");
    // Early releases do not export the wasm file, but it always lies beside the script.
    const script = createRequire(import.meta.url).resolve("@babylonjs/havok");
    const file = await readFile(join(script, "../HavokPhysics.wasm"));
    return createHavok({ wasmBinary: new Uint8Array(file).buffer });
}
