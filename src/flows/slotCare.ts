// The calls on slots that also touch the playthrough.
import { checkName } from "../common/checks.js";
import { Failure, type Result } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { callAsync } from "./call.js";
import type { IFlowContext } from "./context.js";
import type { IImportedValues } from "./importValues.js";
import { later } from "./later.js";

/** Switches to another profile's slots. The old one's run must not write into them. */
export function setProfile({ slots, playthrough, thumbnails }: IFlowContext, name: string): void {
    const profile = checkName("profile", name);
    if (profile !== slots.profile) {
        slots.profile = profile;
        playthrough.forget();
        thumbnails.forget();
    }
}

/** Deletes a slot, which is then no longer the current one. */
export function deleteAsync(context: IFlowContext, name: string): Promise<Result> {
    const { slots, playthrough } = context;
    const { epoch } = playthrough;
    return callAsync(context, async () => {
        const slot = aboutToChange(context, name);
        const result = await slots.askAsync((each) => each.deleteAsync(slot));
        if (result.ok && epoch === playthrough.epoch && playthrough.currentSlot === slot) {
            playthrough.currentSlot = null;
        }
        return result;
    });
}

/** Renames a slot. The current slot and the run follow it. */
export function renameAsync(context: IFlowContext, name: string, newName: string): Promise<Result> {
    const { slots, playthrough } = context;
    const { epoch } = playthrough;
    return callAsync(context, async () => {
        const [slot, newSlot] = [aboutToChange(context, name), aboutToChange(context, newName)];
        const result = await slots.askAsync((each) => each.renameAsync(slot, newSlot));
        for (const field of ["currentSlot", "run"] as const) {
            if (result.ok && epoch === playthrough.epoch && playthrough[field] === slot) {
                playthrough[field] = newSlot;
            }
        }
        return result;
    });
}

/** Stores a file that a load would accept. */
export function importAsync(
    context: IFlowContext,
    name: string,
    file: Uint8Array | ArrayBuffer | Blob,
): Promise<Result<{ info: ISlotInfo }>> {
    const { slots, settings } = context;
    return callAsync(context, () => {
        const slot = aboutToChange(context, name);
        // `Slots` copies the file as it is called, which is after this call if its code is still on its way.
        const kept = later.code ? file : copyOf(file);
        return slots.askAsync((each, { checkImport }) =>
            each.importAsync(slot, kept, (save) => checkImport(save, settings)),
        );
    });
}

/** Stores the values of a hand-written save as a slot, if a load would accept them. */
export function importValuesAsync(
    context: IFlowContext,
    name: string,
    imported: IImportedValues,
): Promise<Result<{ info: ISlotInfo }>> {
    const { slots, settings } = context;
    return callAsync(context, (call) => {
        const slot = aboutToChange(context, name);
        return slots.askAsync((each, code) => {
            const save = code.saveOfValues(context, call, imported);
            code.checkImport(save, settings);
            return each.importSaveAsync(slot, save);
        });
    });
}

/** Ends the run and deletes its slot. If the store fails, the run stays on, so that the call can be made again. */
export function endRunAsync(context: IFlowContext): Promise<Result> {
    const { slots, playthrough } = context;
    return callAsync(context, async (call) => {
        call.refuseWithoutAuthority();
        const { run } = playthrough;
        if (run === null) {
            throw new Failure("notFound", "No run is on.");
        }
        const resume = playthrough.endRun();
        const slot = aboutToChange(context, run);
        const result = await slots.askAsync((each) => each.endRunAsync(slot));
        if (!result.ok) {
            resume();
        }
        return result;
    });
}

/** The slot's checked name. Whoever asks for its texture from now on waits for the change. */
function aboutToChange({ thumbnails }: IFlowContext, name: string): string {
    const slot = checkName("A slot's name", name);
    thumbnails.forget(slot);
    return slot;
}

function copyOf(file: Uint8Array | ArrayBuffer | Blob): Uint8Array | ArrayBuffer | Blob {
    if (ArrayBuffer.isView(file)) {
        return new Uint8Array(file.buffer, file.byteOffset, file.byteLength).slice();
    }
    return file instanceof ArrayBuffer ? file.slice(0) : file;
}
