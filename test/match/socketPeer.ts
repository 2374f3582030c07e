import { ReadyCheck } from "babylon-continuity";
import { Match, PortableMath } from "babylon-continuity/match";
import { CreateWebSocketChannel, NetClient } from "babylon-continuity/net";
import { createArena, createBot } from "./arena.js";

/** Plays the arena over a socket, in Node or in a page, until the match has ended. Returns a function that reports. */
export function playArena(socket, havok, seed: number) {
    const lobby = new ReadyCheck();
    const client = new NetClient(CreateWebSocketChannel(socket), { checks: [lobby], silenceTimeoutMs: 0 });
    const issues: string[] = [];
    client.onIssueObservable.add(({ code }) => issues.push(code));
    const game = createArena(havok);
    const match = game.attach(new Match(client, { ...game.options, readInput: createBot(seed) }));
    void client.whenConnectedAsync().then(() => lobby.setReady(client.playerId!));
    const timer = setInterval(() => (match.status === "ended" ? clearInterval(timer) : match.update()), 16);
    const angles = Array.from({ length: 2000 }, (_, index) => index * 0.7311 - 700);
    const { sin, cos, atan2, pow, exp } = PortableMath;
    return () => ({
        status: match.status,
        confirmedTick: match.confirmedTick,
        issues,
        // As text, which keeps each bit on its way out of a browser.
        outcome: match.status === "ended" ? JSON.stringify(game.outcome()) : "",
        math:
            match.status === "ended"
                ? angles.map((x) => [sin(x), cos(x), atan2(x, 3), pow(x * x, 0.37), exp(x / 9)]).join()
                : "",
    });
}
