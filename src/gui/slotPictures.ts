import type { Nullable } from "@babylonjs/core/types.js";
import type { IPicture } from "../common/picture.js";
import type { Result } from "../common/result.js";

/** More than any screen shows at once, so that scrolling back is quick and a long list costs no more. */
const MaxKept = 24;

interface IEntry {
    /** Undefined while it is being read. */
    bitmap?: Nullable<ImageBitmap>;
}

/** The decoded pictures of one open slot screen. Only those that come into view are read. */
export class SlotPictures {
    private readonly _entries = new Map<string, IEntry>();

    public constructor(private readonly _onArrived: () => void) {}

    /** The picture known as `key`: undefined until `read` has given it, null when there is none that decodes. */
    public get(key: string, read: () => Promise<Result<{ picture: IPicture }>>): IEntry["bitmap"] {
        let entry = this._entries.get(key);
        if (!entry) {
            entry = {};
            void this._fillAsync(key, entry, read);
        }
        // A map keeps its order, so the first key is the one that was asked for longest ago.
        this._entries.delete(key);
        this._entries.set(key, entry);
        [...this._entries.keys()].slice(0, -MaxKept).forEach((old) => this._drop(old));
        return entry.bitmap;
    }

    public dispose(): void {
        [...this._entries.keys()].forEach((key) => this._drop(key));
    }

    private _drop(key: string): void {
        this._entries.get(key)?.bitmap?.close();
        this._entries.delete(key);
    }

    private async _fillAsync(key: string, entry: IEntry, read: Parameters<SlotPictures["get"]>[1]): Promise<void> {
        const result = await read();
        const blob = result.ok && new Blob([result.picture.bytes], { type: result.picture.mimeType });
        const bitmap = blob ? await createImageBitmap(blob).catch(() => null) : null;
        if (this._entries.get(key) === entry) {
            entry.bitmap = bitmap;
            this._onArrived();
        } else {
            bitmap?.close();
        }
    }
}
