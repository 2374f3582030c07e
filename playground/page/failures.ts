// Shows each failure for as long as it lasts, in a bar above the game, where it covers nothing.
import type { Continuity } from "babylon-continuity";
import { say } from "./dialogs.js";
import { canvas, find } from "./html.js";

const lines = new Map<string, { text: string; line: HTMLElement }>();

/** Shows a line until the player dismisses it, or `topic` is given no text. `actions` are buttons, by their labels. */
export function showFailure(topic: string, text?: string, actions: Record<string, () => void> = {}): void {
    if (lines.get(topic)?.text === text) {
        return;
    }
    lines.get(topic)?.line.remove();
    lines.delete(topic);
    if (text !== undefined) {
        const line = find("#failures").appendChild(document.createElement("div"));
        line.appendChild(document.createElement("p")).textContent = text;
        for (const [label, act] of Object.entries({ ...actions, Dismiss: () => {} })) {
            const button = line.appendChild(document.createElement("button"));
            button.textContent = label;
            button.onclick = () => {
                line.remove();
                canvas.focus();
                act();
            };
        }
        lines.set(topic, { text, line });
    }
}

/** Listens to a game for what the players must know. `openSaves` shows the list of saves. */
export function showFailuresOf(game: Continuity, openSaves: () => void): void {
    const failedCells = new Map<string, string>();
    game.onIssueObservable.add(({ code, message }) => {
        console.warn(`${code}: ${message}`);
        if (code === "cellFailed") {
            failedCells.set(message.split('"')[1], message);
        } else if (code === "conflictKept") {
            say("This game was also played in another tab or browser. That progress is kept under Load.");
        } else if (code === "saveFailed" && !game.isInProgress) {
            say(message);
        }
    });
    game.world.onMapStartedObservable.add(() => failedCells.clear());
    game.scene.onBeforeRenderObservable.add(() => {
        failedCells.forEach((_, id) => game.world.isCellLoaded(id) && failedCells.delete(id));
        showFailure("cells", failedCells.values().next().value);
    });

    const conflict =
        "Another tab or browser has saved this game too. Both saves are kept, and Continue takes the one that was played more.";
    game.saves.onSaveFinishedObservable.add(({ result }) => {
        showFailure("conflict", result.status === "conflict" ? conflict : undefined, { "Show saves": openSaves });
        // A save that fails again is shown again, also when the player has dismissed the last one.
        ["save", "call"].forEach((topic) => showFailure(topic));
        showFailure("save", result.ok || result.status === "conflict" ? undefined : `Not saved. ${result.message}`);
    });
    game.saves.onLoadFinishedObservable.add(({ result }) => {
        if (result.ok) {
            ["conflict", "call"].forEach((topic) => showFailure(topic));
        }
    });
}
