const shared = {
    testEnvironment: "node",
    extensionsToTreatAsEsm: [".ts"],
    transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", parser: { syntax: "typescript" } } }] },
    moduleNameMapper: {
        "^babylon-continuity$": "<rootDir>/src/index.ts",
        "^babylon-continuity/(\\w+)$": "<rootDir>/src/$1/index.ts",
        "^virtual:worker-source$": "<rootDir>/test/support/noWorkerSource.ts",
    },
    resolver: "<rootDir>/.tools/jestResolver.cjs",
};

// These suites need more than Node: browsers, Redis and MinIO, or the npm registry. Each has a script of its own.
const suites = ["browser", "cluster", "package"];

export default {
    testTimeout: 120_000,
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
