// In milliseconds.
const PingInterval = 250;
/** The first few pings go at every frame or two. */
const [FirstSamples, FirstPingInterval] = [8, 20];
/** How many samples count, which is a few seconds' worth. */
const KeptSamples = 24;
/** The clock speeds up or slows down by at most this share, unless it is further off than `MaxDrift`. */
const [MaxSlew, MaxDrift] = [0.05, 100];

/** A value that all but the highest tenth of `values` are below, so that one hitch does not count. */
function nearlyHighest(values: readonly number[]): number {
    return [...values].sort((a, b) => b - a)[Math.floor(values.length / 10)];
}

/** A peer's view of its relay's clock: the time there at which a message that is sent now will have arrived. */
export class RelayClock {
    /** The usual round trip, and a slow one. */
    public roundTripMs = 0;
    public slowRoundTripMs = 0;

    /** Each offset is the relay's time at a ping's arrival, less this peer's at its sending. */
    private _samples: { offset: number; roundTripMs: number }[] = [];
    private _wantedOffset?: number;
    private _offset?: number;
    private _pingCount = 0;
    private _pingedAt = -Infinity;

    /** Whether to ping now. */
    public takePing(now: number): boolean {
        const isDue = now - this._pingedAt >= (this._pingCount < FirstSamples ? FirstPingInterval : PingInterval);
        this._pingedAt = isDue ? now : this._pingedAt;
        this._pingCount += Number(isDue);
        return isDue;
    }

    public addPong(sentAt: number, receivedAt: number, now: number): void {
        this._samples = [...this._samples, { offset: receivedAt - sentAt, roundTripMs: now - sentAt }].slice(
            -KeptSamples,
        );
        const roundTrips = this._samples.map(({ roundTripMs }) => roundTripMs).sort((a, b) => a - b);
        this.roundTripMs = roundTrips[roundTrips.length >> 1];
        // A connection that hangs for a moment answers many pings late, and that is no reason to run far ahead.
        const usual = this._samples.filter(({ roundTripMs }) => roundTripMs <= 2 * this.roundTripMs + MaxDrift);
        this.slowRoundTripMs = nearlyHighest(usual.map(({ roundTripMs }) => roundTripMs));
        this._wantedOffset = nearlyHighest(usual.map(({ offset }) => offset));
    }

    /** The next connection may take another way. */
    public forgetSamples(): void {
        this._samples = [];
        this._pingCount = 0;
    }

    /** Call it once a frame. Undefined until the first pong. */
    public advance(now: number, elapsedMs: number): number | undefined {
        const { _wantedOffset: wanted, _offset: offset = Infinity } = this;
        if (wanted === undefined) {
            return undefined;
        }
        const [error, maxChange] = [wanted - offset, MaxSlew * elapsedMs];
        const isRough = Math.abs(error) > MaxDrift || this._samples.length < FirstSamples;
        this._offset = isRough ? wanted : offset + Math.max(-maxChange, Math.min(maxChange, error));
        return now + this._offset;
    }
}
