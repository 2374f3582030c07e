import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Node } from "@babylonjs/core/node.js";
import { Free, type IAdapter, type MotionState, Removed, shadow, Stopped } from "./adapter.js";
import { frozenBodies, hasContacts } from "./contacts.js";
import { AnimatedMotion, isUsable, placeBody, putBack, reinsert, StaticMotion, takeOut } from "./havok.js";
import { followMesh } from "./instanceSpace.js";
import { dataOf } from "./internals.js";
import { forgetPlatform } from "./platforms.js";
import { readSleep, Sleep, writeSleep } from "./sleep.js";

/** What the game can change about a body and saves hold, beside its place and velocity. */
export type BodyState = readonly [motionType: PhysicsMotionType, gravityFactor: number, sleep: Sleep];

/** What a stopped body, or one of its thin instances, gets back. */
interface IKept {
    index: number | undefined;
    type: PhysicsMotionType;
    velocity: readonly number[];
}

/** The velocity of a body that does not move. */
export const AtRest = [0, 0, 0, 0, 0, 0];

const scratch = /* @__PURE__ */ new Vector3();
const adapters = new WeakMap<PhysicsBody, BodyAdapter>();

let remove: typeof removeBody;

/** Must come before the first `Removed`. Holds never remove, and so their bundle goes without that code. */
export function allowRemoval(): void {
    remove = removeBody;
}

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

/** The motion type that the game gave a body, whatever a suspension has made of it. */
export function motionTypeOf(body: PhysicsBody): PhysicsMotionType {
    return adapters.get(body)?.motionType ?? body.getMotionType();
}

/** A Havok body: static while stopped, out of the Havok world while removed. */
class BodyAdapter implements IAdapter {
    /** For a character controller's body, the node that the controller is linked to. It then has the say. */
    public linkedNode?: Node;
    private _state = Free;
    /** By instance. While the body is not stopped, only the paused thin instances have one. */
    private _kept: IKept[] = [];
    /** What a suspended body, or each of its thin instances, gets back. */
    private _sleeps: Sleep[] = [];
    private _thaw?: () => void;
    private _return?: () => void;

    public constructor(private readonly _body: PhysicsBody) {
        void (_body.numInstances > 0 && followMesh(_body));
    }

    public get motionType(): PhysicsMotionType {
        return this._motionTypeAt(0);
    }

    public get state(): MotionState {
        return this._state;
    }

    public setState(state: MotionState): void {
        if (state === this._state || !isUsable(this._body)) {
            return;
        }
        if (this._state === Free) {
            this.pauseInstances(() => false);
            this._sleeps = dataOf(this._body).map((_data, index) => readSleep(this._body, index));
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
            this._return = remove(this._body);
        }
        this._state = state;
        if (state === Free) {
            this._sleeps.forEach((sleep, index) => writeSleep(this._body, sleep, index));
        }
    }

    /** Stops the thin instances that `isPaused` picks, and lets the others move. Does nothing under a suspension. */
    public pauseInstances(isPaused: (index: number) => boolean): void {
        const body = this._body;
        if (this._state !== Free || !isUsable(body)) {
            return;
        }
        this._kept.splice(body.numInstances);
        for (let index = 0; index < body.numInstances; index++) {
            const kept = this._kept[index];
            if (isPaused(index) === Boolean(kept)) {
                continue;
            }
            if (kept) {
                delete this._kept[index];
                body.setMotionType(kept.type, index);
                setVelocity(body, kept.velocity, index);
                writeSleep(body, this._sleeps[index], index);
            } else {
                this._sleeps[index] = readSleep(body, index);
                this._kept[index] = this._keep(index);
                body.setMotionType(StaticMotion, index);
            }
        }
    }

    public place(): void {
        // A removed body goes to its node when it comes back.
        if (!this._return && isUsable(this._body) && this._placeBody()) {
            this._setSleep(Sleep.awake);
        }
    }

    /** `index` picks a thin instance, here and below. */
    public readState(index?: number): BodyState {
        const body = this._body;
        const isFree = this._state === Free && !this._kept[index ?? 0];
        const sleep = isFree ? readSleep(body, index) : (this._sleeps[index ?? 0] ?? Sleep.awake);
        return [this._motionTypeAt(index), body.getGravityFactor(index), sleep];
    }

    public writeState([motionType, gravityFactor, sleep]: BodyState, index?: number): void {
        const body = this._body;
        if (motionType !== this._motionTypeAt(index)) {
            body.setMotionType(motionType, index);
            this.place();
        }
        if (gravityFactor !== body.getGravityFactor(index)) {
            body.setGravityFactor(gravityFactor, index);
        }
        this._setSleep(sleep, index);
    }

    /** Whether nothing has stopped it or taken it out of the world. */
    public get isFree(): boolean {
        return this._state === Free && !this.linkedNode;
    }

    /** The velocity that a thin instance has, or gets back. */
    public velocityAt(index: number): readonly number[] {
        return this._kept[index]?.velocity ?? this._getVelocity(index);
    }

    public readVelocity(): number[] | null {
        const body = this._body;
        if (!isUsable(body) || body.numInstances > 0) {
            return null;
        }
        const kept = this._kept[0];
        if (this.motionType === StaticMotion) {
            return null;
        }
        return kept ? [...kept.velocity] : this._getVelocity();
    }

    public writeVelocity(velocity: readonly number[] | null): void {
        if (this._thaw) {
            this._kept.forEach((kept) => (kept.velocity = [...(velocity ?? AtRest)]));
        } else if (isUsable(this._body)) {
            setVelocity(this._body, velocity ?? AtRest);
        }
    }

    private _motionTypeAt(index?: number): PhysicsMotionType {
        return this._kept[index ?? 0]?.type ?? this._body.getMotionType(index);
    }

    private _setSleep(sleep: Sleep, index = 0): void {
        this._sleeps[index] = sleep;
        if (this._state === Free) {
            writeSleep(this._body, sleep, index);
        }
    }

    private _placeBody(): boolean {
        const { motionType } = this;
        const hasMoved = placeBody(this._body, motionType === StaticMotion);
        if (hasMoved && motionType === AnimatedMotion) {
            forgetPlatform(this._body.transformNode);
        }
        return hasMoved;
    }

    /** Havok would report the contacts of a body that changes its motion type as ended, and then as new. */
    private _afterTypeChange(): void {
        if (hasContacts(this._body)) {
            reinsert(this._body);
        }
    }

    private _keep(index: number | undefined): IKept {
        return { index, type: this._body.getMotionType(index), velocity: this._getVelocity(index) };
    }

    private _freeze(): () => void {
        const body = this._body;
        let { disableSync } = body;
        body.iterateOverAllInstances((_body, index) => (this._kept[index ?? 0] = this._keep(index)));
        // Only a static body ignores forces and velocities; an animated one would keep moving.
        body.setMotionType(StaticMotion);
        const updateFrozen = (): unknown =>
            frozenBodies[this._kept.some(({ type }) => type !== StaticMotion) ? "add" : "delete"](body);
        updateFrozen();
        this._placeBody();
        this._afterTypeChange();
        const { clone } = body;
        const unshadow = shadow(body, {
            clone: (node) => {
                const copy = clone.call(body, node);
                copy.setMotionType(this.motionType);
                writeSleep(copy, copy.startAsleep ? Sleep.hanging : Sleep.awake);
                return copy;
            },
            setTargetTransform: () => {},
            setMotionType: (type, index) => {
                disableSync = index === undefined && type === StaticMotion;
                this._kept.forEach((kept) => (kept.type = (index ?? kept.index) === kept.index ? type : kept.type));
                updateFrozen();
            },
        });
        return () => {
            unshadow();
            this._placeBody();
            for (const { index, type, velocity } of this._kept.splice(0)) {
                if (index === undefined || index < body.numInstances) {
                    body.setMotionType(type, index);
                    setVelocity(body, velocity, index);
                }
            }
            body.disableSync = disableSync;
            updateFrozen();
            this._afterTypeChange();
        };
    }

    private _getVelocity(index?: number): number[] {
        const linear = this._body.getLinearVelocity(index);
        const angular = this._body.getAngularVelocity(index);
        return [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z];
    }
}

/** Takes a body out of the world, and returns what puts it back. */
function removeBody(body: PhysicsBody): () => void {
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
        body.disableSync = disableSync;
        if (body.disablePreStep) {
            body.setPrestepType(prestep);
        }
        putBack(body, motionTypeOf(body) === StaticMotion);
    };
}

/** Gives a body, one of its thin instances or an impostor a linear and then an angular velocity. */
export function setVelocity(
    body: Pick<PhysicsBody, "setLinearVelocity" | "setAngularVelocity">,
    velocity: readonly number[],
    index?: number,
): void {
    body.setLinearVelocity(scratch.fromArray(velocity), index);
    body.setAngularVelocity(scratch.fromArray(velocity, 3), index);
}
