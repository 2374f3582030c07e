// Lets `npm start` and `npm test` work on a fresh clone, and after a pull that adds a dependency.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { manifest } from "./manifest.mjs";

const packages = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies });

// npm writes .package-lock.json last, so an install that was cut short has none.
if (![".package-lock.json", ...packages].every((name) => existsSync(`node_modules/${name}`))) {
    execSync("npm install --no-save --include=dev --ignore-scripts --no-audit --no-fund", { stdio: "inherit" });
}
