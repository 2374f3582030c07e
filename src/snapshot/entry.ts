import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { Copier } from "../format/copyValue.js";
import { readTransform } from "../motion/place.js";
import { isEnabled, suspend } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import type { Anchor, Extra } from "./facts.js";
import type { Owner } from "./owner.js";
import { groupPart } from "./parts.js";
import { checkSavedValues, readValues, type SavedValues } from "./savedValues.js";

/** All that can be said of a saved object or handler. */
export type EntryOptions = {
    id?: string;
    group?: string;
    transform?: boolean;
    afterStart?: boolean;
} & SavedValues<unknown>;

/** The entry of each node that has or had one. It outlives the node, so that a value can still name it. */
export const entries = new WeakMap<Node, Entry>();

let lastKeys: readonly string[] = [];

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
    /** The names of the designed fields of its `state`. */
    public designedKeys: readonly string[] = [];
    /** Its state when it was registered. Unlike a stored record, its value holds nodes, not references. */
    public designed: IRecord;
    public designedParent: Nullable<Node> = null;
    /** The same for nodes that were made together: in one step, or as one content. */
    public batch: object | undefined;
    /** Whether it came during a build that failed or was aborted, so that it may be that build's debris. */
    public isDoubtful = false;
    /** Whether its `state` object still has the values of a game that has been replaced since. */
    public isStale = false;
    /** The value last applied and the sections that some of its references wait for, while they do. */
    public waiting: { readonly value: unknown; readonly sections: ReadonlySet<string> } | undefined;
    /** Its record from when the player who had it left, until it is next restored. */
    public parting: { readonly player: string; readonly record: IRecord } | undefined;
    /** Its parent, while that is in an unloaded cell. */
    public waitingParent: Anchor[] | undefined;
    private _removal: Nullable<IDisposable> = null;

    public constructor(public readonly options: EntryOptions) {
        checkSavedValues(options);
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
    public designValues(): void {
        try {
            this.setDesignedValue(readValues(this.options, new Copier({ node: (node) => node }), this.id));
        } catch {
            // Values that cannot be read yet have no design. If it stays so, the first save says why.
        }
    }

    public setDesignedValue(value: unknown): void {
        const keys = this.options.state && value ? Object.keys(value) : [];
        // Entries that come in a row mostly have the same fields. Sharing the list keeps a capture in the processor's cache.
        const isSame = keys.length === lastKeys.length && keys.every((key, index) => key === lastKeys[index]);
        this.designedKeys = lastKeys = isSame ? lastKeys : keys;
        this.designed = { ...this.designed, value, extra: this.valueFacts(value) };
    }

    /** What a copy of its values does not tell by itself: that `save` returned undefined, or which fields are gone. */
    public valueFacts(value: unknown): Extra | undefined {
        if (value === undefined) {
            return this.options.save && { isUndefined: true };
        }
        let deleted: string[] | undefined;
        for (const key of this.designedKeys) {
            if (!Object.hasOwn(value as object, key)) {
                (deleted ??= []).push(key);
            }
        }
        return deleted && { deleted };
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
