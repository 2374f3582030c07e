import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { IGroundTestQuery } from "../hold/groundTests.js";
import { noteFooting, platformCellOf } from "../players/footing.js";
import { Player } from "../players/player.js";
import { awaitedCellOf, hasPendingPose, poseKey, stopAwaitingPawn } from "../players/poses.js";
import type { Entry } from "../state/entry.js";
import type { IHoldPolicy } from "./readiness.js";
import type { WorldParts } from "./worldParts.js";

/** Keeps the world in step with its players: as they come, as they get pawns, and while they are held. */
export class PlayerSync {
    /** Who had which pawn when the map's build began, since its builder may give the players others. */
    private _pawnsBeforeBuild: Map<Node, string> | undefined;
    private _hasArrived = false;

    public constructor(private readonly _world: WorldParts) {}

    /** A player has its values and its spawned pawn at once, also between maps. Its place waits for the map. */
    public onAdded(player: Player, values: Nullable<Entry>, announce: () => void): void {
        const { state, spawns } = this._world;
        state.owners.open(player.owner);
        if (values) {
            state.owners.addHandler(player.owner, values);
        }
        const given = player.pawn && spawns.holding(player.pawn);
        if (player.isPresent) {
            this._sync(player);
        }
        const saved = player.pawn && spawns.holding(player.pawn);
        if (given && saved?.owner.metadata.isPawn && saved !== given && !state.world.pawns.has(given.root)) {
            // The game spawned a pawn for a player who has its own back.
            state.owners.unloader.close(spawns.remove([given]));
        }
        spawns.whileJoining(announce);
        if (player.isPresent && player.pawn) {
            this._pawnsBeforeBuild?.set(player.pawn, player.id);
        }
    }

    public onPoseChanged(player: Player): void {
        this._sync(player, this._world.maps.isBetweenMaps);
    }

    public onHoldsChanged(): void {
        const { streaming, readiness } = this._world;
        streaming.invalidate();
        streaming.updateSoon();
        readiness.check();
    }

    /** A player who has waited in vain for its saved pawn plays on from where it is, and saves say so. */
    public onTimedOut(player: Player): void {
        const { state } = this._world;
        if (awaitedCellOf(player, state)) {
            state.pending.delete(poseKey(player));
        }
    }

    /** A map's builder is about to run. After one that was replaced, the earlier pawns count, unless `isAfresh`. */
    public notePawns(isAfresh: boolean): void {
        this._pawnsBeforeBuild = (!isAfresh && this._pawnsBeforeBuild) || new Map(this._world.players.pawns);
    }

    /** A map has been built, so the players start where they are now. Returns who had which pawn before. */
    public arrive(): ReadonlyMap<Node, string> {
        const { players } = this._world;
        const before = this._pawnsBeforeBuild ?? players.pawns;
        this._pawnsBeforeBuild = undefined;
        this._hasArrived = true;
        [...players].forEach(({ starts, pawn }) => starts.noteArrival(pawn));
        return before;
    }

    /** Whether `arrive` has been called since this last was. */
    public takeArrival(): boolean {
        const hasArrived = this._hasArrived;
        this._hasArrived = false;
        return hasArrived;
    }

    /** Once a map has started, a saved pawn in a cell that it does not have will never come. */
    public giveUpLostPawns(report: Report): void {
        const { state, cells, players } = this._world;
        for (const player of [...players]) {
            const key = awaitedCellOf(player, state);
            if (key && !cells.getByKey(key)) {
                const message = `The cell with the saved pawn of player "${player.id}" is no longer in the game.`;
                report({ code: "missingObject", message });
                stopAwaitingPawn(player, state.pending);
                this._sync(player);
            }
        }
    }

    /** Holds the players who have come into a cell that has not loaded. */
    public tick({ when, remotePlayers }: IHoldPolicy): void {
        const { players, cells, maps, readiness } = this._world;
        for (const player of maps.isBetweenMaps ? [] : players) {
            if (!cells.isEmpty && when !== "off" && (player.isLocal || remotePlayers)) {
                player.holdForOwnCell();
            }
            if (!player.isWaiting && readiness.isReady) {
                // The player has moved on from its saved place.
                noteFooting(player);
            }
        }
    }

    /** What is missing of the cell that a pawn is in, or of the one that holds its saved platform. */
    public testOwnCell({ position, holds }: IGroundTestQuery): Nullable<string> {
        const { state, cells } = this._world;
        const platformCell = holds instanceof Player ? platformCellOf(holds, state) : undefined;
        const cell = (platformCell && cells.getByKey(platformCell)) || cells.unloadedAt(position);
        if (cell) {
            cells.retrySoon(cell.id);
        }
        return cell ? `the cell "${cell.id}" has not loaded` : null;
    }

    /** The first ground test: what is missing of the cells around a pawn. */
    public testCells(query: IGroundTestQuery): Nullable<string> {
        const { pawn, position, holds } = query;
        const { state, cells, streaming } = this._world;
        if (cells.isEmpty) {
            return null;
        }
        if (!(holds instanceof Player)) {
            streaming.addPawn(pawn);
        } else if (awaitedCellOf(holds, state)) {
            return "the cell with its saved pawn has not loaded";
        }
        const missing = streaming.cellsAround(position).filter(({ id }) => !cells.ownerOf(id));
        missing.forEach(({ id }) => cells.retrySoon(id));
        return missing.length > 0 ? `the cell "${missing[0].id}" has not loaded` : this.testOwnCell(query);
    }

    /** Gives a player its pending pose and the spawns that it carries, unless those `waitForMap`, and holds it if need be. */
    private _sync(player: Player, waitForMap = false): void {
        const { state, streaming, pausedBodies, readiness } = this._world;
        const spawns = state.pending.waitingFor(player.owner.key);
        streaming.invalidate();
        if (!waitForMap && (spawns.length > 0 || hasPendingPose(state.pending, player))) {
            this._world.restore({ players: [player], spawns, built: [poseKey(player)] });
        }
        pausedBodies.checkPlayer(player);
        readiness.admit(player);
        readiness.check();
    }
}
