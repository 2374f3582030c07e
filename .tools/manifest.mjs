// What the tools read from package.json.
import { readFileSync } from "node:fs";

export const manifest = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));

/** Each entry point: the name that users import, and its path under src/ and dist/ without the extension. */
export const entryPoints = Object.entries(manifest.exports)
    .filter(([, target]) => target.types)
    .map(([subpath, target]) => ({
        name: manifest.name + subpath.slice(1),
        path: target.default.slice("./dist/".length, -".js".length),
    }));

/** The lowest version of a peer that the package accepts. */
export function oldestVersionOf(peer) {
    return manifest.peerDependencies[peer].match(/\d+\.\d+\.\d+/)[0];
}
