// Jest resolves, compiles and links some 900 ES modules anew for each test file. With this runtime a process turns the
// source and its libraries into functions once. Each test file calls them in its own sandbox, and so shares no state.
const { default: Runtime } = require("jest-runtime");
const { join } = require("node:path");
const { Script, SyntheticModule } = require("node:vm");

const source = join(__dirname, "../src/");
const libraries = /node_modules.(@babylonjs|@noble|cborg|fflate|valibot|fast-check|pure-rand)\b.+\.m?js$/;
const isCompiledOnce = (path) => path.startsWith(source) || libraries.test(path) || path.endsWith("noWorkerSource.ts");

/** The folders whose code pauses long work by the clock. */
const slicing = ["format/", "state/"].map((folder) => join(source, folder));
/** For that code each reading of the clock takes this many milliseconds, so it pauses at the same steps under any load. */
const ReadingMs = 1 / 32;

/** By path: a module's script, its source map, and the paths that its imports resolve to. */
const compiled = new Map();
/** By path: the scripts of libraries that are CommonJS already, such as Jest's own. */
const commonScripts = new Map();
/** The names that a module exports with `let`. */
const variables = new Set();

const toFunction = (code, filename, parameters) =>
    new Script(`(function (${parameters}) {\n${code}\n})`, { filename, lineOffset: -1 });

/** A copy of a finished module's exports, with values in place of the getters, which would slow every use. */
function withValues(exports) {
    const fields = Object.getOwnPropertyDescriptors(exports);
    for (const name of Object.keys(exports).filter((each) => !variables.has(each))) {
        try {
            fields[name] = exports[name] === undefined ? fields[name] : { value: exports[name], enumerable: true };
        } catch {
            // It comes from a module in an import cycle, which has not set it yet.
        }
    }
    return Object.defineProperties({}, fields);
}

/** Jest's `AsyncLocalStorage` tells concurrent tests apart, and slows every promise. No test here is concurrent. */
class SequentialStorage {
    #store;

    getStore() {
        return this.#store;
    }

    async run(store, work) {
        const outer = this.#store;
        this.#store = store;
        try {
            return await work();
        } finally {
            this.#store = outer;
        }
    }
}

module.exports = class extends Runtime {
    /** The files of `node_modules` that the configuration must have transformed. */
    static libraries = libraries.source;

    #exports = new Map();
    #readings = 0;

    constructor(...args) {
        super(...args);
        const loadByJest = this.esmLoader.loadEsmModule.bind(this.esmLoader);
        this.esmLoader.loadEsmModule = (path, suffix) =>
            isCompiledOnce(path) ? this.#asEsModule(path) : loadByJest(path, suffix);

        const compileByJest = this.executor.compile.bind(this.executor);
        this.executor.compile = (code, path) => {
            // Only Jest's own way of compiling lets a CommonJS module call `import()`.
            if (!commonScripts.has(path) && path.includes("node_modules") && !/\bimport\(|^#!/.test(code)) {
                commonScripts.set(path, toFunction(code, path, this.executor.injectedModuleParameters));
            }
            return commonScripts.get(path)?.runInContext(this.#context) ?? compileByJest(code, path);
        };
    }

    requireModule(from, name, ...rest) {
        return name === "node:async_hooks" && from.includes("jest-circus")
            ? { AsyncLocalStorage: SequentialStorage }
            : super.requireModule(from, name, ...rest);
    }

    async isolateModulesAsync(work) {
        const outer = this.#exports;
        this.#exports = new Map();
        await super.isolateModulesAsync(work).finally(() => (this.#exports = outer));
    }

    /**
     * Node holds a module's imports strongly until that very module is instantiated, which it does only for the root.
     * Each finished sandbox would stay in memory, and make every later garbage collection longer.
     */
    teardown() {
        for (const module of this.registries.getActiveEsmRegistry().values()) {
            const wrap = Object.getOwnPropertySymbols(module).find(({ description }) => description === "kWrap");
            void (module.status === "evaluated" && module[wrap]?.instantiate());
        }
        super.teardown();
    }

    /** What a test or its helper imports. */
    #asEsModule(path) {
        const registry = this.registries.getActiveEsmRegistry();
        if (!registry.has(path)) {
            const exports = this.#run(path);
            const names = Object.keys(exports);
            const fill = () => names.forEach((name) => module.setExport(name, exports[name]));
            const module = new SyntheticModule(names, fill, { context: this.#context, identifier: path });
            registry.set(path, module);
        }
        return registry.get(path);
    }

    get #context() {
        return this._environment.getVmContext();
    }

    #run(path) {
        if (!this.#exports.has(path)) {
            const { script, sourceMap, imports } = compiled.get(path) ?? this.#compile(path);
            const require = (name) => {
                imports[name] ??= this._resolution.isCoreModule(name) ? name : this._resolution.resolveEsm(path, name);
                return isCompiledOnce(imports[name])
                    ? this.#run(imports[name])
                    : this.requireModuleOrMock(path, imports[name]);
            };
            const exports = {};
            this.#exports.set(path, exports);
            this.getSourceMaps().set(path, sourceMap);
            script.runInContext(this.#context)(exports, require, path, { now: () => ++this.#readings * ReadingMs });
            this.#exports.set(path, withValues(exports));
        }
        return this.#exports.get(path);
    }

    #compile(path) {
        const code = this.transformCache.transform(path, { supportsStaticESM: false });
        for (const [, name] of this.fileCache.readFile(path).matchAll(/^export let (\w+)/gm)) {
            variables.add(name);
        }
        const clock = slicing.some((folder) => path.startsWith(folder)) ? ["performance"] : [];
        const script = toFunction(code, path, ["exports", "require", "__filename", ...clock]);
        compiled.set(path, { script, sourceMap: this.getSourceMaps().get(path), imports: Object.create(null) });
        return compiled.get(path);
    }
};
