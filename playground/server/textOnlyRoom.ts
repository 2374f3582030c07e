import { type Client, type ClientPrivate, Protocol, Room } from "@colyseus/core";

/** The first byte of a MessagePack text: one of under 32 bytes, whose length is in that byte, or a longer one. */
const isShortText = (byte: number) => byte >> 5 === 0b101;
const isText = (byte: number) => isShortText(byte) || byte === 0xd9 || byte === 0xda;

/**
 * A room that drops a client whose message is anything but text. Colyseus before 0.18 makes each array as long as the
 * message claims, before any handler sees it, so that one small frame can use up the server's memory.
 */
export class TextOnlyRoom extends Room {
    protected override _onMessage(client: Client & ClientPrivate, frame: Buffer) {
        // A message is its code, its type, and then its content.
        const [code, type] = frame;
        if (code === Protocol.ROOM_DATA && !(isShortText(type) && isText(frame[2 + (type & 0b11111)]))) {
            client.leave(Protocol.WS_CLOSE_WITH_ERROR);
        } else {
            super._onMessage(client, frame);
        }
    }
}
