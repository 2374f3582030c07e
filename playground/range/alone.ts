// A match in one page: its server, a bot with a game of its own, and channels whose latency can be changed.
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Scene } from "@babylonjs/core/scene.js";
import { ReadyCheck } from "babylon-continuity";
import { Match } from "babylon-continuity/match";
import { CreateChannelPair, NetClient } from "babylon-continuity/net";
import { type IInput, RangeGame } from "./game.js";
import { hostRange } from "./rules.js";

/** A player that changes its mind at uneven times, and keeps turning towards the nearest rival. */
export function playByScript({ state, match }: RangeGame, id: string): IInput {
    const own = state.players.get(id);
    const rival = [...state.players.values()].find((each) => each !== own);
    const tick = match.loop.tick + id.length * 37;
    const aim = own && rival ? rival.tank.position.subtract(own.tank.position) : undefined;
    const turn = aim ? Math.sin(Math.atan2(aim.x, aim.z) - own!.heading) + Math.sin(tick / 50) * 0.4 : 0;
    return { steer: Math.round(turn * 2) / 2, drive: Math.round(Math.cos(tick / 70) * 0.9), fire: tick % 94 < 66 };
}

export class LocalMatch {
    public readonly lobby = new ReadyCheck();
    public readonly client: NetClient;
    private readonly _server = hostRange(0);
    private readonly _botLobby = new ReadyCheck();
    private readonly _botEngine = new NullEngine();
    private readonly _bot: RangeGame;

    /** `havok` is for the bot. */
    public constructor(havok: unknown, latencyMs: number) {
        const bot = (this._bot = new RangeGame(new Scene(this._botEngine), havok));
        const [client, botClient] = this.connect(latencyMs);
        this.client = client;
        bot.match = new Match(botClient, { ...bot.options, readInput: () => playByScript(bot, "The bot") });
        void client.whenConnectedAsync().then(() => this.lobby.setReady("You"));
        void botClient.whenConnectedAsync().then(() => this._botLobby.setReady("The bot"));
    }

    /** Gives both peers new connections. A client with the same lobby takes over from the last, and its match too. */
    public connect(latencyMs: number): NetClient[] {
        return Object.entries({ You: this.lobby, "The bot": this._botLobby }).map(([id, lobby]) => {
            const [serverEnd, clientEnd] = CreateChannelPair({ latencyMs });
            this._server.accept(id, serverEnd);
            return new NetClient(clientEnd, { checks: [lobby] });
        });
    }

    public update(): void {
        this._bot.match.update();
    }

    public dispose(): void {
        this._server.dispose();
        this._bot.match.dispose();
        this._botEngine.dispose();
    }
}
