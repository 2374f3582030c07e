import type { Continuity } from "../plugin/continuity.js";
import type { ScreenHost } from "./host.js";
import { openSlotScreens } from "./openSlotScreens.js";
import { Surface } from "./surface.js";
import type { IScreenTheme } from "./theme.js";

/** How long each notice stays at least, in milliseconds, so that it can be read. */
const [SavingMs, FailedMs] = [800, 5000];

/** A notice in the canvas's top right corner while a save is written, and for a while after the last has failed. */
export class SavingNotice {
    private readonly _surface: Surface;
    private _savingLeftMs = 0;
    private _failedLeftMs = 0;
    private _shown: "saving" | "saveFailed" | null = null;

    public constructor(
        private readonly _game: Continuity,
        host: ScreenHost,
        theme: IScreenTheme,
        strings: { saving: string; saveFailed: string },
    ) {
        this._surface = new Surface(host, {
            name: "SavingNotice",
            theme,
            paint: (painter) =>
                this._shown === "saveFailed"
                    ? painter.notice(strings.saveFailed, "top", theme.danger)
                    : painter.notice(strings.saving, "top", theme.accent),
        });
        // A quick save can begin and end between two frames.
        host.listen(_game.saves.onSaveStartedObservable, () => (this._savingLeftMs = SavingMs));
        host.listen(_game.saves.onSaveFinishedObservable, ({ result }) => {
            // A save in conflict is stored, and one on a title screen had nothing to store.
            if (result.status !== "notInProgress") {
                this._failedLeftMs = result.ok || result.status === "conflict" ? 0 : FailedMs;
            }
        });
    }

    /** Call before each frame. */
    public update(elapsedMs: number): void {
        // On a narrow canvas it would cover a slot screen's Close button. A failure is worth that.
        const isSaving = (this._savingLeftMs > 0 || this._game.saves.isSaving) && !openSlotScreens.get(this._game);
        const due = this._failedLeftMs > 0 ? "saveFailed" : isSaving ? "saving" : null;
        this._savingLeftMs -= elapsedMs;
        this._failedLeftMs -= elapsedMs;
        if (due !== this._shown) {
            this.hide();
            this._shown = due;
        }
        if (due) {
            this._surface.show();
        }
    }

    public hide(): void {
        this._surface.hide();
    }
}
