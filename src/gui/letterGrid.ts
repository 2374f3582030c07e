import type { MenuCommand } from "./controls.js";

const [Shift, Space, Erase] = ["⇧", "␣", "⌫"];

/** The labels of the grid's keys, row by row. */
export const LetterRows: readonly (readonly string[])[] = [
    [..."1234567890"],
    [..."abcdefghij"],
    [..."klmnopqrst"],
    [..."uvwxyz-", Shift, Space, Erase],
];

/** Spells a name with one player's menu keys or gamepad. Below its letters is a row with Cancel and the accept button. */
export class LetterGrid {
    /** The selection starts on the accept button. */
    public row = LetterRows.length;
    public column = LetterRows[0].length - 1;
    private _isShifted = true;
    /** The first letter replaces the name that was suggested, as typing over a selection does. */
    private _isFresh = true;

    /** The button that is selected, or undefined on a letter. */
    public get button(): "cancel" | "accept" | undefined {
        const isLeft = this.column < LetterRows[0].length / 2;
        return this.row < LetterRows.length ? undefined : isLeft ? "cancel" : "accept";
    }

    public labelOf(key: string): string {
        return this._isShifted ? key.toUpperCase() : key;
    }

    /** Moves the selection, which wraps around at the edges. */
    public move(command: MenuCommand): void {
        const [rows, columns] = [LetterRows.length + 1, LetterRows[0].length];
        const across = (Number(command === "right") - Number(command === "left")) * (this.button ? columns / 2 : 1);
        this.column = (this.column + across + columns) % columns;
        this.row = (this.row + Number(command === "down") - Number(command === "up") + rows) % rows;
    }

    /** What `name` becomes when the selected letter is pressed. */
    public press(name: string): string {
        const key = LetterRows[this.row][this.column];
        const typed = key === Space ? " " : this.labelOf(key);
        this._isShifted = key === Shift && !this._isShifted;
        if (key === Shift) {
            return name;
        }
        const kept = key === Erase ? [...name].slice(0, -1).join("") : (this._isFresh ? "" : name) + typed;
        this._isFresh = false;
        return kept;
    }
}
