import { expect } from "@jest/globals";
import { transformSync } from "esbuild";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { oldestVersionOf } from "../../.tools/manifest.mjs";
import { readPage } from "../../.tools/markdown.mjs";

export const packedFile = process.env.CONTINUITY_PACKED_FILE;
export const gitUrl = process.env.CONTINUITY_GIT_URL;

/** The oldest Babylon that the package accepts, and the newest 9. */
export const babylonVersions = [oldestVersionOf("@babylonjs/core"), "9"];

/** The time for a step that installs packages. */
export const installTimeout = 900_000;

/** A user's project, in a new folder outside the checkout. */
export class Project {
    public readonly folder = mkdtempSync(join(process.env.CONTINUITY_FOLDER, "project-"));

    public path(file) {
        return join(this.folder, file);
    }

    public read(file) {
        return readFileSync(this.path(file), "utf8");
    }

    public write(file, text) {
        mkdirSync(dirname(this.path(file)), { recursive: true });
        writeFileSync(this.path(file), text);
    }

    public copyFixture(file, folder = ".") {
        cpSync(`test/package/fixtures/${file}`, this.path(join(folder, file)));
    }

    /** Returns what the command printed; a failure throws with it. */
    public run(command, ...args) {
        // Jest sets NODE_ENV to "test", which would change what Vite builds.
        const env = { ...process.env, NODE_ENV: undefined };
        const options = { cwd: this.folder, env, encoding: "utf8", timeout: installTimeout } as const;
        const { status, stdout, stderr, error } = spawnSync(command, args, options);
        if (status !== 0) {
            throw new Error(`${[command, ...args].join(" ")} failed: ${error ?? status}\n${stdout}${stderr}`);
        }
        return stdout + stderr;
    }

    /** Runs one of the checkout's own tools here. */
    public runTool(name, ...args) {
        return this.run(resolve("node_modules/.bin", name), ...args);
    }

    /** Runs a module in Node and returns the JSON on the last line that it prints. */
    public evaluate(file, ...args) {
        return JSON.parse(
            this.run("node", "--no-warnings", file, ...args)
                .match(/^[[{].*$/gm)
                .at(-1),
        );
    }
}

/** An empty project of ES modules with `packages` installed. */
export function createProject(...packages) {
    const project = new Project();
    project.write("package.json", JSON.stringify({ private: true, type: "module" }));
    project.run("npm", "install", ...packages);
    return project;
}

/** The first code block in `language` on a page of the manual. */
export function codeBlock(page, language) {
    return readPage(page).blocks.find((block) => block.language === language).code;
}

export function stripTypes(code) {
    return transformSync(code, { loader: "ts" }).code;
}

/** Checks what fixtures/playReadme.js saw. */
export function expectSavedAndLoaded(outcome) {
    expect(outcome).toMatchObject({
        save: { status: "success" },
        load: { status: "success" },
        isInProgress: true,
        stats: { gold: 25 },
        kinds: ["orc"],
        chestX: 4,
        heroX: 0,
    });
}
