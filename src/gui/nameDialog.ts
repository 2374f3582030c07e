import type { MenuCommand } from "./controls.js";
import { LetterGrid, LetterRows } from "./letterGrid.js";
import type { IScreenTheme } from "./theme.js";

interface INameDialogOptions {
    theme: IScreenTheme;
    words: { title: string; accept: string; cancel: string };
    /** The text that the field starts with, selected. */
    name: string;
    /** Whether other players are using the keyboard. It then stays theirs, and the name is spelt on a grid of letters. */
    isKeyboardShared: boolean;
    /** The middle of the upper edge of the player's viewport, and its width, in CSS pixels of the window. */
    getPlace(): { x: number; y: number; width: number };
    /** What is wrong with a name, in words for the player; undefined when nothing is. */
    findProblem(name: string): string | undefined;
    /** Called once, with null for a cancel, unless `dispose` comes first. */
    onEnd(name: string | null): void;
}

const control = { boxSizing: "border-box", height: "44px", border: "0", borderRadius: "8px", font: "inherit" };

/**
 * Asks for a slot's name. It is HTML and not part of the canvas, since only a real text field has a phone's keyboard,
 * input methods and the clipboard. It is a modal dialog, or a popover where the keyboard is shared, since that takes
 * no focus. Both show over a fullscreen canvas.
 */
export class NameDialog {
    private readonly _box: HTMLElement;
    private readonly _field: HTMLInputElement;
    private readonly _problem: HTMLElement;
    private readonly _buttons: Record<"cancel" | "accept", HTMLElement>;
    private readonly _grid?: LetterGrid;
    private readonly _letters: HTMLElement[][];
    private readonly _focusBefore: Element | null;

    public constructor(
        private readonly _document: Document,
        private readonly _options: INameDialogOptions,
    ) {
        const { theme, words, name, isKeyboardShared } = _options;
        this._focusBefore = _document.activeElement;
        const box = (this._box = this._add(_document.body, isKeyboardShared ? "div" : "dialog", {
            boxSizing: "border-box",
            margin: "0",
            padding: "16px",
            overflow: "auto",
            border: `2px solid ${theme.accent}`,
            borderRadius: "14px",
            background: theme.panel,
            color: theme.text,
            // A phone's browser zooms in on a field whose text is smaller than 16 px.
            font: `17px ${theme.fontFamily}`,
        }));
        const form = this._add(box, "form", { display: "grid", gridTemplateColumns: "1fr 1fr", gap: "10px" });
        const label = this._add(form, "label", { gridColumn: "span 2" }, words.title);
        const fieldStyle = { width: "100%", marginTop: "10px", padding: "0 10px", background: theme.item };
        this._field = this._add(label, "input", { ...control, ...fieldStyle, color: "inherit" });
        Object.assign(this._field, { value: name, dir: "auto", autocomplete: "off", spellcheck: false });
        this._problem = this._add(form, "div", { gridColumn: "span 2", fontSize: "14px", color: theme.danger });
        this._problem.role = "alert";
        this._grid = isKeyboardShared ? new LetterGrid() : undefined;
        this._letters = this._grid ? this._addLetters(form, this._grid) : [];
        const button = (text: string, background: string, color: string): HTMLButtonElement =>
            this._add(form, "button", { ...control, background, color, fontWeight: "600" }, text);
        const cancel = button(words.cancel, theme.selectedItem, theme.text);
        Object.assign(cancel, { type: "button", onclick: this._cancel });
        this._buttons = { cancel, accept: button(words.accept, theme.accent, theme.accentText) };

        form.onsubmit = (event) => {
            event.preventDefault();
            this._accept();
        };
        this._ignoreOpeningPress();
        this.place();
        if (isKeyboardShared) {
            Object.assign(box, { popover: "manual", role: "dialog", ariaLabel: words.title }).showPopover();
            this._showGrid();
        } else {
            box.onclose = this._cancel;
            (box as HTMLDialogElement).showModal();
            this._field.select();
        }
    }

    /** Puts it near the top of its player's viewport, where a phone's keyboard does not cover it, and inside the window. */
    public place(): void {
        const { x, y, width: room } = this._options.getPlace();
        const width = `min(${Math.max(280, Math.min(400, room - 16))}px, 100vw)`;
        const top = `clamp(0px, ${y + 16}px, 100dvh - ${this._grid ? 340 : 190}px)`;
        const left = `clamp(0px, ${x}px - ${width} / 2, 100vw - ${width})`;
        Object.assign(this._box.style, {
            width,
            inset: `${top} auto auto ${left}`,
            maxHeight: `calc(100dvh - ${top})`,
            maxWidth: "none",
        });
    }

    /** Takes a command of its player's menu. Without a grid that comes from a gamepad, since the field has the keys. */
    public obey(command: MenuCommand): void {
        const grid = this._grid;
        if (command === "back" || (command === "confirm" && grid?.button === "cancel")) {
            this._cancel();
        } else if (command === "confirm" && (!grid || grid.button)) {
            this._accept();
        } else if (command === "confirm") {
            this._field.value = grid!.press(this._field.value);
        } else {
            grid?.move(command);
        }
        this._showGrid();
    }

    /** Removes the dialog, and gives the focus back to where it was. */
    public dispose(): void {
        const hasFocus = this._box.contains(this._document.activeElement);
        this._box.onclose = null;
        this._box.remove();
        if (hasFocus) {
            (this._focusBefore as HTMLElement | null)?.focus?.();
        }
    }

    /** Ends with the name, or says what is wrong with it and stays. */
    private _accept(): void {
        const name = this._field.value.trim().normalize("NFC");
        const problem = this._options.findProblem(name);
        if (problem === undefined) {
            return this._end(name);
        }
        this._problem.textContent = problem;
        if (!this._grid) {
            this._field.focus();
        }
    }

    private readonly _cancel = (): void => this._end(null);

    private _end(name: string | null): void {
        this.dispose();
        this._options.onEnd(name);
    }

    private _addLetters(form: HTMLElement, grid: LetterGrid): HTMLElement[][] {
        const columns = `repeat(${LetterRows[0].length}, 1fr)`;
        const table = this._add(form, "div", {
            gridColumn: "span 2",
            display: "grid",
            gridTemplateColumns: columns,
            gap: "3px",
        });
        return LetterRows.map((keys, row) =>
            keys.map((_, column) => {
                const style = { borderRadius: "5px", lineHeight: "30px", textAlign: "center", cursor: "pointer" };
                const letter = this._add(table, "div", style);
                letter.onclick = () => {
                    Object.assign(grid, { row, column });
                    this.obey("confirm");
                };
                return letter;
            }),
        );
    }

    private _showGrid(): void {
        const grid = this._grid;
        if (!grid) {
            return;
        }
        const { theme } = this._options;
        const mark = ({ style }: HTMLElement, isSelected: boolean): void => {
            style.background = isSelected ? theme.accent : theme.selectedItem;
            style.color = isSelected ? theme.accentText : theme.text;
        };
        this._letters.forEach((letters, row) =>
            letters.forEach((letter, column) => {
                letter.textContent = grid.labelOf(LetterRows[row][column]);
                mark(letter, row === grid.row && column === grid.column);
            }),
        );
        Object.entries(this._buttons).forEach(([name, button]) => mark(button, name === grid.button));
    }

    /** The key that opened the dialog may still repeat, and the tap that did is followed by mouse events. */
    private _ignoreOpeningPress(): void {
        const box = this._box;
        let hasNewPress = false;
        const ignore = (event: Event): void => {
            if (!hasNewPress) {
                event.preventDefault();
                event.stopPropagation();
            }
        };
        box.onpointerdown = () => void (hasNewPress = true);
        box.onkeydown = (event) => {
            hasNewPress ||= !event.repeat;
            ignore(event);
            // What is typed here is not for the game.
            event.stopPropagation();
            if (this._grid && event.code === "Escape") {
                this._cancel();
            }
        };
        // On a shared keyboard, only a click into the field takes the keys from the other players.
        box.onmousedown = (event) =>
            this._grid && event.target !== this._field ? event.preventDefault() : ignore(event);
        // A click that a screen reader makes has no press before it, and a `detail` of 0.
        box.addEventListener("click", (event) => event.detail > 0 && ignore(event), true);
    }

    private _add<Tag extends keyof HTMLElementTagNameMap>(
        parent: HTMLElement,
        tag: Tag,
        style: Partial<CSSStyleDeclaration>,
        text = "",
    ): HTMLElementTagNameMap[Tag] {
        const element = this._document.createElement(tag);
        Object.assign(element.style, style);
        element.textContent = text;
        return parent.appendChild(element);
    }
}
