import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { build } from "esbuild";
import { readFileSync } from "node:fs";
import { serve } from "../../.tools/chromium.mjs";
import { entryPoints } from "../../.tools/manifest.mjs";
import { dist, importsFrom } from "./built.js";
import { expectReadmeWorksAt, patient, visit } from "./page.js";
import { babylonVersions, codeBlock, createProject, installTimeout, packedFile, stripTypes } from "./project.js";

const babylon = "node_modules/babylonjs/babylon.js";
const gui = "node_modules/babylonjs-gui/babylon.gui.js";
const havok = "node_modules/@babylonjs/havok/lib/umd/HavokPhysics_umd.js";
const wasm = "node_modules/@babylonjs/havok/lib/umd/HavokPhysics.wasm";
const continuity = `${dist}/babylon-continuity.min.js`;
const worker = `${dist}/worker.js`;

const pageOf = (...scripts) =>
    `<!doctype html><body>${scripts.map((src) => `<script src="${src}"></script>`).join("")}`;

/** The README's example and its game as a classic script, with each import turned into the global that stands for it. */
async function readmeAsScript(project) {
    project.write("example.js", stripTypes(patient(codeBlock("README.md", "ts"))));
    project.copyFixture("playReadme.js");
    project.copyFixture("inBrowser.js");
    const globals = { "@babylonjs/havok": "HavokPhysics", "babylon-continuity": "BabylonContinuity" };
    const setup = (bundler) => {
        bundler.onResolve({ filter: /^@?babylon/ }, ({ path }) => ({ path, namespace: "global" }));
        bundler.onLoad({ filter: /./, namespace: "global" }, ({ path }) => ({
            contents: `module.exports = ${globals[path] ?? "BABYLON"};`,
        }));
    };
    const options = { bundle: true, write: false, format: "esm", plugins: [{ name: "globals", setup }] } as const;
    return (await build({ ...options, entryPoints: [project.path("inBrowser.js")] })).outputFiles[0].text;
}

describe.each(babylonVersions)("on a plain page with babylon.js %s", (version) => {
    let project;
    let server;
    beforeAll(async () => {
        const packages = ["babylonjs", "babylonjs-gui", "@babylonjs/core", "@babylonjs/gui"];
        project = createProject(packedFile, "@babylonjs/havok", ...packages.map((name) => `${name}@${version}`));
        const files = [babylon, gui, havok, wasm, continuity, worker];
        const manual = codeBlock("docs/unbundled.md", "html");
        const policy = `<meta http-equiv="content-security-policy" content="worker-src 'self'">`;
        server = await serve({
            ...Object.fromEntries(files.map((file) => [`/${file}`, readFileSync(project.path(file))])),
            "/readme.js": await readmeAsScript(project),
            "/readme": `${pageOf(babylon, havok, continuity)}<script type="module" src="readme.js"></script>`,
            "/manual": patient(manual),
            "/noBlobWorkers": patient(manual, `workerUrl: "${worker}"`).replace("<canvas", `${policy}<canvas`),
            "/empty": pageOf(babylon, continuity),
        });
    }, installTimeout);
    afterAll(() => server.close());

    async function saveOn(path) {
        const { page, seen } = await visit(server.url + path);
        const slots = await page.evaluate(async () => {
            const { BABYLON, BabylonContinuity } = globalThis as any;
            const scene = BABYLON.EngineStore.LastCreatedScene;
            let game;
            while (!(game = BabylonContinuity.Continuity.Get(scene))?.saves.currentSlot) {
                await new Promise(requestAnimationFrame);
            }
            return (await game.saves.listAsync()).slots;
        });
        expect(slots).toMatchObject([{ slot: "Slot 1", hasThumbnail: true }]);
        expect(seen.log).toContain("Save: success");
        expect(seen.errors).toEqual([]);
        return seen;
    }

    test("the README's example saves with a thumbnail and loads, without the GUI script", async () => {
        await expectReadmeWorksAt(`${server.url}readme`);
    });

    test("the manual's page saves with a thumbnail", async () => {
        expect((await saveOn("manual")).workers).toEqual([expect.stringMatching(/^blob:/)]);
    });

    test("where blob workers are forbidden, worker.js encodes the thumbnail", async () => {
        expect((await saveOn("noBlobWorkers")).workers).toEqual([server.url + worker]);
    });

    test("each name that the package imports from Babylon is on the BABYLON global", async () => {
        const { page } = await visit(`${server.url}empty`);
        await page.addScriptTag({ url: gui });

        for (const [name, global] of Object.entries({
            "@babylonjs/core": "BABYLON",
            "@babylonjs/gui": "BABYLON.GUI",
        })) {
            const imported = importsFrom(project, name).flatMap(({ names }) => names);
            const present = await page.evaluate(`Object.keys(${global})`);
            expect(imported).not.toEqual([]);
            expect(imported.filter((name) => !present.includes(name))).toEqual([]);
        }
    });

    test("the BabylonContinuity global holds every export but those of the Node entry", async () => {
        const names = entryPoints.map(({ name }) => name).filter((name) => !/\/(node|s3|devtools)$/.test(name));
        project.write("all.js", names.map((name) => `export * from "${name}";`).join(""));
        project.write("list.js", 'console.log(JSON.stringify(Object.keys(await import("./all.js"))));');
        const { page } = await visit(`${server.url}empty`);

        expect(await page.evaluate("Object.keys(BabylonContinuity).sort()")).toEqual(project.evaluate("list.js"));
    });

    test("a screen asks for the GUI script when it is missing, and works once it has come", async () => {
        const { page, seen } = await visit(`${server.url}empty`);
        const showLobby = () => {
            const { BABYLON, BabylonContinuity } = globalThis as any;
            const scene = new BABYLON.Scene(new BABYLON.Engine(document.createElement("canvas")));
            new BABYLON.FreeCamera("camera", BABYLON.Vector3.Zero(), scene);
            new BabylonContinuity.LobbyPanel(scene, new BabylonContinuity.ReadyCheck());
            scene.render();
            return scene.layers.length;
        };

        expect(await page.evaluate(showLobby)).toBe(0);
        expect(seen.log.join()).toContain("Load babylon.gui.js first");
        await page.addScriptTag({ url: gui });
        expect(await page.evaluate(showLobby)).toBeGreaterThan(0);
    });
});
