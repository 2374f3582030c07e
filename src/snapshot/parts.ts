import type { Nullable } from "@babylonjs/core/types.js";
import { check, describe } from "../common/checks.js";
import type { Report } from "../common/issues.js";
import type { IRecord, ISection } from "../common/records.js";
import type { IScope } from "../common/slotInfo.js";
import { factsOf } from "./facts.js";

/** Parts of the game, named as in `IRecord.part`; null for all. */
export type Parts = Nullable<readonly string[]>;

/** Whether `part` is among `parts`. */
export function has(parts: Parts, part: string): boolean {
    return parts === null || parts.includes(part);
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
    const groups = scope?.groups ?? [];
    check(Array.isArray(groups), "A scope's groups", "an array of names", groups);
    const parts = new Set(groups.map((group: string) => groupPart(group, report)));
    if (scope?.world) {
        parts.add("world");
    }
    if (scope?.players) {
        parts.add("players");
    }
    if (parts.size === 0) {
        throw new TypeError("The scope is empty: name world, players or a group.");
    }
    return [...parts];
}

/** The sections with only the records that pass. A map keeps its facts, but is whole only with `keepsWorld`. */
export function filterSections(
    sections: readonly ISection[],
    keepsWorld: boolean,
    passes: (record: IRecord, section: ISection) => boolean,
): ISection[] {
    return sections.flatMap((section) => {
        const facts = factsOf(section);
        const records = section.records.filter((record) => passes(record, section));
        const owner = facts.kind === "map" && !keepsWorld ? { ...facts, isWhole: false, isKeptWhole: false } : facts;
        return records.length > 0 || facts.kind === "map" ? [{ key: section.key, owner, records }] : [];
    });
}

/** The sections with only the records of `parts`. */
export function selectParts(sections: readonly ISection[], parts: Parts): readonly ISection[] {
    return parts ? filterSections(sections, has(parts, "world"), ({ part }) => has(parts, part)) : sections;
}
