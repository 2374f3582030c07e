import type { IChannel } from "../common/channel.js";
import { check } from "../common/checks.js";
import { decodeMessage, encodeMessage } from "../common/messageText.js";
import { TransportChannel } from "../common/transportChannel.js";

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
    const onMessage = (event: { data?: unknown }): void => channel.receive(decodeMessage(event.data));
    const onEnd = (): void => channel.end();

    const channel = new TransportChannel({
        send: (message) => {
            const text = encodeMessage(message);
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
