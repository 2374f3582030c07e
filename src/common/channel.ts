import type { Observable } from "@babylonjs/core/Misc/observable.js";

/**
 * One reliable, ordered connection that carries JSON-like messages. If one of your own closes before it is accepted,
 * its player keeps the seat until `connectTimeoutMs`.
 */
export interface IChannel {
    /** Sends a message; does nothing once closed. */
    send(message: unknown): void;
    /** Each message from the other end, in order. */
    readonly onMessageObservable: Observable<unknown>;
    /** Fires once, whichever end closed. */
    readonly onCloseObservable: Observable<void>;
    /** Closes both ends. */
    close(): void;
    /** @internal For a transport that tells a drop from a leave: closes both ends as a drop, so that it may reconnect. */
    _drop?(): void;
    /** @internal For a transport that reconnects by itself: if it does, it sends this message and disconnects. */
    _leaveOnReconnect?(message: unknown): void;
}
