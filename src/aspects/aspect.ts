import type { Fields } from "../common/fields.js";
import type { Entry } from "../state/entry.js";
import type { References } from "../state/references.js";
import type { ISettings } from "./settings.js";

/** What an aspect knows of the entry that it is read or written for. */
export interface IAspectContext {
    readonly entry: Pick<Entry, "id" | "owner">;
    /** Undefined while the built state is noted. */
    readonly references: References | undefined;
}

type WholeKey = "hold" | "read" | "isReadFinal" | "fits" | "write";

/** One kind of state of one kind of target. To add a kind, write one of these and list it in `kinds.ts`. */
export interface IAspect<Target, Value = unknown, Held = undefined> {
    /** Its key in a record, so part of the format. */
    readonly name: string;
    /** Whether it is set before nodes are placed, since setting it moves them. */
    readonly movesNodes?: boolean;
    /** Whether a restore calls `write` also with the value that the target has. */
    readonly isAlwaysWritten?: boolean;
    /** Whether disposing of a node changes what `read` gives, so that the last value stands for a disposed one. */
    readonly endsWithNode?: boolean;
    /** Whether what `read` gives never changes afterwards, so that it needs no copy. */
    readonly isReadFinal?: boolean;
    /** For a value that holds several settings. */
    readonly settings?: ISettings<Value, Held>;
    /** The live objects that the target is built with, such as its colour. The other methods are given them. */
    hold?(target: Target): Held;
    /** `held`, with what the game has set up between `SaveAll` and its first load or start. That then counts as built. */
    holdMore?(target: Target, held: Held): Held;
    /**
     * Data that a save can hold, which may share memory with the target. Undefined when the target has no such state.
     * It is called for every target in every capture, so it allocates nothing for the usual one.
     */
    read(target: Target, held: Held, context: IAspectContext): Value | undefined;
    /** For a value that differs from session to session: whether play has left the target as it was built. */
    isAsBuilt?(target: Target, held: Held): boolean;
    /** Whether a value from a file has the right shape. */
    fits(value: unknown): boolean;
    /**
     * Called with a value that differs, and that it must not keep. Null stands for no such state. It may return the key
     * of a section that the value refers to, to be called again once that is built.
     */
    write(target: Target, value: Value | null, held: Held, context: IAspectContext): string | void;
    /**
     * For a target that an instance holds, whose built state nobody saw: the methods that differ, so that `read` gives all
     * of the state. There is no `hold` but one given here. Null where the instance's value has this state instead.
     */
    // eslint-disable-next-line @typescript-eslint/no-explicit-any
    readonly whole?: Partial<Pick<IAspect<Target, any, Held>, WholeKey>> | null;
    /** Puts the target back as it was built. Default: `write` with what `read` gave then. */
    reset?(target: Target, held: Held, context: IAspectContext): void;
}

/** An aspect of any value. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Aspect<Target> = IAspect<Target, any, any>;

/**
 * The aspect of a property that is a number or a flag. `onWritten` follows each change. For a kind of target that games
 * have thousands of, give `read`: an engine reads a named property far faster than one whose name is in a variable.
 */
export function property<Target>(
    name: string,
    type: "number" | "boolean",
    { onWritten, read }: { onWritten?(target: Target): void; read?(target: Target): number | boolean } = {},
): IAspect<Target> {
    return {
        name,
        read: read ?? ((target) => (typeof (target as Fields)[name] === type ? (target as Fields)[name] : undefined)),
        fits: (value) => typeof value === type,
        write: (target, value) => {
            if (value !== null) {
                (target as Fields)[name] = value;
                onWritten?.(target);
            }
        },
    };
}

/** Names in the result of the save or load something that does not come back. `what` follows the entry's id. */
export function reportLoss({ entry, references }: IAspectContext, what: string): void {
    references?.report({ code: "unsavedObject", message: `"${entry.id}" ${what}` });
}

/** Whether a value is an array of numbers. */
export function isNumbers(value: unknown): value is number[] {
    return Array.isArray(value) && value.every((each) => typeof each === "number");
}
