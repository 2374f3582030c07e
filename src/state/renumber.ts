// Games name things by a counter, as in "coin0" and "coin1", so a patch that inserts one gives the others new ids. Where
// each was built then tells which is which.
import { groupBy } from "../common/groupBy.js";
import type { Report } from "../common/issues.js";
import { type IRecord, type ISection, SavedRef } from "../common/records.js";
import { contentOf } from "../format/chunks.js";
import { changesOf } from "./builtState.js";
import { entries, type Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { mapReferences } from "./mapReferences.js";
import {
    blankRecord,
    checkedRecords,
    describeOwner,
    extraOf,
    listNames,
    metadataOf,
    Origin,
    type OwnerMetadata,
    sectionOf,
} from "./metadata.js";
import type { Owner } from "./owner.js";
import { WorldMatrices } from "./worldMatrices.js";

/** An object with a number in its id, and where it was built: within its parent and in the world. "" is not known. */
interface ICounted {
    readonly id: string;
    readonly places: readonly string[];
}

/** The id that each record of an owner has in this version, where that is another. */
type Moves = Map<string, string>;

const isCounted = (id: string): boolean => /\d/.test(id) && !id.includes("#");
const stemOf = ({ id }: ICounted): string => id.replace(/\d+/g, "");
const padded = (id: string): string => id.replace(/\d+/g, (digits) => digits.padStart(16, "0"));
const byNumber = (a: ICounted, b: ICounted): number => (padded(a.id) < padded(b.id) ? -1 : 1);
const placeOf = (numbers: readonly number[] | null | undefined): string =>
    numbers
        ? numbers
              .slice(0, 3)
              .map((each) => Math.round(each * 1000))
              .join()
        : "";

/** The metadata of a section from an earlier version, with `counted` if it has ids with numbers. */
export function withCounted(section: ISection): OwnerMetadata {
    const metadata = metadataOf(section);
    const records = checkedRecords(section).filter(({ id }) => id !== metadata.root);
    const away = records.filter((record) => !isWhereBuilt(record));
    // A child goes along with its parent, and an asset with its node.
    const [awayIds, awayPlaces] = [new Set(away.map(({ id }) => id)), new Set(away.map(worldPlaceOf))];
    const counted = records
        .filter(({ id }) => isCounted(id))
        .flatMap((record) => {
            const { id, transform } = record;
            const now = worldPlaceOf(record);
            const isThere = isWhereBuilt(record);
            const isStill =
                isThere && !parentsOf(id).some((each) => awayIds.has(each)) && (transform || !awayPlaces.has(now));
            const world = placeOf(extraOf(record).home) || (isStill ? now : "");
            return [id, placeOf(isThere ? transform : null), world];
        });
    return counted.length > 0 && !metadata.counted ? { ...metadata, counted } : metadata;
}

function isWhereBuilt(record: IRecord): boolean {
    const { origin = 0, initial, isMoved } = extraOf(record);
    return !isMoved && ((origin & (Origin.placeAsBuilt | Origin.positionAsBuilt)) > 0 || !!initial?.includes("place"));
}

function worldPlaceOf(record: IRecord): string {
    return placeOf(extraOf(record).at ?? record.transform);
}

/** Gives the pending records that some owners have from an earlier version, and the references to them, today's ids. */
export function renumber(state: GameState, owners: Iterable<Owner>, report: Report): void {
    const { pending } = state;
    const all = new Map<string, Moves>();
    for (const owner of pending.isEmpty ? [] : owners) {
        const moves = pending.metadataOf(owner.key)?.counted && findMoves(state, owner, report);
        void (moves?.size && all.set(owner.key, moves));
    }
    if (all.size === 0) {
        return;
    }
    const follow = ({ section, id }: SavedRef): SavedRef => new SavedRef(section, all.get(section)?.get(id) ?? id);
    for (const section of pending.sections()) {
        const moves = all.get(section.key);
        // Only an encoded section lists where its references lead.
        if (moves || (contentOf(section).chunk?.references.some((key) => all.has(key)) ?? true)) {
            const records = pending.read(section).map((record) => (moves ? moved(record, moves) : record));
            pending.set(mapReferences(sectionOf(section.key, metadataOf(section), records), follow));
        }
    }
    const waiting = state.owners
        .allEntries()
        .filter(({ values, restoring }) => !restoring && [...values.awaitedSections].some((key) => all.has(key)));
    if (waiting.length > 0) {
        const cause = `${listNames(waiting.map(({ id }) => id))} waited for nodes that this version numbers differently`;
        report({ code: "duplicateId", message: `${cause}, and may get others. Use edit.rename in a migration.` });
    }
}

function moved(record: IRecord, moves: Moves): IRecord {
    const { aspects } = extraOf(record);
    const material = moves.get(aspects?.material as string);
    const extra = material ? { ...record.extra, aspects: { ...aspects, material } } : record.extra;
    return { ...record, id: moves.get(record.id) ?? record.id, extra };
}

function findMoves({ pending }: GameState, owner: Owner, report: Report): Moves {
    const metadata = pending.metadataOf(owner.key)!;
    const rows = metadata.counted!;
    const namesakes = new Set(metadata.namesakes);
    const saved = Array.from({ length: rows.length / 3 }, (_, row) => ({
        id: rows[3 * row],
        places: rows.slice(3 * row + 1, 3 * row + 3),
    })).filter(({ id }) => !namesakes.has(id) && pending.get(owner.key, id));
    const built = groupBy(builtIn(owner), stemOf);
    const moves: Moves = new Map();
    const inDoubt = new Set<string>();
    // Parents come first.
    const families = [...groupBy(saved, stemOf)].sort(([a], [b]) => a.length - b.length);
    for (const [stem, former] of families.filter(([each]) => built.has(each))) {
        const present = built.get(stem)!.sort(byNumber);
        const isGiven = present.some(({ id }) => owner.entries.get(id)?.node && isGivenId(owner.entries.get(id)!));
        const count = moves.size;
        matchFamily(former.sort(byNumber), present, isGiven, moves).forEach((id) => inDoubt.add(id));
        if (moves.size === count && former.length !== present.length) {
            const lost = former.map(({ id, places }) => (places[1] ? undefined : pending.get(owner.key, id)));
            findUnproven(lost, present, isGiven).forEach((id) => inDoubt.add(id));
        }
    }
    const touched = [...inDoubt].filter((id) =>
        changesOf({ initial: blankRecord(id, "") }, pending.get(owner.key, id)!),
    );
    if (touched.length > 0) {
        const cause = `In ${describeOwner(metadata)}, this version may number ${listNames(touched)} differently, so others may get that state`;
        report({
            code: "duplicateId",
            message: `${cause}. Use edit.rename in a migration, and ids that do not count.`,
        });
    }
    // The game may make the others later.
    const counted = saved.flatMap((each) => (built.has(stemOf(each)) ? [] : [each.id, ...each.places]));
    pending.setMetadata(owner.key, { ...metadata, counted: counted.length > 0 ? counted : undefined });
    return moves;
}

/** An id that the game gives is meant to outlast patches. */
function isGivenId({ options }: Entry): boolean {
    return options.id !== undefined && !options.isImplicit;
}

function builtIn(owner: Owner): ICounted[] {
    const matrices = new WorldMatrices();
    const live = [...owner.entries.values()].flatMap(({ id, node, asset }) => {
        const host = isCounted(id) && entries.get((node ?? asset?.host)!);
        const { transform = null } = host ? host.initial : {};
        const world =
            host && transform && (extraOf(host.initial).home ?? matrices.toWorld(transform, host.initialParent));
        return isCounted(id) ? { id, places: [placeOf(node && transform), placeOf(world || null)] } : [];
    });
    const disposed = [...owner.disposed].flatMap(([id, record]) =>
        isCounted(id) ? { id, places: [placeOf(record.transform), placeOf(extraOf(record).at)] } : [],
    );
    return [...live, ...disposed];
}

/** Adds the moves among objects whose ids differ only in their numbers, both in order. Returns the ids that are in doubt. */
function matchFamily(former: ICounted[], present: ICounted[], isGiven: boolean, moves: Moves): string[] {
    const indices = new Map(present.map(({ id }, index) => [id, index]));
    const byPlace = [0, 1].map((kind) => [former, present].map((all) => groupBy(all, ({ places }) => places[kind])));
    const followsParent = (id: string): boolean => withMovedParent(id, moves) !== id;
    const found = former.map(({ id, places }) => {
        const there = byPlace.flatMap(([was, now], kind) =>
            places[kind] && was.get(places[kind])!.length === 1 && now.get(places[kind])?.length === 1
                ? now.get(places[kind])![0].id
                : [],
        );
        return indices.get(there[0] ?? (followsParent(id) ? withMovedParent(id, moves) : ""));
    });
    const shifted = former.filter(({ id }, at) => found[at] !== undefined && present[found[at]].id !== id);
    if (shifted.length === 0) {
        return [];
    }
    const known = found.filter((index) => index !== undefined);
    const hasSameIds = former.length === present.length && former.every(({ id }) => indices.has(id));
    if (isGiven || hasSameIds || known.some((index, at) => index <= known[at - 1])) {
        // The patch may as well have moved one to where another was.
        return former.filter(({ id }, at) => present[found[at]!]?.id !== id).map(({ id }) => id);
    }
    const inDoubt: string[] = [];
    const move = ({ id }: ICounted, heir: ICounted | undefined): unknown =>
        heir?.id !== id && moves.set(id, heir?.id ?? `${id}#removed`);
    // Between two that have been found, as many objects as before are the same ones.
    let [start, from] = [0, 0];
    [...found, present.length].forEach((index, end) => {
        if (index !== undefined) {
            const [left, free] = [former.slice(start, end), present.slice(from, index)];
            const isSure = left.length === free.length;
            const heirs = isSure ? left : left.filter(({ places }) => !places[1]);
            const heirOf = new Map(heirs.map((each, at) => [each, free[at]]));
            left.forEach((each) => move(each, heirOf.get(each)));
            void (isSure || free.length === 0 || left.forEach(({ id }) => inDoubt.push(id)));
            void (end < former.length && move(former[end], present[index]));
            [start, from] = [end + 1, index + 1];
        }
    });
    return inDoubt;
}

/** The ids of those that a node is under, nearest first. */
function parentsOf(id: string): string[] {
    return Array.from(id.matchAll(/\//g), ({ index }) => id.slice(0, index)).reverse();
}

function withMovedParent(id: string, moves: Moves): string {
    const parent = parentsOf(id).find((each) => moves.has(each));
    return parent === undefined ? id : moves.get(parent)! + id.slice(parent.length);
}

/**
 * The doubts in a family that has grown or shrunk. `lost` has, in its order, the records whose built place is not known.
 * One that play has only raised or lowered, as a coin bobs, is in doubt if another is built there now. So is any other
 * that play has moved, unless its id `isGiven`, or a later one shows that the numbers up to there have stayed.
 */
function findUnproven(
    lost: readonly (IRecord | undefined)[],
    present: readonly ICounted[],
    isGiven: boolean,
): string[] {
    const columnOf = (place: string): string => place.replace(/,.*,/, ",");
    const columns = groupBy(present, ({ places }) => columnOf(places[1]));
    const overOthers: string[] = [];
    let sinceProven: string[] = [];
    for (const record of lost) {
        const now = record && !isWhereBuilt(record) ? worldPlaceOf(record) : "";
        const below = now ? columns.get(columnOf(now)) : undefined;
        if (!record || below?.some(({ id }) => id === record.id)) {
            sinceProven = [];
        } else if (now) {
            (below?.every(({ places }) => places[1] !== now) ? overOthers : sinceProven).push(record.id);
        }
    }
    return isGiven ? overOthers : [...overOthers, ...sinceProven];
}
