// Which slot an autosave or a checkpoint goes to.
import type { ISaveMeta } from "../common/records.js";
import type { Catalog, ISlot } from "./catalog.js";
import { hasWorld, type ICopy, isRotating } from "./copies.js";

/**
 * The first empty one of the slots of `meta`'s kind, or else the one with the oldest save. A slot whose save is manual,
 * imported, renamed, a run's, or unreadable to this build is passed over for the next number.
 * A part save goes to the newest save that `canMergeInto` accepts, since it would make an older world the newest.
 */
export function chooseAutomaticSlot(
    catalog: Catalog,
    meta: ISaveMeta,
    autosaveSlots: number,
    canMergeInto: (copy: ICopy) => boolean,
): string {
    const isAutosave = meta.kind === "auto";
    const nameOf = (number: number): string =>
        isAutosave ? `Autosave ${number}` : number > 1 ? `Checkpoint ${number}` : "Checkpoint";
    const replaceable = catalog.rankedSlots().filter(({ name, copies: [copy] }) => {
        const isOfThisKind = name === nameOf(Number(/\d+$/.exec(name) ?? 1));
        return isOfThisKind && isRotating(copy) && copy.meta!.version <= meta.version;
    });
    const base = meta.parts && replaceable.find(({ copies }) => canMergeInto(copies[0]));
    if (base) {
        return base.name;
    }

    const kept = findEarlierPlaythroughs(replaceable, meta);
    const count = isAutosave ? Math.max(autosaveSlots - Math.min(kept.length, 1), 1) : 1;
    const rotating: ISlot[] = [];
    for (let number = 1; rotating.length < count; number++) {
        const slot = catalog.slots.get(nameOf(number));
        if (!slot) {
            return nameOf(number);
        }
        if (replaceable.includes(slot) && !kept.includes(slot)) {
            rotating.push(slot);
        }
    }
    return replaceable.filter((slot) => rotating.includes(slot)).at(-1)!.name;
}

/**
 * The newest of `slots` of the last playthrough, in case the new game was started by mistake. In case of two such
 * mistakes, also that of the longest playthrough, until the current one is as long.
 */
function findEarlierPlaythroughs(slots: readonly ISlot[], current: ISaveMeta): ISlot[] {
    const metaOf = ({ copies }: ISlot): ISaveMeta => copies[0].meta!;
    const newest = new Map<string | undefined, ISlot>();
    for (const slot of slots.filter((each) => hasWorld(metaOf(each)))) {
        const { playthrough } = metaOf(slot);
        if (playthrough !== current.playthrough && !newest.has(playthrough)) {
            newest.set(playthrough, slot);
        }
    }
    const earlier = [...newest.values()];
    const longer = earlier.filter((slot) => metaOf(slot).playTimeMs > current.playTimeMs);
    longer.sort((a, b) => metaOf(b).playTimeMs - metaOf(a).playTimeMs);
    return [...earlier.slice(0, 1), ...longer.slice(0, 1)];
}
