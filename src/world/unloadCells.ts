import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { nodesJoinedTo } from "../motion/joinedNodes.js";
import { worldPositionOf } from "../motion/place.js";
import { contentOwners, type Owner } from "../state/owner.js";
import { around } from "./boxes.js";
import type { ILoadedCell } from "./cells.js";
import type { ISpawn } from "./spawns.js";
import type { WorldParts } from "./worldParts.js";

/** Keeps cells with the spawns that are inside them and in no other, and disposes of them. */
export function unloadCells(parts: WorldParts, cells: readonly ILoadedCell[]): void {
    const capture = parts.state.beginCapture("lenient");
    const going = new Map<Owner | string | undefined, string>();
    cells.forEach(({ cell, owner }) => going.set(owner, cell.id).set(cell.id, cell.id));
    const cellOf = (spawn: ISpawn | undefined): string | undefined => {
        const root = spawn && parts.spawns.carrierOf(spawn);
        if (!root || capture.references.playerOf(root) !== undefined) {
            return undefined;
        }
        const here = parts.cells.touching(around(worldPositionOf(root, new Vector3()), 0));
        return (
            going.get(contentOwners.get(root.parent!)) ??
            (here.some(({ id }) => parts.cells.ownerOf(id)) ? undefined : here.find(({ id }) => going.has(id))?.id)
        );
    };
    const inside = parts.spawns.all().filter((spawn) => {
        // Joined bodies go with one cell or not at all. Those that stay are paused.
        const joined = nodesJoinedTo(parts.spawns.carrierOf(spawn));
        const anchor = joined.map((node) => going.get(contentOwners.get(node))).find(Boolean);
        const own = cellOf(spawn);
        const isWhole = joined.every((node) => cellOf(parts.spawns.holding(node)) === own);
        const cellId =
            anchor !== undefined && capture.references.playerOf(spawn.root) === undefined
                ? anchor
                : isWhole
                  ? own
                  : undefined;
        if (cellId !== undefined) {
            parts.keptState.keep(spawn.owner, capture, { cell: cellId });
        }
        return cellId !== undefined;
    });
    cells.forEach(({ owner }) => parts.keptState.keep(owner, capture));
    const owners = [...parts.spawns.remove(inside), ...cells.map(({ owner }) => owner)];
    parts.state.owners.unloader.close(owners, parts.cells.unloadCallbacks(cells));
}
