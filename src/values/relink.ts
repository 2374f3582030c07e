import { Node } from "@babylonjs/core/node.js";
import { SavedRef } from "../common/records.js";
import type { Steps } from "../format/steps.js";
import { BuiltValue } from "./built.js";
import { fieldsOf, pathOf, subjectOf } from "./contents.js";
import { assignFields, fillItems, findNode, takeWaiting } from "./fill.js";
import type { IReviveOptions } from "./reviver.js";
import { type IVisit, traverse } from "./traverse.js";
import { itemsWithWaiting, waitingIn } from "./waiting.js";
import { isWatched, startWaiting } from "./watchedFields.js";

const CopyDoubt =
    "is a copy that was made while it waited for a node, and gets that node, also if the copy was meant to be without it. To give it up, set null or call clear() before copying";

const LoadDoubt =
    "waited for a node, and its load has copied the null, so it gets that node also if the game has set null since. Have load keep the object that it is given";

/** What a search of one value has found. */
export interface IRelinked {
    /** Whether it held a node or a reference that was due. */
    isFound: boolean;
    /** Whether one of those is in an object that cannot take a node in place: a frozen one, or what a `save` returned. */
    needsRestore: boolean;
    /** The sections of the references that still wait. */
    readonly awaited: Set<string>;
}

/**
 * Gives the objects of a live value the nodes of the sections that have just been `built`: for the references that
 * waited, and in place of the disposed nodes that those replace. For what a `save` has returned it only
 * looks, and `read` has the references that this took from watched fields.
 */
export function* relink(
    box: object,
    built: ReadonlySet<string>,
    name: string,
    { rules, context, built: own }: IReviveOptions,
    read: ReadonlySet<unknown> | undefined,
): Steps<IRelinked> {
    const isCopy = read !== undefined;
    const result: IRelinked = { isFound: false, needsRestore: false, awaited: new Set() };
    const isDue = (item: unknown): item is Node | SavedRef => {
        const ref = item instanceof SavedRef ? item : item instanceof Node && item.isDisposed() && context.refOf(item);
        return !!ref && built.has(ref.section);
    };
    const holders = new Set<IVisit>();
    const isMade = (it: IVisit | undefined): boolean =>
        it !== undefined && (rules.types!.of(it.live)?.pair !== undefined || isMade(it.holder));
    yield* traverse(box, rules, (it) => {
        const waiting = it.kind === "node" ? undefined : waitingIn(it.live);
        for (const ref of [...(waiting?.slots?.values() ?? []), ...(waiting?.members?.flat() ?? [])]) {
            void (isDue(ref) ? holders.add(it) : ref instanceof SavedRef && result.awaited.add(ref.section));
        }
        const isUnseen = (): boolean => (isCopy || !!it.holder) && !isMade(it) && isUnwatchedCopy(it, read);
        const doubt = holders.has(it) && (waiting!.doubt ?? (isUnseen() && (isCopy ? LoadDoubt : CopyDoubt)));
        if (doubt) {
            // The path starts at the box.
            const message = `${subjectOf(name, pathOf(it).slice(1))} ${doubt}.`;
            context.report({ code: "missingReference", message });
        }
        if (it.kind === "node" && isDue(it.live)) {
            holders.add(it.holder!);
        }
        return !(rules.isLenient && it.kind === "instance" && BuiltValue.HomeOf(it.live) !== own?.get(it.live));
    });
    result.isFound = holders.size > 0;
    result.needsRestore = [...holders].some((it) => isCopy || Object.isFrozen(it.live) || isMade(it));
    const resolve = (item: unknown): unknown => {
        const found = isDue(item) ? findNode(item, name, context) : item;
        void (found instanceof SavedRef && result.awaited.add(found.section));
        return found;
    };
    for (const { live, kind } of result.needsRestore ? [] : holders) {
        if (kind === "plain" || kind === "instance") {
            const slots = waitingIn(live)?.slots;
            const fields = fieldsOf(live, kind, rules);
            Object.keys(fields).forEach((key) => (fields[key] = resolve(slots?.get(key) ?? fields[key])));
            const waiting = takeWaiting(fields);
            assignFields(live, fields, () => false);
            startWaiting(live, waiting);
        } else {
            fillItems(live, kind, itemsWithWaiting(live, kind).map(resolve), true);
        }
    }
    return result;
}

/** Nothing tells `{ ...quest }` from `{ ...quest, target: null }`, or `new Set(targets)` from `new Set()`. */
function isUnwatchedCopy({ live, kind }: IVisit, read: ReadonlySet<unknown> | undefined): boolean {
    const isFollowed = /set|map/.test(kind)
        ? Object.hasOwn(live, "clear")
        : (kind === "list" && !read) ||
          [...waitingIn(live)!.slots!].every(([key, ref]) => isWatched(live, key) || read?.has(ref));
    return !isFollowed && Object.isExtensible(live);
}
