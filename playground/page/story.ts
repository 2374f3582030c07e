// The course of a game: the title, the ready check, the ending that leads to New Game+, and leaving.
import { type Continuity, ReadyCheck, type Result } from "babylon-continuity";
import { LobbyPanel, SlotScreen } from "babylon-continuity/gui";
import { askAsync, say } from "./dialogs.js";
import { settings } from "./switches.js";

/** Shows why a call failed, and returns whether it worked. */
export function worked(result: Result): boolean {
    if (!result.ok && result.status !== "replaced") {
        say(result.message);
    }
    return result.ok;
}

/** Resolves to true once every player has said that they are ready, and to false when one goes back. */
async function waitUntilReadyAsync(game: Continuity): Promise<boolean> {
    const check = new ReadyCheck({ players: game.players, countdownMs: 1000 });
    const isReady = await new Promise<boolean>((resolve) => {
        const strings = { name: (id: string) => id.replace("p", "Player "), leave: "Back" };
        new LobbyPanel(game, check, { strings, onLeave: () => resolve(false) });
        check.onExecuteObservable.addOnce(() => resolve(true));
    });
    // The panel goes with its check.
    check.dispose();
    return isReady;
}

/** Names the save that Continue opens; undefined when there is none. */
async function describeLatestAsync(game: Continuity): Promise<string | undefined> {
    const listing = await game.saves.listAsync();
    const latest = listing.ok ? listing.slots.find(({ isPartial }) => !isPartial) : undefined;
    const savedAt = latest?.savedAt.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    return latest && [latest.slot, latest.location, savedAt].filter(Boolean).join(" · ");
}

/** Resolves to whether the player loaded a save. */
async function chooseSaveAsync(game: Continuity): Promise<boolean> {
    const screen = new SlotScreen(game, { actions: ["load", "delete", "export", "rename", "import"] });
    screen.open();
    await new Promise((resolve) => screen.onClosedObservable.addOnce(resolve));
    screen.dispose();
    return game.saves.currentSlot !== null;
}

/** Shows the title until a game has begun. */
export async function runTitleAsync(game: Continuity): Promise<void> {
    const text =
        "Find the crystal beyond the ruins to the north. Leave whenever you like: you come back to the very same spot.";
    let focus: string | undefined;
    for (let hasBegun = false; !hasBegun;) {
        const latest = await describeLatestAsync(game);
        const labels = [...(latest ? ["Continue"] : []), "New game", "Load", "Add or remove player 2"];
        const choice = await askAsync("Crystal Island", text, labels, focus, { Continue: latest });
        focus = choice;
        if (choice === "Continue") {
            hasBegun = (await waitUntilReadyAsync(game)) && worked(await game.saves.loadLatestAsync());
        } else if (choice === "New game") {
            hasBegun = (await waitUntilReadyAsync(game)) && worked(await game.startNewGameAsync({ map: "island" }));
        } else if (choice === "Load") {
            hasBegun = await chooseSaveAsync(game);
        } else {
            settings.togglePlayers();
        }
    }
}

/** Shows the ending. `trophies` is registered in the group that New Game+ carries. */
export async function runEndingAsync(game: Continuity, trophies: { crystals: number }): Promise<void> {
    trophies.crystals = game.saves.newGamePlusCycle + 1;
    const text =
        "New Game+ starts the island afresh. You keep your crown, and the coins that you left in the camp's blue stash.";
    const choice = await askAsync("The crystal is yours!", text, ["New Game+", "Keep exploring"]);
    if (choice === "New Game+") {
        worked(await game.startNewGamePlusAsync({ carry: { groups: ["trophies"] }, map: "island" }));
    }
}

/** From now on, autosaves as the page is left. */
export function saveOnLeaving(game: Continuity): void {
    // No frame comes once the page is going, so a recent picture is kept at hand.
    let thumbnail = game.thumbnails.captureHold();
    setInterval(async () => {
        const next = game.thumbnails.captureHold();
        if ((await next.readAsync()).ok) {
            thumbnail.release();
            thumbnail = next;
        } else {
            next.release();
        }
    }, 5000);
    // These two events make one save, which is written before the page goes. A browser may leave out either.
    const save = () => void game.saves.autosaveAsync({ thumbnail });
    addEventListener("pagehide", save);
    document.addEventListener("visibilitychange", () => document.hidden && save());
}
