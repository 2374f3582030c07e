import { type ISeal, NoSeal } from "../format/seal.js";
import { nextTaskAsync, runSlicedAsync } from "../format/steps.js";

/** Seals a file in tasks of its own, so that a seal makes neither the encoding's task nor the store's any longer. */
export async function sealAsync(seal: ISeal, file: Uint8Array<ArrayBuffer>): Promise<Uint8Array<ArrayBuffer>> {
    if (seal === NoSeal) {
        return file;
    }
    await nextTaskAsync();
    const bytes = await runSlicedAsync(seal.close(file));
    await nextTaskAsync();
    return bytes;
}
