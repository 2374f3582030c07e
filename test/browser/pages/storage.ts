import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, IndexedDbStore } from "babylon-continuity";
import { contract } from "../../storage/contract.js";

/** Random, so that neither the format nor the browser can compress it. Its last byte is `gold`'s. */
function ballastOf(length: number, gold: number) {
    const bytes = new Uint8Array(length);
    for (let at = 0; at < length; at += 65_536) {
        crypto.getRandomValues(bytes.subarray(at, at + 65_536));
    }
    return bytes.fill(gold, -1);
}

/** What tests drive: one game, on the default store unless it is given another. */
const tab: any = {
    IndexedDbStore,
    contract,
    issues: [],
    state: { gold: 0, ballast: new Uint8Array() },

    async start(options = {}) {
        const scene = new Scene(new NullEngine());
        tab.game = new Continuity(scene, { gameId: "game", thumbnails: { kinds: [] }, ...options });
        tab.game.onIssueObservable.add(({ code }) => tab.issues.push(code));
        tab.saves = tab.game.saves;
        tab.saves.register({ id: "state", state: tab.state });
        await tab.saves.listAsync();
    },

    play(gold: number, length = 1) {
        Object.assign(tab.state, { gold, ballast: ballastOf(length, gold) });
    },

    /** Adds to the play time. */
    drawFrames(count: number) {
        const { scene } = tab.game;
        scene.activeCamera ??= new FreeCamera("camera", Vector3.Zero(), scene);
        scene.getEngine().getDeltaTime = () => 50;
        for (let frame = 0; frame < count; frame++) {
            scene.render();
        }
    },

    async save(slot: string, gold: number, length?: number) {
        tab.play(gold, length);
        return (await tab.saves.saveAsync(slot)).status;
    },

    slots: async () => (await tab.saves.listAsync()).slots.map(({ slot }) => slot),

    /** The gold and the ballast's length that a slot, or else the latest save, loads with; or the failure. */
    async load(slot?: string) {
        const { ok, status } = await (slot ? tab.saves.loadAsync(slot) : tab.saves.loadLatestAsync());
        const { gold, ballast } = tab.state;
        return !ok ? status : ballast.at(-1) === gold % 256 ? [gold, ballast.length] : "torn";
    },
};

Object.assign(window, { tab });
