import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { contentOwners, type Owner } from "./owner.js";

/** The owner of the nearest content that holds `node` or one of its ancestors. */
export function contentOwnerOf(node: Node): Owner | undefined {
    for (let each: Nullable<Node> = node; each; each = each.parent) {
        const owner = contentOwners.get(each);
        if (owner) {
            return owner;
        }
    }
    return undefined;
}

/**
 * A node's default id: its path of ids. Below `root`, the one node of some content, the path leaves that out, so that
 * the root may be named anew each time.
 */
export function defaultId(node: Node, root?: Node): string {
    let id = node.id;
    for (let each = node === root ? null : node.parent; each && each !== root; each = each.parent) {
        id = `${each.id}/${id}`;
    }
    return id;
}
