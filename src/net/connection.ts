import type { IDisposable } from "@babylonjs/core/scene.js";
import type { IChannel } from "../common/channel.js";
import { messageOf, type Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { guard } from "../common/notify.js";
import type { Parser } from "./messages.js";
import { usedChannels } from "./setup.js";

export interface IConnectionOptions<In> {
    /** The other end, as issues name it. */
    peer: string;
    parse: Parser<In>;
    report: Report;
    /** The connection ends unless `establish` is called within this time; 0 for no limit. */
    timeoutMs: number;
    /** Sees each message as it arrives, null for a bad one. False means a flood. */
    admit?(message: In | null): boolean;
    onMessage(message: In): void;
    /** Called once, unless `close` was. */
    onEnd(reason: string): void;
}

/**
 * One end's use of a channel. It passes on checked messages only, in order, and never from inside another call:
 * a channel may deliver while `send` is still running, which would be in the middle of a change.
 */
export class Connection<In, Out> {
    private readonly _listeners: IDisposable[];
    private readonly _timer?: ReturnType<typeof setTimeout>;
    /** False once nothing more is read or sent. What arrived before is still passed on. */
    private _isOpen = true;
    private _isClosed = false;

    public constructor(
        private readonly _channel: IChannel,
        private readonly _options: IConnectionOptions<In>,
    ) {
        const { peer, timeoutMs } = _options;
        usedChannels.add(_channel);
        this._listeners = [
            listen(_channel.onMessageObservable, (message) => this._receive(message)),
            listen(_channel.onCloseObservable, () => this._end("The channel closed.")),
        ];
        if (timeoutMs > 0) {
            const message = `${peer} did not answer within ${timeoutMs} ms.`;
            this._timer = setTimeout(() => this.fail({ code: "channelFailed", message }), timeoutMs);
        }
    }

    /** The other end has answered. */
    public establish(): void {
        clearTimeout(this._timer);
    }

    public send(message: Out): void {
        try {
            if (this._isOpen) {
                this._channel.send(message);
            }
        } catch (error) {
            this.fail({ code: "channelFailed", message: `${this._options.peer} is out of reach: ${messageOf(error)}` });
        }
    }

    /** Reports a message that is ignored. */
    public refuse(reason: string): void {
        this._options.report({ code: "badMessage", message: `${this._options.peer} sent a bad message. ${reason}` });
    }

    /** Ends the connection over `issue`. */
    public fail(issue: Parameters<Report>[0]): void {
        if (this._isOpen) {
            this._later(() => this._options.report(issue));
            this._end(issue.message);
        }
    }

    /** Closes the channel and ignores all that follows, also what has arrived but has not been passed on. */
    public close(): void {
        if (!this._isClosed) {
            this._isClosed = true;
            this._isOpen = false;
            clearTimeout(this._timer);
            this._listeners.forEach((listener) => listener.dispose());
            guard("Closing a channel", () => this._channel.close(), this._options.report);
        }
    }

    private _receive(raw: unknown): void {
        if (!this._isOpen) {
            return;
        }
        const { peer, parse, admit, onMessage } = this._options;
        const message = parse(raw);
        if (admit && !admit(typeof message === "string" ? null : message)) {
            this.fail({ code: "flooded", message: `${peer} sent too many messages, and its channel is closed.` });
        } else {
            this._later(() => (typeof message === "string" ? this.refuse(message) : onMessage(message)));
        }
    }

    private _end(reason: string): void {
        this._isOpen = false;
        this._later(() => {
            this.close();
            this._options.onEnd(reason);
        });
    }

    private _later(work: () => void): void {
        void Promise.resolve().then(() => this._isClosed || guard("Handling a message", work, this._options.report));
    }
}
