// An object that a `create` puts in a field may be the instance's own, or a constant that the game shares. One call does
// not show which. Two do, if they have the same args and random numbers: a shared object comes again, and an own one is
// made again.
import { Node } from "@babylonjs/core/node.js";
import { runNow } from "../format/steps.js";
import { BuiltValue } from "./built.js";
import { fieldsOf, type IFieldRules, pathOf } from "./contents.js";
import { isObject } from "./kinds.js";
import { copyLeaf } from "./leaves.js";
import type { IReviveOptions } from "./reviver.js";
import { isSameData } from "./storedData.js";
import { type IVisit, traverse } from "./traverse.js";
import { itemsOf } from "./tree.js";
import { vectorsOf } from "./writtenVectors.js";

/** The instance that each object came with; null once another has come with it too. */
const holders = new WeakMap<object, object | null>();

/** One path in the instances of one type and args. */
interface IPlace {
    /** What the last call put there, and what that held then. */
    last?: [live: object, content: unknown];
    /** Whether two calls have put different objects there, and whether those were equal. */
    hasOthers?: boolean;
    isOwn?: boolean;
    /** Whether an object there has come with two instances. The others are then rows of the same table. */
    isShared?: boolean;
}

/** What the `create` calls of one restore have put in their instances. */
export class CreateCalls {
    /** The vectors that were made in calls which cannot be undone, and so have no second one to show that. */
    public readonly newVectors = new Set<unknown>();
    /** By type, args and path. */
    private readonly _places = new Map<string, IPlace>();
    private readonly _placeOf = new Map<object, IPlace>();

    public constructor(private readonly _options: IReviveOptions) {}

    /** Whether two instances have come with this very object, or with one in its place. */
    public isShared(live: object): boolean {
        return holders.get(live) === null || !!this._placeOf.get(live)?.isShared;
    }

    /** Whether calls with the same args have made equal objects in its place. */
    public isOwn(live: object): boolean {
        return !this.isShared(live) && !!this._placeOf.get(live)?.isOwn;
    }

    /** Whether a call with the same args has put another object in its place. */
    public hasOthers(live: object): boolean {
        return !!this._placeOf.get(live)?.hasOthers;
    }

    /** Notes an instance that has just been made. `key` stands for its type and its args. */
    public note(instance: object, key: string): void {
        const { rules, context } = this._options;
        const equal = new Map<object, IPlace>();
        /** Returns whether the last call had this object there, or an equal one. */
        const notePart = (live: object, path: string, content: unknown): boolean => {
            const place = this._places.get(path) ?? {};
            const [twin, twinContent] = place.last ?? [];
            holders.set(live, !holders.has(live) || holders.get(live) === instance ? instance : null);
            this._places.set(path, place);
            this._placeOf.set(live, place);
            place.last = [live, content];
            place.isShared ||= holders.get(live) === null;
            place.hasOthers ||= !!twin && twin !== live;
            void (twin && twin !== live && isSameData(content, twinContent) && equal.set(live, place));
            // The last call may have come to a shared one by another path.
            return equal.has(live) || (twin ? twin === live : this.isShared(live));
        };
        const visit = (it: IVisit): boolean => {
            const { live, kind, holder } = it;
            const isOthers = BuiltValue.HomeOf(live) || (holder && context.types.of(live)?.factory);
            if (isOthers || kind === "foreign" || (live instanceof Node && context.refOf(live))) {
                return false;
            }
            const path = `${key} ${pathOf(it)}`;
            for (const [name, vector] of live instanceof Node ? vectorsOf(live) : []) {
                notePart(vector, `${path} ${name}`, copyLeaf(vector));
            }
            if (!notePart(live, path, kind === "node" || contentOf(it, rules))) {
                // Objects that differ, at any depth, may be two rows of a table.
                for (let each = holder; each && equal.delete(each.live); each = each.holder);
            }
            return !this.isShared(live);
        };
        const entered = new Set<object>();
        const fieldsOfNode = ({ live }: IVisit): Record<string, unknown> | undefined =>
            entered.size < entered.add(live).size ? context.fieldsOfHeld(live as Node) : undefined;
        runNow(traverse(instance, rules, visit, fieldsOfNode));
        equal.forEach((place) => (place.isOwn = true));
    }
}

/** Runs some of the game's code, for which `Math.random` gives the numbers in `draws` first, and adds any further ones to those. */
export function withDraws<T>(draws: number[], run: () => T): T {
    const { random } = Math;
    let at = 0;
    const draw = new Proxy(random, { apply: () => (at < 0 ? random() : (draws[at++] ??= random())) });
    Reflect.set(Math, "random", draw);
    try {
        return run();
    } finally {
        // The game may have kept it.
        at = -1;
        void (Math.random === draw && (Math.random = random));
    }
}

/** What an object holds, with null for each object in it. */
function contentOf({ live, kind }: IVisit, rules: IFieldRules): unknown {
    const items = /plain|instance/.test(kind) ? Object.entries(fieldsOf(live, kind, rules)).flat() : itemsOf(live);
    return kind === "leaf" ? copyLeaf(live) : items.map((item) => (isObject(item) ? null : item));
}
