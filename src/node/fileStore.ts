import type { Nullable } from "@babylonjs/core/types.js";
import { resolve } from "node:path";
import { checkText } from "../common/checks.js";
import type { ISaveStore } from "../common/saveStore.js";
import { storeLinks } from "../common/storeLink.js";
import { PathStore } from "../storage/pathStore.js";
import { Folder } from "./files.js";

/**
 * Keeps saves as files in a folder, which several processes may share. A file that another program holds is tried again
 * for two seconds. One that stays unreadable harms only its own slot. It follows linked folders, works on FAT and
 * exFAT, and leaves empty folders in place.
 */
export class FileStore implements ISaveStore {
    /** True: saves outlive the process. */
    public readonly isDurable: boolean = true;

    private readonly _store: PathStore;

    /** `directory` is made at the first write. A relative one is taken from the working directory of this moment. */
    public constructor(directory: string) {
        const root = resolve(checkText("directory", directory));
        this._store = new PathStore(new Folder(root));
        storeLinks.set(this, { place: `folder:${root}` });
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "FileStore";
    }

    /** The keys that start with `prefix`. Files that the store did not write are left out. */
    public listAsync(prefix: string): Promise<string[]> {
        return this._store.listAsync(prefix);
    }

    /** The blob, or its first `maxBytes`; null when there is none. */
    public readAsync(key: string, maxBytes?: number): Promise<Nullable<Uint8Array>> {
        return this._store.readAsync(key, maxBytes);
    }

    /** Resolves once the whole file is on the disk. False when the key exists. */
    public createAsync(key: string, bytes: Uint8Array): Promise<boolean> {
        return this._store.createAsync(key, bytes);
    }

    /** Does nothing when there is no such key. */
    public deleteAsync(key: string): Promise<void> {
        return this._store.deleteAsync(key);
    }
}
