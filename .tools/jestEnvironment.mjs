// Jest's Node environment, without costs that would take much of the suite's time.
import { TestEnvironment } from "jest-environment-node";
import { setFlagsFromString } from "node:v8";
import { runInContext, runInNewContext } from "node:vm";

// Fake timers replace Date and Intl, Jest replaces console, and strict code cannot declare eval.
const replaceable = ["Date", "Intl", "console", "eval"];

/** Math, Object, Float32Array and the like. */
const builtIns = Object.entries(runInNewContext("Object.getOwnPropertyDescriptors(globalThis)"))
    .filter(([name, { configurable }]) => configurable && !replaceable.includes(name))
    .map(([name]) => name);

// Optimized code ends with its test file, so V8 is to optimize only what runs for long. Node 22 lacks this flag.
if (process.versions.node.startsWith("20.")) {
    setFlagsFromString("--interrupt-budget=300000");
}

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
}
