// A relay and its peers in one process, on virtual time, over connections with latency and jitter.
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Observable } from "@babylonjs/core/Misc/observable.js";
import { ReadyCheck } from "babylon-continuity";
import { Match, MatchRelay } from "babylon-continuity/match";
import { NetClient, NetServer } from "babylon-continuity/net";
import { LoadHavokAsync } from "babylon-continuity/node";
import { createArena, createBot, createRandom } from "./arena.js";
import { VirtualTime } from "./virtualTime.js";

Logger.LogLevels = Logger.NoneLogLevel;

/** A game with no physics, which sums up all that it is given. */
export function createTally() {
    const state = { sum: 0, players: [] as string[] };
    const confirmed: number[] = [];
    const seen = new Map<number, Map<string, any>>();
    let match;
    const step = (tick, inputs) => {
        seen.set(tick, inputs);
        state.players = [...inputs.keys()];
        inputs.forEach((input) => (state.sum = (state.sum * 3 + (input?.steer ?? 0) + match.random()) % 1000));
        match.whenConfirmed(() => confirmed.push(tick));
    };
    const outcome = () => ({ tick: match.loop.tick, ...state });
    return { state, confirmed, seen, options: { step, state }, attach: (made) => (match = made), outcome };
}

export const createArenaAsync = async (options?) => createArena(await LoadHavokAsync(), options);

export function createTable({
    seed = 1,
    latencyMs = 50,
    jitterMs = 30,
    createGame = createTally as any,
    ...options
}: any = {}) {
    const time = new VirtualTime();
    const random = createRandom(seed);
    const check = new ReadyCheck();
    const server = new NetServer({ checks: [check], reconnectGraceMs: 10_000, ...options.server });
    // The relay draws its seed.
    const { random: realRandom } = Math;
    Math.random = random;
    const relay = new MatchRelay(server, { check, ...options.relay });
    Math.random = realRandom;
    const [peers, issues, desyncs]: any[][] = [[], [], []];
    server.onIssueObservable.add((issue) => issues.push(issue));
    relay.onDesyncObservable.add((desync) => desyncs.push(desync));

    /** The server's end and the peer's. `peer.tamper` may change or hold back what the peer sends. */
    function createChannels(peer) {
        const ends = [0, 1].map((own) => {
            let lastAt = 0;
            const later = (deliver) => {
                const delay = (peer.latencyMs ?? latencyMs) + (random() * 2 - 1) * jitterMs;
                lastAt = Math.max(lastAt, time.now + delay, peer.hangsUntil ?? 0);
                time.at(lastAt, () => deliver(ends[1 - own]));
            };
            const end = {
                isClosed: false,
                onMessageObservable: new Observable<unknown>(),
                onCloseObservable: new Observable<void>(),
                send(message) {
                    const text = JSON.stringify(own === 1 && peer.tamper ? peer.tamper(message) : message);
                    if (text && !end.isClosed) {
                        peer[own === 0 ? "received" : "sent"]?.(text);
                        later((other) => other.isClosed || other.onMessageObservable.notifyObservers(JSON.parse(text)));
                    }
                },
                close() {
                    if (!end.isClosed) {
                        end.isClosed = true;
                        end.onCloseObservable.notifyObservers();
                        later((other) => other.close());
                    }
                },
            };
            return end;
        });
        return ends;
    }

    /** Connects a peer, or connects it again. */
    function connect(peer) {
        const [serverEnd, channel] = createChannels(peer);
        server.accept(peer.id, serverEnd, { isSpectator: peer.isSpectator });
        peer.channel = channel;
        peer.client = new NetClient(channel, { checks: [peer.lobby] });
        peer.client.onIssueObservable.add((issue) => peer.issues.push(issue));
    }

    /** A new page. It draws a frame every `frameMs` unless it `isHidden`. */
    async function join(id, { matchOptions = {}, game = undefined, ...settings }: any = {}) {
        const peer = {
            id,
            frameMs: 1000 / 60,
            isHidden: false,
            isSpectator: false,
            issues: [],
            lobby: new ReadyCheck(),
            ...settings,
        };
        peer.game = await (game ?? createGame());
        peer.readInput ??= createBot(seed * 100 + peers.length);
        connect(peer);
        peer.match = peer.game.attach(
            new Match(peer.client, { ...peer.game.options, readInput: () => peer.readInput(), ...matchOptions }),
        );
        const draw = () => {
            if (!peer.isHidden) {
                (options.update ?? (() => peer.match.update()))(peer);
            }
            time.at(time.now + peer.frameMs, draw);
        };
        time.at(time.now + random() * peer.frameMs, draw);
        peers.push(peer);
        return peer;
    }

    /** A player who sends its input and simulates nothing, so that a benchmark times one peer alone. */
    async function joinWithoutGame(id) {
        const peer = await join(id, { game: createTally() });
        peer.match._driver._loadGiven = () => {};
    }

    /** The page is closed with no goodbye. */
    function close(peer) {
        peer.channel.close();
        peer.isHidden = true;
        peers.splice(peers.indexOf(peer), 1);
        peer.match.dispose();
        peer.game.scene?.getEngine().dispose();
    }

    async function until(isDone: () => unknown, limitMs = 30_000) {
        const start = time.now;
        while (!isDone()) {
            if (time.now - start > limitMs) {
                const states = peers.map(({ id, match, issues }) => [id, match.status, match.loop.tick, issues]);
                throw new Error(`This never came true: ${isDone}\n${JSON.stringify([states, issues, desyncs])}`);
            }
            await time.pass(5);
        }
        return time.now - start;
    }

    /** Players who all ready up. It resolves once each is playing. */
    async function start(...ids) {
        const players = [];
        for (const id of ids) {
            players.push(await (Array.isArray(id) ? join(id[0], id[1]) : join(id)));
        }
        await until(() => players.every(({ client }) => client.isConnected));
        await time.pass(300);
        players.forEach(({ id, lobby }) => lobby.setReady(id));
        await until(() => players.every(({ match }) => match.status === "playing"));
        return players;
    }

    /** Ends the match, and gives the outcome on each peer. */
    async function finish() {
        relay.end();
        await until(() => peers.every(({ match }) => match.status === "ended"));
        return peers.map(({ game }) => game.outcome());
    }

    function dispose() {
        [...peers].forEach(close);
        server.dispose();
        time.dispose();
    }

    const pass = (ms) => time.pass(ms);
    return {
        time,
        random,
        check,
        server,
        relay,
        peers,
        issues,
        desyncs,
        connect,
        join,
        joinWithoutGame,
        close,
        start,
        pass,
        until,
        finish,
        dispose,
    };
}
