// One row for each bullet: what was on screen at each tick, against what the tracker says of that tick now.
import type { RollbackLoop } from "babylon-continuity";
import { TickMs } from "./duel.js";
import { SideColors } from "./stage.js";

const Undone = "#ff4d6d";
const FilledIn = "#7dffb0";
const Rows = 30;
const ShownTicks = 150;

export const Legend = {
    Yours: SideColors[0],
    "The rival's": SideColors[1],
    "Shown, then undone": Undone,
    "Missed, then filled in": FilledIn,
};

interface IRow {
    bullet: object;
    side: number;
    place: number;
    shownAt: Set<number>;
    /** Kept here, because the timeline is longer than the tracker's history. */
    aliveAt: Set<number>;
    isWithdrawn: boolean;
}

export class Timeline {
    /** Bullets that were shown but never fired, and bullets that were shown to die but flew on. */
    public readonly counts = { withdrawn: 0, revived: 0 };
    private _rows: IRow[] = [];
    private _added = 0;

    public constructor(
        private readonly _canvas: HTMLCanvasElement,
        private readonly _loop: RollbackLoop,
    ) {}

    public add(bullet: object, side: number): void {
        const place = this._added++ % Rows;
        this._rows = this._rows.filter((row) => row.place !== place);
        this._rows.push({ bullet, side, place, shownAt: new Set(), aliveAt: new Set(), isWithdrawn: false });
    }

    /** Notes what the tick that has just run showed. */
    public note(): void {
        const { liveness, historyStart } = this._loop;
        const tick = this._loop.tick - 1;
        for (const row of this._rows.filter(({ bullet }) => liveness.isRegistered(bullet))) {
            for (let each = historyStart; each <= tick; each++) {
                row.aliveAt[liveness.isAlive(row.bullet, each) ? "add" : "delete"](each);
            }
            const [firstShown] = row.shownAt;
            if (liveness.isAlive(row.bullet, tick)) {
                this.counts.revived += Number(firstShown !== undefined && !row.shownAt.has(tick - 1));
                row.shownAt.add(tick);
            } else if (firstShown !== undefined && !row.isWithdrawn && !liveness.isAlive(row.bullet, firstShown)) {
                row.isWithdrawn = true;
                this.counts.withdrawn++;
            }
        }
    }

    /** Time runs to the right, up to the present. The ticks from `guessedFrom` on rest on guesses. */
    public draw(guessedFrom: number): void {
        const now = this._loop.tick;
        const canvas = this._canvas;
        const [width, height] = [canvas.clientWidth, canvas.clientHeight];
        canvas.width = width * devicePixelRatio;
        canvas.height = height * devicePixelRatio;
        const pen = canvas.getContext("2d")!;
        pen.scale(devicePixelRatio, devicePixelRatio);
        const xOf = (tick: number) => Math.round(width * (1 - (now - tick) / ShownTicks));
        const rowHeight = (height - 20) / Rows;

        pen.fillStyle = "#0c1120";
        pen.fillRect(0, 0, width, height);
        pen.fillStyle = "#2c3657";
        pen.fillRect(xOf(guessedFrom), 0, width, height);
        pen.fillStyle = "#c3cde3";
        pen.font = "13px system-ui, sans-serif";
        pen.fillText(`${Math.round((ShownTicks * TickMs) / 1000)} s ago`, 6, 14);
        pen.textAlign = "right";
        pen.fillText(guessedFrom < now ? "guessed · now" : "now", width - 6, 14);

        for (const { side, place, shownAt, aliveAt } of this._rows) {
            for (let tick = now - ShownTicks; tick < now; tick++) {
                const [isAlive, wasShown] = [aliveAt.has(tick), shownAt.has(tick)];
                if (isAlive || wasShown) {
                    pen.fillStyle = !isAlive ? Undone : !wasShown ? FilledIn : SideColors[side];
                    pen.fillRect(xOf(tick), 20 + place * rowHeight, xOf(tick + 1) - xOf(tick), rowHeight * 0.75);
                }
            }
        }
    }
}
