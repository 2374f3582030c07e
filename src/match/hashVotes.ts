import { HashWindowSeconds } from "./protocol.js";
import type { RelayPeer } from "./relayPeer.js";

interface IBallot {
    readonly hashes: Map<RelayPeer, number>;
    agreed?: number;
}

/** How long a ballot waits for a voter who does not answer, in seconds. */
const WaitSeconds = 1;

/** Finds the hash that the peers agree on for each keyframe, and those who differ from it. */
export class HashVotes {
    /** By tick, oldest first. */
    private readonly _ballots = new Map<number, IBallot>();
    private readonly _undecided = new Set<number>();

    /** `getVoters` gives those whose hashes decide a tick, the longest trusted first. */
    public constructor(
        private readonly _ticksPerSecond: number,
        private readonly _getVoters: (tick: number) => RelayPeer[],
        private readonly _onDiffer: (peer: RelayPeer, tick: number) => void,
    ) {}

    public open(tick: number): void {
        this._ballots.set(tick, { hashes: new Map() });
        this._undecided.add(tick);
        for (const old of this._ballots.keys()) {
            if (old < tick - HashWindowSeconds * this._ticksPerSecond) {
                this._ballots.delete(old);
                this._undecided.delete(old);
            }
        }
    }

    /** Undefined until the peers have agreed. */
    public agreedAt(tick: number): number | undefined {
        return this._ballots.get(tick)?.agreed;
    }

    /** Only a peer's first hash of a tick counts. `now` is the relay's tick. */
    public add(peer: RelayPeer, tick: number, hash: number, now: number): void {
        const ballot = this._ballots.get(tick);
        if (!ballot || tick < peer.trustedFrom || ballot.hashes.has(peer)) {
            return;
        }
        ballot.hashes.set(peer, hash);
        if (ballot.agreed === undefined) {
            this._decide(tick, now);
        } else if (hash !== ballot.agreed) {
            this._onDiffer(peer, tick);
        }
    }

    /** Decides the ballots whose missing voters have gone, or are overdue. */
    public update(now: number): void {
        this._undecided.forEach((tick) => this._decide(tick, now));
    }

    private _decide(tick: number, now: number): void {
        const ballot = this._ballots.get(tick)!;
        if (ballot.hashes.size === 0) {
            return;
        }
        const voters = this._getVoters(tick);
        const votes = voters.flatMap((peer) => ballot.hashes.get(peer) ?? []);
        const counts = votes.map((hash) => votes.filter((other) => other === hash).length);
        const most = Math.max(0, ...counts);
        const isOver = votes.length === voters.length || now - tick > WaitSeconds * this._ticksPerSecond;
        if (most > voters.length / 2 || (most > 0 && isOver)) {
            // A tie goes to the first voter.
            const agreed = (ballot.agreed = votes[counts.indexOf(most)]);
            this._undecided.delete(tick);
            ballot.hashes.forEach(
                (hash, peer) => hash !== agreed && tick >= peer.trustedFrom && this._onDiffer(peer, tick),
            );
        }
    }
}
