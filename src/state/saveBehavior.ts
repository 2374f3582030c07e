import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { checkText } from "../common/checks.js";
import { attachWaiting, attachWaitingOn, NodeBehavior } from "../common/nodeBehavior.js";
import type { Pawn } from "../common/types.js";
import { watchGiven } from "../motion/givenVectors.js";
import type { SavedValues } from "../values/savedValues.js";
import { registryOf } from "./builds.js";
import { defaultId, entries, Entry } from "./entry.js";

/** What a `SaveBehavior` saves, beside its values. */
export interface ISaveBehaviorOptions {
    /** Unique within the node's map, cell or spawn, or else the game. Default: its path of ids in there. */
    id?: string;
    /** The part that it is saved in: 1 to 64 letters, digits, `_` or `-`. Default: none. */
    group?: string;
    /** Whether its place, parent and velocity are saved. Default true. */
    transform?: boolean;
    /**
     * Loads this object's values in the frames after its map or cell starts; its place is set at once. Default false.
     * That takes `restoreBudgetMs` a frame, and the world is not ready until it is done.
     */
    afterStart?: boolean;
    /** Called when `destroy()` or a restore takes the node out of the game. `onRestored` follows when it comes back. */
    onDestroyed?(): void;
}

// Kept past a node's disposal, so that `isDestroyed` can still be asked.
const behaviors = new WeakMap<Node, SaveBehavior>();

/**
 * Puts its node in every save: place, parent, velocity, enabled, destroyed or not, and the values given here. Its place
 * is its local position, rotation and scaling, at full precision. A changed parent may be a bone. Its body keeps its
 * motion type, gravity factor and sleep too.
 */
export class SaveBehavior<T = unknown, State extends object = object> extends NodeBehavior {
    /** "Save". */
    public readonly name: string = "Save";
    private _entry: Entry;
    private _hasInitialValues = false;
    private _isDisposed = false;

    /** The behavior of a node, or null. */
    public static Get(node: Node): Nullable<SaveBehavior> {
        attachWaitingOn(node);
        return behaviors.get(node) ?? null;
    }

    /** Throws on options that make no sense, such as `save` without `load`. */
    public constructor(options: ISaveBehaviorOptions & SavedValues<T, State> = {}) {
        super();
        if (options.id !== undefined) {
            checkText("A SaveBehavior's id", options.id);
        }
        this._entry = new Entry(options);
    }

    /** Whether the object is out of the game, by `destroy`, a load or its node's disposal. */
    public get isDestroyed(): boolean {
        return this._isDisposed || this._entry.isDestroyed;
    }

    /** Takes the object out of the game in a way that a load can undo without reopening the map. */
    public destroy(): void {
        attachWaiting();
        const node = this.attachedNode;
        if (!node && !this._isDisposed) {
            throw new Error("This SaveBehavior is on no node, so there is nothing to destroy.");
        }
        if (node && !this._entry.isDestroyed) {
            this._entry.isDestroyed = true;
            const { listener } = registryOf(node.getScene());
            if (listener) {
                listener.onDestroyed(this._entry);
            } else {
                this._entry.options.onDestroyed?.();
            }
        }
    }

    /**
     * For a game's own streaming: keeps the state of the node and of its saved descendants, and disposes of the node.
     * The next node with this id takes the state. That holds after a save and a restart too. `validate()` names a node
     * that was disposed and made again without it.
     */
    public unload(): void {
        attachWaiting();
        const node = this.attachedNode;
        if (node) {
            const { listener } = registryOf(node.getScene());
            if (!listener) {
                throw new Error(`No Continuity runs the scene of "${node.name}", so nothing can keep its state.`);
            }
            listener.onUnloading(this._entry);
            if (!node.isDisposed()) {
                node.dispose();
            }
        } else if (!this._isDisposed) {
            throw new Error("This SaveBehavior is on no node, so there is nothing to unload.");
        }
    }

    /** Called by `addBehavior`. */
    public override init(): void {
        super.init();
        this._entry.values.noteBuilt();
        this._hasInitialValues = true;
    }

    protected _onAttach(node: Pawn): void {
        const former = entries.get(node);
        if (former?.options.isImplicit) {
            // The game's own behavior takes the place of the one that `SaveAll` gave.
            node.removeBehavior(behaviors.get(node)!);
        } else if (behaviors.has(node)) {
            this.attachedNode = null;
            throw new Error(`The node "${node.name}" has a SaveBehavior already.`);
        }
        const entry = this._entry;
        entry.node = node;
        entry.name = entry.id = entry.options.id ?? defaultId(node);
        if (!this._hasInitialValues) {
            entry.values.noteBuilt();
        }
        entry.noteInitialNode();
        if (former?.options.isImplicit) {
            const { aspects, initial, initialParent, builtPosition, builtScaling, builtRotation, builtQuaternion } =
                former;
            Object.assign(entry, {
                aspects,
                initial,
                initialParent,
                builtPosition,
                builtScaling,
                builtRotation,
                builtQuaternion,
            });
        }
        watchGiven(node, entry);
        this._isDisposed = false;
        behaviors.set(node, this);
        entries.set(node, entry);
        registryOf(node.getScene()).add(entry);
    }

    protected _onDetach(node: Pawn): void {
        const entry = this._entry;
        this._isDisposed = node.isDisposed();
        registryOf(node.getScene()).remove(entry, this._isDisposed);
        entry.isDestroyed = false;
        watchGiven(node);
        if (!this._isDisposed) {
            behaviors.delete(node);
            entries.delete(node);
        }
        this._entry = new Entry(entry.options);
        this._hasInitialValues = false;
    }
}
