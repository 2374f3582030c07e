export type { IChannel } from "../common/channel.js";
export { CreateChannelPair, type IChannelPairOptions } from "./channelPair.js";
export { type INetClientOptions, NetClient } from "./netClient.js";
export { type INetServerOptions, NetServer } from "./netServer.js";
export { CreateWebSocketChannel, type IWebSocket } from "./webSocketChannel.js";
