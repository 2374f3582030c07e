// Bundles straight from the source, for the playground, browser tests and benchmarks.
import { build } from "esbuild";
import { rename } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { buildWorker } from "./worker.mjs";

/** The repository's root folder, ending in a separator. */
export const root = fileURLToPath(new URL("..", import.meta.url));

/** The module whose default export is the worker's script as text. */
export const workerSourceId = "virtual:worker-source";

const inlineWorker = {
    name: "inline-worker",
    setup(bundler) {
        bundler.onResolve({ filter: new RegExp(`^${workerSourceId}$`) }, ({ path }) => ({ path, namespace: "worker" }));
        bundler.onLoad({ filter: /./, namespace: "worker" }, async () => ({
            contents: (await buildWorker()).code,
            loader: "text",
        }));
    },
};

/** esbuild options under which "babylon-continuity" means the source. */
export const sourceOptions = {
    bundle: true,
    format: "esm",
    target: "es2022",
    tsconfig: `${root}tsconfig.json`,
    plugins: [inlineWorker],
};

/** One ES module for a page, as text. */
export async function bundleForBrowser(entry, options = {}) {
    const { outputFiles } = await build({ ...sourceOptions, entryPoints: [entry], write: false, ...options });
    return outputFiles[0].text;
}

/** Writes a module that Node can run, and returns its path. */
export async function bundleForNode(entry) {
    const outfile = `${root}node_modules/.cache/continuity/${entry.replace(root, "").replace(/\W+/g, "-")}.mjs`;
    const options = { entryPoints: [entry], platform: "node", packages: "external", sourcemap: "inline" };
    // Another process, such as a second server of a cluster, may be reading the module.
    const unfinished = `${outfile}.${process.pid}.mjs`;
    await build({ ...sourceOptions, ...options, outfile: unfinished, external: [`${root}.tools/*`] });
    await rename(unfinished, outfile);
    return outfile;
}
