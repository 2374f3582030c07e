// The private members of Babylon and Havok that only `HavokHistory` uses. It has the others from motion/internals.ts.
// test/liveness/havokHistory.test.ts fails when an upgrade breaks one.
import { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import { Matrix, TmpVectors, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v2/physicsEngine.js";
import { PhysicsShape } from "@babylonjs/core/Physics/v2/physicsShape.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Pawn } from "../common/types.js";
import { shadow } from "../motion/adapter.js";
import { ownerOf } from "../motion/bodyAdapter.js";
import { addUseListener } from "../motion/controllerUse.js";
import {
    dataOf,
    type Handle,
    handleOf,
    type Havok,
    havokOf,
    type IInstance,
    jointHandlesOf,
    need,
    partsOf,
} from "../motion/internals.js";
import { placeOf } from "../motion/kinds.js";
import { fromImage, HavokMemory } from "./havokMemory.js";

export type HavokFunction = (...args: unknown[]) => unknown;

/** The WebAssembly module. Its views are replaced whenever its memory grows. */
export type HavokModule = Record<`HP_${string}`, HavokFunction> & {
    HEAPU8: Uint8Array;
    HEAP32: Int32Array;
    HEAPU32: Uint32Array;
    Result: { RESULT_OK: unknown };
    MaterialCombine: { GEOMETRIC_MEAN: unknown };
    _malloc(bytes: number): number;
    _free(address: number): void;
    stackSave?(): number;
};

interface IShape {
    _isTrigger: boolean;
    _material: object | undefined;
}

/** What Babylon keeps of a shape outside Havok's memory. */
export interface IShapeSettings {
    readonly isTrigger: boolean;
    readonly material: object | undefined;
}

interface IPlugin {
    world: Handle | undefined;
    _currentGravity: number[];
    _disableWorldRegions?: boolean;
    _fixedTimeStep: number;
    _queryCollector: Handle;
    _multiQueryCollector: Handle | undefined;
    _shapes: Map<bigint, PhysicsShape>;
    executeStep(seconds: number, bodies: readonly PhysicsBody[]): void;
    initConstraint(constraint: PhysicsConstraint, ...rest: unknown[]): void;
    disposeConstraint(constraint: PhysicsConstraint): void;
    disposeShape(shape: PhysicsShape): void;
    setTrigger(shape: PhysicsShape, isTrigger: boolean): void;
    setMaterial(shape: PhysicsShape, material: unknown): void;
}

/** Changes to Babylon's shapes and constraints, each with what undoes it on Babylon's side. */
export interface IChangeListener {
    onShapeChange(handle: Handle, before: IShapeSettings, undo: () => void): void;
    onShapeDispose(handle: Handle, shape: PhysicsShape, undo: () => void): void;
    onConstraintAdd(handle: Handle, ends: readonly bigint[], undo: () => void): void;
    /** Before any other call about a constraint. */
    onConstraintUse(handle: Handle): void;
    onConstraintDispose(handle: Handle, undo: () => void): void;
}

/** The plugin's methods that take a constraint first, apart from those that make and dispose of one. */
const ConstraintMethod = /^([gs]et(Enabled|CollisionsEnabled|Axis\w+)|getBodiesUsingConstraint)$/;

/** A scene's Havok plugin, and the memory of its Havok instance. */
export class HavokInternals {
    /** What the rest of the package uses of the plugin too. */
    public readonly shared: Havok;
    public readonly havok: HavokModule;
    public readonly world: Handle;
    public readonly memory: HavokMemory;
    /** What two peers must share to exchange memory. */
    public readonly versions: { readonly havok: number; readonly babylon: string };
    /** Set when a world is made, until `checkUnshared` has found only one. */
    public mayBeShared = true;
    private readonly _engine: PhysicsEngine;
    private readonly _plugin: IPlugin;

    public constructor(private readonly _scene: Scene) {
        const shared = havokOf(_scene);
        if (!shared) {
            throw new Error("HavokHistory needs Havok: call scene.enablePhysics with a HavokPlugin first.");
        }
        this.shared = shared;
        this._engine = _scene.getPhysicsEngine() as PhysicsEngine;
        const plugin = (this._plugin = need<IPlugin>(shared.plugin, "world _currentGravity _queryCollector _shapes"));
        const havok = (this.havok = need<HavokModule>(shared.native, "HEAPU8 HEAP32 HEAPU32 HP_GetStatistics"));
        this.world = plugin.world as Handle;
        if (_scene.floatingOriginMode && !plugin._disableWorldRegions) {
            throw new Error(
                "HavokHistory needs one Havok world, and a floating origin makes one for each region. " +
                    "Give HavokPlugin the option disableWorldRegions, or turn the floating origin off.",
            );
        }
        this.checkUnshared();
        this.memory = new HavokMemory(havok, this.world);
        this.versions = { havok: this.memory.version, babylon: AbstractEngine.Version };
    }

    /** Whether the scene's physics has been disabled or disposed. */
    public get isDisposed(): boolean {
        return !this._plugin.world;
    }

    /** The length of a step that Babylon assumes, in seconds. */
    public get timeStep(): number {
        return this._plugin._fixedTimeStep;
    }

    /** Throws when another scene has a world in the same memory, which a restore would rewind too. */
    public checkUnshared(): void {
        if (!this.mayBeShared) {
            return;
        }
        const [, [, , , , worlds]] = this.havok.HP_GetStatistics() as [unknown, number[]];
        if (worlds !== 1) {
            throw new Error(
                "HavokHistory needs a Havok instance of its own, and another scene shares this one. " +
                    "Call HavokPhysics() once for each scene.",
            );
        }
        this.mayBeShared = false;
    }

    /** Steps for exactly `seconds`, also where the plugin was told to use its own fixed step. */
    public step(seconds: number, bodies: readonly PhysicsBody[]): void {
        const plugin = this._plugin;
        const { timeStep } = this;
        const isFixed = !(plugin as { _useDeltaForWorldStep?: boolean })._useDeltaForWorldStep;
        plugin._fixedTimeStep = isFixed ? seconds : timeStep;
        try {
            plugin.executeStep(seconds, bodies);
        } finally {
            plugin._fixedTimeStep = timeStep;
        }
    }

    /** Babylon's copy of the gravity. The array is replaced, never changed. */
    public get gravity(): number[] {
        return this._plugin._currentGravity;
    }

    public set gravity(value: number[]) {
        const plugin = this._plugin;
        if (plugin._currentGravity !== value) {
            this._engine.gravity = Vector3.FromArray(value);
            plugin._currentGravity = value;
            Object.assign(this.shared.regions[0], { gravity: value });
        }
    }

    /** The addresses of the two bodies of each joint, by the joint's address. */
    public get joints(): Map<bigint, bigint[]> {
        return this.shared.joints;
    }

    /** The addresses of the world and of the plugin's two query collectors; 0 for one that it lacks. */
    public readRoots(): [number, number, number] {
        const { _queryCollector, _multiQueryCollector } = this._plugin;
        return [Number(this.world[0]), Number(_queryCollector[0]), Number(_multiQueryCollector?.[0] ?? 0)];
    }

    public writeRoots([world, collector, multiCollector]: readonly number[]): void {
        this.world[0] = BigInt(world);
        this._plugin._queryCollector[0] = BigInt(collector);
        this._plugin._multiQueryCollector = multiCollector ? [BigInt(multiCollector)] : undefined;
    }

    /** Whether Havok finds these bodies in another peer's memory, and steps its world without a trap. */
    public canRun(image: Uint8Array, world: number, bodies: readonly number[]): boolean {
        const { havok } = this;
        const succeeds = (result: unknown): boolean => [result].flat()[0] === havok.Result.RESULT_OK;
        try {
            return this.memory.borrow(
                fromImage(image),
                () =>
                    this.memory.length === image.length &&
                    bodies.every((body) => succeeds(havok.HP_Body_GetQTransform([BigInt(body)]))) &&
                    succeeds(havok.HP_World_Step([BigInt(world)], this.timeStep)),
            );
        } catch {
            return false;
        }
    }

    /** Every shape that is not disposed. */
    public shapes(): PhysicsShape[] {
        return [...this._plugin._shapes.values()];
    }

    public shapeAt(handle: Handle): PhysicsShape | undefined {
        return this._plugin._shapes.get(handle[0]);
    }

    /** A shape's type and bounds, as text. */
    public describeShape(handle: Handle): string {
        const origin = [
            [0, 0, 0],
            [0, 0, 0, 1],
        ];
        const [, bounds] = this.havok.HP_Shape_GetBoundingBox(handle, origin) as [unknown, number[][]];
        return `shape ${this.shapeAt(handle)?.type} within ${bounds}`;
    }

    /** A `PhysicsShape` for a shape that is in Havok's memory already. */
    public wrapShape(handle: Handle): PhysicsShape {
        const shape = new PhysicsShape({ pluginData: handle }, this._scene);
        this._plugin._shapes.set(handle[0], shape);
        return shape;
    }

    public readShapeSettings(shape: PhysicsShape): IShapeSettings {
        const { _isTrigger, _material } = shape as unknown as IShape;
        return { isTrigger: _isTrigger, material: _material };
    }

    public writeShapeSettings(shape: PhysicsShape, { isTrigger, material }: IShapeSettings): void {
        Object.assign(shape, { _isTrigger: isTrigger, _material: material });
    }

    /** For a shape that is no longer in Havok's memory, and cannot be made again. */
    public markDisposed(shape: PhysicsShape): void {
        setShapeHandle(shape, undefined);
    }

    /** Empties the plugin's lookups by address. */
    public unlistAll(): void {
        this._lookups().forEach((lookup) => lookup.clear());
    }

    /** The handle of each body and thin instance, in the order of their making. */
    public bodyHandles(): Handle[] {
        return this._engine.getBodies().flatMap((body) => dataOf(body).map(({ hpBodyId }) => hpBodyId));
    }

    /** The shapes whose material nothing has set. Containers are left out, as theirs would pass to their children. */
    public shapesWithoutMaterial(): Handle[] {
        const { havok } = this;
        const handles = this.shapes().flatMap((shape) => {
            const handle = handleOf(shape);
            return handle && !this.readShapeSettings(shape).material ? [handle] : [];
        });
        return handles.filter((handle) => {
            const [, [staticFriction, friction, restitution]] = havok.HP_Shape_GetMaterial(handle) as number[][];
            const [result] = havok.HP_Shape_GetNumChildren(handle) as unknown[];
            return staticFriction === 0.5 && friction === 0.5 && restitution === 0 && result !== havok.Result.RESULT_OK;
        });
    }

    /** Which body, and which of its thin instances, a handle names. */
    public bodyAt(handle: Handle): IInstance | undefined {
        return this.shared.instanceOf(handle[0]);
    }

    /** The handle that Babylon holds for the body at an address. */
    public bodyHandleAt(address: bigint): Handle | undefined {
        const instance = this.bodyAt([address]);
        return instance && dataOf(instance.body)[instance.index].hpBodyId;
    }

    /** Takes an object out of the plugin's lookups by address. The result puts it back, under its address by then. */
    public unlist(handle: Handle, bodies: readonly Handle[]): () => void {
        const lookups = this._lookups();
        const values = lookups.map((lookup) => lookup.get(handle[0]));
        lookups.forEach((lookup) => lookup.delete(handle[0]));
        return () => {
            lookups.forEach((lookup, index) => values[index] && lookup.set(handle[0], values[index]));
            if (bodies.length > 0) {
                this.joints.set(handle[0], bodies.flat());
            }
        };
    }

    /** Reports changes until the result is called. */
    public watchChanges(listener: IChangeListener): () => void {
        const plugin = this._plugin;
        const { initConstraint, disposeConstraint, disposeShape, setTrigger, setMaterial } = plugin;
        const methods = plugin as unknown as Record<string, HavokFunction>;
        const users: Record<string, HavokFunction> = {};
        for (const name of Object.getOwnPropertyNames(Object.getPrototypeOf(plugin))) {
            const method = ConstraintMethod.test(name) && methods[name];
            if (method) {
                users[name] = (constraint, ...rest) => {
                    jointHandlesOf(constraint as PhysicsConstraint).forEach((handle) =>
                        listener.onConstraintUse(handle),
                    );
                    return method.call(plugin, constraint, ...rest);
                };
            }
        }
        const noteChange = (shape: PhysicsShape, old: Partial<IShapeSettings>): void =>
            listener.onShapeChange(handleOf(shape)!, { ...this.readShapeSettings(shape), ...old }, () =>
                this.writeShapeSettings(shape, { ...this.readShapeSettings(shape), ...old }),
            );
        return shadow(plugin, {
            ...users,
            initConstraint: (constraint, ...rest) => {
                const count = jointHandlesOf(constraint).length;
                initConstraint.call(plugin, constraint, ...rest);
                const handle = jointHandlesOf(constraint)[count];
                if (handle) {
                    listener.onConstraintAdd(handle, this.joints.get(handle[0]) ?? [], () => {
                        const handles = jointHandlesOf(constraint);
                        handles.splice(0, Infinity, ...handles.filter((each) => each !== handle));
                    });
                }
            },
            disposeConstraint: (constraint) => {
                for (const handle of [...jointHandlesOf(constraint)].reverse()) {
                    listener.onConstraintUse(handle);
                    listener.onConstraintDispose(handle, () => jointHandlesOf(constraint).push(handle));
                }
                disposeConstraint.call(plugin, constraint);
            },
            disposeShape: (shape) => {
                const handle = handleOf(shape)!;
                disposeShape.call(plugin, shape);
                listener.onShapeDispose(handle, shape, () => {
                    setShapeHandle(shape, handle);
                    plugin._shapes.set(handle[0], shape);
                });
            },
            setTrigger: (shape, isTrigger) => {
                // Babylon has set its own flag already.
                noteChange(shape, { isTrigger: !isTrigger });
                setTrigger.call(plugin, shape, isTrigger);
            },
            setMaterial: (shape, material) => {
                noteChange(shape, { material: this.readShapeSettings(shape).material });
                setMaterial.call(plugin, shape, material);
            },
        });
    }

    /** The plugin's maps by address. */
    private _lookups(): Map<bigint, unknown>[] {
        const { instances, observables, joints } = this.shared;
        return [instances, this._plugin._shapes, ...observables, joints];
    }
}

/** With no handle, the shape is disposed. */
function setShapeHandle(shape: PhysicsShape, handle: Handle | undefined): void {
    Object.assign(shape, { _pluginData: handle, _isDisposed: !handle });
}

/** Tells Babylon where in Havok's buffer of transforms a body, or one of its thin instances, is now. */
export function setTransformOffset(body: PhysicsBody, index: number, offset: number): void {
    dataOf(body)[index].worldTransformOffset = offset;
}

/** A pose is a node's position, rotation quaternion and scaling, which `setParent` changes too. */
export const PoseLength = 10;

/**
 * Copies between nodes and their poses. The loop does nothing else, so that the processor can wait for several nodes'
 * memory at once, and it serves both ways, so that a rare load runs the code that the saves have had optimized.
 */
export function copyPoses(
    nodes: readonly (TransformNode | undefined)[],
    poses: Float64Array,
    way: "save" | "load",
): void {
    const isSave = way === "save";
    for (let index = 0, at = 0; index < nodes.length; index++, at += PoseLength) {
        const node = nodes[index];
        if (!node) {
            continue;
        }
        const { position: p, scaling: s, rotationQuaternion } = node;
        // Babylon gives each body's node a quaternion, which assigning `rotation` takes away again.
        const q = rotationQuaternion ?? node.rotation.toQuaternion();
        if (isSave) {
            poses[at] = p._x;
            poses[at + 1] = p._y;
            poses[at + 2] = p._z;
            poses[at + 3] = q._x;
            poses[at + 4] = q._y;
            poses[at + 5] = q._z;
            poses[at + 6] = q._w;
            poses[at + 7] = s._x;
            poses[at + 8] = s._y;
            poses[at + 9] = s._z;
        } else {
            p.copyFromFloats(poses[at], poses[at + 1], poses[at + 2]);
            q.copyFromFloats(poses[at + 3], poses[at + 4], poses[at + 5], poses[at + 6]);
            s.copyFromFloats(poses[at + 7], poses[at + 8], poses[at + 9]);
            if (!rotationQuaternion) {
                q.toEulerAnglesToRef(node.rotation);
            }
        }
    }
}

/** What Babylon keeps of a body outside Havok's memory, apart from its pose. */
export interface IBodyState {
    readonly parent: Node | null;
    /** The mesh whose bone the parent is. */
    readonly boneHost: TransformNode | null;
    readonly prestep: number;
    readonly disableSync: boolean;
    readonly shape: PhysicsShape | null;
    readonly massProperties: object;
    readonly instances?: { readonly massProperties: object[]; readonly matrices?: Float32Array };
}

/** Whether a body is as `state` says, as most are at most ticks. One with thin instances never counts. */
export function hasState(body: PhysicsBody, node: TransformNode, state: IBodyState): boolean {
    return (
        state.parent === node.parent &&
        state.boneHost === node["_transformToBoneReferal"] &&
        state.prestep === body.getPrestepType() &&
        state.disableSync === body.disableSync &&
        state.shape === body.shape &&
        state.massProperties === body._pluginData?.userMassProps &&
        !state.instances &&
        body.numInstances === 0
    );
}

export function saveBody(body: PhysicsBody): IBodyState {
    const { transformNode: node, disableSync, shape, numInstances } = body;
    const instances = dataOf(body);
    return {
        parent: node.parent,
        boneHost: node["_transformToBoneReferal"],
        prestep: body.getPrestepType(),
        disableSync,
        shape,
        massProperties: instances[0]?.userMassProps,
        instances:
            numInstances === 0
                ? undefined
                : {
                      massProperties: instances.map(({ userMassProps }) => userMassProps),
                      matrices: disableSync && body.disablePreStep ? undefined : matricesOf(body).slice(),
                  },
    };
}

/** Puts a body's node back under its parent. False when it is there already. */
export function loadParent({ transformNode: node }: PhysicsBody, { parent, boneHost }: IBodyState): boolean {
    if (node.parent === parent || parent?.isDisposed()) {
        return false;
    }
    node.parent = parent;
    node["_transformToBoneReferal"] = boneHost;
    return true;
}

/** Loads all but what `loadParent` and `loadSyncSettings` load. */
export function loadBody(body: PhysicsBody, { shape, massProperties, instances }: IBodyState): void {
    (body as unknown as { _shape: unknown })._shape = shape;
    if (!instances) {
        dataOf(body)[0].userMassProps = massProperties;
        return;
    }
    dataOf(body).forEach((data, index) => (data.userMassProps = instances.massProperties[index]));
    if (instances.matrices) {
        matricesOf(body).set(instances.matrices);
        (body.transformNode as Mesh).thinInstanceBufferUpdated("matrix");
    }
}

/** Whether the body follows its node before a step, and the node its body after one. */
export function loadSyncSettings(body: PhysicsBody, { prestep, disableSync }: IBodyState): void {
    body.setPrestepType(prestep);
    body.disableSync = disableSync;
}

function matricesOf(body: PhysicsBody): Float32Array {
    return (body.transformNode as Mesh)._thinInstanceDataStorage.matrixData as Float32Array;
}

/** Where a character controller touches a body. */
export interface IContact {
    readonly bodyB: IInstance;
}

interface IController extends Record<string, unknown> {
    _scene: Scene;
    _shape: PhysicsShape;
    _position: Vector3;
    _velocity: Vector3;

    _startCollector: Handle;
    _castCollector: Handle;
    setPosition(position: Vector3): void;
    _getInverseInertiaWorld(body: unknown): Matrix;
}

/** What a character controller takes from its scene's frames, and must take from ticks for a replay to match. */
export interface IControllerClock {
    /** How many steps the world has taken. */
    steps: number;
    /** The length of the last one. */
    seconds: number;
}

export interface IControllerState {
    readonly values: Record<string, unknown>;
    readonly vectors: Record<string, Vector3>;
    readonly contacts: IContact[];
    readonly platforms: Map<number, { prevWorldMatrix: Matrix; frameId: number }>;
}

/** A `PhysicsCharacterController`, which keeps its state in JavaScript. */
export class ControllerInternals {
    private readonly _controller: IController;
    private readonly _scene: Scene;

    public constructor(
        private readonly _public: PhysicsCharacterController,
        clock: IControllerClock,
    ) {
        const fields = (this._controller = need<IController>(_public, "_shape _position _velocity"));
        const { _getInverseInertiaWorld } = fields;
        fields._getInverseInertiaWorld = (body) => {
            // Babylon 8 fills only one row of this shared matrix, and uses whatever was last left in the others.
            Matrix.IdentityToRef(TmpVectors.Matrix[1]);
            return _getInverseInertiaWorld.call(fields, body);
        };
        this._scene = fields._scene;
        fields._scene = Object.create(this._scene, {
            getFrameId: { value: () => clock.steps },
            deltaTime: { get: () => clock.seconds * 1000 },
        });
    }

    public get body(): PhysicsBody {
        return partsOf(this._public).body;
    }

    public get collectors(): Handle[] {
        return [this._controller._startCollector, this._controller._castCollector];
    }

    public get position(): Vector3 {
        return this._controller._position;
    }

    public get velocity(): Vector3 {
        return this._controller._velocity;
    }

    /** Takes every number, flag and vector, so that settings such as `maxSlopeCosine` go back too. */
    public save(): IControllerState {
        const controller = this._controller;
        const values: Record<string, unknown> = { _shape: controller._shape, _shapeOptions: controller._shapeOptions };
        const vectors: Record<string, Vector3> = {};
        for (const name of Object.keys(controller)) {
            const value = controller[name];
            if (typeof value === "number" || typeof value === "boolean") {
                values[name] = value;
            } else if ((value as Vector3 | undefined)?.getClassName?.() === "Vector3") {
                vectors[name] = (value as Vector3).clone();
            }
        }
        const state = { values, vectors, contacts: [], platforms: new Map() };
        copyTouches(partsOf(this._public) as Touches, state);
        return state;
    }

    public load(state: IControllerState): void {
        const { values, vectors } = state;
        const controller = Object.assign(this._controller, values);
        for (const name in vectors) {
            (controller[name] as Vector3).copyFrom(vectors[name]);
        }
        copyTouches(state, partsOf(this._public) as Touches);
    }

    /** Returns what puts the controller and its node back where they are now. */
    public savePlace(): () => void {
        const node = ownerOf(this.body) as Pawn;
        const [position, place] = [this.position.clone(), placeOf(node).clone()];
        return () => {
            placeOf(node).copyFrom(place);
            this._controller.setPosition(position);
        };
    }

    /** For a controller that comes back to life: it has the velocity of `state`, and touches nothing yet. */
    public resume(state: IControllerState): void {
        this.velocity.copyFrom(state.vectors._velocity);
        copyTouches({ contacts: [], platforms: new Map() }, partsOf(this._public) as Touches);
    }

    /** Gives it its scene's frames back. */
    public dispose(): void {
        this._controller._scene = this._scene;
    }
}

/** What a controller touches. */
type Touches = Pick<IControllerState, "contacts" | "platforms">;

function copyTouches(from: Touches, { contacts, platforms }: Touches): void {
    contacts.splice(0, Infinity, ...from.contacts.map((contact) => ({ ...contact })));
    platforms.clear();
    from.platforms.forEach((each, id) => platforms.set(id, { ...each, prevWorldMatrix: each.prevWorldMatrix.clone() }));
}

const controllerListeners = /* @__PURE__ */ new WeakMap<Scene, (controller: PhysicsCharacterController) => void>();

function onControllerUse(controller: PhysicsCharacterController): void {
    // A `ControllerInternals` replaces `_scene`, so this finds a listener only once.
    controllerListeners.get((controller as unknown as IController)._scene)?.(controller);
}

/** Calls back just before each of a scene's character controllers is first used, until the result is called. */
export function watchControllers(scene: Scene, onUse: (controller: PhysicsCharacterController) => void): () => void {
    addUseListener(onControllerUse);
    controllerListeners.set(scene, onUse);
    return () => controllerListeners.delete(scene);
}
