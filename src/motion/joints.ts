import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { motionTypeOf } from "./bodyAdapter.js";
import { DynamicMotion, isUsable } from "./havok.js";
import { type Havok, havokOfBody, jointIdsOf } from "./internals.js";

const graphs = new WeakMap<Havok, JointGraph>();
const None: readonly never[] = [];

/** For each scene, who is told of a body that has gained or lost a joint. */
export const jointListeners = new WeakMap<Scene, (body: PhysicsBody) => void>();

/** Starts to keep a plugin's joints by body. */
export function trackJoints(havok: Havok): JointGraph {
    return graphs.get(havok) ?? new JointGraph(havok);
}

/**
 * The other bodies that enabled joints connect to this one, directly or through dynamic bodies. One that `isEnd` is
 * listed but ends the search. So does a static or animated one: two lamps on one ceiling are not joined to each other.
 */
export function joinedTo(body: PhysicsBody | null, isEnd?: (body: PhysicsBody) => boolean): readonly PhysicsBody[] {
    const graph = body && isUsable(body) && trackJoints(havokOfBody(body));
    if (!graph || !graph.has(body)) {
        return None;
    }
    const found = new Set([body]);
    for (const each of found) {
        if (each === body || (isDynamic(each) && !isEnd?.(each))) {
            graph.neighboursOf(each).forEach((other) => found.add(other));
        }
    }
    return [...found].slice(1);
}

/** Those of `joinedTo` that a body drags along. */
export function draggedBy(body: PhysicsBody | null): readonly PhysicsBody[] {
    const joined = joinedTo(body);
    return joined.length > 0 ? joined.filter(isDynamic) : joined;
}

/** Whether a joint can move the body. Thin instances have places of their own. */
export function isDynamic(body: PhysicsBody): boolean {
    return body.numInstances === 0 && motionTypeOf(body) === DynamicMotion;
}

class JointGraph {
    /** For each body, the body at the other end of each of its joints, by the joint's id. */
    private _graph?: WeakMap<PhysicsBody, Map<bigint, PhysicsBody>>;

    public constructor(private readonly _havok: Havok) {
        graphs.set(_havok, this);
        const { plugin } = _havok;
        this._graph = this._joints;
        const { initConstraint, setEnabled, disposeConstraint, removeBody } = plugin;
        plugin.initConstraint = (constraint, ...rest) => {
            initConstraint.call(plugin, constraint, ...rest);
            this._update(constraint, true);
        };
        plugin.setEnabled = (constraint, isEnabled) => {
            setEnabled.call(plugin, constraint, isEnabled);
            this._update(constraint, isEnabled);
        };
        plugin.disposeConstraint = (constraint) => {
            this._update(constraint, false);
            disposeConstraint.call(plugin, constraint);
        };
        plugin.removeBody = (body) => {
            const joints = [...(this._joints.get(body) ?? [])];
            joints.forEach(([id]) => this._set(id, false));
            removeBody.call(plugin, body);
            joints.forEach(([, other]) => announce(other));
        };
    }

    /** Reads the joints from Havok when there is no graph. */
    private get _joints(): WeakMap<PhysicsBody, Map<bigint, PhysicsBody>> {
        if (!this._graph) {
            this._graph = new WeakMap();
            const { joints, native } = this._havok;
            for (const id of joints.keys()) {
                // The list also has disposed joints, which Babylon disabled first.
                this._set(id, Boolean(native.HP_Constraint_GetEnabled([id])[1]));
            }
        }
        return this._graph;
    }

    /** For when a rollback has changed Havok's joints without the plugin. */
    public invalidate(): void {
        this._graph = undefined;
    }

    public has(body: PhysicsBody): boolean {
        return Boolean(this._joints.get(body)?.size);
    }

    public neighboursOf(body: PhysicsBody): PhysicsBody[] {
        return [...(this._joints.get(body)?.values() ?? [])].filter(isUsable);
    }

    private _update(constraint: PhysicsConstraint, isJoined: boolean): void {
        jointIdsOf(constraint)
            .flatMap((id) => this._set(id, isJoined))
            .forEach(announce);
    }

    /** Returns the joint's two bodies, or none if one is gone. */
    private _set(id: bigint, isJoined: boolean): PhysicsBody[] {
        const bodies = this._havok.joints.get(id)?.flatMap((end) => this._havok.instanceOf(end)?.body ?? []) ?? [];
        if (bodies.length < 2) {
            return [];
        }
        bodies.forEach((body, end) => {
            if (isJoined) {
                this._joints.set(body, (this._joints.get(body) ?? new Map()).set(id, bodies[1 - end]));
            } else {
                this._joints.get(body)?.delete(id);
            }
        });
        return bodies;
    }
}

function announce(body: PhysicsBody): void {
    jointListeners.get(body.transformNode.getScene())?.(body);
}
