import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { IPicture } from "../common/picture.js";
import type { Result } from "../common/result.js";
import type { LazySlots } from "../flows/lazySlots.js";
import type { SlotPictures } from "../pictures/slotPictures.js";
import type { IThumbnailHold } from "../pictures/thumbnailHold.js";
import type { ThumbnailService } from "../pictures/thumbnailService.js";
import type { Player } from "../players/player.js";
import type { Players } from "../players/players.js";
import type { Runtime } from "./runtime.js";

/** The pictures of saves: `game.thumbnails`. */
export class Thumbnails {
    private readonly _service: ThumbnailService;
    private readonly _players: Players;
    private readonly _slots: LazySlots;

    /** @internal */
    public constructor(runtime: Runtime) {
        this._service = runtime.thumbnails;
        this._players = runtime.worldParts.players;
        this._slots = runtime.slots;
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "Thumbnails";
    }

    /**
     * Takes the next frame of `player`'s view, by default player 1's, for the next manual or quick save. False when
     * pictures are off, on a client, with no viewport, and for a player who is not a local one of this game. A save
     * that names another player does not take it.
     */
    public capture(player?: Player): boolean {
        return this._canPicture(player) && this._service.capture(() => player?.camera);
    }

    /**
     * Takes the next frame for one menu, apart from any other. The hold is empty where `capture` would be false. An
     * autosave or checkpoint takes a new picture in its place if `saves.location` has changed since.
     */
    public captureHold(player?: Player): IThumbnailHold {
        return this._service.captureHold(() => player?.camera, this._canPicture(player));
    }

    /**
     * The game's own picture for the next manual or quick save: RGBA rows from the top, or a PNG or JPEG file. It is
     * copied, and keeps its size, which must be 1 to 2,048 pixels a side. It keeps its transparency. A file keeps its
     * bytes; pixels are encoded in `format` (in Node as PNG), with no time limit.
     *
     * It is "invalidInput" for anything but a whole PNG, an 8-bit baseline or progressive JPEG, or pixels that match
     * their size; "tooLarge" for a longer side or a file over 40 MiB; "blocked" when `kinds` has neither "manual" nor
     * "quick"; and "notAuthority" on a network client.
     */
    public setNext(
        picture: { width: number; height: number; data: Uint8Array | Uint8ClampedArray } | Uint8Array,
    ): Result {
        return this._service.setNext(picture);
    }

    /**
     * Drops the picture that is held for the next save. So do the save that takes it, a map change and a load of the
     * world.
     */
    public clear(): void {
        this._service.clear();
    }

    /**
     * The slot's picture as a file, for an HTML or Babylon GUI menu; "notFound" when it has none to show. It reads only
     * the start of the slot's newest copy, and works on clients too.
     */
    public readAsync(slot: string): Promise<Result<{ picture: IPicture }>> {
        return this._askAsync((pictures) => pictures.readAsync(slot));
    }

    /**
     * The slot's picture as a texture in the current scene. The library caches and disposes it. It gives the same one
     * until the slot, profile or scene changes, keeps the last 256 within 64 MiB, and disposes of none that a material
     * or layer still has.
     */
    public loadTextureAsync(slot: string): Promise<Result<{ texture: BaseTexture }>> {
        return this._askAsync((pictures) => pictures.loadTextureAsync(slot));
    }

    private _askAsync<T>(call: (pictures: SlotPictures) => Promise<Result<T>>): Promise<Result<T>> {
        return this._slots.askAsync((slots, code) =>
            call(new code.SlotPictures((slot) => slots.readPictureAsync(slot), this._service.textures)),
        );
    }

    private _canPicture(player: Player | undefined): boolean {
        return player === undefined || (!!player?.isLocal && this._players.get(player.id) === player);
    }
}
