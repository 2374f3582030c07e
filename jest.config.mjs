import { availableParallelism } from "node:os";
import Runtime from "./.tools/jestRuntime.cjs";

const shared = {
    testEnvironment: "<rootDir>/.tools/jestEnvironment.mjs",
    // Jest's clean-up would strip the built-ins that the environment redefines.
    testEnvironmentOptions: { globalsCleanup: "off" },
    extensionsToTreatAsEsm: [".ts"],
    transform: {
        "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", parser: { syntax: "typescript" } } }],
        [Runtime.libraries]: ["@swc/jest", { jsc: { target: "es2022" }, inputSourceMap: false }],
    },
    transformIgnorePatterns: [],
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

// Long runs of random play or of injected faults lie beside the code that they test, and run with the slow suite.
const soaks = [
    "model/*",
    "cloud/twins",
    "liveness/{havokProperty,naive,shooter}",
    "net/{fuzz,property}",
    "readiness/model",
    "slots/faults",
].map((name) => `test/${name}.test.ts`);

// The script "jest" in package.json has V8 collect garbage seldom and on no other thread. It also turns off V8's
// compilation cache, which keeps the sandboxes of finished test files in memory. Those flags must exist in Node 20 and in
// Node 22, which runs the Colyseus suite.
export default {
    testTimeout: 120_000,
    maxWorkers: availableParallelism(),
    projects: [
        {
            ...shared,
            displayName: "unit",
            testMatch: ["<rootDir>/test/**/*.test.ts", ...soaks.map((path) => `!**/${path}`)],
            testPathIgnorePatterns: suites.map((name) => `<rootDir>/test/${name}/`),
        },
        ...suites.map((name) => ({
            ...shared,
            displayName: name,
            testMatch: [`test/${name}/**/*.test.ts`, ...(name === "slow" ? soaks : [])].map(
                (path) => `<rootDir>/${path}`,
            ),
            globalSetup: name === "package" ? "<rootDir>/test/package/setup.mjs" : undefined,
        })),
    ],
};
