// What the built package adds to a game's download, minified and gzipped.
import { build, type BuildOptions, type Metafile } from "esbuild";
import { execSync } from "node:child_process";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { report } from "./figures.js";

/** In KiB. */
const GameLimit = 85;

const minimalGame = `
    import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
    import { Engine } from "@babylonjs/core/Engines/engine.js";
    import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
    import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
    import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
    import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
    import { Scene } from "@babylonjs/core/scene.js";

    const engine = new Engine(document.querySelector("canvas"));
    const scene = new Scene(engine);
    const camera = new FreeCamera("camera", new Vector3(0, 1, -5), scene);
    new HemisphericLight("sky", Vector3.Up(), scene);
    const [hero, chest] = [CreateBox("hero"), CreateBox("chest")];
    hero.material = new StandardMaterial("skin", scene);
    engine.runRenderLoop(() => scene.render());`;

const withSaves = `${minimalGame}
    import { Continuity, SaveBehavior } from "./dist/index.js";

    const game = new Continuity(scene, { gameId: "my-game" });
    game.players.add({ id: "p1", pawn: hero, camera });
    chest.addBehavior(new SaveBehavior({ state: { isOpen: false } }));
    await game.saves.saveAsync("Slot 1");
    await game.saves.loadAsync("Slot 1");`;

interface IDownload {
    kibibytes: number;
    /** Minified bytes, by source file. */
    modules: Map<string, number>;
}

/** What a bundle of `contents` loads at start: its entry chunk, and that chunk's static imports. */
async function measure(contents: string, options: BuildOptions): Promise<IDownload> {
    const { outputFiles, metafile } = await build({
        stdin: { contents, resolveDir: "." },
        bundle: true,
        minify: true,
        format: "esm",
        outdir: "out",
        ...options,
        metafile: true,
        write: false,
    });
    const outputs: Metafile["outputs"] = metafile.outputs;
    const chunks = new Set([Object.keys(outputs).find((chunk) => outputs[chunk].entryPoint === "<stdin>")!]);
    const modules = new Map<string, number>();
    const texts: string[] = [];
    for (const chunk of chunks) {
        const { imports, inputs } = outputs[chunk];
        imports.forEach(({ path, kind, external }) => kind === "import-statement" && !external && chunks.add(path));
        Object.entries(inputs).forEach(([file, { bytesInOutput }]) => modules.set(file, bytesInOutput));
        texts.push(outputFiles.find(({ path }) => basename(path) === basename(chunk))!.text);
    }
    // As one text, since bundlers differ in how many files they make of it.
    return { kibibytes: gzipSync(texts.join(""), { level: 9 }).length / 1024, modules };
}

/** Reports what `download` has beyond `baseline`. After a miss, or with SIZE_DETAILS set, it lists the modules. */
function reportAdded(name: string, atMost: number, download: IDownload, baseline?: IDownload): void {
    const kibibytes = download.kibibytes - (baseline?.kibibytes ?? 0);
    report(`${name}, KiB`, kibibytes, { atMost });
    if (kibibytes > atMost || process.env.SIZE_DETAILS) {
        [...download.modules]
            .map(([file, bytes]) => ({ file, bytes: bytes - (baseline?.modules.get(file) ?? 0) }))
            .filter(({ bytes }) => bytes >= 1000)
            .sort((a, b) => b.bytes - a.bytes)
            .forEach(({ file, bytes }) => console.log(`     ${bytes} bytes minified: ${file}`));
    }
}

// Not split: esbuild would make chunks for the imports of unused modules too, and keep what those share.
const withoutBabylon = { external: ["@babylonjs/*"] };

execSync("npm run build", { stdio: "pipe" });

for (const [name, atMost] of Object.entries({ LivenessTracker: 4, ReadyCheck: 3, HoldBehavior: 16 })) {
    const part = await measure(`export { ${name} } from "./dist/index.js";`, withoutBabylon);
    reportAdded(`${name} alone, without Babylon`, atMost, part);
}

const [without, game] = await Promise.all([minimalGame, withSaves].map((code) => measure(code, { splitting: true })));
reportAdded("added to a minimal game at start, with the Babylon modules that it pulls in", GameLimit, game, without);

const encoder = await measure(`export { PictureWorker } from "./dist/pictures/pictureWorker.js";`, { splitting: true });
reportAdded("downloaded for the first picture", 24, encoder);
