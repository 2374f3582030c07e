// What kind of thing each object of a game's value is. Built-in classes are told by tag rather than `instanceof`, since
// a value may come from another realm.
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { Observer } from "@babylonjs/core/Misc/observable.js";
import { Node } from "@babylonjs/core/node.js";
import { isPlainObject } from "../common/fields.js";
import { MathTypes } from "../format/mathTypes.js";

/** A "leaf" is a vector, a colour, a date or binary data. A "foreign" object is never entered. */
export type ObjectKind = "plain" | "instance" | "list" | "set" | "map" | "leaf" | "node" | "foreign";

/** What the objects of one prototype are. */
export interface IKind {
    readonly kind: ObjectKind;
    /** Whether its class extends that of a list, a collection or a leaf. */
    readonly isSubclass: boolean;
}

/**
 * A method of each class of Babylon's, or of Node's timers, that games keep in their fields. Such an object's fields are
 * the engine's own. The classes are told by these names so that none of them ends up in a game's bundle.
 */
const EngineMethods =
    "getClassName notifyObservers runRenderLoop registerAction addAllToScene getHighestFrame " +
    "getAnimationByTargetProperty checkSupport executeStep getBodiesUsingConstraint _addSizeOptions setHitData " +
    "intersectsBoxMinMax getTextureCoordinates applyToGeometry isCompletelyInFrustum _animate hasRef";

const Plain: IKind = { kind: "plain", isSubclass: false };
const List: IKind = { kind: "list", isSubclass: false };
const kinds = new WeakMap<object, IKind>();

/** The kind of an object or a function. */
export function kindOf(live: object): IKind {
    const prototype: object | null = Object.getPrototypeOf(live);
    if (prototype === Object.prototype || prototype === null) {
        return Plain;
    }
    if (prototype === Array.prototype) {
        return List;
    }
    return kinds.get(prototype) ?? kinds.set(prototype, classify(live, prototype)).get(prototype)!;
}

/** Whether a value is an object or a function. */
export function isObject(value: unknown): value is object {
    return typeof value === "object" ? value !== null : typeof value === "function";
}

/** How many vertices a node and its descendants have. It tells one model from another. */
export function vertexCountOf(node: Node): number {
    return node
        .getChildren()
        .reduce((sum, child) => sum + vertexCountOf(child), (node as AbstractMesh).getTotalVertices?.() ?? 0);
}

/** The ancestor of a node that has no parent, or the node itself. */
export function topOf(node: Node): Node {
    return node.parent ? topOf(node.parent) : node;
}

/** The name of the built-in class that `value` is or extends, such as "Map"; "Object" for most others. */
export function tagOf(value: unknown): string {
    return Object.prototype.toString.call(value).slice(8, -1);
}

/** The name of an object's class, for a message. */
export function classNameOf(live: object): string {
    return live.constructor?.name || "a class with no name";
}

function classify(live: object, prototype: object): IKind {
    const tag = tagOf(live);
    const isSubclass = classNameOf(prototype) !== tag;
    const math = MathTypes.find(([Type]) => live instanceof Type);
    if (math) {
        return { kind: "leaf", isSubclass: prototype !== math[0].prototype };
    }
    if (ArrayBuffer.isView(live) ? tag !== "DataView" : tag === "ArrayBuffer" || tag === "Date") {
        return { kind: "leaf", isSubclass };
    }
    if (tag === "Array" || tag === "Set" || tag === "Map") {
        return { kind: tag === "Array" ? "list" : tag === "Set" ? "set" : "map", isSubclass };
    }
    if (isPlainObject(live)) {
        return Plain;
    }
    const isForeign =
        tag !== "Object" || live instanceof Observer || EngineMethods.split(" ").some((name) => name in prototype);
    return { kind: live instanceof Node ? "node" : isForeign ? "foreign" : "instance", isSubclass: false };
}

/** Whether an object is a literal or a list of no subclass. */
export function isPlainData(object: object): boolean {
    return Object.getPrototypeOf(object) === (Array.isArray(object) ? Array.prototype : Object.prototype);
}
