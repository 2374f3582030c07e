// What the rest of the library knows of sealing. The cipher is in `seal/`, so that only a game that seals pays for it.
import { type Header, type PartName, readHeader } from "./container.js";
import { ready, type Steps } from "./steps.js";

/** Encrypts and authenticates a game's saves. `CreateSeal` in "babylon-continuity/seal" makes one. */
export interface ISeal {
    /** Whether stored saves from before sealing still open. */
    readonly unsealed: "open" | "refuse";
    /** @internal The header of a stored file, sealed or not. */
    readHeader(stored: Uint8Array): Header;
    /** @internal The form in which a file is stored or exported. */
    close(file: Uint8Array<ArrayBuffer>): Steps<Uint8Array<ArrayBuffer>>;
    /** @internal The file inside a stored one, at least up to the end of one part. */
    open(stored: Uint8Array, upTo: PartName, isImport?: boolean): Steps<Uint8Array>;
}

/** Stores files as they are. */
export const NoSeal: ISeal = { unsealed: "open", readHeader, close: ready, open: ready };
