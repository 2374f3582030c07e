import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { everyFrame } from "../common/frames.js";
import type { Report } from "../common/issues.js";
import { addGroundTest, type IGroundTestQuery } from "../hold/groundTests.js";
import type { IHoldOptions } from "../hold/holdOptions.js";
import { Player } from "../players/player.js";
import { Players } from "../players/players.js";
import { awaitedCellOf, poseKey, stopAwaitingPawn } from "../players/poses.js";
import type { Entry } from "../snapshot/entry.js";
import type { Owner } from "../snapshot/owner.js";
import { Adoption } from "./adoption.js";
import { Cells } from "./cells.js";
import { Departure } from "./departure.js";
import { KeptSpawns } from "./keptSpawns.js";
import { KeptState } from "./keptState.js";
import { Maps } from "./maps.js";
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
    readonly prefabs: ReadonlyMap<string, Prefab>;
    readonly hold: IHoldOptions & IHoldPolicy & { readonly radius: number };
    readonly restoreBudgetMs: number;
}

/** The parts of the world, and what each does when another changes. */
export class WorldCore {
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
        this.players = new Players({
            holdOptions: settings.hold,
            authority: host.authority,
            isBetweenMaps: () => this.stage.isBetweenMaps,
            report,
            addHandler: (owner, entry) => this.ownership.addHandler(owner, entry),
            onAdded: (player) => this._onPlayerAdded(player),
            onRemoving: (player) => this.keptState.putAwayPlayer(player),
            onPoseChanged: (player) => this._onPoseChanged(player),
            onHoldsChanged: () => this._onHoldsChanged(),
            onReleaseAll: () => this.gate.stopWaitingForPawns(),
        });
        const stage = (this.stage = new Stage(scene, this.players, report));
        const ownership = (this.ownership = new Ownership(stage, {
            onJoined: (entries) => this._onJoined(entries),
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

        // A player who has waited in vain for its saved pawn plays on from where it is, and saves say so.
        this.players.onReleasedObservable.add(({ player, timedOut }) => {
            if (timedOut && awaitedCellOf(player, stage)) {
                stage.ledger.sections.delete(poseKey(player));
            }
        });

        this.hooks = new SceneHooks(scene);
        this.hooks.add((each) => addGroundTest(each, "beforeRay", (query) => this._testCells(query)));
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
        this.restorer.restore(request);
        this.moorings.scan();
        this.streaming.findOwed();
        this.streaming.updateSoon();
    }

    /** Once a map has started, a saved pawn in a cell that it does not have will never come. */
    public giveUpLostPawns(report: Report): void {
        for (const player of [...this.players]) {
            const key = awaitedCellOf(player, this.stage);
            if (key && ![...this.cells.all.values()].some((cell) => cell.key === key)) {
                report({
                    code: "missingObject",
                    message: `The cell with the saved pawn of player "${player.id}" is no longer in the game.`,
                });
                stopAwaitingPawn(player, this.stage);
                this._onPoseChanged(player);
            }
        }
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

    private _onJoined(entries: readonly Entry[]): void {
        const { ledger, isBetweenMaps } = this.stage;
        const awaited = entries.filter(({ owner, id }) => owner && ledger.get(owner.key, id));
        if (awaited.length > 0 && !isBetweenMaps) {
            this.restorer.restore({ entries: awaited, wakes: false });
        }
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
        this.restorer.reportMissing([owner], this.stage.report);
        [...this.players].forEach((player, index) => player.pawn !== pawns[index] && this.gate.admit(player));
    }

    private _onPlayerAdded(player: Player): void {
        this.stage.owners.set(player.owner.key, player.owner);
        this._onJoined([...player.owner.entries.values()]);
        this._onPoseChanged(player);
    }

    private _onPoseChanged(player: Player): void {
        const { stage } = this;
        this.streaming.invalidate();
        if (stage.isBetweenMaps) {
            this.moorings.scan();
        } else if (!this.restorer.isPossessing) {
            this.ownership.sort();
            // Its pose, or spawns that it carries, may have been waiting for this.
            const standing = [...stage.ledger.sections.values()];
            if (standing.some(({ facts }) => facts.player === player.id && facts.kind !== "player")) {
                this.restore({ entries: [], built: player.pawn ? [poseKey(player)] : [] });
            }
            this.moorings.scan();
            this.gate.admit(player);
            this.gate.check();
        }
    }

    private _onHoldsChanged(): void {
        this.streaming.invalidate();
        this.streaming.updateSoon();
        this.gate.check();
    }

    private _testCells({ pawn, position, holds }: IGroundTestQuery): Nullable<string> {
        if (this.cells.all.size === 0) {
            return null;
        }
        if (!(holds instanceof Player)) {
            this.streaming.addGuest(pawn);
        } else if (awaitedCellOf(holds, this.stage)) {
            return "the cell with its saved pawn has not loaded";
        }
        const missing = this.streaming.cellsAround(position).find(({ owner }) => !owner);
        if (missing) {
            this.cells.hurry(missing);
        }
        return missing ? `the cell "${missing.id}" has not loaded` : null;
    }
}
