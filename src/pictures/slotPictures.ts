import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import { checkName, describe } from "../common/checks.js";
import { messageOf } from "../common/issues.js";
import type { IPicture } from "../common/picture.js";
import { Failure, failWith, type Result, succeed } from "../common/result.js";
import { checkPictureFile } from "./pictureFile.js";
import type { Textures } from "./textures.js";

/** Gives the unchecked picture of a slot's newest copy, with the size that the save records. */
export type ReadPicture = (slot: string) => Promise<Result<{ picture: IPicture }>>;

/** Hands out the pictures that slots hold, once they are known to be safe to show. */
export class SlotPictures {
    public constructor(
        private readonly _readStoredAsync: ReadPicture,
        private readonly _textures: Textures,
    ) {}

    /** The checked picture of a slot. */
    public async readAsync(slot: string): Promise<Result<{ picture: IPicture }>> {
        try {
            return succeed({ picture: await this._readAsync(checkName("slot", slot)) });
        } catch (error) {
            return failWith(error);
        }
    }

    /** The kept texture of a slot. */
    public async loadTextureAsync(slot: string): Promise<Result<{ texture: BaseTexture }>> {
        try {
            const name = checkName("slot", slot);
            return succeed({ texture: await this._textures.loadAsync(name, () => this._readAsync(name)) });
        } catch (error) {
            return failWith(error);
        }
    }

    private async _readAsync(slot: string): Promise<IPicture> {
        this._textures.checkAlive();
        const result = await this._readStoredAsync(slot);
        if (!result.ok && result.status === "storageFailed") {
            // This says nothing about the picture, which a later call may get.
            throw new Failure(result.status, result.message);
        }
        try {
            if (!result.ok) {
                throw new Error(result.message);
            }
            return checkAgainstRecord(result.picture);
        } catch (error) {
            // Another tab or program may have deleted the slot or changed it.
            this._textures.forget(slot);
            throw new Failure("notFound", `Slot ${describe(slot)} has no picture to show. ${messageOf(error)}`);
        }
    }
}

/** The picture with the type that its own bytes have. Throws unless it is whole, and as large as its save says. */
function checkAgainstRecord({ bytes, width, height }: IPicture): IPicture {
    const header = checkPictureFile(bytes);
    if (header.width !== width || header.height !== height) {
        throw new Error(
            `It is ${header.width} by ${header.height} pixels, but the save records ${width} by ${height}.`,
        );
    }
    return { ...header, bytes };
}
