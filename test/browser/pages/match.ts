import HavokPhysics from "@babylonjs/havok";
import { playArena } from "../../match/socketPeer.js";

const wasmBinary = await (await fetch("/HavokPhysics.wasm")).arrayBuffer();
const havok = await HavokPhysics({ wasmBinary });
Object.assign(window, {
    join: (url, seed) => void Object.assign(window, { peer: playArena(new WebSocket(url), havok, seed) }),
});
