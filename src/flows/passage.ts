import type { Nullable } from "@babylonjs/core/types.js";
import { messageOf, type Report } from "../common/issues.js";
import { notify } from "../common/notify.js";
import { Failure } from "../common/result.js";
import { writeView } from "../motion/view.js";
import { has } from "../snapshot/parts.js";
import { reportMissing, settleGone } from "../world/missing.js";
import type { IReplacement } from "../world/replacement.js";
import type { IFlowContext, LoadPhase } from "./context.js";
import type { IPlan } from "./plan.js";

/** What a passage needs of its ticket. */
export interface IPassageHost {
    /** Whether the last map failed to open. */
    readonly isBroken: boolean;
    /** False once another transition has replaced it. */
    isWanted(): boolean;
    onArriving(): void;
    onStarting(): void;
    onStarted(fields: object): void;
}

/** The steps of one transition: open the map if needed, apply the records, hold the players, start. */
export class Passage {
    private readonly _map: Nullable<string>;
    /** The records that have yet to replace those in the ledger. */
    private _replacement: IReplacement | undefined;

    public constructor(
        private readonly _context: IFlowContext,
        private readonly _plan: IPlan,
        private readonly _report: Report,
        private readonly _host: IPassageHost,
    ) {
        this._map = _plan.map === undefined ? _context.world.maps.lastOpened : _plan.map;
    }

    /** Rejects when the map fails to open. */
    public async runAsync(): Promise<void> {
        const { world, settings, thumbnails } = this._context;
        const { reason, entry, replacement, cycle: newGamePlusCycle = this._context.playthrough.cycle } = this._plan;
        const isFirstMap = settings.maps.size > 0 && world.maps.buildCount === 0;
        world.gate.cancel();
        world.cells.interrupt();
        world.ownership.sort();
        if (!replacement?.parts) {
            [...world.players].forEach((player) => player.endSilently());
        }
        this._replacement = replacement && world.replacement.withoutCarried(replacement);
        if (!this._needsBuild()) {
            return this._arrive(false, isFirstMap);
        }

        this._progress("openingMap", 0);
        if (!this._host.isWanted()) {
            return;
        }
        world.departure.leave(reason === "load");
        world.streaming.forgetPlaces();
        world.moorings.scan();
        thumbnails.onMapChanged();
        if (reason === "newGame") {
            // The old game ends before the builder runs, which so sees a new one. A load waits to see its map open.
            this._apply("nowhere");
        }
        world.departure.notePawns(reason === "newGame");
        if (this._map === null) {
            world.maps.openBare();
            world.maps.lastOpened = null;
            world.stage.scene = world.stage.homeScene;
            return this._arrive(true, isFirstMap);
        }
        if (this._host.isWanted()) {
            const build = settings.maps.get(this._map)!;
            await world.maps.buildAsync(
                this._map,
                (context) => build({ ...context, reason, entry, newGamePlusCycle }),
                () => this._arrive(true, isFirstMap),
            );
        }
    }

    /** Clears up after a map that failed to open, and returns the failure. */
    public giveUp(error: unknown): Failure {
        const { world } = this._context;
        world.departure.clear();
        world.maps.openBare();
        world.stage.isBetweenMaps = false;
        world.moorings.review();
        for (const player of [...world.players]) {
            player.release("load");
            player.release("travel");
        }
        return new Failure("travelFailed", `The map "${this._map}" failed to open: ${messageOf(error)}`);
    }

    private _needsBuild(): boolean {
        const { world, settings } = this._context;
        const { stage, maps, replacement } = world;
        const isOpen = stage.map === this._map && !stage.isBetweenMaps && !this._host.isBroken;
        const isKept = isOpen && this._plan.reason === "load";
        return settings.maps.size > 0 && (!isKept || replacement.needsRebuild(maps.owner, this._replacement!));
    }

    private _arrive(isBuilt: boolean, isFirstMap: boolean): void {
        const { world, events, report, thumbnails, playthrough } = this._context;
        const { stage } = world;
        const { reason, slot = null, cycle = playthrough.cycle } = this._plan;
        this._host.onArriving();
        if (isBuilt) {
            world.hooks.moveTo(stage.scene);
            world.ownership.sort();
            world.departure.handOver();
            stage.isBetweenMaps = false;
            world.moorings.review();
            [...world.players].forEach(({ starts, pawn }) => starts.noteArrival(pawn));
        }
        if (isBuilt || this._plan.map !== undefined) {
            // Also when a load keeps the map: a picture from before it shows another game.
            thumbnails.onMapChanged();
        }
        playthrough.cycle = cycle;
        this._progress("restoring", 0);
        this._apply(isBuilt ? "built" : "kept");
        if (this._context.isDisposed) {
            return;
        }
        const fields = this._plan.onApplied();
        this._progress("restoring", 1);
        if (reason !== "load") {
            [...world.players].forEach(({ camera }) => camera && writeView(camera, undefined));
        }
        if (reason === "load" || !isFirstMap) {
            world.gate.begin(reason === "load" ? "load" : "travel", slot);
        }
        this._host.onStarting();
        if (isBuilt || reason === "newGame") {
            notify(events.mapStarted, { map: stage.map, scene: stage.scene }, report);
        }
        world.maps.disposeSpentScenes();
        // Objects that the game makes as its map starts have had their chance by now.
        world.ownership.sort();
        const owners = [...stage.owners.values()].filter(({ facts }) => reason === "load" || facts.kind !== "game");
        reportMissing(stage, owners, this._report);
        world.attendance.giveUpLostPawns(this._report);
        this._host.onStarted(fields);
    }

    /** Lays the plan's records over the ledger, if that is still to do, and the ledger over the scene. */
    private _apply(map: "built" | "kept" | "nowhere"): void {
        const isBuilt = map === "built";
        const { world } = this._context;
        const { stage, maps } = world;
        const replacement = this._replacement;
        const isLoad = this._plan.reason === "load";
        const isReplaced = (part: string): boolean => replacement !== undefined && has(replacement.parts, part);
        this._replacement = undefined;
        if (replacement) {
            world.replacement.putAwayIncomplete(replacement);
            stage.ledger.replace(replacement.parts, replacement.sections);
            stage.designs.onReplaced(replacement.parts);
            settleGone(stage, isReplaced, this._report);
        }
        if (map !== "nowhere") {
            world.replacement.rehome(maps.owner, this._plan.reason);
        }
        if (isBuilt && !isLoad) {
            world.replacement.dropReplacedPawns();
        }
        const made = isBuilt ? [maps.owner.key, ...world.spawns.live.keys()] : [];
        world.keptSpawns.sweep(stage.references(), isReplaced, maps.owner);
        world.restore({
            entries: stage.entries(),
            built: made,
            isReplaced: replacement && isReplaced,
            keepsPawnPlaces: !isLoad,
            report: this._report,
        });
    }

    private _progress(phase: LoadPhase, progress: number): void {
        if (this._plan.reason === "load") {
            notify(this._context.events.loadProgress, { phase, progress }, this._context.report);
        }
    }
}
