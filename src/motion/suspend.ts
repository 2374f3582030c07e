import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce, listen } from "../common/listen.js";
import type { Pawn } from "../common/types.js";
import { Free, type MotionState, Removed, shadow, Stopped } from "./adapter.js";
import { adaptersOf, controllerOf, forEachInTree } from "./adapters.js";
import { allowRemoval, ownerOf } from "./bodyAdapter.js";
import { updateDrawLists } from "./drawLists.js";
import { drivenWatch } from "./driven.js";
import { draggedBy, isDynamic, joinedTo } from "./joints.js";
import { bodyOf } from "./kinds.js";
import { addPin, enforcePin, removePin } from "./position.js";
import { type IWatched, SceneWatcher } from "./watcher.js";

/**
 * - "pause": physics and movers stop, and follow wherever the game puts the node. Bodies that are joined to it stop too.
 * - "pin": as "pause", and the node keeps its position. It can still turn.
 * - "remove": the node and its descendants are not drawn, not hit, and neither collide nor fall.
 */
export type SuspensionMode = "pause" | "pin" | "remove";

const suspensions = new WeakMap<Node, Suspension>();
const watchers = new WeakMap<Scene, SceneWatcher>();

/** Meshes whose `intersects` asks first whether they are removed. */
const pickGuarded = new WeakSet<Node>();

/** Meshes that were told to `moveWithCollisions` while they were suspended. */
export const walkers = new WeakSet<Node>();

/** Suspends a node until the result is disposed. Suspensions are counted, and end with their node. */
export function suspend(node: Pawn, mode: SuspensionMode): IDisposable {
    allowRemoval();
    return addSuspension(node, mode, setRemoved);
}

/** `suspend` for holds. They remove nothing, and so their bundle goes without the code for that. */
export function stop(node: Pawn, mode: "pause" | "pin"): IDisposable {
    return addSuspension(node, mode);
}

function addSuspension(node: Pawn, mode: SuspensionMode, onRemoved?: typeof setRemoved): IDisposable {
    if (node.isDisposed()) {
        return { dispose: () => {} };
    }
    const suspension = suspensions.get(node) ?? new Suspension(node);
    suspension.count(mode, 1, onRemoved);
    return disposeOnce(() => suspension.count(mode, -1, onRemoved));
}

/** The node's own enabled flag as the game set it. On a removed node, `setEnabled` waits until it comes back. */
export function isEnabled(node: Pawn): boolean {
    return suspensions.get(node)?.wasEnabled ?? node.isEnabled(false);
}

/** Whether the node itself is paused, pinned or removed. */
export function hasSuspension(node: Node): boolean {
    return suspensions.has(node);
}

/** Whether the node or an ancestor is out of the game. */
export function isRemoved(node: Nullable<Node>): boolean {
    return node !== null && (suspensions.get(node)?.wasEnabled !== undefined || isRemoved(node.parent));
}

/** Disables a node that leaves the game, or enables one that comes back. */
function setRemoved(node: Node, suspension: Suspension, isGone: boolean): void {
    if (isGone) {
        const { setEnabled } = node;
        suspension.watcher.onNewMesh = guardPicks;
        suspension.wasEnabled = node.isEnabled(false);
        suspension.unshadowEnabled = shadow(node, { setEnabled: (value) => void (suspension.wasEnabled = value) });
        setEnabled.call(node, false);
    } else {
        const value = suspension.wasEnabled ?? true;
        suspension.wasEnabled = undefined;
        suspension.unshadowEnabled?.();
        node.setEnabled(value);
    }
    forEachInTree(node, (each) => {
        if ("intersects" in each) {
            guardPicks(each as AbstractMesh);
            updateDrawLists(each as AbstractMesh);
        }
    });
}

/** A pick with a predicate does not ask whether a mesh is enabled, so a removed mesh itself says that it was missed. */
function guardPicks(mesh: AbstractMesh): void {
    if (!pickGuarded.has(mesh) && isRemoved(mesh)) {
        pickGuarded.add(mesh);
        const { intersects } = mesh;
        mesh.intersects = (...args) => (isRemoved(mesh) ? new PickingInfo() : intersects.apply(mesh, args));
    }
}

/** Brings what moves a node in line with the suspensions of it and its ancestors, as after a new body, link or parent. */
export function refresh(node: Node): void {
    const body = bodyOf(node);
    const isStopped = isStoppedByJoints(body);
    update(node, isStopped);
    for (const other of draggedBy(body)) {
        // Bodies that hang on one static or animated body are not joined to each other, so each is asked anew.
        update(ownerOf(other), isDynamic(body!) ? isStopped || stopsJoined(node) : isStoppedByJoints(other));
    }
}

function update(node: Node, isStopped: boolean): void {
    for (const adapter of adaptersOf(node)) {
        // Asked anew for each, since a mover's callback may have changed it.
        adapter.setState(claimState(node) | (isStopped ? Stopped : Free));
    }
    suspensions.get(node)?.updateWatch();
}

/** Whether the node or an ancestor is paused or pinned. */
export function isSuspended(node: Nullable<Node>): boolean {
    return node !== null && (Boolean((suspensions.get(node)?.state ?? Free) & Stopped) || isSuspended(node.parent));
}

/** A removed body holds nothing up, so it stops no other. */
function stopsJoined(node: Node): boolean {
    return isSuspended(node) && !isRemoved(node);
}

function isStoppedByJoints(body: Nullable<PhysicsBody>): boolean {
    return joinedTo(body).some((other) => stopsJoined(ownerOf(other))) && isDynamic(body!);
}

/** What the suspensions of a node and its ancestors ask of it. Each of them notes the node. */
function claimState(node: Node): MotionState {
    let state = Free;
    for (let owner: Nullable<Node> = node; owner; owner = owner.parent) {
        const suspension = suspensions.get(owner);
        if (suspension) {
            state |= suspension.state;
            suspension.claim(node);
        }
    }
    return state;
}

class Suspension implements IWatched {
    /** Set while the node is removed. */
    public wasEnabled?: boolean;
    public unshadowEnabled?: () => void;
    public readonly watcher: SceneWatcher;
    /** The descendants whose bodies or movers it has stopped. */
    private _claimed?: Set<Node>;
    private readonly _counts = { pause: 0, pin: 0, remove: 0 };
    private readonly _onDispose: IDisposable;
    private readonly _unshadowWalk?: () => void;

    public constructor(private readonly _node: Pawn) {
        const scene = _node.getScene();
        this.watcher = watchers.get(scene) ?? new SceneWatcher(scene, refresh);
        this.watcher.users++;
        watchers.set(scene, this.watcher);
        suspensions.set(_node, this);
        drivenWatch.onDriven?.(_node);
        this._onDispose = listen(_node.onDisposeObservable, () => {
            this._end();
            refresh(_node);
            this._claimed?.forEach(refresh);
        });
        const mesh = _node as AbstractMesh;
        if ("moveWithCollisions" in _node) {
            this._unshadowWalk = shadow(mesh, { moveWithCollisions: () => (walkers.add(mesh), mesh) });
        }
    }

    public get state(): MotionState {
        const { pause, pin, remove } = this._counts;
        return (pause + pin > 0 ? Stopped : Free) | (remove > 0 ? Removed : Free);
    }

    public count(mode: SuspensionMode, change: 1 | -1, onRemoved?: typeof setRemoved): void {
        const node = this._node;
        if (suspensions.get(node) !== this) {
            return;
        }
        enforcePin(node);
        const counts = this._counts;
        counts[mode] += change;
        if (counts[mode] !== (change > 0 ? 1 : 0)) {
            return;
        }
        if (mode === "pin") {
            (change > 0 ? addPin : removePin)(node);
            enforcePin(node);
        }
        if (this.state === Free) {
            this._end();
        }
        if (mode === "remove") {
            onRemoved?.(node, this, change > 0);
        }
        forEachInTree(node, refresh);
        this._claimed?.forEach(refresh);
    }

    /** Babylon announces no change of parent, so a stopped descendant is watched in case it leaves. */
    public claim(node: Node): void {
        if (node !== this._node) {
            (this._claimed ??= new Set()).add(node);
            this.watcher.watched.add(this);
        }
    }

    public updateWatch(): void {
        if (this._keepsPlace || this._claimed?.size) {
            this.watcher.watched.add(this);
        } else {
            this.watcher.watched.delete(this);
        }
    }

    public enforce(): void {
        const node = this._node;
        if (this._keepsPlace) {
            enforcePin(node);
            controllerOf(node)?.reconcile();
            forEachInTree(node, refresh);
        }
        for (const part of this._claimed ?? []) {
            if (!part.isDescendantOf(node)) {
                this._claimed?.delete(part);
                this.updateWatch();
                refresh(part);
            }
        }
    }

    /** Whether the game's code can move the node away from its pin, or from its controller. */
    private get _keepsPlace(): boolean {
        const { pause, pin } = this._counts;
        return pin > 0 || (pause > 0 && controllerOf(this._node) !== undefined);
    }

    private _end(): void {
        suspensions.delete(this._node);
        removePin(this._node);
        this._onDispose.dispose();
        this._unshadowWalk?.();
        this.watcher.watched.delete(this);
        if (--this.watcher.users === 0) {
            this.watcher.dispose();
            watchers.delete(this._node.getScene());
        }
    }
}
