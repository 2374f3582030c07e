import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import { SavedRef } from "../common/records.js";
import type { CreatedAsset } from "./createdAssets.js";
import type { Shares } from "./shares.js";
import type { TypeRegistry } from "./types.js";

/** What values need to know of the running game. */
export interface IValueContext {
    readonly types: TypeRegistry;
    readonly report: Report;
    readonly shares: Shares;
    /** Says that something which was saved as built is built differently now, at the same version. */
    noteChanged(name: string): void;
    /** The state of a node that an instance holds, as a save keeps it, and the inverse. */
    readHeld(node: Node): Fields;
    writeHeld(node: Node, state: Fields, name: string): void;
    /** Runs some of the game's code, and adds the nodes that it makes to `made`. */
    watchNodes<T>(made: Set<Node>, run: () => T, onAssets: (assets: CreatedAsset[]) => void): T;
    /** Takes the saved nodes that play has put under a held one off it. */
    dropCarried(node: Node): void;
    /** Disposes of what instances have left behind, but for the nodes that are saved or that others are made from. */
    disposeHeld(nodes: Iterable<Node>): void;
    /** A `create` has made a built instance again, with another node in the field of each old one. */
    replaceNodes(heirs: ReadonlyMap<Node, Node>): void;
    /** The reference to a saved node or a pawn, also to a node that was disposed with its cell or map. */
    refOf(node: Node): SavedRef | undefined;
    nodeOf(ref: SavedRef): Nullable<Node>;
    /** Whether a node that is not there now may be built later. */
    isExpected(ref: SavedRef): boolean;
}

/** The section of a reference to a node that is unsaved or gone. Its id is then the node's name. */
export const Nowhere = "";

/** The reference that a save holds for a node in the value `name`. Reports a node that will not come back. */
export function storeNode(node: Node, name: string, context: IValueContext): SavedRef {
    const ref = context.refOf(node);
    if (!ref) {
        const why = node.isDisposed() ? "is gone" : "has no SaveBehavior";
        const message = `"${name}" refers to the node "${node.name}", which ${why}. It will load as null.`;
        context.report({ code: "missingReference", message });
    }
    return ref ?? new SavedRef(Nowhere, node.name);
}
