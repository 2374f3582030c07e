// Saves until it is killed, and prints the gold of each save that is acknowledged: <folder> <slot> <first gold>
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity } from "babylon-continuity";
import { FileStore } from "babylon-continuity/node";
import { randomBytes } from "node:crypto";
import { writeSync } from "node:fs";

Logger.LogLevels = Logger.NoneLogLevel;
const [folder, slot, from] = process.argv.slice(2);
const { saves } = new Continuity(new Scene(new NullEngine()), {
    gameId: "game",
    store: new FileStore(folder),
    saves: { backups: 0 },
    thumbnails: { kinds: [] },
});
// Built as the game that reads these saves is.
const state: any = { gold: 0 };
saves.register({ id: "state", state });
saves.register({ id: "quests", group: "quests", state: { done: 0 } });
Object.assign(state, { gold: Number(from), ballast: new Uint8Array(randomBytes(1_000_000)) });
for (; ; state.gold++) {
    state.ballast.fill(state.gold, -1);
    const result = await saves.saveAsync(slot);
    if (!result.ok || result.issues.length > 0) {
        throw new Error(JSON.stringify(result));
    }
    writeSync(1, `${state.gold}\n`);
}
