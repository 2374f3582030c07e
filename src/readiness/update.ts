import type { Nullable } from "@babylonjs/core/types.js";
import { check } from "../common/checks.js";

/** The longest participant id or check name, in UTF-16 units. It bounds the size of network messages. */
export const MaxIdLength = 256;
/** The longest wait that `setTimeout` can keep, in milliseconds. */
export const MaxTimerMs = 2 ** 31 - 1;

/** A participant's id or a check's name. */
export function checkId(name: string, value: string): string {
    const isValid = typeof value === "string" && value !== "" && value.length <= MaxIdLength;
    check(isValid, name, `a text of 1 to ${MaxIdLength} characters`, value);
    return value;
}

/** A participant, whether it is ready (null when it has left), and whether its connection has dropped. */
export type Entry = readonly [id: string, isReady: Nullable<boolean>, hasDropped: boolean];

/** What the rules have decided. Events follow from the difference between two of these. */
export interface IVerdict {
    readonly requiredCount: number;
    readonly areAllReady: boolean;
    /** The serial number of the running countdown, or 0. */
    readonly countdown: number;
    readonly remainingMs: number;
    /** The serial number of the latest execution, or 0 until the check executes. */
    readonly execution: number;
}

/** One change of a check, as a copy needs it. */
export interface IUpdate extends IVerdict {
    /** Whether `entries` replaces all participants. */
    readonly isWhole: boolean;
    readonly entries: readonly Entry[];
}

/** What a check needs of the `NetServer` that serves it. */
export interface ICheckServer {
    /** Whether this player has lost its connection and still has its seat. */
    hasDropped(id: string): boolean;
    /** Sends a change to the clients. */
    send(update: IUpdate): void;
    /** The check has been disposed. */
    forget(): void;
}
