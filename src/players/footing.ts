// What a pawn stands on, as part of its player's pose.
import type { Node } from "@babylonjs/core/node.js";
import type { IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { isAnimated, readPlaceAboard } from "../motion/footing.js";
import type { GameState } from "../state/gameState.js";
import { extraOf, keyOf, type RecordExtra } from "../state/metadata.js";
import type { References } from "../state/references.js";
import type { Player } from "./player.js";

/** The fields of a pawn's record that say what is below it. */
export function footingFields(player: Player, pawn: Pawn, references: References): RecordExtra {
    const { ground, platform } = player.readFooting();
    const aboard = player.starts.pendingPlatform ?? (platform && aboardOf(pawn, platform, references));
    return { ...(ground !== undefined && { ground }), ...(aboard && { aboard }) };
}

/** Only ground that is saved or that the game drives counts: a loose crate may be anywhere by the time of a load. */
function aboardOf(pawn: Pawn, platform: Node, references: References): RecordExtra["aboard"] {
    const anchors = references.anchorsOf(platform);
    const isPlatform = (anchors[0].ref || isAnimated(platform)) && references.playerOf(platform) === undefined;
    // Among namesakes, the anchors may lead to another.
    return isPlatform && references.follow(anchors, pawn.getScene()) === platform
        ? { anchors, place: readPlaceAboard(pawn, platform) }
        : undefined;
}

/** Notes what a pawn that has just taken its saved place stood on. With no record, forgets that. */
export function noteFooting(player: Player, record?: IRecord): void {
    // A migration may have moved it since.
    const { ground, aboard }: RecordExtra = record && !extraOf(record).isMoved ? extraOf(record) : {};
    player.setSavedGround(ground);
    player.starts.pendingPlatform = aboard;
}

/** The key of the unloaded cell of this map that holds the platform that a pawn waits for. */
export function platformCellOf({ starts }: Player, { owners, pending, world }: GameState): string | undefined {
    const anchor = starts.pendingPlatform?.anchors[0];
    const section = anchor?.ref?.section ?? anchor?.section;
    if (section === undefined || owners.get(section)) {
        return undefined;
    }
    const { kind, cell, map } = pending.metadataOf(section) ?? {};
    const key = kind === "spawn" && cell !== undefined ? keyOf("cell", cell, map) : section;
    return key.startsWith(keyOf("cell", "", world.map)) && !owners.get(key) ? key : undefined;
}
