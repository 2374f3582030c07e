import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkText, describe } from "../common/checks.js";
import type { Report } from "../common/issues.js";
import type { IRecord, ISection } from "../common/records.js";
import type { IScope } from "../common/slotInfo.js";
import { partsIn, withMetadata } from "../format/chunks.js";
import { checkedRecords, extraOf, metadataOf, sectionOf } from "./metadata.js";

/** Parts of the game, named as in `IRecord.part`, or "player:" and an id for one player's share of "players". Null is all. */
export type Parts = Nullable<readonly string[]>;

const PlayerPrefix = "player:";

/** Whether `parts` includes `part`, or at least the share of it that is `player`'s. */
export function has(parts: Parts, part: string, player?: string): boolean {
    return (
        parts === null ||
        parts.includes(part) ||
        (part === "players" && player !== undefined && parts.includes(PlayerPrefix + player))
    );
}

/** Whether `parts` includes any player. */
export function hasAnyPlayer(parts: Parts): boolean {
    return has(parts, "players") || parts!.some(isOnePlayer);
}

/** Whether `parts` names players by id, and nothing else. */
export function isPlayerIdsOnly(parts: Parts): boolean {
    return parts !== null && parts.every(isOnePlayer);
}

/** The parts that both include. */
export function intersect(a: Parts, b: Parts): Parts {
    const within = (parts: readonly string[], other: Parts): string[] =>
        parts.filter((part) => has(other, part) || (isOnePlayer(part) && has(other, "players")));
    return a && b ? [...new Set([...within(a, b), ...within(b, a)])] : (a ?? b);
}

/** The part that a group is. Throws on a bad name. */
export function groupPart(group: string, report?: Report): string {
    if (typeof group !== "string" || !/^[\p{L}\p{M}\p{Nd}_-]{1,64}$/u.test(group.normalize("NFC"))) {
        const message = `A group name must be 1 to 64 letters, digits, _ or -, but is ${describe(group)}.`;
        report?.({ code: "badGroupName", message });
        throw new TypeError(message);
    }
    return `group:${group.normalize("NFC")}`;
}

/** The parts that a scope names. Throws when it names none. */
export function partsOf(scope: IScope | undefined, report?: Report): Parts {
    if (scope === undefined) {
        return null;
    }
    const { world, players, playerIds, groups = [] } = scope ?? {};
    check(Array.isArray(groups), "A scope's groups", "an array of names", groups);
    check(playerIds === undefined || Array.isArray(playerIds), "A scope's playerIds", "an array of ids", playerIds);
    const parts = new Set([
        ...groups.map((group: string) => groupPart(group, report)),
        ...(world ? ["world"] : []),
        ...(playerIds?.map((id: string) => PlayerPrefix + checkText("A player's id", id)) ??
            (players ? ["players"] : [])),
    ]);
    if (parts.size === 0) {
        throw new TypeError("The scope is empty: name world, players or a group.");
    }
    return [...parts];
}

/** Whether a record of `section` is in `parts`. */
export function isRecordIn(parts: Parts, record: IRecord, section: ISection): boolean {
    return has(parts, record.part, metadataOf(section).player ?? extraOf(record).player);
}

/** How many of a section's records are in `parts`, as far as can be told without decoding them. */
export function shareOf(parts: Parts, section: ISection): "all" | "none" | "some" {
    const { player } = metadataOf(section);
    const found = partsIn(section);
    const count = found.filter((part) => has(parts, part, player)).length;
    const dependsOnRecord = player === undefined && found.includes("players") && hasAnyPlayer(parts);
    return count === found.length ? "all" : count > 0 || dependsOnRecord ? "some" : "none";
}

/** A section with only the records that pass. */
export function filterRecords(section: ISection, passes: (record: IRecord) => boolean): ISection {
    const all = checkedRecords(section);
    const records = all.filter(passes);
    return records.length === all.length ? section : sectionOf(section.key, metadataOf(section), records);
}

/** A section with no records. */
export function emptied(section: ISection): ISection {
    return sectionOf(section.key, metadataOf(section), []);
}

/** A map's section that no longer claims to know all of the map's spawns. */
export function asIncomplete(map: ISection): ISection {
    return withMetadata(map, map.key, { ...map.owner, isWhole: false, isKeptWhole: false });
}

/** The sections with only the records of `parts`. A map always keeps its metadata. */
export function selectParts(sections: readonly ISection[], parts: Parts): readonly ISection[] {
    if (parts === null) {
        return sections;
    }
    return sections.flatMap((whole) => {
        const share = shareOf(parts, whole);
        const section =
            share === "some"
                ? filterRecords(whole, (record) => isRecordIn(parts, record, whole))
                : share === "all"
                  ? whole
                  : emptied(whole);
        if (metadataOf(section).kind === "map") {
            return has(parts, "world") ? section : asIncomplete(section);
        }
        return partsIn(section).length > 0 ? section : [];
    });
}

function isOnePlayer(part: string): boolean {
    return part.startsWith(PlayerPrefix);
}
