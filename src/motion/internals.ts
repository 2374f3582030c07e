// Every private member of Babylon and Havok that this folder and `SaveAll` use. A version that lacks one gets a clear
// error, and test/motion/engine.test.ts or test/saves/saveAll.test.ts fails when an upgrade changes what one does.
// Havok's C functions are only checked here: freeBody.ts and restoreFreeBody.ts call them.
import type { Animatable } from "@babylonjs/core/Animations/animatable.core.js";
import type { AnimationEvent } from "@babylonjs/core/Animations/animationEvent.js";
import type { RuntimeAnimation } from "@babylonjs/core/Animations/runtimeAnimation.js";
import type { Bone } from "@babylonjs/core/Bones/bone.js";
import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { ArcFollowCamera } from "@babylonjs/core/Cameras/followCamera.js";
import { type Matrix, Quaternion, type Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import type { PhysicsRaycastResult } from "@babylonjs/core/Physics/physicsRaycastResult.js";
import type { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import type { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import type { PhysicsShape } from "@babylonjs/core/Physics/v2/physicsShape.js";
import type { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { HavokPhysicsWithBindings } from "@babylonjs/havok";
import { isPlainObject } from "../common/fields.js";
import { shadow } from "./adapter.js";

/** Gives access to private members, named with spaces between. Throws if this version lacks one. */
export function need<T>(target: object, names: string): T {
    const missing = names.split(" ").filter((name) => !(name in target));
    if (missing.length > 0) {
        throw new Error(
            `babylon-continuity needs ${missing.join(" and ")}, which this version of Babylon or Havok lacks. ` +
                "Install a version that the package's peerDependencies accept, or a newer babylon-continuity.",
        );
    }
    return target as T;
}

// ---------------------------------------------------------------- Havok

/** Havok's name for one of its objects: the object's address in Havok's memory. */
export type Handle = [bigint];

/** Under a floating origin there is one Havok world for each region. */
export interface IRegion {
    world: Handle;
    floatingOrigin: Vector3;
}

/** The plugin's data on a body, or on one of its thin instances. */
export interface IBodyData {
    hpBodyId: Handle;
    worldRegion: IRegion;
    worldTransformOffset?: number;
    userMassProps: object;
}

/** A body, or one of its thin instances. The plugin keeps one such object for each. */
export interface IInstance {
    readonly body: PhysicsBody;
    readonly index: number;
}

/** The types of Havok's events. */
export const EventType = { dropped: 0, started: 1, continued: 2, finished: 4, entered: 8, exited: 16 } as const;

/** An event of one step. Changing `type` changes what the plugin reports. */
export interface IEvent {
    type: number;
    readonly a: IInstance;
    readonly b: IInstance;
}

interface IEventRow extends IEvent {
    readonly words: Int32Array;
}

/** The words that the plugin reads of a collision event. */
const RowLength = 35;

interface IPlugin {
    _hknp: HavokPhysicsWithBindings;
    _worldRegions: IRegion[];
    _floatingOriginWorldRadius: number;
    _bodies: Map<bigint, IInstance>;
    _constraintToBodyIdPair: Map<bigint, [bigint, bigint]>;
    _bodyCollisionObservable: Map<bigint, unknown>;
    _bodyCollisionEndedObservable: Map<bigint, unknown>;
    _getOrCreateWorldRegion(position: Vector3): IRegion;
    _notifyCollisions(world: Handle): void;
    _notifyTriggers(world: Handle): void;
}

const PluginMembers =
    "_hknp _worldRegions _floatingOriginWorldRadius _bodies _constraintToBodyIdPair _getOrCreateWorldRegion " +
    "_notifyCollisions _notifyTriggers _bodyCollisionObservable _bodyCollisionEndedObservable";
const NativeMembers = (
    "World_AddBody World_RemoveBody World_GetCollisionEvents World_GetNextCollisionEvent World_GetTriggerEvents " +
    "World_GetNextTriggerEvent Body_GetQTransform Body_SetQTransform Body_GetWorldTransformOffset " +
    "Body_GetActivationState Body_SetActivationState Body_GetShape Shape_GetBoundingBox Constraint_GetEnabled"
).replace(/\w+/g, "HP_$&");

/** Those that are also called without their bindings. */
const DirectMembers = (
    "World_AddBody World_RemoveBody Body_GetWorldTransformOffset Body_GetActivationState Body_GetMotionType " +
    "Body_GetEventMask Body_GetLinearVelocity Body_GetAngularVelocity Body_GetGravityFactor " +
    "Body_SetLinearVelocity Body_SetAngularVelocity Body_SetGravityFactor"
).replace(/\w+/g, "_HP_$&");

/** Havok's module with its C functions, to which a handle is its `bigint`, and a vector or a result is an address. */
type Native = HavokPhysicsWithBindings & {
    [name: `_HP_${string}`]: (...args: (bigint | number)[]) => number;
    MotionType: Record<"STATIC" | "DYNAMIC", { value: number }>;
    ActivationState: { ACTIVE: { value: number } };
};

const havoks = new WeakMap<object, Havok>();

/** A Havok plugin, with what it keeps private. */
export class Havok {
    /** Havok's own functions. */
    public readonly native: Native;
    private readonly _private: IPlugin;
    private readonly _replayer: HavokPhysicsWithBindings;

    public constructor(public readonly plugin: HavokPlugin) {
        this._private = need(plugin, PluginMembers);
        this.native = need(this._private._hknp, `${NativeMembers} ${DirectMembers} _malloc _free`);
        this._replayer = Object.create(this.native);
        havoks.set(plugin, this);
    }

    /** Empty once the plugin is disposed. */
    public get regions(): IRegion[] {
        return this._private._worldRegions;
    }

    /** How far from a region's origin Babylon lets a body stay in it. */
    public get regionReach(): number {
        return this._private._floatingOriginWorldRadius * 1.2;
    }

    /** The ids of the two bodies of each joint, by the joint's id. Babylon never deletes from it. */
    public get joints(): Map<bigint, [bigint, bigint]> {
        return this._private._constraintToBodyIdPair;
    }

    /** Each body and thin instance, by its id. */
    public get instances(): Map<bigint, IInstance> {
        return this._private._bodies;
    }

    /** The bodies' own observables, by their ids: one map for collisions, and one for their ends. */
    public get observables(): Map<bigint, unknown>[] {
        return [this._private._bodyCollisionObservable, this._private._bodyCollisionEndedObservable];
    }

    public regionAt(position: Vector3): IRegion {
        return this._private._getOrCreateWorldRegion(position);
    }

    public instanceOf(id: bigint): IInstance | undefined {
        return this.instances.get(id);
    }

    /** Casts in one region. Babylon takes the region from the body to ignore. */
    public castRay(
        worldRegion: IRegion,
        from: Vector3,
        to: Vector3,
        result: PhysicsRaycastResult,
        collideWith: number,
        ignored: IBodyData | undefined,
    ): boolean {
        const ignoreBody = { _pluginData: { hpBodyId: ignored?.hpBodyId ?? [0n], worldRegion } };
        this.plugin.raycast(from, to, result, { collideWith, ignoreBody: ignoreBody as PhysicsBody });
        return result.hasHit;
    }

    /** Calls `filter` with the events of each step, before the plugin reports them. */
    public filterEvents(filter: (events: IEvent[]) => void): void {
        const plugin = this._private;
        const { _notifyCollisions, _notifyTriggers } = plugin;
        plugin._notifyTriggers = () => {};
        plugin._notifyCollisions = (first) => {
            if (first === this.regions[0]?.world) {
                const batches = this.regions.flatMap(({ world }) => [
                    { world, notify: _notifyCollisions, events: this._readEvents(world, "Collision") },
                    { world, notify: _notifyTriggers, events: this._readEvents(world, "Trigger") },
                ]);
                filter(batches.flatMap(({ events }) => events));
                for (const { world, notify, events } of batches) {
                    const kept = events.filter(({ type }) => type !== EventType.dropped);
                    if (kept.length > 0 && this.regions.length > 0) {
                        this._replayEvents(kept, () => notify.call(plugin, world));
                    }
                }
            }
        };
    }

    /** Havok gives each event only once. It is a row of 32-bit words, with its type at 0 and one body's id at 2. */
    private _readEvents(world: Handle, kind: "Collision" | "Trigger"): IEventRow[] {
        const { native } = this;
        const [length, otherId] = kind === "Collision" ? [RowLength, 18] : [7, 6];
        const events: IEventRow[] = [];
        let address = native[`HP_World_Get${kind}Events`](world)[1];
        for (; address; address = native[`HP_World_GetNext${kind}Event`](Number(world) as never, address)) {
            const words = new Int32Array(native.HEAPU8.buffer, address, length).slice();
            const [a, b] = [this.instanceOf(BigInt(words[2])), this.instanceOf(BigInt(words[otherId]))];
            if (a && b) {
                events.push({ type: words[0], a, b, words });
            }
        }
        return events;
    }

    /** Runs the plugin's own `notify` against a Havok that has these events. */
    private _replayEvents(events: IEventRow[], notify: () => void): void {
        const { native } = this;
        const address = native._malloc(RowLength * 4);
        let index = 0;
        const next = (): number => {
            const event = events[index++];
            if (event) {
                event.words[0] = event.type;
                new Int32Array(native.HEAPU8.buffer, address).set(event.words);
            }
            return event ? address : 0;
        };
        const first = (): unknown[] => [null, next()];
        this._private._hknp = Object.assign(this._replayer, {
            HP_World_GetCollisionEvents: first,
            HP_World_GetTriggerEvents: first,
            HP_World_GetNextCollisionEvent: next,
            HP_World_GetNextTriggerEvent: next,
        });
        try {
            notify();
        } finally {
            this._private._hknp = native;
            native._free(address);
        }
    }
}

/** The scene's Havok plugin, or null when it has no physics or another kind. */
export function havokOf(scene: Scene): Nullable<Havok> {
    const plugin = scene.getPhysicsEngine?.()?.getPhysicsPlugin() as HavokPlugin | undefined;
    return plugin?.name === "HavokPlugin" ? (havoks.get(plugin) ?? new Havok(plugin)) : null;
}

/** The plugin that a body belongs to. */
export function havokOfBody(body: PhysicsBody): Havok {
    const plugin = body["_physicsPlugin"] ?? need(body, "_physicsPlugin");
    return havoks.get(plugin) ?? new Havok(plugin);
}

/** Has the bodies of thin instances placed by what `convert` makes of their matrices. */
export function convertInstanceMatrices(
    plugin: HavokPlugin,
    convert: (body: PhysicsBody, matrices: Float32Array) => Float32Array,
): void {
    type Place = (body: PhysicsBody, type: number, matrices: Float32Array, ...range: unknown[]) => void;
    const own = need<{ _createOrUpdateBodyInstances: Place }>(plugin, "_createOrUpdateBodyInstances");
    const place = own._createOrUpdateBodyInstances;
    own._createOrUpdateBodyInstances = (body, type, matrices, ...range) =>
        place.call(plugin, body, type, convert(body, matrices), ...range);
}

/** The live matrices of a mesh's thin instances. */
export function thinMatricesOf(mesh: Mesh): Nullable<Float32Array> {
    return mesh._thinInstanceDataStorage.matrixData;
}

/** The data of a body, or of each of its thin instances. */
export function dataOf(body: PhysicsBody): IBodyData[] {
    return body._pluginData ? [body._pluginData] : (body._pluginDataInstances ?? need(body, "_pluginDataInstances"));
}

/** Whether a value is Havok's module, its plugin, or one of the plugin's bodies, shapes and constraints. */
export function isHavokObject(value: object): boolean {
    return ["HEAPU8", "_hknp", "_physicsPlugin", "_pluginData"].some((name) => name in value);
}

/** The handles of the joints that a constraint has made. */
export function jointHandlesOf(constraint: PhysicsConstraint): Handle[] {
    return constraint._pluginData ?? [];
}

/** The ids of the joints that a constraint has made. */
export function jointIdsOf(constraint: PhysicsConstraint): bigint[] {
    return jointHandlesOf(constraint).map(([id]) => id);
}

/** Undefined once the shape is disposed. */
export function handleOf(shape: PhysicsShape): Handle | undefined {
    return shape._pluginData;
}

/** A shape's membership mask and collide mask. Undefined once it is disposed. */
export function masksOf(shape: PhysicsShape, { native }: Havok): number[] | undefined {
    const handle = handleOf(shape);
    return handle && native.HP_Shape_GetFilterInfo(handle)[1];
}

/**
 * For a body without thin instances that is about to be disposed. The result puts the same object back into the world,
 * at its node, with its motion type and its collision observers, and with no shape.
 */
export function prepareRevival(body: PhysicsBody): () => void {
    const { plugin, observables: lookups } = havokOfBody(body);
    const observables = lookups.map((lookup) => lookup.get(body._pluginData.hpBodyId[0]));
    need(body, "_isDisposed _nodeDisposeObserver _physicsEngine _collisionCBEnabled _collisionEndedCBEnabled");
    const [type, starts, ends] = [body.getMotionType(), body["_collisionCBEnabled"], body["_collisionEndedCBEnabled"]];
    return () => {
        const node = body.transformNode;
        node.computeWorldMatrix(true);
        plugin.initBody(body, type, node.absolutePosition, node.absoluteRotationQuaternion);
        body["_isDisposed"] = false;
        body["_nodeDisposeObserver"] = node.onDisposeObservable.add(() => body.dispose());
        node.physicsBody = body;
        observables.forEach((each, at) => each && lookups[at].set(body._pluginData.hpBodyId[0], each));
        void (starts && body.setCollisionCallbackEnabled(true));
        void (ends && body.setCollisionEndedCallbackEnabled(true));
        body["_physicsEngine"].addBody(body);
    };
}

/** Stands for the constraint of one joint in the plugin's calls, which read nothing else of it. */
export function constraintOfJoint(id: bigint): PhysicsConstraint {
    return { _pluginData: [[id]] } as PhysicsConstraint;
}

// ---------------------------------------------------------------- Character controllers

interface IController {
    _body: PhysicsBody;
    _manifold: unknown[];
    _startCollector: Handle;
    _castCollector: Handle;
    _bodyPositionTracking: Map<number, unknown>;
}

/** A controller's body, its contacts, the collectors of its queries, and by `uniqueId` where it last saw each animated body. */
export function partsOf(controller: PhysicsCharacterController): {
    body: PhysicsBody;
    contacts: unknown[];
    collectors: Handle[];
    platforms: Map<number, unknown>;
} {
    const parts = need<IController>(controller, "_body _manifold _bodyPositionTracking _startCollector _castCollector");
    const collectors = [parts._startCollector, parts._castCollector];
    return { body: parts._body, contacts: parts._manifold, collectors, platforms: parts._bodyPositionTracking };
}

// ---------------------------------------------------------------- Nodes

let areNodesChecked = false;

/** Checks only once, since the members below are read for every node of a load. */
function privateOf(node: Node): { _children: Nullable<Node[]>; _currentRenderId: number; _isDirty: boolean } {
    if (!areNodesChecked) {
        need(node, "_children _currentRenderId _isDirty");
        areNodesChecked = true;
    }
    return node as never;
}

/** Sets what `node.isDisposed()` answers. */
export function setDisposed(node: Node, isDisposed: boolean): void {
    const storage = need<{ _nodeDataStorage: object }>(node, "_nodeDataStorage")._nodeDataStorage;
    need<{ _isDisposed: boolean }>(storage, "_isDisposed")._isDisposed = isDisposed;
}

/** Forgets the intersections that action managers have seen a mesh in, as its disposal does. */
export function endIntersections(mesh: AbstractMesh): void {
    for (const other of need<AbstractMesh>(mesh, "_intersectionsInProgress")._intersectionsInProgress.splice(0)) {
        other._intersectionsInProgress = other._intersectionsInProgress.filter((each) => each !== mesh);
    }
}

/** The public ways to ask allocate a list, also for the many nodes that have no child. */
export function hasChildren(node: Node): boolean {
    return Boolean(privateOf(node)._children?.length);
}

/**
 * Babylon otherwise keeps a world matrix for the rest of the frame, and a frozen one for ever. This is `markAsDirty`
 * with a small integer for its `Number.MAX_VALUE`, which makes V8 lay out every node anew the first time it is set.
 */
export function dropWorldMatrix(node: Node): void {
    const cache = privateOf(node);
    cache._currentRenderId = -1;
    cache._isDirty = true;
}

/** Whether a node's position has been written, even with the same value, since its world matrix was computed. */
export function isPositionWritten(node: TransformNode): boolean {
    return node.position._isDirty;
}

/** For a node that is attached to a bone, the node that the skeleton moves with. */
export function boneHostOf(node: Node): Nullable<TransformNode> {
    return (node as TransformNode)["_transformToBoneReferal"] ?? null;
}

/** Poses a bone. `updateMatrix` would change its bind pose too. */
export function setLocalMatrix(bone: Bone, matrix: Matrix): void {
    need<Bone>(bone, "_matrix")._matrix = matrix;
}

// ---------------------------------------------------------------- Cameras

/** Runs `wrapper` in place of a camera's inputs, gravity and inertia. Returns what undoes that. */
export function wrapInputs(camera: Camera, wrapper: (checkInputs: () => void) => void): () => void {
    const { _checkInputs } = need<Camera>(camera, "_checkInputs");
    return shadow(camera, { _checkInputs: () => wrapper(() => _checkInputs.call(camera)) });
}

/** Puts an `ArcFollowCamera` where its angles and its target say. */
export function followNow(camera: ArcFollowCamera): void {
    need(camera, "_follow");
    camera["_meshTarget"]?.computeWorldMatrix(true);
    camera["_follow"]();
}

/** For a camera that a device's sensor is turning, the rotation that Babylon adds to the sensor's. */
export function sensorOffsetOf(camera: Camera): Nullable<Quaternion> {
    if (!("resetToCurrentRotation" in camera)) {
        return null;
    }
    const input = camera.inputs.attached.deviceOrientation;
    const isSensed = input && need<{ _alpha: number }>(input, "_alpha")._alpha;
    return isSensed ? ((camera as { _initialQuaternion?: Quaternion })._initialQuaternion ??= new Quaternion()) : null;
}

// ---------------------------------------------------------------- Materials

// ---------------------------------------------------------------- Frozen scenes

/** Whether `freezeActiveMeshes` is in force. */
export function isSceneFrozen(scene: Scene): boolean {
    return scene._activeMeshesFrozen ?? need(scene, "_activeMeshesFrozen");
}

/** Whether a mesh keeps its list of instances from frame to frame. */
export function isMeshFrozen(mesh: AbstractMesh): boolean {
    return (mesh as Mesh)._instanceDataStorage?.isFrozen ?? false;
}

/** Makes a mesh keep its list of instances, or gather it in each frame. */
export function setMeshFrozen(mesh: AbstractMesh, isFrozen: boolean): void {
    need<AbstractMesh>(mesh, "_freeze _unFreeze")[isFrozen ? "_freeze" : "_unFreeze"]();
}

/** The first and the last argument that `freezeActiveMeshes` was called with. */
export function freezeOptionsOf(scene: Scene): { skipsEvaluation: boolean; keepsCulling: boolean } {
    need(scene, "_skipEvaluateActiveMeshesCompletely _activeMeshesFrozenButKeepClipping");
    const skipsEvaluation = scene["_skipEvaluateActiveMeshesCompletely"];
    return { skipsEvaluation, keepsCulling: scene._activeMeshesFrozenButKeepClipping };
}

/** Gathers the active meshes and freezes them in this call; `freezeActiveMeshes` waits until the scene is ready. */
export function freezeNow(scene: Scene): void {
    need(scene, "_evaluateActiveMeshes");
    scene["_evaluateActiveMeshes"]();
    scene._activeMeshesFrozen = true;
}

// ---------------------------------------------------------------- Animations, particles and thin instances

const clockOf = (animatable: Animatable): Record<string, number | null> =>
    need(animatable, "_localDelayOffset _manualJumpDelay _frameToSyncFromJump _goToFrame");
const countersOf = (animation: object): Record<string, number> =>
    need(animation, "_previousElapsedTime _previousAbsoluteFrame _absoluteFrameOffset");

/** How many seconds of animation lie behind an animatable, over all its loops. Negative when it runs backwards. */
export function readProgress(animatable: Animatable): number {
    const [runtime] = animatable.getAnimations();
    const { framePerSecond } = runtime.animation;
    const clock = clockOf(animatable);
    if (clock._manualJumpDelay !== null) {
        // The game has called `goToFrame`, which the clock follows only in the next frame.
        return (animatable.masterFrame - animatable.fromFrame) / framePerSecond;
    }
    const counters = countersOf(runtime);
    const elapsedMs = clock._localDelayOffset === null ? 0 : counters._previousElapsedTime;
    return (elapsedMs * animatable.speedRatio) / 1000 + counters._absoluteFrameOffset / framePerSecond;
}

/** The inverse, for one that has just begun. `goToFrame` alone goes wrong unless it runs forwards from frame 0. */
export function writeProgress(animatable: Animatable, seconds: number): void {
    const clock = clockOf(animatable);
    clock._manualJumpDelay = clock._frameToSyncFromJump = clock._goToFrame = null;
    for (const runtime of animatable.getAnimations()) {
        const counters = countersOf(runtime);
        counters._absoluteFrameOffset = counters._previousAbsoluteFrame = seconds * runtime.animation.framePerSecond;
    }
}

/** Makes an animatable that has stopped begin again in the next frame. */
export function rewind(animatable: Animatable): void {
    const clock = clockOf(animatable);
    clock._localDelayOffset = need<typeof clock>(clock, "_pausedDelay")._pausedDelay = null;
}

/** What a playing track keeps to itself. */
interface IRuntimeState {
    /** The object that its property path starts from. */
    _target: object;
    /** Copies of the animation's events. One that fires only once is then taken out. */
    _events: AnimationEvent[];
    _enableBlending: boolean;
    /** Above 1 once it has blended in. */
    _blendingFactor: number;
    _originalBlendValue: unknown;
    _originalValue: unknown[];
}

let isRuntimeChecked = false;

function runtimeOf(runtime: RuntimeAnimation): IRuntimeState {
    isRuntimeChecked ||= !!need(
        runtime,
        "_target _events _enableBlending _blendingFactor _originalBlendValue _originalValue",
    );
    return runtime as never;
}

/** The object that a playing track's property path starts from. */
export function targetOf(runtime: RuntimeAnimation): object {
    return runtimeOf(runtime)._target;
}

/** The events that a playing track has yet to fire in this loop. They are copies of its animation's. */
export function dueEventsOf(runtime: RuntimeAnimation): AnimationEvent[] {
    return runtimeOf(runtime)._events.filter(({ isDone }) => !isDone);
}

/** Gives a playing track its animation's events anew, of which those at the indices `spent` have fired. */
export function writeSpentEvents(runtime: RuntimeAnimation, spent: readonly number[]): void {
    runtimeOf(runtime)._events = runtime.animation
        .getEvents()
        .map((event, at) => Object.assign(event._clone(), { isDone: spent.includes(at) }));
}

/** While a track blends in: how far it is, from 0 to 1, and the value that it blends from, or null before its first frame. */
export function readBlend(runtime: RuntimeAnimation): [factor: number, from: unknown] | undefined {
    const { _enableBlending, _blendingFactor, _originalBlendValue } = runtimeOf(runtime);
    return _enableBlending && _blendingFactor <= 1 ? [_blendingFactor, _originalBlendValue] : undefined;
}

/** The inverse of `readBlend`. By default the track has blended in. */
export function writeBlend(runtime: RuntimeAnimation, factor = 2, from: unknown = null): void {
    const state = runtimeOf(runtime);
    state._blendingFactor = factor;
    state._originalBlendValue = from;
}

/** The live list of what a track's targets had when it began. */
export function startValuesOf(runtime: RuntimeAnimation): unknown[] {
    return runtimeOf(runtime)._originalValue;
}

const SpriteClock = ["_animationStarted", "_loopAnimation", "_fromIndex", "_toIndex", "_delay", "_direction", "_time"];

/** Where a sprite's cell animation is, as seven numbers. */
export function readSpriteClock(sprite: Sprite): number[] {
    return SpriteClock.map((name) => Number((sprite as never)[name] ?? need(sprite, name)));
}

/** The inverse of `readSpriteClock`. `onEnd` is as in `playAnimation`. */
export function writeSpriteClock(sprite: Sprite, numbers: readonly number[], onEnd: Nullable<() => void>): void {
    const { cellIndex } = sprite;
    sprite.playAnimation(0, 0, false, 0, onEnd);
    sprite.cellIndex = cellIndex;
    const clock = sprite as unknown as Record<string, unknown>;
    SpriteClock.forEach((name, at) => (clock[name] = at < 2 ? numbers[at] === 1 : numbers[at]));
}

/** What the game has asked to be called when a sprite's cell animation ends. */
export function spriteEndOf(sprite: Sprite): Nullable<() => void> {
    return need<{ _onAnimationEnd: Nullable<() => void> }>(sprite, "_onAnimationEnd")._onAnimationEnd;
}

/** Whether a particle system emits. One that was stopped still counts as started until its last particle has died. */
export function isEmitting(system: IParticleSystem): boolean {
    return system.isStarted() && !need<{ _stopped: boolean }>(system, "_stopped")._stopped;
}

/** One attribute of a mesh's thin instances. */
export interface IThinBuffer {
    kind: string;
    stride: number;
    data: Float32Array;
    isStatic: boolean;
}

/** The buffers of a mesh's thin instances, the matrices first. Undefined for a mesh that has none. */
export function thinBuffersOf(mesh: Mesh): IThinBuffer[] | undefined {
    // Other kinds of `AbstractMesh` have no geometry, and no thin instances.
    const { matrixData, matrixBuffer } =
        mesh._thinInstanceDataStorage ?? ("geometry" in mesh ? need(mesh, "_thinInstanceDataStorage") : {});
    if (!matrixData) {
        return undefined;
    }
    const user = mesh._userThinInstanceBuffersStorage;
    return [
        { kind: "matrix", stride: 16, data: matrixData, isStatic: matrixBuffer?.isUpdatable() === false },
        ...Object.entries(user?.data ?? {}).map(([kind, data]) => ({
            kind,
            stride: user.strides[kind],
            data,
            isStatic: user.vertexBuffers[kind]?.isUpdatable() === false,
        })),
    ];
}

/** Writes the transform of a node that is not `isDriven` from `start` on, and returns where it ends. */
export function readVectors(node: TransformNode, numbers: Float64Array, start: number): number {
    const { position, scaling, rotationQuaternion: quaternion } = node;
    const rotation = quaternion ?? node.rotation;
    // These are the fields that Babylon draws from. Their getters would double the time of the first save.
    numbers[start] = position._x;
    numbers[start + 1] = position._y;
    numbers[start + 2] = position._z;
    numbers[start + 3] = scaling._x;
    numbers[start + 4] = scaling._y;
    numbers[start + 5] = scaling._z;
    numbers[start + 6] = rotation._x;
    numbers[start + 7] = rotation._y;
    numbers[start + 8] = rotation._z;
    numbers[start + 9] = quaternion ? quaternion._w : 0;
    return quaternion ? start + 10 : start + 9;
}

/** The vector that `getAbsolutePosition` fills and returns, without computing it. */
export function keptAbsolutePositionOf(node: TransformNode): unknown {
    return (node as unknown as { _absolutePosition: unknown })._absolutePosition;
}

/** Whether a vector or a quaternion has the x, y and z that start at `at`. It reads the same fields as `readVectors`. */
export function isAt(parts: Vector3 | Quaternion, numbers: ArrayLike<number>, at: number): boolean {
    return parts._x === numbers[at] && parts._y === numbers[at + 1] && parts._z === numbers[at + 2];
}

/**
 * One token for each file that Babylon's loaders are bringing into a scene. A scene waits for textures, sounds and
 * requests too, but lists those themselves.
 */
export function sceneLoadsOf(scene: Scene): object[] {
    return need<{ _pendingData: unknown[] }>(scene, "_pendingData")._pendingData.filter(isPlainObject);
}

/**
 * Runs `dispose` without effect layers forgetting the meshes that it disposes of, since no public member tells a
 * highlight's colour. Returns its result, and what makes them forget.
 */
export function keepInEffectLayers<T>(scene: Scene, dispose: () => T): [result: T, forget: () => void] {
    type Layer = { _thinEffectLayer?: Layer; _disposeMesh(mesh: unknown): void };
    const layers = ((scene.effectLayers ?? []) as unknown as Layer[]).map((each) => each._thinEffectLayer ?? each);
    const calls: (() => void)[] = [];
    const undos = layers.map((layer) =>
        shadow(layer, { _disposeMesh: (mesh) => calls.push(() => layer._disposeMesh(mesh)) }),
    );
    try {
        return [dispose(), () => calls.forEach((call) => call())];
    } finally {
        undos.forEach((undo) => undo());
    }
}

/** Whether a node's pivot matrix is undone after its turn, as for `setPivotPoint` and unlike `setPreTransformMatrix`. */
export function isPivotUndone(node: TransformNode): boolean {
    return (node as unknown as { _postMultiplyPivotMatrix: boolean })._postMultiplyPivotMatrix;
}
