import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IChannel } from "./channel.js";
import { notify } from "./notify.js";

/** The part of a channel that differs from one kind of connection to the next. */
export interface ITransport {
    send(message: unknown): void;
    /** Closes the connection, when this end asks for it. */
    close(): void;
    /** Closes it in a way that lets the client reconnect, for a transport on which `close` does not. */
    drop?(): void;
    /** Lets go of the connection's listeners, whichever end closed. */
    release?(): void;
}

/** What all of the package's channels share: they close once, and are silent afterwards. */
export class TransportChannel implements IChannel {
    public readonly onMessageObservable = new Observable<unknown>();
    public readonly onCloseObservable = new Observable<void>();

    private _isClosed = false;

    public constructor(private readonly _transport: ITransport) {}

    public get isClosed(): boolean {
        return this._isClosed;
    }

    public send(message: unknown): void {
        if (!this._isClosed) {
            this._transport.send(message);
        }
    }

    public close(): void {
        this._finish(() => this._transport.close());
    }

    public _drop(): void {
        if (this._transport.drop) {
            this._finish(() => this._transport.drop?.());
        }
    }

    /** A message has come from the other end. */
    public receive(message: unknown): void {
        if (!this._isClosed) {
            notify(this.onMessageObservable, message);
        }
    }

    /** The connection has ended without this end asking for it. */
    public end(): void {
        this._finish();
    }

    private _finish(close?: () => void): void {
        if (this._isClosed) {
            return;
        }
        this._isClosed = true;
        try {
            this._transport.release?.();
            close?.();
        } finally {
            notify(this.onCloseObservable, undefined);
            this.onMessageObservable.clear();
            this.onCloseObservable.clear();
            // A channel can close while the game still authenticates it. Whoever observes it later hears at once.
            this.onCloseObservable.notifyIfTriggered = true;
            // Babylon 8 does not repeat a notification whose value is undefined.
            this.onCloseObservable.notifyObservers(null as never);
        }
    }
}
