import { availableParallelism } from "node:os";

const shared = {
    testEnvironment: "<rootDir>/.tools/jestEnvironment.mjs",
    // Jest's clean-up would strip the built-ins that the environment redefines.
    testEnvironmentOptions: { globalsCleanup: "off" },
    extensionsToTreatAsEsm: [".ts"],
    transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", parser: { syntax: "typescript" } } }] },
    moduleNameMapper: {
        "^babylon-continuity$": "<rootDir>/src/withoutDownload.ts",
        "^babylon-continuity/(\\w+)$": "<rootDir>/src/$1/index.ts",
        "^virtual:worker-source$": "<rootDir>/test/support/noWorkerSource.ts",
    },
    resolver: "<rootDir>/.tools/jestResolver.cjs",
    runtime: "<rootDir>/.tools/jestRuntime.cjs",
};

// These suites take long, or need more than Node: browsers, Redis and MinIO, or the npm registry. Each has a script.
const suites = ["slow", "browser", "cluster", "colyseus", "inspector", "package"];

// The script "jest" in package.json tunes V8 for modules that each live for one test file: it collects garbage seldom
// and on no other thread. Those flags must exist in Node 20 and in Node 22, which runs the Colyseus suite.
export default {
    testTimeout: 120_000,
    maxWorkers: availableParallelism(),
    // Node never frees the ES modules of a test file, so workers are restarted.
    workerIdleMemoryLimit: "1.5GB",
    // Freeing such a heap, and the timers of one second that Colyseus leaves, take longer than the default of 500 ms.
    workerGracefulExitTimeout: 20_000,
    projects: [
        {
            ...shared,
            displayName: "unit",
            testMatch: ["<rootDir>/test/**/*.test.ts"],
            testPathIgnorePatterns: suites.map((name) => `<rootDir>/test/${name}/`),
        },
        ...suites.map((name) => ({
            ...shared,
            displayName: name,
            testMatch: [`<rootDir>/test/${name}/**/*.test.ts`],
            globalSetup: name === "package" ? "<rootDir>/test/package/setup.mjs" : undefined,
        })),
    ],
};
