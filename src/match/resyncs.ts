import type { Report } from "../common/issues.js";
import type { FrameLog } from "./frameLog.js";
import type { HashVotes } from "./hashVotes.js";
import {
    DownloadPieceLength,
    MaxSnapshotLength,
    piecesOf,
    type ToRelayMessage,
    UploadPieceLength,
} from "./protocol.js";
import type { RelayPeer } from "./relayPeer.js";

/** One peer's wait for a state, through as many donors as it takes. */
interface IRequest {
    isWaiting: boolean;
    /** The donors that have failed it. */
    readonly tried: Set<RelayPeer>;
    /** The donor of the snapshot that it was sent last. */
    donor?: RelayPeer;
    /** The tick from which it is served, and how many ticks after that the peer's next request is. */
    readonly dueAt: number;
    readonly pauseTicks: number;
}

interface ISnapshot {
    readonly donor: RelayPeer;
    readonly tick: number;
    text: string;
    /** As the donor states it; undefined before its first piece. */
    length?: number;
    /** The relay's tick at the last piece. */
    heardAt: number;
}

// In seconds.
/** How long a donor may pause, and how long it may take in all. The agreed hash must outlast the latter. */
const [PieceTimeout, SnapshotTimeout] = [2, 8];
/** How long a snapshot serves further peers, so that a crowd of them stalls a donor only once. */
const SnapshotLife = 3;
/** A peer that asks again and again waits twice as long each time, between these. */
const [MinPause, MaxPause] = [1, 16];

/** Gives a state to each peer that needs one: another peer's snapshot, or else the whole log. */
export class Resyncs {
    private readonly _requests = new Map<RelayPeer, IRequest>();
    private _incoming?: ISnapshot;
    private _latest?: ISnapshot & { hash: number };

    /** `getDonors` gives the peers that could give a snapshot now, the best first. */
    public constructor(
        private readonly _ticksPerSecond: number,
        private readonly _log: FrameLog,
        private readonly _votes: HashVotes,
        private readonly _getDonors: () => RelayPeer[],
        private readonly _report: Report,
    ) {}

    /** A peer needs a state, or would like to skip ahead. */
    public request(peer: RelayPeer): void {
        const last = this._requests.get(peer);
        if (!last?.isWaiting) {
            const [now, second] = [this._log.end, this._ticksPerSecond];
            const recent = last && now - last.dueAt < 2 * MaxPause * second ? last : undefined;
            this._requests.set(peer, {
                isWaiting: true,
                tried: new Set(),
                dueAt: recent ? Math.max(now, recent.dueAt + recent.pauseTicks) : now,
                pauseTicks: recent ? Math.min(2 * recent.pauseTicks, MaxPause * second) : MinPause * second,
            });
        }
    }

    /** The state that a peer was last given is of no use to it. */
    public retry(peer: RelayPeer): void {
        const request = this._requests.get(peer);
        if (request?.donor) {
            request.tried.add(request.donor);
            request.donor = undefined;
            request.isWaiting = true;
        } else {
            this.request(peer);
        }
    }

    /** The peer's `Match` has gone. The next on its connection still waits out the pause. */
    public cancel(peer: RelayPeer): void {
        Object.assign(this._requests.get(peer) ?? {}, { isWaiting: false, donor: undefined });
        if (this._incoming?.donor === peer) {
            this._incoming = undefined;
        }
    }

    public forget(peer: RelayPeer): void {
        this._requests.delete(peer);
    }

    public addPiece(donor: RelayPeer, { tick, length, text }: Extract<ToRelayMessage, { kind: "piece" }>): void {
        const incoming = this._incoming;
        // The pieces of a snapshot that has been given up may still be on their way.
        if (incoming?.donor !== donor || incoming.tick !== tick) {
            return;
        }
        incoming.length ??= length;
        if (length === 0) {
            this._giveUp("cannot give one; its own issues say why");
        } else if (length > MaxSnapshotLength) {
            this._giveUp(`has one of ${length} characters; the limit is ${MaxSnapshotLength}`);
        } else if (length !== incoming.length || incoming.text.length + text.length > length) {
            this._giveUp("sent more than it had stated");
        } else {
            incoming.text += text;
            incoming.heardAt = this._log.end;
        }
    }

    /** Call it before a tick closes. Returns whether that tick must be a keyframe, since a donor was asked for it. */
    public update(): boolean {
        const now = this._log.end;
        this._followIncoming(now);
        if (this._latest && now - this._latest.heardAt > SnapshotLife * this._ticksPerSecond) {
            this._latest = undefined;
        }
        for (const [peer, request] of this._requests) {
            if (!request.isWaiting || now < request.dueAt) {
                continue;
            }
            const latest = this._latest;
            if (latest && latest.donor !== peer && !request.tried.has(latest.donor) && latest.tick >= this._log.start) {
                this._sendSnapshot(peer, request, latest);
            } else if (!this._incoming) {
                const donor = this._getDonors().find((each) => each !== peer && !request.tried.has(each));
                if (donor) {
                    this._incoming = { donor, tick: now, text: "", heardAt: now };
                    donor.piecesDue = Math.ceil(MaxSnapshotLength / UploadPieceLength);
                    donor.send({ kind: "donate", tick: now });
                } else {
                    this.sendLog(peer);
                }
            }
        }
        return this._incoming?.tick === now;
    }

    /** The match has ended, and there are no more ticks to ask a donor for. */
    public finish(): void {
        this._incoming = this._latest = undefined;
        this._requests.forEach(({ isWaiting }, peer) => isWaiting && this.sendLog(peer));
    }

    /** Has a peer play the match from its start, unless it has a state of its own to go on from. */
    public sendLog(peer: RelayPeer): void {
        this.cancel(peer);
        if (peer.trustedFrom !== Infinity) {
            return;
        }
        if (this._log.start > 0) {
            peer.send({ kind: "stranded" });
            const message = `${peer.name} cannot play: no peer has given a snapshot, and the log has lost its start.`;
            this._report({ code: "snapshotFailed", message });
            return;
        }
        peer.send({ kind: "restart", tick: this._log.end });
        peer.sendText(this._log.textFrom(0));
        peer.isLive = true;
        peer.trustedFrom = this._log.end;
    }

    private _followIncoming(now: number): void {
        const incoming = this._incoming;
        if (!incoming) {
            return;
        }
        const { donor, tick, text, length, heardAt } = incoming;
        const hash = this._votes.agreedAt(tick);
        if (donor.trustedFrom > tick) {
            this._giveUp("differs from the other peers");
        } else if (text.length === length && hash !== undefined) {
            this._latest = { ...incoming, hash };
            this._incoming = undefined;
        } else if (Math.max((now - heardAt) / PieceTimeout, (now - tick) / SnapshotTimeout) > this._ticksPerSecond) {
            this._giveUp("took too long");
        }
    }

    private _giveUp(reason: string): void {
        const { donor } = this._incoming!;
        this._incoming = undefined;
        this._requests.forEach(({ tried }) => tried.add(donor));
        this._report({ code: "snapshotFailed", message: `${donor.name} was asked for a snapshot, and ${reason}.` });
    }

    private _sendSnapshot(peer: RelayPeer, request: IRequest, snapshot: ISnapshot & { hash: number }): void {
        const { donor, tick, text, hash } = snapshot;
        const isNeeded = peer.trustedFrom === Infinity;
        // A peer that is live may have been so since a later tick.
        peer.sendText(this._log.textFrom(tick));
        piecesOf(text, DownloadPieceLength).forEach((piece) => peer.send({ kind: "piece", text: piece }));
        peer.send({ kind: "snapshot", tick, hash, isNeeded });
        peer.isLive = true;
        peer.trustedFrom = isNeeded ? this._log.end : peer.trustedFrom;
        request.isWaiting = false;
        request.donor = donor;
    }
}
