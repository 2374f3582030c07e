import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v1/physicsEngine.js";
import type { PhysicsImpostor } from "@babylonjs/core/Physics/v1/physicsImpostor.js";
import type { Node } from "@babylonjs/core/node.js";
import { Free, type IAdapter, type MotionState, Removed } from "./adapter.js";
import { AtRest, setVelocity } from "./bodyAdapter.js";
import { impostorMassOf, velocityOfImpostor } from "./kinds.js";

const adapters = new WeakMap<PhysicsImpostor, ImpostorAdapter>();

/** The impostors that have come back with a new body, until a load has named them. */
export const renewedImpostors = new WeakSet<PhysicsImpostor>();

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
    private _kept: number[] | null = null;
    private _isRemoved = false;

    public constructor(private readonly _impostor: PhysicsImpostor) {
        adapters.set(_impostor, this);
        const mesh = _impostor.object as AbstractMesh;
        _impostor.registerAfterPhysicsStep(() => {
            if (this._kept) {
                setVelocity(_impostor, AtRest);
                this._engine
                    .getPhysicsPlugin()
                    .setPhysicsBodyTransformation(_impostor, mesh.absolutePosition, mesh.absoluteRotationQuaternion);
            }
        });
    }

    private get _engine(): PhysicsEngine {
        return (this._impostor.object as AbstractMesh).getScene().getPhysicsEngine() as PhysicsEngine;
    }

    public setState(state: MotionState): void {
        const impostor = this._impostor;
        const kept = this._kept;
        // A part of a compound has no body of its own.
        const isRemoved = (state & Removed) !== 0 && !impostor.parent;
        if (this._isRemoved && !isRemoved) {
            impostor.forceUpdate();
            renewedImpostors.add(impostor);
        }
        if (kept ? state === Free : state !== Free && impostor.getParam("mass")) {
            this._kept = kept ? null : velocityOfImpostor(impostor);
            setVelocity(impostor, kept ?? AtRest);
        }
        if (isRemoved && !this._isRemoved) {
            this._engine.removeImpostor(impostor);
        }
        this._isRemoved = isRemoved;
    }

    /** Babylon takes an impostor to its mesh before each step. */
    public place(): void {}

    /** Null unless it is stopped: `readVelocity` asks a free impostor itself, also before this code has come. */
    public readVelocity(): number[] | null {
        return this._kept;
    }

    public writeVelocity(velocity: readonly number[] | null): void {
        if (this._kept) {
            this._kept = [...(velocity ?? AtRest)];
        } else if (this._impostor.getParam("mass")) {
            setVelocity(this._impostor, velocity ?? AtRest);
        }
    }
}
