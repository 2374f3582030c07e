import type { Nullable } from "@babylonjs/core/types.js";
import type { ISlotInfo } from "../common/slotInfo.js";

/** Something that a `SlotScreen` can offer. "save" includes saving over a manual slot. */
export type SlotAction = "save" | "load" | "delete" | "export" | "import";

export type SlotButton = SlotAction | "overwrite";

/** A slot, or null for the row that makes a new save. */
export type SlotRow = Nullable<ISlotInfo>;

/** What an open slot screen shows, and what is selected in it. */
export class SlotState {
    /** Null until the first listing has arrived. */
    public slots: Nullable<readonly ISlotInfo[]> = null;
    public rowIndex = 0;
    public buttonIndex = 0;
    /** The first row in view. */
    public firstRow = 0;
    /** How many rows are in view. */
    public pageSize = 1;
    public question: Nullable<{ action: "delete" | "overwrite"; slot: string; isYesSelected: boolean }> = null;
    public message: Nullable<{ text: string; isFailure: boolean }> = null;
    public isWorking = false;

    public constructor(private readonly _actions: readonly SlotAction[]) {}

    public get rows(): SlotRow[] {
        return [...(this._actions.includes("save") ? [null] : []), ...(this.slots ?? [])];
    }

    /** Undefined when there are no rows. */
    public get row(): SlotRow | undefined {
        return this.rows[this.rowIndex];
    }

    /** The buttons of the selected row. */
    public get buttons(): SlotButton[] {
        const { row } = this;
        if (row === undefined && this.slots === null) {
            return [];
        }
        // The game writes the other kinds of slot by itself, and would write over a save that was put there.
        const overwrite: SlotButton[] = row?.kind === "manual" ? ["overwrite"] : [];
        const own: SlotButton[] = row ? ["load", ...overwrite, "delete", "export"] : row === null ? ["save"] : [];
        return [...own, "import" as const].filter((id) => this._actions.includes(id === "overwrite" ? "save" : id));
    }

    /** Takes a new listing. The selection goes to `selected`, or stays with its slot wherever that has moved to. */
    public setSlots(slots: readonly ISlotInfo[], selected?: string): void {
        const button = this.buttons[this.buttonIndex];
        const slot = selected ?? this.row?.slot;
        this.slots = slots;
        const index = this.rows.findIndex((row) => row?.slot === slot);
        this._show(index >= 0 ? index : this.rowIndex);
        // The button stays too: after a delete, one press too many meets a question and does not load the next save.
        this.buttonIndex = selected === undefined ? Math.max(0, this.buttons.indexOf(button)) : 0;
        if (!slots.some(({ slot }) => slot === this.question?.slot)) {
            this.question = null;
        }
    }

    /** Takes the number of rows that fit, and keeps the selection in view. */
    public setPageSize(pageSize: number): void {
        this.pageSize = pageSize;
        this._show(this.rowIndex);
    }

    /** The player's choice of a row. The message goes, since it was about another. */
    public select(index: number): void {
        this._show(index);
        this.buttonIndex = 0;
        this.message = null;
    }

    /** Moves the view. The selection comes along, so that no button acts on a row that cannot be seen. */
    public scroll(rows: number): void {
        this.firstRow = clamp(this.firstRow + rows, 0, this.rows.length - this.pageSize);
        const index = clamp(this.rowIndex, this.firstRow, this.firstRow + this.pageSize - 1);
        if (index !== this.rowIndex) {
            this.select(index);
        }
    }

    /** Follows an arrow key, round the ends. */
    public move(direction: "up" | "down" | "left" | "right"): void {
        const step = direction === "up" || direction === "left" ? -1 : 1;
        this.message = null;
        if (this.question) {
            this.question.isYesSelected = !this.question.isYesSelected;
        } else if (direction === "up" || direction === "down") {
            this.select(wrap(this.rowIndex + step, this.rows.length));
        } else {
            this.buttonIndex = wrap(this.buttonIndex + step, this.buttons.length);
        }
    }

    /** Puts the selection on a row, and moves the view no further than it takes to show it. */
    private _show(index: number): void {
        this.rowIndex = clamp(index, 0, this.rows.length - 1);
        const firstRow = clamp(this.firstRow, this.rowIndex - this.pageSize + 1, this.rowIndex);
        this.firstRow = clamp(firstRow, 0, this.rows.length - this.pageSize);
    }
}

/** `min` wins when the range is empty. */
const clamp = (value: number, min: number, max: number): number => Math.max(min, Math.min(max, value));

const wrap = (value: number, count: number): number => (count > 0 ? (value + count) % count : 0);
