import commonjs from "@rollup/plugin-commonjs";
import { nodeResolve } from "@rollup/plugin-node-resolve";
import { rmSync } from "node:fs";
import { basename, resolve } from "node:path";
import { dts } from "rollup-plugin-dts";
import { emitDeclarations } from "./.tools/declarations.mjs";
import { entryPoints, manifest } from "./.tools/manifest.mjs";
import {
    babylonGlobal,
    licencesAndWorker,
    minifyWithLicences,
    optionalHavokTypes,
    remembered,
    shortPrivateNames,
    typescript,
    virtualModule,
    workerSource,
} from "./.tools/rollupPlugins.mjs";

rmSync("dist", { recursive: true, force: true });

const input = Object.fromEntries(entryPoints.map(({ path }) => [path, `src/${path}.ts`]));

// Whatever users do not install is bundled: upng-js in the worker, and stdlib's functions in PortableMath.
const installed = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
const external = (id) => id.startsWith("node:") || installed.some((name) => `${id}/`.startsWith(`${name}/`));

const transforms = [typescript(), shortPrivateNames()].map(remembered);
const compile = () => [
    workerSource(),
    nodeResolve({ extensions: [".ts", ".js"] }),
    commonjs({ include: /node_modules/ }),
    ...transforms,
];

// A missing export or an unresolved import is only a warning to rollup.
const onLog = (level, log, handle) => handle(level === "warn" ? "error" : level, log);

// npm leaves out of a package every folder named node_modules.
const fileNameOf = ({ name }) => `${name.replaceAll("node_modules", "vendor")}.js`;

// Once a game uses a name that the main entry lists, esbuild puts into its first chunk every listed module that a later
// chunk uses. Rollup would list them all, so the entry keeps the `export *` lines that it has in the source.
const indexes = ["hold", "liveness", "motion", "plugin", "readiness", "storage"].map((folder) => `${folder}/index`);
const keepIndexes = {
    name: "keep-indexes",
    resolveId: (id, importer) =>
        importer === resolve(input.index) && indexes.some((path) => id === `./${path}.js`)
            ? { id, external: true }
            : null,
};

// A file for each module: the entry points share them, and a game's bundler drops those it does not use.
const modules = {
    input: {
        ...input,
        ...Object.fromEntries(["cli/bin", "withoutDownload", ...indexes].map((path) => [path, `src/${path}.ts`])),
    },
    external,
    onLog,
    plugins: [keepIndexes, ...compile(), licencesAndWorker()],
    output: {
        dir: "dist",
        preserveModules: true,
        preserveModulesRoot: "src",
        entryFileNames: fileNameOf,
        sourcemap: true,
    },
};

const typesFolder = emitDeclarations();
const declarations = {
    input: Object.fromEntries(entryPoints.map(({ path }) => [path, `${typesFolder}/${path}.d.ts`])),
    external,
    onLog,
    plugins: [dts(), optionalHavokTypes()],
    output: {
        dir: "dist",
        chunkFileNames: ({ name }) => `types/${basename(name, ".d")}.d.ts`,
        minifyInternalExports: false,
    },
};

const browserEntries = entryPoints
    .filter(({ path }) => !["node/index", "s3/index", "devtools/index"].includes(path))
    .map(
        ({ path }) =>
            `export * from ${JSON.stringify(resolve(path === "index" ? "src/withoutDownload.ts" : input[path]))};`,
    );

const script = {
    input: "virtual:script",
    onLog,
    plugins: [
        virtualModule("virtual:script", () => browserEntries.join("\n")),
        babylonGlobal(),
        ...compile(),
        minifyWithLicences(),
    ],
    output: {
        file: manifest.unpkg,
        format: "umd",
        name: "BabylonContinuity",
        globals: { babylonjs: "BABYLON" },
        interop: "esModule",
        inlineDynamicImports: true,
        sourcemap: true,
    },
};

export default [modules, declarations, script];
