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
    /** How many rows fit; the view sets it. */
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

    /** Takes a new listing. The selection stays with its slot, wherever that has moved to. */
    public setSlots(slots: readonly ISlotInfo[], selected = this.row?.slot): void {
        const button = this.buttons[this.buttonIndex];
        const wasOn = this.row?.slot;
        this.slots = slots;
        const index = this.rows.findIndex((row) => row?.slot === selected);
        this.select(index >= 0 ? index : this.rowIndex);
        // After a delete, one press too many should meet a question, and not load the next save.
        const keepsButton = this.row?.slot === wasOn || button === "delete";
        this.buttonIndex = keepsButton ? Math.max(0, this.buttons.indexOf(button)) : 0;
        if (!slots.some(({ slot }) => slot === this.question?.slot)) {
            this.question = null;
        }
    }

    /** Selects a row and its first button, and brings the row into view. */
    public select(index: number): void {
        this.rowIndex = clamp(index, 0, this.rows.length - 1);
        this.buttonIndex = 0;
        this.firstRow = clamp(this.firstRow, this.rowIndex - this.pageSize + 1, this.rowIndex);
        this.scroll(0);
    }

    /** Moves the view. The selection comes along, so that no button acts on a row that cannot be seen. */
    public scroll(rows: number): void {
        this.firstRow = clamp(this.firstRow + rows, 0, this.rows.length - this.pageSize);
        const index = clamp(this.rowIndex, this.firstRow, this.firstRow + this.pageSize - 1);
        if (index !== this.rowIndex) {
            this.rowIndex = index;
            this.buttonIndex = 0;
        }
    }

    /** Follows an arrow key, round the ends. */
    public move(direction: "up" | "down" | "left" | "right"): void {
        const step = direction === "up" || direction === "left" ? -1 : 1;
        if (this.question) {
            this.question.isYesSelected = !this.question.isYesSelected;
        } else if (direction === "up" || direction === "down") {
            this.select(wrap(this.rowIndex + step, this.rows.length));
        } else {
            this.buttonIndex = wrap(this.buttonIndex + step, this.buttons.length);
        }
    }
}

/** `min` wins when the range is empty. */
const clamp = (value: number, min: number, max: number): number => Math.max(min, Math.min(max, value));

const wrap = (value: number, count: number): number => (count > 0 ? (value + count) % count : 0);
