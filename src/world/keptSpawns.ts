import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { messageOf } from "../common/issues.js";
import { worldPositionOf, writeTransform } from "../motion/place.js";
import { extraOf, keyOf, type OwnerFacts } from "../snapshot/facts.js";
import { type IStanding, rootOf } from "../snapshot/ledger.js";
import type { Owner } from "../snapshot/owner.js";
import { positionOf } from "../snapshot/places.js";
import type { References } from "../snapshot/references.js";
import { reviveValue } from "../values/freeValues.js";
import type { Restore } from "../snapshot/restore.js";
import { distanceTo } from "./cell.js";
import type { Cells } from "./cells.js";
import type { ISpawn, Spawns } from "./spawns.js";
import type { Stage } from "./stage.js";

/** Where spawned objects belong, and which of those in the ledger should be in the scene. */
export class KeptSpawns {
    public constructor(
        private readonly _stage: Stage,
        private readonly _spawns: Spawns,
        private readonly _cells: Cells,
    ) {}

    /** Brings a spawn's facts up to date: its player, or else its map and cell. */
    public locate(spawn: ISpawn, references: References, cell?: string): void {
        const { owner, root, rootEntry } = spawn;
        if (this._stage.ledger.get(owner.key, rootEntry.id)) {
            return;
        }
        const { kind, prefab, args, argsMarks, root: rootId, start } = owner.facts;
        const facts: OwnerFacts = { kind, prefab, root: rootId };
        const player = references.playerOf(root);
        if (player === undefined) {
            facts.map = this._stage.map;
            cell ??=
                this._cells.loaded.size > 0
                    ? this._cells.loadedAt(worldPositionOf(this._spawns.carrierOf(spawn), new Vector3()))?.id
                    : undefined;
        }
        const home = player === undefined ? cell && { cell } : { player, isPawn: references.pawns.has(root) };
        owner.facts = Object.assign(facts, home, args !== undefined && { args, argsMarks }, start && { start });
    }

    /**
     * Disposes of the live spawns that should not be here: those that the ledger puts elsewhere, and those that it
     * lacks, when `isReplaced` says that it is complete for their part.
     */
    public sweep(references: References, isReplaced: (part: string) => boolean, mapOwner: Owner): void {
        const { ledger, map, isBetweenMaps, homeScene } = this._stage;
        const scene = isBetweenMaps ? homeScene : this._stage.scene;
        const saved = ledger.sections.get(keyOf("map", "", map))?.facts;
        const known = new Set(saved?.builtSpawns);
        const built = new Set([...known, ...(mapOwner.facts.builtSpawns ?? [])]);
        for (const spawn of [...this._spawns.live.values()].reverse()) {
            const { owner, root, design, isFromBuilder } = spawn;
            const standing = ledger.sections.get(owner.key);
            const isCarried = references.playerOf(root) !== undefined;
            let stays = !isReplaced(references.partOf(spawn.rootEntry));
            if (standing && rootOf(standing)) {
                const isSame = !isFromBuilder || describeArgs(owner.facts) === describeArgs(standing.facts);
                stays = isSame && root.getScene() === scene && this._belongsHere(standing);
                owner.facts = standing.facts;
            } else if (design?.map === map && !known.has(design.key)) {
                // The builder has learnt to make it since, so it is as designed.
                stays ||= isFromBuilder || (saved?.isWhole === true && !isCarried);
            } else if (isFromBuilder && !isCarried) {
                stays &&= !isComplete(saved, worldPositionOf(root, new Vector3()));
            }
            if (isFromBuilder) {
                built.add(design!.key);
                spawn.isFromBuilder = false;
            }
            if (!stays) {
                this._spawns.close(spawn);
            }
        }
        mapOwner.facts = { ...mapOwner.facts, builtSpawns: [...built] };
    }

    /** Builds the spawns of the ledger that belong in the scene now, and returns their owners. */
    public wake(restore: Restore): Owner[] {
        const { ledger } = this._stage;
        const woken: Owner[] = [];
        for (const [key, standing] of ledger.sections) {
            const { facts } = standing;
            if (facts.kind !== "spawn" || this._spawns.live.has(key)) {
                continue;
            }
            if (!rootOf(standing)) {
                ledger.sections.delete(key);
            } else if (!this._stage.isBetweenMaps && this._belongsHere(standing)) {
                woken.push(...this._rebuild(key, facts, restore));
            }
        }
        return woken;
    }

    private _rebuild(key: string, facts: OwnerFacts, restore: Restore): Owner[] {
        const { report } = restore.references;
        if (!this._spawns.prefabs.has(facts.prefab!)) {
            report({
                code: "missingPrefab",
                message: `The save has a "${facts.prefab}", but the game has no such prefab.`,
            });
            return [];
        }
        try {
            const args = reviveValue(
                { value: facts.args, marks: facts.argsMarks },
                `${facts.prefab}'s args`,
                restore.references.values,
            );
            const spawn = this._spawns.build(
                key,
                facts,
                args,
                (root) => facts.start && writeTransform(root, facts.start),
            );
            // The prefab may name its root differently than it did when this was saved.
            if (spawn.rootEntry.id !== facts.root) {
                const record = this._stage.ledger.take(key, facts.root!)!;
                this._stage.ledger.put({
                    key,
                    owner: spawn.owner.facts,
                    records: [{ ...record, id: spawn.rootEntry.id }],
                });
            }
            return [spawn.owner];
        } catch (error) {
            report({ code: "callbackFailed", message: `The prefab "${facts.prefab}" threw: ${messageOf(error)}` });
            return [];
        }
    }

    private _belongsHere(standing: IStanding): boolean {
        const { map, cell, player, isPawn } = standing.facts;
        if (player !== undefined) {
            const holder = this._stage.players.get(player);
            return holder !== undefined && (isPawn === true || holder.pawn !== null);
        }
        if (map !== this._stage.map || this._stage.isBetweenMaps) {
            return false;
        }
        const position = positionOf(rootOf(standing)!);
        if (cell !== undefined) {
            const isRiding = Boolean(extraOf(rootOf(standing)!).parent?.length);
            return Boolean(
                this._cells.all.get(cell)?.owner ?? (position && !isRiding && this._cells.loadedAt(position)),
            );
        }
        return !position || !this._cells.unloadedAt(position);
    }
}

/** Whether a map's saved facts say that its records hold every spawn at `position`. */
function isComplete(facts: OwnerFacts | undefined, position: Vector3): boolean {
    const isKept = facts?.isKeptWhole && facts.keepAreas?.some((area) => distanceTo(area, position) === 0);
    return Boolean(facts?.isWhole || isKept);
}

/** A text that differs when the arguments do. */
function describeArgs({ args }: OwnerFacts): string {
    return JSON.stringify(args, (_, value: unknown) =>
        value instanceof Map || value instanceof Set ? [...value] : typeof value === "bigint" ? `${value}n` : value,
    );
}
