// Runs a TypeScript file in this process: node .tools/run.mjs <file> [arguments]
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { bundleForNode } from "./bundle.mjs";

const [entry] = process.argv.splice(2, 1);
await import(pathToFileURL(await bundleForNode(resolve(entry))).href);
