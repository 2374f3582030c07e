// Bundles the picture worker, which the package holds as text and as a file.
import { build } from "esbuild";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** upng-js requires pako, which is most of its size. The worker never calls that, since the platform deflates. */
const withoutPako = {
    name: "without-pako",
    setup(bundler) {
        bundler.onResolve({ filter: /^pako$/ }, () => ({ path: "unused", namespace: "empty" }));
        bundler.onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "" }));
    },
};

/** The worker as one classic script, and the files that went into it. */
export async function buildWorker() {
    const { outputFiles, metafile } = await build({
        entryPoints: [fileURLToPath(new URL("../src/pictures/worker.ts", import.meta.url))],
        bundle: true,
        minify: true,
        format: "iife",
        plugins: [withoutPako],
        metafile: true,
        write: false,
    });
    const files = Object.keys(metafile.inputs).filter((file) => !file.startsWith("empty:"));
    return { code: outputFiles[0].text, files: files.map((file) => resolve(file)) };
}
