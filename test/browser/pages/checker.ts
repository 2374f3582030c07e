// A lit scene with a GUI, sounds of both audio engines and an intersection action, for the checker.
import { ActionManager } from "@babylonjs/core/Actions/actionManager.js";
import { ExecuteCodeAction } from "@babylonjs/core/Actions/directActions.js";
import "@babylonjs/core/Audio/audioEngine.js";
import "@babylonjs/core/Audio/audioSceneComponent.js";
import { Sound } from "@babylonjs/core/Audio/sound.js";
import { CreateAudioEngineAsync } from "@babylonjs/core/AudioV2/webAudio/webAudioEngine.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { AdvancedDynamicTexture } from "@babylonjs/gui/2D/advancedDynamicTexture.js";
import { Rectangle } from "@babylonjs/gui/2D/controls/rectangle.js";
import { TextBlock } from "@babylonjs/gui/2D/controls/textBlock.js";
import { Continuity, MemoryStore, SaveAll } from "babylon-continuity";
import { SlotScreen } from "babylon-continuity/gui";
import { FindUnsavedAsync } from "babylon-continuity/inspect";

const canvas = document.body.appendChild(Object.assign(document.createElement("canvas"), { width: 160, height: 90 }));
const engine = new Engine(canvas, false, { audioEngine: true });
const silence = (seconds) => new AudioBuffer({ length: 8000 * seconds, sampleRate: 8000 });

/** Runs the `lines` of earlier hints in a new game, and then checks it around the script `play`. */
async function check(play, lines = []) {
    const scene = new Scene(engine);
    new FreeCamera("camera", new Vector3(0, 0, -5), scene);
    new HemisphericLight("sky", Vector3.Up(), scene);
    const [walker, pad] = ["walker", "pad"].map((name) => CreateBox(name, {}, scene));
    const trigger = { trigger: ActionManager.OnIntersectionEnterTrigger, parameter: pad };
    (walker.actionManager = new ActionManager(scene)).registerAction(new ExecuteCodeAction(trigger, () => {}));

    const hud = AdvancedDynamicTexture.CreateFullscreenUI("hud", true, scene);
    const [score, bar] = [new TextBlock("score", "0 points"), new Rectangle("bar")];
    hud.addControl(score).addControl(bar);

    await Engine.audioEngine!.audioContext!.resume();
    const theme = await new Promise<Sound>((resolve) => {
        const sound = new Sound("theme", silence(1), scene, () => setTimeout(() => resolve(sound)), { loop: true });
    });
    const audio = await CreateAudioEngineAsync();
    await audio.unlockAsync();
    const [alarm, coin] = [
        await audio.createSoundAsync("alarm", silence(60)),
        await audio.createSoundAsync("coin", silence(4)),
    ];

    const game = new Continuity(scene, { gameId: "checker", store: new MemoryStore(), thumbnails: { kinds: [] } });
    SaveAll(scene);
    const things = { game, hud, score, bar, theme, alarm, coin, TextBlock, menu: new SlotScreen(game) };
    const run = (code) => void new Function(...Object.keys(things), code)(...Object.values(things));
    lines.forEach(run);
    const result = await FindUnsavedAsync(game, () => run(play));
    audio.dispose();
    scene.dispose();
    return result;
}

/** Checks a game with two sounds of one name, which a restart lists in the other order. */
async function checkNamesakes() {
    const start = async (store, volumes = [1, 0.5]) => {
        const scene = new Scene(engine);
        for (const volume of volumes) {
            await new Promise(
                (resolve) => new Sound("click", silence(1), scene, () => setTimeout(resolve), { volume }),
            );
        }
        return { game: new Continuity(scene, { gameId: "checker", store, thumbnails: { kinds: [] } }) };
    };
    const { game } = await start(new MemoryStore(), [0.5, 1]);
    return FindUnsavedAsync(game, () => undefined, { restart: (store) => start(store) });
}

Object.assign(window, { check, checkNamesakes });
