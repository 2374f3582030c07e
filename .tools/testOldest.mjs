// Runs the unit and slow tests in a copy of the checkout that has the oldest Babylon and Havok that the package accepts.
// Arguments go to Jest: npm run test:oldest -- test/motion
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { copyCheckout } from "./copyCheckout.mjs";
import { manifest, oldestVersionOf } from "./manifest.mjs";

// The AWS SDK stays as it is, and the package tests install its oldest version.
const peers = Object.keys(manifest.peerDependencies)
    .filter((peer) => peer.startsWith("@babylonjs/") && peer !== "@babylonjs/inspector")
    .map((peer) => `${peer}@${oldestVersionOf(peer)}`);
const packages = [...peers, `@babylonjs/loaders@${oldestVersionOf("@babylonjs/core")}`];

const folder = mkdtempSync(join(tmpdir(), "continuity-oldest-"));
const npm = (...args) => execFileSync("npm", args, { cwd: folder, stdio: "inherit" });
try {
    copyCheckout(folder);
    npm("install", "--save-dev", "--save-exact", "--include=dev", "--ignore-scripts", ...packages);
    npm("ls", "--depth=0", ...packages);
    npm(
        "run",
        "jest",
        "--",
        "--selectProjects=unit",
        "--selectProjects=slow",
        "--verbose=false",
        ...process.argv.slice(2),
    );
} finally {
    rmSync(folder, { recursive: true, force: true });
}
