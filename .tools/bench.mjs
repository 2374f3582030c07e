// Runs each bench/*.bench.ts in a process of its own: npm run bench -- [part of a name]...
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";

const wanted = process.argv.slice(2);
const files = readdirSync("bench").filter(
    (file) => file.endsWith(".bench.ts") && (wanted.length === 0 || wanted.some((name) => file.includes(name))),
);
if (files.length === 0) {
    throw new Error(`No benchmark in bench/ is named like ${wanted.join(" or ")}.`);
}
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`);
for (const file of files) {
    console.log(`\n${file}`);
    const { status } = spawnSync(process.execPath, ["--expose-gc", ".tools/run.mjs", `bench/${file}`], {
        stdio: "inherit",
    });
    process.exitCode ||= status ?? 1;
}
