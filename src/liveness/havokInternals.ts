// Every use that `HavokHistory` makes of Babylon's and Havok's private members.
// test/liveness/havokHistory.test.ts fails when an upgrade breaks one.
import { Matrix, TmpVectors, type Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v2/physicsEngine.js";
import type { PhysicsShape } from "@babylonjs/core/Physics/v2/physicsShape.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Pawn } from "../common/types.js";
import { shadow } from "../motion/adapter.js";
import { ownerOf } from "../motion/bodyAdapter.js";
import { placeOf } from "../motion/kinds.js";

/** Havok's name for one of its objects: the object's address in Havok's memory. */
export type Handle = [bigint];
export type HavokFunction = (...args: unknown[]) => unknown;

/** The WebAssembly module. `HEAPU8` and `HEAPU32` are replaced whenever its memory grows. */
export type HavokModule = Record<`HP_${string}`, HavokFunction> & {
    HEAPU8: Uint8Array;
    HEAPU32: Uint32Array;
    Result: { RESULT_OK: unknown };
    MaterialCombine: { GEOMETRIC_MEAN: unknown };
    _malloc(bytes: number): number;
    _free(address: number): void;
};

interface IBodyData {
    hpBodyId: Handle;
    worldTransformOffset: number;
    userMassProps: object;
}

interface IShape {
    _pluginData: Handle | undefined;
    _isDisposed: boolean;
    _isTrigger: boolean;
    _material: unknown;
}

interface IConstraint {
    _pluginData: Handle[];
}

interface IPlugin {
    _hknp: HavokModule;
    world: Handle | undefined;
    _worldRegions: { gravity: number[] }[];
    _currentGravity: number[];
    _disableWorldRegions?: boolean;
    _fixedTimeStep: number;
    _bodies: Map<bigint, { body: PhysicsBody; index: number }>;
    _shapes: Map<bigint, IShape>;
    _bodyCollisionObservable: Map<bigint, unknown>;
    _bodyCollisionEndedObservable: Map<bigint, unknown>;
    _constraintToBodyIdPair: Map<bigint, bigint[]>;
    executeStep(seconds: number, bodies: readonly PhysicsBody[]): void;
    initConstraint(constraint: IConstraint, ...rest: unknown[]): void;
    disposeConstraint(constraint: IConstraint): void;
    disposeShape(shape: IShape): void;
    setTrigger(shape: IShape, isTrigger: boolean): void;
    setMaterial(shape: IShape, material: unknown): void;
}

/** Changes to Babylon's shapes and constraints, each with what undoes it on Babylon's side. */
export interface IChangeListener {
    onShapeChange(handle: Handle, undo: () => void): void;
    onShapeDispose(handle: Handle, shape: PhysicsShape, undo: () => void): void;
    onConstraintAdd(handle: Handle, undo: () => void): void;
    onConstraintDispose(handle: Handle, undo: () => void): void;
}

const Lookups = [
    "_bodies",
    "_shapes",
    "_bodyCollisionObservable",
    "_bodyCollisionEndedObservable",
    "_constraintToBodyIdPair",
] as const;

/** Emscripten keeps its variables at the start of the memory, well within this many 32-bit words. */
const StaticWords = 1 << 16;

function unsupported(what: string): Error {
    return new Error(`HavokHistory cannot work with this version of Babylon or Havok: ${what}.`);
}

/** A scene's Havok plugin, and the memory of its Havok instance. */
export class HavokInternals {
    public readonly havok: HavokModule;
    public readonly world: Handle;
    private readonly _engine: PhysicsEngine;
    private readonly _plugin: IPlugin;
    /** The index in `HEAPU32` of the allocator's variable that holds the end of the used memory. */
    private readonly _breakIndex: number;

    public constructor(scene: Scene) {
        this._engine = scene.getPhysicsEngine?.() as PhysicsEngine;
        if (this._engine?.getPhysicsPluginName() !== "HavokPlugin") {
            throw new Error("HavokHistory needs Havok: call scene.enablePhysics with a HavokPlugin first.");
        }
        const plugin = (this._plugin = this._engine.getPhysicsPlugin() as unknown as IPlugin);
        const havok = (this.havok = plugin._hknp);
        this.world = plugin.world as Handle;
        for (const name of ["_hknp", "world", "_worldRegions", "_currentGravity", ...Lookups] as const) {
            if (!plugin[name]) {
                throw unsupported(`HavokPlugin has no ${name}`);
            }
        }
        for (const name of ["HEAPU8", "HEAPU32", "_malloc", "_free", "HP_GetStatistics"] as const) {
            if (!havok[name]) {
                throw unsupported(`Havok's memory cannot be reached, as it has no ${name}`);
            }
        }
        if (scene.floatingOriginMode && !plugin._disableWorldRegions) {
            throw new Error(
                "HavokHistory needs one Havok world, and a floating origin makes one for each region. " +
                    "Give HavokPlugin the option disableWorldRegions, or turn the floating origin off.",
            );
        }
        this.checkUnshared();
        this._breakIndex = this._findBreak();
    }

    /** Whether the scene's physics has been disabled or disposed. */
    public get isDisposed(): boolean {
        return !this._plugin.world;
    }

    /** The length of a step that Babylon assumes, in seconds. */
    public get timeStep(): number {
        return this._plugin._fixedTimeStep;
    }

    /** The part of Havok's memory that is in use. The view is valid until the next call into Havok. */
    public usedMemory(): Uint8Array {
        return this.havok.HEAPU8.subarray(0, this.havok.HEAPU32[this._breakIndex]);
    }

    /** Throws when another scene has a world in the same memory, which a restore would rewind too. */
    public checkUnshared(): void {
        const [, [, , , , worlds]] = this.havok.HP_GetStatistics() as [unknown, number[]];
        if (worlds !== 1) {
            throw new Error(
                "HavokHistory needs a Havok instance of its own, and another scene shares this one. " +
                    "Call HavokPhysics() once for each scene.",
            );
        }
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

    /** Returns what puts Babylon's copies of the gravity back to their present values. */
    public saveGravity(): () => void {
        const { _engine: engine, _plugin: plugin } = this;
        const [vector, array] = [engine.gravity.clone(), plugin._currentGravity];
        return () => {
            if (plugin._currentGravity !== array) {
                engine.gravity = vector.clone();
                plugin._currentGravity = plugin._worldRegions[0].gravity = array;
            }
        };
    }

    /** The handle of each body and thin instance, in the order of their making. */
    public bodyHandles(): Handle[] {
        return this._engine.getBodies().flatMap((body) => dataOf(body).map(({ hpBodyId }) => hpBodyId));
    }

    /** The shapes whose material nothing has set. Containers are left out, as theirs would pass to their children. */
    public shapesWithoutMaterial(): Handle[] {
        const { havok } = this;
        const handles = [...this._plugin._shapes.values()].flatMap((shape) =>
            shape._material || !shape._pluginData ? [] : [shape._pluginData],
        );
        return handles.filter((handle) => {
            const [, [staticFriction, friction, restitution]] = havok.HP_Shape_GetMaterial(handle) as number[][];
            const [result] = havok.HP_Shape_GetNumChildren(handle) as unknown[];
            return staticFriction === 0.5 && friction === 0.5 && restitution === 0 && result !== havok.Result.RESULT_OK;
        });
    }

    /** Which body, and which of its thin instances, a handle names. */
    public bodyAt(handle: Handle): { body: PhysicsBody; index: number } | undefined {
        return this._plugin._bodies.get(handle[0]);
    }

    /** Takes an object out of the plugin's lookups by address. The result puts it back, under its address by then. */
    public unlist(handle: Handle, bodies: readonly Handle[]): () => void {
        const plugin = this._plugin;
        const lookups: Map<bigint, unknown>[] = Lookups.map((name) => plugin[name]);
        const values = lookups.map((lookup) => lookup.get(handle[0]));
        lookups.forEach((lookup) => lookup.delete(handle[0]));
        return () => {
            lookups.forEach((lookup, index) => values[index] && lookup.set(handle[0], values[index]));
            if (bodies.length > 0) {
                plugin._constraintToBodyIdPair.set(handle[0], bodies.flat());
            }
        };
    }

    /** Reports changes until the result is called. */
    public watchChanges(listener: IChangeListener): () => void {
        const plugin = this._plugin;
        const { initConstraint, disposeConstraint, disposeShape, setTrigger, setMaterial } = plugin;
        return shadow(plugin, {
            initConstraint: (constraint, ...rest) => {
                const count = constraint._pluginData?.length ?? 0;
                initConstraint.call(plugin, constraint, ...rest);
                const handle = constraint._pluginData?.[count];
                if (handle) {
                    listener.onConstraintAdd(handle, () => {
                        constraint._pluginData = constraint._pluginData.filter((each) => each !== handle);
                    });
                }
            },
            disposeConstraint: (constraint) => {
                for (const handle of [...constraint._pluginData].reverse()) {
                    listener.onConstraintDispose(handle, () => constraint._pluginData.push(handle));
                }
                disposeConstraint.call(plugin, constraint);
            },
            disposeShape: (shape) => {
                const handle = shape._pluginData as Handle;
                disposeShape.call(plugin, shape);
                listener.onShapeDispose(handle, shape as unknown as PhysicsShape, () => {
                    Object.assign(shape, { _pluginData: handle, _isDisposed: false });
                    plugin._shapes.set(handle[0], shape);
                });
            },
            setTrigger: (shape, isTrigger) => {
                listener.onShapeChange(shape._pluginData as Handle, () => (shape._isTrigger = !isTrigger));
                setTrigger.call(plugin, shape, isTrigger);
            },
            setMaterial: (shape, material) => {
                const { _material } = shape;
                listener.onShapeChange(shape._pluginData as Handle, () => (shape._material = _material));
                setMaterial.call(plugin, shape, material);
            },
        });
    }

    /** Havok does not export `sbrk`. Its variable is the highest of those that an oversized allocation moves past the old end. */
    private _findBreak(): number {
        const { havok } = this;
        const copy = havok.HEAPU8.slice();
        const before = new Uint32Array(copy.buffer, 0, StaticWords);
        const end = havok._malloc(copy.length) + copy.length;
        const after = havok.HEAPU32;
        let found = -1;
        before.forEach((value, index) => {
            const hasMoved = value <= copy.length && after[index] >= end && after[index] <= havok.HEAPU8.length;
            found = hasMoved && value < after[index] && (found < 0 || after[index] > after[found]) ? index : found;
        });
        havok.HEAPU8.set(copy);
        if (found < 0 || end === copy.length) {
            throw unsupported("the end of Havok's used memory cannot be found");
        }
        return found;
    }
}

function dataOf(body: PhysicsBody): IBodyData[] {
    return body._pluginData ? [body._pluginData] : body._pluginDataInstances;
}

/** Tells Babylon where in Havok's buffer of transforms a body, or one of its thin instances, is now. */
export function setTransformOffset(body: PhysicsBody, index: number, offset: number): void {
    dataOf(body)[index].worldTransformOffset = offset;
}

/** What Babylon keeps of a body outside Havok's memory. */
export interface IBodyState {
    /** The node's position, then its rotation quaternion. */
    readonly pose: readonly number[];
    readonly prestep: number;
    readonly disableSync: boolean;
    readonly shape: PhysicsShape | null;
    readonly massProperties: object;
    readonly instances?: { readonly massProperties: object[]; readonly matrices?: Float32Array };
}

export function saveBody(body: PhysicsBody): IBodyState {
    const { position: p, rotationQuaternion: q } = body.transformNode;
    const { disableSync, shape } = body;
    const instances: IBodyData[] = body._pluginDataInstances;
    return {
        pose: q ? [p._x, p._y, p._z, q._x, q._y, q._z, q._w] : [p._x, p._y, p._z],
        prestep: body.getPrestepType(),
        disableSync,
        shape,
        massProperties: body._pluginData?.userMassProps,
        instances:
            instances.length === 0
                ? undefined
                : {
                      massProperties: instances.map(({ userMassProps }) => userMassProps),
                      matrices: disableSync && body.disablePreStep ? undefined : matricesOf(body).slice(),
                  },
    };
}

/** Loads all but the two settings that `loadSyncSettings` loads. */
export function loadBody(body: PhysicsBody, { pose, shape, massProperties, instances }: IBodyState): void {
    const node = body.transformNode;
    node.position.set(pose[0], pose[1], pose[2]);
    if (pose.length > 3) {
        node.rotationQuaternion?.set(pose[3], pose[4], pose[5], pose[6]);
    }
    (body as unknown as { _shape: unknown })._shape = shape;
    if (!instances) {
        body._pluginData.userMassProps = massProperties;
        return;
    }
    dataOf(body).forEach((data, index) => (data.userMassProps = instances.massProperties[index]));
    if (instances.matrices) {
        matricesOf(body).set(instances.matrices);
        (node as Mesh).thinInstanceBufferUpdated("matrix");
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

interface IController extends Record<string, unknown> {
    _scene: Scene;
    _body: PhysicsBody;
    _shape: PhysicsShape;
    _position: Vector3;
    _velocity: Vector3;
    _manifold: object[];
    setPosition(position: Vector3): void;
    _getInverseInertiaWorld(body: unknown): Matrix;
    _bodyPositionTracking: Map<number, { prevWorldMatrix: Matrix; frameId: number }>;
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
    readonly contacts: IController["_manifold"];
    readonly platforms: IController["_bodyPositionTracking"];
}

/** A `PhysicsCharacterController`, which keeps its state in JavaScript. */
export class ControllerInternals {
    private readonly _controller: IController;
    private readonly _scene: Scene;

    public constructor(controller: PhysicsCharacterController, clock: IControllerClock) {
        const fields = (this._controller = controller as unknown as IController);
        for (const name of ["_body", "_shape", "_position", "_velocity", "_manifold", "_bodyPositionTracking"]) {
            if (!fields[name]) {
                throw unsupported(`PhysicsCharacterController has no ${name}`);
            }
        }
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
        return this._controller._body;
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
        for (const [name, value] of Object.entries(controller)) {
            if (typeof value === "number" || typeof value === "boolean") {
                values[name] = value;
            } else if ((value as Vector3 | undefined)?.getClassName?.() === "Vector3") {
                vectors[name] = (value as Vector3).clone();
            }
        }
        const contacts = copyContacts(controller._manifold);
        const platforms = copyPlatforms(controller._bodyPositionTracking);
        return { values, vectors, contacts, platforms };
    }

    public load({ values, vectors, contacts, platforms }: IControllerState): void {
        const controller = Object.assign(this._controller, values);
        for (const name in vectors) {
            (controller[name] as Vector3).copyFrom(vectors[name]);
        }
        controller._manifold = copyContacts(contacts);
        controller._bodyPositionTracking = copyPlatforms(platforms);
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
        this._controller._manifold = [];
        this._controller._bodyPositionTracking.clear();
    }

    /** Gives it its scene's frames back. */
    public dispose(): void {
        this._controller._scene = this._scene;
    }
}

function copyContacts(contacts: readonly object[]): object[] {
    return contacts.map((contact) => ({ ...contact }));
}

function copyPlatforms(platforms: IControllerState["platforms"]): IControllerState["platforms"] {
    return new Map(
        [...platforms].map(([id, each]) => [id, { ...each, prevWorldMatrix: each.prevWorldMatrix.clone() }]),
    );
}

const controllerListeners = /* @__PURE__ */ new WeakMap<Scene, (controller: PhysicsCharacterController) => void>();
let isWatchingControllers = false;

/**
 * Calls back just before each of a scene's character controllers is first used, until the result is called.
 * Nothing leads from a scene or a body to its controller, so this wraps the methods of the class.
 */
export function watchControllers(scene: Scene, onUse: (controller: PhysicsCharacterController) => void): () => void {
    if (!isWatchingControllers) {
        isWatchingControllers = true;
        const { prototype } = PhysicsCharacterController;
        const accessors = ["getPosition", "setPosition", "getVelocity", "setVelocity", "shape", "setShapeOptions"];
        for (const name of [...accessors, "checkSupportToRef", "integrate", "moveWithCollisions"]) {
            const property = Object.getOwnPropertyDescriptor(prototype, name);
            const part = property?.set ? "set" : "value";
            const method: HavokFunction | undefined = property?.[part];
            if (method) {
                Object.defineProperty(prototype, name, {
                    ...property,
                    [part](this: PhysicsCharacterController, ...args: unknown[]) {
                        // A `ControllerInternals` replaces `_scene`, so this finds a listener only once.
                        controllerListeners.get((this as unknown as IController)._scene)?.(this);
                        return method.apply(this, args);
                    },
                });
            }
        }
    }
    controllerListeners.set(scene, onUse);
    return () => controllerListeners.delete(scene);
}
