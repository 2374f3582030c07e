// Whether a restore may fill a built object, and which of its fields.
import { type Fields, isPlainObject } from "../common/fields.js";
import type { Built } from "./built.js";
import { type IFieldRules, kindUnder } from "./contents.js";
import { isObject, kindOf } from "./kinds.js";
import { fitsLeaf } from "./leaves.js";
import { isSameData } from "./storedData.js";
import type { IMark } from "./tree.js";
import { copyInitial } from "./walker.js";

/** Whether a built object can take the content of a stored one. */
export function fitsBuilt(
    stored: object,
    mark: IMark | undefined,
    { live, kind, copy }: Built,
    rules: IFieldRules,
): boolean {
    if (mark?.savedBy !== undefined) {
        const data = copyInitial(() => rules.types!.of(live)!.pair!.save(live), rules);
        return data !== undefined && isSameData((stored as Fields).value, data.value) && copy !== undefined;
    }
    if (mark?.unsaved !== undefined || live === rules.state) {
        return true;
    }
    const liveKind = kindUnder(live, rules);
    if (!isPlainObject(stored)) {
        return liveKind === kindOf(stored).kind && (kind !== "leaf" || fitsLeaf(live, stored)) && mayTake(live, stored);
    }
    const isInstance = (mark?.type ?? mark?.part ?? mark?.created ?? null) !== null;
    const isOfType =
        typeof mark?.type !== "string" ||
        rules.types!.of(live)?.prototype === rules.types!.byName.get(mark.type)?.prototype ||
        !rules.types!.byName.has(mark.type);
    return (
        (isInstance ? liveKind === "instance" && isOfType : liveKind === "plain" || !mark?.builtAt?.length) &&
        /plain|instance/.test(liveKind) &&
        mayTake(live, stored)
    );
}

/** Whether another value's built object can take the content that this value has stored of it. */
export function mayTakeLent(live: object, stored: object, { unsaved }: IMark): boolean {
    const { kind } = kindOf(live);
    return unsaved !== undefined
        ? kind !== "instance"
        : kind === "leaf"
          ? fitsLeaf(live, stored)
          : kindOf(stored).kind === (/list|set|map/.test(kind) ? kind : "plain");
}

/** A frozen object can be put back only if it needs no writing. */
function mayTake(live: object, stored: object): boolean {
    return (
        Object.isExtensible(live) ||
        !Object.isFrozen(live) ||
        Object.entries(stored).every(([key, item]) => isObject(item) || Object.is(item, (live as Fields)[key]))
    );
}

/** Which of an object's fields belong to the value; undefined if all do. */
export function fieldFilterOf(
    live: object,
    { state, fields, skip }: IFieldRules,
): ((key: string) => boolean) | undefined {
    const listed = live === state ? fields : undefined;
    return listed || skip ? (key) => !skip?.has(key) && (!listed || listed.includes(key)) : undefined;
}

/** Whether a live list holds what a stored one does, with no object among it, and what it was `built` with if that is given. */
export function hasSameFlatItems(
    stored: readonly unknown[],
    live: readonly unknown[],
    built: readonly unknown[] = stored,
): boolean {
    let count = 0;
    for (; count < stored.length && typeof stored[count] !== "object" && stored[count] !== undefined; count++) {
        if (!Object.is(stored[count], live[count]) || !Object.is(stored[count], built[count])) {
            return false;
        }
    }
    return count === stored.length && count === live.length && count === built.length;
}
