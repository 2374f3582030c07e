// The info at the front of a file: what it is, and all that a listing shows.
import type { IPicture } from "../common/picture.js";
import type { ISaveMeta } from "../common/records.js";
import { type SaveKind, SaveKinds } from "../common/slotInfo.js";
import { isPlainObject } from "../common/fields.js";
import { isPart } from "./sections.js";

/** The info of a save. */
export interface ISaveInfo extends ISaveMeta {
    readonly content: "save";
    readonly picture: Omit<IPicture, "bytes"> | null;
}

/** The info of a file of profile data. */
export interface IProfileInfo {
    readonly content: "profile";
}

export type FileInfo = ISaveInfo | IProfileInfo;

const MaxTime = 8.64e15;

const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;
const isDuration = (value: unknown): boolean => Number.isFinite(value) && (value as number) >= 0;
const isTextOrNull = (value: unknown): boolean => value === null || typeof value === "string";
const isOptionalText = (value: unknown): boolean => value === undefined || typeof value === "string";
const matches = (pattern: RegExp, value: unknown): boolean => typeof value === "string" && pattern.test(value);
const isIdList = (value: unknown): boolean =>
    Array.isArray(value) && Array.from(value).every((id) => matches(/^\d{1,2000}-[0-9a-f]{12}$/, id));
const isLineage = (value: unknown): boolean =>
    isPlainObject(value) &&
    isIdList(value.continues) &&
    isIdList(value.losers) &&
    isIdList(value.over ?? []) &&
    matches(/^\d{1,2000}$/, value.floor);

const MetaChecks: Record<keyof ISaveMeta, (value: unknown) => boolean> = {
    gameId: (value) => typeof value === "string",
    version: isCount,
    kind: (value) => SaveKinds.includes(value as SaveKind),
    savedAt: (value) => typeof value === "number" && Math.abs(value) <= MaxTime,
    map: isTextOrNull,
    location: isTextOrNull,
    playTimeMs: isDuration,
    activeTimeMs: (value) => value === undefined || isDuration(value),
    newGamePlusCycle: isCount,
    isRun: (value) => typeof value === "boolean",
    parts: (value) =>
        value === null || (Array.isArray(value) && value.every((each) => isPart(each) || isOnePlayer(each))),
    summary: () => true,
    playthrough: isOptionalText,
    checkpoint: isOptionalText,
    run: (value) => value === undefined || matches(/^[\da-f-]+$/, value),
    lineage: (value) => value === undefined || isLineage(value),
};

/** The fields of `ISaveMeta`, and no others. */
export function pickMeta(source: ISaveMeta): ISaveMeta {
    const names = Object.keys(MetaChecks).filter((name) => name in source) as (keyof ISaveMeta)[];
    return Object.fromEntries(names.map((name) => [name, source[name]])) as unknown as ISaveMeta;
}

/** The name of the first field that keeps `info` from being a `FileInfo`, if any. */
export function findBadField(info: unknown): string | undefined {
    if (!isPlainObject(info) || (info.content !== "save" && info.content !== "profile")) {
        return "content";
    }
    if (info.content === "profile") {
        return undefined;
    }
    // What it says of the picture is checked against the picture, when that is read: a save loads without one.
    if (info.picture !== null && !isPlainObject(info.picture)) {
        return "picture";
    }
    return Object.entries(MetaChecks).find(([name, isValid]) => !isValid(info[name]))?.[0];
}

function isOnePlayer(part: unknown): boolean {
    return typeof part === "string" && part.startsWith("player:");
}
