// Jest's Node environment, without four costs that would take most of the suite's time.
import { TestEnvironment } from "jest-environment-node";
import { AsyncLocalStorage } from "node:async_hooks";
import vm, { runInContext, runInNewContext } from "node:vm";

// Fake timers replace Date and Intl, Jest replaces console, and strict code cannot declare eval.
const replaceable = ["Date", "Intl", "console", "eval"];

/** Math, Object, Float32Array and the like. */
const builtIns = Object.entries(runInNewContext("Object.getOwnPropertyDescriptors(globalThis)"))
    .filter(([name, { configurable }]) => configurable && !replaceable.includes(name))
    .map(([name]) => name);

// Jest compiles Babylon's modules anew for each test file. With V8's code cache only a process's first file pays.
const codeCache = new Map();
vm.SourceTextModule = class extends vm.SourceTextModule {
    constructor(source, options) {
        const cached = codeCache.get(options.identifier);
        const cachedData = cached?.source === source ? cached.data : undefined;
        super(source, { ...options, cachedData });
        // Node 20 loses the loader of `import()` in a module that comes from the cache.
        if (!cachedData && !source.includes("import(")) {
            codeCache.set(options.identifier, { source, data: this.createCachedData() });
        }
    }
};

// Jest leaves each test file's AsyncLocalStorage enabled, and Node visits them all for every later promise.
const storages = new Set();
const { run } = AsyncLocalStorage.prototype;
AsyncLocalStorage.prototype.run = function (...args) {
    storages.add(this);
    return run.apply(this, args);
};

/**
 * In Jest's sandbox each read of a global goes through a native interceptor and a proxy, which makes code that uses
 * `Math` in a loop many times slower. A top-level constant of the same name is found first, and costs nothing.
 */
export default class extends TestEnvironment {
    async setup() {
        await super.setup();
        // Each `expect` records the stack several times, 100 frames deep by Jest's default.
        this.global.Error.stackTraceLimit = 12;
        runInContext(`const { ${builtIns} } = this;`, this.context);
        // The constants would hide a replacement, so a test that assigns one gets an error.
        builtIns.forEach((name) =>
            Object.defineProperty(this.global, name, { value: this.global[name], writable: false }),
        );
    }

    async teardown() {
        storages.forEach((storage) => storage.disable());
        storages.clear();
        await super.teardown();
    }
}
