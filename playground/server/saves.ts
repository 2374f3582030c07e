// The save server, at /saves: what `new HttpStore(url)` in page/sync.ts talks to.
import { createHash } from "node:crypto";
import { getRequestListener } from "@hono/node-server";
import type { ISaveStore } from "babylon-continuity";
import { CreateSaveHandler } from "babylon-continuity/cloud";
import { Hono } from "hono";
import { cors } from "hono/cors";

/** The playground has no sign-in: whoever knows a sync code is its account. A real game checks a session here. */
function authenticate(request: Request): string | null {
    const code = /^Bearer (\S{16,200})$/.exec(request.headers.get("authorization") ?? "")?.[1];
    // The store gets a hash, so that its files give no code away.
    return code ? createHash("sha256").update(code).digest("hex").slice(0, 32) : null;
}

/** The listener for `node:http`. */
export function serveSaves(store: ISaveStore) {
    const handle = CreateSaveHandler({ store, authenticate });
    const app = new Hono();
    // The page comes from another port of this machine.
    const origin = (from: string) => (/^http:\/\/(127\.0\.0\.1|localhost)(:\d+)?$/.test(from) ? from : null);
    app.use("/saves", cors({ origin, maxAge: 7200 }));
    app.all("/saves", ({ req }) => handle(req.raw));
    app.all("*", ({ text }) => text("This is the playground's game server.\n"));
    // Colyseus shares this process, and expects Node's own Request and Response.
    return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}
