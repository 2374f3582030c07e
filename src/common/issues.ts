import { Logger } from "@babylonjs/core/Misc/logger.js";

/** What an issue is about. Later releases may add codes. */
export type IssueCode =
    | "badCarry"
    | "badGroupName"
    | "badMessage"
    | "callbackFailed"
    | "cellFailed"
    | "channelFailed"
    | "conflict"
    | "conflictKept"
    | "contentChanged"
    | "desync"
    | "downloadFailed"
    | "duplicateId"
    | "flooded"
    | "holdTimedOut"
    | "leftBehind"
    | "loadedBackup"
    | "mapFailed"
    | "missingObject"
    | "missingPrefab"
    | "missingReference"
    | "noGroundTypes"
    | "noPhysics"
    | "notSynced"
    | "noViewport"
    | "pawnLifted"
    | "pruneFailed"
    | "recreatedObject"
    | "saveFailed"
    | "skippedSave"
    | "snapshotFailed"
    | "stateDropped"
    | "thumbnailSkipped"
    | "unclaimedState"
    | "unlinkedController"
    | "unsavableValue"
    | "unsavedObject"
    | "unusedMigration"
    | "workerFailed"
    | "wrongVersion";

/** Something that did not stop the call, such as "thumbnailSkipped". */
export interface IIssue {
    /** What it is about, for code to switch on. */
    readonly code: IssueCode;
    /** The cause, for a developer to read. */
    readonly message: string;
}

/** Where issues go. */
export type Report = (issue: IIssue) => void;

/** Writes an issue to Babylon's log. */
export function logIssue({ code, message }: IIssue): void {
    Logger.Warn(`babylon-continuity ${code}: ${message}`);
}

/** The message of whatever was thrown. */
export function messageOf(error: unknown): string {
    return String((error as Partial<Error> | null | undefined)?.message ?? error);
}
