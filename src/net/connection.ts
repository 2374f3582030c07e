import type { IDisposable } from "@babylonjs/core/scene.js";
import type { IChannel } from "../common/channel.js";
import { messageOf, type Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { guard } from "../common/notify.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import type { HeartbeatMessage, Parser } from "./messages.js";
import { usedChannels } from "./setup.js";
import { SilenceTimer } from "./silenceTimer.js";

/** When a connection gives up on its peer; 0 for never. */
export interface ITimeouts {
    /** Until `establish` is called. */
    connectTimeoutMs: number;
    /** From then on, between two messages. */
    silenceTimeoutMs: number;
}

export interface IConnectionOptions<In> extends ITimeouts {
    /** The other end, as issues name it. */
    peer: string;
    parse: Parser<In>;
    report: Report;
    /** Sees each message as it arrives, null for a bad one, but not the answer to a ping. False means a flood. */
    admit?(message: In | HeartbeatMessage | null): boolean;
    onMessage(message: In): void;
    /** Called once, unless `close` was. */
    onEnd(reason: string): void;
}

/**
 * One end's use of a channel. It passes on checked messages only, in order, and never from inside another call:
 * a channel may deliver while `send` is still running, which would be in the middle of a change.
 */
export class Connection<In extends { type: string }, Out> {
    private readonly _listeners: IDisposable[];
    private readonly _connectTimer?: ReturnType<typeof setTimeout>;
    private _silence?: SilenceTimer;
    private _isPongDue = false;
    /** False once nothing more is read or sent. What arrived before is still passed on. */
    private _isOpen = true;
    private _isClosed = false;

    public constructor(
        private readonly _channel: IChannel,
        private readonly _options: IConnectionOptions<In>,
    ) {
        const { peer, connectTimeoutMs } = _options;
        usedChannels.add(_channel);
        this._listeners = [
            listen(_channel.onMessageObservable, (message) => this._receive(message)),
            listen(_channel.onCloseObservable, () => this._end("The channel closed.")),
        ];
        if (connectTimeoutMs > 0) {
            const message = `${peer} did not answer within ${connectTimeoutMs} ms.`;
            this._connectTimer = setOwnTimeout(() => this.fail({ code: "channelFailed", message }), connectTimeoutMs);
        }
    }

    /** The other end has answered. From now on it must not fall silent. */
    public establish(): void {
        const { peer, silenceTimeoutMs } = this._options;
        clearTimeout(this._connectTimer);
        if (silenceTimeoutMs > 0) {
            const message = `${peer} has been silent for ${silenceTimeoutMs} ms.`;
            const onSilent = (): void => this.fail({ code: "channelFailed", message });
            this._silence ??= new SilenceTimer(silenceTimeoutMs, () => this._ping(), onSilent);
        }
    }

    public send(message: Out | HeartbeatMessage): void {
        try {
            if (this._isOpen) {
                this._channel.send(message);
            }
        } catch (error) {
            this.fail({ code: "channelFailed", message: `${this._options.peer} is out of reach: ${messageOf(error)}` });
        }
    }

    /** Sends a last message, also through a transport that has dropped and will reconnect by itself. */
    public leave(message: Out): void {
        this.send(message);
        guard("Closing a channel", () => this._channel._leaveOnReconnect?.(message), this._options.report);
    }

    /** Reports a message that is ignored. */
    public refuse(reason: string): void {
        this._options.report({ code: "badMessage", message: `${this._options.peer} sent a bad message. ${reason}` });
    }

    /** Ends the connection over `issue`, as a drop. */
    public fail(issue: Parameters<Report>[0]): void {
        if (this._isOpen) {
            this._later(() => {
                this._options.report(issue);
                this._listeners.forEach((listener) => listener.dispose());
                guard("Closing a channel", () => this._channel._drop?.(), this._options.report);
            });
            this._end(issue.message);
        }
    }

    /** Closes the channel and ignores all that follows, also what has arrived but has not been passed on. */
    public close(): void {
        if (!this._isClosed) {
            this._isClosed = true;
            this._isOpen = false;
            clearTimeout(this._connectTimer);
            this._silence?.stop();
            this._listeners.forEach((listener) => listener.dispose());
            guard("Closing a channel", () => this._channel.close(), this._options.report);
        }
    }

    private _ping(): void {
        this._isPongDue = true;
        this.send({ type: "ping" });
    }

    private _receive(raw: unknown): void {
        if (!this._isOpen) {
            return;
        }
        this._silence?.restart();
        const { peer, parse, admit } = this._options;
        const parsed = parse(raw);
        const message = typeof parsed === "string" ? null : parsed;
        if (message?.type === "pong" && this._isPongDue) {
            this._isPongDue = false;
        } else if (admit && !admit(message)) {
            this.fail({ code: "flooded", message: `${peer} sent too many messages, and its channel is closed.` });
        } else {
            this._later(() => this._handle(parsed));
        }
    }

    private _handle(message: In | HeartbeatMessage | string): void {
        if (typeof message === "string") {
            this.refuse(message);
        } else if (message.type === "ping") {
            this.send({ type: "pong" });
        } else if (message.type !== "pong") {
            this._options.onMessage(message as In);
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
