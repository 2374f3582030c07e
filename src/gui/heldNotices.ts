import type { Player } from "../players/player.js";
import type { ScreenHost } from "./host.js";
import { inset, type Painter } from "./painter.js";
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
        const { theme, delayMs, reasons } = this._options;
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
                paint: this._paint,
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

    private readonly _paint = (painter: Painter): void => {
        const { text, theme } = this._options;
        const width = Math.min(painter.area.width - 32, 56 + 11 * text.length);
        const area = { x: painter.area.width - width - 16, y: painter.area.height - 58, width, height: 42 };
        painter.box(area, theme.panel, 21, theme.accent);
        painter.text(inset(area, 12, 0), text, { size: 17, isBold: true, align: "center" });
    };
}
