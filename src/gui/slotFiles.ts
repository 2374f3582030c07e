// The slot screen's calls that need more than one step: new slots, and saves as files.
import { Tools } from "@babylonjs/core/Misc/tools.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { withSuffix } from "../common/checks.js";
import type { Result } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import type { Continuity } from "../plugin/continuity.js";

type Saves = Continuity["saves"];
type Written = Result<{ info: ISlotInfo }>;

/** The new slots that are being written, so that two players who save at once get one each. */
const claims = new WeakMap<Saves, Set<string>>();

/** The first of `nameOf(1)`, `nameOf(2)` and so on that is not taken. */
export function firstFreeName(taken: ReadonlySet<string>, nameOf: (number: number) => string): string {
    for (let number = 1; number <= taken.size + 1; number++) {
        const name = nameOf(number).normalize("NFC");
        if (!taken.has(name)) {
            return name;
        }
    }
    throw new Error("strings.newSlotName must give a different name for each number.");
}

/** Writes to a slot that holds nothing, so that no save is replaced without a question. */
export async function writeNewSlotAsync(
    saves: Saves,
    nameOf: (number: number) => string,
    write: (slot: string) => Promise<Written>,
): Promise<Written> {
    const claimed = claims.get(saves) ?? new Set();
    claims.set(saves, claimed);
    const listing = await saves.listAsync();
    if (!listing.ok) {
        return listing;
    }
    const taken = new Set(listing.slots.map(({ slot }) => slot));
    for (;;) {
        const slot = firstFreeName(new Set([...taken, ...claimed]), nameOf);
        claimed.add(slot);
        try {
            // A listing can be out of date by now, and leaves out saves that this version cannot open.
            const { status } = await saves.exportAsync(slot);
            if (!["success", "damaged", "tampered", "newerVersion", "tooLarge"].includes(status)) {
                return await write(slot);
            }
            taken.add(slot);
        } finally {
            claimed.delete(slot);
        }
    }
}

/** Hands a slot to the browser as a download. */
export async function downloadSlotAsync(saves: Saves, slot: string, fileName: string): Promise<Result> {
    const result = await saves.exportAsync(slot);
    if (result.ok) {
        Tools.Download(new Blob([result.bytes], { type: "application/octet-stream" }), fileName);
    }
    return result;
}

/** Opens the browser's file dialog. Returns false when it refuses, as it does without a recent click or key. */
export function chooseFile(document: Nullable<Document>, onChosen: (file: File) => void): boolean {
    try {
        const input = document!.createElement("input");
        input.type = "file";
        input.onchange = () => input.files?.length && onChosen(input.files[0]);
        input.showPicker();
        return true;
    } catch {
        return false;
    }
}

/** Stores a file in a new slot that is named after it. */
export function importFileAsync(saves: Saves, file: File): Promise<Written> {
    const stem = file.name.normalize("NFC").replace(/(?<=.)\.[a-z]\w*$/i, "");
    return writeNewSlotAsync(saves, numbered(stem), (slot) => saves.importAsync(slot, file));
}

/** Gives `name`, then "name (2)" and so on, each cut to the length of a slot's name. */
export function numbered(name: string): (number: number) => string {
    return (number) => withSuffix(name, number === 1 ? "" : ` (${number})`);
}
