// A player's pose: which node it possesses, where that is, and its camera's view.
import type { IRecord, ISection } from "../common/records.js";
import { isPlainObject } from "../common/fields.js";
import { readTransform } from "../motion/place.js";
import { readVelocity } from "../motion/velocity.js";
import { readView, writeView } from "../motion/view.js";
import { blankRecord } from "../snapshot/entry.js";
import { type Extra, extraOf, keyOf } from "../snapshot/facts.js";
import { applyPlaces, parentFacts, reparent } from "../snapshot/places.js";
import type { IDirectory, References } from "../snapshot/references.js";
import type { Player } from "./player.js";
import type { IStart } from "./startingPlaces.js";

/** The key of a player's pose section. */
export function poseKey(player: Player): string {
    return keyOf("pose", player.id);
}

/** The pose as it is now. A record that still stands is kept instead. */
export function capturePose(player: Player, references: References): ISection {
    const { pawn, camera } = player;
    const { map, ledger } = references.directory;
    const records = new Map<string, IRecord>();
    if (pawn) {
        const ref = references.refOf(pawn);
        const isReparented = pawn.parent !== designedParentOf(player);
        const extra: Extra = {
            map,
            ...(ref ? { pawn: ref } : { pawnId: pawn.id }),
            ...(isReparented && parentFacts(pawn, references)),
        };
        const place = { transform: readTransform(pawn), velocity: readVelocity(pawn) };
        records.set("pawn", { ...blankRecord("pawn", "players"), ...place, extra });
    }
    if (camera) {
        const extra = {
            map,
            ...(pawn && camera.isDescendantOf(pawn) && { parent: references.anchorsOf(camera.parent) }),
        };
        records.set("view", { ...blankRecord("view", "players"), value: readView(camera), extra });
    }
    ledger.sections.get(poseKey(player))?.records.forEach((record, id) => records.set(id, record));
    return { key: poseKey(player), owner: { kind: "pose", player: player.id }, records: [...records.values()] };
}

/** The key of the unloaded cell of this map that holds a player's saved pawn. */
export function awaitedCellOf(player: Player, directory: IDirectory): string | undefined {
    const record = directory.ledger.get(poseKey(player), "pawn");
    const key = record && isHere(record, directory) ? extraOf(record).pawn?.section : undefined;
    return key?.startsWith("cell:") && !directory.owners.has(key) ? key : undefined;
}

/** Leaves a player with the pawn that it has, since its saved one will not come. Its saved place still stands. */
export function stopAwaitingPawn(player: Player, { ledger }: IDirectory): void {
    const records = ledger.sections.get(poseKey(player))!.records;
    const record = records.get("pawn")!;
    records.set("pawn", { ...record, extra: { ...record.extra, pawn: undefined, pawnId: player.pawn?.id } });
}

/** Gives a player the pawn that its standing pose names, if that is there. */
export function possessSaved(player: Player, references: References): void {
    const { ledger, scene } = references.directory;
    const record = ledger.get(poseKey(player), "pawn");
    if (!record) {
        return;
    }
    const { pawn: ref, pawnId } = extraOf(record);
    const known = player.starts.firsts.map(({ pawn }) => pawn).filter((pawn) => pawn.getScene() === scene);
    const unsaved = known.filter((pawn) => !references.refOf(pawn));
    const candidates = ref
        ? [references.nodeOf(ref)]
        : [...[player.pawn, ...known].filter((pawn) => pawn?.id === pawnId), ...unsaved.reverse()];
    // An unsaved pawn that the game has replaced since stays the pawn.
    const isReplaced = !ref && !candidates.some((pawn) => pawn?.id === pawnId) && unsaved.includes(player.pawn!);
    const pawn = isReplaced ? null : candidates.find((each) => each?.getScene() === scene);
    player.pawn = pawn ?? player.pawn;
}

/** Applies what stands of a player's pose, as far as its pawn and camera are there. */
export function placeSaved(player: Player, references: References): void {
    const { pawn, camera } = player;
    const { directory } = references;
    if (awaitedCellOf(player, directory)) {
        return;
    }
    const place = pawn && directory.ledger.take(poseKey(player), "pawn");
    if (place?.transform && isHere(place, directory)) {
        const [orphan] = applyPlaces(
            [{ node: pawn!, record: place, designedParent: designedParentOf(player) }],
            references,
        );
        const anchors = orphan && extraOf(place).parent!;
        player.starts.waitingParent =
            anchors && references.leadsToExpected(anchors) ? { pawn: pawn!, anchors } : undefined;
    } else {
        findParent(player, references);
    }
    // A view that follows the pawn is set after it.
    const view =
        camera && !directory.ledger.get(poseKey(player), "pawn") && directory.ledger.take(poseKey(player), "view");
    if (view && !camera.parent) {
        // It hung on a pawn that has been built anew.
        camera.parent = references.follow(extraOf(view).parent ?? [], camera.getScene());
    }
    if (camera && (view || place)) {
        writeView(camera, view && isHere(view, directory) && isPlainObject(view.value) ? view.value : undefined);
    }
}

/** Where a player starts: where the open map put it, or else where it first stood. */
export function startOf({ starts }: Player): IStart | undefined {
    return starts.arrival?.pawn.isDisposed() === false ? starts.arrival : starts.firsts[0];
}

/** Puts a player back at its start, at rest. */
export function placeAtStart(player: Player, references: References): void {
    const start = startOf(player);
    if (player.camera && player.camera !== start?.pawn) {
        writeView(player.camera, player.starts.view);
    }
    if (start) {
        const record = { ...blankRecord("pawn", "players"), transform: start.transform };
        applyPlaces([{ node: start.pawn, record, designedParent: start.parent }], references);
        if (player.camera && player.camera !== start.pawn) {
            writeView(player.camera, undefined);
        }
    }
}

function findParent({ starts }: Player, references: References): void {
    const { pawn, anchors } = starts.waitingParent ?? {};
    if (pawn && anchors && !references.leadsToExpected(anchors)) {
        starts.waitingParent = undefined;
        const parent = references.follow(anchors, pawn.getScene());
        if (parent && !pawn.parent && !pawn.isDisposed()) {
            reparent(pawn, parent);
        }
    }
}

function designedParentOf({ pawn, starts }: Player): IStart["parent"] {
    return starts.firsts.find((first) => first.pawn === pawn)?.parent ?? null;
}

function isHere(record: IRecord, { map }: IDirectory): boolean {
    return extraOf(record).map === map;
}
