import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { Free, type IAdapter, type MotionState, Removed, shadow, Stopped } from "./adapter.js";
import { isUsable, placeBody, putBack, StaticMotion, takeOut } from "./havok.js";

/** What a stopped body, or one of its thin instances, gets back. */
interface IKept {
    index: number | undefined;
    type: PhysicsMotionType;
    velocity: readonly number[];
}

const AtRest = [0, 0, 0, 0, 0, 0];
const adapters = new WeakMap<PhysicsBody, BodyAdapter>();

/** The one adapter of a body. */
export function bodyAdapterOf(body: PhysicsBody): BodyAdapter {
    let adapter = adapters.get(body);
    if (!adapter) {
        adapters.set(body, (adapter = new BodyAdapter(body)));
    }
    return adapter;
}

/** The node that a body is part of. */
export function ownerOf(body: PhysicsBody): Node {
    return adapters.get(body)?.linkedNode ?? body.transformNode;
}

/** Whether a body is static only for as long as it is suspended, which makes it nothing to stand on. */
export function isFrozen(body: PhysicsBody): boolean {
    return adapters.get(body)?.isFrozen ?? false;
}

/** A Havok body: static while stopped, out of the Havok world while removed. */
export class BodyAdapter implements IAdapter {
    /** For a character controller's body, the node that the controller is linked to. It then has the say. */
    public linkedNode?: Node;
    private _state = Free;
    private _kept: IKept[] = [];
    private _thaw?: () => void;
    private _return?: () => void;

    public constructor(private readonly _body: PhysicsBody) {}

    public get isFrozen(): boolean {
        return this._kept.some(({ type }) => type !== StaticMotion);
    }

    public setState(state: MotionState): void {
        if (state === this._state || !isUsable(this._body)) {
            return;
        }
        this._return?.();
        this._return = undefined;
        if (!(state & Stopped)) {
            this._thaw?.();
            this._thaw = undefined;
        } else {
            this._thaw ??= this._freeze();
        }
        if (state & Removed) {
            this._return = this._takeOut();
        }
        this._state = state;
    }

    public place(): void {
        // A removed body goes to its node when it comes back.
        if (!this._return && isUsable(this._body)) {
            placeBody(this._body);
        }
    }

    public readVelocity(): number[] | null {
        const body = this._body;
        if (!isUsable(body) || body.numInstances > 0) {
            return null;
        }
        const kept = this._kept[0];
        if ((kept?.type ?? body.getMotionType()) === StaticMotion) {
            return null;
        }
        return kept ? [...kept.velocity] : this._getVelocity();
    }

    public writeVelocity(velocity: readonly number[] | null): void {
        if (this._thaw) {
            this._kept.forEach((kept) => (kept.velocity = [...(velocity ?? AtRest)]));
        } else if (isUsable(this._body)) {
            this._setVelocity(velocity ?? AtRest);
        }
    }

    private _freeze(): () => void {
        const body = this._body;
        let { disableSync } = body;
        body.iterateOverAllInstances((_body, index) => {
            this._kept.push({ index, type: body.getMotionType(index), velocity: this._getVelocity(index) });
        });
        // Only a static body ignores forces and velocities; an animated one would keep moving.
        body.setMotionType(StaticMotion);
        placeBody(body);
        const unshadow = shadow(body, {
            setTargetTransform: () => {},
            setMotionType: (type, index) => {
                disableSync = index === undefined && type === StaticMotion;
                this._kept.forEach((kept) => (kept.type = (index ?? kept.index) === kept.index ? type : kept.type));
            },
        });
        return () => {
            unshadow();
            placeBody(body);
            for (const { index, type, velocity } of this._kept.splice(0)) {
                if (index === undefined || index < body.numInstances) {
                    body.setMotionType(type, index);
                    this._setVelocity(velocity, index);
                }
            }
            body.disableSync = disableSync;
        };
    }

    private _takeOut(): () => void {
        const body = this._body;
        let { disableSync } = body;
        const prestep = body.getPrestepType();
        const { setMotionType } = body;
        takeOut(body);
        // The step then neither reads nor writes the node.
        body.disableSync = body.disablePreStep = true;
        const unshadow = shadow(body, {
            setMotionType: (type, index) => {
                setMotionType.call(body, type, index);
                ({ disableSync } = body);
                body.disableSync = true;
            },
        });
        return () => {
            unshadow();
            putBack(body);
            body.disableSync = disableSync;
            if (body.disablePreStep) {
                body.setPrestepType(prestep);
            }
        };
    }

    private _getVelocity(index?: number): number[] {
        const linear = this._body.getLinearVelocity(index);
        const angular = this._body.getAngularVelocity(index);
        return [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z];
    }

    private _setVelocity(velocity: readonly number[], index?: number): void {
        this._body.setLinearVelocity(Vector3.FromArray(velocity), index);
        this._body.setAngularVelocity(Vector3.FromArray(velocity, 3), index);
    }
}
