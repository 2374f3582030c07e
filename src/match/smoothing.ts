import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { disposeOnce } from "../common/listen.js";

/** In this time a correction shrinks to about a third, in milliseconds. */
const EaseMs = 80;

/** A node's place at one moment. */
class Pose {
    public readonly position = new Vector3();
    public readonly rotation = new Quaternion();
    /** Undefined while the node is out of the game. Poses under different parents cannot be blended. */
    public parent: Node | null | undefined;

    public read(node: TransformNode): void {
        this.position.copyFrom(node.position);
        if (node.rotationQuaternion) {
            this.rotation.copyFrom(node.rotationQuaternion);
        } else {
            Quaternion.FromEulerVectorToRef(node.rotation, this.rotation);
        }
        this.parent = node.isEnabled() ? node.parent : undefined;
    }

    public connectsTo(other: Pose): boolean {
        return this.parent !== undefined && this.parent === other.parent;
    }
}

const Identity = /* @__PURE__ */ Quaternion.Identity();
const scratch = { pose: /* @__PURE__ */ new Pose(), rotation: /* @__PURE__ */ new Quaternion() };

class SmoothedNode {
    /** How many `smooth` calls have not been disposed. */
    public users = 0;
    /** Before and after the last tick. */
    public readonly previous = new Pose();
    private readonly _current = new Pose();
    private readonly _angles = new Vector3();
    /** What is left of the corrections. */
    private readonly _offset = new Vector3();
    private readonly _turn = new Quaternion();
    private _isShown = false;

    public constructor(public readonly node: TransformNode) {}

    /** Gives the node the game's own place back, to the last bit. */
    public hide(): void {
        const { node, _current: current } = this;
        if (this._isShown) {
            this._isShown = false;
            node.position.copyFrom(current.position);
            node.rotationQuaternion?.copyFrom(current.rotation);
            node.rotation.copyFrom(this._angles);
        }
    }

    /** A rollback has just played the present tick anew. */
    public correct(): void {
        const { _current: old } = this;
        const { pose: now, rotation } = scratch;
        now.read(this.node);
        if (now.connectsTo(old)) {
            this._offset.addInPlace(old.position).subtractInPlace(now.position);
            this._turn.multiplyInPlace(old.rotation).multiplyInPlace(now.rotation.conjugateToRef(rotation)).normalize();
        }
        old.read(this.node);
    }

    public show(fraction: number, remaining: number): void {
        const { node, _current: current, _offset: offset, _turn: turn } = this;
        const { rotation } = scratch;
        current.read(node);
        this._angles.copyFrom(node.rotation);
        this._isShown = this.previous.connectsTo(current);
        offset.scaleInPlace(this._isShown ? remaining : 0);
        Quaternion.SlerpToRef(Identity, turn, this._isShown ? remaining : 0, turn);
        if (this._isShown) {
            Vector3.LerpToRef(this.previous.position, current.position, fraction, node.position).addInPlace(offset);
            Quaternion.SlerpToRef(this.previous.rotation, current.rotation, fraction, rotation);
            turn.multiplyToRef(rotation, node.rotationQuaternion ?? rotation);
            if (!node.rotationQuaternion) {
                rotation.toEulerAnglesToRef(node.rotation);
            }
        }
    }
}

/** Draws nodes between ticks. They have those places only from the end of one update to the start of the next. */
export class Smoothing {
    private readonly _nodes = new Map<TransformNode, SmoothedNode>();

    public add(node: TransformNode): IDisposable {
        const smoothed = this._nodes.get(node) ?? new SmoothedNode(node);
        this._nodes.set(node, smoothed);
        smoothed.users++;
        return disposeOnce(() => {
            if (--smoothed.users === 0) {
                smoothed.hide();
                this._nodes.delete(node);
            }
        });
    }

    public hide(): void {
        for (const smoothed of this._nodes.values()) {
            smoothed.hide();
            if (smoothed.node.isDisposed()) {
                this._nodes.delete(smoothed.node);
            }
        }
    }

    /** The latest tick is about to run. */
    public noteTick(): void {
        this._nodes.forEach(({ previous, node }) => previous.read(node));
    }

    /** A rollback has ended. */
    public correct(): void {
        this._nodes.forEach((smoothed) => smoothed.correct());
    }

    /** The game has jumped to another tick. */
    public cut(): void {
        this._nodes.forEach(({ previous }) => (previous.parent = undefined));
    }

    /** `fraction` is how much of the last tick to show, from 0 to 1. */
    public show(fraction: number, elapsedMs: number): void {
        const remaining = Math.exp(-elapsedMs / EaseMs);
        this._nodes.forEach((smoothed) => smoothed.show(fraction, remaining));
    }
}
