// Bundles the picture worker. Its text is part of every game's download, so it holds only what an encoder needs.
import { build } from "esbuild";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { rewrite } from "./rewrite.mjs";

// upng-js hangs its functions on one object, from which no bundler drops any, and it brings the whole of pako.
const trimUpng = {
    name: "trim-upng",
    setup(bundler) {
        bundler.onLoad({ filter: /UPNG\.js$/ }, ({ path }) => {
            let code = readFileSync(path, "utf8");
            code = rewrite(code, /^UPNG\.toRGBA8 = [^]*?(?=^UPNG\.decode\._paeth = )/m, "UPNG.decode = {};\n");
            code = rewrite(code, /^UPNG\.quantize = [^]*?(?=^UPNG\.encode\.alphaMul = )/m, "");
            code = rewrite(code, /^if \(typeof module == .*\s+if \(typeof require == .*/m, "pako = { deflate };");
            code = rewrite(code, /^var UPNG = \{\};/m, "");
            return {
                contents: `import { zlibSync as deflate } from "fflate"; const UPNG = {}; ${code}\nexport default UPNG;`,
            };
        });
    },
};

/** The worker as one classic script, and the files that went into it. */
export async function buildWorker() {
    const { outputFiles, metafile } = await build({
        entryPoints: [fileURLToPath(new URL("../src/pictures/worker.ts", import.meta.url))],
        bundle: true,
        minify: true,
        format: "iife",
        plugins: [trimUpng],
        metafile: true,
        write: false,
    });
    return { code: outputFiles[0].text, files: Object.keys(metafile.inputs).map((file) => resolve(file)) };
}
