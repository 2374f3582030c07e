import type { Player } from "../players/player.js";
import type { ScreenHost } from "./host.js";
import type { Painter } from "./painter.js";
import { Surface } from "./surface.js";
import type { IScreenTheme } from "./theme.js";

interface INoticeOptions {
    theme: IScreenTheme;
    text: string;
    delayMs: number;
    reasons: readonly string[];
}

/** A notice in the corner of each local player's view, while that player has been held for a while. */
export class HeldNotices {
    private readonly _waits = new Map<Player, { heldMs: number; surface: Surface }>();

    public constructor(
        private readonly _host: ScreenHost,
        private readonly _options: INoticeOptions,
    ) {}

    /** Call before each frame. Holds are timed under a cover too, but nothing shows. */
    public update(elapsedMs: number, isCovered: boolean): void {
        const { theme, text, delayMs, reasons } = this._options;
        const held = this._host.localPlayers.filter(
            (player) => player.isHeld && player.holdReasons.some((reason) => reasons.includes(reason)),
        );
        for (const [player, wait] of this._waits) {
            wait.heldMs += elapsedMs;
            if (!held.includes(player)) {
                wait.surface.hide();
                this._waits.delete(player);
            }
        }
        for (const player of held) {
            const options = {
                name: `HeldNotice ${player.id}`,
                theme,
                getCamera: () => player.camera,
                paint: (painter: Painter) => painter.notice(text, "bottom", theme.accent),
            };
            const wait = this._waits.get(player) ?? { heldMs: 0, surface: new Surface(this._host, options) };
            this._waits.set(player, wait);
            if (wait.heldMs >= delayMs && !isCovered) {
                wait.surface.show();
            } else {
                wait.surface.hide();
            }
        }
    }

    public hide(): void {
        this._waits.forEach(({ surface }) => surface.hide());
        this._waits.clear();
    }
}
