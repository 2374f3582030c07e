import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { worldPositionOf } from "../motion/place.js";
import type { OwnerMetadata } from "../state/metadata.js";
import type { References } from "../state/references.js";
import { contains } from "./cell.js";
import type { Cells } from "./cells.js";
import type { ISpawn, Spawns } from "./spawns.js";

/** Where a spawn is kept, whatever its parents say: as a player's pawn, or else in the map, perhaps in a cell. */
export interface ISpawnHome {
    readonly pawnOf?: string;
    readonly cell?: string;
}

/** Brings a spawn's metadata up to date: its player, or else its map and cell. `home` overrides where it is. */
export function locateSpawn(
    spawns: Spawns,
    cells: Cells,
    spawn: ISpawn,
    references: References,
    home?: ISpawnHome,
): OwnerMetadata {
    const { owner, root, rootEntry } = spawn;
    const { pending, world } = references.state;
    if (pending.get(owner.key, rootEntry.id)) {
        return pending.metadataOf(owner.key)!;
    }
    const player = home ? home.pawnOf : references.playerOf(root);
    const cellId = home?.cell;
    const isPawn = player === undefined ? undefined : home !== undefined || references.pawns.has(root);
    const map = player === undefined ? world.map : undefined;
    const cell =
        player === undefined && cellId === undefined && !cells.isEmpty
            ? cells.loadedAt(worldPositionOf(spawns.carrierOf(spawn), new Vector3()))?.id
            : cellId;
    const was = owner.metadata;
    const isAnchored =
        cellId !== undefined && !contains(cells.get(cellId), worldPositionOf(root, new Vector3())) ? true : undefined;
    if (
        was.player !== player ||
        was.isPawn !== isPawn ||
        was.map !== map ||
        was.cell !== cell ||
        was.isAnchored !== isAnchored
    ) {
        const fields = Object.entries({ ...was, player, isPawn, map, cell, isAnchored });
        owner.metadata = Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as OwnerMetadata;
    }
    return owner.metadata;
}
