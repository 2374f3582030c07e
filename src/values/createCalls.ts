// An object that a `create` puts in a field may be the instance's own, or a constant that the game shares. One call does
// not show which. Two do: a shared object comes again, and an own one is made again.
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

/** What the `create` calls of one restore have put in their instances. */
export class CreateCalls {
    /** The objects for which another call with the same args has made an equal one in the same place. */
    public readonly own = new Set<object>();
    /** For each type and args: the objects of the first call by their paths, each with what it held then. */
    private readonly _firsts = new Map<string, Map<string, [live: object, content: unknown]>>();

    public constructor(private readonly _options: IReviveOptions) {}

    /** Whether two instances have come with this very object. */
    public isShared(live: object): boolean {
        return holders.get(live) === null;
    }

    /** Notes an instance that has just been made. `key` stands for its type and its args. */
    public note(instance: object, key: string): void {
        const { rules, context } = this._options;
        const first = this._firsts.get(key);
        const parts = new Map<string, [object, unknown]>();
        const equal = new Map<IVisit, object>();
        const hold = (live: object): unknown =>
            holders.set(live, !holders.has(live) || holders.get(live) === instance ? instance : null);
        const visit = (it: IVisit): boolean => {
            const { live, kind, holder } = it;
            const isOthers = BuiltValue.HomeOf(live) || (holder && context.types.of(live)?.factory);
            if (isOthers || kind === "foreign" || (live instanceof Node && context.refOf(live))) {
                return false;
            }
            const [path, content] = [pathOf(it).join(), kind === "node" || contentOf(it, rules)];
            const [twin, twinContent] = first?.get(path) ?? [];
            [live, ...(live instanceof Node ? vectorsOf(live) : [])].forEach(hold);
            parts.set(path, [live, content]);
            if (twin && twin !== live && isSameData(content, twinContent)) {
                equal.set(it, twin);
            } else if (twin !== live) {
                // Objects that differ, at any depth, may be two rows of a table.
                for (let each = holder; each && equal.delete(each); each = each.holder);
            }
            return !this.isShared(live);
        };
        const entered = new Set<object>();
        const fieldsOfNode = ({ live }: IVisit): Record<string, unknown> | undefined =>
            entered.size < entered.add(live).size ? context.fieldsOfHeld(live as Node) : undefined;
        runNow(traverse(instance, rules, visit, fieldsOfNode));
        equal.forEach((twin, { live }) => this.own.add(live).add(twin));
        this._firsts.set(key, first ?? parts);
    }
}

/** What an object holds, with null for each object in it. */
function contentOf({ live, kind }: IVisit, rules: IFieldRules): unknown {
    const items = /plain|instance/.test(kind) ? Object.entries(fieldsOf(live, kind, rules)).flat() : itemsOf(live);
    return kind === "leaf" ? copyLeaf(live) : items.map((item) => (isObject(item) ? null : item));
}
