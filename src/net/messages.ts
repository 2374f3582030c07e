// The protocol. Each end says "hello" as soon as it can. The server answers the client's first hello with "welcome",
// the whole state and "synced"; after that it sends changes.
import type { Nullable } from "@babylonjs/core/types.js";
import type { Entry, IUpdate, IVerdict } from "../readiness/update.js";
import { IdLengthPerMessage, MaxEntriesPerMessage } from "./limits.js";

/** Rises when a message changes its meaning. Both ends must have the same. */
export const ProtocolVersion = 1;

/** The rest of an `IUpdate`, as a list: its names would be half of all traffic. */
export type CheckState = [
    isWhole: boolean,
    requiredCount: number,
    areAllReady: boolean,
    countdown: number,
    remainingMs: number,
    execution: number,
];

export type ToServerMessage =
    | { type: "hello"; version: number }
    | { type: "ready"; name: string; isReady: boolean }
    | { type: "ground"; question: number }
    | { type: "leave" };

export type ToClientMessage =
    | { type: "hello"; version: number }
    | { type: "welcome"; playerId: string }
    | { type: "synced" }
    | { type: "check"; name: string; entries: Entry[]; state: CheckState }
    // The first entries of the "check" that follows.
    | { type: "entries"; entries: Entry[] }
    // `question` is 0 when the server asks nothing; `cell` is null for ground that is part of the map.
    | { type: "hold"; isStopped: boolean; question: number; cell: Nullable<string> }
    // `build` differs each time any server opens a map.
    | { type: "map"; map: Nullable<string>; build: string };

export type MessageOf<T extends ToClientMessage["type"]> = Extract<ToClientMessage, { type: T }>;

/** What each end says first. */
export function hello(): MessageOf<"hello"> {
    return { type: "hello", version: ProtocolVersion };
}

/** One change of a check as messages that each fit the size limit. */
export function checkMessages(
    name: string,
    verdict: IVerdict,
    all: readonly Entry[],
    isWhole: boolean,
): ToClientMessage[] {
    const messages: ToClientMessage[] = [];
    let entries: Entry[] = [];
    let length = 0;
    for (const entry of all) {
        if (entries.length === MaxEntriesPerMessage || length >= IdLengthPerMessage) {
            messages.push({ type: "entries", entries });
            entries = [];
            length = 0;
        }
        entries.push(entry);
        length += entry[0].length;
    }
    const { requiredCount, areAllReady, countdown, remainingMs, execution } = verdict;
    const state: CheckState = [isWhole, requiredCount, areAllReady, countdown, remainingMs, execution];
    messages.push({ type: "check", name, entries, state });
    return messages;
}

/** The change in a "check" message, whose `entries` may have come in several. */
export function updateOf({ state }: MessageOf<"check">, entries: readonly Entry[]): IUpdate {
    const [isWhole, requiredCount, areAllReady, countdown, remainingMs, execution] = state;
    return { requiredCount, areAllReady, countdown, remainingMs, execution, isWhole, entries };
}

/** Why two ends cannot talk. */
export function describeVersions(other: string, version: number): string {
    return `${other} speaks version ${version} of the protocol, and this end version ${ProtocolVersion}.`;
}
