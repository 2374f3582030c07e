// Gives a player the pawn, place, platform and view of its pending pose.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import { isPlainObject } from "../common/fields.js";
import type { IRecord } from "../common/records.js";
import { writePlaceAboard } from "../motion/boarding.js";
import { VectorBit } from "../motion/givenVectors.js";
import { isOrbitCamera, orbitsMesh } from "../motion/kinds.js";
import { readTransform, teleport, vectorsOf, worldPositionOf } from "../motion/place.js";
import { writeView } from "../motion/view.js";
import { applyPlaces, applyVectors, mayGetParent, reportOrphan } from "../state/applyPlaces.js";
import { blankRecord, extraOf, Origin } from "../state/metadata.js";
import type { PendingRecords } from "../state/pending.js";
import { positionOf, reparent } from "../state/places.js";
import type { References } from "../state/references.js";
import { noteFooting, platformCellOf } from "./footing.js";
import type { Player } from "./player.js";
import { awaitedCellOf, isHere, isOnPawn, poseKey } from "./poses.js";

const PositionBits = VectorBit.replaced | VectorBit.given | VectorBit.written;

/** Whether some of a player's pose has yet to be applied. */
export function hasPendingPose(pending: PendingRecords, player: Player): boolean {
    return pending.recordsOf(poseKey(player)).length > 0;
}

/** Whether the pending records say anything of a player. */
export function isKnownTo(pending: PendingRecords, player: Player): boolean {
    return (pending.metadataOf(poseKey(player)) ?? pending.metadataOf(player.owner.key)) !== undefined;
}

/** The keys of the sections that hold a player's saved pawn, or what that pawn was attached to, until it has them. */
export function sectionsAwaitedBy(player: Player, pending: PendingRecords): string[] {
    const record = pending.get(poseKey(player), "pawn");
    const { pawn, parent = [] } = record ? extraOf(record) : {};
    const anchors = [{ ref: pawn, section: undefined }, ...parent, ...(player.starts.pendingParent?.anchors ?? [])];
    return anchors.flatMap(({ ref, section }) => ref?.section ?? section ?? []);
}

/** Leaves a player with the pawn that it has, since its saved one will not come. Its saved place stays pending. */
export function stopAwaitingPawn(player: Player, pending: PendingRecords): void {
    const key = poseKey(player);
    const record = pending.get(key, "pawn")!;
    const extra = { ...record.extra, pawn: undefined, pawnId: player.pawn?.id };
    pending.putRecord(key, pending.metadataOf(key)!, { ...record, extra });
}

/** Gives a player the pawn that its pending pose names, if that is there. */
export function possessSaved(player: Player, references: References): void {
    const { pending, world } = references.state;
    const record = pending.get(poseKey(player), "pawn");
    if (!record) {
        return;
    }
    const { pawn: ref, isValueOnly, pawnId = isValueOnly && player.starts.start?.pawn.id } = extraOf(record);
    const known = player.starts.pawns.filter((pawn) => pawn.getScene() === world.scene);
    const unsaved = known.filter((pawn) => !references.savedRefOf(pawn));
    const candidates = ref
        ? [references.nodeOf(ref)]
        : [...[player.pawn, ...known].filter((pawn) => pawn?.id === pawnId), ...unsaved.reverse()];
    // An unsaved pawn that the game has replaced since stays the pawn.
    const isReplaced = !ref && !candidates.some((pawn) => pawn?.id === pawnId) && unsaved.includes(player.pawn!);
    const pawn = isReplaced ? null : candidates.find((each) => each?.getScene() === world.scene);
    player.possess(pawn ?? player.pawn);
}

/** Applies what is pending of a player's pose, as far as its pawn and camera are there. */
export function placeSaved(player: Player, references: References, hasOwnPlace?: (node: Node) => boolean): void {
    const { pawn, camera, starts } = player;
    const { state } = references;
    const key = poseKey(player);
    if (awaitedCellOf(player, state)) {
        return;
    }
    const place = pawn && state.pending.take(key, "pawn");
    if (place?.transform && isHere(place, state)) {
        const placement = { node: pawn!, record: place, ...starts.initialParentOf(pawn) };
        const anchors =
            applyPlaces([placement], references, hasOwnPlace).length > 0 ? extraOf(place).parent : undefined;
        starts.pendingParent =
            anchors && mayGetParent(pawn!, anchors, references) ? { pawn: pawn!, anchors } : undefined;
        if (anchors && !starts.pendingParent) {
            reportOrphan(pawn!.id, anchors, references.report);
        }
        noteFooting(player, place);
    } else if (place && (extraOf(place).isValueOnly || extraOf(place).initial) && isHere(place, state)) {
        // An imported pose has only a position, and one that a migration has reset has none.
        const position = positionOf(place);
        placeAtStart(player, references);
        if (position) {
            teleport(pawn!, position);
        }
    } else {
        attachToPendingParent(player, references);
    }
    const wasWaiting = starts.pendingPlatform !== undefined;
    boardPlatform(player, references);
    // A view that follows the pawn is set after it.
    const view = camera && !state.pending.get(key, "pawn") && state.pending.take(key, "view");
    if (view && !camera.parent) {
        // It hung on a pawn that has been built anew.
        camera.parent = references.follow(extraOf(view).parent ?? [], camera.getScene());
    }
    if (camera && (view || place || (wasWaiting && !starts.pendingPlatform))) {
        void (view && isHere(view, state) ? restoreView(player, view, references) : writeView(camera, undefined));
    }
}

/** Puts a player back at its start, at rest. */
export function placeAtStart(player: Player, references: References): void {
    const { camera, starts } = player;
    noteFooting(player);
    const { start } = starts;
    const view = camera !== start?.pawn ? camera : null;
    if (view) {
        restoreView(player, { ...blankRecord("view", "players"), value: starts.view }, references);
    }
    if (start) {
        const record = { ...blankRecord("pawn", "players"), transform: start.transform };
        const { pawn: node, parent: initialParent, bone: initialBone, vectors } = start;
        applyPlaces([{ node, record, initialParent, initialBone, vectors }], references);
        if (view) {
            writeView(view, undefined);
        }
    }
}

/** A camera that is in its place already keeps its vector. One that follows its pawn goes on doing so, unless the save differs. */
function restoreView(player: Player, record: IRecord, { report }: References): void {
    const { camera, pawn, starts } = player;
    const view = isPlainObject(record.value) ? record.value : undefined;
    const follows = extraOf(record).isOnPawn || (extraOf(record).origin === undefined && isOnPawn(player));
    if (follows && pawn?.position && isOrbitCamera(camera!) && !orbitsMesh(camera)) {
        camera.setTarget(pawn.position, false, true, true);
        return writeView(camera, { ...view, target: undefined });
    }
    const place = view?.transform ?? view?.target;
    const now = readTransform(camera!);
    if (Array.isArray(place) && now.some((each, axis) => axis < 3 && each !== place[axis])) {
        // Inputs and headsets keep the camera's rotation, so that stays the object that it is.
        const origin = extraOf(record).origin && extraOf(record).origin! & (PositionBits * Origin.replaced);
        const vectors = { ...vectorsOf(camera!), builtPosition: starts.viewVectors!.builtPosition };
        // Its present target may be the position of a node, which has its own saved place.
        void (
            isOrbitCamera(camera!) &&
            !orbitsMesh(camera) &&
            camera.setTarget(camera.target.clone(), false, true, true)
        );
        applyVectors(
            camera!,
            vectors,
            { ...record, transform: [...place.slice(0, 3), ...now.slice(3)], extra: { origin } },
            report,
        );
    }
    writeView(camera!, view);
}

function attachToPendingParent({ starts }: Player, references: References): void {
    const { pawn, anchors } = starts.pendingParent ?? {};
    if (pawn && anchors && !references.leadsToExpected(anchors)) {
        starts.pendingParent = undefined;
        const parent = references.follow(anchors, pawn.getScene());
        if (parent && !pawn.parent && !pawn.isDisposed()) {
            reparent(pawn, parent, anchors[0].bone);
        }
        if (!pawn.parent && !pawn.isDisposed()) {
            reportOrphan(pawn.id, anchors, references.report);
        }
    }
}

/** Puts a pawn on its saved platform, unless that is in a cell that has yet to load. */
function boardPlatform(player: Player, references: References): void {
    const { pawn, starts } = player;
    const aboard = starts.pendingPlatform;
    if (pawn && aboard && !platformCellOf(player, references.state)) {
        starts.pendingPlatform = undefined;
        const platform = references.follow(aboard.anchors, pawn.getScene());
        const saved = worldPositionOf(pawn, new Vector3());
        if (platform && writePlaceAboard(pawn, platform, aboard.place)) {
            player.setSavedPlatform(platform, !saved.equals(worldPositionOf(pawn, new Vector3())));
        }
    }
}
