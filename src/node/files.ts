// The few file operations that a store needs, each safe against a crash and against other processes.
import { randomUUID } from "node:crypto";
import { link, mkdir, open, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";

const TemporaryName = /^[0-9a-f-]{36}\.tmp$/;
const AbandonedAfterMs = 60 * 60 * 1000;

/** The result of `work`, or null when it fails with one of these error codes. */
export async function unlessAsync<T>(codes: readonly string[], work: Promise<T>): Promise<T | null> {
    try {
        return await work;
    } catch (error) {
        if (codes.includes((error as NodeJS.ErrnoException).code ?? "")) {
            return null;
        }
        throw error;
    }
}

/** At most `maxBytes` of a file from `start` on; null when there is no such file. */
export async function readFileAsync(path: string, start: number, maxBytes: number): Promise<Uint8Array | null> {
    const file = await unlessAsync(["ENOENT"], open(path));
    if (!file) {
        return null;
    }
    try {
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
    } finally {
        await file.close();
    }
}

/** Makes a whole, durable file or none. False when it exists: a link, unlike a rename, never replaces one. */
export async function createFileAsync(path: string, bytes: Uint8Array): Promise<boolean> {
    const folder = dirname(path);
    await makeFolderAsync(folder);
    const temporary = join(folder, `${randomUUID()}.tmp`);
    try {
        const file = await open(temporary, "wx");
        try {
            await file.writeFile(bytes);
            await file.sync();
        } finally {
            await file.close();
        }
        if ((await unlessAsync(["EEXIST"], link(temporary, path))) === null) {
            return false;
        }
    } finally {
        // One that stays is swept up later, and must not hide the outcome.
        await rm(temporary, { force: true }).catch(() => {});
    }
    await syncFolderAsync(folder);
    return true;
}

/** Deletes durably, so that after a crash files have gone in the order in which they were deleted. */
export async function deleteFileAsync(path: string): Promise<void> {
    await rm(path, { force: true });
    await syncFolderAsync(dirname(path));
}

/** Deletes the file if it is what a killed process left of a write. Another process may be writing a younger one. */
export async function sweepAsync(folder: string, name: string): Promise<void> {
    try {
        const path = join(folder, name);
        if (TemporaryName.test(name) && Date.now() - (await stat(path)).mtimeMs > AbandonedAfterMs) {
            await rm(path);
        }
    } catch {
        // It has gone, or the folder is read-only. Neither harms the listing.
    }
}

async function makeFolderAsync(folder: string): Promise<void> {
    const firstMade = await mkdir(folder, { recursive: true });
    for (let made = folder; firstMade && made !== dirname(made); made = dirname(made)) {
        await syncFolderAsync(dirname(made));
        if (made === firstMade) {
            break;
        }
    }
}

/** Makes a folder's entries durable. Windows and some network file systems cannot, and say so with these codes. */
async function syncFolderAsync(folder: string): Promise<void> {
    const handle = await unlessAsync(["ENOENT", "EISDIR", "EPERM", "EACCES"], open(folder));
    if (handle) {
        await unlessAsync(["EPERM", "EINVAL", "ENOTSUP"], handle.sync()).finally(() => handle.close());
    }
}
