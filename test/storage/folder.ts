import { afterEach } from "@jest/globals";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";

const folders: string[] = [];

afterEach(() => folders.splice(0).forEach((folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })));

/** An empty folder that is deleted after the test. */
export function createFolder() {
    folders.push(mkdtempSync(join(tmpdir(), "continuity-")));
    return folders.at(-1)!;
}

/** Every file under `folder`, by its path from there. */
export function filesIn(folder: string) {
    return readdirSync(folder, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
        .sort();
}
