import type { IDisposable } from "@babylonjs/core/scene.js";
import { check } from "../common/checks.js";
import { attachWaiting, NodeBehavior } from "../common/nodeBehavior.js";
import type { Pawn } from "../common/types.js";
import { forEachInTree, links } from "../motion/adapters.js";
import { ownerOf } from "../motion/bodyAdapter.js";
import { trackContacts } from "../motion/contacts.js";
import type { ControllerAdapter } from "../motion/controllerAdapter.js";
import { isUsable } from "../motion/havok.js";
import { havokOf } from "../motion/internals.js";
import { suspend } from "../motion/suspend.js";
import type { Life } from "./life.js";
import type { LivenessTracker } from "./livenessTracker.js";
import { checkLivenessOptions, type ILivenessOptions } from "./options.js";
import { physicsHooks } from "./physicsHooks.js";

/** Disposing of a node ends its suspension, which would give a linked controller's capsule back to the world. */
function disposeControllers(root: Pawn): void {
    forEachInTree(root, (node) => {
        for (const { body, mover } of (links.get(node) ?? []) as Partial<ControllerAdapter>[]) {
            if (body && mover && isUsable(body) && ownerOf(body) === node) {
                mover.dispose();
                // The game may dispose of it with its node too, and Babylon would free its collectors twice.
                mover.dispose = () => {};
            }
        }
    });
}

/**
 * Registers its node: while dead it is neither drawn nor in the physics world, and it is disposed, with its linked
 * character controller, once no rollback can reach it. Removing the behavior deregisters the node and gives it back to
 * the world. A dead body ignores impulses, and comes back with its velocity. A dead controller keeps its velocity, and
 * moves only by its own `setPosition`.
 */
export class LivenessBehavior extends NodeBehavior {
    public readonly name: string = "Liveness";
    /**
     * Its node's entry in the tracker.
     * @internal
     */
    public life?: Life;
    private _removal?: IDisposable;

    public constructor(
        private readonly _tracker: LivenessTracker,
        private readonly _options: ILivenessOptions<Pawn> = {},
    ) {
        super();
        check(typeof _tracker?.lifeOf === "function", "tracker", "a LivenessTracker", _tracker);
        checkLivenessOptions(_options);
        _tracker.catchUp = attachWaiting;
    }

    protected _onAttach(node: Pawn): void {
        const options = this._options;
        this._tracker.register(node, { spawnTick: options.spawnTick });
        const life = (this.life = this._tracker.lifeOf(node));
        if (!life) {
            return;
        }
        const havok = havokOf(node.getScene());
        if (havok) {
            // Contacts are watched from here on, so that a node which dies inside a trigger is reported to leave it.
            trackContacts(havok);
        }
        // Disposing the node detaches this behavior, which deregisters it.
        life.disposeListener?.dispose();
        // These are kept apart from the subject's own callbacks, which `predictSpawn` or an earlier `register` may
        // give.
        life.hooks = {
            onRespawn: () => {
                this._setRemoved(node, false);
                options.onRespawn?.(node);
            },
            onDespawn: () => {
                this._setRemoved(node, true);
                options.onDespawn?.(node);
            },
            onDestroy: () => {
                try {
                    options.onDestroy?.(node);
                } finally {
                    if (this.attachedNode === node) {
                        disposeControllers(node);
                        node.dispose();
                    }
                }
            },
        };
        this._setRemoved(node, !life.isToldLive);
    }

    protected _onDetach(node: Pawn): void {
        if (this._removal && node.isDisposed()) {
            disposeControllers(node);
        }
        this._tracker.deregister(node);
        this._setRemoved(node, false);
    }

    private _setRemoved(node: Pawn, isRemoved: boolean): void {
        const removal = this._removal;
        const hooks = [...physicsHooks];
        hooks.forEach((each) => each.onSuspendStart(this.life, isRemoved));
        try {
            this._removal = isRemoved ? suspend(node, "remove") : undefined;
            removal?.dispose();
        } finally {
            hooks.forEach((each) => each.onSuspendEnd());
        }
    }
}
