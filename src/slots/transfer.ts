// Saves as files that leave and enter the game.
import { check, describe } from "../common/checks.js";
import type { IIssue } from "../common/issues.js";
import type { ISave } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { decodeAhead } from "../format/decodeAhead.js";
import { hasMagic } from "../format/container.js";
import { decodeFront, decodeSave, encodeSave } from "../format/saveFile.js";
import type { ISeal } from "../format/seal.js";
import { runSlicedAsync } from "../format/steps.js";
import type { ISlotContext } from "./context.js";
import type { CopyIndex } from "./copyIndex.js";
import { checkVersion, readOrderAsync, readSaveAsync, slotInfoOf } from "./reading.js";
import type { IPrepared } from "./write.js";

/** A file to import. */
export type SaveFile = Uint8Array | ArrayBuffer | Blob;

/** Enough of a file's start for the longest key that a saves folder puts before a save, and the save's header. */
const StartLength = 32_768;

/** What players pick by mistake, by how the file starts. */
const OtherFiles: readonly (readonly [RegExp, string])[] = [
    [/^\x89PNG/, "a PNG picture"],
    [/^\xff\xd8\xff/, "a JPEG picture"],
    [/^(GIF8|RIFF....WEBP|....ftyp(hei|avi|mif))/s, "a picture"],
    [/^PK/, "a ZIP archive"],
];

/** The file of the save that a load would take, under the game's present seal. */
export async function exportAsync(
    context: ISlotContext,
    index: CopyIndex,
    slot: string,
    issues: IIssue[],
): Promise<Uint8Array<ArrayBuffer>> {
    const readOrder = await readOrderAsync(index, slot);
    const { copy, bytes, front, save } = await readSaveAsync(context, index, { name: slot, readOrder }, issues);
    const { seal } = index.store;
    if (!copy.isOverlay) {
        return runSlicedAsync(seal.close(new Uint8Array(bytes.subarray(0, front.header.body.end))));
    }
    checkVersion(save.meta, context);
    const { start, end } = front.header.picture;
    const picture = front.info.picture && { ...front.info.picture, bytes: new Uint8Array(bytes.subarray(start, end)) };
    return runSlicedAsync(seal.close(await runSlicedAsync(encodeSave(save, picture))));
}

/** A private copy of the save in a file, as it is at the call. What is plainly no save is refused before it is read. */
export async function copyFileAsync(file: SaveFile, seal: ISeal): Promise<Uint8Array> {
    // By tag, since a file may come from another frame, whose classes are others.
    const type = Object.prototype.toString.call(file).slice(8, -1);
    check(
        ["Uint8Array", "ArrayBuffer", "Blob", "File"].includes(type),
        "file",
        "a Uint8Array, ArrayBuffer or Blob",
        file,
    );
    if ("arrayBuffer" in file) {
        const readAsync = async (start: number, end: number): Promise<Uint8Array> =>
            new Uint8Array(await file.slice(start, end).arrayBuffer());
        return readAsync(...locateSave(await readAsync(0, StartLength), seal));
    }
    const bytes = ArrayBuffer.isView(file) ? file : new Uint8Array(file);
    return new Uint8Array(bytes.subarray(...locateSave(bytes, seal)));
}

/** Where the save lies in a file that starts with `bytes`. */
function locateSave(bytes: Uint8Array, seal: ISeal): [start: number, end: number] {
    if (bytes.length === 0) {
        throw new Failure("invalidInput", "The file is empty.");
    }
    // In a saves folder, a file with a long name starts with the length of its key, and the key.
    const start = hasMagic(bytes) ? 0 : 4 + bytes[0] + 256 * bytes[1];
    const save = bytes.subarray(start);
    if (!hasMagic(save)) {
        const text = String.fromCharCode(...bytes.subarray(0, 12));
        const other = OtherFiles.find(([pattern]) => pattern.test(text));
        throw new Failure("invalidInput", other ? `The file is ${other[1]}, not a save.` : "The file is not a save.");
    }
    return [start, start + seal.readHeader(save).body.end];
}

/** Checks a file as a load would. */
export async function prepareImportAsync(
    context: ISlotContext,
    slot: string,
    stored: Uint8Array,
    seal: ISeal,
    checkSave: (save: ISave) => void,
): Promise<IPrepared<{ info: ISlotInfo }>> {
    const bytes = await runSlicedAsync(seal.open(stored, "body", true));
    const { header, info } = await runSlicedAsync(decodeFront(bytes));
    if (info.content !== "save") {
        throw new Failure("invalidInput", "The file holds a profile's data, not a save.");
    }
    if (info.gameId !== context.gameId) {
        const message = `The file is a save of another game: ${describe(info.gameId)}, not ${describe(context.gameId)}.`;
        throw new Failure("invalidInput", message);
    }
    checkVersion(info, context);
    const save = await runSlicedAsync(decodeSave(bytes, { header, info }));
    await runSlicedAsync(decodeAhead(save.sections));
    checkSave(save);
    return {
        bytes: stored,
        fields: { info: slotInfoOf({ name: slot }, { header, info, storedLength: stored.length }) },
    };
}
