import type { ISection } from "../common/records.js";
import { extraOf } from "../snapshot/facts.js";
import type { Owner } from "../snapshot/owner.js";
import { filterSections, has, type Parts } from "../snapshot/parts.js";
import { withoutPlace } from "../snapshot/places.js";
import type { Cells } from "./cells.js";
import type { KeptState } from "./keptState.js";
import type { Spawns } from "./spawns.js";
import type { Stage } from "./stage.js";

/** Records that replace some parts of the game. */
export interface IReplacement {
    readonly parts: Parts;
    readonly sections: readonly ISection[];
}

/** Fits records from elsewhere to the game as it is now. */
export class Replacement {
    public constructor(
        private readonly _stage: Stage,
        private readonly _cells: Cells,
        private readonly _spawns: Spawns,
        private readonly _keptState: KeptState,
    ) {}

    /** A load that leaves the players as they are does not take from their hands what they have picked up since. */
    public withoutCarried(replacement: IReplacement): IReplacement {
        const { parts, sections } = replacement;
        if (has(parts, "players")) {
            return replacement;
        }
        const references = this._stage.references();
        const passes = ({ id }: { id: string }, section: ISection): boolean => {
            const entry = this._stage.owners.get(section.key)?.entries.get(id);
            return !entry || references.partOf(entry) !== "players";
        };
        return { parts, sections: filterSections(sections, has(parts, "world"), passes) };
    }

    /** Whether the open map lacks something that only its builder can make. */
    public needsRebuild(mapOwner: Owner, replacement: IReplacement): boolean {
        const lacksPawn = [...this._stage.players].some(({ pawn, starts }) => !pawn && starts.arrival);
        return (lacksPawn && has(replacement.parts, "players")) || lacksNodes(mapOwner, replacement);
    }

    /** Puts away the cells and spawns that lack a node, so that they are built again. */
    public putAwayIncomplete(replacement: IReplacement): void {
        [...this._cells.loaded].forEach((cell) => lacksNodes(cell.owner!, replacement) && this._cells.unload(cell));
        this._keptState.putAwaySpawns(
            [...this._spawns.live.values()].filter(({ owner }) => lacksNodes(owner, replacement)),
        );
    }

    /**
     * What a player had of another map stays with that map, but for a new game. After a load or in a new game, a node
     * of the same id that is a player's in this map takes its values: so a pawn that each map makes anew goes on.
     */
    public rehome(mapOwner: Owner, reason: "newGame" | "travel" | "load"): void {
        const { ledger, map } = this._stage;
        const references = this._stage.references();
        for (const { facts, records } of [...ledger.sections.values()]) {
            if ((facts.kind !== "map" && facts.kind !== "cell") || facts.map === map) {
                continue;
            }
            for (const record of [...records.values()].filter(({ part }) => part === "players")) {
                const heir = reason !== "travel" && facts.kind === "map" ? mapOwner.entries.get(record.id) : undefined;
                if (heir && references.partOf(heir) === "players") {
                    records.delete(record.id);
                    const moved = extraOf(record).map === undefined ? record : withoutPlace(record);
                    const owner = ledger.sections.get(mapOwner.key)?.facts ?? { kind: "map", map };
                    ledger.put({ key: mapOwner.key, owner, records: [moved] });
                } else if (reason === "newGame") {
                    records.delete(record.id);
                } else {
                    records.set(record.id, { ...record, part: "world" });
                }
            }
        }
    }

    /** A spawned pawn comes along to a new map, unless that map has given its player another. */
    public dropReplacedPawns(): void {
        const { ledger, players, scene } = this._stage;
        for (const [key, { facts }] of ledger.sections) {
            const pawn = facts.isPawn ? players.get(facts.player!)?.pawn : null;
            const spawn = this._spawns.live.get(key);
            if (pawn?.getScene() === scene && pawn !== spawn?.root) {
                ledger.sections.delete(key);
                if (spawn) {
                    this._spawns.close(spawn);
                }
            }
        }
    }
}

function lacksNodes(owner: Owner, { parts, sections }: IReplacement): boolean {
    if (owner.gone.size === 0) {
        return false;
    }
    const incoming = new Map(
        sections.find(({ key }) => key === owner.key)?.records.map((record) => [record.id, record]),
    );
    return [...owner.gone.values()].some(({ id, part }) => {
        const record = incoming.get(id);
        return record ? !record.isDestroyed : has(parts, part);
    });
}
