// Keeps the state of a map that is left as pending records.
import type { Node } from "@babylonjs/core/node.js";
import type { Report } from "../common/issues.js";
import { parentOf } from "../motion/bones.js";
import { capturePose } from "../players/poses.js";
import type { Capture } from "../state/capture.js";
import { describeOwner, listNames } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import { isEachUpTo } from "./keptState.js";
import { locateSpawn } from "./locateSpawn.js";
import type { WorldParts } from "./worldParts.js";

/** Keeps the state of the map, its cells and its spawns, but for the spawns on pawns that `comeAlong`. */
export function keepMap(
    parts: WorldParts,
    comesAlong: (pawn: Node) => boolean,
    keepsPoses: boolean,
    reportCarried?: Report,
): void {
    const { owners, pending, world } = parts.state;
    const capture = parts.state.beginCapture("lenient");
    const { references } = capture;
    for (const owner of owners.all()) {
        const spawn = parts.spawns.get(owner.key);
        const pawn = spawn && world.pawnOf(references.playerOf(spawn.root) ?? "");
        if (pawn && !isEachUpTo(pawn, parentOf(spawn.root), comesAlong) && comesAlong(pawn)) {
            // It is inside a placed object that a player carries, and stays behind with that.
            parts.keptState.keep(owner, capture, {});
        } else if (pawn && comesAlong(pawn)) {
            // It may still change on the way.
            locateSpawn(parts.spawns, parts.cells, spawn, references);
        } else if (owner.metadata.kind !== "game" && owner.metadata.kind !== "player") {
            parts.keptState.keep(owner, capture);
        }
        if (reportCarried && !spawn && owner.metadata.map !== undefined) {
            reportLeftBehind(owner, capture, reportCarried);
        }
    }
    for (const player of keepsPoses ? parts.players : []) {
        pending.put(capturePose(player, references));
    }
}

/** Keeps the spawns that came along but cannot stay as they are, since their pawn or their scene is another. */
export function keepDisplacedSpawns(parts: WorldParts, pawnsBefore: ReadonlyMap<Node, string>): void {
    const { pending, world } = parts.state;
    const capture = parts.state.beginCapture("lenient", undefined, pawnsBefore);
    for (const { owner, root } of parts.spawns.all()) {
        const id = capture.references.playerOf(root);
        const pawn = id === undefined ? undefined : world.pawnOf(id);
        const stays = pawn && pawnsBefore.get(pawn) === id && root.getScene() === world.scene;
        if (id !== undefined && !stays && !pending.metadataOf(owner.key)) {
            parts.keptState.keep(owner, capture);
        }
    }
}

/** Only its own map can build a placed object, so one that a player has picked up stays behind. */
function reportLeftBehind(owner: Owner, { references }: Capture, report: Report): void {
    const ids = [...owner.entries.values()]
        .filter(({ node, initialParent, isDestroyed }) => node && !isDestroyed && parentOf(node) !== initialParent)
        .filter(({ node }) => references.playerOf(parentOf(node!)) !== undefined)
        .map(({ id }) => id);
    if (ids.length > 0) {
        const cause = `${listNames(ids)} of ${describeOwner(owner.metadata)} cannot be carried out of its map`;
        report({
            code: "leftBehind",
            message: `${cause}, and is in hand again on return. Spawn what must go along.`,
        });
    }
}
