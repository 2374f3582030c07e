// A player's pose: which node it possesses, where that is, and its camera's view.
import type { IRecord, ISection } from "../common/records.js";
import { readBodyState } from "../motion/bodyState.js";
import { vectorBitsOf } from "../motion/givenVectors.js";
import { isOrbitCamera } from "../motion/kinds.js";
import { readTransform, replacedVectorsOf } from "../motion/place.js";
import { readVelocity } from "../motion/velocity.js";
import { readView } from "../motion/view.js";
import type { GameState } from "../state/gameState.js";
import { blankRecord, extraOf, keyOf, Origin, type RecordExtra, sectionOf } from "../state/metadata.js";
import type { PendingRecords } from "../state/pending.js";
import { parentFields } from "../state/places.js";
import type { References } from "../state/references.js";
import { footingFields } from "./footing.js";
import type { Player } from "./player.js";

/** The key of a player's pose section. */
export function poseKey(player: Player): string {
    return keyOf("pose", player.id);
}

/** The pose as it is now. A record that is still pending is kept instead. */
export function capturePose(player: Player, references: References): ISection {
    const { pawn, camera, starts } = player;
    const { world, pending } = references.state;
    // Between maps a pawn's place holds in neither.
    const map = world.isBetweenMaps ? undefined : world.map;
    const records = new Map<string, IRecord>();
    if (pawn) {
        const ref = references.savedRefOf(pawn);
        const { initialParent, initialBone, vectors } = starts.initialParentOf(pawn);
        const replaced = vectors ? vectorBitsOf(pawn, replacedVectorsOf(pawn, vectors)) : 0;
        const body = readBodyState(pawn);
        const extra: RecordExtra = {
            map,
            ...(ref ? { pawn: ref } : { pawnId: pawn.id }),
            ...((pawn.parent !== initialParent || initialBone) && parentFields(pawn, references)),
            ...(body && { body }),
            ...(replaced && { origin: replaced * Origin.replaced }),
            ...(!world.isBetweenMaps && footingFields(player, pawn, references)),
        };
        const place = { transform: readTransform(pawn), velocity: readVelocity(pawn) };
        records.set("pawn", { ...blankRecord("pawn", "players"), ...place, extra });
    }
    if (camera) {
        const extra = {
            map,
            origin: vectorBitsOf(camera, replacedVectorsOf(camera, starts.viewVectors!)) * Origin.replaced,
            ...(isOnPawn(player) && { isOnPawn: true }),
            ...(pawn && camera.isDescendantOf(pawn) && { parent: references.anchorsOf(camera.parent) }),
        };
        records.set("view", { ...blankRecord("view", "players"), value: readView(camera), extra });
    }
    pending.recordsOf(poseKey(player)).forEach((record) => records.set(record.id, record));
    return sectionOf(poseKey(player), { kind: "pose", player: player.id }, [...records.values()]);
}

/** Whether a player's camera circles the very `position` of its pawn, and so follows that. */
export function isOnPawn({ camera, pawn }: Player): boolean {
    return !!camera && isOrbitCamera(camera) && camera.target === pawn?.position;
}

/** Whether a player's pending pose names a spawned pawn that has yet to be built again. */
export function awaitsSpawnedPawn(player: Player, pending: PendingRecords): boolean {
    const record = pending.get(poseKey(player), "pawn");
    return pending.metadataOf((record && extraOf(record).pawn?.section) ?? "")?.isPawn === true;
}

/** The key of the unloaded cell of this map that holds a player's saved pawn. */
export function awaitedCellOf(player: Player, state: GameState): string | undefined {
    const record = state.pending.get(poseKey(player), "pawn");
    const key = record && isHere(record, state) ? extraOf(record).pawn?.section : undefined;
    return key?.startsWith("cell:") && !state.owners.get(key) ? key : undefined;
}

export function isHere(record: IRecord, { world }: GameState): boolean {
    return extraOf(record).map === world.map;
}
