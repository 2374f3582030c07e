import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import { SavedRef } from "../common/records.js";
import type { CreatedAsset } from "./createdAssets.js";
import type { Identity } from "./identity.js";
import type { nameLosses } from "./losses.js";
import type { Shares } from "./shares.js";
import type { disposeInstances } from "./takeOut.js";
import type { TypeRegistry } from "./types.js";

/** What an instance with a `create` may hold of Babylon's. */
export type Held = Node | CreatedAsset;

/** One of those with its stored state. A node also has its `fieldsOfHeld`, which the restore has filled. */
export interface IRestoredHeld {
    readonly live: Held;
    readonly state: Fields;
    readonly fields?: Fields;
    /** Vectors that a node may have, and that must not be written into. */
    readonly maybeShared?: ReadonlySet<object>;
}

/** What `SaveAll` saves of those beside their places. */
export interface IHeldAspects {
    /** Adds its part of `fieldsOfHeld`, and the inverse. */
    addFields(node: Node, fields: Fields): void;
    writeFields(node: Node, fields: Fields): void;
    /** The aspects by name, and the inverse for those of one phase. */
    read(target: Held): Fields;
    write(target: Held, saved: unknown, isBeforePlaces: boolean): void;
    isUnsavedAsset(live: object): live is CreatedAsset;
    /** Undefined for what is no asset, or is filtered out. `isHeld` says that an instance with a `create` holds it. */
    identify(live: object, isHeld: boolean): Identity | undefined;
    /** The saved asset with that id, or the material of that name. */
    find(identity: Identity): object | undefined;
    /** Makes an asset from its `recipe`, if it has one. */
    remake(identity: Identity): object | undefined;
    /** A clone of a material; undefined for anything else. */
    copy(live: object): object | undefined;
    /** Disposes of an unsaved asset or sprite, or removes an observer. Anything else is left alone. */
    dispose(live: object): void;
    /** Runs a `create`. The timers and observers that it starts are named if they outlast the instance that it returns. */
    watchCreate<T>(create: () => T): T;
    /** Once instances are filled: gives them back the handles of the timers that their `create` has set. */
    restoreHandles(): void;
    /** An instance has been taken out. `isDisposed` says that it had a `dispose` for that. */
    noteGone(instance: object, isDisposed: boolean): void;
    /**
     * Runs a disposal that the game may take for deaths in play. The timers that it sets for those are named, and
     * cancelled if the nodes' instances `areGone` too.
     */
    watchDisposal(nodes: Iterable<Node>, areGone: boolean, dispose: () => void): void;
    /** Makes and reports a node in the place of one that no `create` has made. */
    makeStandIn(state: Fields): Node;
}

/** What values need to know of the running game. */
export interface IValueContext {
    readonly types: TypeRegistry;
    readonly report: Report;
    readonly shares: Shares;
    readonly scene: Scene;
    /** Says that something which was saved as built is built differently now, at the same version. */
    noteChanged(name: string): void;
    /** Undefined in a scene with no `SaveAll`. */
    readonly heldAspects: IHeldAspects | undefined;
    /** What is stored of a node that an instance holds: as a value, and as its state. `writeHeld` is the inverse. */
    fieldsOfHeld(node: Node): Fields;
    readHeld(node: Node, isChild: boolean): Fields;
    writeHeld(all: readonly IRestoredHeld[], name: string): void;
    /** Runs some of the game's code, and adds the nodes that it makes to `made`. */
    watchNodes<T>(made: Set<Node>, run: () => T, onAssets: (assets: CreatedAsset[]) => void): T;
    /** Takes the saved nodes that play has put under a held one off it. */
    dropCarried(node: Node): void;
    /** Disposes of what instances have left behind, but for the nodes that are saved or that others are made from. */
    disposeHeld(nodes: Iterable<Node>): void;
    /** `nameLosses`. Until its code has been downloaded it has no steps, and runs as soon as that is there. */
    nameLosses: typeof nameLosses;
    /** `disposeInstances`, in this call or as soon as its code has been downloaded. */
    disposeInstances(...args: Parameters<typeof disposeInstances>): void;
    /** Runs the game's disposal of `what`, and disposes of the debris that this makes. */
    disposeQuietly(what: string, dispose: () => unknown): void;
    /** A `create` has made a built instance again, with another node in the field of each old one. */
    replaceNodes(heirs: ReadonlyMap<Node, Node>): void;
    /** The reference to a saved node or a pawn, also to a node that was disposed with its cell or map. */
    refOf(node: Node): SavedRef | undefined;
    nodeOf(ref: SavedRef): Nullable<Node>;
    /** Whether it is to a node of `SaveAll` that the save has, and that this session has not built. */
    isUnbuilt(ref: SavedRef): boolean;
    /** Whether a node that is not there now may be built later. */
    isExpected(ref: SavedRef): boolean;
}

/** The section of a reference to a node that is unsaved or gone. Its id is then the node's name. */
const Nowhere = "";

/** The reference that a save holds for a node in the value `name`. Reports a node that will not come back. */
export function storeNode(node: Node, name: string, context: IValueContext, subject = `"${name}"`): SavedRef {
    const ref = context.refOf(node);
    if (!ref) {
        const why = node.isDisposed() ? "is gone" : "has no SaveBehavior";
        const message = `${subject} refers to the node "${node.name}", which ${why}. It will load as null.`;
        context.report({ code: "missingReference", message });
    }
    return ref ?? new SavedRef(Nowhere, node.name);
}
