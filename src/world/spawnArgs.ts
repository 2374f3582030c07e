// The objects of a spawn's args that the game has elsewhere too. Each is stored under its shared id in both places.
import { MarkKind } from "../common/records.js";
import type { Owner } from "../state/owner.js";
import { BuiltValue } from "../values/built.js";
import type { Shares } from "../values/shares.js";
import type { ValueCapture } from "../values/valueCapture.js";

/** The objects of some args, each with its number in their stored value. */
export type ArgsObjects = Map<object, number>;

/** The live args of the spawns that are in the scene. */
export class SpawnArgs {
    /** It lacks the spawns whose args have no object. */
    public readonly byOwner = new Map<Owner, ArgsObjects>();
    /** Whether a spawn has come since the last `share`. */
    private _hasNew = false;

    public constructor(private readonly _shares: Shares) {}

    public add(owner: Owner, objects: ArgsObjects): void {
        if (objects.size > 0) {
            this.byOwner.set(owner, objects);
            this._hasNew = true;
            this.mark(owner);
        }
    }

    /** Gives ids to the objects that two spawns have, or a spawn and a value of a `capture` that has just been made. */
    public share(capture: ValueCapture): void {
        if (!this._hasNew && capture.seen.size === 0 && !this._shares.isInUse) {
            return;
        }
        const met = new Set<object>();
        const isShared = (live: object): boolean => met.size === met.add(live).size || capture.seen.has(live);
        this.byOwner.forEach((_, owner) => this._identify(owner, isShared));
        this.byOwner.forEach((_, owner) => this.mark(owner) && (capture.isStale = true));
        this._hasNew = false;
    }

    /** A spawn is about to be unloaded. No capture tells which of its args the rest of the game has, so all get ids. */
    public keep(owner: Owner): void {
        this._identify(owner, (live) => !BuiltValue.HomeOf(live));
        this.mark(owner);
    }

    /** Brings the ids in a spawn's metadata up to date. Returns whether they were not. */
    public mark(owner: Owner): boolean {
        const { _shares: shares } = this;
        const was = owner.metadata.argsMarks ?? [];
        const marks = was.flatMap((_, at) => (at % 3 || was[at + 1] === MarkKind.shared ? [] : was.slice(at, at + 3)));
        this.byOwner.get(owner)?.forEach((number, live) => {
            void (shares.idOf(live) && marks.push(number, MarkKind.shared, shares.set(live, shares.args)));
        });
        const isOther = marks.length !== was.length || marks.some((each, at) => each !== was[at]);
        void (isOther && (owner.metadata = { ...owner.metadata, argsMarks: marks.length > 0 ? marks : undefined }));
        return isOther;
    }

    /** An object that a value was built with is shared too, unless only the spawn's own values were. */
    private _identify(owner: Owner, isShared: (live: object) => boolean): void {
        for (const live of this.byOwner.get(owner)?.keys() ?? []) {
            const home = BuiltValue.HomeOf(live)?.value;
            const isOwn = (): boolean =>
                [...owner.entries.values()].some(
                    ({ values, aspects }) => values.built === home || aspects?.metadata?.built === home,
                );
            if (isShared(live) || (home && (home.hasHomeless || !isOwn()))) {
                this._shares.set(live, this._shares.args);
            }
        }
    }
}
