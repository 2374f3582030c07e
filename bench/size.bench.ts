// What each part adds to a game's bundle: the built package with its dependencies, minified and gzipped, without Babylon.
import { build } from "esbuild";
import { execSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import { report } from "./figures.js";

const parts = [
    { name: "LivenessTracker alone", exports: "{ LivenessTracker }", atMost: 4 },
    { name: "ReadyCheck alone", exports: "{ ReadyCheck }", atMost: 3 },
    { name: "HoldBehavior alone", exports: "{ HoldBehavior }", atMost: 8 },
    { name: "the whole main entry", exports: "*", atMost: 90 },
];

execSync("npm run build", { stdio: "pipe" });

for (const { name, exports, atMost } of parts) {
    const { outputFiles, metafile } = await build({
        stdin: { contents: `export ${exports} from "./dist/index.js";`, resolveDir: "." },
        bundle: true,
        minify: true,
        format: "esm",
        external: ["@babylonjs/*"],
        metafile: true,
        write: false,
    });
    const kibibytes = gzipSync(outputFiles[0].contents, { level: 9 }).length / 1024;
    report(`${name}, KiB`, kibibytes, { atMost });
    if (kibibytes > atMost) {
        Object.entries(Object.values(metafile.outputs)[0].inputs)
            .sort(([, a], [, b]) => b.bytesInOutput - a.bytesInOutput)
            .slice(0, 15)
            .forEach(([file, { bytesInOutput }]) => console.log(`     ${bytesInOutput} bytes minified: ${file}`));
    }
}
