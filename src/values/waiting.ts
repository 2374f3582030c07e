// References to nodes that are not built yet. The live value has null for each, or lacks it as a key. The reference is
// kept on the object that holds that null, under an enumerable symbol: so it goes wherever the game moves the object,
// is copied by `{ ...quest }`, and is absent from a new literal.
import type { SavedRef } from "../common/records.js";
import type { ObjectKind } from "./kinds.js";
import { itemsOf } from "./tree.js";

/**
 * What waits in one object. It is replaced rather than changed, since copies of the object share it. Only a restore
 * makes one, so its class, `WaitingReferences`, is not in the first download.
 */
export interface IWaiting {
    /** By the name of a field, the index in a list, or the key in a `Map`. */
    readonly slots?: ReadonlyMap<unknown, SavedRef>;
    /** The members that a `Set` lacks, or the keys that a `Map` lacks with their values. */
    readonly members?: readonly (readonly [key: SavedRef, value: unknown])[];
    /** What an issue says of a list that has lost one of several nulls, when nothing tells which. */
    readonly doubt?: string;
    /** What of it still waits in `live`, which the game may have changed. */
    stillIn(live: object): IWaiting | undefined;
    /** What waits once the game has written `item` under a key. */
    afterWrite(key: unknown, item: unknown): IWaiting;
    /** The `items` of a list or a collection, with the references at their places. */
    among(items: readonly unknown[], kind: ObjectKind): readonly unknown[];
    /** Puts the references that a `load` was given into the box with what its `save` has just made. */
    graftInto(box: object): void;
}

export const Waiting = /* @__PURE__ */ Symbol("references that wait for their nodes");

/** Whether any reference has ever waited. Until then no object need be asked. */
let isInUse = false;

/** Sets what waits in an object. A frozen one keeps what it has. */
export function setWaiting(live: object, waiting: IWaiting | undefined): void {
    if (waiting) {
        isInUse = true;
        Reflect.set(live, Waiting, waiting);
    } else if (hasWaiting(live)) {
        Reflect.deleteProperty(live, Waiting);
    }
}

/** Whether something has waited in an object. */
export function hasWaiting(live: object): boolean {
    return isInUse && Waiting in live;
}

/** What waited in an object when that was last looked at. */
export function lastWaitingIn(live: object): IWaiting | undefined {
    return isInUse ? (live as { [Waiting]?: IWaiting })[Waiting] : undefined;
}

/** What still waits in an object. Where the game has put something in place of the null, the reference is dropped. */
export function waitingIn(live: object): IWaiting | undefined {
    return lastWaitingIn(live)?.stillIn(live);
}

/** What a `save` returns, with the references that wait in it. The result is `value` of a box, which may hold one too. */
export function readBox(holder: object, save: () => unknown): { value: unknown } {
    const box = { value: save() };
    lastWaitingIn(holder)?.graftInto(box);
    return box;
}

/** What `itemsOf` gives for a list or a collection, with the references that wait at their places. */
export function itemsWithWaiting(live: object, kind: ObjectKind): readonly unknown[] {
    return waitingIn(live)?.among(itemsOf(live), kind) ?? itemsOf(live);
}
