import HavokPhysics from "@babylonjs/havok";
import { IndexedDbStore } from "babylon-continuity";
import * as cloudWork from "../cloudWork.js";
import * as work from "../savesWork.js";

const { port1, port2 } = new MessageChannel();

const platform: work.IPlatform = {
    store: new IndexedDbStore(),
    loadHavok: () => HavokPhysics({ locateFile: () => "/HavokPhysics.wasm" }),
    processorMsAsync: () => (window as any).processorMsAsync(),
    nextTask: (callback) => {
        port1.onmessage = callback;
        port2.postMessage(0);
    },
    memory: (collect) => {
        if (collect) {
            (window as any).gc();
        }
        return (performance as any).memory.usedJSHeapSize;
    },
};

Object.assign(window, { measure: (name, ...args) => ({ ...work, ...cloudWork })[name](platform, ...args) });
