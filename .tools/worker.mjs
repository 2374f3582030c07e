// Bundles the picture worker, which the package holds as text and as a file.
import { build } from "esbuild";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** The worker as one classic script, and the files that went into it. */
export async function buildWorker() {
    const { outputFiles, metafile } = await build({
        entryPoints: [fileURLToPath(new URL("../src/pictures/worker.ts", import.meta.url))],
        bundle: true,
        minify: true,
        format: "iife",
        metafile: true,
        write: false,
    });
    return { code: outputFiles[0].text, files: Object.keys(metafile.inputs).map((file) => resolve(file)) };
}
