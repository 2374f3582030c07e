// Saves as files that leave and enter the game.
import { check, describe } from "../common/checks.js";
import type { IIssue } from "../common/issues.js";
import type { ISave } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { hasMagic, readHeader } from "../format/container.js";
import { decodeFront, decodeSave, encodeSave } from "../format/saveFile.js";
import { runSlicedAsync } from "../format/steps.js";
import type { ISlotContext } from "./context.js";
import { checkVersion, readSaveAsync, slotInfoOf } from "./reading.js";
import type { Shelf } from "./shelf.js";
import type { IPrepared } from "./write.js";

/** What players pick by mistake, by how the file starts. */
const OtherFiles: readonly (readonly [RegExp, string])[] = [
    [/^\x89PNG/, "a PNG picture"],
    [/^\xff\xd8\xff/, "a JPEG picture"],
    [/^(GIF8|RIFF....WEBP|....ftyp(hei|avi|mif))/s, "a picture"],
    [/^PK/, "a ZIP archive"],
];

/** The file of the save that a load would take. */
export async function exportAsync(
    context: ISlotContext,
    shelf: Shelf,
    slot: string,
    issues: IIssue[],
): Promise<Uint8Array<ArrayBuffer>> {
    const copies = await shelf.listSlotAsync(slot);
    const { copy, bytes, front, save } = await readSaveAsync(context, shelf, slot, copies, issues);
    if (!copy.isOverlay) {
        return new Uint8Array(bytes.subarray(0, front.header.body.end));
    }
    checkVersion(save.meta, context);
    const { start, end } = front.header.picture;
    const picture = front.info.picture && { ...front.info.picture, bytes: new Uint8Array(bytes.subarray(start, end)) };
    return runSlicedAsync(encodeSave(save, picture));
}

/** A private copy of a file to import. What is plainly no save is refused before anything is copied. */
export function copyFile(bytes: Uint8Array): Uint8Array {
    check(ArrayBuffer.isView(bytes) && bytes.BYTES_PER_ELEMENT === 1, "bytes", "a Uint8Array", bytes);
    if (bytes.length === 0) {
        throw new Failure("invalidInput", "The file is empty.");
    }
    if (!hasMagic(bytes)) {
        const start = String.fromCharCode(...bytes.subarray(0, 12));
        const other = OtherFiles.find(([pattern]) => pattern.test(start));
        throw new Failure("invalidInput", other ? `The file is ${other[1]}, not a save.` : "The file is not a save.");
    }
    return new Uint8Array(bytes.subarray(0, readHeader(bytes).body.end));
}

/** Checks a file as a load would. */
export async function prepareImportAsync(
    context: ISlotContext,
    slot: string,
    bytes: Uint8Array,
    checkSave: (save: ISave) => void,
): Promise<IPrepared<{ info: ISlotInfo }>> {
    const { header, info } = await runSlicedAsync(decodeFront(bytes));
    if (info.content !== "save") {
        throw new Failure("invalidInput", "The file holds a profile's data, not a save.");
    }
    if (info.gameId !== context.gameId) {
        const message = `The file is a save of another game: ${describe(info.gameId)}, not ${describe(context.gameId)}.`;
        throw new Failure("invalidInput", message);
    }
    checkVersion(info, context);
    checkSave(await runSlicedAsync(decodeSave(bytes, { header, info })));
    return { bytes, fields: { info: slotInfoOf(slot, { header, info }) } };
}
