// The rollback range. game.ts is the game. This file plays it alone, on the server of ?server=, or from a replay.
import { Engine } from "@babylonjs/core/Engines/engine.js";
import HavokPhysics from "@babylonjs/havok";
import { Match } from "babylon-continuity/match";
import type { NetClient } from "babylon-continuity/net";
import { LocalMatch, playByScript } from "./alone.js";
import { Controls } from "./controls.js";
import { RangeGame } from "./game.js";
import { OnlineSeat } from "./online.js";
import { element, showLobby, showMatch, showMode, showTexts } from "./panel.js";
import { Stage } from "./stage.js";
import { Legend, Timeline } from "./timeline.js";

/** A game with all that shows it. */
interface ITable {
    game: RangeGame;
    stage: Stage;
    timeline: Timeline;
}

/** What the page shows now. */
let current: ITable & { ownId(): string | null; update(): void; dispose(): void };
let engine: Engine;
let desyncs = 0;
const controls = new Controls();

/** A new instance for each scene, since a rollback rewinds a whole instance. */
async function loadHavokAsync(): Promise<unknown> {
    try {
        const response = await fetch("/HavokPhysics.wasm");
        if (!response.ok) {
            throw new Error(`the server answered ${response.status}`);
        }
        return await HavokPhysics({ wasmBinary: await response.arrayBuffer() });
    } catch (error) {
        throw new Error(`Havok, the physics engine, could not be loaded: ${(error as Error).message}`);
    }
}

async function createTableAsync(): Promise<ITable> {
    const havok = await loadHavokAsync();
    const timeline = new Timeline(element("timeline"));
    const stage = new Stage(engine, (bullet, place) => timeline.add(bullet, place));
    return { game: new RangeGame(stage.scene, havok, stage), stage, timeline };
}

function showIssuesOf(client: NetClient): void {
    client.onIssueObservable.add(({ code, message }) => {
        desyncs += Number(code === "desync");
        showTexts({ note: message });
    });
}

async function playAloneAsync(): Promise<void> {
    const table = await createTableAsync();
    const { game } = table;
    const latency = element<HTMLInputElement>("latency");
    const local = new LocalMatch(await loadHavokAsync(), latency.valueAsNumber);
    game.match = new Match(local.client, {
        ...game.options,
        readInput: () => controls.read() ?? playByScript(game, "You"),
    });
    showIssuesOf(local.client);
    latency.onchange = () => showIssuesOf(local.connect(latency.valueAsNumber)[0]);
    const update = () => {
        local.update();
        game.match.update();
        showTexts({ "latency-text": `${latency.value} ms` });
        // The slider waits for the start, since a new connection would lose a "ready" that is on its way.
        latency.disabled = game.match.status === "waiting";
    };
    current = { ...table, ownId: () => "You", update, dispose: () => local.dispose() };
    showMode("alone");
}

async function playOnlineAsync(address: string, world: string, isSpectator: boolean): Promise<void> {
    const table = await createTableAsync();
    const { game } = table;
    const seat = new OnlineSeat(address, { world, isSpectator }, showIssuesOf);
    await seat.connectAsync();
    const idle = { steer: 0, drive: 0, fire: false };
    game.match = new Match(seat.client, { ...game.options, readInput: () => controls.read() ?? idle });
    const ownId = () => seat.client.playerId;
    element("ready").onclick = () => seat.lobby.setReady(ownId()!, !seat.lobby.isParticipantReady(ownId()!));
    const update = () => {
        game.match.update();
        showLobby(seat.lobby, ownId());
        showTexts({
            problem: seat.problem ?? (game.match.status === "ended" ? "The match is over. Reload for another." : ""),
        });
    };
    current = { ...table, ownId, update, dispose: () => seat.dispose() };
    showMode(isSpectator ? "watching" : "online");
}

/** A file that is refused leaves the match running. */
async function watchReplayAsync(file: File): Promise<void> {
    const bytes = new Uint8Array(await file.arrayBuffer());
    const table = await createTableAsync();
    const result = Match.Replay(bytes, table.game.options);
    showTexts({ note: result.ok ? "" : result.message });
    if (!result.ok) {
        return table.stage.scene.dispose();
    }
    const match = (table.game.match = result.match);
    current.game.match.dispose();
    current.dispose();
    current.stage.scene.dispose();
    const seek = Object.assign(element<HTMLInputElement>("seek"), { min: match.startTick, max: match.endTick });
    seek.oninput = () => match.seek(seek.valueAsNumber);
    const update = () => {
        match.update();
        seek.valueAsNumber = match.loop.tick;
    };
    current = { ...table, ownId: () => null, update, dispose: () => {} };
    element("lobby").hidden = true;
    showTexts({ problem: "" });
    showMode("replay");
}

function saveReplay(): void {
    const href = URL.createObjectURL(new Blob([current.game.match.exportReplay() as BlobPart]));
    Object.assign(document.createElement("a"), { href, download: "range.replay" }).click();
    URL.revokeObjectURL(href);
}

function drawFrame(): void {
    current.update();
    const { game, stage, timeline } = current;
    timeline.draw(game.match);
    stage.scene.render();
    showMatch(game, current.ownId());
    showTexts({ desyncs, ...timeline.counts });
}

function showFailure(error: unknown): void {
    engine?.stopRenderLoop();
    element("status").hidden = element("retry").hidden = false;
    element("status-text").textContent = (error as Error).message;
}

async function startAsync(): Promise<void> {
    engine = new Engine(element<HTMLCanvasElement>("view"), true);
    const query = new URLSearchParams(location.search);
    const address = query.get("server");
    await (address ? playOnlineAsync(address, query.get("world") ?? "main", query.has("watch")) : playAloneAsync());
    element("save").onclick = saveReplay;
    const picker = element<HTMLInputElement>("replay-file");
    element("watch").onclick = () => picker.click();
    picker.onchange = () => {
        watchReplayAsync(picker.files![0]).catch(showFailure);
        picker.value = "";
    };
    engine.runRenderLoop(() => {
        try {
            drawFrame();
        } catch (error) {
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
