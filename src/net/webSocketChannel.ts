import type { IChannel } from "../common/channel.js";
import { check } from "../common/checks.js";
import { TransportChannel } from "../common/transportChannel.js";
import { MaxMessageLength } from "./limits.js";

/** What the channel uses of a socket. The browser's `WebSocket` and that of the `ws` package both fit. */
export interface IWebSocket {
    /** 0 connecting, 1 open, 2 closing, 3 closed. */
    readonly readyState: number;
    /** Bytes that wait to be sent. */
    readonly bufferedAmount: number;
    /** Sends a text frame. */
    send(data: string): void;
    /** Starts closing. */
    close(): void;
    /** Listens to the socket. */
    addEventListener(type: "open" | "message" | "close" | "error", listener: (event: object) => void): void;
    /** Stops listening. */
    removeEventListener(type: "open" | "message" | "close" | "error", listener: (event: object) => void): void;
}

const Connecting = 0;
const Open = 1;
/** A peer that has stopped reading is dropped once this many bytes wait for it. */
const MaxBufferedBytes = 16 * 1024 * 1024;

/**
 * A channel that sends JSON text over a socket of its own, which may still be connecting.
 * A frame that is binary, is not JSON or is longer than 32,768 characters arrives as an `Error` that says so.
 */
export function CreateWebSocketChannel(socket: IWebSocket): IChannel {
    check(typeof socket?.addEventListener === "function", "socket", "a WebSocket", socket);
    const unsent: string[] = [];
    const onOpen = (): void => unsent.splice(0).forEach((text) => socket.send(text));
    const onMessage = (event: { data?: unknown }): void => channel.receive(decode(event.data));
    const onEnd = (): void => channel.end();

    const channel = new TransportChannel({
        send: (message) => {
            const text = JSON.stringify(message) ?? "null";
            if (socket.readyState === Connecting || unsent.length > 0) {
                unsent.push(text);
            } else if (socket.bufferedAmount > MaxBufferedBytes) {
                channel.close();
            } else if (socket.readyState === Open) {
                socket.send(text);
            }
        },
        close: () => socket.close(),
        // The error listener stays: `ws` ends the process over an error that nobody hears, also while it closes.
        release: () => {
            socket.removeEventListener("open", onOpen);
            socket.removeEventListener("message", onMessage);
            socket.removeEventListener("close", onEnd);
        },
    });
    socket.addEventListener("open", onOpen);
    socket.addEventListener("message", onMessage);
    socket.addEventListener("close", onEnd);
    socket.addEventListener("error", onEnd);
    if (socket.readyState > Open) {
        void Promise.resolve().then(onEnd);
    }
    return channel;
}

function decode(data: unknown): unknown {
    if (typeof data !== "string") {
        return new Error("It is binary, not text.");
    }
    if (data.length > MaxMessageLength) {
        return new Error(`It has ${data.length} characters; the limit is ${MaxMessageLength}.`);
    }
    try {
        return JSON.parse(data);
    } catch {
        return new Error("It is not JSON.");
    }
}
