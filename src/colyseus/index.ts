export { CreateColyseusClientChannel, type IColyseusClientRoom } from "./clientChannel.js";
export { CreateColyseusServerChannel, type IColyseusServerClient, type IColyseusServerRoom } from "./serverChannel.js";
