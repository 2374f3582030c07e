// Captures on their way to another peer. What both peers have built goes by a name, and comes back as that peer's own.
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Quaternion, Vector2, Vector3, Vector4 } from "@babylonjs/core/Maths/math.vector.js";
import * as v from "valibot";
import { describe } from "../common/checks.js";
import { anyNumber } from "../liveness/packing.js";
import { Capture, isReference, kindOf, Reach, TypedArrays } from "./capture.js";

/** A primitive that JSON has; [] for undefined; [index] for one of `objects`; ["name", name]; or ["bigint", digits]. */
const Item = v.union([
    anyNumber(),
    v.string(),
    v.boolean(),
    v.null(),
    v.strictTuple([]),
    v.strictTuple([v.number()]),
    v.strictTuple([v.picklist(["name", "bigint"]), v.string()]),
]);
export const EncodedCaptures = v.object({
    roots: v.array(Item),
    objects: v.array(v.object({ type: v.string(), name: v.optional(v.string()), contents: v.array(Item) })),
});
type Item = v.InferOutput<typeof Item>;
export type EncodedCaptures = v.InferOutput<typeof EncodedCaptures>;

const Builders: Record<string, (length: number) => object> = {
    Object: () => ({}),
    Array: () => [],
    Map: () => new Map(),
    Set: () => new Set(),
    Date: () => new Date(0),
    ...Object.fromEntries(TypedArrays.map((type) => [type.name, (length: number) => new type(length)])),
};

/** An instance's class, or else its type. Babylon's classes keep their names under a minifier. */
function classOf(object: object): string {
    const { type, isPlain } = kindOf(object);
    if (type !== "Object" || isPlain) {
        return type;
    }
    return `class ${(object as { getClassName?(): string }).getClassName?.() ?? object.constructor.name}`;
}

/** What a peer has built, under the names that every peer gives it. */
export class BuiltObjects {
    private readonly _names = new Map<unknown, string>();
    private readonly _objects = new Map<string, unknown>();
    /** Those of them whose contents a snapshot may set. */
    private readonly _data = new Set<unknown>();
    private readonly _prototypes = new Map<string, object>();

    public constructor() {
        const samples = [
            new Vector2(),
            new Vector3(),
            new Vector4(),
            new Quaternion(),
            new Color3(),
            new Color4(),
            new Matrix(),
        ];
        samples.forEach((sample) => this._prototypes.set(classOf(sample), Object.getPrototypeOf(sample)));
    }

    /** A thing may get several names, and goes by the first. */
    public add(name: string, thing: unknown): void {
        this._names.set(thing, this._names.get(thing) ?? name);
        this._objects.set(name, thing);
    }

    /** Names all that a capture leads to. With `isCopy`, its objects are not the game's, and only their classes count. */
    public addCapture(prefix: string, capture: Capture, isCopy: boolean): void {
        capture.references().forEach((each, index) => this.add(`${prefix} holds ${index}`, each));
        capture.reach.objects.forEach((object, index) => {
            this._prototypes.set(classOf(object), Object.getPrototypeOf(object));
            if (!isCopy) {
                this.add(`${prefix} has ${index}`, object);
                this._data.add(object);
            }
        });
    }

    /**
     * The captures must be of one moment, and then keep the objects that they share. With `isCopy` they decode to new
     * objects only. Throws for what another peer cannot have; `nameOf` is asked first.
     */
    public encode(
        captures: readonly Capture[],
        isCopy: boolean,
        nameOf: (thing: unknown) => string | undefined,
    ): EncodedCaptures {
        const all = new Map(
            captures.flatMap(({ reach, contents }) => contents.map((each, at) => [reach.objects[at], each] as const)),
        );
        const indices = new Map(Array.from(all.keys(), (object, index) => [object, index]));
        const encode = (item: unknown): Item => {
            if (!isReference(item)) {
                return item === undefined ? [] : typeof item === "bigint" ? ["bigint", String(item)] : (item as Item);
            }
            const name = indices.has(item) ? undefined : (nameOf(item) ?? this._names.get(item));
            if (name === undefined && !indices.has(item)) {
                const what = typeof item === "object" ? `an object of ${classOf(item)}` : `a ${typeof item}`;
                throw new Error(`The game's state holds ${what} that neither the level nor a spawner has made.`);
            }
            return name === undefined ? [indices.get(item)!] : ["name", name];
        };
        return {
            roots: captures.map(({ root }) => encode(root)),
            objects: Array.from(all, ([object, contents]) => ({
                type: classOf(object),
                name: !isCopy && this._data.has(object) ? this._names.get(object) : undefined,
                contents: Array.from(contents, encode),
            })),
        };
    }

    /** One capture, whose root is the list of the encoded roots. Throws for what this peer does not have. */
    public decode({ roots, objects }: EncodedCaptures, find: (name: string) => unknown): Capture {
        const targets = objects.map(({ type, name, contents }) => {
            const built = name === undefined ? undefined : this._objects.get(name);
            const prototype = this._prototypes.get(type);
            if (this._data.has(built) && classOf(built as object) === type) {
                return built as object;
            }
            if (name !== undefined || (!Object.hasOwn(Builders, type) && !prototype)) {
                throw new Error(
                    `The state holds an object of ${describe(type)}, and this peer has built none like it.`,
                );
            }
            return Object.hasOwn(Builders, type)
                ? Builders[type](contents.length)
                : (Object.create(prototype!) as object);
        });
        const decode = (item: Item): unknown => {
            if (!Array.isArray(item)) {
                return item;
            }
            if (item.length !== 2) {
                return item.length === 0 ? undefined : targets[item[0]];
            }
            const found = item[0] === "bigint" ? BigInt(item[1]) : (this._objects.get(item[1]) ?? find(item[1]));
            if (found === undefined) {
                throw new Error(`The state holds ${describe(item[1])}, which this peer lacks.`);
            }
            return found;
        };
        const reach = new Reach();
        targets.forEach((target) => reach.add(target));
        return new Capture(
            roots.map(decode),
            reach,
            objects.map(({ contents }) => contents.map(decode)),
        );
    }
}
