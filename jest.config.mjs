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
};

// These suites take long, or need more than Node: browsers, Redis and MinIO, or the npm registry. Each has a script.
const suites = ["slow", "browser", "cluster", "colyseus", "inspector", "package"];

export default {
    testTimeout: 120_000,
    // One more worker than cores, since tests also wait for timers and sockets.
    maxWorkers: availableParallelism() + 1,
    // Node never frees the ES modules of a test file, so workers are restarted.
    workerIdleMemoryLimit: "1.5GB",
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
