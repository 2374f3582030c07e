// The course of a game: the title, the ready check, and the ending that leads to New Game+.
import { type Continuity, ReadyCheck, type Result } from "babylon-continuity";
import { LobbyPanel, SlotScreen } from "babylon-continuity/gui";
import { askAsync } from "./dialogs.js";
import { showFailure } from "./failures.js";
import { settings } from "./switches.js";

/** Shows why a call failed until another works, and returns whether it worked. */
export function worked(result: Result): boolean {
    showFailure("call", result.ok || result.status === "replaced" ? undefined : result.message);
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
    const cycle = latest?.newGamePlusCycle && `New Game+ ${latest.newGamePlusCycle}`;
    return latest && [latest.slot, latest.location, cycle, savedAt].filter(Boolean).join(" · ");
}

async function confirmNewGameAsync(): Promise<boolean> {
    const text =
        "Continue will then open the new game, and its autosaves will replace the older ones. The saves that you " +
        "made yourself stay under Load, and so do the last game's newest autosave and its checkpoint.";
    return (await askAsync("Start over?", text, ["Back", "Start over"])) === "Start over";
}

async function chooseSaveAsync(game: Continuity): Promise<void> {
    const screen = new SlotScreen(game, { actions: ["load", "delete", "export", "rename", "import"] });
    screen.open();
    await new Promise((resolve) => screen.onClosedObservable.addOnce(resolve));
    screen.dispose();
}

/** Resolves to undefined if another tab or browser changes the saves before the player has chosen. */
async function unlessSlotsChange<T>(game: Continuity, choice: Promise<T>): Promise<T | undefined> {
    let stop = () => {};
    const changed = new Promise<undefined>((resolve) => {
        const observer = game.saves.onSlotsChangedObservable.add(() => resolve(undefined));
        stop = () => observer.remove();
    });
    return Promise.race([choice, changed]).finally(stop);
}

/** Shows the title until a game has begun. */
export async function runTitleAsync(game: Continuity): Promise<void> {
    const text =
        "Find the crystal beyond the ruins to the north. Leave whenever you like: you come back to the very same spot." +
        (settings.syncCode ? " To continue in another browser, open this page's address there." : "");
    let focus: string | undefined;
    while (!game.isInProgress) {
        const latest = await describeLatestAsync(game);
        const labels = [...(latest ? ["Continue"] : []), "New game", "Load", "Add or remove player 2"];
        const choice = await unlessSlotsChange(
            game,
            askAsync("Crystal Island", text, labels, focus, { Continue: latest }),
        );
        focus = choice ?? focus;
        if (choice === "Continue") {
            if (await waitUntilReadyAsync(game)) {
                worked(await game.saves.loadLatestAsync());
            }
        } else if (choice === "New game") {
            if ((!latest || (await confirmNewGameAsync())) && (await waitUntilReadyAsync(game))) {
                worked(await game.startNewGameAsync({ map: "island" }));
            }
        } else if (choice === "Load") {
            await chooseSaveAsync(game);
        } else if (choice) {
            settings.togglePlayers();
        }
    }
}

/** Shows the ending. `trophies` is registered in the group that New Game+ carries. */
export async function runEndingAsync(game: Continuity, trophies: { crystals: number }): Promise<void> {
    trophies.crystals = game.saves.newGamePlusCycle + 1;
    const text =
        "New Game+ starts the island afresh. You keep your crown, and the coins that you left in the camp's blue stash.";
    // Enter also takes the crystal, so a second press must not start anything.
    const choice = await askAsync("The crystal is yours!", text, ["New Game+", "Keep exploring"], "Keep exploring");
    if (choice === "New Game+") {
        worked(await game.startNewGamePlusAsync({ carry: { groups: ["trophies"] }, map: "island" }));
    }
}
