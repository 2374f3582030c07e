// Crystal Island: a small game that uses all of babylon-continuity. Read game/createGame.ts next.
import { TargetCamera } from "@babylonjs/core/Cameras/targetCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import HavokPhysics from "@babylonjs/havok";
import { ReadyCheck } from "babylon-continuity";
import { LoadingOverlay, LobbyPanel } from "babylon-continuity/gui";
import { createGame } from "./game/createGame.js";
import { startThings } from "./game/things.js";
import { createScene } from "./page/createScene.js";
import { askAsync, choose, closeDialog, isAsking, placeNotices, say, steerDialog } from "./page/dialogs.js";
import { showFailure, showFailuresOf } from "./page/failures.js";
import { canvas, find } from "./page/html.js";
import { Idle, readIntents } from "./page/input.js";
import { LocalPlayer } from "./page/localPlayer.js";
import { showSaveSize } from "./page/saveSize.js";
import { runEndingAsync, runTitleAsync, worked } from "./page/story.js";
import { settings } from "./page/switches.js";
import { openSyncedStore } from "./page/sync.js";
import { showTouchControls } from "./page/touch.js";
import { joinAsync } from "./server/join.js";

// ---- The game

const scene = createScene(canvas);
const engine = scene.getEngine();
// The view until there is a player.
new TargetCamera("spectator", new Vector3(0, 6, -14), scene);

async function downloadAsync(path: string): Promise<ArrayBuffer> {
    const response = await fetch(path);
    if (!response.ok) {
        throw new Error(`${path} did not download (${response.status}).`);
    }
    return response.arrayBuffer();
}

/** Without `?server=`, the page starts at the title. */
const goToTitle = () => (location.search = "");

/** Shows why the game cannot go on, and loads the page again when the player says so. */
async function reloadAfterAsync(title: string, text: string, label: string): Promise<never> {
    const choice = await askAsync(title, text, settings.server ? [label, "Quit to title"] : [label]);
    void (choice === label ? location.reload() : goToTitle());
    return new Promise(() => {});
}

const giveUpAsync = (error: Error) => reloadAfterAsync("Cannot start", error.message, "Try again");

const host = {
    readAsset: async (name: string) => new Uint8Array(await downloadAsync(`/assets/${name}`)),
    get streamingDelayMs() {
        return settings.streamingDelayMs;
    },
};
const havok = await downloadAsync("/HavokPhysics.wasm")
    .then((wasmBinary) => HavokPhysics({ wasmBinary }))
    .catch((error) => giveUpAsync(new Error(`The physics engine did not load: ${error.message}`)));
const game = createGame(scene, havok, host, {
    // Without a graphics card, a frame can take longer than the default wait for a picture.
    thumbnails: { maxWaitMs: 10_000 },
    store: openSyncedStore(),
    // A server saves by itself.
    saves: { autosave: settings.server ? {} : { onLeave: true, everyMs: settings.autosaveMs } },
    ...(!settings.holds && { hold: { when: "off" } }),
});
const overlay = new LoadingOverlay(game);

// Something that is no node is saved by registering it. New Game+ carries this group.
const trophies = { crystals: 0 };
game.saves.register({ id: "trophies", group: "trophies", state: trophies });

showFailuresOf(game, () => (isAsking() ? choose("Load") : isPlaying && locals[0].menu.open()));
game.saves.onSaveFinishedObservable.add(({ result }) => {
    if (result.ok && result.info.kind === "checkpoint") {
        say("Checkpoint saved. Retry brings you back here.");
    }
});

addEventListener("keydown", ({ code, target, repeat, ctrlKey, metaKey }) => {
    if (code === "KeyI" && !(repeat || ctrlKey || metaKey || (target as Element).matches(":read-write"))) {
        import("./page/inspector.js")
            .then(({ toggleInspectorAsync }) => toggleInspectorAsync(game))
            .catch(() =>
                showFailure("inspector", 'The Inspector did not load. Run "npm run install:inspector", and reload.'),
            );
    }
});

// ---- The players

const locals: LocalPlayer[] = [];

/** Adds or removes players, and shares the screen among them. */
function seat(ids: string[], firstSeat = 0): void {
    locals.splice(ids.length).forEach((local) => local.dispose());
    for (const id of ids.slice(locals.length)) {
        locals.push(
            new LocalPlayer(
                game,
                id,
                locals.length,
                firstSeat + locals.length,
                () => void runEndingAsync(game, trophies),
            ),
        );
    }
    locals.forEach(({ camera }, index) => (camera.viewport = new Viewport(index / ids.length, 0, 1 / ids.length, 1)));
    scene.activeCameras = locals.map(({ camera }) => camera);
}

// ---- Each frame

let isPlaying = false;

async function retryAsync(): Promise<void> {
    const result = await game.saves.retryAsync();
    say(
        result.ok ? "Back at the checkpoint." : result.status === "notFound" ? "Reach the flag first." : result.message,
    );
}

const updateThings = startThings(game);
scene.onBeforeRenderObservable.add(() => {
    const seconds = Math.min(Math.max(engine.getDeltaTime(), 1), 100) / 1000;
    const intents = readIntents(locals.length);
    const isOpenToInput = isPlaying && !isAsking() && !overlay.isVisible;
    if (isAsking()) {
        steerDialog(intents);
    }
    const inPlay = updateThings(seconds);
    locals.forEach((local, index) => {
        const intent = isOpenToInput ? intents[index] : Idle;
        if (game.world.map) {
            local.update(seconds, intent, inPlay);
        }
        // A server saves by itself.
        if (intent.menu && !settings.server) {
            local.menu.toggle();
        } else if (intent.retry && !settings.server && !local.menu.isOpen) {
            void retryAsync();
        }
        local.hero.crown.setEnabled(trophies.crystals > 0);
        local.show(!isOpenToInput);
    });
    showTouchControls(
        isOpenToInput && !locals[0].menu.isOpen,
        locals.some(({ player }) => player.isHeld),
    );
    placeNotices(locals.map(({ menu }) => !isOpenToInput || menu.isOpen));
    // The place name that the next save records.
    game.saves.location = [...new Set(locals.map(({ place }) => place))].join(" and ") || null;
});
engine.runRenderLoop(() => scene.render());

// ---- Starting, alone or on a server

/** For the browser's console, and for tests. */
const playground = { game, overlay, locals, lobby: null as ReadyCheck | null, isPlaying: () => isPlaying };
Object.assign(window, { playground });

async function playAloneAsync(): Promise<void> {
    const seatAll = () => seat(["p1", "p2"].slice(0, settings.playerCount));
    seatAll();
    settings.onPlayersChanged(seatAll);
    showSaveSize(game);
    const quitButton = find("#quit");
    // The island is the backdrop of the title. Quitting autosaves first, and no save can be made until play begins.
    const quitAsync = async () => worked(await game.quitAsync({ map: "island" })) || !game.isInProgress;
    await quitAsync();
    for (;;) {
        await runTitleAsync(game);
        quitButton.hidden = false;
        isPlaying = true;
        do {
            await new Promise((resolve) => (quitButton.onclick = resolve));
        } while (!(await quitAsync()));
        locals.forEach(({ menu }) => menu.close());
        quitButton.hidden = true;
        isPlaying = false;
    }
}

async function playOnServerAsync(url: string): Promise<void> {
    const lobby = (playground.lobby = new ReadyCheck({ name: "lobby" }));
    const session = await joinAsync(url, game, lobby);
    closeDialog();
    seat([session.playerId], session.seat);
    let hasLeft = false;
    const onLeave = () => {
        hasLeft = true;
        session.client.dispose();
        goToTitle();
    };
    const quitButton = Object.assign(find("#quit"), { hidden: false, onclick: onLeave });
    const panel = new LobbyPanel(game, lobby, {
        onLeave,
        strings: { name: (id) => (id === session.playerId ? "You" : id) },
    });
    const following = scene.onBeforeRenderObservable.add(() => {
        isPlaying = !panel.isOpen;
        locals[0].purse.coins = session.coins;
        showFailure("server", session.problem);
    });

    await new Promise((resolve) => session.client.onDisconnectedObservable.addOnce(resolve));
    following.remove();
    panel.dispose();
    showFailure("server");
    if (!hasLeft) {
        quitButton.hidden = true;
        await (session.isReplaced
            ? reloadAfterAsync("Playing in another tab", "A copy of this tab has taken your seat.", "Play here")
            : reloadAfterAsync("Connection lost", "The server has stopped, or cannot be reached.", "Rejoin"));
    }
}

await (settings.server ? playOnServerAsync(settings.server) : playAloneAsync()).catch(giveUpAsync);
