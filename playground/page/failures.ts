// Shows each failure for as long as it lasts.
import type { Continuity } from "babylon-continuity";
import { say } from "./dialogs.js";
import { find } from "./html.js";

const lines = new Map<string, HTMLElement>();

/** Shows a line until `topic` is given no text. */
export function showFailure(topic: string, text?: string): void {
    const line = lines.get(topic) ?? document.createElement("p");
    if (text === undefined) {
        line.remove();
        lines.delete(topic);
    } else if (line.textContent !== text) {
        line.textContent = text;
        lines.set(topic, find("#failures").appendChild(line));
    }
}

/** Listens to a game for what the players must know. */
export function showFailuresOf(game: Continuity): void {
    const failedCells = new Map<string, string>();
    game.onIssueObservable.add(({ code, message }) => {
        console.warn(`${code}: ${message}`);
        if (code === "cellFailed") {
            failedCells.set(message.split('"')[1], message);
        } else if (code === "conflictKept") {
            say("This game was also played in another tab. That progress is kept under Load.");
        }
    });
    game.world.onMapStartedObservable.add(() => failedCells.clear());
    game.scene.onBeforeRenderObservable.add(() => {
        failedCells.forEach((_, id) => game.world.isCellLoaded(id) && failedCells.delete(id));
        showFailure("cells", failedCells.values().next().value);
    });

    const conflict = "Another tab has saved this game too. Both saves are kept, and Continue takes the longer one.";
    game.saves.onSaveFinishedObservable.add(({ result }) => {
        showFailure("conflict", result.status === "conflict" ? conflict : undefined);
        showFailure("save", result.ok || result.status === "conflict" ? undefined : `Not saved. ${result.message}`);
    });
    game.saves.onLoadFinishedObservable.add(({ result }) => result.ok && showFailure("conflict"));
}
