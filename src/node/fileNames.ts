// Keys to paths that mean the same on every file system: lower-case ASCII, short, and never "." or "..".
import { createHash } from "node:crypto";

export const Extension = ".save";

const MaxNameLength = 100;
const MaxFolders = 3;
const HashMark = "=";
const ReservedOnWindows = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** The folders that every key with this prefix lies under. */
export function foldersOf(prefix: string): string[] {
    return prefix.split("/").slice(0, -1).slice(0, MaxFolders).map(toName);
}

/** The folders and the file name of a key. */
export function pathOf(key: string): string[] {
    const folders = foldersOf(key);
    return [...folders, toName(key.split("/").slice(folders.length).join("/")) + Extension];
}

/** Whether a name in `path` is a hash. Such a file starts with its key, since the path cannot tell it. */
export function isHashed(path: readonly string[]): boolean {
    return path.some((name) => name.startsWith(HashMark));
}

/** The key that a path without hashes spells. A foreign file gives a key whose `pathOf` is another. */
export function keyOf(path: readonly string[]): string {
    return path
        .join("/")
        .slice(0, -Extension.length)
        .replace(/%([0-9a-f]{4})?|_[a-z]|\+/g, (escape, hex?: string) => {
            if (escape.startsWith("%")) {
                return hex ? String.fromCharCode(parseInt(hex, 16)) : "";
            }
            return escape === "+" ? " " : escape[1].toUpperCase();
        });
}

function toName(text: string): string {
    const name = ReservedOnWindows.test(text) ? toHex(text[0]) + text.slice(1) : text.replace(/[^a-z0-9@-]/g, escape);
    if (name.length > MaxNameLength) {
        return HashMark + createHash("sha256").update(name).digest("hex");
    }
    return name || "%";
}

function escape(unit: string): string {
    if (unit >= "A" && unit <= "Z") {
        return `_${unit.toLowerCase()}`;
    }
    return unit === " " ? "+" : toHex(unit);
}

function toHex(unit: string): string {
    return `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
