// A restore fills the objects that a `create` has made for an instance, and must not write into those that the game shares.
import { Node } from "@babylonjs/core/node.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { MaxDepth, SavedRef } from "../common/records.js";
import { runNow } from "../format/steps.js";
import { BuiltValue } from "./built.js";
import { hasGetter, shapeOf } from "./classFields.js";
import { fieldsOf, kindUnder } from "./contents.js";
import type { CreateCalls } from "./createCalls.js";
import { classNameOf, isObject, kindOf } from "./kinds.js";
import { copyLeaf, isSameLeaf } from "./leaves.js";
import { forEachObject } from "./markedTree.js";
import { vectorAt, VectorPrefix } from "./nodeVectors.js";
import type { Reviver } from "./reviver.js";
import { collectionOf } from "./storedData.js";
import { traverse } from "./traverse.js";
import { itemsOf } from "./tree.js";

/** Where in an instance an object is. */
export interface IPartPlace {
    /** The nearest instance that it is in, and the field of that one which leads to it. */
    readonly instance: object;
    readonly field: string;
    /** Whether it is one of the lists that a held node is read into, rather than an object of the game's. */
    readonly isOfNode?: boolean;
    /** Whether it is inside an object that was copied. */
    readonly isInCopy?: boolean;
}

/** For each stored value: the vectors and colours of its held nodes. */
const heldVectors = new WeakMap<object, Set<unknown>>();

/** Chooses the objects to fill, for one restore. */
export class SharedParts {
    /** The objects that differ from the save and are not known to be their instances' own, each with its first place. */
    private readonly _doubts = new Map<object, [place: IPartPlace, isFilled: boolean]>();
    /** The objects that the save has as they are now, in some place. Play has not changed those, but replaced them. */
    private readonly _unchanged = new Set<object>();

    /** `_isNew` tells the objects that this restore's `create` calls are known to have made. */
    public constructor(
        private readonly _reviver: Reviver,
        private readonly _calls: CreateCalls,
        private readonly _isNew: (live: object, stored: object) => boolean,
    ) {}

    /** Whether another call of a `create` could settle a doubt. */
    public get isUndecided(): boolean {
        return [...this._doubts.keys()].some((live) => !this._calls.isShared(live));
    }

    /** The object that takes the content of `stored`: `live` if that is the instance's own or has it already, or a copy. */
    public choose(stored: object, live: object, place: IPartPlace): object {
        if (place.isOfNode || this._calls.isOwn(live) || this._leadsToNew(live, stored)) {
            return live;
        }
        if (this.hasContent(live, stored)) {
            this._unchanged.add(live);
            return live;
        }
        // A held node's colour that play has not written into is assigned anew, and this one is then given to the node too.
        const isReplaced = place.isInCopy || Object.isFrozen(live) || ("r" in live && this.isOfHeldNode(stored));
        void ((isReplaced && mayCopy(live)) || this.doubt(live, place, !mayCopy(live)));
        return mayCopy(live) ? copyOf(live) : live;
    }

    /** Notes an object that may be shared, and whether it is filled all the same or copied. */
    public doubt(live: object, place: IPartPlace, isFilled: boolean): void {
        void (this._doubts.has(live) || this._doubts.set(live, [place, isFilled]));
    }

    /** Names each field whose object may be in use elsewhere. */
    public nameDoubts(): void {
        const { name, options } = this._reviver;
        const messages = new Set<string>();
        for (const [live, [{ instance, field }, isFilled]] of this._doubts) {
            const [isShared, isCopied] = [this._calls.isShared(live), !isFilled];
            const subject = `${classNameOf(instance)}.${field} in "${name}" has an object that the game ${isShared ? "shares" : "may share"}`;
            const outcome = isCopied
                ? "so the field gets a copy, and whatever else has that object does not see the saved content"
                : "but a copy could cut off its functions or closures, so it was filled";
            const advice = isShared
                ? "Put it in the state, or freeze it."
                : "If it is shared, put it in the state. If not, give the class a dispose, or put the content in its args.";
            void ((isCopied && this._unchanged.has(live)) || messages.add(`${subject}, ${outcome}. ${advice}`));
        }
        messages.forEach((message) => options.context.report({ code: "unsavableValue", message }));
    }

    /** The game has used a colour that `keepColor` was watching. If that is another `create`, it turns out to be a constant. */
    public nameLateUse(color: object, { instance, field }: IPartPlace): void {
        const { name, options } = this._reviver;
        const cause = `${classNameOf(instance)}.${field} in "${name}" was changed as soon as it was made`;
        const message = `${cause}, and code that kept the first colour may see another than before the load. Set it in create, from the args.`;
        queueMicrotask(
            () => this._calls.isShared(color) || options.context.report({ code: "unsavableValue", message }),
        );
    }

    /** Whether the save has an object as a vector or a colour of a held node. */
    public isOfHeldNode(stored: object): boolean {
        const { tree } = this._reviver;
        const { value, marks } = tree;
        if (!heldVectors.has(tree)) {
            const all = new Set();
            heldVectors.set(tree, all);
            forEachObject(value, (each) => {
                for (const [key, item] of marks!.get(each)?.node ? Object.entries(each) : []) {
                    void (key.startsWith(VectorPrefix) && all.add(marks!.get(item)?.link ?? item));
                }
            });
        }
        return heldVectors.get(tree)!.has(stored);
    }

    /** A constant holds nothing that a `create` has just made. */
    private _leadsToNew(root: object, stored: object): boolean {
        let isFound = false;
        runNow(
            traverse(root, this._reviver.options.rules, ({ live }) => {
                isFound ||= this._isNew(live, stored);
                return !isFound && !BuiltValue.HomeOf(live);
            }),
        );
        return isFound;
    }

    /** Whether filling `live` would change nothing in it, at any depth. */
    public hasContent(live: unknown, item: unknown, seen = new Map<object, unknown>(), depth = 0): boolean {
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
        if (mark?.ofNode) {
            const node = options.context.nodeOf(mark.ofNode[0]);
            return isSameLeaf(stored, live) || (!!node && vectorAt(node, mark.ofNode[1]) === live);
        }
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
            saved.every((each, at) => this.hasContent(present[at], each, seen, depth + 1))
        );
    }
}

/** A copy would lack private fields, and a closure among an instance's fields would go on using the original. */
function mayCopy(live: object): boolean {
    const { kind } = kindOf(live);
    const isCode = (key: string): boolean =>
        hasGetter(live, key) || (kind === "instance" && typeof (live as Fields)[key] === "function");
    return (
        !/plain|instance/.test(kind) ||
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
