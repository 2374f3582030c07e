import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { ValueBinding } from "../values/binding.js";
import type { TypeRegistry } from "../values/types.js";
import { readTransform } from "../motion/place.js";
import { isEnabled, suspend } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import type { Anchor } from "./facts.js";
import type { Owner } from "./owner.js";
import { groupPart } from "./parts.js";
import type { SavedValues } from "../values/savedValues.js";

/** All that can be said of a saved object or handler. */
export type EntryOptions = {
    id?: string;
    group?: string;
    transform?: boolean;
    afterStart?: boolean;
} & SavedValues<unknown>;

/** The entry of each node that has or had one. It outlives the node, so that a value can still name it. */
export const entries = new WeakMap<Node, Entry>();

/** One saved thing: a node with its values, or values alone. */
export class Entry {
    public node: Nullable<Pawn> = null;
    /** Null until the plugin has found out whose it is, and once it has left the game. */
    public owner: Nullable<Owner> = null;
    /** Unique within the owner. */
    public id: string;
    /** The part that its group is. */
    public readonly group: string | undefined;
    public readonly savesPlace: boolean;
    public readonly values: ValueBinding;
    /** Its state when it was registered, apart from its values. */
    public designed: IRecord;
    public designedParent: Nullable<Node> = null;
    /** The same for nodes that were made together: in one step, or as one content. */
    public batch: object | undefined;
    /** Whether it came during a build that failed or was aborted, so that it may be that build's debris. */
    public isDoubtful = false;
    /** Whether its `state` object still has the values of a game that has been replaced since. */
    public isStale = false;
    /** Its record from when the player who had it left, until it is next restored. */
    public parting: { readonly player: string; readonly record: IRecord } | undefined;
    /** Its parent, while that is in an unloaded cell. */
    public waitingParent: Anchor[] | undefined;
    private _removal: Nullable<IDisposable> = null;

    public constructor(public readonly options: EntryOptions) {
        this.values = new ValueBinding(options);
        this.id = options.id ?? "";
        this.group = options.group === undefined ? undefined : groupPart(options.group);

        this.savesPlace = options.transform !== false;
        this.designed = blankRecord("", "world");
    }

    /** Whether it may be missing at a load without that being an issue. */
    public get isPatient(): boolean {
        return this.node === null || this.isDoubtful || this.options.afterStart === true;
    }

    public get isDestroyed(): boolean {
        return this._removal !== null;
    }

    public set isDestroyed(value: boolean) {
        if (value && this.node) {
            this._removal ??= suspend(this.node, "remove");
        } else {
            this._removal?.dispose();
            this._removal = null;
        }
    }

    /** Takes the values as they are now for the designed ones. */
    public designValues(types?: TypeRegistry): void {
        this.values.noteInitial(this.id, types);
    }

    /** Takes the node as it is now for the designed one. */
    public designNode(): void {
        const { node } = this;
        if (node) {
            this.designedParent = node.parent;
            this.designed = {
                ...this.designed,
                isEnabled: isEnabled(node),
                isDestroyed: this.isDestroyed,
                transform: this.savesPlace ? readTransform(node) : null,
                velocity: this.savesPlace ? readVelocity(node) : null,
            };
        }
    }
}

/** A record with no place and no value. */
export function blankRecord(id: string, part: string): IRecord {
    return {
        id,
        part,
        isEnabled: true,
        isDestroyed: false,
        isPatient: true,
        transform: null,
        velocity: null,
        value: undefined,
        extra: undefined,
    };
}
