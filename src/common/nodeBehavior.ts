import type { Behavior } from "@babylonjs/core/Behaviors/behavior.js";
import { EngineStore } from "@babylonjs/core/Engines/engineStore.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { guard } from "./notify.js";
import { soon } from "./soon.js";
import type { Pawn } from "./types.js";

// While a scene is loading, `addBehavior` calls `init` but defers `attach`. These behaviors do not wait for it.
const waiting = new Set<NodeBehavior>();
const attachSoon = /* @__PURE__ */ soon(() => guard("Attaching a behavior", attachWaiting));

/** Attaches those of `node`'s behaviors that Babylon has deferred. */
export function attachWaitingOn(node: Node): void {
    for (const behavior of waiting.size > 0 ? node.behaviors : []) {
        if (waiting.has(behavior as NodeBehavior)) {
            behavior.attach(node);
        }
    }
}

/** Attaches every behavior that Babylon has deferred. Call it before anything that needs a behavior's node. */
export function attachWaiting(): void {
    for (const engine of waiting.size > 0 ? EngineStore.Instances : []) {
        for (const scene of engine.scenes.filter(({ isLoading }) => isLoading)) {
            for (const nodes of [scene.meshes, scene.transformNodes, scene.cameras, scene.lights]) {
                nodes.forEach(attachWaitingOn);
            }
        }
    }
}

/** What the package's behaviors share: one node at a time, attached and detached exactly once. */
export abstract class NodeBehavior implements Behavior<Pawn> {
    /** The class name without "Behavior", for `getBehaviorByName`. */
    public abstract readonly name: string;
    /** The node that has this behavior, or null. */
    public attachedNode: Nullable<Pawn> = null;

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "Behavior";
    }

    /** Called by `addBehavior`. */
    public init(): void {
        if (this.attachedNode || waiting.has(this)) {
            throw new Error(`This ${this.name}Behavior is on a node already. Make one for each node.`);
        }
        waiting.add(this);
        attachSoon();
    }

    /** Called by `addBehavior`. */
    public attach(target: Pawn): void {
        waiting.delete(this);
        if (this.attachedNode !== target && !target.isDisposed()) {
            this.detach();
            this.attachedNode = target;
            this._onAttach(target);
        }
    }

    /** Called by `removeBehavior`, and when the node is disposed. */
    public detach(): void {
        waiting.delete(this);
        const node = this.attachedNode;
        if (node) {
            this.attachedNode = null;
            this._onDetach(node);
        }
    }

    protected abstract _onAttach(node: Pawn): void;
    /** `node.isDisposed()` tells disposal from `removeBehavior`. */
    protected abstract _onDetach(node: Pawn): void;
}
