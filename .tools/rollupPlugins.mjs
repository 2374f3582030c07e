// The package's own steps in rollup.config.mjs.
import { transform } from "esbuild";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { workerSourceId } from "./bundle.mjs";
import { manifest } from "./manifest.mjs";
import { shortenPrivateNames } from "./privateNames.mjs";
import { buildWorker } from "./worker.mjs";

const target = "es2022";
const worker = await buildWorker();

/** Strips types. `npm run typecheck` checks them. */
export function typescript() {
    const options = { loader: "ts", target, sourcemap: true, tsconfigRaw: readFileSync("tsconfig.json", "utf8") };
    return {
        name: "typescript",
        transform: (code, id) => (id.endsWith(".ts") ? transform(code, { ...options, sourcefile: id }) : null),
    };
}

/** Shortens private names. It is a pass after `typescript`, since in that one esbuild misses parameter properties. */
export function shortPrivateNames() {
    const optionsOf = (id) => ({ target, sourcemap: true, ...shortenPrivateNames(readFileSync(id, "utf8")) });
    return {
        name: "short-private-names",
        transform: (code, id) => (id.endsWith(".ts") ? transform(code, optionsOf(id)) : null),
    };
}

/** A plugin that transforms each file once, however many builds use it. */
export function remembered({ name, transform }) {
    const results = new Map();
    return { name, transform: (code, id) => results.get(id) ?? results.set(id, transform(code, id)).get(id) };
}

/** A module that is in no file. */
export function virtualModule(id, load) {
    return {
        name: id,
        resolveId: (source) => (source === id ? `\0${id}` : null),
        load: (resolved) => (resolved === `\0${id}` ? load() : null),
    };
}

/** Supplies the picture worker's script as text. */
export function workerSource() {
    return virtualModule(workerSourceId, () => `export default ${JSON.stringify(worker.code)};`);
}

/** Lets a server that uses `FileStore` and has no Havok compile against the Node entry's declarations. */
export function optionalHavokTypes() {
    return {
        name: "optional-havok-types",
        renderChunk: (code) =>
            code.replace(/^import .* from '@babylonjs\/havok';$/m, "// @ts-ignore An optional peer.\n$&"),
    };
}

/** Takes Babylon from the `babylonjs` UMD package, which on a page is the `BABYLON` global. */
export function babylonGlobal() {
    // Looked up at each use, so that the GUI script may come later, or never.
    const code = `
        import * as babylon from "babylonjs";
        export default new Proxy({}, {
            get(_target, name) {
                if (!babylon.GUI) {
                    throw new Error("The screens of ${manifest.name} need BABYLON.GUI. Load babylon.gui.js first.");
                }
                return babylon.GUI[name];
            },
        });`;
    const guiId = "\0babylon-gui";
    return {
        name: "babylon-global",
        resolveId(source) {
            if (source === "babylonjs" || source.startsWith("@babylonjs/core")) {
                return { id: "babylonjs", external: true };
            }
            return source.startsWith("@babylonjs/gui") ? guiId : null;
        },
        load: (id) => (id === guiId ? { code, syntheticNamedExports: true } : null),
    };
}

/** The licence of this package, and of each library in the worker or among the modules `ids`. */
function licencesOf(ids) {
    const libraries = [...ids, ...worker.files].map(
        (id) => id.match(/^\0?(.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+)/)?.[1],
    );
    // Libraries that share a licence's text, as stdlib's many packages do, are listed above one copy of it.
    const titlesByText = new Map();
    for (const folder of [".", ...new Set(libraries.filter(Boolean).sort())]) {
        const read = (file) => readFileSync(join(folder, file), "utf8").trim();
        const { name, version, license } = JSON.parse(read("package.json"));
        const file = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
        if (!file) {
            throw new Error(`${name} is bundled, but has no licence file to ship with it.`);
        }
        titlesByText.set(read(file), [...(titlesByText.get(read(file)) ?? []), `${name} ${version}, ${license}`]);
    }
    return Array.from(titlesByText, ([text, titles]) => `${titles.join("\n")}\n\n${text}\n`).join(
        `\n${"-".repeat(80)}\n\n`,
    );
}

/** For a script that people copy out of the package alone. */
function withLicences(code, licences) {
    return `${code}/*!\n${licences.replaceAll("*/", "* /")}*/\n`;
}

/** Writes the bundled libraries' licences, and the worker for pages that forbid blob workers. */
export function licencesAndWorker() {
    return {
        name: "licences-and-worker",
        generateBundle() {
            this.emitFile({ type: "asset", fileName: "LICENSES.txt", source: licencesOf(this.getModuleIds()) });
            this.emitFile({ type: "asset", fileName: "worker.js", source: withLicences(worker.code, licencesOf([])) });
        },
    };
}

/** Minifies a script, and ends it with the licences of all that is in it. */
export function minifyWithLicences() {
    return {
        name: "minify-with-licences",
        async renderChunk(source, chunk) {
            const { code, map } = await transform(source, { target, minify: true, sourcemap: true });
            return { code: withLicences(code, licencesOf(chunk.moduleIds)), map };
        },
    };
}
