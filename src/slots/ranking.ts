// The order of saves, best first. "Continue" takes the first of a profile, and a load the first of a slot.
import type { ISaveMeta } from "../common/records.js";
import { type ICopy, isOfSinglePlayers } from "./copies.js";
import { newestFirst } from "./keys.js";

/** Whether the writer of `later` had taken `earlier` into account. A copy without a lineage continues no other's. */
export function continues(later: ICopy, earlier: ICopy): boolean {
    return (
        newestFirst(later, earlier) <= 0 &&
        (later.writer === earlier.writer || !!later.lineage?.covers(earlier, isPlayedMore(earlier.meta, later.meta!)))
    );
}

/** Whether a save has more play time than `other`, up to the last input. */
export function isPlayedMore(meta: ISaveMeta | undefined, other: ISaveMeta): boolean {
    return !!meta && activeTimeOf(meta) > activeTimeOf(other);
}

function activeTimeOf({ activeTimeMs, playTimeMs }: ISaveMeta): number {
    return activeTimeMs ?? playTimeMs;
}

/** Sorts the winner of a conflict first: by play time up to the last input, then by all of it, and then by date. */
export function winnerFirst(a: ICopy, b: ICopy): number {
    return (
        activeTimeOf(b.meta!) - activeTimeOf(a.meta!) ||
        b.meta!.playTimeMs - a.meta!.playTimeMs ||
        b.meta!.savedAt - a.meta!.savedAt ||
        newestFirst(a, b)
    );
}

/** Ranks the copies of one slot. Those without a lineage, imports among them, go by their counters. */
export function rankInSlot(copies: readonly ICopy[]): ICopy[] {
    return rank(copies, ({ lineage }) => !!lineage);
}

function rank(copies: readonly ICopy[], goesByLineage: (copy: ICopy) => boolean): ICopy[] {
    const sorted = [...copies].sort(newestFirst);
    const others = sorted.filter((copy) => !goesByLineage(copy)).reverse();
    const ranked: ICopy[] = [];
    for (const copy of rankByLineage(sorted.filter(goesByLineage))) {
        while (others.length > 0 && newestFirst(others.at(-1)!, copy) < 0) {
            ranked.push(others.pop()!);
        }
        ranked.push(copy);
    }
    return ranked.concat(others.reverse());
}

/** Ranks the copies of a profile. An import goes by its own date, but stays below the saves that continue it. */
export function rankInProfile(copies: readonly ICopy[]): ICopy[] {
    const isDated = ({ isImport, meta }: ICopy): boolean => !!isImport && !!meta;
    const undated = copies.filter((copy) => !isDated(copy));
    // A save of single players settles no conflict between two worlds, so it must not link them.
    const ranked = rank(undated, (copy) => !!copy.lineage && !isOfSinglePlayers(copy));
    for (const imported of copies.filter(isDated).sort(newestFirst).reverse()) {
        let place = ranked.length;
        for (let at = place - 1; at >= 0 && !(ranked[at].lineage && continues(ranked[at], imported)); at--) {
            if ((ranked[at].meta?.savedAt ?? Infinity) < imported.meta!.savedAt) {
                place = at;
            }
        }
        ranked.splice(place, 0, imported);
    }
    return ranked;
}

/** Each next copy is the winner among those that no remaining copy continues. `sorted` is by `newestFirst`. */
function rankByLineage(sorted: readonly ICopy[]): ICopy[] {
    // In a chain each copy continues the next, so only the first of each chain needs comparing. Most profiles are one.
    let chains: ICopy[][] = [];
    for (const copy of sorted) {
        const chain = chains.find((each) => continues(each.at(-1)!, copy));
        if (chain) {
            chain.push(copy);
        } else {
            chains.push([copy]);
        }
    }
    const ranked: ICopy[] = [];
    while (chains.length > 0) {
        const [best] = chains
            .filter(([copy]) => !chains.some(([other]) => newestFirst(other, copy) < 0 && continues(other, copy)))
            .sort(([a], [b]) => winnerFirst(a, b));
        ranked.push(best.shift()!);
        chains = chains.filter(({ length }) => length > 0);
    }
    return ranked;
}
