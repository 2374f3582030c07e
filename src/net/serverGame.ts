import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { everyFrame } from "../common/frames.js";
import { listen } from "../common/listen.js";
import type { IStoredValue } from "../common/records.js";
import type { Player } from "../players/player.js";
import type { Continuity } from "../plugin/continuity.js";
import { addPlayersGroundTest, cellIdOf, type IGameLink, linkOf } from "../plugin/link.js";
import { isSameValue } from "../values/storedData.js";
import { mapMessages } from "./mapArgs.js";
import type { MessageOf, ToClientMessage } from "./messages.js";
import type { Seat } from "./seat.js";
import { servedGames } from "./setup.js";

/** How often a client is asked again whether it has the ground, in milliseconds of drawn frames. */
const AskEveryMs = 250;

/**
 * The server's question whether a client has loaded a cell of a map. It lasts only while a hold keeps testing for the
 * same ground.
 */
interface IQuestion {
    readonly id: number;
    readonly cell: Nullable<string>;
    isAnswered: boolean;
    /** Whether a hold has tested it since the last frame. */
    isWanted: boolean;
    sinceAskedMs: number;
}

/** A seat whose player is held or asked about, and what its client was last told. */
interface IWatch {
    question: Nullable<IQuestion>;
    told: Nullable<MessageOf<"hold">>;
}

/** What a `NetServer` does to a game: it sends the map, and makes holds wait for each client's own ground. */
export class ServerGame implements IDisposable {
    private readonly _link: IGameLink;
    private readonly _hooks: IDisposable[];
    private readonly _watches = new Map<Seat, IWatch>();
    /** Tells this server's builds from those of a server that the client was on before. */
    private readonly _serverId = Math.random().toString(36).slice(2);
    /** The build that the clients were last told of, and the messages that told them. */
    private _announced?: { buildCount: number; args: IStoredValue; messages: ToClientMessage[] };
    private _announcementCount = 0;
    private _frames?: { scene: Scene; hook: IDisposable };
    private _lastQuestionId = 0;

    public constructor(
        private readonly _game: Continuity,
        private readonly _seats: ReadonlyMap<string, Seat>,
    ) {
        this._link = linkOf(_game);
        servedGames.add(_game);
        this._hooks = [
            addPlayersGroundTest(_game, (player, ground) => this._testGround(player, ground)),
            listen(_game.world.onMapStartedObservable, () => this._followBuild(true)),
            listen(_game.saves.onLoadFinishedObservable, ({ result }) => this._followBuild(result.ok)),
            listen(_game.players.onHeldObservable, ({ player }) => this._tell(_seats.get(player.id))),
            listen(_game.players.onReleasedObservable, ({ player }) => this._withdraw(_seats.get(player.id))),
        ];
        this._followBuild();
    }

    /** Sends a client that has just connected the map, its hold and any open question. */
    public welcome(seat: Seat): void {
        this._announced?.messages.forEach((message) => seat.send(message));
        this._watch(seat).told = null;
        this._tell(seat);
    }

    /** A seat's connection has ended. The next may be a page that has loaded nothing, so it must answer anew. */
    public distrust(seat: Seat): void {
        const watch = this._watches.get(seat);
        if (watch?.question) {
            watch.question = this._createQuestion(watch.question.cell);
        }
    }

    /** A client says that it has the ground. */
    public answer(seat: Seat, questionId: number): void {
        const question = this._watches.get(seat)?.question;
        if (question?.id === questionId) {
            question.isAnswered = true;
        }
    }

    /** Stops watching a seat. */
    public forget(seat: Seat): void {
        this._watches.delete(seat);
    }

    public dispose(): void {
        servedGames.delete(this._game);
        this._hooks.forEach((hook) => hook.dispose());
        this._frames?.hook.dispose();
        this._watches.clear();
    }

    /** In a game with no maps, a load or a new game can change the args without a build. */
    private _followBuild(mayHaveNewArgs = false): void {
        const { scene, world } = this._game;
        if (this._frames?.scene !== scene) {
            this._frames?.hook.dispose();
            this._frames = { scene, hook: everyFrame(scene, (elapsedMs) => this._onFrame(elapsedMs)) };
        }
        const { buildCount, mapArgs: args } = this._link;
        if (
            this._announced?.buildCount !== buildCount ||
            (mayHaveNewArgs && !isSameValue(this._announced.args, args))
        ) {
            const messages = mapMessages(world.map, `${this._serverId}.${++this._announcementCount}`, args);
            this._announced = { buildCount, args, messages };
            this._seats.forEach((seat) => messages.forEach((message) => seat.send(message)));
            this._watches.forEach((_, seat) => this._withdraw(seat));
        }
    }

    private _testGround(player: Player, ground: Nullable<Node>): Nullable<string> {
        if (player.isLocal) {
            return null;
        }
        const seat = this._seats.get(player.id);
        if (!seat) {
            return "the player's machine has not connected";
        }
        // A load's holds may begin before the map is announced, and the question must come after the map.
        this._followBuild();
        const cell = ground && cellIdOf(ground);
        const watch = this._watch(seat);
        const question = watch.question?.cell === cell ? watch.question : this._createQuestion(cell);
        question.isWanted = true;
        if (watch.question !== question) {
            watch.question = question;
            this._tell(seat);
        }
        const place = cell === null ? "the map" : `the cell "${cell}"`;
        return question.isAnswered ? null : `the player's machine has not loaded ${place}`;
    }

    private _onFrame(elapsedMs: number): void {
        for (const [seat, watch] of this._watches) {
            const { question } = watch;
            if (question?.isWanted) {
                question.isWanted = false;
                question.sinceAskedMs += elapsedMs;
                if (question.sinceAskedMs >= AskEveryMs && !question.isAnswered) {
                    watch.told = null;
                }
            } else {
                // The seat's hold ended with no event: another reason still holds the player, or a load ended them all.
                watch.question = null;
            }
            this._tell(seat);
        }
    }

    private _createQuestion(cell: Nullable<string>): IQuestion {
        return { id: ++this._lastQuestionId, cell, isAnswered: false, isWanted: true, sinceAskedMs: 0 };
    }

    private _withdraw(seat: Seat | undefined): void {
        if (seat) {
            this._watch(seat).question = null;
            this._tell(seat);
        }
    }

    private _watch(seat: Seat): IWatch {
        const idle = { type: "hold", isStopped: false, question: 0, cell: null } as const;
        const watch = this._watches.get(seat) ?? { question: null, told: idle };
        this._watches.set(seat, watch);
        return watch;
    }

    /** Sends a client its hold, if that differs from what it knows. */
    private _tell(seat: Seat | undefined): void {
        const player = seat && this._game.players.get(seat.id);
        if (!seat || !player) {
            return;
        }
        const watch = this._watch(seat);
        const { question, told } = watch;
        const { isStopped } = player;
        if (told?.isStopped !== isStopped || told.question !== (question?.id ?? 0)) {
            watch.told = { type: "hold", isStopped, question: question?.id ?? 0, cell: question?.cell ?? null };
            if (question) {
                question.sinceAskedMs = 0;
                seat.answersDue += Number(seat.isWelcomed);
            }
            seat.send(watch.told);
        }
        if (!question && !player.isHeld) {
            this.forget(seat);
        }
    }
}
