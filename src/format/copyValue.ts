import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Quaternion, Vector2, Vector3, Vector4 } from "@babylonjs/core/Maths/math.vector.js";
import { Node } from "@babylonjs/core/node.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { MaxDepth, MaxUnpackedBytes, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";

/** What a hook returns for a node that is not there yet: null in a field, and left out of a `Set` or a `Map`'s keys. */
export const Absent = Symbol();

/** What to put in the place of nodes and of references to them. With no hook, they cannot be copied. */
export interface ICopyHooks {
    node?(node: Node): unknown;
    ref?(ref: SavedRef): unknown;
}

// What a container counts for, roughly its memory, so that a structure that shares its branches is refused early.
const ContainerBytes = 32;

/** Makes deep, checked copies of the values that a save can hold. All copies of one copier share the size limit. */
export class Copier {
    private _name = "";
    private _bytes = 0;
    // The way from the value's root to where the copy is now, kept for error messages.
    private readonly _containers: object[] = [];
    private readonly _keys: (string | number)[] = [];

    public constructor(
        private readonly _hooks: ICopyHooks = {},
        private readonly _maxBytes = MaxUnpackedBytes,
    ) {}

    /** Copies a value. A `Failure` calls it `name`. */
    public copy(value: unknown, name: string): unknown {
        this._name = name;
        return this._field(value, 0);
    }

    /** Copies the fields of a `state` object, which may be of any class. */
    public copyFields(state: object, name: string): Fields {
        this._name = name;
        this._enter(state, 0);
        return this._fields(state as Fields, 0);
    }

    private _field(value: unknown, depth: number): unknown {
        const copy = this._value(value, depth);
        return copy === Absent ? null : copy;
    }

    private _value(value: unknown, depth: number): unknown {
        switch (typeof value) {
            case "object":
                return value === null ? null : this._object(value, depth);
            case "string":
                this._spend(value.length, depth);
                return value;
            case "function":
            case "symbol":
                throw this._refuse(depth, `is a ${typeof value}, which cannot be saved`);
            default:
                return value;
        }
    }

    private _object(value: object, depth: number): unknown {
        if (Array.isArray(value)) {
            this._enter(value, depth, value.length);
            return this._items(value, depth, true);
        }
        if (isPlainObject(value)) {
            this._enter(value, depth);
            return this._fields(value, depth);
        }
        this._spend(ContainerBytes, depth);
        if (isMathValue(value)) {
            return value.clone();
        }
        if (value instanceof Node && this._hooks.node) {
            return this._hooks.node(value);
        }
        if (value instanceof SavedRef && this._hooks.ref) {
            return this._hooks.ref(value);
        }
        return this._builtIn(value, depth);
    }

    // By tag rather than `instanceof`, since a value may come from another realm.
    private _builtIn(value: object, depth: number): unknown {
        const tag = Object.prototype.toString.call(value).slice(8, -1);
        if (ArrayBuffer.isView(value) && tag !== "DataView") {
            this._spend(value.byteLength, depth);
            return new (globalThis as unknown as Record<string, new (from: object) => object>)[tag](value);
        }
        const className = value.constructor?.name;
        switch (tag === className ? tag : "") {
            case "Date":
                return new Date((value as Date).getTime());
            case "ArrayBuffer":
                this._spend((value as ArrayBuffer).byteLength, depth);
                return (value as ArrayBuffer).slice(0);
            case "Set":
                this._enter(value, depth, (value as Set<unknown>).size);
                return new Set(this._items([...(value as Set<unknown>)], depth, false).filter((x) => x !== Absent));
            case "Map":
                this._enter(value, depth, (value as Map<unknown, unknown>).size);
                return this._map(value as Map<unknown, unknown>, depth);
            default:
                throw this._refuse(depth, `is an instance of ${className}, which cannot be saved`);
        }
    }

    private _items(items: readonly unknown[], depth: number, keepsGaps: boolean): unknown[] {
        const copy: unknown[] = [];
        for (let index = 0; index < items.length; index++) {
            this._keys[depth] = index;
            copy.push(keepsGaps ? this._field(items[index], depth + 1) : this._value(items[index], depth + 1));
        }
        return copy;
    }

    private _fields(fields: Fields, depth: number): Fields {
        // A spread is the quickest copy, and keeps `__proto__` as data. Numbers and booleans need nothing more.
        const copy = { ...fields };
        for (const key in copy) {
            const value = copy[key];
            this._bytes += 8;
            if (typeof value !== "number" && typeof value !== "boolean") {
                this._keys[depth] = key;
                copy[key] = this._field(value, depth + 1);
            }
        }
        return copy;
    }

    private _map(map: Map<unknown, unknown>, depth: number): Map<unknown, unknown> {
        const copy = new Map<unknown, unknown>();
        for (const [key, value] of map) {
            this._keys[depth] = typeof key === "string" ? key : copy.size;
            const copiedKey = this._value(key, depth + 1);
            if (copiedKey !== Absent) {
                copy.set(copiedKey, this._field(value, depth + 1));
            }
        }
        return copy;
    }

    private _enter(container: object, depth: number, length = 0): void {
        this._containers[depth] = container;
        // A cycle would reach the depth limit too, so it is looked for only there, and when the size runs out.
        if (depth >= MaxDepth) {
            throw this._findCycle(depth) ?? this._refuse(4, `nests more than ${MaxDepth} deep`, "tooLarge");
        }
        this._spend(ContainerBytes + length * 8, depth);
    }

    private _spend(bytes: number, depth: number): void {
        this._bytes += bytes;
        if (this._bytes > this._maxBytes) {
            const problem = `takes the save past ${this._maxBytes / 2 ** 20} MiB`;
            throw this._findCycle(depth) ?? this._refuse(Math.min(depth, 4), problem, "tooLarge");
        }
    }

    private _findCycle(depth: number): Failure | undefined {
        const way = this._containers.slice(0, depth);
        const repeat = way.findIndex((container, index) => way.indexOf(container) < index);
        return repeat < 0 ? undefined : this._refuse(repeat, "contains itself, which cannot be saved");
    }

    private _refuse(depth: number, problem: string, status: "invalidInput" | "tooLarge" = "invalidInput"): Failure {
        const path = this._keys.slice(0, depth).join(".");
        return new Failure(status, `${depth > 0 ? `The field ${path}` : "The value"} of "${this._name}" ${problem}.`);
    }
}

function isMathValue(value: object): value is { clone(): unknown } {
    return (
        value instanceof Vector3 ||
        value instanceof Quaternion ||
        value instanceof Vector2 ||
        value instanceof Vector4 ||
        value instanceof Color3 ||
        value instanceof Color4
    );
}
