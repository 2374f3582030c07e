import { type IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { IBuild } from "../state/builds.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { isThenable } from "../common/asyncSteps.js";
import type { IIssue, Report } from "../common/issues.js";
import type { IStoredValue } from "../common/records.js";
import type { Player } from "../players/player.js";
import { poseKey } from "../players/poses.js";
import type { DirectLoad } from "../state/directLoad.js";
import { matchNamesakes } from "../state/matchNamesakes.js";
import { argsOf, keyOf, metadataOf, type OwnerMetadata } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import { has, isPlayerIdsOnly, type Parts } from "../state/parts.js";
import { renumber } from "../state/renumber.js";
import { replacePending } from "../state/replacePending.js";
import { afterArrivals, awaitModels, modelLoadsOf } from "../values/modelLoads.js";
import { isSameData, isSameValue, NoValue } from "../values/storedData.js";
import type { IBox } from "./boxes.js";
import { buildMapAsync, copyArgs } from "./buildMap.js";
import type { ICellOptions, IGridOptions } from "./cell.js";
import { keepDisplacedSpawns, keepMap } from "./keptMap.js";
import type { LaterParts } from "./laterParts.js";
import {
    findIncomplete,
    type IReplacement,
    moveCarriedRecords,
    settleDisposed,
    withDisposed,
    withoutCarried,
} from "./replacement.js";
import type { ISpawn } from "./spawns.js";
import type { ITransitionRules } from "./transitionRules.js";
import { dropState, reportMissing } from "./unclaimed.js";
import type { WorldParts } from "./worldParts.js";
import type { WorldState } from "./worldState.js";

/** Where a load, travel or new game leads. */
export interface IDestination {
    /** Undefined stays in the map that was last open. */
    readonly map: Nullable<string> | undefined;
    /** What the map is built from, if the call says. */
    readonly args?: IStoredValue;
    /** None for a travel. */
    readonly replacement?: IReplacement;
}

/** A model may as well be a long download that no instance waits for. */
const MaxModelWaitMs = 5000;

/** What a map's builder is given by the world. */
export interface IBuildContext {
    scene: Scene;
    signal: AbortSignal;
    args: unknown;
    addCell(options: ICellOptions): IDisposable;
    addGrid(options: IGridOptions): IDisposable;
    addKeepArea(box: IBox): IDisposable;
}

/** What one load, travel or new game does to the world: `leave`, `buildAsync`, `replace` and `apply`. */
export class WorldTransition {
    /** The parts that `replace` has replaced, until `apply`. */
    private _replaced: Parts = [];

    public constructor(
        private readonly _parts: WorldParts,
        private readonly _later: LaterParts,
        private readonly _world: WorldState,
        private readonly _destination: IDestination,
        private readonly _rules: ITransitionRules,
        private readonly _report: Report,
    ) {}

    /** Resolves once the scene has the models that it is loading. Undefined if there are none that an instance may wait for. */
    public awaitModelsOfPlay(): Promise<void> | undefined {
        const { maps } = this._parts;
        const { replacement } = this._destination;
        // Those of a cell, and of a builder that has been replaced, are about to be dropped.
        const mayBeDropped = this._later.cellLoader.isLoading || (maps.isBetweenMaps && maps.buildCount > 0);
        const isOfPlayers = replacement && isPlayerIdsOnly(replacement.parts);
        const awaitRest = (): Promise<void> | undefined => this._awaitModels(maps.scene);
        return mayBeDropped || isOfPlayers ? undefined : (afterArrivals(maps.scene)?.then(awaitRest) ?? awaitRest());
    }

    /**
     * Stops what the world is waiting for. Then, unless the open map can serve the destination as it is, keeps its
     * state and disposes of it. Returns whether it did.
     */
    public leave(): boolean {
        const { state, maps, players, readiness, pausedBodies } = this._parts;
        const { streaming } = this._later;
        const { replacement } = this._destination;
        if (replacement && isPlayerIdsOnly(replacement.parts) && !maps.isBetweenMaps) {
            return false;
        }
        if (!replacement || has(replacement.parts, "world")) {
            this._world.registry.closedWorld?.beforeTransition(state, this._report);
            this._world.registry.isClosed = true;
        }
        readiness.cancel();
        this._later.cellLoader.abortLoads();
        if (!replacement?.parts) {
            [...players].forEach((player) => player.endSilently());
        }
        if (!this._needsBuild()) {
            return false;
        }
        // These wait for ground of the map that goes, and would undo what the builder does to a pawn.
        [...players].forEach((player) => ["load", "travel", "cell"].forEach((reason) => player.endSilently(reason)));
        if (!maps.isBetweenMaps) {
            // A load that leaves the players out puts them back where they were.
            keepMap(
                this._parts,
                (pawn) => !this._world.isGoing(pawn),
                this._rules.restoresPoses,
                this._rules.namesCarried ? this._report : undefined,
            );
        }
        if (!this._rules.restoresPoses) {
            [...players].forEach((player) => state.pending.delete(poseKey(player)));
        }
        this._world.close();
        streaming.forgetPlaces();
        pausedBodies.checkAll();
        return true;
    }

    /** Builds the destination's map. If its builder throws, this rejects and leaves no map open. `nameOf` gives the name of the game's function. */
    public async buildAsync(
        builder: (map: string, context: IBuildContext) => unknown,
        nameOf: (map: string) => string,
    ): Promise<void> {
        const { state, maps, cells, players, pausedBodies } = this._parts;
        const { playerSync } = this._later;
        const map = this._map;
        playerSync.notePawns(this._rules.replacesFirst);
        const nothing = { dispose: () => undefined };
        const before = modelLoadsOf(maps.homeScene);
        const withModels = (content: unknown): unknown =>
            this._awaitModels(content instanceof Scene ? content : maps.homeScene, before)?.then(() => content) ??
            content;
        const run = (build: IBuild, isCurrent: () => boolean): unknown => {
            const result = builder(map!, {
                scene: maps.homeScene,
                signal: build.signal,
                args: copyArgs(maps, state),
                addCell: (options) => (isCurrent() ? cells.add(options) : nothing),
                addGrid: (options) => (isCurrent() ? cells.addGrid(options) : nothing),
                addKeepArea: (box) => (isCurrent() ? maps.addKeepArea(box) : nothing),
            });
            const origins = state.owners.sweeper!.doubts.originsIn(build.scene);
            return isThenable(result)
                ? origins.trace(result, nameOf(map!), build).then(withModels)
                : withModels(result);
        };
        await buildMapAsync(maps, state, map, this._args, map === null ? undefined : run, () => {
            this._world.close();
            maps.fail();
            pausedBodies.checkAll();
            [...players].forEach((player) => ["load", "travel"].forEach((reason) => player.release(reason)));
        });
    }

    /** Replaces the pending records of some parts. Objects of those parts take the new ones, or are reset, in `apply`. */
    public replace(): void {
        const { state, maps, cells, spawns, keptState } = this._parts;
        const { owners, pending } = state;
        const { parts, direct } = this._destination.replacement!;
        this._arrive();
        const sections = withoutCarried(this._destination.replacement!, state.beginApply(this._report));

        // What cannot take the new records as it is, is unloaded now and built again later.
        const args = this._args;
        const isOtherMap = !maps.isBetweenMaps && !isSameValue(args, maps.args);
        // The loaded cells of a grid that has changed since the save must look for their records by place.
        const savedGrids = sections.find(({ key }) => key === maps.owner.key)?.owner.grids;
        const isOtherGrid = savedGrids !== undefined && !cells.isEmpty && !isSameData(savedGrids, cells.grids);
        const incomplete = findIncomplete(withDisposed(owners), { parts, sections, direct });
        this._later.cellLoader.unload(
            cells
                .loaded()
                .flatMap(({ cell, owner }) =>
                    isOtherMap || (isOtherGrid && cell.isOfGrid) || incomplete.has(owner) ? cell : [],
                ),
        );
        keptState.unloadSpawns([...incomplete].flatMap(({ key }) => spawns.get(key) ?? []));
        if (isOtherMap) {
            maps.args = args;
        }

        const references = state.beginApply(this._report);
        const staysHere = ({ map, cell }: OwnerMetadata): boolean =>
            map === maps.map && (cell === undefined ? cells.isEmpty : !!cells.ownerOf(cell));
        replacePending(pending, parts, direct && !maps.isBetweenMaps ? direct.begin(staysHere) : sections);
        void (this._rules.restoresSetUp && this._world.registry.closedWorld?.setUp.restore(state));
        owners.initialValues.onReplaced(parts);
        if (parts === null) {
            state.shares.clear();
            owners.removals.onAllReplaced();
        }
        if (has(parts, "world")) {
            spawns.epoch++;
        }
        const others = this._ownersBeside(direct);
        renumber(state, others, this._report);
        for (const owner of others) {
            for (const entry of owner.restoredApart ?? owner.entries.values()) {
                if (!parts || has(parts, references.partOf(entry), references.playerOfEntry(entry))) {
                    owners.removals.markReplaced(entry);
                }
            }
            if (owner.disposed.size > 0) {
                matchNamesakes(owner, pending.metadataOf(owner.key), () => true, this._report);
            }
        }
        this._later.formerCells.invalidate();
        this._replaced = parts;
        this._world.registry.closedWorld?.revive(state, parts, this._report);
        settleDisposed(state, parts, this._report);
    }

    /**
     * Gives the pending records to what is in the scene. Unless the world is between maps, it then calls `start`, in
     * which the game may make more objects, and names the records that no object has taken.
     */
    public apply(start?: (isFirstVisit: boolean) => void): void {
        const { state, maps, players, spawns, pausedBodies } = this._parts;
        const { spawnPlaces, playerSync } = this._later;
        const { restoresPoses, isVisit, namesAllUnclaimed } = this._rules;
        const direct = this._destination.replacement?.direct;
        const replaced = this._replaced;
        this._replaced = [];
        this._arrive();
        const isBuilt = playerSync.takeArrival();
        if (!maps.isBetweenMaps) {
            this._dropStateOfOtherArgs();
            moveCarriedRecords(maps.owner, this._rules, state.beginApply(this._report));
        }
        if (isBuilt && !restoresPoses) {
            this._dropReplacedPawns();
        }
        this._later.formerCells.refileIfDue();
        const isFirstVisit = isVisit && state.pending.metadataOf(maps.owner.key)?.isWhole !== true;
        const built = isBuilt ? [maps.owner, ...spawns.all().map(({ owner }) => owner)] : [];
        const references = state.beginApply();
        this._dispose(spawnPlaces.findMisplaced(this._ownersBeside(direct), references, replaced, restoresPoses));
        this._later.cellLoader.indexAllStrays();
        this._later.restore({
            owners: this._ownersBeside(direct),
            direct,
            spawns: maps.isBetweenMaps ? [] : spawnPlaces.allCandidates(replaced),
            players: [...players],
            built: built.map(({ key }) => key),
            transition: {
                replacedPlayers: [...players].filter(({ id }) => has(replaced, "players", id)),
                keepsPawnPlaces: !restoresPoses,
                isWhole: replaced === null,
            },
            report: this._report,
        });
        direct?.end();
        this._world.registry.closedWorld?.afterRestore(state, replaced, this._report);
        pausedBodies.checkAll();
        if (start) {
            start(isFirstVisit);
            maps.disposeLeftScenes();
            state.beginApply();
            const owners = this._ownersBeside(direct).filter(
                (owner) => namesAllUnclaimed || owner !== state.owners.game,
            );
            reportMissing(state, owners, this._report);
            this._later.findUnclaimed(namesAllUnclaimed).forEach(this._report);
            playerSync.giveUpLostPawns(this._report);
        }
    }

    /** In a game with a `create`, waits for the models that a scene is loading, and was not `before`. */
    private _awaitModels(scene: Scene, before?: readonly object[]): Promise<void> | undefined {
        const loads = this._parts.state.settings.types.hasFactories ? modelLoadsOf(scene, before) : [];
        const cause = `A model was still loading after ${MaxModelWaitMs / 1000} s`;
        const issue: IIssue = {
            code: "unsavedObject",
            message: `${cause}, so it may outlast the instance that wants it.`,
        };
        return loads.length > 0
            ? awaitModels(scene, loads, MaxModelWaitMs).then((isDone) => void (isDone || this._report(issue)))
            : undefined;
    }

    /** All owners but the spawns that `direct` restores. */
    private _ownersBeside(direct: DirectLoad | undefined): Owner[] {
        return this._parts.state.owners.some((slot, owner) => direct?.spawns[slot] !== owner);
    }

    private get _map(): Nullable<string> {
        const { map } = this._destination;
        return map === undefined ? this._parts.maps.lastOpened : map;
    }

    /** The args that the call gives, or else the map's saved ones. */
    private get _args(): IStoredValue {
        const { state, maps } = this._parts;
        const { args, replacement } = this._destination;
        const key = keyOf("map", "", this._map);
        if (args) {
            return args;
        }
        if (replacement && has(replacement.parts, "world")) {
            const section = replacement.sections.find((each) => each.key === key);
            return section ? argsOf(metadataOf(section)) : NoValue;
        }
        return argsOf(
            maps.owner.key === key && !maps.owner.isClosed ? maps.owner.metadata : state.pending.metadataOf(key),
        );
    }

    /** A load keeps the open map, unless that lacks something which only its builder can make. */
    private _needsBuild(): boolean {
        const { state, maps, players } = this._parts;
        const { replacement } = this._destination;
        if (this._world.mapNames.size === 0) {
            return false;
        }
        state.beginApply();
        const lacksPawn = ({ id, pawn, starts }: Player): boolean =>
            !pawn && starts.hasArrived && has(replacement!.parts, "players", id);
        return (
            !this._rules.mayKeepMap ||
            maps.phase !== "open" ||
            maps.map !== this._map ||
            !isSameValue(this._args, maps.args) ||
            [...players].some(lacksPawn) ||
            findIncomplete([maps.owner], replacement!).size > 0
        );
    }

    /** Opens a map that has just been built. */
    private _arrive(): void {
        const { maps, hooks, pausedBodies } = this._parts;
        const { playerSync } = this._later;
        if (maps.phase === "built") {
            hooks.moveTo(maps.scene);
            keepDisplacedSpawns(this._parts, playerSync.arrive());
            maps.open();
            pausedBodies.checkAll();
        }
    }

    /** A map that is built from other args is another map, and the old one's state does not fit it. */
    private _dropStateOfOtherArgs(): void {
        const { state, maps } = this._parts;
        const saved = state.pending.metadataOf(maps.owner.key);
        const keep = this._rules.outlastsArgs;
        if (keep && saved && !isSameValue(argsOf(saved), maps.args) && dropState(state, maps.map, undefined, keep)) {
            const message = `The map "${maps.map}" is built from other args than before, so its kept state is dropped.`;
            this._report({ code: "stateDropped", message });
        }
    }

    /** A spawned pawn comes along to a new map, unless that map has given its player another. */
    private _dropReplacedPawns(): void {
        const { state, maps, spawns } = this._parts;
        for (const [key, { isPawn, player }] of state.pending.list()) {
            const pawn = isPawn ? state.world.pawnOf(player!) : null;
            const spawn = spawns.get(key);
            if (pawn?.getScene() === maps.scene && pawn !== spawn?.root) {
                state.pending.delete(key);
                state.owners.unloader.close(spawns.remove(spawn ? [spawn] : []));
            }
        }
    }

    /** Takes spawns out of the scene. For one with no record, that is its end. */
    private _dispose(misplaced: readonly ISpawn[]): void {
        const { state, spawns } = this._parts;
        const ended = misplaced.filter(({ owner }) => !state.pending.metadataOf(owner.key));
        state.owners.unloader.close(spawns.remove(misplaced), () =>
            ended.forEach(({ rootEntry }) => state.callbacks.notifyDestroyed(rootEntry, this._report)),
        );
    }
}
