// Gives a prefab that runs again the very objects that its args share with the rest of the game.
import { type Fields, isPlainObject } from "../common/fields.js";
import { guard } from "../common/notify.js";
import { type IRecord, type IStoredValue, MarkKind, type SavedRef } from "../common/records.js";
import type { GameState } from "../state/gameState.js";
import { argsOf, extraOf } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import type { ValueBinding } from "../values/binding.js";
import { BuiltValue } from "../values/built.js";
import type { IValueContext } from "../values/context.js";
import { assignFields, fillItems } from "../values/fill.js";
import { isObject, kindOf } from "../values/kinds.js";
import { fillLeaf } from "../values/fillLeaf.js";
import { copyLeaf, fitsLeaf } from "../values/leaves.js";
import { forEachObject, toTree } from "../values/markedTree.js";
import { vectorAt } from "../values/nodeVectors.js";
import { Reviver } from "../values/reviver.js";
import { ValueStatus } from "../values/shares.js";
import { copyData, isSameData } from "../values/storedData.js";
import { itemsWithWaiting, waitingIn } from "../values/waiting.js";
import { startWaiting } from "../values/watchedFields.js";
import type { SpawnArgs } from "./spawnArgs.js";

/** The restore in which the args of a spawn have made each shared object. */
const madeIn = new WeakMap<object, IValueContext>();

/**
 * Live args. A prefab must build what it built before, so an object that the game has already gets the content that it
 * had at the spawn, until `putBack` is called.
 */
export function reviveArgs(
    stored: IStoredValue,
    name: string,
    context: IValueContext,
): { args: unknown; awaited: ReadonlySet<string>; putBack(): void } {
    const { shares, types } = context;
    const tree = toTree(stored);
    const ids = tree.notable.flatMap((each) => tree.marks!.get(each)!.shared ?? []);
    const found = new Set(ids.map((id) => shares.get(id)).filter(isObject));
    const unfilled = [...found].filter((live) => shares.unfilled.has(live));
    // Unlike `shares.args`, this status is in no game, so the objects of other args count as another value's.
    const status = Object.assign(new ValueStatus(), { restore: { isLoad: true } });
    const reviver = new Reviver(tree, name, { rules: { types }, context, status });
    forEachObject(tree.marks && tree.value, (each) => {
        const { ofNode, shared } = tree.marks!.get(each) ?? {};
        const node = ofNode && context.nodeOf(ofNode[0]);
        // The restore is still to give the node a built vector that play had given it.
        const other = shares.get(shared);
        const vector = node && (other && BuiltValue.HomeOf(other) ? other : vectorAt(node, ofNode[1]));
        void (node && fitsLeaf(vector, each) && found.add(vector) && reviver.bind(each, vector));
    });
    const undos = [...found].filter((live) => madeIn.get(live) !== context).map(noteContent);
    reviver.prepare();
    const args = reviver.reviveOrNull();
    for (const live of [...reviver.made.values()].filter((each) => shares.idOf(each as object)) as object[]) {
        shares.set(live, shares.args);
        if (!found.has(live)) {
            madeIn.set(live, context);
            unfilled.push(live);
        }
    }
    // A value that has one of these has its later content.
    unfilled.forEach((live) => shares.unfilled.add(live));
    return { args, awaited: reviver.awaited, putBack: () => undos.splice(0).forEach((undo) => undo()) };
}

/** Spawns are built before any value is restored, so the built objects of `owners` get their saved ids ahead of that. */
export function findBuiltArgs(state: GameState, owners: readonly Owner[]): void {
    // The restore of each value names what is wrong with it.
    const silent = state.references(() => undefined);
    const find = (binding: ValueBinding | undefined, stored: unknown): void => {
        if (binding?.built && isPlainObject(stored) && Array.isArray(stored.marks) && stored.marks.length > 3) {
            const tree = (): ReturnType<typeof toTree> => toTree(stored as unknown as IStoredValue);
            guard("", () => new Reviver(tree(), "", binding.reviveOptions(silent)).prepare(), silent.report);
        }
    };
    for (const { key, entries, namesakes } of owners) {
        for (const record of state.pending.recordsOf(key)) {
            const entry = entries.get(record.id);
            // Which record a namesake takes is not known yet.
            if (entry && !namesakes?.has(entry.name)) {
                find(entry.values, record);
                find(entry.aspects?.metadata, extraOf(record).aspects?.metadata);
            }
        }
    }
}

/** Of the sections whose nodes a spawn's args lack, those that its records do not refer to, and that so never reach it. */
export function notAwaitedBy(records: readonly IRecord[], sections: ReadonlySet<string>): Set<string> {
    const left = new Set(sections);
    void (
        left.size > 0 &&
        records.forEach(({ value, extra }) => copyData([value, extra], (ref) => left.delete((ref as SavedRef).section)))
    );
    return left;
}

/** The spawns that stay through a transition keep their args, whose objects get the ids that the new records have for them. */
export function rejoinArgs({ pending, shares }: GameState, args: SpawnArgs): void {
    for (const [owner, objects] of args.byOwner) {
        const { value, marks = [] } = argsOf(pending.metadataOf(owner.key) ?? owner.metadata);
        const byNumber = marks.length > 0 && new Map(Array.from(objects, ([live, number]) => [number, live]));
        for (let at = 0; byNumber && at < marks.length; at += 3) {
            const [live, id] = [byNumber.get(marks[at] as number), marks[at + 2] as string];
            if (
                marks[at + 1] === MarkKind.shared &&
                live &&
                !shares.get(id) &&
                isSameData(value, owner.metadata.args)
            ) {
                shares.set(live, shares.args, id);
            }
        }
        args.mark(owner);
    }
}

/** Returns what gives an object the content back that it has now, one level deep. */
function noteContent(live: object): () => void {
    const { kind } = kindOf(live);
    if (kind === "leaf") {
        const copy = copyLeaf(live);
        return () => fillLeaf(live, copy);
    }
    if (kind === "list" || kind === "set" || kind === "map") {
        const items = itemsWithWaiting(live, kind).slice();
        return () => fillItems(live, kind, items, true);
    }
    const [waiting, fields] = [waitingIn(live), { ...live } as Fields];
    return () => {
        void (Object.isFrozen(live) || assignFields(live, fields));
        startWaiting(live, waiting);
    };
}
