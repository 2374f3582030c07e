/** The one Colyseus message type that the channels use. The room's other types stay the game's. */
export const MessageType = "continuity";
