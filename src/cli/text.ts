// What the command prints for people.
import { formatDuration } from "../common/duration.js";
import { isPlainObject } from "../common/fields.js";
import type { IDifference } from "../inspect/diffSaves.js";
import type { ISaveView } from "../inspect/readSave.js";
import type { IListedSave } from "./saveFiles.js";

const MaxValueLength = 200;

/** Spells out, as JSON would, each character that could move the cursor, start a terminal's escape or reorder a line. */
export function escapeControls(line: string): string {
    return line.replace(
        /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
        (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
}

/** A table with a row for each save. */
export function listingLines(saves: readonly IListedSave[]): string[] {
    if (saves.length === 0) {
        return ["No saves."];
    }
    const rows = saves.map((save) =>
        [
            save.gameId,
            save.profile ?? "-",
            save.slot ?? "-",
            save.kind,
            save.savedAt.replace("T", " ").slice(0, -5),
            formatDuration(save.playTimeMs),
            save.location ?? save.map ?? "-",
            `${save.version}`,
            `${save.byteLength}`,
            save.file,
        ].map((cell, column, { length }) => escapeControls(column < length - 1 ? shorten(cell) : cell)),
    );
    rows.unshift(["Game", "Profile", "Slot", "Kind", "Saved (UTC)", "Played", "Place", "Version", "Bytes", "File"]);
    const widths = rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, row[column].length), 0));
    return rows.map((row) =>
        row
            .map((cell, column) => cell.padEnd(widths[column]))
            .join("  ")
            .trimEnd(),
    );
}

/** The info, and then each section with its records. */
export function* saveLines({ info, sections }: ISaveView): Iterable<string> {
    yield* fieldLines(info, "");
    for (const { key, owner, records } of sections) {
        yield* ["", `${key}  ${show(owner)}`];
        for (const { id, part, isEnabled, isDestroyed, value, extra, ...place } of records) {
            const notes = [part, !isEnabled && "disabled", isDestroyed && "destroyed"].filter(Boolean);
            yield `  ${id} (${notes.join(", ")})`;
            yield* fieldLines({ ...place, ...extra }, "    ");
            if (isPlainObject(value) && !value.$type && Object.keys(value).length > 0) {
                yield "    value:";
                yield* fieldLines(value, "      ");
            } else if (value !== undefined) {
                yield `    value: ${show(value)}`;
            }
        }
    }
}

/** A line for each difference, with each section's under its hint. */
export function* differenceLines(differences: readonly IDifference[]): Iterable<string> {
    if (differences.length === 0) {
        yield "No differences.";
    }
    let heading: string | undefined;
    for (const { id, property, before, after, hint } of differences) {
        if (hint && hint !== heading) {
            yield hint;
        }
        heading = hint;
        yield `${hint ? "  " : ""}${id}  ${property}: ${show(before)} -> ${show(after)}`;
    }
}

function fieldLines(fields: object, indent: string): string[] {
    return Object.entries(fields).map(([name, value]) => `${indent}${name}: ${show(value)}`);
}

function show(value: unknown): string {
    return value === undefined ? "(none)" : shorten(JSON.stringify(value));
}

function shorten(text: string): string {
    return text.length > MaxValueLength ? `${text.slice(0, MaxValueLength)}…` : text;
}
