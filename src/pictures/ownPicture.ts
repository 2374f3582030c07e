import { check, checkInteger } from "../common/checks.js";
import { checkPictureFile, checkSides } from "./pictureFile.js";
import type { PictureCodec } from "./pictureCodec.js";
import { Shot } from "./shot.js";

/** RGBA rows from the top, or a PNG or JPEG file. */
export type OwnPicture = { width: number; height: number; data: Uint8Array | Uint8ClampedArray } | Uint8Array;

/** Unlike `instanceof`, this holds for an array from another frame too. */
function isBytes(value: unknown): value is Uint8Array {
    return ArrayBuffer.isView(value) && /Uint8(Clamped)?Array/.test(Object.prototype.toString.call(value));
}

/** Checks and copies the game's own picture, and starts to encode it if it is pixels. Throws on a bad one. */
export function shotOfOwnPicture(picture: OwnPicture, format: "png" | "jpeg", codec: PictureCodec): Shot {
    const shot = new Shot(null);
    if (isBytes(picture)) {
        shot.settle({ picture: { ...checkPictureFile(picture), bytes: new Uint8Array(picture) } });
        return shot;
    }
    check(isBytes(picture?.data), "picture", "a file in a Uint8Array, or { width, height, data } with bytes", picture);
    const { width, height, data } = picture;
    checkSides(checkInteger("picture.width", width, 1), checkInteger("picture.height", height, 1));
    const length = width * height * 4;
    check(data.length === length, "picture.data.length", `${length}, four bytes for each pixel`, data.length);
    const source = { width, height, data: new Uint8ClampedArray(data) };
    shot.develop(codec.encodeAsync({ source, width, height, format }));
    return shot;
}
