import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { everyFrame } from "../common/frames.js";
import type { Report } from "../common/issues.js";
import { addGroundTest } from "../hold/groundTests.js";
import type { IHoldOptions } from "../hold/holdOptions.js";
import { Players } from "../players/players.js";
import type { Entry } from "../snapshot/entry.js";
import type { Owner } from "../snapshot/owner.js";
import type { TypeRegistry } from "../values/types.js";
import { Adoption } from "./adoption.js";
import { Attendance } from "./attendance.js";
import { Cells } from "./cells.js";
import { Departure } from "./departure.js";
import { KeptSpawns } from "./keptSpawns.js";
import { KeptState } from "./keptState.js";
import { Maps } from "./maps.js";
import { reportMissing } from "./missing.js";
import { Moorings } from "./moorings.js";
import { Ownership } from "./ownership.js";
import { type IHoldPolicy, type IReadyGateHost, ReadyGate } from "./readyGate.js";
import { Replacement } from "./replacement.js";
import { type IRestoreRequest, Restorer } from "./restorer.js";
import { SceneHooks } from "./sceneHooks.js";
import { type Prefab, Spawns } from "./spawns.js";
import { Spread } from "./spread.js";
import { Stage } from "./stage.js";
import { Streaming } from "./streaming.js";

/** The plugin's settings, as far as the world reads them. */
export interface IWorldSettings {
    readonly types: TypeRegistry;
    readonly prefabs: ReadonlyMap<string, Prefab>;
    readonly hold: IHoldOptions & IHoldPolicy & { readonly radius: number };
    readonly restoreBudgetMs: number;
}

/** The parts of the world, and what each does when another changes. */
export class WorldCore {
    public readonly attendance = new Attendance(this);
    public readonly players: Players;
    public readonly stage: Stage;
    public readonly hooks: SceneHooks;
    public readonly ownership: Ownership;
    public readonly cells: Cells;
    public readonly streaming: Streaming;
    public readonly spawns: Spawns;
    public readonly keptSpawns: KeptSpawns;
    public readonly keptState: KeptState;
    public readonly restorer: Restorer;
    public readonly maps: Maps;
    public readonly departure: Departure;
    public readonly replacement: Replacement;
    public readonly gate: ReadyGate;
    public readonly moorings: Moorings;

    public constructor(scene: Scene, settings: IWorldSettings, report: Report, host: IReadyGateHost) {
        const { attendance } = this;
        this.players = new Players({
            holdOptions: settings.hold,
            authority: host.authority,
            isBetweenMaps: () => this.stage.isBetweenMaps,
            report,
            addHandler: (owner, entry) => this.ownership.addHandler(owner, entry),
            onAdded: (player) => attendance.onAdded(player),
            onRemoving: (player) => this.keptState.putAwayPlayer(player),
            onPoseChanged: (player) => attendance.onPoseChanged(player),
            onHoldsChanged: () => attendance.onHoldsChanged(),
            onReleaseAll: () => this.gate.stopWaitingForPawns(),
        });
        const stage = (this.stage = new Stage(scene, this.players, report, settings.types));
        const ownership = (this.ownership = new Ownership(stage, {
            onJoined: (entries) => this.onJoined(entries),
            onLeaving: (entry) => this._onLeaving(entry),
            onDestroyed: (entry) => this._onDestroyed(entry),
        }));
        const adoption = new Adoption(stage, ownership);
        const cells = (this.cells = new Cells(stage, ownership, adoption, {
            onAdded: () => {
                this.streaming.invalidate();
                this.moorings.scanSoon();
            },
            onLoaded: (owner) => this._onCellLoaded(owner),
            putAway: (cell, owner) => {
                this.keptState.putAwayCell(cell, owner);
                this.moorings.scan();
            },
            onChanged: () => this.streaming.invalidate(),
        }));
        const spawns = (this.spawns = new Spawns(stage, ownership, adoption, settings.prefabs, ({ owner }) =>
            this.moorings.add(owner.entries.values()),
        ));
        const spread = new Spread(stage, settings.restoreBudgetMs, (entry) => this.moorings.add([entry]));
        this.streaming = new Streaming(stage, cells, settings.hold.radius);
        this.keptSpawns = new KeptSpawns(stage, spawns, cells);
        this.keptState = new KeptState(stage, ownership, adoption, cells, spawns, this.keptSpawns);
        this.restorer = new Restorer(stage, spawns, this.keptSpawns, spread);
        this.maps = new Maps(stage, ownership, adoption, cells, spawns);
        this.departure = new Departure(stage, adoption, cells, spawns, this.keptSpawns, this.keptState, this.maps);
        this.replacement = new Replacement(stage, cells, spawns, this.keptState);
        this.gate = new ReadyGate(stage, this.streaming, spread, settings.hold, host);
        this.moorings = new Moorings(stage, cells);

        this.players.onReleasedObservable.add(({ player, timedOut }) => timedOut && attendance.onTimedOut(player));
        this.hooks = new SceneHooks(scene);
        this.hooks.add((each) => addGroundTest(each, "beforeRay", (query) => attendance.testCells(query)));
        this.hooks.add((each) =>
            everyFrame(each, (elapsedMs) => {
                cells.tick(elapsedMs);
                this.streaming.update();
                this.moorings.tick();
                spread.tick();
                this.gate.tick(elapsedMs);
            }),
        );
    }

    /** Applies standing records, and lets streaming catch up with where that has put things. */
    public restore(request: IRestoreRequest): void {
        this.moorings.review(this.restorer.restore(request).concat(request.entries));
        this.streaming.findOwed();
        this.streaming.updateSoon();
    }

    /** Gives entries that have come on their own the records that wait for them. */
    public onJoined(entries: readonly Entry[]): void {
        const { ledger, isBetweenMaps } = this.stage;
        const awaited = entries.filter(({ owner, id }) => owner && ledger.get(owner.key, id));
        if (awaited.length > 0 && !isBetweenMaps) {
            this.restorer.restore({ entries: awaited, wakes: false });
        }
        this.moorings.add(entries);
    }

    /** Disposes of everything that maps, cells and prefabs built. `dyingScene` is being disposed by the game. */
    public dispose(dyingScene: Nullable<Scene>): void {
        const { stage } = this;
        this.hooks.moveTo(null);
        this.gate.dispose();
        this.maps.abortBuild();
        stage.isBetweenMaps = true;
        this.players.dispose();
        this.departure.clear();

        [...this.spawns.live.values()].forEach((spawn) => this.spawns.close(spawn));
        this.moorings.dispose();
        this.maps.disposeSpentScenes(dyingScene);
        stage.scene = stage.homeScene;
        stage.ledger.sections.clear();
        this.ownership.dispose();
        // Nothing is left to keep still.
        stage.isBetweenMaps = false;
        stage.owners.clear();
    }

    private _onLeaving(entry: Entry): boolean {
        const spawn = this.spawns.rootedAt(entry);
        if (spawn) {
            this.spawns.onRootLeft(spawn);
        }
        return spawn !== undefined;
    }

    private _onDestroyed(entry: Entry): void {
        const { ledger } = this.stage;
        const key = entry.owner?.key ?? "";
        const spawn = this.spawns.rootedAt(entry);
        const standing = ledger.get(key, entry.id);
        if (spawn) {
            // Its prefab can build it again, so nothing is gained by keeping it out of sight.
            ledger.sections.delete(key);
            this.spawns.close(spawn);
        } else if (standing) {
            ledger.sections.get(key)!.records.set(entry.id, { ...standing, isDestroyed: true });
        }
    }

    private _onCellLoaded(owner: Owner): void {
        const pawns = [...this.players].map(({ pawn }) => pawn);
        this.restore({ entries: [...owner.entries.values()], built: [owner.key] });
        this.ownership.sort();
        reportMissing(this.stage, [owner], this.stage.report);
        [...this.players].forEach((player, index) => player.pawn !== pawns[index] && this.gate.admit(player));
    }
}
