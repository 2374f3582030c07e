import { messageOf } from "../common/issues.js";
import { MaxDepth, MaxUnpackedBytes } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { Steps } from "./steps.js";

/** The library wraps a game's values in a few levels of its own. */
const MaxStoredDepth = MaxDepth + 4;

/** The failure for a file that breaks the format; `cause` completes "The save is damaged: …". */
export function damaged(cause: string): Failure {
    return new Failure("damaged", `The save is damaged: ${cause}.`);
}

/** Throws "damaged" unless `isIntact`. */
export function expectThat(isIntact: boolean, cause: string): asserts isIntact {
    if (!isIntact) {
        throw damaged(cause);
    }
}

/** Runs a reader, and throws "damaged" when JavaScript refuses a value: a bigint that is no number, a set too long. */
export function* reading<T>(steps: Steps<T>): Steps<T> {
    try {
        return yield* steps;
    } catch (error) {
        throw error instanceof Failure ? error : damaged(`a value cannot be read (${messageOf(error).slice(0, 80)})`);
    }
}

export const MalformedBlock = "a block cannot be unpacked";

/** Calls a library on a block's bytes. Its own messages would tell a player nothing more. */
export function unpacking<T>(unpack: (bytes: Uint8Array) => T, bytes: Uint8Array): T {
    try {
        return unpack(bytes);
    } catch {
        throw damaged(MalformedBlock);
    }
}

/** Throws "tooLarge" for an unpacked size beyond the limit. `explain` gives a sentence that says where the bulk is. */
export function checkSize(size: number, explain?: () => string): void {
    if (size > MaxUnpackedBytes) {
        const message = `The save is larger than ${MaxUnpackedBytes / 2 ** 20} MiB when unpacked.`;
        throw new Failure("tooLarge", explain ? `${message} ${explain()}` : message);
    }
}

/** Throws "tooLarge" for a container that lies inside too many others. */
export function checkDepth(depth: number): void {
    if (depth >= MaxStoredDepth) {
        throw new Failure("tooLarge", `A saved value nests more than ${MaxDepth} deep.`);
    }
}
