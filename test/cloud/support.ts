import { afterEach } from "@jest/globals";
import { MemoryStore } from "babylon-continuity";
import { CreateSaveHandler, HttpStore, SyncedStore } from "babylon-continuity/cloud";
import { expectOk, startGame } from "../slots/support.js";

const stores: SyncedStore[] = [];
afterEach(() => stores.splice(0).forEach((store) => store.dispose()));

/** A `SyncedStore` that is disposed after the test. Its first listing waits for as long as a slow machine needs. */
export function createSynced(remote, options = {}) {
    stores.push(new SyncedStore({ remote, local: new MemoryStore(), account: "ann", waitMs: 60_000, ...options }));
    return stores.at(-1)!;
}

/** A running game on a device. Pass an earlier one's `local` for a restart or a second tab. */
export async function openDevice(remote, { local = new MemoryStore(), game = {}, ...options }: any = {}) {
    const store = createSynced(remote, { local, ...options });
    const started = await startGame(store, game);
    return {
        ...started,
        store,
        local,
        sync: async () => expectOk(await store.syncAsync()),
        close: () => (started.game.dispose(), store.dispose()),
    };
}

/** A save server in this process. Its clients name their account in a header, and `intercept` runs around each request. */
export function createServer(options = {}) {
    const store = new MemoryStore();
    const handler = CreateSaveHandler({
        store,
        authenticate: ({ headers }) => JSON.parse(decodeURIComponent(headers.get("account") ?? "null")),
        ...options,
    });
    const server = {
        store,
        handler,
        requests: 0,
        intercept: (request: Request): Promise<Response> => handler(request),
        connect: (account: unknown = "ann") =>
            new HttpStore("http://127.0.0.1/saves", {
                headers: async () => ({ account: encodeURIComponent(JSON.stringify(account)) }),
                fetch: (url, init) => (server.requests++, server.intercept(new Request(url, init))),
            }),
    };
    return server;
}

/** A remote that can be cut off, and that counts its calls. */
export function createLink(remote) {
    const link: any = { isOnline: true, isDurable: true, calls: [] };
    for (const method of ["listAsync", "readAsync", "createAsync", "deleteAsync"]) {
        link[method] = async (...args) => {
            link.calls.push(method);
            return link.isOnline ? remote[method](...args) : Promise.reject(new Error("offline"));
        };
    }
    return link;
}

export async function bytesIn(store: MemoryStore) {
    const blobs = await Promise.all((await store.listAsync("")).map((key) => store.readAsync(key)));
    return blobs.reduce((sum, blob) => sum + blob!.length, 0);
}
