import { afterEach } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import { CreateChannelPair, NetClient, NetServer } from "babylon-continuity/net";
import { record, settle } from "../support/events.js";

export { until } from "../support/until.js";

const made: { dispose(): void }[] = [];
afterEach(() => made.splice(0).forEach((thing) => thing.dispose()));

/** Disposes `thing` after the test. */
export function keep<T extends { dispose(): void }>(thing: T): T {
    made.push(thing);
    return thing;
}

/** A server with one check, and ways to join it. */
export function createLobby(checkOptions = {}, serverOptions = {}) {
    const check = keep(new ReadyCheck(checkOptions));
    const server = keep(new NetServer({ checks: [check], ...serverOptions }));

    /** Starts to connect a client. Pass the `copy` of an earlier one to reconnect. */
    function connect(id: string, { latencyMs = 0, copy = keep(new ReadyCheck()) } = {}) {
        const [serverEnd, channel] = CreateChannelPair({ latencyMs });
        const result = server.accept(id, serverEnd);
        const client = keep(new NetClient(channel, { checks: [copy] }));
        return { id, copy, client, channel, serverEnd, result };
    }

    async function join(id: string, options?) {
        const peer = connect(id, options);
        await settle();
        return peer;
    }

    return { check, server, issues: record(server.onIssueObservable), connect, join };
}
