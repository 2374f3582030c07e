// The few file operations that a store needs, each safe against a crash and against other processes.
import { randomUUID } from "node:crypto";
import type { Dirent } from "node:fs";
import { type FileHandle, mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { namedError } from "../common/storeErrors.js";
import { MaxFolders, type Path } from "../storage/keyPaths.js";
import type { IFileTree } from "../storage/pathStore.js";

/** What a killed process may leave of a write. */
const LeftoverName = /^[0-9a-f-]{36}\.tmp$|\.save\.lock$/;
const AbandonedAfterMs = 60 * 60 * 1000;
/** A lock is held for one `stat` and one `rename`, so one that is this old has lost its process. */
const StaleLockMs = 10_000;
/** How Windows reports a file that a virus scanner or a sync client holds. */
const BusyCodes = ["EBUSY", "EPERM"];
const RetryDelaysMs = [10, 30, 60, 100, 200, 400, 600, 600];

/** The files under one folder on disk. */
export class Folder implements IFileTree {
    public constructor(private readonly _root: string) {}

    public async listAsync(folders: Path): Promise<Path[]> {
        const folder = join(this._root, ...folders);
        const entries = await unlessAsync(["ENOENT"], () => readdir(folder, { withFileTypes: true }));
        let paths: Path[] = [];
        for (const entry of entries ?? []) {
            const path = [...folders, entry.name];
            if (LeftoverName.test(entry.name)) {
                // Another process may be writing a younger one. One that cannot be deleted does not harm the listing.
                await deleteIfOlderAsync(join(folder, entry.name), AbandonedAfterMs).catch(() => {});
            } else if (!(await isFolderAsync(folder, entry))) {
                paths.push(path);
            } else if (path.length <= MaxFolders) {
                paths = paths.concat(await this.listAsync(path));
            }
        }
        return paths;
    }

    public readAsync(path: Path, start: number, maxBytes: number): Promise<Uint8Array | null> {
        return unlessAsync(["ENOENT"], () =>
            useFileAsync(join(this._root, ...path), "r", async (file) => {
                const bytes = new Uint8Array(Math.max(0, Math.min((await file.stat()).size - start, maxBytes)));
                let length = 0;
                while (length < bytes.length) {
                    const { bytesRead } = await file.read(bytes, length, bytes.length - length, start + length);
                    if (bytesRead === 0) {
                        return bytes.slice(0, length);
                    }
                    length += bytesRead;
                }
                return bytes;
            }),
        );
    }

    public async createAsync(path: Path, bytes: Uint8Array): Promise<boolean> {
        const target = join(this._root, ...path);
        const folder = dirname(target);
        const temporary = join(folder, `${randomUUID()}.tmp`);
        try {
            await makeFolderAsync(folder);
            await retryAsync(() =>
                useFileAsync(temporary, "w", async (file) => {
                    await file.writeFile(bytes);
                    await file.sync();
                }),
            );
            if (!(await renameIfFreeAsync(temporary, target))) {
                await discardAsync(temporary);
                return false;
            }
            await syncFolderAsync(folder);
            return true;
        } catch (error) {
            await discardAsync(temporary);
            // Node 20 has no name for EDQUOT, only its number.
            const { code, errno = 0, message } = error as NodeJS.ErrnoException;
            const isFull = code === "ENOSPC" || code === "EDQUOT" || -errno === constants.errno.EDQUOT;
            throw isFull ? namedError("QuotaExceededError", message, { cause: error }) : error;
        }
    }

    /** Deletes durably, so that after a crash files have gone in the order in which they were deleted. */
    public async deleteAsync(path: Path): Promise<void> {
        const target = join(this._root, ...path);
        await retryAsync(() => rm(target, { force: true }));
        await syncFolderAsync(dirname(target));
    }
}

/** Whether an entry of `parent` is a folder, or a link to one. */
export async function isFolderAsync(parent: string, entry: Dirent): Promise<boolean> {
    const target = entry.isSymbolicLink() ? await stat(join(parent, entry.name)).catch(() => entry) : entry;
    return target.isDirectory();
}

/** False when `target` exists. A rename would replace it, so writers of one name take turns by a lock file. */
async function renameIfFreeAsync(source: string, target: string): Promise<boolean> {
    const lock = `${target}.lock`;
    while ((await unlessAsync(["EEXIST"], () => useFileAsync(lock, "wx", async () => {}))) === null) {
        await unlessAsync(["ENOENT"], () => deleteIfOlderAsync(lock, StaleLockMs));
        await setTimeout(RetryDelaysMs[0]);
    }
    try {
        if (await unlessAsync(["ENOENT"], () => stat(target))) {
            return false;
        }
        await retryAsync(() => rename(source, target));
        return true;
    } finally {
        await discardAsync(lock);
    }
}

/** Deletes a temporary or lock file. One that stays is swept up by a later listing, and must not hide the outcome. */
function discardAsync(path: string): Promise<void> {
    return retryAsync(() => rm(path, { force: true })).catch(() => {});
}

/** A date that far in the future counts too, as the clock may have been set back. */
async function deleteIfOlderAsync(path: string, ageMs: number): Promise<void> {
    if (Math.abs(Date.now() - (await stat(path)).mtimeMs) > ageMs) {
        await rm(path);
    }
}

async function makeFolderAsync(folder: string): Promise<void> {
    const firstMade = await retryAsync(() => mkdir(folder, { recursive: true }));
    for (let made = folder; firstMade && made !== dirname(made); made = dirname(made)) {
        await syncFolderAsync(dirname(made));
        if (made === firstMade) {
            break;
        }
    }
}

/** Makes a folder's entries durable. Windows and some network file systems cannot, and say so with these codes. */
async function syncFolderAsync(folder: string): Promise<void> {
    const codes = ["ENOENT", "EISDIR", "EPERM", "EACCES", "EINVAL", "ENOTSUP"];
    await unlessAsync(codes, () => useFileAsync(folder, "r", (handle) => handle.sync()));
}

async function useFileAsync<T>(path: string, flags: string, work: (file: FileHandle) => Promise<T>): Promise<T> {
    const file = await open(path, flags);
    try {
        return await work(file);
    } finally {
        await file.close();
    }
}

/** As `retryAsync`, but gives null when `work` fails with one of these error codes. */
function unlessAsync<T>(codes: readonly string[], work: () => Promise<T>): Promise<T | null> {
    return retryAsync(() => work().catch((error) => (codes.includes(error.code) ? null : Promise.reject(error))));
}

/** Runs `work`, and again for a while if another program holds its file. */
async function retryAsync<T>(work: () => Promise<T>): Promise<T> {
    for (const delayMs of RetryDelaysMs) {
        try {
            return await work();
        } catch (error) {
            if (!BusyCodes.includes((error as NodeJS.ErrnoException).code ?? "")) {
                throw error;
            }
        }
        await setTimeout(delayMs);
    }
    return work();
}
