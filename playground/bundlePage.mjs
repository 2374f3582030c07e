// Bundles the island's page. Babylon's Inspector is a large install of its own, and goes into chunks that load on demand.
import { build } from "esbuild";
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { root, sourceOptions } from "../.tools/bundle.mjs";

const inspectorHome = `${root}.tools/inspector`;

/** The Inspector would load these on demand. They are most of its size, and the island has nothing for them to edit. */
const editors = ["@babylonjs/node-*", "@babylonjs/gui-editor"];

/** The page and the Inspector must share one Babylon and one React. */
const oneCopyEach = {
    name: "one-copy-each",
    setup(bundler) {
        const resolveIn = (filter, resolveDir) =>
            bundler.onResolve({ filter }, ({ path, kind, importer }) => {
                const isElsewhere = importer && importer.startsWith(inspectorHome) !== (resolveDir === inspectorHome);
                return isElsewhere ? bundler.resolve(path, { kind, resolveDir }) : undefined;
            });
        resolveIn(/^@babylonjs\/(core|gui|loaders)(\/|$)/, root);
        resolveIn(/^(react|@babylonjs\/inspector)$/, inspectorHome);
    },
};

/** The page's scripts, by their paths. Without the Inspector, its module is not among them. */
export async function bundlePage() {
    const options = existsSync(`${inspectorHome}/node_modules/.package-lock.json`)
        ? { splitting: true, external: editors, plugins: [...sourceOptions.plugins, oneCopyEach] }
        : { external: ["./page/inspector.js"] };
    const { outputFiles } = await build({
        ...sourceOptions,
        ...options,
        entryPoints: [`${root}playground/main.ts`],
        outdir: root,
        chunkNames: "chunks/[hash]",
        write: false,
    });
    return new Map(outputFiles.map(({ path, text }) => [`/${relative(root, path).replaceAll("\\", "/")}`, text]));
}
