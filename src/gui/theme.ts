import { check, checkChoice } from "../common/checks.js";

/** The look of a screen. Colours are CSS colours. */
export interface IScreenTheme {
    /** A CSS font family list. */
    fontFamily: string;
    /** Dims the game behind a menu. */
    backdrop: string;
    /** The background of a menu, of a corner notice and of the loading overlay. */
    panel: string;
    /** Rows, buttons and the empty part of a bar. */
    item: string;
    /** The selected row. */
    selectedItem: string;
    /** Titles and names. */
    text: string;
    /** Details and hints. */
    mutedText: string;
    /** The selected button, outlines and the full part of a bar. */
    accent: string;
    /** Text on `accent` and on `danger`. */
    accentText: string;
    /** Successes, and players who are ready. */
    success: string;
    /** Failures, and the button that deletes or overwrites. */
    danger: string;
}

export const defaultTheme: IScreenTheme = {
    fontFamily: "system-ui, sans-serif",
    backdrop: "rgba(8, 12, 24, 0.55)",
    panel: "#141b2d",
    item: "#222c45",
    selectedItem: "#2f3d61",
    text: "#f3f6ff",
    mutedText: "#a9b6d3",
    accent: "#ffc94d",
    accentText: "#1c1604",
    success: "#6fe3a1",
    danger: "#ff8f85",
};

/** Lays the game's choices over `defaults`. A key that is misspelt or of the wrong type throws. */
export function withDefaults<T extends object>(name: string, defaults: T, given: Partial<T> = {}): T {
    const merged = { ...defaults };
    for (const [text, value] of Object.entries(given)) {
        const key = checkChoice(`A key of ${name}`, text, Object.keys(defaults)) as keyof T;
        if (value !== undefined) {
            check(typeof value === typeof defaults[key], `${name}.${text}`, `a ${typeof defaults[key]}`, value);
            merged[key] = value as T[keyof T];
        }
    }
    return merged;
}
