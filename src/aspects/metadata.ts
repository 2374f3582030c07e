import type { Node } from "@babylonjs/core/node.js";
import { type Fields, isPlainObject, setField } from "../common/fields.js";
import { messageOf } from "../common/issues.js";
import type { IStoredValue } from "../common/records.js";
import type { References } from "../state/references.js";
import { ValueBinding } from "../values/binding.js";
import { checkMarks, hashValue, isSameValue } from "../values/freeValues.js";
import type { TypeRegistry } from "../values/types.js";
import { ValueWalker } from "../values/walker.js";
import type { IAspectContext, ILinkedAspect } from "./aspect.js";

/** "same" is the object that the node had at first, "other" another plain one, and "whole" anything else. */
type Form = "same" | "other" | "whole";
type Stored = IStoredValue & { form: Form };

/** Under this name `fields` holds metadata that is no plain object. */
const Whole = "metadata";

const bindings = new WeakMap<Node, MetadataBinding>();
/** The fields that each capture has reported, so that a thousand nodes of one kind make one issue. */
const reported = new WeakMap<References, Set<string>>();

/** A node's metadata, with a copy of those of its fields that can be saved. */
class MetadataBinding {
    private readonly _fields: Fields = {};
    public readonly values = new ValueBinding({ state: this._fields });
    /** The fields that cannot be saved, each with the cause. */
    private readonly _skipped = new Map<string, string>();
    private _last: Stored | undefined;
    /** Whether its initial state may lack instances of the game's classes. */
    public readonly lacksTypes: boolean;

    public constructor(
        private readonly _node: Node,
        private readonly _initial: unknown,
        types: TypeRegistry | undefined,
    ) {
        this._mirror(_initial, types);
        this.values.noteInitial("", types);
        this.lacksTypes = !types && this._skipped.size > 0;
    }

    public capture({ id, references }: IAspectContext): Stored {
        const { metadata } = this._node;
        this._mirror(metadata, references.types, id);
        const said = reported.get(references) ?? new Set();
        for (const [key, cause] of this._skipped) {
            if (!said.has(key)) {
                reported.set(references, said.add(key));
                references.report({ code: "unsavableValue", message: `${cause} SaveAll skips it, on any node.` });
            }
        }
        const { value, marks } = this.values.capture(`${id}.metadata`, references);
        const [form, last] = [this._formOf(metadata), this._last];
        const isSame = last && last.value === value && last.marks === marks && last.form === form;
        return isSame ? last : (this._last = { form, value, ...(marks && { marks }) });
    }

    public isInitial(stored: Stored, references: References): boolean {
        return stored.form === this._formOf(this._initial) && this.values.isInitial(stored, references);
    }

    public apply(saved: Stored | undefined, { id, references }: IAspectContext): void {
        const now = this.capture({ id, references: references.state.references(() => undefined) } as IAspectContext);
        // What has not changed is left alone, so that the objects in it stay the ones that the game knows.
        const hasNodes = this.values.awaitedSections.size > 0;
        if (
            !hasNodes &&
            (saved ? saved.form === now.form && isSameValue(saved, now) : this.isInitial(now, references))
        ) {
            return;
        }
        const form = saved?.form ?? this._formOf(this._initial);
        if (form === "same" && isPlainObject(this._initial)) {
            this._node.metadata = this._initial;
        } else if (form !== "whole" && now.form !== "other") {
            // Clones share their first metadata, so a node that was given its own must not write into that.
            this._node.metadata = now.form === "same" ? { ...this._node.metadata } : {};
        }
        this._mirror(this._node.metadata, references.types);
        if (saved) {
            checkMarks(saved);
        }
        this.values.apply(saved, `${id}.metadata`, references);
        if (saved && form !== "whole" && !isPlainObject(this._initial) && !Object.hasOwn(saved.value!, Whole)) {
            // Initial metadata that is no plain object is not a default for a field of one.
            delete this._fields[Whole];
        }
        this._writeBack(form);
    }

    public relink(built: ReadonlySet<string>, { id, references }: IAspectContext): void {
        this._mirror(this._node.metadata, references.types);
        this.values.relink(built, `${id}.metadata`, references);
        this._writeBack(this._formOf(this._node.metadata));
    }

    private _formOf(metadata: unknown): Form {
        return !isPlainObject(metadata) ? "whole" : metadata === this._initial ? "same" : "other";
    }

    /** Makes `_fields` those of `metadata` that can be saved. */
    private _mirror(metadata: unknown, types: TypeRegistry | undefined, id = ""): void {
        const isPlain = isPlainObject(metadata);
        const source: Fields = isPlain ? metadata : { [Whole]: metadata ?? null };
        this._skipped.clear();
        for (const key of Object.keys(source)) {
            const cause = refusalOf(source[key], isPlain ? `${id}.metadata.${key}` : `${id}.metadata`, types);
            if (cause === undefined) {
                setField(this._fields, key, source[key]);
            } else {
                this._skipped.set(key, cause);
            }
        }
        for (const key of Object.keys(this._fields)) {
            if (!Object.hasOwn(source, key) || this._skipped.has(key)) {
                delete this._fields[key];
            }
        }
    }

    private _writeBack(form: Form): void {
        const [node, fields] = [this._node, this._fields];
        if (form === "whole") {
            // It is left out if it could not be saved.
            node.metadata = Object.hasOwn(fields, Whole) ? fields[Whole] : node.metadata;
            return;
        }
        const metadata: Fields = node.metadata;
        for (const key of Object.keys(metadata)) {
            if (!Object.hasOwn(fields, key) && !this._skipped.has(key)) {
                delete metadata[key];
            }
        }
        for (const key of Object.keys(fields)) {
            if (!Object.hasOwn(metadata, key) || !Object.is(metadata[key], fields[key])) {
                setField(metadata, key, fields[key]);
            }
        }
    }
}

/** Why a value cannot be saved; undefined if it can. */
function refusalOf(value: unknown, name: string, types: TypeRegistry | undefined): string | undefined {
    if (Object(value) !== value && typeof value !== "symbol") {
        return undefined;
    }
    try {
        const walker = new ValueWalker(name, { types, node: (node) => node });
        walker.finish(walker.copy(value));
        return undefined;
    } catch (error) {
        return messageOf(error);
    }
}

/** Most nodes have no metadata, and get no binding until they do. */
function bindingOf(node: Node, { state, references }: IAspectContext, isNeeded = false): MetadataBinding | undefined {
    const hasAny = node.metadata !== null && node.metadata !== undefined;
    if (hasAny && node.metadata === state) {
        return undefined;
    }
    if ((hasAny || isNeeded) && !bindings.has(node)) {
        bindings.set(node, new MetadataBinding(node, null, references.types));
    }
    return bindings.get(node);
}

/** A node's `metadata`, saved as a `state` is. Metadata that is the `state` of its `SaveBehavior` is left to that. */
export const metadata: ILinkedAspect<Node> = {
    name: "metadata",
    noteInitial: (node, types, state) => {
        if (node.metadata === null || node.metadata === undefined || node.metadata === state) {
            bindings.delete(node);
        } else {
            bindings.set(node, new MetadataBinding(node, node.metadata, types));
        }
    },
    completeInitial: (node, types) => {
        if (bindings.get(node)?.lacksTypes) {
            bindings.set(node, new MetadataBinding(node, node.metadata, types));
        }
    },
    hashInitial: (node, seed) => bindings.get(node)?.values.hashInitial(seed) ?? hashValue({ value: null }, seed),
    capture: (node, context) => bindingOf(node, context)?.capture(context),
    isInitial: (node, stored, { references }) => bindings.get(node)?.isInitial(stored as Stored, references) ?? false,
    fits: (value) => isPlainObject(value) && ["same", "other", "whole"].includes(value.form as string),
    apply: (node, saved, context) => bindingOf(node, context, !!saved)?.apply((saved as Stored) ?? undefined, context),
    awaitedSections: (node) => bindings.get(node)?.values.awaitedSections,
    relink: (node, built, context) => bindingOf(node, context)?.relink(built, context),
};
