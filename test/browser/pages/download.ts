import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity } from "babylon-continuity";

const game = new Continuity(new Scene(new NullEngine()), { gameId: "game", thumbnails: { kinds: [] } });
const [state, issues] = [{ gold: 0 }, [] as string[]];
game.onIssueObservable.add(({ code }) => issues.push(code));
game.saves.register({ id: "state", state });
Object.assign(window, { tab: { saves: game.saves, state, issues } });
