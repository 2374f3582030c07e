import type { Nullable } from "@babylonjs/core/types.js";
import { readdir } from "node:fs/promises";
import { constants } from "node:os";
import { join, resolve } from "node:path";
import { checkText } from "../common/checks.js";
import type { ISaveStore } from "../common/saveStore.js";
import { Extension, foldersOf, isHashed, keyOf, pathOf } from "./fileNames.js";
import { createFileAsync, deleteFileAsync, readFileAsync, sweepAsync, unlessAsync } from "./files.js";

/** Keeps saves as files in a folder, which several processes may share. Its file system must have hard links. */
export class FileStore implements ISaveStore {
    /** True: saves outlive the process. */
    public readonly isDurable: boolean = true;

    private readonly _directory: string;

    /** `directory` is made at the first write. A relative one is taken from the working directory of this moment. */
    public constructor(directory: string) {
        this._directory = resolve(checkText("directory", directory));
    }

    /** The keys that start with `prefix`. Files that the store did not write are left out. */
    public async listAsync(prefix: string): Promise<string[]> {
        const keys: string[] = [];
        await this._collectAsync(foldersOf(prefix), prefix, keys);
        return keys;
    }

    /** The blob, or its first `maxBytes`; null when there is none. */
    public async readAsync(key: string, maxBytes = Infinity): Promise<Nullable<Uint8Array>> {
        const path = pathOf(key);
        return readFileAsync(join(this._directory, ...path), labelOf(key, path).length, maxBytes);
    }

    /** Resolves once the whole file is on the disk. False when the key exists. */
    public async createAsync(key: string, bytes: Uint8Array): Promise<boolean> {
        const path = pathOf(key);
        try {
            return await createFileAsync(join(this._directory, ...path), Buffer.concat([labelOf(key, path), bytes]));
        } catch (error) {
            // Node 20 has no name for EDQUOT, only its number.
            const { code, errno = 0, message } = error as NodeJS.ErrnoException;
            const isFull = code === "ENOSPC" || code === "EDQUOT" || -errno === constants.errno.EDQUOT;
            throw isFull ? Object.assign(new Error(message, { cause: error }), { name: "QuotaExceededError" }) : error;
        }
    }

    /** Does nothing when there is no such key. */
    public async deleteAsync(key: string): Promise<void> {
        await deleteFileAsync(join(this._directory, ...pathOf(key)));
    }

    private async _collectAsync(folders: readonly string[], prefix: string, keys: string[]): Promise<void> {
        const folder = join(this._directory, ...folders);
        for (const entry of (await unlessAsync(["ENOENT"], readdir(folder, { withFileTypes: true }))) ?? []) {
            const path = [...folders, entry.name];
            if (entry.isDirectory()) {
                await this._collectAsync(path, prefix, keys);
            } else if (entry.name.endsWith(Extension)) {
                const key = isHashed(path) ? await readLabelAsync(join(folder, entry.name)) : keyOf(path);
                if (key.startsWith(prefix) && pathOf(key).join("/") === path.join("/")) {
                    keys.push(key);
                }
            } else {
                await sweepAsync(folder, entry.name);
            }
        }
    }
}

/** What a file holds before its blob: nothing, or under a hashed path the key's length in bytes and the key. */
function labelOf(key: string, path: readonly string[]): Uint8Array {
    if (!isHashed(path)) {
        return new Uint8Array();
    }
    const label = Buffer.alloc(4 + 2 * key.length);
    label.writeUInt32LE(2 * key.length);
    label.write(key, 4, "utf16le");
    return label;
}

async function readLabelAsync(file: string): Promise<string> {
    const start = await readFileAsync(file, 0, 4);
    const label = start?.length === 4 ? await readFileAsync(file, 4, Buffer.from(start).readUInt32LE()) : null;
    return label ? Buffer.from(label).toString("utf16le") : "";
}
