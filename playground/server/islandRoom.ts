// One world on the server: the playground's own game without a screen, its lobby, and its saves.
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
import { fence, type Lease } from "./leases.js";
import type { SaveFailure } from "./protocol.js";
import { relayState } from "./relay.js";
import { TextOnlyRoom } from "./textOnlyRoom.js";

const FrameMs = 1000 / 30;
const AutosaveMs = 3000;

export class IslandRoom extends TextOnlyRoom {
    public override maxClients = 16;

    private readonly _engine = new NullEngine();
    private readonly _lobby = new ReadyCheck({ name: "lobby", countdownMs: 3000 });
    /** Saved with the world, so that a room which takes over from a crashed one goes on with its match. */
    private readonly _match = { isRunning: false };
    /** Each player's coins, by id. */
    private readonly _progress = { purses: new Map<string, { coins: number }>() };
    private _lease!: Lease;
    private _game!: Continuity;
    private _server!: NetServer;
    private _opened!: Promise<void>;
    private _joinCount = 0;

    /** `lease` comes from matchmaking.ts, and `host` from main.ts. */
    public override onCreate({ lease, host }: { lease: Lease; host: { store: ISaveStore; havok: unknown } }) {
        const { world } = (this._lease = lease);
        this.roomId = lease.roomId;
        const scene = new Scene(this._engine);
        new FreeCamera("camera", Vector3.Zero(), scene);
        const readAsset = (name: string) => readFile(`playground/assets/${name}`);
        const options = { store: fence(host.store, lease), profile: world, thumbnails: { kinds: [] } };
        const game = (this._game = createGame(scene, host.havok, { readAsset }, options));
        game.onIssueObservable.add(({ code, message }) => console.warn(`${world}: ${code}: ${message}`));
        game.saves.register({ id: "match", state: this._match });
        game.saves.register({ id: "progress", state: this._progress });
        game.players.onAddedObservable.add((player) => this._givePawn(player));

        // A tab that reloads within ten seconds is still in the lobby, and still ready.
        this._server = new NetServer({ game, checks: [this._lobby], reconnectGraceMs: 10_000 });
        this._lobby.onExecuteObservable.add(() => (this._match.isRunning = true));
        relayState(
            this,
            game,
            ({ id }) => this._purseOf(id),
            (id) => this._seatOf(id),
        );

        this.setSimulationInterval(() => {
            this._engine.beginFrame();
            scene.render();
            this._engine.endFrame();
        }, FrameMs);
        this.clock.setInterval(() => this._match.isRunning && this._saveAsync(), AutosaveMs);
        this.clock.setInterval(() => this._followLease(), 1000);
        this._opened = this._openAsync(world);
        this._opened.catch((error) => console.error(`${world}: ${error.message}`));
    }

    public override async onJoin(client: Client) {
        // The cause may hold a path of the server.
        await this._opened.catch(() =>
            Promise.reject(new Error("The world did not open. The server's log has the cause.")),
        );
        client.send("seat", this._seatOf(client.auth.playerId));
        const isSamePlayer = (other: Client) => other !== client && other.auth.playerId === client.auth.playerId;
        this.clients.filter(isSamePlayer).forEach((other) => other.send("replaced"));
        const result = this._server.accept(client.auth.playerId, CreateColyseusServerChannel(this, client));
        if (!result.ok) {
            throw new Error(result.message);
        }
    }

    /** The last client has left, or the server is stopping. The next visit starts in the lobby. */
    public override async onDispose() {
        if (this._match.isRunning && this._lease.isHeld) {
            this._match.isRunning = false;
            await this._saveAsync();
        }
        await this._game.saves.flushAsync();
        await this._lease.releaseAsync();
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

    private _followLease() {
        if (this._lease.isHeld) {
            // Other processes unlist the rooms of one that was slow to answer them.
            void this.listing.save();
        } else {
            console.error(`${this._lease.world}: closed, as its lease has run out`);
            // A seat that is still reserved keeps the room a little longer.
            this.clock.clear();
            void this.disconnect();
        }
    }

    private _purseOf(id: string) {
        const { purses } = this._progress;
        return purses.get(id) ?? purses.set(id, { coins: 0 }).get(id)!;
    }

    /** A player's number among all who have joined this world. */
    private _seatOf(id: string) {
        this._purseOf(id);
        return [...this._progress.purses.keys()].indexOf(id);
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
        const { saves } = this._game;
        let result = await saves.autosaveAsync();
        if (result.status === "conflict") {
            // A write of the world's last room has landed late. The world is this room's now.
            saves.takeOver();
            result = await saves.autosaveAsync();
        }
        this.broadcast("saved", (result.ok ? null : result.status) satisfies SaveFailure);
        if (!result.ok) {
            console.error(`${saves.profile}: not saved: ${result.message}`);
        }
    }
}
