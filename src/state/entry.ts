import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { checkCallback } from "../common/checks.js";
import type { Fields } from "../common/fields.js";
import type { IRecord, IStoredValue, SavedRef } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { readBodyState } from "../motion/bodyState.js";
import { type BoneName, parentOf, readBone } from "../motion/bones.js";
import { readTransform } from "../motion/place.js";
import { isEnabled, suspend } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import { ValueBinding } from "../values/binding.js";
import type { SavedValues } from "../values/savedValues.js";
import type { IAspects, IAsset } from "./aspects.js";
import { type Anchor, blankRecord, extraOf } from "./metadata.js";
import type { Owner } from "./owner.js";
import { groupPart } from "./parts.js";

/** All that the game can say of a saved node or handler. */
export type EntryOptions = {
    id?: string;
    group?: string;
    transform?: boolean;
    afterStart?: boolean;
    changesOnly?: boolean;
    /** Whether `SaveAll` made the entry, rather than the game. */
    isImplicit?: boolean;
    onDestroyed?(): void;
} & SavedValues<unknown>;

/** The entry of each node that has or had one. It outlives the node, so that a value can still name it. */
export const entries = new WeakMap<Node, Entry>();

const Blank = /* @__PURE__ */ blankRecord("", "world");
let count = 0;

/** One saved object: a node with its values, an asset, or a handler's or player's values alone. */
export class Entry {
    /** Values load in this order, which is the one in which the game added them. */
    public readonly order = count++;
    public readonly values: ValueBinding;
    /** The part that its group is. */
    public readonly group: string | undefined;
    public readonly savesPlace: boolean;
    public node: Nullable<Pawn> = null;
    /** In place of a node. */
    public asset: IAsset | undefined;
    public aspects: IAspects | undefined;
    /** Saved aspects that it has yet to take, as when `SaveAll` has not been called so far. Saves hold these. */
    public pendingAspects: Fields | undefined;
    /** Unique within the owner. */
    public id: string;
    /** Null until it is known whose it is, and once it has left the game. */
    public owner: Nullable<Owner> = null;
    /** Whether it came during a build that failed or was aborted, so that it may be that build's leftover. */
    public isOwnerUncertain = false;
    /** Whether its cell's loader made it after returning, so that it comes after the rest of the cell. */
    public isLate = false;
    /** Whether its initial state is uncertain, so that `changesOnly` cannot go by it. */
    public isStoredWhole = false;
    /** Once it has been unloaded: the name under which it will come back. */
    public formerRef: SavedRef | undefined;
    /** Its node's state as it was built. The initial values are in `values`. */
    public initial: IRecord = Blank;
    /** For a node on a bone, the node that the bone moves with. */
    public initialParent: Nullable<Node> = null;
    public initialBone: BoneName | undefined;
    /** Whether its body changed right after it was marked, which may have been play rather than set-up. */
    public isInitialBodyUncertain = false;
    /** Its last record, which the next capture reuses if nothing has changed. */
    public lastRecord: IRecord | undefined;
    /**
     * A value that it has yet to take, since its `load` is deferred, under way or has failed. Saves hold this one.
     * `NoValue` itself says that the next restore resets the object, unless a record is pending for it.
     */
    public pendingValue: IStoredValue | undefined;
    /** After a failed `load`: its own value at the first save since. */
    public loadFailure: { value?: IStoredValue } | undefined;
    /** Its saved parent, while that is in an unloaded cell. */
    public pendingParent: Anchor[] | undefined;
    private _removal: Nullable<IDisposable> = null;

    public constructor(public readonly options: EntryOptions) {
        this.values = new ValueBinding(options);
        checkCallback("onDestroyed", options.onDestroyed);
        this.id = options.id ?? "";
        this.group = options.group === undefined ? undefined : groupPart(options.group);
        this.savesPlace = options.transform !== false;
    }

    /** Whether it may be missing at a load without that being an issue. */
    public get mayBeAbsent(): boolean {
        return this.node === null || this.isOwnerUncertain || this.isLate || this.options.afterStart === true;
    }

    public get isDestroyed(): boolean {
        return this._removal !== null;
    }

    public set isDestroyed(value: boolean) {
        const removal = this._removal;
        if (value && this.node) {
            this._removal ??= suspend(this.node, "remove");
        } else if (removal) {
            this._removal = null;
            removal.dispose();
        }
    }

    /** Takes the node as it is now for its initial state. */
    public noteInitialNode(): void {
        const { node } = this;
        if (node) {
            this.initialParent = parentOf(node);
            this.initialBone = readBone(node);
            const body = this.savesPlace && readBodyState(node);
            this.initial = {
                ...Blank,
                isEnabled: isEnabled(node),
                isDestroyed: this.isDestroyed,
                transform: this.savesPlace ? readTransform(node) : null,
                velocity: this.savesPlace ? readVelocity(node) : null,
                extra: body ? { body } : undefined,
            };
        }
    }

    /** Takes the motion type and gravity factor anew, since games often set them after they have added the behavior. */
    public noteBodySetUp(): void {
        const body = this.node && this.savesPlace && readBodyState(this.node);
        if (body) {
            const [type, gravity, sleep] = extraOf(this.initial).body ?? body;
            this.isInitialBodyUncertain ||= type !== body[0] || gravity !== body[1];
            this.initial = { ...this.initial, extra: { body: [body[0], body[1], sleep] } };
        }
    }
}

/**
 * A node's default id: its path of ids. Below `root`, the one top node of some content, the path leaves that out, so
 * that the root may be named anew each time.
 */
export function defaultId(node: Node, root?: Node, parent = node.parent): string {
    let id = node.id;
    for (let each = node === root ? null : parent; each && each !== root; each = each.parent) {
        id = `${each.id}/${id}`;
    }
    return id;
}
