import type { IChannel } from "../common/channel.js";
import { check } from "../common/checks.js";
import { decodeMessage, encodeMessage } from "../common/messageText.js";
import { TransportChannel } from "../common/transportChannel.js";
import { MayReconnect, MessageType } from "./protocol.js";

/** What the channel uses of a joined `Room` of colyseus.js 0.16, or of @colyseus/sdk 0.17 and 0.18. */
export interface IColyseusClientRoom {
    /** Sends a message of a type. */
    send(type: string, message: unknown): void;
    /** Handles the messages of a type, until the function that it returns is called. */
    onMessage(type: string, callback: (message: unknown) => void): () => void;
    /** Calls back when the room is left. */
    onLeave(callback: () => void): unknown;
    /** From 0.17: calls back when the connection drops and the room starts to reconnect. */
    onDrop?(callback: () => void): unknown;
    /** From 0.17: calls back when the room has reconnected, until `clear`. */
    onReconnect?: { (callback: () => void): unknown; clear(): void };
    /** The room's socket. */
    readonly connection?: { readonly isOpen: boolean; close?(code: number): void };
    /** Leaves the room. */
    leave(): unknown;
}

/** Each room's newest channel. */
const channels = new WeakMap<IColyseusClientRoom, TransportChannel>();

/**
 * The client's channel to a Colyseus room that it has joined. Closing it leaves the room. It also closes when the
 * connection drops; make a new one, and a new `NetClient`, once the room has reconnected. Leaving removes the room's
 * `onReconnect` callbacks. Colyseus cannot cancel a reconnection, so during a drop the client leaves as soon as it gets
 * through.
 * @example
 * const room = await new Client("ws://127.0.0.1:2567").joinOrCreate("island");
 * const client = new NetClient(CreateColyseusClientChannel(room), { game, checks: [lobby] });
 */
export function CreateColyseusClientChannel(room: IColyseusClientRoom): IChannel {
    check(typeof room?.onLeave === "function" && typeof room.leave === "function", "room", "a joined room", room);
    const channel = new TransportChannel({
        send: (message) => room.send(MessageType, encodeMessage(message)),
        close: () => void room.leave(),
        drop: () => (room.connection?.close ? room.connection.close(MayReconnect) : void room.leave()),
        release: () => stopListening(),
    });
    const stopListening = room.onMessage(MessageType, (text) => channel.receive(decodeMessage(text)));
    if (!channels.has(room)) {
        // These two stay until the room clears them: taking one out while the room calls its list would skip the game's.
        room.onLeave(() => channels.get(room)?.end());
        room.onDrop?.(() => channels.get(room)?.end());
    }
    channels.set(room, channel);
    return Object.assign(channel, {
        _leaveOnReconnect: (message: unknown) => leaveOnReconnect(room, channel, message),
    });
}

/** Colyseus cannot cancel a reconnection that it has scheduled, so the room is left as soon as that succeeds. */
function leaveOnReconnect(room: IColyseusClientRoom, channel: TransportChannel, message: unknown): void {
    if (channels.get(room) !== channel || !room.onReconnect) {
        return;
    }
    const leave = (): void => {
        room.send(MessageType, encodeMessage(message));
        room.leave();
    };
    // The game's own callback would make a new `NetClient`, which takes over a game that has just left.
    room.onReconnect.clear();
    room.onReconnect(leave);
    if (channel.isClosed && room.connection?.isOpen) {
        leave();
    }
}
