// Holds pawns for the cells that have not loaded.
import type { Nullable } from "@babylonjs/core/types.js";
import type { IGroundTestQuery } from "../hold/groundTests.js";
import { noteFooting, platformCellOf } from "../players/footing.js";
import { Player } from "../players/player.js";
import { awaitedCellOf } from "../players/poses.js";
import type { IHoldPolicy } from "./readiness.js";
import type { WorldParts } from "./worldParts.js";

/** Holds the players who have come into a cell that has not loaded. */
export function holdInUnloadedCells(world: WorldParts, { when, remotePlayers }: IHoldPolicy): void {
    const { players, cells, maps, readiness } = world;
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
export function testCellAt(world: WorldParts, { position, holds }: IGroundTestQuery): Nullable<string> {
    const { state, cells } = world;
    const platformCell = holds instanceof Player ? platformCellOf(holds, state) : undefined;
    const cell = (platformCell && cells.getByKey(platformCell)) || cells.unloadedAt(position);
    if (cell) {
        world.later?.cellLoader.retrySoon(cell.id);
    }
    return cell ? `the cell "${cell.id}" has not loaded` : null;
}

/** The first ground test: what is missing of the cells around a pawn. */
export function testCellsAround(world: WorldParts, query: IGroundTestQuery): Nullable<string> {
    const { pawn, position, holds } = query;
    const { state, cells } = world;
    if (cells.isEmpty) {
        return null;
    }
    if (!(holds instanceof Player)) {
        world.later?.streaming.addPawn(pawn);
    } else if (awaitedCellOf(holds, state)) {
        return "the cell with its saved pawn has not loaded";
    }
    const missing = cells.awaitedAt(position).filter(({ id }) => !cells.ownerOf(id));
    missing.forEach(({ id }) => world.later?.cellLoader.retrySoon(id));
    return missing.length > 0 ? `the cell "${missing[0].id}" has not loaded` : testCellAt(world, query);
}
