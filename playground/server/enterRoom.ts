// How a page gets into a room of the example server.
import { Client, type Room } from "colyseus.js";
import { MaxSeatWaitMs } from "./protocol.js";

export const urlOf = (address: string) => address.trim().replace(/^(?!\w+:\/\/)/, "ws://");

/** A secret that lasts as long as the tab, so that a reload comes back as the same player. A duplicate has it too. */
export function tabToken(): string {
    const token = sessionStorage.getItem("token") ?? crypto.randomUUID();
    sessionStorage.setItem("token", token);
    return token;
}

/** As `tabToken`, but a new tab takes over the token of a closed one, and so its coins. Each open tab locks its own. */
export function keptTokenAsync(): Promise<string> {
    return navigator.locks.request("tokens", async () => {
        const known: string[] = JSON.parse(localStorage.getItem("tokens") ?? "[]");
        const { held = [] } = await navigator.locks.query();
        const free = known.find((each) => !held.some(({ name }) => name === each));
        if (free && !sessionStorage.getItem("token")) {
            sessionStorage.setItem("token", free);
        }
        const token = tabToken();
        localStorage.setItem("tokens", JSON.stringify([...new Set([token, ...known])]));
        await new Promise<void>((resolve) =>
            navigator.locks.request(token, { mode: "shared" }, () => (resolve(), new Promise(() => {}))),
        );
        return token;
    });
}

/** Takes a seat in a room of the server at `address`, with or without "ws://", or rejects with the reason. */
export async function enterRoomAsync(address: string, name: "island" | "range", options: object): Promise<Room> {
    const url = urlOf(address);
    if (!URL.canParse(url)) {
        throw new Error(`Cannot join "${url}". A server's address looks like 127.0.0.1:2567.`);
    }
    let timer: ReturnType<typeof setTimeout> | undefined;
    // A hung server takes the connection, and then never answers.
    const timeout = new Promise<never>(
        (_, reject) => (timer = setTimeout(reject, MaxSeatWaitMs + 10_000, new Error())),
    );
    try {
        return await Promise.race([new Client(url).joinOrCreate(name, options), timeout]);
    } catch (error) {
        // Colyseus numbers its refusals from 4000 on. Any lower code is HTTP's.
        const { message, code = 0 } = error as Error & { code?: number };
        const isRefusal = code >= 4000;
        const reason = isRefusal ? message : 'No server answers there. Start one with "npm run server".';
        throw new Error(`Cannot join ${url}. ${reason}`, { cause: error });
    } finally {
        clearTimeout(timer);
    }
}
