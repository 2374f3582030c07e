// The protocol. Each end says "hello" as soon as it can. The server answers the client's first hello with "welcome",
// the whole state and "synced"; after that it sends changes. Either end answers a "ping" with a "pong".
import * as v from "valibot";
import { Count } from "../common/countSchema.js";
import { type Entry, type IUpdate, type IVerdict, MaxIdLength, MaxTimerMs } from "../readiness/update.js";
import { ArgsLengthPerMessage, IdLengthPerMessage, MaxEntriesPerMessage, MaxPlaceLength } from "./limits.js";

/** Rises when a message changes its meaning. Both ends must have the same. */
export const ProtocolVersion = 2;

const Id = v.pipe(v.string(), v.minLength(1), v.maxLength(MaxIdLength));
const Place = v.pipe(v.string(), v.maxLength(MaxPlaceLength));
// The length is checked first, so that a long list is refused without reading it.
const Entries = v.pipe(
    v.custom<unknown[]>((list) => Array.isArray(list) && list.length <= MaxEntriesPerMessage),
    v.array(v.strictTuple([Id, v.nullable(v.boolean()), v.boolean()])),
);
const Duration = v.pipe(v.number(), v.minValue(0), v.maxValue(MaxTimerMs));
// The rest of an `IUpdate`, in the order of `updateOf`. Its names would be half of all traffic.
const State = v.strictTuple([v.boolean(), Count, v.boolean(), Count, Duration, Count]);
// Later versions may add fields to it, and must still be understood well enough to be refused by name.
const Hello = v.object({ type: v.literal("hello"), version: Count });
const Heartbeat = [v.strictObject({ type: v.literal("ping") }), v.strictObject({ type: v.literal("pong") })];

/** Between a `Match` and a `MatchRelay`. */
const OfMatch = v.strictObject({ type: v.literal("m"), data: v.unknown() });

const ToServer = [
    OfMatch,
    Hello,
    ...Heartbeat,
    v.strictObject({ type: v.literal("ready"), name: Id, isReady: v.boolean() }),
    v.strictObject({ type: v.literal("ground"), question: Count }),
    v.strictObject({ type: v.literal("leave") }),
];

const ToClient = [
    OfMatch,
    v.strictObject({ type: v.literal("check"), name: Id, entries: Entries, state: State }),
    /** The first entries of the "check" that follows. */
    v.strictObject({ type: v.literal("entries"), entries: Entries }),
    /** The check has been disposed. */
    v.strictObject({ type: v.literal("forget"), name: Id }),
    /** `question` is 0 when the server asks nothing; `cell` is null for ground that is part of the map. */
    v.strictObject({ type: v.literal("hold"), isStopped: v.boolean(), question: Count, cell: v.nullable(Place) }),
    /** `build` differs each time any server opens a map, or changes the args of a game with no maps. */
    v.strictObject({ type: v.literal("map"), map: v.nullable(Place), build: Id, argsLength: Count }),
    /** A piece of the args of the "map" that follows. */
    v.strictObject({ type: v.literal("args"), text: v.pipe(v.string(), v.maxLength(ArgsLengthPerMessage)) }),
    v.strictObject({ type: v.literal("welcome"), playerId: Id }),
    v.strictObject({ type: v.literal("synced") }),
    Hello,
    ...Heartbeat,
];

/** What a `Connection` sends and answers by itself. */
export type HeartbeatMessage = v.InferOutput<(typeof Heartbeat)[number]>;
export type ToServerMessage = Exclude<v.InferOutput<(typeof ToServer)[number]>, HeartbeatMessage>;
export type ToClientMessage = Exclude<v.InferOutput<(typeof ToClient)[number]>, HeartbeatMessage>;
/** The short form of an "m" whose data is text, since one goes to each peer at every tick. */
export type MatchText = { m: string };
export type MessageOf<T extends ToClientMessage["type"]> = Extract<ToClientMessage, { type: T }>;

/** Gives a checked copy of a message, or the reason why it is refused. */
export type Parser<T> = (message: unknown) => T | HeartbeatMessage | string;

export const parseToServer: Parser<ToServerMessage> = (message) => parse(ToServer, message);
export const parseToClient: Parser<ToClientMessage> = (message) => {
    const data = (message as Partial<MatchText> | null | undefined)?.m;
    return typeof data === "string" ? { type: "m", data } : parse(ToClient, message);
};

// Pass a message, since valibot's default one quotes the input at any length.
const config = { abortEarly: true, message: "" };

type Schema = (typeof ToServer | typeof ToClient)[number];

function parse<S extends Schema>(schemas: S[], message: unknown): v.InferOutput<S> | string {
    if (message instanceof Error) {
        return message.message.slice(0, 200);
    }
    const type = (message as { type?: unknown } | null | undefined)?.type;
    const schema = schemas.find(({ entries }) => entries.type.literal === type);
    if (!schema) {
        return "It is of no known type.";
    }
    const result = v.safeParse(schema, message, config);
    if (result.success) {
        return result.output;
    }
    const field = v.getDotPath(result.issues[0]) ?? "";
    return `Its field ${JSON.stringify(field.slice(0, 60))} is missing or wrong.`;
}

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
    let entries: [...Entry][] = [];
    let length = 0;
    for (const [id, isReady, hasDropped] of all) {
        if (entries.length === MaxEntriesPerMessage || length >= IdLengthPerMessage) {
            messages.push({ type: "entries", entries });
            entries = [];
            length = 0;
        }
        entries.push([id, isReady, hasDropped]);
        length += id.length;
    }
    const { requiredCount, areAllReady, countdown, remainingMs, execution } = verdict;
    const state: v.InferOutput<typeof State> = [isWhole, requiredCount, areAllReady, countdown, remainingMs, execution];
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
