import { isEngineObject } from "../liveness/engineObjects.js";
import { Hash } from "../liveness/hash.js";
import { accessorsOf } from "../values/classFields.js";
import { assignFields } from "../values/fill.js";

/** Whether a capture copies an object's contents. Any other it holds by reference. */
export type Enters = (value: object) => boolean;

/** An object's items, or else its keys and values in turns. */
export type Contents = ArrayLike<unknown> & Iterable<unknown>;

type TypedArray = Float64Array;

export const TypedArrays = [
    ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array],
    ...[Int32Array, Uint32Array, Float32Array, Float64Array, BigInt64Array, BigUint64Array],
];
const Collections = new Set(["Array", "Map", "Set", "Date", ...TypedArrays.map(({ name }) => name)]);

interface IKind {
    /** "Object", "Array", "Map" and so on, also for a subclass, and for an object of another realm. */
    readonly type: string;
    readonly isPlain: boolean;
    /** A plain object, a collection, or one of Babylon's vectors and colours. */
    readonly isPlainData: boolean;
    /** That, or an instance of one of the game's own classes. */
    readonly isGameData: boolean;
    /** Those that stand for its class's private fields. */
    readonly accessors: readonly string[];
}

const Plain: IKind = { type: "Object", isPlain: true, isPlainData: true, isGameData: true, accessors: [] };
/** By prototype, since each tick asks about each object. */
const kinds = new WeakMap<object, IKind>();

export function kindOf(value: object): IKind {
    const prototype: object | null = Object.getPrototypeOf(value);
    let kind = prototype === Object.prototype || prototype === null ? Plain : kinds.get(prototype);
    if (!kind) {
        const type = Object.prototype.toString.call(value).slice(8, -1);
        const isPlainData = Collections.has(type) || (type === "Object" && "asArray" in value);
        const isGameData = isPlainData || (type === "Object" && !isEngineObject(value));
        const accessors = isGameData && !isPlainData ? accessorsOf(value, false) : [];
        kind =
            Object.getPrototypeOf(prototype) === null
                ? Plain
                : { type, isPlain: false, isPlainData, isGameData, accessors };
        kinds.set(prototype!, kind);
    }
    return kind;
}

/** Babylon's marks of a change, which depend on when a vector or matrix was last drawn. */
const isMark = (key: string): boolean => key === "_isDirty" || key === "updateFlag" || key.startsWith("_isIdentity");

function read(object: object): Contents {
    const { type, isPlain, accessors } = kindOf(object);
    const contents: unknown[] = [];
    if (type === "Object") {
        for (const key of accessors.length > 0 ? [...Object.keys(object), ...accessors] : Object.keys(object)) {
            if (isPlain || !isMark(key)) {
                contents.push(key, (object as Record<string, unknown>)[key]);
            }
        }
    } else if (type === "Map") {
        (object as Map<unknown, unknown>).forEach((value, key) => contents.push(key, value));
    } else if (type === "Set") {
        (object as Set<unknown>).forEach((value) => contents.push(value));
    } else if (type === "Date") {
        contents.push((object as Date).getTime());
    } else {
        return (object as unknown[]).slice();
    }
    return contents;
}

function write(object: object, contents: Contents): void {
    const now = read(object);
    let index = 0;
    while (index < contents.length && Object.is(now[index], contents[index])) {
        index++;
    }
    // What has not changed may be frozen.
    if (index === contents.length && index === now.length) {
        return;
    }
    const { type } = kindOf(object);
    if (type === "Object") {
        writeFields(object as Record<string, unknown>, contents);
    } else if (type === "Array") {
        (object as unknown[]).length = contents.length;
        Object.assign(object, contents);
    } else if (type === "Date") {
        (object as Date).setTime(contents[0] as number);
    } else if (type === "Set") {
        (object as Set<unknown>).clear();
        Array.from(contents, (item) => (object as Set<unknown>).add(item));
    } else if (type === "Map") {
        (object as Map<unknown, unknown>).clear();
        for (let at = 0; at < contents.length; at += 2) {
            (object as Map<unknown, unknown>).set(contents[at], contents[at + 1]);
        }
    } else {
        (object as TypedArray).set(contents as TypedArray);
    }
}

/** A step may go through an object's keys, so their order comes back too. */
function writeFields(object: Record<string, unknown>, contents: Contents): void {
    const entries = Array.from({ length: contents.length / 2 }, (_, at) => [contents[2 * at], contents[2 * at + 1]]);
    const { isPlain } = kindOf(object);
    assignFields(object, Object.fromEntries(entries), (key) => isPlain || !isMark(key));
    if ("asArray" in object) {
        object._isDirty = true;
        (object.markAsUpdated as (() => void) | undefined)?.();
    }
}

/**
 * The contents of each object that a value leads to. Restoring them in place keeps what a copy would lose: the game's
 * own references, shared objects, cycles and classes.
 */
export class Capture {
    public constructor(
        public readonly root: unknown,
        public readonly objects = new Map<object, Contents>(),
    ) {}

    /** `root` is entered whatever `enters` says when `isRootEntered`. */
    public static Of(root: unknown, enters: Enters, isRootEntered = false): Capture {
        const objects = new Map<object, Contents>();
        if (typeof root === "object" && root !== null && (isRootEntered || enters(root))) {
            objects.set(root, read(root));
        }
        // The loop also visits what it adds.
        for (const contents of objects.values()) {
            for (const item of Array.isArray(contents) ? contents : []) {
                if (typeof item === "object" && item !== null && !objects.has(item) && enters(item)) {
                    objects.set(item, read(item));
                }
            }
        }
        return new Capture(root, objects);
    }

    /** Returns the root. */
    public restore(): unknown {
        this.objects.forEach((contents, object) => write(object, contents));
        return this.root;
    }

    /** All that it holds by reference: nodes, subjects, functions and the like. */
    public references(): unknown[] {
        const items = [[this.root], ...this.objects.values()].flatMap((each) => (Array.isArray(each) ? each : []));
        return items.filter((item) => isReference(item) && !this.objects.has(item));
    }

    /** Goes by values, not by which objects are shared. `nameOf` stands for what is held by reference. */
    public hash(nameOf: (reference: unknown) => string | undefined): number {
        const hashes = new Map<object, number>();
        const add = (hash: Hash, item: unknown): Hash => {
            const contents = this.objects.get(item as object);
            if (!contents) {
                const text =
                    typeof item === "number" ? "" : isReference(item) ? nameOf(item) : typeof item + String(item);
                return typeof item === "number" ? hash.add(item) : hash.addText(text ?? "");
            }
            if (!hashes.has(item as object)) {
                // This stands for an object that leads back to itself.
                hashes.set(item as object, 0);
                const inner = new Hash().add(contents.length);
                for (const each of contents) {
                    add(inner, each);
                }
                hashes.set(item as object, inner.value);
            }
            return hash.add(hashes.get(item as object)!);
        };
        return add(new Hash(), this.root).value;
    }
}

/** Whether a value has an identity. */
export function isReference(value: unknown): value is object {
    return Object(value) === value || typeof value === "symbol";
}
