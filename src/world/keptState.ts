import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { IRecord, ISection } from "../common/records.js";
import { worldPositionOf } from "../motion/place.js";
import type { Player } from "../players/player.js";
import { capturePose, poseKey } from "../players/poses.js";
import { Capture } from "../snapshot/capture.js";
import { entries } from "../snapshot/entry.js";
import { has, type Parts, selectParts } from "../snapshot/parts.js";
import { contentOwners, type Owner } from "../snapshot/owner.js";
import type { Adoption } from "./adoption.js";
import type { Cell } from "./cell.js";
import type { Cells } from "./cells.js";
import type { KeptSpawns } from "./keptSpawns.js";
import type { Ownership } from "./ownership.js";
import type { ISpawn, Spawns } from "./spawns.js";
import type { Stage } from "./stage.js";

/** Captures the whole game, and puts the state of whatever leaves the scene in the ledger. */
export class KeptState {
    public constructor(
        private readonly _stage: Stage,
        private readonly _ownership: Ownership,
        private readonly _adoption: Adoption,
        private readonly _cells: Cells,
        private readonly _spawns: Spawns,
        private readonly _keptSpawns: KeptSpawns,
    ) {}

    /** The game as it is now: live objects and standing records alike. */
    public capture(capture: Capture, parts: Parts): ISection[] {
        const { owners, ledger, players } = this._stage;
        const { references } = capture;
        this._ownership.sort();
        const live = new Map<string, ISection>();
        for (const owner of owners.values()) {
            owner.duplicates.forEach((entry) => entry.isDoubtful || references.report(owner.duplicateIssue(entry)));
            live.set(owner.key, this._sectionOf(owner, capture, parts));
        }
        // A node that a cell still loading may claim is saved as the game's, in case it is.
        const taken = new Map<Owner, Set<string>>();
        for (const [entry, owner] of this._ownership.undecided()) {
            const records = live.get(owner.key)?.records as IRecord[] | undefined;
            const ids = taken.get(owner) ?? new Set(records?.map(({ id }) => id));
            const part = references.partOf(entry);
            if (has(parts, part) && !ids.has(entry.id)) {
                records?.push(capture.record(entry, part, true));
            }
            taken.set(owner, ids.add(entry.id));
        }
        for (const player of has(parts, "players") ? players : []) {
            live.set(poseKey(player), capturePose(player, references));
        }
        const standing = ledger.toSections().filter(({ key }) => !live.has(key) && !owners.has(key));
        return [...selectParts([...live.values(), ...standing], parts)];
    }

    /** Puts an owner's state in the ledger. */
    public keep(owner: Owner, capture = this._lenient(), cell?: string): void {
        this._stage.ledger.put(this._sectionOf(owner, capture, null, cell));
    }

    /** Keeps spawns and disposes of them. */
    public putAwaySpawns(spawns: readonly ISpawn[], cell?: string): void {
        const capture = this._lenient();
        spawns.forEach(({ owner }) => this.keep(owner, capture, cell));
        spawns.forEach((spawn) => this._spawns.close(spawn));
    }

    /** Keeps a cell with the spawns that are inside it and in no other, and disposes of them. */
    public putAwayCell(cell: Cell, owner: Owner): void {
        this._ownership.sort();
        const references = this._stage.references();
        const inside = [...this._spawns.live.values()].filter((spawn) => {
            const root = this._spawns.carrierOf(spawn);
            if (references.playerOf(root) !== undefined) {
                return false;
            }
            const position = worldPositionOf(root, new Vector3());
            const isAttached = root.parent !== null && contentOwners.get(root.parent) === owner;
            return isAttached || (cell.contains(position) && !this._cells.loadedAt(position));
        });
        this.keep(owner);
        this.putAwaySpawns(inside, cell.id);
        this._adoption.close(owner);
    }

    /** Keeps a player who leaves, with its pose and the spawns that it carries. */
    public putAwayPlayer(player: Player): void {
        this._ownership.sort();
        const references = this._stage.references();
        this.keep(player.owner);
        this._stage.ledger.put(capturePose(player, references));
        this.putAwaySpawns(
            [...this._spawns.live.values()].filter(({ root }) => references.playerOf(root) === player.id),
        );
        this._adoption.forget(player.owner);
        // Games dispose of a pawn when its player leaves. That is no death, so its records wait for the player too.
        const capture = new Capture(references, "lenient");
        for (const node of player.pawn ? [player.pawn, ...player.pawn.getDescendants()] : []) {
            const entry = entries.get(node);
            if (entry?.owner === this._stage.game) {
                entry.parting = {
                    player: player.id,
                    record: { ...capture.record(entry, references.partOf(entry)), isPatient: true },
                };
            }
        }
    }

    private _sectionOf(owner: Owner, capture: Capture, parts: Parts, cellId?: string): ISection {
        const spawn = this._spawns.live.get(owner.key);
        if (spawn) {
            this._keptSpawns.locate(spawn, capture.references, cellId);
        } else if (owner.facts.kind === "cell") {
            const strays = this._cells.all.get(owner.facts.cell!)?.straysOf(owner) ?? [];
            owner.facts = {
                ...owner.facts,
                strays: strays.map((node) => worldPositionOf(node, new Vector3()).asArray()),
            };
        }
        return capture.section(owner, parts);
    }

    private _lenient(): Capture {
        return new Capture(this._stage.references(), "lenient");
    }
}
