// Fits the records of a load or a new game to the game as it is now, and names what does not fit.
import type { Report } from "../common/issues.js";
import type { IRecord, ISection } from "../common/records.js";
import { partsIn } from "../format/chunks.js";
import type { DirectLoad } from "../state/directLoad.js";
import type { GameState } from "../state/gameState.js";
import { checkedRecords, describeOwner, extraOf, listNames, metadataOf } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import type { Owners } from "../state/owners.js";
import { filterRecords, has, isPlayerIdsOnly, type Parts } from "../state/parts.js";
import { withoutPlace } from "../state/places.js";
import type { References } from "../state/references.js";
import type { ITransitionRules } from "./transitionRules.js";
import { reportIds } from "./unclaimed.js";

/** Records that replace some parts of the game. */
export interface IReplacement {
    readonly parts: Parts;
    readonly sections: readonly ISection[];
    /** For a load of a whole game: the records that have been paired with their objects already. */
    readonly direct?: DirectLoad;
}

/** The sections without the objects that a player outside `parts` now possesses or carries. Those stay as they are. */
export function withoutCarried({ parts, sections }: IReplacement, references: References): readonly ISection[] {
    const { owners, pending } = references.state;
    if (has(parts, "players")) {
        return sections;
    }
    return sections.flatMap((section) => {
        const owner = owners.get(section.key);
        const mayBeCarried = owner !== undefined || pending.hasPart(section.key, "players");
        const isFree = ({ id }: IRecord): boolean => {
            const [record, entry] = [pending.get(section.key, id), owner?.entries.get(id)];
            const part = record?.part ?? (entry && references.partOf(entry));
            const player = record
                ? (pending.metadataOf(section.key)!.player ?? extraOf(record).player)
                : entry && references.playerOfEntry(entry);
            return part !== "players" || has(parts, part, player);
        };
        const left = mayBeCarried ? filterRecords(section, isFree) : section;
        if (left !== section && isPlayerIdsOnly(parts)) {
            const ids = section.records.filter((record) => !isFree(record)).map(({ id }) => id);
            references.report({
                code: "leftBehind",
                message: `${listNames(ids)} stays with the player who has it now.`,
            });
        }
        return partsIn(left).length > 0 || metadataOf(left).kind === "map" ? left : [];
    });
}

/** The owners that have records of disposed nodes. */
export function withDisposed(owners: Owners): Owner[] {
    const { roots } = owners.table.owners;
    return owners.some((slot, owner) => roots[slot] === undefined && owner.disposed.size > 0);
}

/** Those of `owners` that must be built again, since the game has disposed of nodes that the new records call for. */
export function findIncomplete(owners: readonly Owner[], { parts, sections, direct }: IReplacement): Set<Owner> {
    const lacking = new Map(owners.filter(({ disposed }) => disposed.size > 0).map((owner) => [owner.key, owner]));
    if (lacking.size === 0) {
        return new Set();
    }
    const incoming = new Map(sections.filter(({ key }) => lacking.has(key)).map((section) => [section.key, section]));
    return new Set(
        [...lacking.values()].filter(({ key, disposed }) => {
            const section = incoming.get(key);
            const saved = section && checkedRecords(direct?.restOf(section) ?? section);
            const records = new Map(saved?.map((record) => [record.id, record]));
            return [...disposed.values()].some((last) => {
                const record = records.get(last.id);
                return record ? !record.isDestroyed : has(parts, last.part, extraOf(last).player);
            });
        }),
    );
}

/** After records have been replaced: disposed nodes stay gone, which is an issue unless the new records agree. */
export function settleDisposed({ pending, owners }: GameState, parts: Parts, report: Report): void {
    for (const owner of withDisposed(owners)) {
        const lost: string[] = [];
        for (const [id, last] of owner.disposed) {
            const record = pending.get(owner.key, id);
            if (record?.isDestroyed) {
                owner.setDisposed(pending.take(owner.key, id)!);
            } else if (record || has(parts, last.part, extraOf(last).player)) {
                owner.disposed.delete(id);
                // `reportMissing` names the others.
                if ((!record || record.mayBeAbsent) && !extraOf(last).isDoubtful) {
                    lost.push(id);
                }
            }
        }
        reportIds(owner, lost, report);
    }
}

/**
 * What a player had of another map stays with that map, but for a new game. After a load or in a new game, a node of
 * the same id that is a player's in this map takes its values: so a pawn that each map makes anew goes on.
 */
export function moveCarriedRecords(
    mapOwner: Owner,
    { passesOnCarried, keepsCarried }: ITransitionRules,
    references: References,
): void {
    const { pending, world } = references.state;
    for (const [key, metadata] of pending.list()) {
        const { kind, map } = metadata;
        if ((kind !== "map" && kind !== "cell") || map === world.map || !pending.hasPart(key, "players")) {
            continue;
        }
        const dropped: string[] = [];
        for (const record of pending.recordsOf(key).filter(({ part }) => part === "players")) {
            const heir = passesOnCarried && kind === "map" ? mapOwner.entries.get(record.id) : undefined;
            if (heir && references.partOf(heir) === "players") {
                const moved = extraOf(record).map === undefined ? record : withoutPlace(record);
                pending.putRecord(mapOwner.key, { kind: "map", map: world.map }, moved);
            } else if (keepsCarried) {
                pending.putRecord(key, metadata, { ...record, part: "world" });
                continue;
            } else if (extraOf(record).parent) {
                dropped.push(record.id);
            }
            pending.take(key, record.id);
            if (!pending.metadataOf(key) && kind === "map") {
                pending.put({ key, owner: metadata, records: [] });
            }
        }
        if (dropped.length > 0) {
            const message = `${listNames(dropped)} of ${describeOwner(metadata)} cannot be carried into another map's new game.`;
            references.report({ code: "leftBehind", message });
        }
    }
}
