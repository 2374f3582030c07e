// An object that a `create` puts in a field may be the instance's own, or a constant that the game shares. A restore
// fills the first kind, and must not write into the second.
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { MaxDepth, SavedRef } from "../common/records.js";
import { runNow } from "../format/steps.js";
import { shadow } from "../motion/adapter.js";
import { BuiltValue } from "./built.js";
import { hasGetter, shapeOf } from "./classFields.js";
import { fieldsOf, kindUnder } from "./contents.js";
import type { CreateCode, Origin } from "./fieldOrigins.js";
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
    readonly origin: Origin;
    /** What has made the outermost instance. */
    readonly code: CreateCode;
    /** Whether it is inside the object of that field. */
    readonly isInner?: boolean;
    /** Whether the class puts more than one thing in this very field, and so cannot count on one object staying there. */
    readonly isReassigned?: boolean;
    /** Whether it is inside an object that was copied. */
    readonly isInCopy?: boolean;
}

/** Chooses the objects to fill, for one restore. */
export class SharedParts {
    private readonly _named = new Set<string>();
    private _ofHeldNodes: Set<unknown> | undefined;

    /** `_isNew` tells the objects that this restore's `create` calls are known to have made. */
    public constructor(
        private readonly _reviver: Reviver,
        private readonly _isNew: (live: object, stored: object) => boolean,
    ) {}

    /** The object that takes the content of `stored`: `live` if that is the instance's own or has it already, or a copy. */
    public choose(stored: object, live: object, place: IPartPlace): object {
        const isOwn = isOwnObject(live, place);
        if (isOwn || this.hasContent(live, stored) || this._leadsToNew(live, stored)) {
            return live;
        }
        // A plain object with functions is more likely a row of a table than a service, and a load must not write into one.
        const isCopied = mayCopy(live, { ...place, isReassigned: place.isReassigned || isPlainObject(live) });
        // A material's colours are always assigned anew, and this one is then given to the material too.
        const isColor = "r" in live && this.isOfHeldNode(stored);
        const name = `${classNameOf(place.instance)}.${place.field}`;
        const isInDoubt = !isCopied || !(isOwn === false || isColor || place.isReassigned || place.isInCopy);
        if (isInDoubt && this._named.size < this._named.add(name).size) {
            const outcome = isCopied
                ? "so the field gets a copy, and whatever else has that object does not see the saved content"
                : "but it has functions or private fields, so it was filled";
            this._reviver.options.context.report({
                code: "unsavableValue",
                message: `${name} in "${this._reviver.name}" has an object that the game may share, ${outcome}. If it is shared, put it in the state. If not, have the class make it with a literal, new or clone(), and make the instance in create itself.`,
            });
        }
        return isCopied ? copyOf(live) : live;
    }

    /** Whether the save has an object as a vector or a colour of a held node. */
    public isOfHeldNode(stored: object): boolean {
        const { value, marks } = this._reviver.tree;
        if (!this._ofHeldNodes) {
            const all = (this._ofHeldNodes = new Set());
            forEachObject(value, (each) => {
                for (const [key, item] of marks!.get(each)?.node ? Object.entries(each) : []) {
                    void (key.startsWith(VectorPrefix) && all.add(marks!.get(item)?.link ?? item));
                }
            });
        }
        return this._ofHeldNodes.has(stored);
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

/** Whether the class has made the object at a place, rather than been given it. Undefined where the source leaves doubt. */
function isOwnObject(live: object, place: IPartPlace): boolean | undefined {
    const { origin, instance, field, code, isInner } = place;
    if (!origin.isNew) {
        return undefined;
    }
    const { isSet, isRead, isWrittenInto, isHidden } = code.useOf(instance, field, isInner);
    const isAsMade = origin.mayHaveMade(live);
    if (isWrittenInto || !field || !(isSet || (isHidden && !isAsMade && mayCopy(live, place)))) {
        return true;
    }
    // Code outside the class may have put a constant in place of what the class makes.
    return isAsMade === false ? (isRead && !isSet ? undefined : false) : isSet === isRead ? undefined : isRead;
}

/**
 * Until the result is called, adds the vectors that each new node has as its constructor puts it in the scene, each
 * clone of a vector, and each new colour.
 */
export function noteOwnVectors(scene: Scene, own: Set<unknown>): () => void {
    const first = scene.getUniqueId();
    const noting =
        <Args extends [TransformNode, ...unknown[]]>(add: (...args: Args) => void) =>
        (...args: Args): void => {
            const { uniqueId, position, scaling, rotation } = args[0];
            void (uniqueId > first && own.add(position).add(scaling).add(rotation));
            add.apply(scene, args);
        };
    const { clone } = Vector3.prototype;
    const undos = [
        shadow(scene, { addMesh: noting(scene.addMesh), addTransformNode: noting(scene.addTransformNode) }),
        shadow(Vector3.prototype, {
            clone(this: Vector3) {
                const copy = clone.call(this);
                return (own.add(copy), copy);
            },
        }),
    ];
    // A colour's constructor assigns `r`, and so calls a setter of the prototype.
    if (colorSets.add(own).size === 1) {
        Object.defineProperty(Color3.prototype, "r", { set: noteColor, configurable: true });
    }
    return () => {
        undos.forEach((undo) => undo());
        void (colorSets.delete(own) && colorSets.size === 0 && Reflect.deleteProperty(Color3.prototype, "r"));
    };
}

/** The sets that are being added to. Restores with an async `create` may overlap. */
const colorSets = new Set<Set<unknown>>();

function noteColor(this: Color3, value: number): void {
    Object.defineProperty(this, "r", { value, writable: true, enumerable: true, configurable: true });
    colorSets.forEach((own) => own.add(this));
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
