import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v1/physicsEngine.js";
import type { PhysicsImpostor } from "@babylonjs/core/Physics/v1/physicsImpostor.js";
import type { Node } from "@babylonjs/core/node.js";
import { Free, type IAdapter, type MotionState, Removed } from "./adapter.js";
import { AtRest, setVelocity } from "./bodyAdapter.js";
import type { setImpostorRemoved } from "./impostorRemoval.js";
import { impostorMassOf, velocityOfImpostor } from "./kinds.js";

const adapters = new WeakMap<PhysicsImpostor, ImpostorAdapter>();

let setRemoved: typeof setImpostorRemoved | undefined;

/** Has impostors leave the world too. Holds never remove, and so their bundle goes without that code. */
export function provideImpostorRemoval(code: typeof setImpostorRemoved): void {
    setRemoved = code;
}

/** The physics engine of its mesh's scene. */
export function engineOfImpostor({ object }: PhysicsImpostor): PhysicsEngine {
    return (object as AbstractMesh).getScene().getPhysicsEngine() as PhysicsEngine;
}

/** The one adapter of a node's impostor. */
export function impostorAdapterOf(node: Node): IAdapter | undefined {
    if (impostorMassOf(node) === undefined) {
        return undefined;
    }
    const impostor = (node as AbstractMesh).physicsImpostor!;
    return adapters.get(impostor) ?? new ImpostorAdapter(impostor);
}

/** The engines of that API share no way to stop a body, so each step is undone before Babylon copies it to the mesh. */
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
                engineOfImpostor(_impostor)
                    .getPhysicsPlugin()
                    .setPhysicsBodyTransformation(_impostor, mesh.absolutePosition, mesh.absoluteRotationQuaternion);
            }
        });
    }

    public setState(state: MotionState): void {
        const impostor = this._impostor;
        const kept = this._kept;
        // A part of a compound has no body of its own.
        const isRemoved = (state & Removed) !== 0 && !impostor.parent;
        if (this._isRemoved && !isRemoved) {
            setRemoved?.(impostor, false);
        }
        if (kept ? state === Free : state !== Free && impostor.getParam("mass")) {
            this._kept = kept ? null : velocityOfImpostor(impostor);
            setVelocity(impostor, kept ?? AtRest);
        }
        if (isRemoved && !this._isRemoved) {
            setRemoved?.(impostor, true);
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
