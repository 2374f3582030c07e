import { expect, test } from "@jest/globals";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";

// ESLint loads its settings as an ES module, which it does best outside Jest's sandbox.
const linter = `
    import { ESLint } from "eslint";
    const eslint = new ESLint();
    const refusals = [];
    for (const [filePath, code] of JSON.parse(process.argv[1])) {
        const [{ messages }] = await eslint.lintText(code, { filePath });
        refusals.push(messages.some(({ ruleId }) => ruleId?.startsWith("no-restricted-")));
    }
    console.log(JSON.stringify(refusals));`;

/** Those of the [file, code] pairs whose import the linter refuses. */
function refusedOf(cases) {
    const { stdout } = spawnSync(process.execPath, ["--input-type=module", "--eval", linter, JSON.stringify(cases)]);
    const refusals = JSON.parse(stdout.toString());
    return cases.filter((_case, index) => refusals[index]);
}

test("the linter lets a folder import from itself and from the rows above its own", () => {
    const cases = [
        ["src/hold/a.ts", 'import "./b.js";'],
        ["src/hold/a.ts", 'import "../motion/b.js";'],
        ["src/gui/a.ts", 'import "../common/b.js";'],
        ["src/hold/a.ts", 'import "@babylonjs/core/scene.js";'],
    ];

    expect(refusedOf(cases)).toEqual([]);
});

test("the linter refuses an import from a later row or from the same row, however it is written", () => {
    const cases = [
        ["src/hold/a.ts", 'import "../world/b.js";'],
        ["src/hold/a.ts", 'import "../liveness/b.js";'],
        ["src/gui/a.ts", 'import "../net/b.js";'],
        ["src/hold/a.ts", 'import type { B } from "../world/b.js";'],
        ["src/hold/a.ts", 'export * from "../world/b.js";'],
        ["src/hold/a.ts", 'await import("../world/b.js");'],
        ["src/hold/a.ts", 'export type B = import("../world/b.js").B;'],
        ["src/hold/a.ts", 'import "./../world/b.js";'],
        ["src/hold/a.ts", 'import "../common/../world/b.js";'],
        ["src/hold/a.ts", 'import "../index.js";'],
        ["src/hold/a.ts", 'import "babylon-continuity";'],
    ];

    expect(refusedOf(cases)).toEqual(cases);
});

test("the linter refuses Babylon's index and its .pure modules", () => {
    const cases = [
        ["src/hold/a.ts", 'import "@babylonjs/core";'],
        ["src/hold/a.ts", 'import "@babylonjs/core/scene.pure.js";'],
    ];

    expect(refusedOf(cases)).toEqual(cases);
});

test("the rule covers every folder of the source", () => {
    const cases = readdirSync("src", { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => [`src/${name}/a.ts`, 'import "../index.js";']);

    expect(refusedOf(cases)).toEqual(cases);
});
