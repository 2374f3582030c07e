// Pending state that no object takes: naming it, and dropping it.
import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue, Report } from "../common/issues.js";
import type { IRecord } from "../common/records.js";
import { doubtfulChangeIssue, hasDoubtfulChange } from "../state/doubts.js";
import type { GameState } from "../state/gameState.js";
import { describeOwner, extraOf, keyOf, listNames } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import { withoutPlace } from "../state/places.js";

/** Drops the pending state of a map, or of one of its cells, but for the parts to `keep`. Returns whether there was any. */
export function dropState(
    state: GameState,
    map: Nullable<string>,
    cell?: string,
    keep?: (part: string) => boolean,
): boolean {
    const { pending, owners } = state;
    let isDropped = false;
    for (const [key, metadata] of pending.list()) {
        if (metadata.map === map && (cell === undefined || metadata.cell === cell)) {
            const records = keep ? pending.recordsOf(key) : [];
            const kept = records.filter(({ part }) => keep!(part));
            isDropped ||= !keep || kept.length < records.length || metadata.isWhole === true;
            pending.delete(key);
            if (kept.length > 0) {
                pending.put({ key, owner: metadata.kind === "map" ? { kind: "map", map } : metadata, records: kept });
            }
        } else if (metadata.player !== undefined && metadata.kind !== "player" && cell === undefined) {
            // A player who is away must not come back to a place in the map as it was.
            const placed = pending.recordsOf(key).filter((record) => extraOf(record).map === map);
            placed.forEach((record) => pending.putRecord(key, metadata, withoutPlace(record)));
        }
    }
    owners.initialValues.onReplaced([keyOf(cell === undefined ? "map" : "cell", cell, map)]);
    return isDropped;
}

/** Names the pending records of `owners` whose objects are not in the game. */
export function reportMissing({ pending, world }: GameState, owners: readonly Owner[], report: Report): void {
    let isAnyoneAway: boolean | undefined;
    // A player who is away may bring its pawn when it comes.
    const mayCome = ({ part }: IRecord): boolean =>
        part === "players" &&
        (isAnyoneAway ??= pending.list().some(([, { kind, player }]) => kind === "pose" && !world.pawnOf(player!)));
    for (const owner of pending.isEmpty ? [] : owners) {
        const isMissing = (record: IRecord): boolean =>
            !(record.mayBeAbsent || record.isDestroyed || extraOf(record).isDoubtful) &&
            !owner.entries.has(record.id) &&
            !mayCome(record);
        const records = pending.recordsOf(owner.key);
        const missing = records.filter(isMissing);
        records.filter(hasDoubtfulChange).forEach(({ id }) => report(doubtfulChangeIssue(id)));
        reportIds(
            owner,
            missing.map(({ id }) => id),
            report,
        );
    }
}

/** The issue about pending state that nothing will take, since the game no longer has these maps or cells. */
export function unclaimedIssues(kind: "map" | "cell", names: readonly string[]): IIssue[] {
    const cause = `Saved state is kept for the ${kind} ${listNames(names)}, which the game does not have`;
    return names.length > 0 ? [{ code: "unclaimedState", message: `${cause}. Use renames, or world.forget.` }] : [];
}

/** Names the objects of `owner` that have records and are not in the game. */
export function reportIds(owner: Owner, ids: readonly string[], report: Report): void {
    if (ids.length > 0) {
        const advice = "A disposed node comes back with its map or cell, or under SaveAll; destroy() needs neither.";
        const message = `In ${describeOwner(owner.metadata)}, no object is left for ${listNames(ids)}. ${advice}`;
        report({ code: "missingObject", message });
    }
}
