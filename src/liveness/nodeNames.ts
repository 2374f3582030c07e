import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Life } from "./life.js";
import type { LivenessBehavior } from "./livenessBehavior.js";

/** The entry of a node's own `LivenessBehavior`. */
export function ownLifeOf(node: Node): Life | undefined {
    return (node.getBehaviorByName("Liveness") as LivenessBehavior | null)?.life;
}

/** Returns a function that numbers the labels that repeat. */
export function createNumbering(): (label: string) => string {
    const counts = new Map<string, number>();
    return (label) => {
        const count = (counts.get(label) ?? 0) + 1;
        counts.set(label, count);
        return count === 1 ? label : `${label} #${count}`;
    };
}

/** Names that every peer gives to the same nodes, unlike `uniqueId`. */
export class NodeNames {
    private readonly _level = new WeakMap<Node, string>();

    /** The nodes that the scene has now are its level. */
    public constructor(private readonly _scene: Scene) {
        const number = createNumbering();
        const visit = (node: Node, path: string): void => {
            if (!ownLifeOf(node)?.key) {
                const { physicsBody, position } = node as TransformNode;
                const name = number(`${path}/${node.name}${physicsBody ? ` at ${position.asArray()}` : ""}`);
                this._level.set(node, name);
                node.getChildren(undefined, true).forEach((child) => visit(child, name));
            }
        };
        _scene.rootNodes.forEach((root) => visit(root, ""));
    }

    /** Undefined for a node that is part of neither the level nor a subject with a key. */
    public nameOf(node: Node): string | undefined {
        const own = this._ownName(node);
        const { parent } = node;
        const path = own === undefined && parent ? this.nameOf(parent) : undefined;
        if (path === undefined) {
            return own;
        }
        return `${path}/${parent!.getChildren((each) => this._ownName(each) === undefined, true).indexOf(node)}`;
    }

    /** The scene's nodes by name, as they are now. */
    public list(): Map<string | undefined, Node> {
        return new Map(this._scene.getNodes().map((node) => [this.nameOf(node), node]));
    }

    private _ownName(node: Node): string | undefined {
        const key = ownLifeOf(node)?.key;
        return key ? `spawn ${key}` : this._level.get(node);
    }
}
