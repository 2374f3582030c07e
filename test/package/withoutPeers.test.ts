import { beforeAll, describe, expect, test } from "@jest/globals";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { entryPoints } from "../../.tools/manifest.mjs";
import { babylonVersions, codeBlock, createProject, installTimeout, packedFile, stripTypes } from "./project.js";

const names = entryPoints.map(({ name }) => name).filter((name) => !/\/(gui|s3|devtools)$/.test(name));

const misuse = `
    import type { Continuity } from "babylon-continuity";
    // @ts-expect-error An internal type is not exported.
    import type { IGameLink } from "babylon-continuity";
    declare const game: Continuity;
    // @ts-expect-error A slot's name is text.
    const result = await game.saves.saveAsync(1);
    // @ts-expect-error Only a success has the slot's info.
    result.info;
`;

describe.each(babylonVersions)("with Babylon %s and no optional peer", (version) => {
    let project;
    beforeAll(() => {
        project = createProject(packedFile, `@babylonjs/core@${version}`);
    }, installTimeout);

    test("no optional peer is installed along with the package", () => {
        expect(readdirSync(project.path("node_modules/@babylonjs"))).toEqual(["core"]);
        expect(readdirSync(project.path("node_modules"))).not.toContain("@aws-sdk");
    });

    test("every entry point but the screens and S3 loads, and the manual's Node example saves to disk", () => {
        const imports = names.map((name) => `import "${name}";`).join("");
        project.write("server.js", imports + stripTypes(codeBlock("docs/unbundled.md", "ts")));

        expect(project.run("node", "server.js")).toContain("Save: success");
        expect(readdirSync(project.path("saves"))).not.toEqual([]);
    });

    test("the command lists and shows a save, and fails with one line for a damaged file", () => {
        const command = (...args) => project.run("npx", "--no-install", "babylon-continuity", ...args);
        const folder = resolve("test/fixtures/format-1-folder");
        project.write("damaged.save", "no save");

        expect(command("--help")).toContain("diff A B");
        const { file } = JSON.parse(command("list", folder, "--json")).find(({ slot }) => slot === "Slot 1");
        expect(command("show", file)).toContain('location: "Harbour"');
        expect(() => command("show", "damaged.save")).toThrow(/failed: 1\ndamaged.save: The save is damaged: .*\n$/);
    });

    test.each([
        ["bundler", "preserve"],
        ["nodenext", "nodenext"],
    ])("the declarations pass a strict tsc under %s resolution", (moduleResolution, module) => {
        const compilerOptions = { strict: true, noEmit: true, target: "es2022", types: [], module, moduleResolution };
        project.copyFixture("typeErrors.js");
        project.write("example.ts", codeBlock("README.md", "ts"));
        project.write("entries.ts", names.map((name, index) => `export * as entry${index} from "${name}";`).join("\n"));
        project.write("misuse.ts", misuse);

        const found = project.evaluate(
            "typeErrors.js",
            resolve("node_modules/typescript"),
            JSON.stringify({ compilerOptions }),
        );

        expect(found).toEqual({ checked: 3, errors: [] });
    });
});
