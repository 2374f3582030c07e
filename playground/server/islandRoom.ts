// One world on the server: the playground's own game without a screen, its lobby, and its saves.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Scene } from "@babylonjs/core/scene.js";
import type { Client } from "@colyseus/core";
import { type Continuity, type ISaveStore, type Player, ReadyCheck } from "babylon-continuity";
import { CreateColyseusServerChannel } from "babylon-continuity/colyseus";
import { NetServer } from "babylon-continuity/net";
import { createGame } from "../game/createGame.js";
import { beside } from "../game/streaming.js";
import { relayPoses } from "./relay.js";
import { TextOnlyRoom } from "./textOnlyRoom.js";

const FrameMs = 1000 / 30;
const AutosaveMs = 3000;

export class IslandRoom extends TextOnlyRoom {
    public override maxClients = 16;

    private readonly _engine = new NullEngine();
    private readonly _lobby = new ReadyCheck({ name: "lobby", countdownMs: 3000 });
    /** Saved with the world, so that a room which takes over from a crashed one goes on with its match. */
    private readonly _match = { isRunning: false };
    private _game!: Continuity;
    private _server!: NetServer;
    private _opened!: Promise<void>;
    private _joinCount = 0;

    /** `world` comes from the first client, and `host` from main.ts. */
    public override onCreate({ world, host }: { world?: unknown; host: { store: ISaveStore; havok: unknown } }) {
        if (typeof world !== "string" || !/^[\w-]{1,32}$/.test(world)) {
            this._engine.dispose();
            throw new Error("A world's name is 1 to 32 letters, digits, _ or -.");
        }
        const scene = new Scene(this._engine);
        new FreeCamera("camera", Vector3.Zero(), scene);
        const readAsset = (name: string) => readFile(`playground/assets/${name}`);
        const options = { store: host.store, profile: world, thumbnails: { kinds: [] } };
        const game = (this._game = createGame(scene, host.havok, { readAsset }, options));
        game.onIssueObservable.add(({ code, message }) => console.warn(`${world}: ${code}: ${message}`));
        game.saves.register({ id: "match", state: this._match });
        game.players.onAddedObservable.add((player) => this._givePawn(player));

        // A tab that reloads within ten seconds is still in the lobby, and still ready.
        this._server = new NetServer({ game, checks: [this._lobby], reconnectGraceMs: 10_000 });
        this._lobby.onExecuteObservable.add(() => (this._match.isRunning = true));
        relayPoses(this, game);

        this.setSimulationInterval(() => {
            this._engine.beginFrame();
            scene.render();
            this._engine.endFrame();
        }, FrameMs);
        this.clock.setInterval(() => this._match.isRunning && this._saveAsync(), AutosaveMs);
        // Not awaited: while a room is being created, Colyseus soon opens a second one for the next client.
        this._opened = this._openAsync(world);
        this._opened.catch((error) => console.error(`${world}: ${error.message}`));
    }

    /** Stands in for a real login: whoever knows a token is the player that it hashes to. */
    public override onAuth(_: Client, { token }: { token?: unknown }) {
        if (typeof token !== "string" || token === "") {
            throw new Error("Joining needs a token.");
        }
        return { playerId: `Guest ${createHash("sha256").update(token).digest("hex").slice(0, 8)}` };
    }

    public override async onJoin(client: Client) {
        await this._opened;
        const result = this._server.accept(client.auth.playerId, CreateColyseusServerChannel(this, client));
        if (!result.ok) {
            throw new Error(result.message);
        }
    }

    /** The last client has left, or the server is stopping. The next visit starts in the lobby. */
    public override async onDispose() {
        if (this._match.isRunning) {
            this._match.isRunning = false;
            await this._saveAsync();
        }
        // Disposing the engine disposes the game, and with it the NetServer.
        this._lobby.dispose();
        this._engine.dispose();
    }

    private async _openAsync(world: string) {
        const loaded = await this._game.saves.loadLatestAsync();
        // Only a world with no save starts afresh. One whose save does not open is left for its owner to look at.
        const opened = loaded.status === "notFound" ? await this._game.startNewGameAsync({ map: "island" }) : loaded;
        if (!opened.ok) {
            throw new Error(`The world did not open: ${opened.message}`);
        }
        console.log(`${world}: ${loaded.ok ? `resumed from "${loaded.info.slot}"` : "new game"}`);
        if (this._match.isRunning) {
            this._lobby.forceReady();
        }
    }

    private _givePawn(player: Player) {
        const pawn = new TransformNode(`pawn ${player.id}`, this._game.scene);
        pawn.position = beside([0, 0.95, 0], this._joinCount++);
        // If the save knows this player, the pawn goes to its saved place now.
        player.pawn = pawn;
        // A load holds only those who come while the world waits. Whoever comes later needs ground just as much.
        player.hold({ reason: "join" });
        const observer = this._game.players.onRemovedObservable.add((removed) => {
            if (removed === player) {
                observer.remove();
                pawn.dispose();
            }
        });
    }

    private async _saveAsync() {
        const result = await this._game.saves.autosaveAsync();
        if (!result.ok) {
            console.error(`${this._game.saves.profile}: not saved: ${result.message}`);
        }
    }
}
