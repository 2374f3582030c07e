// The rollback range. duel.ts is the game, and peer.ts rolls it back. This file runs two peers, and shows the first.
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Scene } from "@babylonjs/core/scene.js";
import HavokPhysics from "@babylonjs/havok";
import { Controls } from "./controls.js";
import { TickMs } from "./duel.js";
import { Peer, playByScript } from "./peer.js";
import { Stage } from "./stage.js";
import { Legend, Timeline } from "./timeline.js";

const element = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;

/** One instance for each peer, since a rollback rewinds a whole instance. */
async function loadHavoksAsync(): Promise<unknown[]> {
    try {
        const response = await fetch("/HavokPhysics.wasm");
        if (!response.ok) {
            throw new Error(`the server answered ${response.status}`);
        }
        const wasmBinary = await response.arrayBuffer();
        return [await HavokPhysics({ wasmBinary }), await HavokPhysics({ wasmBinary })];
    } catch (error) {
        throw new Error(`Havok, the physics engine, could not be loaded: ${(error as Error).message}`);
    }
}

function showFailure(error: unknown): void {
    element("status").hidden = false;
    element("status-text").textContent = (error as Error).message;
    element("retry").hidden = false;
}

async function startAsync(): Promise<void> {
    const havoks = await loadHavoksAsync();
    const latency = element<HTMLInputElement>("latency");
    const controls = new Controls(element("pause"));
    const engine = new Engine(element<HTMLCanvasElement>("view"), true);
    const stage = new Stage(engine);
    const you: Peer = new Peer(0, stage.scene, havoks[0], {
        showBullet: (node, side) => (stage.showBullet(node, side), timeline.add(node, side)),
        showCrate: (node, row) => stage.showCrate(node, row),
    });
    const rival = new Peer(1, new Scene(new NullEngine()), havoks[1]);
    const { loop } = you.duel;
    const timeline = new Timeline(element("timeline"), loop);
    let compared = 0;
    let desyncs = 0;

    function runTick(): void {
        const latencyTicks = Math.round(latency.valueAsNumber / TickMs);
        you.press(controls.read() ?? playByScript(loop.tick + 110));
        rival.press(playByScript(loop.tick));
        you.advance(rival, latencyTicks);
        rival.advance(you, latencyTicks);
        timeline.note();
        // A tick is final once both peers have both of its inputs.
        for (; compared < Math.min(you.knownUntil, rival.knownUntil); compared++) {
            desyncs += Number(you.duel.hashes.get(compared) !== rival.duel.hashes.get(compared));
        }
    }

    function draw(): void {
        stage.draw(you.duel.cannons);
        timeline.draw(you.knownUntil);
        const hashOf = ({ duel }: Peer) =>
            duel.hashes
                .get(compared - 1)
                ?.toString(16)
                .padStart(8, "0") ?? "…";
        const texts = {
            "latency-text": `${latency.value} ms`,
            score: you.duel.cannons.map(({ hits }) => hits).join(" : "),
            tick: loop.tick,
            rollbacks: you.rollbacks,
            "your-hash": hashOf(you),
            "rival-hash": hashOf(rival),
            compared,
            desyncs,
            ...timeline.counts,
        };
        Object.entries(texts).forEach(([id, text]) => (element(id).textContent = String(text)));
        element("hashes").classList.toggle("differ", desyncs > 0);
    }

    let owedMs = 0;
    engine.runRenderLoop(() => {
        try {
            // Fixed ticks, however long a frame takes; after a long stall the game slows down rather than racing.
            owedMs += controls.isPaused ? 0 : Math.min(engine.getDeltaTime(), 250);
            for (; owedMs >= TickMs; owedMs -= TickMs) {
                runTick();
            }
            draw();
        } catch (error) {
            engine.stopRenderLoop();
            showFailure(error);
        }
    });
    new ResizeObserver(() => engine.resize()).observe(element("view"));
    element("status").hidden = true;
}

for (const [name, color] of Object.entries(Legend)) {
    const swatch = element("legend").appendChild(document.createElement("span"));
    swatch.textContent = name;
    swatch.style.setProperty("--swatch", color);
}
element("retry").addEventListener("click", () => location.reload());
startAsync().catch(showFailure);
