/** The most participants in one message. */
export const MaxEntriesPerMessage = 256;
/** A message's list of participants ends once their ids are this long together. JSON may write 6 characters for 1. */
export const IdLengthPerMessage = 4096;
/** The most participants that a client takes for one check. */
export const MaxParticipants = 100_000;
/** The longest map name or cell id that the server can send. */
export const MaxPlaceLength = 1024;
/** The longest args of a map, and the longest piece of them in one message, in characters of base 64. */
export const MaxArgsLength = 4 * 1024 * 1024;
export const ArgsLengthPerMessage = 30_000;

export const DefaultConnectTimeoutMs = 30_000;
export const DefaultSilenceTimeoutMs = 20_000;
export const DefaultMessagesPerSecond = 30;
/** How many seconds' worth of messages a client may send at once. */
const BurstSeconds = 4;

/** A token bucket: how many more messages a client may send now. */
export class Allowance {
    private _tokens: number;
    private _filledAt = performance.now();

    public constructor(private readonly _perSecond: number) {
        this._tokens = _perSecond * BurstSeconds;
    }

    /** Counts one message. False when it is one too many. */
    public take(): boolean {
        const now = performance.now();
        const refill = ((now - this._filledAt) / 1000) * this._perSecond;
        this._filledAt = now;
        this._tokens = Math.min(this._tokens + refill, this._perSecond * BurstSeconds) - 1;
        return this._tokens >= 0;
    }
}
