import type { Fields } from "../common/fields.js";
import type { References } from "../state/references.js";
import type { TypeRegistry } from "../values/types.js";

/** What an aspect knows of the entry that it is read or written for. */
export interface IAspectContext {
    readonly id: string;
    /** The key of its owner's section. */
    readonly section: string | undefined;
    /** The `state` of its `SaveBehavior`. */
    readonly state: object | undefined;
    readonly references: References;
}

/** One kind of state of one kind of target. To add a kind, write one of these and list it in `kinds.ts`. */
export interface IAspect<Target, Value = unknown> {
    /** Its key in a record, so part of the format. */
    readonly name: string;
    /** Whether it is set before nodes are placed, since setting it moves them. */
    readonly movesNodes?: boolean;
    /** Plain data, which may share memory with the target. Undefined when the target has no such state. */
    read(target: Target): Value | undefined;
    /** Whether a value from a file has the right shape. */
    fits(value: unknown): boolean;
    /** Called only with a value that differs, and that it must not keep. Null stands for no such state. */
    write(target: Target, value: Value | null): void;
}

/** The same for state that refers to other objects. It keeps its target's initial state itself. */
export interface ILinkedAspect<Target> {
    readonly name: string;
    noteInitial(target: Target, types: TypeRegistry | undefined, state: object | undefined): void;
    completeInitial?(target: Target, types: TypeRegistry): void;
    hashInitial(target: Target, seed: number): number;
    /** A stored value; undefined when the target has no such state and had none. */
    capture(target: Target, context: IAspectContext): unknown;
    isInitial(target: Target, captured: unknown, context: IAspectContext): boolean;
    fits(value: unknown): boolean;
    /** Undefined stands for the initial state. */
    apply(target: Target, saved: unknown, context: IAspectContext): void;
    awaitedSections?(target: Target): ReadonlySet<string> | undefined;
    relink?(target: Target, built: ReadonlySet<string>, context: IAspectContext): void;
}

/** An aspect of either sort. */
export type Aspect<Target> = IAspect<Target> | ILinkedAspect<Target>;

/** The aspect of a property that is a number or a flag. `onWritten` follows each change. */
export function property<Target>(
    name: string,
    type: "number" | "boolean",
    onWritten?: (target: Target) => void,
): IAspect<Target> {
    return {
        name,
        read: (target) => (typeof (target as Fields)[name] === type ? (target as Fields)[name] : undefined),
        fits: (value) => typeof value === type,
        write: (target, value) => {
            if (value !== null) {
                (target as Fields)[name] = value;
                onWritten?.(target);
            }
        },
    };
}

/** Whether a value is an array of numbers. */
export function isNumbers(value: unknown): value is number[] {
    return Array.isArray(value) && value.every((each) => typeof each === "number");
}
