import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";

/** Fills `folder` with what a fresh clone would hold if every change were committed. */
export function copyCheckout(folder) {
    const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    for (const file of files.toString().split("\0").filter(existsSync)) {
        cpSync(file, join(folder, file));
    }
}
