import type { Node } from "@babylonjs/core/node.js";
import type { Report } from "../common/issues.js";
import type { Player } from "../players/player.js";
import { awaitedCellOf, poseKey } from "../players/poses.js";
import { hasPendingPose, stopAwaitingPawn } from "../players/restorePoses.js";
import { waitingFor } from "../state/waitingIndex.js";
import type { LaterParts } from "./laterParts.js";
import type { WorldParts } from "./worldParts.js";

/** Keeps the world in step with its players: as they come, as they get pawns, and as a map is built around them. */
export class PlayerSync {
    /** Who had which pawn when the map's build began, since its builder may give the players others. */
    private _pawnsBeforeBuild: Map<Node, string> | undefined;
    private _hasArrived = false;

    public constructor(
        private readonly _world: WorldParts,
        private readonly _later: LaterParts,
    ) {}

    /** A player has its spawned pawn at once, also between maps. Its place waits for the map. */
    public onAdded(player: Player): void {
        const { state, spawns } = this._world;
        const given = player.pawn && spawns.holding(player.pawn);
        if (player.isPresent) {
            this._sync(player);
        }
        const saved = player.pawn && spawns.holding(player.pawn);
        if (given && saved?.owner.metadata.isPawn && saved !== given && !state.world.pawns.has(given.root)) {
            // The game spawned a pawn for a player who has its own back.
            state.owners.unloader.close(spawns.remove([given]));
        }
    }

    /** The game has been told of a new player, and may have given it a pawn. */
    public onAnnounced(player: Player): void {
        if (player.isPresent && player.pawn) {
            this._pawnsBeforeBuild?.set(player.pawn, player.id);
        }
    }

    public onPoseChanged(player: Player): void {
        this._sync(player, this._world.maps.isBetweenMaps);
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

    /** Gives a player its pending pose and the spawns that it carries, unless those `waitForMap`, and holds it if need be. */
    private _sync(player: Player, waitForMap = false): void {
        const { state, pausedBodies, readiness } = this._world;
        const spawns = waitingFor(state.pending, player.owner.key);
        this._later.streaming.invalidate();
        if (!waitForMap && (spawns.length > 0 || hasPendingPose(state.pending, player))) {
            this._later.restore({ players: [player], spawns, built: [poseKey(player)] });
        }
        pausedBodies.checkPlayer(player);
        readiness.admit(player);
        readiness.check();
    }
}
