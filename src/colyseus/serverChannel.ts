import type { IChannel } from "../common/channel.js";
import { check } from "../common/checks.js";
import { decodeMessage, encodeMessage } from "../common/messageText.js";
import { TransportChannel } from "../common/transportChannel.js";
import { Consented, MayReconnect, MessageType } from "./protocol.js";

/** What the channel uses of a `Client` on a Colyseus server, 0.16 to 0.18. */
export interface IColyseusServerClient {
    /** The client's socket. */
    readonly ref: {
        on(event: "close", listener: () => void): unknown;
        off(event: "close", listener: () => void): unknown;
        close?(code: number): void;
    };
    /** The socket's state, numbered like a `WebSocket`'s. */
    readonly readyState?: number;
    /** Sends a message of a type. */
    send(type: string, message: unknown): void;
    /** Disconnects the client. */
    leave(code?: number): void;
}

/** What the channel uses of a `Room` on a Colyseus server, 0.16 to 0.18. */
export interface IColyseusServerRoom {
    /** Handles the messages of a type. */
    onMessage(type: string, callback: (client: IColyseusServerClient, message: unknown) => void): unknown;
}

const Open = 1;

/** Each room's channels by socket: Colyseus 0.16 keeps one handler per room and message type. */
const rooms = new WeakMap<IColyseusServerRoom, WeakMap<object, TransportChannel>>();

/**
 * The server's channel to one client of a Colyseus room. Call it in `onJoin`, and again in `onReconnect`.
 * It closes with the client's socket, and closing it disconnects the client.
 * @example
 * onJoin(client: Client) {
 *     this.server.accept(client.auth.playerId, CreateColyseusServerChannel(this, client));
 * }
 */
export function CreateColyseusServerChannel(room: IColyseusServerRoom, client: IColyseusServerClient): IChannel {
    check(typeof room?.onMessage === "function", "room", "a Colyseus room", room);
    check(typeof client?.ref?.on === "function", "client", "a client of a Colyseus room", client);
    const channels = rooms.get(room) ?? new WeakMap<object, TransportChannel>();
    if (!rooms.has(room)) {
        rooms.set(room, channels);
        room.onMessage(MessageType, (sender, text) => channels.get(sender.ref)?.receive(decodeMessage(text)));
    }

    const socket = client.ref;
    if (channels.has(socket)) {
        throw new Error("This Colyseus client has a channel already.");
    }
    const onClose = (): void => channel.end();
    // A reconnection puts the new socket on the old client too, so that its `send` and `leave` would reach that one.
    const hasMoved = (): boolean => client.ref !== socket;
    const closeWith = (code: number): void => (hasMoved() ? socket.close?.(code) : client.leave(code));
    const channel: TransportChannel = new TransportChannel({
        send: (message) => (hasMoved() ? channel.close() : client.send(MessageType, encodeMessage(message))),
        close: () => closeWith(Consented),
        drop: () => closeWith(MayReconnect),
        release: () => {
            socket.off("close", onClose);
            channels.delete(socket);
        },
    });
    channels.set(socket, channel);
    socket.on("close", onClose);
    // A client can leave while an asynchronous `onJoin` is still at work.
    if ((client.readyState ?? Open) > Open) {
        void Promise.resolve().then(onClose);
    }
    return channel;
}
