// An object that a `create` puts in a field may be the instance's own, or a constant that the game shares. A restore
// fills the first kind, and must not write into the second.
import { Node } from "@babylonjs/core/node.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { MaxDepth, SavedRef } from "../common/records.js";
import { runNow } from "../format/steps.js";
import { BuiltValue } from "./built.js";
import { hasGetter, shapeOf } from "./classFields.js";
import { fieldsOf, kindUnder, traverse } from "./contents.js";
import type { Origin } from "./fieldOrigins.js";
import { classNameOf, isObject, kindOf } from "./kinds.js";
import { copyLeaf, isSameLeaf } from "./leaves.js";
import type { Reviver } from "./reviver.js";
import { collectionOf } from "./storedData.js";
import { itemsOf } from "./tree.js";

/** Where in an instance an object is. */
export interface IPartPlace {
    /** The nearest instance that it is in, and the field of that one which leads to it. */
    readonly instance: object;
    readonly field: string;
    readonly origin: Origin;
    /** Whether the class puts more than one thing in this very field, and so cannot count on one object staying there. */
    readonly isReassigned?: boolean;
    /** Whether it is inside an object that was copied. */
    readonly isInCopy?: boolean;
}

/** Chooses the objects to fill, for one restore. */
export class SharedParts {
    private readonly _named = new Set<string>();

    /** `_isNew` tells the objects that this restore's `create` calls are known to have made. */
    public constructor(
        private readonly _reviver: Reviver,
        private readonly _isNew: (live: object) => boolean,
    ) {}

    /** The object that takes the content of `stored`: `live` if that is the instance's own or has it already, or a copy. */
    public choose(stored: object, live: object, place: IPartPlace): object {
        if (place.origin.isNew || this._hasContent(live, stored, new Map(), 0) || this._leadsToNew(live)) {
            return live;
        }
        const isCopied = mayCopy(live, place);
        const name = `${classNameOf(place.instance)}.${place.field}`;
        const isInDoubt = !isCopied || !(place.isReassigned || place.isInCopy);
        if (isInDoubt && this._named.size < this._named.add(name).size) {
            const outcome = isCopied
                ? "so the field gets a copy, and whatever else has that object does not see the saved content"
                : "but it has functions or private fields, so it was filled";
            this._reviver.options.context.report({
                code: "unsavableValue",
                message: `${name} in "${this._reviver.name}" has an object that the game may share, ${outcome}. If it is shared, put it in the state. If not, have the class make it with a literal, new or clone().`,
            });
        }
        return isCopied ? copyOf(live) : live;
    }

    /** A constant holds nothing that a `create` has just made. */
    private _leadsToNew(root: object): boolean {
        let isFound = false;
        runNow(
            traverse(root, this._reviver.options.rules, ({ live }) => {
                isFound ||= this._isNew(live);
                return !isFound && !BuiltValue.HomeOf(live);
            }),
        );
        return isFound;
    }

    /** Whether filling `live` would change nothing in it, at any depth. */
    private _hasContent(live: unknown, item: unknown, seen: Map<object, unknown>, depth: number): boolean {
        const { tree, made, options } = this._reviver;
        if (item instanceof SavedRef) {
            return options.context.nodeOf(item) === live;
        }
        if (!isObject(item) || !isObject(live) || item instanceof Node) {
            return Object.is(item, live);
        }
        const stored = tree.marks!.get(item)?.link ?? item;
        const mark = tree.marks!.get(stored);
        const known = seen.get(stored) ?? made.get(stored) ?? this._reviver.builtOf(stored)?.live;
        if (known !== undefined || (mark?.unsaved ?? mark?.savedBy ?? mark?.node) !== undefined) {
            return known === undefined || known === live;
        }
        seen.set(stored, live);
        const [{ kind }, liveKind] = [kindOf(stored), kindUnder(live, options.rules)];
        if (kind !== (liveKind === "instance" ? "plain" : liveKind) || kind === "leaf" || depth > MaxDepth) {
            return kind === "leaf" && isSameLeaf(stored, live);
        }
        const fields = isPlainObject(stored) ? fieldsOf(live, liveKind, options.rules) : undefined;
        const [saved, present] = [
            itemsOf(stored),
            fields ? Object.keys(stored).map((key) => fields[key]) : itemsOf(live),
        ];
        return (
            saved.length === (fields ? Object.keys(fields) : present).length &&
            saved.every((each, at) => this._hasContent(present[at], each, seen, depth + 1))
        );
    }
}

/** A copy would lack private fields, and a closure among its fields would go on using the original. */
function mayCopy(live: object, { isReassigned }: IPartPlace): boolean {
    const isCode = (key: string): boolean =>
        hasGetter(live, key) || (!isReassigned && typeof (live as Fields)[key] === "function");
    return (
        !/plain|instance/.test(kindOf(live).kind) ||
        (shapeOf(Object.getPrototypeOf(live)).privateFields.length === 0 && !Object.keys(live).some(isCode))
    );
}

/** A shallow copy. */
function copyOf(live: object): object {
    const { kind } = kindOf(live);
    const copy =
        kind === "leaf"
            ? copyLeaf(live)
            : /list|set|map/.test(kind)
              ? collectionOf(kind, [...itemsOf(live)])
              : { ...live };
    return Object.setPrototypeOf(copy, Object.getPrototypeOf(live));
}
