// Runs once before the package tests: makes a git repository and a packed file of the checkout, outside it.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { copyCheckout } from "../../.tools/copyCheckout.mjs";

export default function setUp() {
    const folder = mkdtempSync(join(tmpdir(), "continuity-package-"));
    process.once("exit", () => rmSync(folder, { recursive: true, force: true }));

    const repository = join(folder, "repository");
    const run = (command, ...args) => execFileSync(command, args, { cwd: repository, stdio: "pipe" });
    copyCheckout(repository);
    run("git", "init");
    run("git", "add", "--all");
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "--message=The checkout");
    execFileSync("npm", ["pack", "--pack-destination", folder], { stdio: "pipe" });

    const packed = readdirSync(folder).find((file) => file.endsWith(".tgz"));
    process.env.CONTINUITY_FOLDER = folder;
    process.env.CONTINUITY_PACKED_FILE = join(folder, packed);
    process.env.CONTINUITY_GIT_URL = `git+${pathToFileURL(repository)}`;
}
