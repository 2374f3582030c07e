// The rollback range. duel.ts is the game; this file feeds it inputs, and rolls it back when a guess was wrong.
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { Duel, type IInput, TickMs } from "./duel.js";
import { Network, playByScript } from "./network.js";
import { Stage } from "./stage.js";
import { Legend, Timeline } from "./timeline.js";

const element = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const latency = element<HTMLInputElement>("latency");

const engine = new Engine(element<HTMLCanvasElement>("view"), true);
const stage = new Stage(engine);
const network = new Network();
// A replay needs your own inputs again, so they are kept for as long as the history.
const ownInputs = new Map<number, IInput>();
const duel: Duel = new Duel(
    stage,
    (side, tick) => (side === 0 ? ownInputs.get(tick)! : network.inputAt(tick)),
    (bullet, side) => timeline.add(bullet, side),
);
const { loop } = duel;
const timeline = new Timeline(element("timeline"), loop.liveness);

const keys = new Set<string>();
let isPlaying = false;
let isPaused = false;
let rollbacks = 0;

function readInput(tick: number): IInput {
    if (!isPlaying) {
        return playByScript(tick + 110);
    }
    const move = Number(keys.has("KeyD")) - Number(keys.has("KeyA"));
    return { move, fire: keys.has("Space"), shield: keys.has("KeyS") };
}

function runTick(): void {
    const { tick } = loop;
    ownInputs.set(tick, readInput(tick));
    ownInputs.delete(loop.historyStart - 1);

    const wrongFrom = network.deliver(tick + 1 - Math.round(latency.valueAsNumber / TickMs));
    if (wrongFrom !== undefined && wrongFrom < tick) {
        // This one call is the whole repair: wrong spawns and deaths undo themselves.
        loop.resimulateFrom(wrongFrom);
        rollbacks++;
    }
    loop.advance();
    timeline.note(tick);
}

let owedMs = 0;
engine.runRenderLoop(() => {
    // Fixed ticks, however long a frame takes; after a long stall the game slows down rather than racing.
    owedMs += isPaused ? 0 : Math.min(engine.getDeltaTime(), 250);
    for (; owedMs >= TickMs; owedMs -= TickMs) {
        runTick();
    }
    stage.draw(duel.cannons);
    timeline.draw(loop.tick, network.knownUntil);
    const score = duel.cannons.map(({ hits }) => hits).join(" : ");
    const texts = { "latency-text": `${latency.value} ms`, score, tick: loop.tick, rollbacks, ...timeline.counts };
    Object.entries(texts).forEach(([id, text]) => (element(id).textContent = String(text)));
});

for (const [name, color] of Object.entries(Legend)) {
    const swatch = element("legend").appendChild(document.createElement("span"));
    swatch.textContent = name;
    swatch.style.setProperty("--swatch", color);
}

addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) {
        return;
    }
    if (event.code === "KeyP" && !event.repeat) {
        isPaused = !isPaused;
    } else if (["KeyA", "KeyD", "KeyS", "Space"].includes(event.code)) {
        event.preventDefault();
        keys.add(event.code);
        isPlaying = true;
    }
});
addEventListener("keyup", ({ code }) => keys.delete(code));
addEventListener("blur", () => keys.clear());
addEventListener("resize", () => engine.resize());
engine.resize();
