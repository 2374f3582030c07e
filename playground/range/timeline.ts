// One row for each bullet: what was on screen at each tick, against what the tracker says of that tick now.
import type { RollbackLoop } from "babylon-continuity";
import type { Match } from "babylon-continuity/match";
import type { IInput } from "./game.js";
import { TicksPerSecond } from "./rules.js";
import { PlaceColors } from "./stage.js";

const Undone = "#ff4d6d";
const FilledIn = "#7dffb0";
const Rows = 30;
const ShownTicks = 5 * TicksPerSecond;

export const Legend = {
    "Shown, then undone": Undone,
    "Missed, then filled in": FilledIn,
};

interface IRow {
    bullet: object;
    color: string;
    index: number;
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

    /** The first tick that no frame has shown. */
    private _unshownTick = 0;

    public constructor(private readonly _canvas: HTMLCanvasElement) {}

    /** `place` is its player's. */
    public add(bullet: object, place: number): void {
        const index = this._added++ % Rows;
        this._rows = this._rows.filter((row) => row.index !== index);
        this._rows.push({
            bullet,
            color: PlaceColors[place],
            index,
            shownAt: new Set(),
            aliveAt: new Set(),
            isWithdrawn: false,
        });
    }

    /** Time runs to the right, up to the present. The ticks after the confirmed one rest on guesses. */
    public draw({ loop, confirmedTick }: Match<IInput>): void {
        this._note(loop);
        const [now, guessedFrom] = [loop.tick, confirmedTick + 1];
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
        pen.fillText(`${ShownTicks / TicksPerSecond} s ago`, 6, 14);
        pen.textAlign = "right";
        pen.fillText(guessedFrom < now ? "guessed · now" : "now", width - 6, 14);

        for (const { color, index, shownAt, aliveAt } of this._rows) {
            for (let tick = now - ShownTicks; tick < now; tick++) {
                const [isAlive, wasShown] = [aliveAt.has(tick), shownAt.has(tick)];
                if (isAlive || wasShown) {
                    pen.fillStyle = !isAlive ? Undone : !wasShown ? FilledIn : color;
                    pen.fillRect(xOf(tick), 20 + index * rowHeight, xOf(tick + 1) - xOf(tick), rowHeight * 0.75);
                }
            }
        }
    }

    /** Notes what the ticks since the last frame showed. */
    private _note({ liveness, historyStart, tick: now }: RollbackLoop): void {
        for (const row of this._rows.filter(({ bullet }) => liveness.isRegistered(bullet))) {
            for (let tick = historyStart; tick < now; tick++) {
                const isAlive = liveness.isAlive(row.bullet, tick);
                row.aliveAt[isAlive ? "add" : "delete"](tick);
                if (isAlive && tick >= this._unshownTick) {
                    this.counts.revived += Number(
                        tick > historyStart && row.shownAt.size > 0 && !row.shownAt.has(tick - 1),
                    );
                    row.shownAt.add(tick);
                }
            }
            const [firstShown] = row.shownAt;
            if (firstShown !== undefined && !row.isWithdrawn && !liveness.isAlive(row.bullet, firstShown)) {
                row.isWithdrawn = true;
                this.counts.withdrawn++;
            }
        }
        this._unshownTick = now;
    }
}
