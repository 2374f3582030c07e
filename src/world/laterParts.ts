import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue, Report } from "../common/issues.js";
import type { Steps } from "../format/steps.js";
import { leaveFailedCell } from "../hold/failedCells.js";
import { watchEarlyEntries } from "../motion/earlyEntries.js";
import { provideImpostorRemoval } from "../motion/impostorAdapter.js";
import { setImpostorRemoved } from "../motion/impostorRemoval.js";
import { supportWithoutHavok } from "../motion/withoutHavok.js";
import type { Player } from "../players/player.js";
import { isOnPawn } from "../players/poses.js";
import { nameNodeLosses, nameRenewedImpostors } from "../state/nodeLosses.js";
import { pendingRootOf } from "../state/replacePending.js";
import { Sweeper } from "../state/sweeper.js";
import { UsualRows } from "../state/usualRows.js";
import { heldWriter } from "../state/writeHeld.js";
import { listTokens } from "../values/additions.js";
import { nameLosses } from "../values/losses.js";
import { memberTokens } from "../values/members.js";
import { watchArrivals } from "../values/modelLoads.js";
import { PlainCaptures } from "../values/plainCaptures.js";
import { watchNewVectors } from "../values/writtenVectors.js";
import { copyArgs } from "./buildMap.js";
import { CellLoader } from "./cellLoader.js";
import type { ILoadedCell } from "./cells.js";
import { FormerCells } from "./formerCells.js";
import { PlayerSync } from "./playerSync.js";
import { progressOf } from "./progress.js";
import { rehearseSave } from "./rehearsal.js";
import { Respawner } from "./respawner.js";
import { findBuiltArgs, rejoinArgs } from "./restoreArgs.js";
import { type IRestoreRequest, Restorer } from "./restorer.js";
import { keepParts } from "./spawnParts.js";
import { SpawnPlaces } from "./spawnPlaces.js";
import type { ISpawn } from "./spawns.js";
import { Streaming } from "./streaming.js";
import { dropState, reportMissing, unclaimedIssues } from "./unclaimed.js";
import { unloadCells } from "./unloadCells.js";
import { captureOwners } from "./usualSpawns.js";
import type { IWorldSettings, WorldParts } from "./worldParts.js";

/** The parts of the world that load cells and give pending records to objects. They are not in the first download. */
export class LaterParts {
    public readonly playerSync: PlayerSync;
    public readonly cellLoader: CellLoader;
    public readonly formerCells: FormerCells;
    public readonly streaming: Streaming;
    public readonly spawnPlaces: SpawnPlaces;
    public readonly sweeper: Sweeper;

    private readonly _restorer: Restorer;

    public constructor(
        private readonly _world: WorldParts,
        private readonly _settings: IWorldSettings,
    ) {
        const { state, maps, players, spawns, cells, keptState } = _world;
        supportWithoutHavok();
        provideImpostorRemoval(setImpostorRemoved);
        state.heldWriter = heldWriter;
        memberTokens.list = listTokens;
        state.nameLosses = nameLosses;
        state.readUsually = (capture) => new UsualRows(capture);
        keptState.captureAll = (capture, live, add) => captureOwners(cells, capture, live, add);
        void (state.settings.types.hasFactories && watchForCreates(maps.scene));
        const respawner = new Respawner(
            state,
            spawns,
            (key) => pendingRootOf(state.pending, key) !== undefined && this.spawnPlaces.belongsHere(key),
            ({ owner }) => {
                const player = players.get(owner.metadata.player ?? "");
                this.restore({ respawned: [owner], players: player && [player] });
            },
        );
        this.sweeper = state.owners.sweeper = new Sweeper(state);
        this.playerSync = new PlayerSync(_world, this);
        this.cellLoader = new CellLoader(state, cells, {
            args: () => copyArgs(maps, state),
            spawn: (prefab, options, build, mayWait) => spawns.spawnWithin(prefab, options, build, mayWait),
            onLoading: () => this.formerCells.refileIfDue(),
            onLoaded: (loaded) => this._onCellLoaded(loaded),
            onJoined: (entries) => _world.onJoined(entries),
            unload: (loaded) => {
                unloadCells(_world, loaded);
                _world.pausedBodies.checkMovers();
            },
            onChanged: () => this.streaming.invalidate(),
        });
        this.formerCells = new FormerCells(state, maps, cells);
        this.streaming = new Streaming(state, players, cells, this.cellLoader, _settings.hold.radius);
        this.spawnPlaces = new SpawnPlaces(state, maps, players, spawns, cells, respawner);
        this._restorer = new Restorer(state, players, this.spawnPlaces);
        players.onReleasedObservable.add(({ player, timedOut }) => timedOut && this.playerSync.onTimedOut(player));
    }

    /** The game has added a cell, or with no `id` a grid. */
    public onCellAdded(id?: string): void {
        void (id === undefined ? this.cellLoader.indexAllStrays() : this.cellLoader.indexStrays(id));
        this.formerCells.invalidate();
        this.streaming.invalidate();
    }

    /** The game has so many objects that the time of a save matters. */
    public onLarge(): void {
        rehearseSave(this._world.state);
    }

    /** The game has disposed of a spawn's root. Its saved parts that are left become spawns. */
    public keepParts(spawn: ISpawn): void {
        keepParts(this._world.state, this._world.spawns, spawn);
    }

    /** How far the wait after a load has come. */
    public progressOf(held: readonly Player[], pawnless: number): number {
        return progressOf(this._world, held, pawnless);
    }

    public beginPlainCaptures(): PlainCaptures {
        return new PlainCaptures(this._world.state.shares);
    }

    public nameNodeLosses(report: Report): Steps {
        const followers = new Set([...this._world.players].filter(isOnPawn).map(({ camera }) => camera));
        return nameNodeLosses(this._world.state.owners.table.entries, followers, report);
    }

    /** Drops the pending state of a left map or an unloaded cell. */
    public forget(map: Nullable<string>, cell: string | undefined): void {
        dropState(this._world.state, map, cell);
        this.cellLoader.indexAllStrays();
    }

    /** Puts the players who have walked into a cell that fails to load back on their last step. */
    public leaveFailedCells(elapsedMs: number): void {
        const { cells, players } = this._world;
        for (const player of cells.isEmpty ? [] : players) {
            leaveFailedCell(player, elapsedMs, (position) => this.cellLoader.hasFailedAt(position));
        }
    }

    /** The issues about pending state of cells that the open map lacks, and `withMaps` of maps that the game lacks. */
    public findUnclaimed(withMaps: boolean): IIssue[] {
        const { state, maps } = this._world;
        const names = new Set(withMaps ? state.pending.list().flatMap(([, { map }]) => map ?? []) : []);
        const unknown = [...names].filter((name) => !this._settings.maps.has(name));
        return [
            ...unclaimedIssues("map", unknown),
            ...unclaimedIssues("cell", maps.isBetweenMaps ? [] : this.cellLoader.unclaimedIds()),
        ];
    }

    /** Applies pending records, and lets streaming and holds catch up with where that has put things. */
    public restore(request: IRestoreRequest): void {
        const { state, spawns, pausedBodies, readiness } = this._world;
        void (request.transition && rejoinArgs(state, spawns.args));
        // A map may have a scene of its own.
        void (request.transition && state.settings.types.hasFactories && watchForCreates(state.world.scene));
        // What a player carries is built as that player gets its pose.
        if (request.players?.length || request.spawns?.length) {
            findBuiltArgs(state, request.owners ?? []);
        }
        const nameEarlyEntries = request.transition && watchEarlyEntries(state.world.scene);
        const { entries, players } = this._restorer.restore(request);
        nameEarlyEntries?.(request.report ?? state.report);
        if (request.transition) {
            nameRenewedImpostors(state.world.scene, request.report ?? state.report);
        }
        pausedBodies.checkEntries(entries);
        for (const player of players) {
            pausedBodies.checkPlayer(player);
            readiness.admit(player);
        }
        this.streaming.invalidate();
        this.streaming.updateSoon();
    }

    private _onCellLoaded(loaded: ILoadedCell): void {
        const { state, cells, pausedBodies } = this._world;
        const { formerCells } = this;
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
}

/** What a game with a `create` has to see as it happens in a scene. */
function watchForCreates(scene: Scene): void {
    watchNewVectors(scene);
    watchArrivals(scene);
}
