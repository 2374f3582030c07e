// Checks what arrives, in place: every message passes through here, and a schema library would copy each field.
import { isId, MaxTimerMs } from "../readiness/update.js";
import { MaxEntriesPerMessage, MaxPlaceLength } from "./limits.js";
import type { ToClientMessage, ToServerMessage } from "./messages.js";

/** Gives the message if it is valid, and otherwise the reason why it is refused. */
export type Parser<T> = (message: unknown) => T | string;

type Test = (value: unknown) => boolean;
/** For each type of message, a test of each of its other fields. */
type Shapes<T extends { type: string }> = { [M in T as M["type"]]: Record<Exclude<keyof M, "type">, Test> };

const isFlag: Test = (value) => typeof value === "boolean";
const isCount: Test = (value) => Number.isInteger(value) && (value as number) >= 0;
const isDuration: Test = (value) => typeof value === "number" && value >= 0 && value <= MaxTimerMs;
const isPlace: Test = (value) => value === null || (typeof value === "string" && value.length <= MaxPlaceLength);

const EntryTests: Test[] = [isId, (value) => value === null || isFlag(value)];
const StateTests: Test[] = [isFlag, isCount, isFlag, isCount, isDuration, isCount];

function isTuple(value: unknown, tests: Test[]): boolean {
    return Array.isArray(value) && value.length === tests.length && tests.every((test, index) => test(value[index]));
}

// The length comes first, so that a long list is refused unread. `every` would pass over a list's holes.
const isEntries: Test = (list) =>
    Array.isArray(list) &&
    list.length <= MaxEntriesPerMessage &&
    list.findIndex((entry) => !isTuple(entry, EntryTests)) < 0;

const ToServer: Shapes<ToServerMessage> = {
    hello: { version: isCount },
    ready: { name: isId, isReady: isFlag },
    ground: { question: isCount },
    leave: {},
};

const ToClient: Shapes<ToClientMessage> = {
    hello: { version: isCount },
    welcome: { playerId: isId },
    synced: {},
    check: { name: isId, entries: isEntries, state: (value) => isTuple(value, StateTests) },
    entries: { entries: isEntries },
    hold: { isStopped: isFlag, question: isCount, cell: isPlace },
    map: { map: isPlace, build: isId },
};

export const parseToServer: Parser<ToServerMessage> = (raw) => findFault(ToServer, raw) ?? (raw as ToServerMessage);
export const parseToClient: Parser<ToClientMessage> = (raw) => findFault(ToClient, raw) ?? (raw as ToClientMessage);

function findFault(shapes: Record<string, Record<string, Test>>, raw: unknown): string | undefined {
    // The package's channels deliver an `Error` in place of what they cannot decode.
    if (raw instanceof Error) {
        return raw.message.slice(0, 200);
    }
    const message = (raw ?? {}) as Record<string, unknown>;
    const { type } = message;
    if (typeof type !== "string" || !Object.hasOwn(shapes, type)) {
        return "It is of no known type.";
    }
    const shape = shapes[type];
    for (const field in shape) {
        if (!shape[field](message[field])) {
            return `Its field "${field}" is missing or wrong.`;
        }
    }
    // Later versions may add fields to a hello, and must still be understood well enough to be refused by name.
    if (type !== "hello") {
        for (const field in message) {
            if (field !== "type" && !Object.hasOwn(shape, field)) {
                return `It has an unknown field, ${JSON.stringify(field.slice(0, 60))}.`;
            }
        }
    }
    return undefined;
}
