import type { Nullable } from "@babylonjs/core/types.js";
import type { ISaveStore } from "../common/saveStore.js";
import { Extension, foldersOf, hashedTextsOf, hashesIn, keyOf, type Path, pathsOf } from "./keyPaths.js";

/** Write-once files by path: a folder on disk, or a prefix in a bucket. */
export interface IFileTree {
    /** The paths of the files under `folders`, from the root. */
    listAsync(folders: Path, signal?: AbortSignal): Promise<Path[]>;
    /** At most `maxBytes` of a file from `start` on; null when there is no such file. */
    readAsync(path: Path, start: number, maxBytes: number, signal?: AbortSignal): Promise<Nullable<Uint8Array>>;
    /** All or nothing. False when the file exists. */
    createAsync(path: Path, bytes: Uint8Array, signal?: AbortSignal): Promise<boolean>;
    deleteAsync(path: Path, signal?: AbortSignal): Promise<void>;
}

const MaxKnownHashes = 30_000;
/** In bytes. It keeps a listing from reading the whole of a foreign file. */
const MaxLabelLength = 65_536;
/** Ends a stand-in key whose file name has no readable end, so that it still is the key of a copy: the oldest. */
const UnknownEnd = "@0000000000-0-000000000000";

/** A store that keeps each blob as one file of a tree. `FileStore` and `S3Store` are this on their own trees. */
export class PathStore implements ISaveStore {
    public readonly isDurable = true;

    /** The text of each hash that has been seen, so that a listing need not open every file with a long name. */
    private _texts = new Map<string, string>();
    /** The files whose keys could not be read, by the keys that stand in for those in listings. */
    private readonly _standIns = new Map<string, Path>();

    public constructor(private readonly _tree: IFileTree) {}

    public async listAsync(prefix: string, signal?: AbortSignal): Promise<string[]> {
        const paths = (await this._tree.listAsync(foldersOf(prefix), signal)).filter((path) =>
            path.at(-1)!.endsWith(Extension),
        );
        if (this._texts.size > MaxKnownHashes) {
            this._texts = new Map();
        }
        const texts = this._texts;
        const learn = (key: string): void => hashedTextsOf(key).forEach(([hash, text]) => texts.set(hash, text));
        const isKnown = (path: Path): boolean => hashesIn(path).every((hash) => texts.has(hash));

        learn(prefix);
        for (const path of paths) {
            if (!isKnown(path)) {
                learn(await this._readLabelAsync(path, signal).catch(() => ""));
            }
        }
        const keys = paths.flatMap((path) => {
            const key = keyOf(path, texts);
            if (!isKnown(path)) {
                // Failing would harm every slot, and leaving the file out would hide that a save is there.
                const standIn = key.includes("@", key.lastIndexOf("/")) ? key : key + UnknownEnd;
                this._standIns.set(standIn, path);
                return [standIn];
            }
            return pathsOf(key).some((own) => own.join("/") === path.join("/")) ? [key] : [];
        });
        return keys.filter((key) => key.startsWith(prefix));
    }

    public async readAsync(key: string, maxBytes = Infinity, signal?: AbortSignal): Promise<Nullable<Uint8Array>> {
        const standInPath = this._standIns.get(key);
        if (standInPath) {
            return this._tree.readAsync(
                standInPath,
                labelOf(await this._readLabelAsync(standInPath, signal), standInPath).length,
                maxBytes,
                signal,
            );
        }
        for (const path of pathsOf(key)) {
            const bytes = await this._tree.readAsync(path, labelOf(key, path).length, maxBytes, signal);
            if (bytes) {
                return bytes;
            }
        }
        return null;
    }

    public async createAsync(key: string, bytes: Uint8Array, signal?: AbortSignal): Promise<boolean> {
        const [path, earlierPath] = pathsOf(key);
        const file = Buffer.concat([labelOf(key, path), bytes]);
        if (earlierPath && (await this._tree.readAsync(earlierPath, 0, 1, signal))) {
            return false;
        }
        return this._tree.createAsync(path, file, signal);
    }

    public async deleteAsync(key: string, signal?: AbortSignal): Promise<void> {
        const standInPath = this._standIns.get(key);
        for (const path of standInPath ? [standInPath] : pathsOf(key)) {
            await this._tree.deleteAsync(path, signal);
        }
    }

    /** The key that a file starts with; some other text for a damaged or foreign file. */
    private async _readLabelAsync(path: Path, signal?: AbortSignal): Promise<string> {
        const start = await this._tree.readAsync(path, 0, 4, signal);
        const length = start?.length === 4 ? Buffer.from(start).readUInt32LE() : Infinity;
        const label = length <= MaxLabelLength ? await this._tree.readAsync(path, 4, length, signal) : null;
        return label ? Buffer.from(label).toString("utf16le") : "";
    }
}

/** What a file holds before its blob: nothing, or under a hashed path the key's length in bytes and the key. */
function labelOf(key: string, path: Path): Uint8Array {
    if (hashesIn(path).length === 0) {
        return new Uint8Array();
    }
    const label = Buffer.alloc(4 + 2 * key.length);
    label.writeUInt32LE(2 * key.length);
    label.write(key, 4, "utf16le");
    return label;
}
