import type { Nullable } from "@babylonjs/core/types.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { findLatest, findWinners, pairUp } from "./slotConflicts.js";

/** Something that a `SlotScreen` can offer. "save" includes saving under a typed name, and over a manual slot. */
export type SlotAction = "save" | "load" | "delete" | "export" | "rename" | "import";

export type SlotButton = SlotAction | "saveAs" | "overwrite";

/** The buttons of a slot's row. No row has more. */
const slotButtons: readonly SlotButton[] = ["load", "overwrite", "delete", "export", "rename", "import"];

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
    /** The save that "Continue" opens. */
    public latest: ISlotInfo | undefined;
    /** For each side of a conflict, the other side. */
    public rivals: ReadonlyMap<ISlotInfo, ISlotInfo> = new Map();

    /** While a run is on, every save goes to the run's slot, so there is no name to type. */
    public constructor(
        private readonly _actions: readonly SlotAction[],
        private readonly _isRunOn = false,
    ) {}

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
        if (row === undefined) {
            return this.slots ? this._offered(["import"]) : [];
        }
        if (row === null) {
            return this._offered(this._isRunOn ? ["save", "import"] : ["save", "saveAs", "import"]);
        }
        // The game writes the other kinds of slot by itself, and would write over a save that was put there.
        return this._offered(slotButtons.filter((id) => id !== "overwrite" || row.kind === "manual"));
    }

    /** The longest list of buttons that a row can have, which the layout keeps room for. */
    public get mostButtons(): SlotButton[] {
        return [this._offered(slotButtons), this._offered(["save", "saveAs", "import"])].sort(
            (a, b) => b.length - a.length,
        )[0];
    }

    /** Takes a new listing. The selection goes to `selected`, or stays with its slot wherever that has moved to. */
    public setSlots(slots: readonly ISlotInfo[], selected?: string): void {
        const button = this.buttons[this.buttonIndex];
        const slot = selected ?? this.row?.slot;
        const winners = findWinners(slots);
        this.slots = pairUp(slots, winners);
        this.latest = findLatest(slots);
        this.rivals = new Map([
            ...[...winners].map(([loser, winner]) => [winner, loser] as const).reverse(),
            ...winners,
        ]);
        const index = this.rows.findIndex((row) => row?.slot === slot);
        this._show(index >= 0 ? index : this.rowIndex);
        // The selected button stays too, so that an extra press after a delete asks again and does not load the next
        // save.
        const hasImported = selected !== undefined && button === "import";
        this.buttonIndex = hasImported ? 0 : Math.max(0, this.buttons.indexOf(button));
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

    /** Moves the selection for an arrow key, wrapping at the ends. */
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

    private _offered(buttons: readonly SlotButton[]): SlotButton[] {
        return buttons.filter((id) => this._actions.includes(id === "overwrite" || id === "saveAs" ? "save" : id));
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
