import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue } from "./issues.js";

/** An encoded picture. */
export interface IPicture {
    /** The PNG or JPEG file. */
    readonly bytes: Uint8Array<ArrayBuffer>;
    /** The type to give a `Blob` of `bytes`. */
    readonly mimeType: "image/png" | "image/jpeg";
    /** In pixels, as shown. */
    readonly width: number;
    /** In pixels, as shown. */
    readonly height: number;
}

/** A save's picture, or the issue that says why it has none. */
export interface IPictureOutcome {
    readonly picture: Nullable<IPicture>;
    readonly issue?: IIssue;
}

/** The picture that a save waits for. */
export interface IPendingPicture {
    /** Never rejects, and settles within `maxWaitMs` whether or not frames are drawn. */
    readonly outcome: Promise<IPictureOutcome>;
    /** For a flush: gives up on a frame that has not come. A frame that was read is still encoded. */
    skipPicture(): void;
    /** For `pagehide`: the picture if it is finished, else none. */
    takeNow(): IPictureOutcome;
}
