// The objects of a spawn's args that the game has elsewhere too. Each is stored under its shared id in both places.
import { MarkKind } from "../common/records.js";
import type { GameState } from "../state/gameState.js";
import type { Owner } from "../state/owner.js";
import { BuiltValue } from "../values/built.js";
import { findVector, indexVectors } from "../values/nodeVectors.js";
import { isSameData } from "../values/storedData.js";
import type { ValueCapture } from "../values/valueCapture.js";

/** The objects of some args, each with its number in their stored value. */
export type ArgsObjects = Map<object, number>;

/** The live args of the spawns that are in the scene. */
export class SpawnArgs {
    /** It lacks the spawns whose args have no object. */
    public readonly byOwner = new Map<Owner, ArgsObjects>();
    /** Whether a spawn has come since the last `share`. */
    private _hasNew = false;

    /** The spawns whose args may have a vector or a colour of a node, and whether one has come since the scene was indexed. */
    private readonly _withVectors = new Set<Owner>();
    private _isIndexDue = false;

    public constructor(private readonly _state: GameState) {}

    public add(owner: Owner, objects: ArgsObjects): void {
        objects.forEach((_, live) => "asArray" in live && (this._isIndexDue = !!this._withVectors.add(owner)));
        if (objects.size > 0) {
            this.byOwner.set(owner, objects);
            this._hasNew = true;
            this.mark(owner);
        }
    }

    /** Gives ids to the objects that two spawns have, or a spawn and a value of a `capture` that has just been made. */
    public share(capture: ValueCapture): void {
        this._withVectors.forEach((owner) => this._markVectors(owner) && (capture.isStale = true));
        if (!this._hasNew && capture.seen.size === 0 && !this._state.shares.isInUse) {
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
        void (this._withVectors.has(owner) && this._markVectors(owner));
        this._identify(owner, (live) => !BuiltValue.HomeOf(live));
        this.mark(owner);
    }

    /** Brings the ids in a spawn's metadata up to date. Returns whether they were not. */
    public mark(owner: Owner): boolean {
        const { shares } = this._state;
        return this._setMarks(owner, MarkKind.shared, (live) => shares.idOf(live) && shares.set(live, shares.args));
    }

    /** The same for the vectors and colours that are those of other saved nodes. */
    private _markVectors(owner: Owner): boolean {
        const references = this._state.references(() => undefined);
        const refOf = references.refOf.bind(references);
        void (this._isIndexDue && indexVectors(references.scene, refOf));
        this._isIndexDue = false;
        let count = 0;
        const isOther = this._setMarks(owner, MarkKind.ofNode, (live) => {
            const [node, path] = findVector(live, refOf) ?? [];
            const ref = node && refOf(node);
            return ref && ref.section !== owner.key && ++count && [ref, path];
        });
        void (count || this._withVectors.delete(owner));
        return isOther;
    }

    private _setMarks(owner: Owner, kind: number, dataOf: (live: object) => unknown): boolean {
        const was = owner.metadata.argsMarks ?? [];
        const pick = (isOfKind: boolean): unknown[] =>
            was.flatMap((_, at) => (at % 3 || (was[at + 1] === kind) !== isOfKind ? [] : was.slice(at, at + 3)));
        const own: unknown[] = [];
        this.byOwner.get(owner)?.forEach((number, live) => {
            const data = dataOf(live);
            void (data && own.push(number, kind, data));
        });
        const marks = !isSameData(own, pick(true)) && [...pick(false), ...own];
        void (marks && (owner.metadata = { ...owner.metadata, argsMarks: marks.length > 0 ? marks : undefined }));
        return !!marks;
    }

    /** An object that a value was built with is shared too, unless only the spawn's own values were. */
    private _identify(owner: Owner, isShared: (live: object) => boolean): void {
        for (const live of this.byOwner.get(owner)?.keys() ?? []) {
            const built = BuiltValue.HomeOf(live);
            const home = built?.value;
            const isOwn = (): boolean =>
                [...owner.entries.values()].some(
                    ({ values, aspects }) => values.built === home || aspects?.metadata?.built === home,
                );
            if (isShared(live) || (home && (home.hasHomeless || !isOwn()))) {
                this._state.shares.set(live, this._state.shares.args);
                // Its value then says where it was built, also once play has taken it out.
                void (built?.isSimple && (home!.lent ??= new Set()).add(built));
            }
        }
    }
}
