import type { Fields } from "../common/fields.js";
import { messageOf } from "../common/issues.js";
import { guard } from "../common/notify.js";
import type { IAspects } from "../state/aspects.js";
import type { Entry } from "../state/entry.js";
import type { References } from "../state/references.js";
import { copyStored, hashValue } from "../values/freeValues.js";
import type { TypeRegistry } from "../values/types.js";
import type { Aspect, IAspect, IAspectContext, ILinkedAspect } from "./aspect.js";

/** The aspects of one target, with their initial state. */
export class Aspects<Target extends { dispose(): void }> implements IAspects {
    private _initial: Fields = {};
    private _last: Fields = this._initial;

    /** `_entryOf` gives the target's entry, which is another once the game adds a `SaveBehavior` of its own. */
    public constructor(
        private readonly _target: Target,
        private readonly _list: readonly Aspect<Target>[],
        private readonly _entryOf: (target: Target) => Entry,
    ) {}

    public get awaitedSections(): string[] {
        const sections: string[] = [];
        for (const aspect of this._list) {
            (aspect as ILinkedAspect<Target>).awaitedSections?.(this._target)?.forEach((key) => sections.push(key));
        }
        return sections;
    }

    public noteInitial(types?: TypeRegistry): void {
        const initial: Fields = {};
        for (const aspect of this._list) {
            if (!("read" in aspect)) {
                aspect.noteInitial(this._target, types, this._entryOf(this._target).values.state);
                continue;
            }
            const value = keep(aspect.read(this._target), this._initial[aspect.name]);
            if (value !== undefined) {
                initial[aspect.name] = value;
            }
        }
        this._initial = this._last = initial;
    }

    public completeInitial(types: TypeRegistry): void {
        for (const aspect of this._list) {
            if (!("read" in aspect)) {
                aspect.completeInitial?.(this._target, types);
            }
        }
    }

    public hashInitial(seed: number): number {
        return this._list.reduce(
            (hash, aspect) => ("read" in aspect ? hash : aspect.hashInitial(this._target, hash)),
            hashValue({ value: this._initial }, seed),
        );
    }

    public capture(references: References): Fields {
        const context = this._contextOf(references);
        const last = this._last;
        let captured = last;
        for (const aspect of this._list) {
            const { name } = aspect;
            const value = "read" in aspect ? this._read(aspect, last[name]) : aspect.capture(this._target, context);
            if (!Object.is(value, last[name])) {
                captured = { ...captured, [name]: value };
            }
        }
        return (this._last = captured);
    }

    public changesIn(captured: Fields, references: References): Fields | undefined {
        const context = this._contextOf(references);
        let changes: Fields | undefined;
        for (const aspect of this._list) {
            const [value, initial] = [captured[aspect.name], this._initial[aspect.name]];
            const isInitial =
                value === undefined ||
                ("read" in aspect ? isSame(value, initial) : aspect.isInitial(this._target, value, context));
            if (!isInitial) {
                (changes ??= {})[aspect.name] = value;
            }
        }
        return changes;
    }

    public apply(saved: Fields | undefined, phase: "beforePlaces" | "afterPlaces", references: References): void {
        const target = this._target;
        const isBefore = phase === "beforePlaces";
        if (saved?.isDisposed && this._entryOf(target).options.isImplicit) {
            if (!isBefore) {
                guard(`Disposing of "${this._entryOf(target).id}"`, () => target.dispose(), references.report);
            }
            return;
        }
        for (const aspect of this._list) {
            try {
                if (isBefore === ((aspect as IAspect<Target>).movesNodes === true)) {
                    this._apply(aspect, saved?.[aspect.name], references);
                }
            } catch (error) {
                const message = `Setting the ${aspect.name} of "${this._entryOf(target).id}" threw: ${messageOf(error)}`;
                references.report({ code: "callbackFailed", message });
            }
        }
    }

    public relink(built: ReadonlySet<string>, references: References): void {
        for (const aspect of this._list) {
            if (!("read" in aspect)) {
                aspect.relink?.(this._target, built, this._contextOf(references));
            }
        }
    }

    /** Null says that the target has lost what it had at first, where undefined would bring that back. */
    private _read(aspect: IAspect<Target>, last: unknown): unknown {
        const value = keep(aspect.read(this._target), last);
        if (value !== undefined || this._initial[aspect.name] === undefined) {
            return value;
        }
        // A node that goes with other content has lost its buffers by the time that its state is kept.
        return this._entryOf(this._target).node?.isDisposed() ? last : null;
    }

    private _apply(aspect: Aspect<Target>, saved: unknown, references: References): void {
        if (saved !== undefined && saved !== null && !aspect.fits(saved)) {
            throw new TypeError("Its saved value is malformed.");
        }
        if (!("read" in aspect)) {
            return aspect.apply(this._target, saved, this._contextOf(references));
        }
        const value = saved === undefined ? this._initial[aspect.name] : saved;
        if (!isSame(aspect.read(this._target) ?? null, value ?? null)) {
            aspect.write(this._target, value ?? null);
        }
    }

    private _contextOf(references: References): IAspectContext {
        const { id, owner, values } = this._entryOf(this._target);
        return { id, section: owner?.key, state: values.state, references };
    }
}

/** A private copy of a value, which is `previous` itself if they are equal. */
function keep(value: unknown, previous: unknown): unknown {
    return typeof value === "object" && value !== previous ? copyStored(value, previous, {}) : value;
}

function isSame(value: unknown, stored: unknown): boolean {
    return Object.is(keep(value, stored), stored);
}
