// Gives a `ValueBinding` a stored value, or the nodes that it has waited for.
import { type AsyncSteps, isThenable, runAtOnce } from "../common/asyncSteps.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { hasValue, type IStoredValue } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { Steps } from "../format/steps.js";
import type { IFieldValue, ValueBinding } from "./binding.js";
import { Built, type BuiltValue } from "./built.js";
import type { IValueContext } from "./context.js";
import { createInstances, wantedBy } from "./createInstances.js";
import { takeWaiting } from "./fill.js";
import { hasAssignableFields } from "./flatValues.js";
import { toTree } from "./markedTree.js";
import { MinPlainObjects } from "./plainCaptures.js";
import { applyFill, type PlainFill, planFill } from "./plainFill.js";
import { relink } from "./relink.js";
import { Reviver } from "./reviver.js";
import type { SavedValues } from "./savedValues.js";
import { NoValue } from "./storedData.js";
import { takeOut } from "./takeOut.js";
import { ValueCapture } from "./valueCapture.js";
import { readBox, setWaiting } from "./waiting.js";
import { followPair } from "./waitingReferences.js";
import { noteReads, watch } from "./watchedFields.js";

/** A restore of one value that has been checked, and whose instances are still to be made. */
export interface IPrepared {
    /** Takes the old instances out, and makes the saved ones. Throws what the game's code throws. */
    create(): AsyncSteps;
    /** Gives the object its values. Returns what the game's `load` returned, and throws what the game's code throws. */
    apply(references?: IValueContext): unknown;
}

/** What `planValue` has worked out for a stored value. */
const plans = new WeakMap<IStoredValue, { readonly built: BuiltValue; readonly fill: PlainFill }>();

/** Does ahead what it can of restoring a large `state` of plain data. It changes nothing. */
export function* planValue({ built, state, isWhole }: ValueBinding, stored: IStoredValue): Steps {
    if (
        state &&
        isWhole &&
        built?.root instanceof Built &&
        built.all.length >= MinPlainObjects &&
        hasAssignableFields(built.root)
    ) {
        const fill = yield* planFill(built.root, stored);
        void (fill && plans.set(stored, { built, fill }));
    }
}

/** Returns whether a plan has given the value all of `stored`. */
function applyPlan({ built, awaitedSections }: ValueBinding, stored: IStoredValue): boolean {
    const plan = plans.get(stored);
    plans.delete(stored);
    return !!plan && plan.built === built && !built.hasHomeless && awaitedSections.size === 0 && applyFill(plan.fill);
}

/**
 * Checks that the object can take a stored value, or with none its built one. Throws a `Failure` if this version of
 * the game cannot make it. It changes nothing.
 */
export function prepareValue(
    binding: ValueBinding,
    stored: IStoredValue | undefined,
    name: string,
    context: IValueContext,
): IPrepared {
    const isSaved = stored !== undefined && hasValue(stored) && !(binding.state && stored.value === undefined);
    const isReset = !isSaved && binding.built !== undefined;
    const source = isSaved ? stored : binding.initial;
    if (isSaved && binding.state && !isPlainObject(stored.value)) {
        throw new Failure("invalidInput", `The saved value of "${name}" has no fields, so its state cannot take it.`);
    }
    const options = binding.reviveOptions(context);
    const reviver = new Reviver(toTree(isReset || !source ? NoValue : source), name, options);
    reviver.prepare();
    const instances = context.types.hasFactories ? binding.instances : undefined;
    const read = (): unknown => (binding.built ? binding.live : undefined);
    return {
        *create() {
            if (instances) {
                const wanted = wantedBy(reviver, isReset);
                yield* createInstances(instances, reviver, wanted, takeOut(instances, read(), name, options, wanted));
            }
        },
        apply: (references = context) => {
            if (!isReset && !source) {
                return undefined;
            }
            // Only a `state` has a plan, and that is filled in place.
            const value = isReset
                ? reviver.reset()
                : applyPlan(binding, source!)
                  ? binding.state
                  : reviver.revive(read(), (source as { form?: string }).form);
            binding.last = isSaved
                ? { value: stored.value, ...(stored.marks && { marks: stored.marks }) }
                : (binding.initial ?? NoValue);
            binding.awaitedSections = reviver.awaited;
            binding.hasNodes = reviver.hasNodes;
            if (reviver.changedKey !== undefined) {
                references.noteChanged(reviver.changedKey ? `${name}.${reviver.changedKey}` : name);
            }
            return binding.state ? undefined : setValue(binding, value);
        },
    };
}

/**
 * Gives the value the nodes of the sections that were just `built`. Returns undefined if it had no use for them, and
 * otherwise what the game's `load` returned, if that was called.
 */
export function* relinkValue(
    binding: ValueBinding,
    built: ReadonlySet<string>,
    name: string,
    context: IValueContext,
): Steps<{ result: unknown } | undefined> {
    const read = new Set<unknown>();
    const box = binding.state
        ? { value: binding.state }
        : readBox(binding.status, () => noteReads(read, () => binding.live));
    const before = box.value;
    const { isFound, needsRestore, awaited } = yield* relink(
        box,
        built,
        name,
        binding.reviveOptions(context),
        binding.built ? undefined : read,
    );
    binding.awaitedSections = awaited;
    if (needsRestore) {
        const silent = Object.create(context, { report: { value: () => undefined } }) as IValueContext;
        const prepared = prepareValue(binding, binding.capture(name, silent, new ValueCapture(), null), name, context);
        runAtOnce(prepared.create());
        return { result: prepared.apply() };
    }
    if (box.value !== before) {
        setValue(binding, box.value);
    }
    return isFound ? { result: undefined } : undefined;
}

/** Hands a live value to a field or to `load`. */
function setValue(binding: ValueBinding, value: unknown): unknown {
    const options = binding.options as SavedValues<unknown> & Partial<IFieldValue>;
    const box = { value };
    setWaiting(box, binding.awaitedSections.size > 0 ? takeWaiting(box) : undefined);
    const follow = (): void =>
        binding.awaitedSections.size > 0
            ? followPair(binding.status, box, () => binding.live)
            : setWaiting(binding.status, undefined);
    const node = options.field?.node as Fields | undefined;
    const result: unknown = options.field ? options.field.set(box.value) : options.load!(box.value);
    void (node && box.value !== value && watch(node, "metadata", () => setWaiting(binding.status, undefined)));
    return isThenable(result) ? result.then(follow) : follow();
}
