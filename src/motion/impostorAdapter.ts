import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { IPhysicsEnginePlugin } from "@babylonjs/core/Physics/v1/IPhysicsEnginePlugin.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v1/physicsEngine.js";
import type { PhysicsImpostor } from "@babylonjs/core/Physics/v1/physicsImpostor.js";
import type { Node } from "@babylonjs/core/node.js";
import { Free, type IAdapter, type MotionState, Removed } from "./adapter.js";
import { impostorMassOf } from "./kinds.js";

const adapters = new WeakMap<PhysicsImpostor, ImpostorAdapter>();

/** The one adapter of a node's impostor. */
export function impostorAdapterOf(node: Node): IAdapter | undefined {
    if (impostorMassOf(node) === undefined) {
        return undefined;
    }
    const impostor = (node as AbstractMesh).physicsImpostor!;
    return adapters.get(impostor) ?? new ImpostorAdapter(impostor);
}

/**
 * The engines of that API share no way to stop a body, so each step is undone before Babylon copies it to the mesh. Nor
 * can they put a body back into the world, so a removed impostor comes back with a new one.
 */
class ImpostorAdapter implements IAdapter {
    /** While it is stopped, the linear and the angular velocity that it gets back. */
    private _kept?: (Vector3 | undefined)[];
    private _isRemoved = false;

    public constructor(private readonly _impostor: PhysicsImpostor) {
        adapters.set(_impostor, this);
        const mesh = _impostor.object as AbstractMesh;
        const plugin = mesh.getScene().getPhysicsEngine()!.getPhysicsPlugin() as IPhysicsEnginePlugin;
        _impostor.registerAfterPhysicsStep(() => {
            if (this._kept) {
                this._setVelocity([]);
                plugin.setPhysicsBodyTransformation(_impostor, mesh.absolutePosition, mesh.absoluteRotationQuaternion);
            }
        });
    }

    public setState(state: MotionState): void {
        const impostor = this._impostor;
        const kept = this._kept;
        // A part of a compound has no body of its own.
        const isRemoved = (state & Removed) !== 0 && !impostor.parent;
        if (this._isRemoved && !isRemoved) {
            impostor.forceUpdate();
        }
        if (kept ? state === Free : state !== Free && impostor.getParam("mass")) {
            this._kept = kept
                ? undefined
                : [impostor.getLinearVelocity()?.clone(), impostor.getAngularVelocity()?.clone()];
            this._setVelocity(kept ?? []);
        }
        if (isRemoved && !this._isRemoved) {
            ((impostor.object as AbstractMesh).getScene().getPhysicsEngine() as PhysicsEngine).removeImpostor(impostor);
        }
        this._isRemoved = isRemoved;
    }

    /** Babylon takes an impostor to its mesh before each step. */
    public place(): void {}

    /** Saves do not hold its velocity, so it can only come to rest. */
    public writeVelocity(): void {
        this._kept &&= [];
        if (this._impostor.getParam("mass")) {
            this._setVelocity([]);
        }
    }

    private _setVelocity([linear = Vector3.Zero(), angular = Vector3.Zero()]: (Vector3 | undefined)[]): void {
        this._impostor.setLinearVelocity(linear);
        this._impostor.setAngularVelocity(angular);
    }
}
