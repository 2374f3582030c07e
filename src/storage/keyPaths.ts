// Keys to paths that mean the same on every file system and in S3: lower-case ASCII, short, and never "." or "..".
//
// In a name, a to z, digits, "@" and "-" stand for themselves, A to Z become "_" and the lower-case letter, and a space
// becomes "+". Any other UTF-16 unit, and the first letter of a Windows device name such as "con", becomes "%" and four
// hexadecimal digits. An empty segment is "%".
//
// A name that comes to more than 100 characters is replaced by "=" and its SHA-256 in hexadecimal. In a file's name the
// copy's rank, from the last "@" on, is left out of the hash and follows it. A file of release 0.1.0, whose hash covers
// the rank too, is also read.
import { createHash } from "node:crypto";
import { BoundedCache } from "../common/boundedCache.js";

/** Folder names, and then a file's. */
export type Path = readonly string[];

export const Extension = ".save";
/** The most folders in a path. */
export const MaxFolders = 3;

const MaxNameLength = 100;
const ReservedOnWindows = /^(con|prn|aux|nul|com\d|lpt\d)$/;
const Hash = /^=[0-9a-f]{64}/;
/** A copy's place in the order of saves, which stays readable after the hash of a long file name. */
const ReadableEnd = /@[a-z0-9-]{1,64}$/;

// One save lists and reads the same few keys many times.
const recentPaths = new BoundedCache<readonly Path[]>();
const recentHashes = new BoundedCache<string>();

/** The folders that every key with this prefix lies under. */
export function foldersOf(prefix: string): Path {
    return splitKey(prefix).folders.map(toName);
}

/** Where a key's blob is written, and then, if that differs, where release 0.1.0 wrote it. */
export function pathsOf(key: string): readonly Path[] {
    return recentPaths.get(key, () => {
        const { file, head, end } = splitKey(key);
        const whole = toName(file);
        const names = Hash.test(whole) && end ? [hashOf(head) + end, whole] : [whole];
        return names.map((name) => [...foldersOf(key), name + Extension]);
    });
}

/** The hashes in a path. A file under such a path starts with its key, since the path cannot tell it. */
export function hashesIn(path: Path): string[] {
    return path.flatMap((name) => Hash.exec(name)?.[0] ?? []);
}

/** Each hash that the paths of `key` may have, with the text that it stands for. */
export function hashedTextsOf(key: string): [hash: string, text: string][] {
    const { folders, file, head } = splitKey(key);
    return [...folders, file, head].map((text) => [hashOf(text), text]);
}

/** The key that a path spells. A hash that `texts` lacks stays as it is. A foreign file gives a key of another path. */
export function keyOf(path: Path, texts: ReadonlyMap<string, string>): string {
    return path
        .join("/")
        .slice(0, -Extension.length)
        .replace(/=[0-9a-f]{64}|%([0-9a-f]{4})?|_[a-z]|\+/g, (escape, hex?: string) => {
            switch (escape[0]) {
                case "=":
                    return texts.get(escape) ?? escape;
                case "%":
                    return hex ? String.fromCharCode(parseInt(hex, 16)) : "";
                default:
                    return escape === "+" ? " " : escape[1].toUpperCase();
            }
        });
}

function splitKey(key: string): { folders: string[]; file: string; head: string; end: string } {
    const segments = key.split("/");
    const folders = segments.splice(0, Math.min(segments.length - 1, MaxFolders));
    const file = segments.join("/");
    const end = ReadableEnd.exec(file)?.[0] ?? "";
    return { folders, file, head: file.slice(0, file.length - end.length), end };
}

function toName(text: string): string {
    const name = escapeText(text);
    return name.length > MaxNameLength ? hashOf(text) : name || "%";
}

function hashOf(text: string): string {
    return recentHashes.get(text, () => `=${createHash("sha256").update(escapeText(text)).digest("hex")}`);
}

function escapeText(text: string): string {
    return ReservedOnWindows.test(text) ? toHex(text[0]) + text.slice(1) : text.replace(/[^a-z0-9@-]/g, escapeUnit);
}

function escapeUnit(unit: string): string {
    if (unit >= "A" && unit <= "Z") {
        return `_${unit.toLowerCase()}`;
    }
    return unit === " " ? "+" : toHex(unit);
}

function toHex(unit: string): string {
    return `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
