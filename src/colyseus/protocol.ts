/** The one Colyseus message type that the channels use. The room's other types stay the game's. */
export const MessageType = "continuity";

/** Colyseus's close code for leaving on purpose. It skips `onDrop`, and the client does not reconnect. */
export const Consented = 4000;
/** Colyseus's close code for a drop. From 0.17 on, the client reconnects by itself. */
export const MayReconnect = 4010;
