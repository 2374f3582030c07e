import { beforeAll, expect, test } from "@jest/globals";
import { existsSync, readdirSync } from "node:fs";
import { entryPoints, manifest, oldestVersionOf } from "../../.tools/manifest.mjs";
import { builtFiles, dist, importsFrom } from "./built.js";
import { createProject, installTimeout, packedFile } from "./project.js";

const oldestSdk = `@aws-sdk/client-s3@${oldestVersionOf("@aws-sdk/client-s3")}`;

let project;
beforeAll(() => {
    project = createProject(packedFile, "@babylonjs/core@9", "@babylonjs/gui@9", oldestSdk);
}, installTimeout);

test("publint has no warning", () => {
    expect(project.runTool("publint", "run", "--strict", packedFile)).not.toMatch(/Errors:|Warnings:/);
});

test("arethetypeswrong finds the types of each entry point right for ES modules, also under moduleResolution node", () => {
    const names = entryPoints.map(({ name }) => name.replace(manifest.name, "."));
    const output = project.runTool(
        "attw",
        packedFile,
        "--ignore-rules",
        "cjs-resolves-to-esm",
        "--entrypoints",
        ...names,
    );

    entryPoints.forEach(({ name }) => expect(output).toContain(`"${name}"`));
});

function effectsOfImporting(...names) {
    project.copyFixture("watchImport.js");
    const peers = new Set(
        ["@babylonjs/", "@aws-sdk/"].flatMap((scope) => importsFrom(project, scope)).map(({ path }) => path),
    );
    peers.delete("@babylonjs/inspector");
    return project.evaluate("watchImport.js", ...peers, "--", ...names);
}

test("importing every entry point sets no global, patches no class, starts nothing and touches no DOM", () => {
    // The Inspector, which the pane imports, needs a page.
    const names = entryPoints.map(({ name }) => name).filter((name) => !name.endsWith("/devtools"));
    expect(effectsOfImporting(...names)).toEqual([]);
});

test("the watch on imports sees each of those effects", () => {
    project.write(
        "rude.js",
        `import { Observable } from "@babylonjs/core/Misc/observable.js";
        globalThis.leak = Observable.prototype.add = typeof document;
        setTimeout(() => {});`,
    );

    expect(effectsOfImporting("./rude.js").join()).toMatch(/read document.*began Timeout.*leak.*prototype\.add/);
});

test("the entry points share their modules: the net entry accepts the main entry's game", () => {
    project.write(
        "shared.js",
        `import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
        import { Scene } from "@babylonjs/core/scene.js";
        import { Continuity, MemoryStore, ReadyCheck } from "babylon-continuity";
        import { CreateChannelPair, NetServer } from "babylon-continuity/net";
        const game = new Continuity(new Scene(new NullEngine()), { gameId: "shared", store: new MemoryStore() });
        const check = new ReadyCheck();
        const server = new NetServer({ game, checks: [check] });
        server.accept("guest", CreateChannelPair()[0]);
        console.log(JSON.stringify([game.players.get("guest").isLocal, check.participants]));
        server.dispose();
        game.dispose();`,
    );

    expect(project.evaluate("shared.js")).toEqual([false, ["guest"]]);
});

test("only the entry points can be imported", () => {
    project.write("deep.js", 'import "babylon-continuity/dist/plugin/link.js";');

    expect(existsSync(project.path(`${dist}/plugin/link.js`))).toBe(true);
    expect(() => project.run("node", "deep.js")).toThrow("ERR_PACKAGE_PATH_NOT_EXPORTED");
});

test("the package imports each of its dependencies", () => {
    const imported = importsFrom(project, "").map(({ path }) => path.match(/^(@[^/]+\/)?[^/]*/)[0]);

    expect(Object.keys(manifest.dependencies).filter((name) => !imported.includes(name))).toEqual([]);
});

test("no script makes code from text, which a content security policy would refuse", () => {
    const scripts = builtFiles(project, /\.js$/);

    expect(scripts.length).toBeGreaterThan(entryPoints.length);
    expect(scripts.filter((file) => /\bnew Function\(|\beval\(/.test(project.read(file)))).toEqual([]);
});

test("each source map holds its sources", () => {
    const maps = builtFiles(project, /\.map$/).map((file) => JSON.parse(project.read(file)));

    expect(maps.flatMap((map) => map.sourcesContent).join()).toContain("export class Continuity");
    expect(maps.filter((map) => map.sourcesContent.includes(null)).map(({ file }) => file)).toEqual([]);
});

test.each([
    ["LICENSES.txt", ["upng-js"]],
    ["worker.js", ["upng-js"]],
    ["babylon-continuity.min.js", ["pako", ...Object.keys(manifest.dependencies)]],
])("%s carries the licences of what is bundled", (file, libraries) => {
    const licences = project.read(`${dist}/${file}`).split("/*!\n").at(-1);
    const named = licences.match(/^\S+(?= \d+\.\d+\.\d+, )/gm);

    expect(named).toEqual(expect.arrayContaining([manifest.name, ...libraries]));
    expect(licences).toContain("Copyright (c) 2017 Photopea");
});

test("the package holds its build, its README and its licence, and nothing else", () => {
    expect(readdirSync(project.path(`${dist}/..`)).sort()).toEqual(["LICENSE", "README.md", "dist", "package.json"]);
});
