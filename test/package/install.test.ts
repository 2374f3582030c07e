import { expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import {
    babylonVersions,
    codeBlock,
    createProject,
    expectSavedAndLoaded,
    gitUrl,
    installTimeout,
    packedFile,
    stripTypes,
} from "./project.js";

// A git install also installs the build tools, for which npm would ask the registry again about each cached package.
test.each([
    ...babylonVersions.map((version) => ["a git URL", version, [gitUrl, "--prefer-offline"]]),
    ...babylonVersions.map((version) => ["a packed file", version, [packedFile]]),
])(
    "installed from %s beside Babylon %s, the README's example saves and loads",
    (_title, version, source) => {
        const project = createProject(...source, `@babylonjs/core@${version}`, "@babylonjs/havok");
        // Node has no default store. inNode.js makes this one.
        project.write("example.js", stripTypes(codeBlock("README.md", "ts")).replace("gameId:", "store, gameId:"));
        project.copyFixture("playReadme.js");
        project.copyFixture("inNode.js");

        expectSavedAndLoaded(project.evaluate("inNode.js"));
    },
    installTimeout,
);

test(
    "the manual's Jest recipe passes in a new project",
    () => {
        const project = createProject(packedFile, "@babylonjs/core@9");
        project.write("jest.config.js", codeBlock("docs/testing.md", "js"));
        project.write("game.test.ts", codeBlock("docs/testing.md", "ts"));

        expect(project.run("sh", "-ec", codeBlock("docs/testing.md", "sh"))).toMatch(/Tests:.*1 passed.*1 total/);
    },
    installTimeout,
);

test("the lock file names no download address, so it installs from any registry", () => {
    const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));

    expect(Object.keys(packages).filter((name) => packages[name].resolved)).toEqual([]);
});
