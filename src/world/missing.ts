// Records that have no object, and objects that the game disposed of.
import type { Report } from "../common/issues.js";
import { describeOwner, extraOf } from "../snapshot/facts.js";
import type { Owner } from "../snapshot/owner.js";
import type { Stage } from "./stage.js";

const MaxNamed = 5;

/** After records have been replaced: disposed nodes stay gone, which is an issue unless the new records agree. */
export function settleGone({ ledger, owners }: Stage, isReplaced: (part: string) => boolean, report: Report): void {
    for (const owner of owners.values()) {
        const lost: string[] = [];
        for (const [id, { part }] of owner.gone) {
            const record = ledger.get(owner.key, id);
            if (record?.isDestroyed) {
                owner.gone.set(id, ledger.take(owner.key, id)!);
            } else if (record || isReplaced(part)) {
                owner.gone.delete(id);
                // `reportMissing` tells of the others.
                if (!record || record.isPatient) {
                    lost.push(id);
                }
            }
        }
        reportIds(owner, lost, report);
    }
}

/** Reports the standing records of `owners` whose objects are not in the game, and drops the doubtful ones. */
export function reportMissing({ ledger, players }: Stage, owners: readonly Owner[], report: Report): void {
    // A player who is away may bring its pawn when it comes.
    const isAnyoneAway = [...ledger.sections.values()].some(
        ({ facts }) => facts.kind === "pose" && !players.get(facts.player!)?.pawn,
    );
    for (const owner of owners) {
        const missing: string[] = [];
        for (const [id, record] of ledger.sections.get(owner.key)?.records ?? []) {
            if (owner.entries.has(id) || (isAnyoneAway && record.part === "players")) {
                continue;
            }
            if (extraOf(record).isDoubtful) {
                ledger.take(owner.key, id);
            } else if (!record.isPatient && !record.isDestroyed) {
                missing.push(id);
            }
        }
        reportIds(owner, missing, report);
    }
}

function reportIds(owner: Owner, ids: readonly string[], report: Report): void {
    if (ids.length > 0) {
        const named = ids.slice(0, MaxNamed).map((id) => `"${id}"`);
        const list = named.join(", ") + (ids.length > MaxNamed ? ` and ${ids.length - MaxNamed} more` : "");
        const advice = "A node that was disposed comes back only with its map or cell; destroy() needs neither.";
        report({
            code: "missingObject",
            message: `In ${describeOwner(owner.facts)}, no object is left for ${list}. ${advice}`,
        });
    }
}
