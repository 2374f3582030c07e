// Gives objects that share a name the numbers that they had in the session that a save is from.
import { groupBy } from "../common/groupBy.js";
import type { Report } from "../common/issues.js";
import { isSameData } from "../values/storedData.js";
import type { Entry } from "./entry.js";
import { describeOwner, listNames, type OwnerMetadata } from "./metadata.js";
import { groupsOf, type IMake, type INamesake, keyOfMake, Namesakes } from "./namesakes.js";
import type { Owner } from "./owner.js";

/** Gives namesakes the ids that they had in the session that `saved` is from, if they `mayMove`. */
export function matchNamesakes(
    owner: Owner,
    saved: OwnerMetadata | undefined,
    mayMove: (entry: Entry) => boolean,
    report: Report,
): void {
    const inDoubt: string[] = [];
    const moves =
        saved?.namesakes && findMoves((owner.namesakes ??= new Namesakes()), saved.namesakes, owner, mayMove, inDoubt);
    const moved = Array.from(moves ?? [], ([id, newId]) => {
        const [entry, record] = [owner.entries.get(id), owner.disposed.get(id)];
        owner.entries.delete(id);
        owner.disposed.delete(id);
        return { newId, entry, record };
    });
    for (const { newId, entry, record } of moved) {
        void (entry && owner.entries.set((entry.id = newId), entry));
        entry?.settle();
        owner.noteChange();
        void (record && owner.setDisposed({ ...record, id: newId }));
    }
    if (inDoubt.length > 0) {
        const cause = `In ${describeOwner(owner.metadata)}, the objects called ${listNames(inDoubt)} are built differently than when they were saved`;
        report({
            code: "duplicateId",
            message: `${cause}, so only their order tells them apart. Give each an id of its own.`,
        });
    }
}

/**
 * The ids that objects had in the session that `saved` is from, for those whose ids differ now. Only those that
 * `mayMove` get another. `inDoubt` is filled with the names for which only the order could tell.
 */
function findMoves(
    namesakes: Namesakes,
    saved: OwnerMetadata["namesakes"],
    owner: Owner,
    mayMove: (entry: Entry) => boolean,
    inDoubt: string[],
): Map<string, string> {
    const moves = new Map<string, string>();
    for (const [name, former] of isSameData(saved, namesakes.stored) ? [] : groupsOf(saved)) {
        const first = owner.entries.get(name);
        if (first && !namesakes.groups.has(name)) {
            namesakes.add(first);
        }
        const group = namesakes.groups.get(name) ?? [];
        const taken = new Set(group.filter(({ entry }) => !mayMove(entry!)).map(({ id }) => id));
        const settle = (each: INamesake, id: string): void => {
            void (id !== each.id && moves.set(each.id, id));
            taken.add((each.id = id));
            // A disposed one may come back.
            void (each.entry && !each.entry.owner && (each.entry.id = id));
        };
        const isFree = ({ id }: INamesake): boolean => !taken.has(id);
        const { pairs, left, isInDoubt } = pairByMake(group.filter(isFree), former.filter(isFree));
        pairs.forEach((earlier, each) => settle(each, earlier.id));
        void (isInDoubt && inDoubt.push(name));
        // One that the save does not know must not keep an id that another has in it.
        former.forEach(({ id }) => taken.add(id));
        let count = 1;
        for (const each of left) {
            let { id } = each;
            while (taken.has(id) || (id !== each.id && left.some((other) => other.id === id))) {
                id = `${name}#${++count}`;
            }
            settle(each, id);
        }
        namesakes.stored = undefined;
    }
    return moves;
}

/**
 * Pairs some objects of one name with those that a save knows. `left` are the ones that it lacks. `isInDoubt` says that
 * only the order could tell some apart that are built differently now.
 */
export function pairByMake<T extends IMake>(
    present: readonly T[],
    former: readonly INamesake[],
): { pairs: Map<T, INamesake>; left: readonly T[]; isInDoubt: boolean } {
    const pairs = new Map<T, INamesake>();
    let [left, isInDoubt] = [present, false];
    for (const [index, [keyOf, allowsTies]] of Passes.entries()) {
        const taken = new Set(pairs.values());
        const free = groupBy(
            former.filter((each) => !taken.has(each)),
            keyOf,
        );
        const rivals = groupBy(left, keyOf);
        left = left.filter((each) => {
            const candidates = free.get(keyOf(each)) ?? [];
            const isTie = candidates.length > 1 || rivals.get(keyOf(each))!.length > 1;
            if (candidates.length === 0 || (isTie && !allowsTies)) {
                return true;
            }
            isInDoubt ||= isTie && index >= SurePasses;
            pairs.set(each, candidates.pop()!);
            return false;
        });
    }
    return { pairs, left, isInDoubt };
}

/** The ways to match, best first. Each gives the key by which it compares, and says whether order may break a tie. */
const Passes: readonly [keyOf: (make: IMake) => unknown, allowsTies: boolean][] = [
    [keyOfMake, true],
    [({ shape, place }) => `${shape} ${place | 0}`, true],
    [({ shape }) => shape, false],
    [({ place }) => place | 0, false],
    [ownStateOf, false],
    [({ shape }) => shape, true],
    [ownStateOf, true],
    [() => 0, true],
];
/** The first passes compare both shape and place, so a tie in them raises no doubt. */
const SurePasses = 2;

/** The hash of an asset's own built state, which tells assets apart whose hosts are named and placed by chance. */
function ownStateOf({ place }: IMake): number {
    return place - (place | 0);
}
