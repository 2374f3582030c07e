import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { IGroundTestQuery } from "../hold/groundTests.js";
import { Player } from "../players/player.js";
import { awaitedCellOf, poseKey, stopAwaitingPawn } from "../players/poses.js";
import type { WorldCore } from "./worldCore.js";

/** What the world does for players: as they come, as they get pawns, and while they are held. */
export class Attendance {
    public constructor(private readonly _world: WorldCore) {}

    public onAdded(player: Player): void {
        const { owner } = player;
        this._world.stage.owners.set(owner.key, owner);
        this._world.onJoined([...owner.entries.values()]);
        this.onPoseChanged(player);
    }

    public onPoseChanged(player: Player): void {
        const { stage, streaming, moorings, restorer, ownership, gate } = this._world;
        streaming.invalidate();
        if (restorer.isPossessing) {
            return;
        }
        if (!stage.isBetweenMaps) {
            ownership.sort();
            // Its pose, or spawns that it carries, may have been waiting for this.
            const standing = [...stage.ledger.sections.values()];
            if (standing.some(({ facts }) => facts.player === player.id && facts.kind !== "player")) {
                this._world.restore({ entries: [], built: player.pawn ? [poseKey(player)] : [] });
            }
        }
        moorings.review();
        gate.admit(player);
        gate.check();
    }

    public onHoldsChanged(): void {
        const { streaming, gate } = this._world;
        streaming.invalidate();
        streaming.updateSoon();
        gate.check();
    }

    /** A player who has waited in vain for its saved pawn plays on from where it is, and saves say so. */
    public onTimedOut(player: Player): void {
        const { stage } = this._world;
        if (awaitedCellOf(player, stage)) {
            stage.ledger.sections.delete(poseKey(player));
        }
    }

    /** Once a map has started, a saved pawn in a cell that it does not have will never come. */
    public giveUpLostPawns(report: Report): void {
        const { stage, cells } = this._world;
        for (const player of [...stage.players]) {
            const key = awaitedCellOf(player, stage);
            if (key && ![...cells.all.values()].some((cell) => cell.key === key)) {
                const message = `The cell with the saved pawn of player "${player.id}" is no longer in the game.`;
                report({ code: "missingObject", message });
                stopAwaitingPawn(player, stage);
                this.onPoseChanged(player);
            }
        }
    }

    /** The first ground test: what is missing of the cells around a pawn. */
    public testCells({ pawn, position, holds }: IGroundTestQuery): Nullable<string> {
        const { stage, cells, streaming } = this._world;
        if (cells.all.size === 0) {
            return null;
        }
        if (!(holds instanceof Player)) {
            streaming.addGuest(pawn);
        } else if (awaitedCellOf(holds, stage)) {
            return "the cell with its saved pawn has not loaded";
        }
        const missing = streaming.cellsAround(position).filter(({ owner }) => !owner);
        missing.forEach((cell) => cells.hurry(cell));
        return missing.length > 0 ? `the cell "${missing[0].id}" has not loaded` : null;
    }
}
