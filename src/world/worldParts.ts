import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { everyFrame } from "../common/frames.js";
import type { Report } from "../common/issues.js";
import { addGroundTest } from "../hold/groundTests.js";
import type { IHoldOptions } from "../hold/holdOptions.js";
import { watchMovers } from "../motion/movers.js";
import { noteGivenEachFrame } from "../motion/givenVectors.js";
import { noteEarlyBodies } from "../motion/sceneBodies.js";
import { watchPhysics } from "../motion/watchPhysics.js";
import type { Player } from "../players/player.js";
import { Players } from "../players/players.js";
import { playersNodes } from "../players/startingPlaces.js";
import type { Entry } from "../state/entry.js";
import { GameState, type IStateSettings, type IWorldView } from "../state/gameState.js";
import type { Owner } from "../state/owner.js";
import { holdInUnloadedCells, testCellAt, testCellsAround } from "./cellHolds.js";
import { Cells } from "./cells.js";
import { KeptState } from "./keptState.js";
import type { LaterParts } from "./laterParts.js";
import { Maps } from "./maps.js";
import { PausedBodies } from "./pausedBodies.js";
import { type IHoldPolicy, type IReadinessHost, Readiness } from "./readiness.js";
import { SceneHooks } from "./sceneHooks.js";
import { type Prefab, Spawns } from "./spawns.js";

/** The plugin's settings, as far as the world reads them. */
export interface IWorldSettings extends IStateSettings {
    readonly maps: ReadonlyMap<string, unknown>;
    readonly prefabs: ReadonlyMap<string, Prefab>;
    readonly hold: IHoldOptions & IHoldPolicy & { readonly radius: number };
}

/** Makes the parts of the world, and says what each does when another changes during play. */
export class WorldParts {
    public readonly players: Players;
    public readonly state: GameState;
    public readonly maps: Maps;
    public readonly cells: Cells;
    public readonly spawns: Spawns;
    public readonly keptState: KeptState;
    public readonly pausedBodies: PausedBodies;
    public readonly readiness: Readiness;
    public readonly hooks: SceneHooks;
    /** Undefined until its code has been downloaded. Until then no cell has loaded, and no record is from a save. */
    public later: LaterParts | undefined;

    private readonly _waitingForLater: ((later: LaterParts) => void)[] = [];

    public constructor(scene: Scene, settings: IWorldSettings, report: Report, host: IReadinessHost) {
        const players = (this.players = new Players({
            holdOptions: settings.hold,
            authority: host.authority,
            report,
            isBetweenMaps: () => this.maps.isBetweenMaps,
            addHandler: (owner, entry) => this.state.owners.addHandler(owner, entry),
            onAdded: (player, values, announce) => this._onPlayerAdded(player, values, announce),
            onRemoving: (player) => this.keptState.unloadPlayer(player),
            onPoseChanged: (player) =>
                this.later ? this.later.playerSync.onPoseChanged(player) : this.pausedBodies.checkPlayer(player),
            onHoldsChanged: () => {
                this.later?.streaming.invalidate();
                this.later?.streaming.updateSoon();
                this.readiness.check();
            },
            onReleaseAll: () => this.readiness.stopWaitingForPawns(),
        }));
        const state = (this.state = new GameState(scene, settings, report, viewOf(this), {
            onLarge: () => this.withLater((later) => later.onLarge()),
            onJoined: (entries) => this.onJoined(entries),
            onDestroyedWhileLoading: (entry) => this.later?.cellLoader.keepDestroyed(entry),
            onSpawnEnded: (owner, how) => this._onSpawnEnded(owner, how),
        }));
        const maps = (this.maps = new Maps(scene, state));
        const spawns = (this.spawns = new Spawns(state, maps, settings.prefabs, ({ owner, root }) => {
            this.later?.cellLoader.onSpawned(owner.metadata.prefab!, root);
            this.onJoined([...owner.entries.values()]);
        }));
        const cells = (this.cells = new Cells(state, settings.hold.radius, {
            onAdded: (id) => {
                this.later?.onCellAdded(id);
                this.pausedBodies.checkAllSoon();
            },
            onRemoving: (removed, forget) => (this.later ? this.later.cellLoader.remove(removed, forget) : forget()),
        }));
        this.keptState = new KeptState(state, players, cells, spawns);
        this.pausedBodies = new PausedBodies(state, players, cells);
        this.readiness = new Readiness(
            state,
            players,
            (held, pawnless) => this.later?.progressOf(held, pawnless) ?? 0,
            settings.hold,
            host,
        );

        this.hooks = new SceneHooks(scene);
        this.hooks.add((each) => (noteEarlyBodies(each), watchPhysics(each)));
        this.hooks.add(noteGivenEachFrame);
        this.hooks.add((each) => watchMovers(each, (node) => this.pausedBodies.checkNode(node)));
        this.hooks.add((each) => addGroundTest(each, "ownCell", (query) => testCellAt(this, query)));
        this.hooks.add((each) => addGroundTest(each, "beforeRay", (query) => testCellsAround(this, query)));
        this.hooks.add((each) =>
            everyFrame(each, (elapsedMs) => {
                this.later?.cellLoader.tick(elapsedMs);
                this.later?.streaming.update();
                holdInUnloadedCells(this, settings.hold);
                this.pausedBodies.tick();
                state.tick(elapsedMs);
                this.readiness.tick(elapsedMs);
                this.later?.leaveFailedCells(elapsedMs);
            }),
        );
    }

    /** Adds the later parts, and does what has waited for them. */
    public complete(later: LaterParts): void {
        this.later = later;
        this._waitingForLater.splice(0).forEach((work) => work(later));
        later.sweeper.sweep();
    }

    /** Runs `work` in this call, or else once the later parts are there. */
    public withLater(work: (later: LaterParts) => void): void {
        void (this.later ? work(this.later) : this._waitingForLater.push(work));
    }

    /** Gives entries that have come on their own the records that wait for them. Between maps, nodes wait for the map. */
    public onJoined(entries: readonly Entry[]): void {
        const { pending } = this.state;
        const due = entries.filter(
            ({ owner, id, name, node, asset, restoring }) =>
                owner &&
                !((node ?? asset) && this.maps.isBetweenMaps) &&
                (restoring === "replaced" ||
                    pending.get(owner.key, id) ||
                    pending.metadataOf(owner.key)?.namesakes?.includes(name)),
        );
        if (due.length > 0) {
            const built = due.flatMap(({ node, owner }) => (node ? owner!.key : []));
            this.withLater((later) => later.restore({ entries: due, built }));
        }
        this.pausedBodies.checkEntries(entries);
    }

    private _onPlayerAdded(player: Player, values: Nullable<Entry>, announce: () => void): void {
        const { owners } = this.state;
        owners.open(player.owner);
        if (values) {
            owners.addHandler(player.owner, values);
        }
        this.withLater(({ playerSync }) => playerSync.onAdded(player));
        this.spawns.whileJoining(announce);
        this.later?.playerSync.onAnnounced(player);
    }

    private _onSpawnEnded(owner: Owner, how: "removed" | "destroyed" | "unloaded"): void {
        const { state, spawns } = this;
        const spawn = spawns.get(owner.key);
        if (spawn && how === "unloaded") {
            this.keptState.unloadSpawns([spawn]);
        } else if (spawn) {
            state.pending.delete(owner.key);
            spawns.remove([spawn]);
            // Its prefab can build it again, so nothing is gained by keeping a destroyed one out of sight.
            if (how === "destroyed") {
                state.owners.unloader.close([owner]);
            } else if (spawn.root.isDisposed()) {
                const end = (later = this.later): void => {
                    later?.keepParts(spawn);
                    const looseNodes = owner.ownLooseNodes;
                    const entries = [...owner.entries.values(), spawn.rootEntry];
                    state.owners.forget(owner);
                    state.owners.unloader.disposeUnloaded(looseNodes, () =>
                        entries.forEach((entry) => entry.leave(state.references())),
                    );
                    later?.sweeper.sweepSoon();
                };
                void (owner.entries.size > 0 ? this.withLater(end) : end());
            } else {
                // A root that has only lost its behavior stays in the scene, with all that it has.
                state.owners.forget(owner);
            }
        }
    }
}

function viewOf(world: WorldParts): IWorldView {
    return {
        get scene() {
            return world.maps.scene;
        },
        get map() {
            return world.maps.map;
        },
        get isBetweenMaps() {
            return world.maps.isBetweenMaps;
        },
        pawns: world.players.pawns,
        pawnOf: (id) => world.players.get(id)?.pawn,
        isView: (node) => playersNodes.has(node) && [...world.players].some(({ camera }) => camera === node),
        isPlayersNode: (node) => playersNodes.has(node),
        whenRestorable: (work) => world.withLater(work),
    };
}
