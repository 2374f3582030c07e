import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IPicture } from "../common/picture.js";
import { Failure, failWith, type Result, succeed } from "../common/result.js";
import type { Shot, View } from "./shot.js";
import type { Textures } from "./textures.js";

/** One menu's own picture, taken as the menu opens. It can go into any number of saves until it is released. */
export interface IThumbnailHold {
    /** False when no picture could be taken or no frame came, and after `release`, a map change or a load. */
    readonly isSet: boolean;
    /** Gives this picture to the next manual or quick save. False for an empty hold, and on a client. */
    use(): boolean;
    /** Empties the hold, so that no later save takes its picture. */
    release(): void;
    /** The picture, once its frame has been encoded; "notFound" for an empty hold. */
    readAsync(): Promise<Result<{ picture: IPicture }>>;
    /** The picture as a texture in the current scene. The library disposes it. */
    loadTextureAsync(): Promise<Result<{ texture: BaseTexture }>>;
}

/** What a hold needs of the thumbnail service that made it. */
export interface IHoldOwner {
    /** Whether the hold's map is still open. */
    isCurrent(): boolean;
    textures: Textures;
    use(shot: Shot): boolean;
    onReleased(shot: Shot): void;
}

/** The one implementation of `IThumbnailHold`. */
export class ThumbnailHold implements IThumbnailHold {
    public constructor(
        private _shot: Nullable<Shot>,
        /** For a save that finds the hold empty. */
        public readonly view: View,
        private readonly _owner: IHoldOwner,
    ) {
        _shot?.retain();
    }

    /** Null while the hold is empty. */
    public get shot(): Nullable<Shot> {
        return this._owner.isCurrent() && !this._shot?.hasFailed ? this._shot : null;
    }

    public get isSet(): boolean {
        return this.shot !== null;
    }

    public use(): boolean {
        const { shot } = this;
        return shot !== null && this._owner.use(shot);
    }

    public release(): void {
        const shot = this._shot;
        if (shot) {
            this._shot = null;
            this._owner.onReleased(shot);
            this._owner.textures.forget(this);
            shot.release();
        }
    }

    public readAsync(): Promise<Result<{ picture: IPicture }>> {
        // A copy, since saves that are still to come hold the same bytes.
        return this._pictureAsync().then(
            (picture) => succeed({ picture: { ...picture, bytes: picture.bytes.slice() } }),
            failWith,
        );
    }

    public loadTextureAsync(): Promise<Result<{ texture: BaseTexture }>> {
        return this._owner.textures
            .loadAsync(this, () => this._pictureAsync())
            .then((texture) => succeed({ texture }), failWith);
    }

    private async _pictureAsync(): Promise<IPicture> {
        const outcome = this._owner.isCurrent() ? await this._shot?.settled : undefined;
        if (!outcome?.picture) {
            throw new Failure("notFound", outcome?.issue?.message ?? "The thumbnail hold is empty.");
        }
        return outcome.picture;
    }
}

/** Whether `value` came from `captureHold`. */
export function isThumbnailHold(value: unknown): value is IThumbnailHold {
    return value instanceof ThumbnailHold;
}
