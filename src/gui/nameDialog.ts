import type { IScreenTheme } from "./theme.js";

interface INameDialogOptions {
    theme: IScreenTheme;
    words: { title: string; accept: string; cancel: string };
    /** The text that the field starts with, selected. */
    name: string;
    /** The middle of the upper edge of the player's viewport, and its width, in CSS pixels of the window. */
    place: { x: number; y: number; width: number };
    /** What is wrong with a name, in words for the player; undefined when nothing is. */
    findProblem(name: string): string | undefined;
    /** Called once, with null for a cancel, unless `dispose` comes first. */
    onEnd(name: string | null): void;
}

/**
 * Asks for a slot's name. It is an HTML dialog and not part of the canvas, since only a real text field has
 * a phone's keyboard, input methods and the clipboard. A modal dialog also shows over a fullscreen canvas.
 */
export class NameDialog {
    private readonly _dialog: HTMLDialogElement;
    private readonly _field: HTMLInputElement;
    private readonly _problem: HTMLElement;

    public constructor(
        private readonly _document: Document,
        private readonly _options: INameDialogOptions,
    ) {
        const { theme, words, name, place } = _options;
        const width = Math.max(280, Math.min(400, place.width - 16));
        // It stays near the top, where a phone's keyboard does not cover it.
        const dialog = (this._dialog = this._add(_document.body, "dialog", {
            inset: `${Math.max(0, place.y) + 16}px auto auto ${Math.max(0, place.x - width / 2)}px`,
            boxSizing: "border-box",
            width: `${width}px`,
            maxWidth: "100vw",
            margin: "0",
            padding: "16px",
            border: `2px solid ${theme.accent}`,
            borderRadius: "14px",
            background: theme.panel,
            color: theme.text,
            // A phone's browser zooms in on a field whose text is smaller than 16 px.
            font: `17px ${theme.fontFamily}`,
        }));
        const control = { boxSizing: "border-box", height: "44px", border: "0", borderRadius: "8px", font: "inherit" };
        const form = this._add(dialog, "form", { display: "grid", gridTemplateColumns: "1fr 1fr", gap: "10px" });
        const label = this._add(form, "label", { gridColumn: "span 2" }, words.title);
        const fieldStyle = { width: "100%", marginTop: "10px", padding: "0 10px", background: theme.item };
        this._field = this._add(label, "input", { ...control, ...fieldStyle, color: "inherit" });
        Object.assign(this._field, { value: name, dir: "auto", autocomplete: "off", spellcheck: false });
        this._problem = this._add(form, "div", { gridColumn: "span 2", fontSize: "14px", color: theme.danger });
        this._problem.role = "alert";
        const button = (text: string, background: string, color: string): HTMLButtonElement =>
            this._add(form, "button", { ...control, background, color, fontWeight: "600" }, text);
        Object.assign(button(words.cancel, theme.selectedItem, theme.text), { type: "button", onclick: this.cancel });
        button(words.accept, theme.accent, theme.accentText);

        form.onsubmit = (event) => {
            event.preventDefault();
            this.accept();
        };
        dialog.onclose = this.cancel;
        this._ignoreOpeningPress();
        dialog.showModal();
        this._field.select();
    }

    /** Ends with the typed name, or says what is wrong with it and stays. */
    public accept(): void {
        const name = this._field.value.trim().normalize("NFC");
        const problem = this._options.findProblem(name);
        if (problem === undefined) {
            this._end(name);
        } else {
            this._problem.textContent = problem;
            this._field.focus();
        }
    }

    public readonly cancel = (): void => this._end(null);

    /** Removes the dialog, and gives the focus back to where it was. */
    public dispose(): void {
        this._dialog.onclose = null;
        this._dialog.close();
        this._dialog.remove();
    }

    private _end(name: string | null): void {
        this.dispose();
        this._options.onEnd(name);
    }

    /** The key that opened the dialog may still repeat, and the tap that did is followed by mouse events. */
    private _ignoreOpeningPress(): void {
        const dialog = this._dialog;
        let hasNewPress = false;
        const ignore = (event: Event): void => {
            if (!hasNewPress) {
                event.preventDefault();
                event.stopPropagation();
            }
        };
        dialog.onpointerdown = () => void (hasNewPress = true);
        dialog.onkeydown = (event) => {
            hasNewPress ||= !event.repeat;
            ignore(event);
            // What is typed here is not for the game.
            event.stopPropagation();
        };
        dialog.onmousedown = ignore;
        // A click that a screen reader makes has no press before it, and a `detail` of 0.
        dialog.addEventListener("click", (event) => event.detail > 0 && ignore(event), true);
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
