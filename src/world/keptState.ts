import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { ISection } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { compacted, partsIn } from "../format/chunks.js";
import { runNow } from "../format/steps.js";
import { parentOf, treeOf } from "../motion/bones.js";
import { worldPositionOf } from "../motion/place.js";
import type { Player } from "../players/player.js";
import type { Players } from "../players/players.js";
import { awaitsSpawnedPawn, capturePose, poseKey } from "../players/poses.js";
import type { Capture } from "../state/capture.js";
import { captureSection } from "../state/captureSections.js";
import { entries } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import { metadataOf, sectionOf } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import { has, type Parts, selectParts } from "../state/parts.js";
import { reparent, withoutPlace } from "../state/places.js";
import { straysOf } from "./cell.js";
import type { Cells } from "./cells.js";
import { type ISpawnHome, locateSpawn } from "./locateSpawn.js";
import type { ISpawn, Spawns } from "./spawns.js";

/** Captures the whole game for a save, and keeps the state of whatever leaves the scene as pending records. */
export class KeptState {
    /** `captureOwners`, which comes with the code that stores saves. */
    public captureAll: ((capture: Capture, live: ISection[], add: (owner: Owner) => void) => void) | undefined;

    public constructor(
        private readonly _state: GameState,
        private readonly _players: Players,
        private readonly _cells: Cells,
        private readonly _spawns: Spawns,
    ) {}

    /** The game as it is now: live objects and pending records alike. */
    public capture(capture: Capture, parts: Parts): readonly ISection[] {
        const { owners, pending } = this._state;
        const { references } = capture;
        const live: ISection[] = [];
        this._state.direct?.flush(references.report);
        const add = (owner: Owner): void => {
            owner.duplicates.forEach((entry) => owner.nameDuplicate(entry, references.report));
            const section = this._sectionOf(owner, capture, parts);
            void (isWorthKeeping(section) && live.push(section));
        };
        const { captureAll } = this;
        if (captureAll && !parts) {
            captureAll(capture, live, add);
        } else {
            [...owners.table.owners.slots.keys()].forEach(add);
        }
        const present = [...this._players].filter(({ id }) => has(parts, "players", id));
        const poses = new Map(present.map((player) => [poseKey(player), capturePose(player, references)]));
        const kept = pending.sections().filter(({ key }) => !owners.get(key) && !poses.has(key));
        // A player who has come back has its own spawned pawn in place of a new one, once the code that restores is there.
        const standIns = present
            .filter((player) => awaitsSpawnedPawn(player, pending))
            .map(({ pawn }) => pawn && this._spawns.holding(pawn)?.owner.key);
        const own = standIns.length > 0 ? live.filter(({ key }) => !standIns.includes(key)) : live;
        return selectParts(own.concat([...poses.values()], kept), parts);
    }

    /** Keeps spawns and disposes of them. */
    public unloadSpawns(spawns: readonly ISpawn[]): void {
        if (spawns.length > 0) {
            const capture = this._state.beginCapture("lenient");
            spawns.forEach(({ owner }) => this.keep(owner, capture));
            this._state.owners.unloader.close(this._spawns.remove(spawns));
        }
    }

    /** Keeps a player who leaves, with its pose and the spawns that it carries. A pawn that others possess stays. */
    public unloadPlayer(player: Player): void {
        const { owners, pending, world } = this._state;
        const capture = this._state.beginCapture("lenient");
        const { id, starts } = player;
        const pawn = player.pawn && !this._players.isPossessedByOthers(player.pawn, id) ? player.pawn : null;
        this.keep(player.owner, capture);
        pending.put(capturePose(player, capture.references));
        // The body that it joined with goes too, also while it drives something else.
        const bodies = starts.pawns
            .filter((each) => !this._players.isPossessedByOthers(each, id))
            .flatMap((each) => this._spawns.holding(each) ?? [])
            .filter(({ owner, root }) => owner.metadata.isFromJoin && root !== pawn && starts.pawns.includes(root));
        const carried = new Set(pawn && treeOf(pawn).flatMap((node) => this._spawns.holding(node) ?? []));
        const going = [...carried].filter(({ root }) => capture.references.playerOf(root) === id);
        if (pawn) {
            this._putDownPlaced(pawn, capture);
        }
        bodies.forEach(({ owner }) => this.keep(owner, capture, { pawnOf: id }));
        this.unloadSpawns([...new Set([...bodies, ...going])]);
        owners.forget(player.owner);
        if (pawn && !pawn.isDisposed()) {
            owners.removals.noteLeftBehind(id, pawn, (entry) =>
                world.isBetweenMaps && entry.node === pawn
                    ? withoutPlace(capture.record(entry))
                    : capture.record(entry),
            );
        }
    }

    /** A pawn may be disposed once its player has left, so what it has picked up waits for the player where it is. */
    private _putDownPlaced(pawn: Pawn, { references }: Capture): void {
        const isSpawned = this._spawns.holding(pawn) !== undefined;
        const isOwn = (node: Node): boolean => {
            const kind = entries.get(node)?.owner?.metadata.kind;
            const isPlaced = kind === "map" || kind === "cell" || (kind === "game" && isSpawned);
            return !isPlaced || entries.get(node)!.initialParent === parentOf(node);
        };
        const placed = treeOf(pawn).filter(
            (node) => node !== pawn && !isOwn(node) && isEachUpTo(pawn, parentOf(node), isOwn),
        );
        for (const entry of placed.map((node) => entries.get(node)!)) {
            entry.pendingParent = references.anchorsOfParent(entry.node!);
            this._state.relinker.noteWaiting(entry);
            reparent(entry.node!, null);
        }
    }

    /** Makes the present state of an owner its pending records. */
    public keep(owner: Owner, capture: Capture, home?: ISpawnHome): void {
        const { pending, world } = this._state;
        this._spawns.args.keep(owner);
        let section = this._sectionOf(owner, capture, null, home);
        if (capture.values.isStale) {
            // An object turned out to be shared after a value with it was read.
            capture = capture.again();
            section = this._sectionOf(owner, capture, null, home);
        }
        runNow(capture.check());
        const { kind, isPawn, root } = metadataOf(section);
        if (isPawn && world.isBetweenMaps && this._state.world.pawns === capture.references.pawns) {
            // Its player leaves while a map is built, so its place holds in neither map.
            const records = section.records.map((record) => (record.id === root ? withoutPlace(record) : record));
            section = sectionOf(section.key, metadataOf(section), records);
        }
        // The section holds the owner's pending records too.
        pending.delete(owner.key);
        if (isWorthKeeping(section)) {
            pending.put(kind === "map" || kind === "cell" ? compacted(section) : section);
        }
    }

    private _sectionOf(owner: Owner, capture: Capture, parts: Parts, home?: ISpawnHome): ISection {
        const { pending, direct } = this._state;
        direct?.flush(capture.references.report);
        const spawn = this._spawns.get(owner.key);
        const cell = owner.metadata.kind === "cell" ? this._cells.get(owner.metadata.cell!) : undefined;
        const strays = cell && straysOf(cell, owner).map((node) => worldPositionOf(node, new Vector3()).asArray());
        const metadata = spawn
            ? locateSpawn(this._spawns, this._cells, spawn, capture.references, home)
            : owner.metadata;
        const namesakes =
            owner.namesakes?.store(pending.metadataOf(owner.key)?.namesakes) ??
            (spawn ? undefined : pending.metadataOf(owner.key)?.namesakes);
        const isUsual = !strays?.length && !namesakes?.length;
        return captureSection(
            capture,
            owner,
            isUsual
                ? metadata
                : { ...metadata, ...(strays?.length && { strays }), ...(namesakes?.length && { namesakes }) },
            parts,
        );
    }
}

/** Whether `node` and its ancestors below `top` all pass. One that is not under `top` does. */
export function isEachUpTo(top: Node, node: Nullable<Node>, passes: (node: Node) => boolean): boolean {
    const path: Node[] = [];
    for (let each = node; each !== top; each = parentOf(each)) {
        if (!each) {
            return true;
        }
        path.push(each);
    }
    return path.every(passes);
}

/** A cell with no records is built as new anyway, so an untouched one costs nothing. */
function isWorthKeeping(section: ISection): boolean {
    return metadataOf(section).kind !== "cell" || partsIn(section).length > 0;
}
