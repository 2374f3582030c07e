import { afterEach, beforeAll, describe, test } from "@jest/globals";
import { fork } from "node:child_process";
import { expectReadmeWorksAt, patient } from "./page.js";
import { codeBlock, installTimeout, packedFile, Project } from "./project.js";

const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.kill()));

function serve(project, mode) {
    const server = fork("serveVite.js", [mode], { cwd: project.folder, execArgv: [], env: { PATH: process.env.PATH } });
    servers.push(server);
    return new Promise((resolve, reject) => {
        server.once("message", resolve).once("exit", (code) => reject(new Error(`Vite ended with ${code}.`)));
    });
}

function createViteProject(version) {
    const project = new Project();
    project.run("npm", "create", "--yes", "vite@9", ".", "--", "--template", "vanilla-ts", "--no-interactive");
    project.run("npm", "install", `vite@${version}`, packedFile, "@babylonjs/core@9", "@babylonjs/havok");
    project.write("src/example.ts", patient(codeBlock("README.md", "ts")));
    project.write("src/main.ts", '// @ts-expect-error A JavaScript module.\nexport * from "./inBrowser.js";');
    project.copyFixture("playReadme.js", "src");
    project.copyFixture("inBrowser.js", "src");
    project.copyFixture("serveVite.js");
    return project;
}

describe.each([8, 7])("in a new Vite %s project", (version) => {
    let project;
    beforeAll(() => {
        project = createViteProject(version);
        if (version === 7) {
            project.write("vite.config.js", codeBlock("docs/installing.md", "js"));
        }
    }, installTimeout);

    test("the README's example saves with a thumbnail and loads, on the dev server", async () => {
        await expectReadmeWorksAt(await serve(project, "dev"));
    });

    test(
        "the README's example saves with a thumbnail and loads, in the build",
        async () => {
            project.run("npm", "run", "build");

            await expectReadmeWorksAt(await serve(project, "preview"));
        },
        installTimeout,
    );
});
