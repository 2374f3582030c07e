import { check, checkChoice } from "../common/checks.js";
import { Failure } from "../common/result.js";
import { hasMagic, type Header, readHeader, SealedVersion } from "../format/container.js";
import type { ISeal } from "../format/seal.js";
import { changed, deriveKey, openFile, sealFile } from "./sealedFile.js";

/** Which other saves a seal opens. */
export interface ISealOptions {
    /** Secrets of earlier versions, whose saves still open. Default: none. */
    earlier?: readonly string[];
    /** Stored saves from before sealing open by default, so that a patch loses none. An unsealed import never does. */
    unsealed?: "open" | "refuse";
}

/**
 * Makes the option `seal`. It encrypts and authenticates each save, with its summary and picture, and the profile's
 * data: in the store and in exports. A file that was changed or has another secret is the status "tampered", and a
 * load takes the backup, as for damage. A secret in a page deters editing and cannot prevent it.
 */
export function CreateSeal(secret: string, options: ISealOptions = {}): ISeal {
    const { earlier = [], unsealed = "open" } = options;
    checkChoice("unsealed", unsealed, ["open", "refuse"]);
    check(Array.isArray(earlier), "earlier", "a list of secrets", typeof earlier);
    const keys = [secret, ...earlier].map((each, index) => {
        // The message must not show a secret, so it gives only the type.
        const name = index === 0 ? "secret" : "Each of earlier";
        check(typeof each === "string" && each !== "", name, "a text that is not empty", each && typeof each);
        return deriveKey(each);
    });
    return {
        unsealed,
        readHeader: readGuardedHeader,
        close: (file) => sealFile(file, keys[0]),
        *open(stored, upTo, isImport) {
            const header = readGuardedHeader(stored);
            if (header.formatVersion === SealedVersion) {
                return yield* openFile(stored, header, upTo, keys);
            }
            if (isImport || unsealed === "refuse") {
                throw new Failure("tampered", "The save is not sealed, and this game takes only sealed ones.");
            }
            return stored;
        },
    };
}

/** A header that fails its checks may have been a sealed file's, so it counts as changed. */
function readGuardedHeader(stored: Uint8Array): Header {
    try {
        return readHeader(stored);
    } catch (error) {
        throw (error as Failure).status === "damaged" && hasMagic(stored) ? changed() : error;
    }
}
