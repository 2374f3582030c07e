import { formatDuration } from "../common/duration.js";
import type { FailureStatus } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { defaultKeyName } from "./controls.js";

/** The words of a `SlotScreen`. */
export interface ISlotScreenStrings {
    /** Default "Saves". */
    title: string;
    /** The button that makes a new save. */
    save: string;
    /** The button that makes a new save under a name that the player types. */
    saveAs: string;
    /** The button that gives a slot another name. */
    rename: string;
    /** The button that saves over a slot. */
    overwrite: string;
    /** The button that loads a slot. */
    load: string;
    /** The button that deletes a slot. */
    delete: string;
    /** The button that downloads a slot as a file. */
    export: string;
    /** The button that makes a slot from a file. */
    import: string;
    /** The button that closes the screen. */
    close: string;
    /** The button that declines a question. */
    cancel: string;
    /** The heading of the row that makes a new save. */
    newSave: string;
    /** In place of the list when there are no saves. */
    empty: string;
    /** In place of a picture that a save lacks. */
    noPicture: string;
    /** While a call runs. */
    working: string;
    /** When the browser will not open its file dialog, as after a gamepad's button. */
    noFileDialog: string;
    /** Above the field in which a name is typed. */
    namePrompt: string;
    /** Under that field, for a name that is empty or longer than 128 characters. */
    badName: string;
    /** Under that field, for a name that another slot has. */
    nameTaken: string;
    /** The tag of the save that "Continue" opens. */
    latest: string;
    /** The tag of both saves of a conflict. */
    conflict: string;
    /** Under the buttons while a save of a conflict is selected; `other` is the save that it conflicts with. */
    conflictDetail(selected: ISlotInfo, other: ISlotInfo): string;
    /** The name of a new slot. Numbers are tried from 1 until a name is free. */
    newSlotName(number: number): string;
    /** A row's heading, default the slot's name. */
    name(info: ISlotInfo): string;
    /** The tag at the right of a row's heading, such as "Auto". */
    kind(info: ISlotInfo): string;
    /** A row's second line, default its place and its New Game+ cycle. */
    place(info: ISlotInfo): string;
    /** A row's third line, default its play time and its date. A narrow screen breaks it at its first " · ". */
    time(info: ISlotInfo): string;
    /** The question before a slot is deleted or overwritten. */
    confirm(action: "delete" | "overwrite", slot: string): string;
    /** After a call has succeeded. */
    done(action: "save" | "overwrite" | "delete" | "export" | "import", slot: string): string;
    /** After a slot has been renamed to `slot`. */
    renamed(slot: string): string;
    /** After a call has failed. `message` is the result's own, in English. */
    failed(status: FailureStatus, message: string): string;
    /** The line that says which keys work. A touch screen has none. */
    hint(confirmKey: string, backKey: string): string;
    /** A key's name in the hint, from its `KeyboardEvent.code`, or from "GamepadA" or "GamepadB". */
    keyName(code: string): string;
    /** The name of an exported file, default the slot's name and ".save". */
    fileName(slot: string): string;
}

/** Other statuses are best told by the result's own message, which names the cause. */
const failures: Partial<Record<FailureStatus, string>> = {
    busy: "The game is still loading. Try again in a moment.",
    notFound: "That save is no longer there.",
    missingMap: "That save needs a map that this game does not have.",
    travelFailed: "The map of that save could not be opened.",
    replaced: "Another load took over.",
    damaged: "That save is damaged and cannot be opened.",
    tampered: "That save was changed, or is not from this game, and cannot be opened.",
    newerVersion: "That save is from a newer version of the game.",
    tooLarge: "That save is too large.",
    storageFull: "There is no room left. Delete a save and try again.",
    notInProgress: "Start or load a game first.",
    notAuthority: "Only the server can save and load this game.",
};

const kinds = { manual: "", quick: "Quick", auto: "Auto", checkpoint: "Checkpoint" };
const pastTenses = { save: "Saved", overwrite: "Saved", delete: "Deleted", export: "Exported", import: "Imported" };

/** A name short enough to leave room for the rest of its sentence. */
function quote(slot: string): string {
    const letters = [...slot];
    return `“${letters.length > 28 ? `${letters.slice(0, 27).join("")}…` : slot}”`;
}

export const defaultSlotStrings: ISlotScreenStrings = {
    title: "Saves",
    save: "Save",
    saveAs: "Save as…",
    rename: "Rename",
    overwrite: "Overwrite",
    load: "Load",
    delete: "Delete",
    export: "Export",
    import: "Import",
    close: "Close",
    cancel: "Cancel",
    newSave: "New save",
    empty: "No saves yet",
    noPicture: "No picture",
    working: "Working…",
    noFileDialog: "Use the mouse or the keyboard to choose a file.",
    namePrompt: "Name of the save",
    badName: "Type a name of 1 to 128 characters.",
    nameTaken: "Another save has that name.",
    latest: "Continue",
    conflict: "Conflict",
    conflictDetail: (selected, other) =>
        `Two tabs or devices saved. This save has ${formatDuration(selected.playTimeMs)} played, the other ${formatDuration(other.playTimeMs)}.`,
    newSlotName: (number) => `Save ${number}`,
    name: ({ slot }) => slot,
    kind: ({ kind, slot }) => (slot.startsWith(kinds[kind]) ? "" : kinds[kind]),
    place: ({ location, map, newGamePlusCycle: cycle }) =>
        [location ?? map, cycle > 0 && `New Game+ ${cycle}`].filter(Boolean).join(" · "),
    time: ({ playTimeMs, savedAt }) =>
        `${formatDuration(playTimeMs)} played · ${savedAt.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}`,
    confirm: (action, slot) =>
        action === "delete" ? `Delete ${quote(slot)}? This cannot be undone.` : `Save over ${quote(slot)}?`,
    done: (action, slot) => `${pastTenses[action]} ${quote(slot)}.`,
    renamed: (slot) => `Renamed to ${quote(slot)}.`,
    failed: (status, message) => failures[status] ?? message,
    hint: (confirmKey, backKey) => `${confirmKey} to choose · ${backKey} to go back`,
    keyName: defaultKeyName,
    fileName: (slot) => `${slot}.save`,
};
