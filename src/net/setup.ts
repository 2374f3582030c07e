// What a `NetServer` and a `NetClient` check of their arguments. A channel, a check and a game each serve one end.
import type { IChannel } from "../common/channel.js";
import { check as checkArgument, checkNumber } from "../common/checks.js";
import type { Continuity } from "../plugin/continuity.js";
import { ReadyCheck } from "../readiness/readyCheck.js";
import { MaxTimerMs } from "../readiness/update.js";
import type { ITimeouts } from "./connection.js";
import { DefaultConnectTimeoutMs, DefaultSilenceTimeoutMs } from "./limits.js";

/** The channels that a connection has had. */
export const usedChannels = new WeakSet<IChannel>();
/** The games that have a `NetServer`. */
export const servedGames = new WeakSet<Continuity>();

/** Throws unless `channel` is one that nothing has used. */
export function checkChannel(channel: IChannel): void {
    const isChannel =
        [channel?.send, channel?.close].every((method) => typeof method === "function") &&
        [channel.onMessageObservable, channel.onCloseObservable].every((event) => Array.isArray(event?.observers));
    checkArgument(isChannel, "channel", "an IChannel", channel);
    if (usedChannels.has(channel)) {
        throw new Error("This channel has been used already. Make one for each connection.");
    }
}

/** The two timeouts of an end's options, with their defaults. */
export function checkTimeouts(options: Partial<ITimeouts>): ITimeouts {
    const { connectTimeoutMs = DefaultConnectTimeoutMs, silenceTimeoutMs = DefaultSilenceTimeoutMs } = options;
    return {
        connectTimeoutMs: checkNumber("connectTimeoutMs", connectTimeoutMs, 0, MaxTimerMs),
        silenceTimeoutMs: checkNumber("silenceTimeoutMs", silenceTimeoutMs, 0, MaxTimerMs),
    };
}

/** Throws unless `checks` are live `ReadyCheck`s that no server has, with names of their own that are not `taken`. */
export function checkChecks(checks: readonly ReadyCheck[], taken?: ReadonlyMap<string, unknown>): void {
    checkArgument(Array.isArray(checks), "checks", "an array", checks);
    const names = new Set<string>();
    for (const check of checks) {
        checkArgument(check instanceof ReadyCheck && !check._isDisposed, "A check", "a live ReadyCheck", check);
        if (check._server) {
            throw new Error(`The check "${check.name}" belongs to a NetServer. Each end needs a check of its own.`);
        }
        if (names.has(check.name) || taken?.has(check.name)) {
            throw new Error(`Two checks are named "${check.name}". Give each a name of its own.`);
        }
        names.add(check.name);
    }
}
