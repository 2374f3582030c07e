import { Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { checkCallback } from "../common/checks.js";
import type { Fields } from "../common/fields.js";
import type { IRecord, SavedRef } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { readBodyState } from "../motion/bodyState.js";
import { type BoneName, parentOf, readBone } from "../motion/bones.js";
import { isDriven, type IVectors, readTransform, vectorsOf } from "../motion/place.js";
import { isEnabled, suspend } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import { ValueBinding } from "../values/binding.js";
import type { IValueContext } from "../values/context.js";
import type { SavedValues } from "../values/savedValues.js";
import { NoValue } from "../values/storedData.js";
import type { Scope } from "../values/valueCapture.js";
import type { IAspects, IAsset } from "./aspects.js";
import type { IBuild } from "./builds.js";
import { Flag, type IRowShape, type Row } from "./columns.js";
import { type Anchor, blankRecord, extraOf } from "./metadata.js";
import type { IMake } from "./namesakes.js";
import type { Owner } from "./owner.js";
import { groupPart } from "./parts.js";
import type { IApplyJob } from "./restore.js";
import type { EntryColumns } from "./table.js";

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

/** The names of the saved children that each node was built with, wherever play has taken them since. */
export const savedChildNames = new WeakMap<Node, Set<string>>();

const Blank = /* @__PURE__ */ blankRecord("", "world");
const NoKeys: readonly string[] = [];

let count = 0;

/** One saved object: a node with its values, an asset, or a handler's or player's values alone. */
export class Entry implements IVectors {
    public node: Nullable<Pawn> = null;
    /** Null until it is known whose it is, and once it has left the game. */
    public owner: Nullable<Owner> = null;
    /** Its index in its game's table, or -1 while it is not saved. */
    public slot = -1;
    public aspects: IAspects | undefined;
    /** For a node on a bone, the node that the bone moves with. */
    public initialParent: Nullable<Node> = null;
    /** The vectors that its node was built with. */
    public builtPosition: unknown;
    public builtScaling: unknown;
    public builtRotation: unknown;
    public builtQuaternion: unknown;
    /** Whether its record holds only what differs from its built state. */
    public isChangesOnly = false;
    /** Values load in this order, which is the one in which the game added them. */
    public readonly order = count++;
    public readonly values: ValueBinding;
    /** The part that its group is. */
    public readonly group: string | undefined;
    public readonly savesPlace: boolean;
    /** In place of a node. */
    public asset: IAsset | undefined;
    /** Unique within the owner. */
    public id: string;

    /** Its id before namesakes were told apart. */
    public name: string;
    /** The builds that were under way when its node was made, and that may still return it or have left it behind. */
    public builds: readonly IBuild[] | undefined;
    /** The record that it has taken while a build might still claim it, and what undoes that. */
    public borrowed: { readonly record: IRecord; undo(): void } | undefined;
    /** Whether its cell's loader made it after returning, so that it comes after the rest of the cell. */
    public isLate = false;
    /** Once it has been unloaded: the name under which it will come back. */
    public formerRef: SavedRef | undefined;
    /** Its node's state as it was built. The initial values are in `values`. */
    public initial: IRecord = Blank;
    public initialBone: BoneName | undefined;
    /** Whether its built place cannot be relied on: it is a spawn's root, or its body changed right after it was marked. */
    public isPlaceUncertain = false;
    /** Under `changesOnly`: a row, and what a save holds of it; null for nothing. */
    public changes: [Row, IRecord | null] | undefined;
    /** How it was built, once that has been needed to tell it from a namesake. */
    public make: IMake | undefined;
    private _removal: Nullable<IDisposable> = null;
    private readonly _isPatient: boolean;
    private _table: EntryColumns | undefined;
    private _lastShape: IRowShape | undefined;
    private _restoring: "replaced" | IApplyJob | undefined;
    private _pendingAspects: Fields | undefined;
    private _pendingParent: Anchor[] | undefined;

    public constructor(public readonly options: EntryOptions) {
        this.values = new ValueBinding(options);
        checkCallback("onDestroyed", options.onDestroyed);
        this.name = this.id = options.id ?? "";
        this.group = options.group === undefined ? undefined : groupPart(options.group);
        this.savesPlace = options.transform !== false;
        this._isPatient = options.afterStart === true;
    }

    /**
     * How far a restore has come with it. "replaced": a load or a new game has replaced its state, so the next restore
     * gives it its pending record, or else resets it. A job: it has yet to take that job's value, since its `load` is
     * deferred, under way or has failed. Saves hold that value meanwhile.
     */
    public get restoring(): "replaced" | IApplyJob | undefined {
        return this._restoring;
    }

    public set restoring(value) {
        this._restoring = value;
        this.settle();
    }

    /** Saved aspects that it has yet to take, as when `SaveAll` has not been called so far. Saves hold these. */
    public get pendingAspects(): Fields | undefined {
        return this._pendingAspects;
    }

    public set pendingAspects(value) {
        this._pendingAspects = value;
        this.settle();
    }

    /** Its saved parent, while that is in an unloaded cell. */
    public get pendingParent(): Anchor[] | undefined {
        return this._pendingParent;
    }

    public set pendingParent(value) {
        this._pendingParent = value;
        this.settle();
    }

    /** Its last row, which the next capture reuses if nothing has changed. */
    public get row(): Row | undefined {
        return this._table?.rows[this.slot];
    }

    public set row(value) {
        void (this._table && (this._table.rows[this.slot] = value));
    }

    /** What its rows have in common, while it is a usual entry. */
    public get shape(): IRowShape | undefined {
        return this._table?.shapes[this.slot];
    }

    /** Whether it may be missing at a load without that being an issue. */
    public get mayBeAbsent(): boolean {
        return this.node === null || this.isLate || this._isPatient || this.mayBeAdopted;
    }

    /** What it is loaded and unloaded with. A spawn goes with its player, its cell or its map. */
    public get scope(): Scope {
        return this.owner?.metadata.cell ?? this.owner?.metadata.map ?? null;
    }

    /** Whether a build that was under way as its node was made may yet return it, or has failed and may have left it. */
    public get mayBeAdopted(): boolean {
        return this.builds !== undefined && this.builds.some(({ isAdopted }) => !isAdopted);
    }

    /** Whether its record has none of the rare fields, as long as its node keeps its parent and no player has it. */
    public get isOrdinary(): boolean {
        return !this.pendingParent && !this.initialBone && this.group === undefined && !this.builds;
    }

    /** The flags of its row that say nothing of its node. */
    public get fixedFlags(): number {
        return (this.mayBeAbsent ? Flag.mayBeAbsent : 0) | (this.isPlaceUncertain ? Flag.isPlaceUncertain : 0);
    }

    /** It is saved from now on. */
    public enter(table: EntryColumns): void {
        this._table = table;
        table.entries[(this.slot = table.take())] = this;
        this.owner!.slots.add(this.slot);
        this.settle();
    }

    /** Brings the table up to date. Call it whenever its id, its built state, its aspects or its values may be others. */
    public settle(): void {
        const { _table: table, slot, node, values, id, initial } = this;
        if (!table || this._restoring || this._pendingAspects) {
            return this.unsettle();
        }
        const value = values.hasValues ? values.state && values.awaitedSections.size === 0 && values.flat : NoValue;
        if (!value || !(node instanceof TransformNode) || !this.savesPlace || !this.isOrdinary || isDriven(node)) {
            return this.unsettle();
        }
        const [aspects, last] = [this.aspects?.last, this._lastShape];
        const { flat, outline } = this.aspects?.flatMetadata ?? {};
        const metadata = this.aspects?.hasMadeMetadata ? "made" : flat;
        const isSame =
            last?.id === id &&
            last.initial === initial &&
            last.value === value &&
            last.aspects === aspects &&
            last.metadata === metadata;
        table.shapes[slot] = this._lastShape = isSame
            ? last
            : { id, part: "world", initial, value, aspects, metadata, rare: undefined };
        table.nodes[slot] = node;
        table.parents[slot] = this.initialParent;
        table.positions[slot] = this.builtPosition;
        table.scalings[slot] = this.builtScaling;
        table.rotations[slot] = this.builtRotation;
        table.quaternions[slot] = this.builtQuaternion;
        table.states[slot] = values.flat?.live;
        table.keys[slot] = values.flat?.keys ?? NoKeys;
        table.outlines[slot] = values.isNested ? values.outline : undefined;
        table.metadata[slot] = metadata === "made" ? metadata : outline;
        table.flags[slot] = this.fixedFlags | Flag.hasTransform | (values.hasValues ? 0 : Flag.valueAsBuilt);
        table.loneFlags[slot] = this.initialParent
            ? 0
            : table.flags[slot] | Flag.isEnabled | (this.builtQuaternion ? Flag.hasQuaternion : 0);
        table.hasStateAlone[slot] = !(this.aspects || values.isNested || this.isChangesOnly);
        table.readings[slot] = this.aspects ? this.aspects.reading : null;
        table.isChangesOnly[slot] = this.isChangesOnly;
    }

    /** Leaves it to the general way, until the next `settle`. */
    public unsettle(): void {
        void (this._table && (this._table.shapes[this.slot] = undefined));
    }

    /** It has come into a game. */
    public join(context: Pick<IValueContext, "types" | "shares">): void {
        this.values.join(context);
        this.aspects?.metadata?.join(context);
    }

    /** It has left its game. With a `context`, the instances that play made in its values go too. */
    public leave(context?: IValueContext): void {
        this.owner?.slots.delete(this.slot);
        this._table?.release(this.slot);
        this.owner = null;
        this.slot = -1;
        this._table = this._lastShape = this.changes = undefined;
        this.values.leave(this.id, context);
        this.aspects?.metadata?.leave();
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
            this.make = undefined;
            Object.assign(this, vectorsOf(node));
            if (node.parent) {
                savedChildNames.set(
                    node.parent,
                    (savedChildNames.get(node.parent) ?? new Set<string>()).add(node.name),
                );
            }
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
            this.isPlaceUncertain ||= type !== body[0] || gravity !== body[1];
            this.initial = { ...this.initial, extra: { ...this.initial.extra, body: [body[0], body[1], sleep] } };
            this._noteBodysQuaternion(this.node as TransformNode);
        }
    }

    /** A new body turns its node's Euler angles into a quaternion, which is no play. */
    private _noteBodysQuaternion({ rotationQuaternion: quaternion }: TransformNode): void {
        const built = this.initial.transform!;
        if (built.length === 9 && quaternion?.equals(Quaternion.FromEulerAngles(built[6], built[7], built[8]))) {
            this.builtQuaternion = quaternion;
            this.initial = { ...this.initial, transform: [...built.slice(0, 6), ...quaternion.asArray()] };
        }
    }
}

/**
 * A node's default id: its path of ids. Below `root`, the one top node of some content, the path leaves that out, so
 * that the root may be named anew each time.
 */
export function defaultId(
    node: Node,
    root?: Node,
    parent = node.parent,
    idOf = (each: Node): string => each.id,
): string {
    let id = idOf(node);
    for (let each = node === root ? null : parent; each && each !== root; each = each.parent) {
        id = `${idOf(each)}/${id}`;
    }
    return id;
}
