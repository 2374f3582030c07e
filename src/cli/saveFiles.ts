// Saves on disk: those of a `FileStore`, and exported ones. Each error's message starts with its path.
import { open, readdir, realpath, stat } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { messageOf } from "../common/issues.js";
import { hasMagic, SealedVersion } from "../format/container.js";
import { expectThat } from "../format/faults.js";
import { decodeFront, decodeSave } from "../format/saveFile.js";
import { type ISeal, NoSeal } from "../format/seal.js";
import { runNow } from "../format/steps.js";
import { infoViewOf, type ISaveInfoView, type ISaveView, ReadSaveAsync } from "../inspect/readSave.js";
import { isFolderAsync } from "../node/files.js";
import { newestFirst, parseKey } from "../slots/keys.js";
import { Extension, keyOf, MaxFolders } from "../storage/keyPaths.js";

/** One file of a listing. */
export interface IListedSave extends ISaveInfoView {
    file: string;
    /** Null for a file that no `FileStore` named, such as an exported one. */
    profile: string | null;
    slot: string | null;
    byteLength: number;
}

/** Enough for the longest key that a file may start with, and a header. */
const FirstReadLength = 64 * 1024;

/** The environment variable that holds the secret of sealed saves. */
export const SecretVariable = "BABYLON_CONTINUITY_SECRET";

const Causes: Record<string, string> = {
    ENOENT: "There is no such file or folder.",
    ENOTDIR: "It is not a folder.",
    EACCES: "There is no permission to read it.",
};

/** The save in a file. */
export function readSaveFileAsync(path: string, seal: ISeal): Promise<ISaveView> {
    return namingAsync(path, async () => {
        const result = await ReadSaveAsync((await readBlobAsync(path, seal)).bytes);
        if (!result.ok) {
            throw new Error(result.message);
        }
        return result.save;
    });
}

/** The saves under a folder, each slot's newest copy first, and a line for each file or subfolder that does not open. */
export async function listSavesAsync(root: string, seal: ISeal): Promise<{ saves: IListedSave[]; faults: string[] }> {
    const found: NonNullable<Awaited<ReturnType<typeof describeFileAsync>>>[] = [];
    const faults: string[] = [];
    const noteFault = (error: unknown): void => void faults.push(messageOf(error));
    const visited = new Set<string>();
    async function visitAsync(folder: string): Promise<void> {
        // Links may lead to one folder twice, or in a circle.
        const real = await namingAsync(folder, () => realpath(folder));
        if (visited.has(real)) {
            return;
        }
        visited.add(real);
        const entries = await namingAsync(folder, () => readdir(folder, { withFileTypes: true }));
        for (const entry of entries.sort((a, b) => compareTexts(a.name, b.name))) {
            const path = join(folder, entry.name);
            if (await isFolderAsync(folder, entry)) {
                await visitAsync(path).catch(noteFault);
            } else if (entry.name.toLowerCase().endsWith(Extension) && !entry.name.startsWith("._")) {
                // macOS puts a file's attributes beside it under "._" and its name, on drives that cannot hold them.
                const described = await namingAsync(path, () => describeFileAsync(path, seal)).catch(noteFault);
                found.push(...(described ? [described] : []));
            }
        }
    }
    await visitAsync(root);
    found.sort(
        ({ save: a, copy: first }, { save: b, copy: second }) =>
            compareTexts(a.gameId, b.gameId) ||
            compareTexts(a.profile ?? "", b.profile ?? "") ||
            compareTexts(a.slot ?? "", b.slot ?? "") ||
            (first && second ? newestFirst(first, second) : 0),
    );
    return { saves: found.map(({ save }) => save), faults };
}

/** A file's line of the listing, once its checksums have been verified. Undefined for a profile's data. */
async function describeFileAsync(
    file: string,
    seal: ISeal,
): Promise<{ save: IListedSave; copy: ReturnType<typeof parseKey> } | undefined> {
    const { bytes, byteLength, label } = await readBlobAsync(file, seal);
    const { header, info } = runNow(decodeFront(bytes));
    if (info.content !== "save") {
        return undefined;
    }
    runNow(decodeSave(bytes, { header, info }));
    const path = resolve(file)
        .split(sep)
        .slice(-MaxFolders - 1);
    const [name, kind, profile] = (label ?? keyOf(path, new Map())).split("/").reverse();
    const copy = parseKey("", name);
    // A key spells a profile's name as it does a slot's.
    const asSlot = copy && kind === "saves" ? parseKey("", profile + name.slice(name.lastIndexOf("@"))) : undefined;
    const names = { profile: asSlot?.slot ?? null, slot: copy?.slot ?? null };
    return { copy, save: { file, ...names, byteLength, ...infoViewOf({ header, info }) } };
}

/**
 * A file's save, unsealed, and the key that a `FileStore` puts before it under a hashed name. It reads no further than a valid
 * header says, so a large file of something else is refused at once.
 */
async function readBlobAsync(
    path: string,
    seal: ISeal,
): Promise<{ bytes: Uint8Array; byteLength: number; label?: string }> {
    const status = await stat(path);
    if (!status.isFile()) {
        throw new Error(status.isDirectory() ? "It is a folder: use list to see its saves." : "It is not a file.");
    }
    const file = await open(path);
    try {
        const readAsync = async (position: number, length: number): Promise<Buffer> => {
            const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, position);
            return buffer.subarray(0, bytesRead);
        };
        const first = await readAsync(0, FirstReadLength);
        const labelEnd = first.length >= 4 ? 4 + first.readUInt32LE() : 0;
        const start = hasMagic(first.subarray(labelEnd)) ? labelEnd : 0;
        const {
            formatVersion,
            body: { end },
        } = seal.readHeader(first.subarray(start));
        if (formatVersion === SealedVersion && seal === NoSeal) {
            throw new Error(`It is sealed. Set ${SecretVariable} to the game's secret.`);
        }
        expectThat(start + end <= status.size, "it is cut off");
        return {
            bytes: runNow(seal.open(await readAsync(start, end), "body")),
            byteLength: end,
            label: start > 0 ? first.toString("utf16le", 4, start) : undefined,
        };
    } finally {
        await file.close();
    }
}

async function namingAsync<T>(path: string, work: () => Promise<T>): Promise<T> {
    try {
        return await work();
    } catch (error) {
        const cause = Causes[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
        throw new Error(`${path}: ${cause}`, { cause: error });
    }
}

function compareTexts(a: string, b: string): number {
    return a.localeCompare(b, "en", { numeric: true }) || Number(a > b) - Number(a < b);
}
