import type { Scene } from "@babylonjs/core/scene.js";
import { everyFrame } from "../common/frames.js";
import type { Report } from "../common/issues.js";
import { addGroundTest } from "../hold/groundTests.js";
import type { IHoldOptions } from "../hold/holdOptions.js";
import { watchMovers } from "../motion/movers.js";
import { watchPhysics } from "../motion/watchPhysics.js";
import { Players } from "../players/players.js";
import { playersNodes } from "../players/startingPlaces.js";
import type { Entry } from "../state/entry.js";
import { GameState, type IStateSettings, type IWorldView } from "../state/gameState.js";
import type { Owner } from "../state/owner.js";
import { Cells, type ILoadedCell } from "./cells.js";
import { FormerCells } from "./formerCells.js";
import { KeptState } from "./keptState.js";
import { Maps } from "./maps.js";
import { PausedBodies } from "./pausedBodies.js";
import { PlayerSync } from "./playerSync.js";
import { type IHoldPolicy, type IReadinessHost, Readiness } from "./readiness.js";
import { reportMissing } from "./unclaimed.js";
import { type IRestoreRequest, Restorer } from "./restorer.js";
import { SceneHooks } from "./sceneHooks.js";
import { SpawnPlaces } from "./spawnPlaces.js";
import { type Prefab, Spawns } from "./spawns.js";
import { Streaming } from "./streaming.js";

/** The plugin's settings, as far as the world reads them. */
export interface IWorldSettings extends IStateSettings {
    readonly prefabs: ReadonlyMap<string, Prefab>;
    readonly hold: IHoldOptions & IHoldPolicy & { readonly radius: number };
}

/** Makes the parts of the world, and says what each does when another changes during play. */
export class WorldParts {
    public readonly playerSync = new PlayerSync(this);
    public readonly players: Players;
    public readonly state: GameState;
    public readonly maps: Maps;
    public readonly cells: Cells;
    public readonly formerCells: FormerCells;
    public readonly streaming: Streaming;
    public readonly spawns: Spawns;
    public readonly spawnPlaces: SpawnPlaces;
    public readonly keptState: KeptState;
    public readonly pausedBodies: PausedBodies;
    public readonly readiness: Readiness;
    public readonly hooks: SceneHooks;
    private readonly _restorer: Restorer;

    public constructor(scene: Scene, settings: IWorldSettings, report: Report, host: IReadinessHost) {
        const { playerSync } = this;
        const players = (this.players = new Players({
            holdOptions: settings.hold,
            authority: host.authority,
            report,
            isBetweenMaps: () => this.maps.isBetweenMaps,
            addHandler: (owner, entry) => this.state.owners.addHandler(owner, entry),
            onAdded: (player, values, announce) => playerSync.onAdded(player, values, announce),
            onRemoving: (player) => this.keptState.unloadPlayer(player),
            onPoseChanged: (player) => playerSync.onPoseChanged(player),
            onHoldsChanged: () => playerSync.onHoldsChanged(),
            onReleaseAll: () => this.readiness.stopWaitingForPawns(),
        }));
        const state = (this.state = new GameState(scene, settings, report, viewOf(this), {
            onJoined: (entries) => this._onJoined(entries),
            onDestroyedWhileLoading: (ids, position) => this.cells.keepDestroyed(ids, position),
            onSpawnEnded: (owner, how) => this._onSpawnEnded(owner, how),
        }));
        const maps = (this.maps = new Maps(scene, state));
        const spawns = (this.spawns = new Spawns(
            state,
            maps,
            settings.prefabs,
            ({ owner, root }) => {
                this.cells.onSpawned(owner.metadata.prefab!, root);
                this._onJoined([...owner.entries.values()]);
            },
            (key) => state.pending.rootOf(key) !== undefined && this.spawnPlaces.belongsHere(key),
            ({ owner }) => {
                const player = players.get(owner.metadata.player ?? "");
                this.restore({ respawned: [owner], players: player && [player] });
            },
        ));
        const cells = (this.cells = new Cells(state, {
            args: () => maps.copyArgs(),
            spawn: (prefab, options, build, mayWait) => spawns.spawnWithin(prefab, options, build, mayWait),
            onLoading: () => this.formerCells.refileIfDue(),
            onAdded: () => {
                this.formerCells.invalidate();
                this.streaming.invalidate();
                this.pausedBodies.checkAllSoon();
            },
            onLoaded: (loaded) => this._onCellLoaded(loaded),
            onJoined: (entries) => this._onJoined(entries),
            unload: (loaded) => {
                this.keptState.unloadCells(loaded);
                this.pausedBodies.checkMovers();
            },
            onChanged: () => this.streaming.invalidate(),
        }));
        this.formerCells = new FormerCells(state, maps, cells);
        this.streaming = new Streaming(state, players, cells, settings.hold.radius);
        this.spawnPlaces = new SpawnPlaces(state, maps, players, spawns, cells);
        this.keptState = new KeptState(state, players, cells, spawns, this.spawnPlaces);
        this.pausedBodies = new PausedBodies(state, players, cells);
        this.readiness = new Readiness(state, players, cells, this.streaming, settings.hold, host);
        this._restorer = new Restorer(state, players, this.spawnPlaces);

        players.onReleasedObservable.add(({ player, timedOut }) => timedOut && playerSync.onTimedOut(player));
        this.hooks = new SceneHooks(scene);
        this.hooks.add(watchPhysics);
        this.hooks.add((each) => watchMovers(each, (node) => this.pausedBodies.checkNode(node)));
        this.hooks.add((each) => addGroundTest(each, "ownCell", (query) => playerSync.testOwnCell(query)));
        this.hooks.add((each) => addGroundTest(each, "beforeRay", (query) => playerSync.testCells(query)));
        this.hooks.add((each) =>
            everyFrame(each, (elapsedMs) => {
                cells.tick(elapsedMs);
                this.streaming.update();
                playerSync.tick(settings.hold);
                this.pausedBodies.tick();
                state.tick(elapsedMs);
                this.readiness.tick(elapsedMs);
            }),
        );
    }

    /** Applies pending records, and lets streaming and holds catch up with where that has put things. */
    public restore(request: IRestoreRequest): void {
        const { entries, players } = this._restorer.restore(request);
        this.pausedBodies.checkEntries(entries);
        for (const player of players) {
            this.pausedBodies.checkPlayer(player);
            this.readiness.admit(player);
        }
        this.streaming.invalidate();
        this.streaming.updateSoon();
    }

    /** Gives entries that have come on their own the records that wait for them. Between maps, nodes wait for the map. */
    private _onJoined(entries: readonly Entry[]): void {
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
            this.restore({ entries: due, built: due.flatMap(({ node, owner }) => (node ? owner!.key : [])) });
        }
        this.pausedBodies.checkEntries(entries);
    }

    private _onCellLoaded(loaded: ILoadedCell): void {
        const { state, cells, formerCells, pausedBodies } = this;
        const { cell, owner } = loaded;
        formerCells.claim(loaded);
        this.restore({
            owners: [owner],
            spawns: this.spawnPlaces.candidatesIn(cell),
            built: [owner.key, ...formerCells.near(cell)],
        });
        formerCells.reportLeft(cell, state.report);
        pausedBodies.checkEntries(owner.entries.values());
        pausedBodies.checkCells(cells.touching(cell.bounds).map(({ id }) => id));
        state.beginApply();
        reportMissing(state, owner.isClosed ? [] : [owner], state.report);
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
            } else {
                const { looseNodes } = owner;
                const entries = [...owner.entries.values(), spawn.rootEntry];
                state.owners.forget(owner);
                // A root that has only lost its behavior stays in the scene, with all that it has.
                if (spawn.root.isDisposed()) {
                    state.owners.unloader.disposeUnloaded(looseNodes, () =>
                        entries.forEach((entry) => entry.leave(state.references())),
                    );
                    state.owners.leftovers.sweepSoon();
                }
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
    };
}
