import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkInteger } from "../common/checks.js";
import { listen } from "../common/listen.js";
import { failWith, type Result, succeed } from "../common/result.js";
import { Hash } from "./hash.js";
import { checkInstances, HavokBodies, type IBodiesSnapshot, type IMember, type IState } from "./havokBodies.js";
import { describeSnapshot } from "./havokExport.js";
import { PhysicsPack, physicsSchema } from "./havokFormat.js";
import { HavokImport } from "./havokImport.js";
import {
    type HavokFunction,
    HavokInternals,
    type IControllerClock,
    type IControllerState,
    watchControllers,
} from "./havokInternals.js";
import type { IMemoryCopy } from "./havokMemory.js";
import type { HavokNames } from "./havokNames.js";
import { loadCounts } from "./loadCounts.js";
import { checkTick } from "./options.js";
import { pack, unpack } from "./packing.js";
import { type IPhysicsHooks, physicsHooks } from "./physicsHooks.js";
import { expireMatrices, steppedScenes } from "./worldMatrices.js";

export interface ISnapshot {
    readonly tick: number;
    /** See `HavokObjects.time`. */
    readonly time: number;
    readonly outsideChanges: number;
    readonly memory: IMemoryCopy;
    readonly bodies: IBodiesSnapshot;
    readonly clock: IControllerClock;
    readonly gravity: number[];
}

function vectorsOf(controller: IControllerState | undefined): Vector3[] {
    return controller ? [controller.vectors._position, controller.vectors._velocity] : [];
}

/**
 * The whole of a scene's Havok world, tick by tick. It takes over the stepping, and needs a Havok instance of its own.
 */
export class HavokHistory implements IDisposable {
    /**
     * How many ticks a restore can go back from the latest one recorded.
     * @internal
     */
    public readonly historyTicks: number;

    private readonly _internals: HavokInternals;
    private readonly _bodies: HavokBodies;
    private readonly _clock: IControllerClock;
    /** Oldest first. */
    private readonly _snapshots: ISnapshot[] = [];

    /** The snapshot that was restored, until the next step or record. */
    private _restored?: ISnapshot;
    private _isStepping = false;
    /** Undefined once disposed. */
    private _cleanUps?: (() => unknown)[];

    /** Throws when the scene has no Havok, shares its instance with another scene, or has a history already. */
    public constructor(
        private readonly _scene: Scene,
        options: {
            /** How many ticks a restore can go back, default 16. Each holds a copy of the memory that Havok uses. */
            historyTicks?: number;
        } = {},
    ) {
        check(typeof _scene?.getEngine === "function", "scene", "a Scene", _scene);
        this.historyTicks = checkInteger("historyTicks", options.historyTicks ?? 16);
        if (steppedScenes.has(_scene)) {
            throw new Error("This scene has a HavokHistory already. Dispose of that one first.");
        }
        this._internals = new HavokInternals(_scene);
        this._clock = { steps: 0, seconds: this._internals.timeStep };
        const bodies = (this._bodies = new HavokBodies(this._internals, this._clock, _scene));
        const hooks: IPhysicsHooks = {
            onCreateStart: () => bodies.objects.startCreate(),
            onCreateEnd: (subject) => bodies.endCreate(subject),
            onClaim: (life) => bodies.claim(life),
            onSuspendStart: (life, isRemoved) => bodies.startSuspension(life, isRemoved),
            onSuspendEnd: () => bodies.endSuspension(),
            // A game that restores before it rewinds its tracker has had bodies moved by the liveness of the wrong tick.
            onRewind: () => this._restored && bodies.hasChanges && this._load(this._restored),
        };
        const { physicsEnabled } = _scene;
        const listeners = [
            listen(_scene.onDisposeObservable, () => this.dispose()),
            listen(_scene.onAfterRenderObservable, () => expireMatrices(this._scene)),
        ];
        _scene.physicsEnabled = false;
        steppedScenes.add(_scene);
        physicsHooks.add(hooks);
        this._cleanUps = [
            () => listeners.forEach((listener) => listener.dispose()),
            () => (_scene.physicsEnabled = physicsEnabled),
            () => steppedScenes.delete(_scene),
            () => physicsHooks.delete(hooks),
            watchControllers(_scene, (controller) => bodies.addController(controller)),
            () => bodies.dispose(),
            () => this._internals.memory.dispose(),
        ];
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "HavokHistory";
    }

    /**
     * Steps the world by `seconds`, between the scene's `onBeforePhysicsObservable` and `onAfterPhysicsObservable`. It
     * fires the collision events, in a replay too. For `applyForce`, give the engine's `setTimeStep` the same length.
     * World matrices and bounds are the tick's own, whatever was drawn.
     */
    public step(seconds: number): void {
        check(Number.isFinite(seconds) && seconds > 0, "seconds", "a number above 0", seconds);
        this._checkUsable("step");
        const { _scene: scene, _bodies: bodies } = this;
        bodies.names.closeLevel();
        this._restored = undefined;
        this._clock.seconds = seconds;
        this._isStepping = true;
        try {
            scene.onBeforePhysicsObservable.notifyObservers(scene);
            bodies.objects.nextBatch();
            bodies.flush();
            const inWorld = bodies.inWorld.filter(({ body, index }) => body && index === 0);
            this._internals.step(
                seconds,
                inWorld.map(({ body }) => body as PhysicsBody),
            );
            this._clock.steps++;
            expireMatrices(this._scene);
            scene.onAfterPhysicsObservable.notifyObservers(scene);
        } finally {
            this._isStepping = false;
        }
        if (this._snapshots.length === 0) {
            bodies.flush();
            bodies.objects.prune(bodies.objects.time);
        }
    }

    /**
     * Keeps the present state as the one that `tick` begins with, in place of that tick and all later ones. For another
     * loop; `RollbackLoop` calls it itself. Record before each step, the first too.
     */
    public record(tick: number): void {
        checkTick(tick);
        this._checkUsable("record");
        this._internals.checkUnshared();
        const { _snapshots: snapshots, _bodies: bodies } = this;
        const { objects } = bodies;
        bodies.names.closeLevel();
        expireMatrices(this._scene);
        this._restored = undefined;
        this._dropFrom(tick);
        if (snapshots.length > this.historyTicks) {
            this._release(snapshots.shift()!);
        }
        objects.nextBatch();
        bodies.flush();
        objects.prune(snapshots[0]?.time ?? objects.time);
        snapshots.push({
            tick,
            bodies: bodies.save(),
            memory: this._saveMemory(),
            time: objects.time++,
            outsideChanges: this.outsideChanges,
            clock: { ...this._clock },
            gravity: this._internals.gravity,
        });
    }

    /**
     * Goes back to the state that was recorded for `tick`, and forgets the later ticks. False, with nothing changed,
     * when there is none, or a hold has started or ended since, or a load or a travel has come. For another loop;
     * `RollbackLoop` calls it itself. Call it beside the tracker's `rewind`.
     */
    public restore(tick: number): boolean {
        const snapshot = this._snapshotToRestore(checkTick(tick));
        return snapshot?.outsideChanges === this.outsideChanges && this._goBack(snapshot);
    }

    /** An unsigned 32-bit hash of the places and velocities of all that is in the world. Equal on machines that agree. */
    public hash(): number {
        this._checkUsable("hash");
        this._bodies.flush();
        return this._hash(this._bodies.inWorld, ({ controller, importedController: imported }) =>
            controller ? [controller.position, controller.velocity] : vectorsOf(imported),
        );
    }

    /** That tick's whole physics, for `import` on a peer that has built the same level, in any order. Null for a tick that it does not hold. */
    public export(tick: number): Nullable<Uint8Array> {
        return this.pack(checkTick(tick), true);
    }

    /**
     * Replaces the world with what a peer has exported, and the history with that one tick. The scene must have the
     * snapshot's bodies: those of the level, and of each spawn under the same key. Refuses another Havok, Babylon or
     * level ("invalidInput"), a missing body ("notFound") and "damaged" bytes, with nothing changed.
     */
    public import(bytes: Uint8Array): Result<{ tick: number }> {
        try {
            this._checkUsable("import");
            this._internals.checkUnshared();
            const { _bodies: bodies } = this;
            const { data, raw } = unpack(PhysicsPack, bytes, physicsSchema());
            const incoming = new HavokImport(data, raw, bodies, this._internals);
            bodies.names.closeLevel();
            this.forget();
            const { tick, clock, gravity } = data;
            const snapshot = {
                bodies: incoming.apply(),
                memory: this._saveMemory(),
                time: bodies.objects.time++,
                outsideChanges: this.outsideChanges,
            };
            this._snapshots.push({ ...snapshot, tick, clock, gravity });
            this._load(this._snapshots[0]);
            return succeed({ tick }, incoming.issues);
        } catch (error) {
            return failWith(error);
        }
    }

    /** Frees the history and gives the stepping back to the scene. Disposing of the scene does it too. */
    public dispose(): void {
        const cleanUps = this._cleanUps;
        this._cleanUps = this._restored = undefined;
        this._snapshots.length = 0;
        cleanUps?.forEach((cleanUp) => cleanUp());
    }

    /**
     * Rises with each start and end of a hold on a body, and with each load and travel.
     * @internal
     */
    public get outsideChanges(): number {
        return this._bodies.countStops() + (loadCounts.byScene.get(this._scene) ?? 0);
    }

    /**
     * `restore`, for a loop that looks at `outsideChanges` itself.
     * @internal
     */
    public rewind(tick: number): void {
        const snapshot = this._snapshotToRestore(tick);
        if (snapshot) {
            this._goBack(snapshot);
        }
    }

    /** @internal Those of the bodies in the world. */
    public get nodes(): unknown[] {
        return this._bodies.inWorld.map(({ body }) => body?.transformNode);
    }

    /** @internal */
    public get names(): HavokNames {
        return this._bodies.names;
    }

    /**
     * `export`, with a choice.
     * @internal
     */
    public pack(tick: number, isDeflated: boolean): Nullable<Uint8Array> {
        this._checkUsable("export");
        const snapshot = this._find(tick);
        const data = snapshot && describeSnapshot(snapshot, this._bodies, this._internals);
        return snapshot ? pack(PhysicsPack, data, this._internals.memory.toImage(snapshot.memory), isDeflated) : null;
    }

    /**
     * The `hash` of a tick that it holds. A match takes one only when that tick is confirmed, not in each replay of it.
     * @internal
     */
    public hashAt(tick: number): number {
        const { bodies, memory } = this._find(tick)!;
        const states = new Map<IMember, IState>();
        bodies.records.forEach(({ member, state }) => state.controller && states.set(member, state));
        const controllerOf = (member: IMember): Vector3[] =>
            vectorsOf(this._bodies.controllerStateOf(member, states.get(member)));
        return this._internals.memory.borrow(memory, () => this._hash(bodies.world, controllerOf));
    }

    /**
     * Whether `rewind` has the tick. Throws what that would throw.
     * @internal
     */
    public canRestore(tick: number): boolean {
        return this._snapshotToRestore(tick) !== undefined;
    }

    /**
     * Forgets every tick.
     * @internal
     */
    public forget(): void {
        this._restored = undefined;
        this._dropFrom(-Infinity);
        this._bodies.startTick(Infinity);
    }

    /**
     * A `RollbackLoop` is about to step `tick`.
     * @internal
     */
    public startTick(tick: number): void {
        this._bodies.objects.nextBatch({ origin: "step" });
        this._bodies.startTick(tick);
    }

    /**
     * A `RollbackLoop` has restored the liveness of `nextTick`, and what the game makes now belongs to no step.
     * @internal
     */
    public endTick(nextTick: number): void {
        this._bodies.objects.nextBatch({ origin: "betweenTicks", tick: nextTick });
        this._bodies.flush();
    }

    /** `controllerOf` gives the position and velocity of a member's controller, if it has one. */
    private _hash(world: readonly IMember[], controllerOf: (member: IMember) => Vector3[]): number {
        const { direct } = this._bodies.objects;
        const read = <T>(get: HavokFunction, { object }: IMember): T => (get(object.handle) as [unknown, T])[1];
        const hash = new Hash();
        for (const member of world) {
            read<number[][]>(direct.HP_Body_GetQTransform, member).forEach((part) => hash.addAll(part));
            hash.addAll(read(direct.HP_Body_GetLinearVelocity, member));
            hash.addAll(read(direct.HP_Body_GetAngularVelocity, member));
            const vectors = controllerOf(member);
            // A controller is known only once it has been used, so one at rest must count as one that is not known.
            if (vectors[1]?.lengthSquared()) {
                vectors.forEach((vector) => hash.addAll(vector.asArray()));
            }
        }
        return hash.value;
    }

    private _saveMemory(): IMemoryCopy {
        return this._internals.memory.save(() => this._bodies.inWorld.map(({ object }) => Number(object.handle[0])));
    }

    private _snapshotToRestore(tick: number): ISnapshot | undefined {
        this._checkUsable("restore");
        this._internals.checkUnshared();
        const snapshot = this._find(tick);
        if (snapshot?.bodies.hasInstances) {
            checkInstances(snapshot.bodies);
        }
        return snapshot;
    }

    private _find(tick: number): ISnapshot | undefined {
        return this._snapshots.findLast((each) => each.tick === tick);
    }

    private _goBack(snapshot: ISnapshot): true {
        while (this._snapshots[this._snapshots.length - 1] !== snapshot) {
            this._release(this._snapshots.pop()!);
        }
        this._load(snapshot);
        return true;
    }

    private _load(snapshot: ISnapshot): void {
        this._bodies.objects.nextBatch();
        this._internals.memory.load(snapshot.memory);
        this._clock.steps = snapshot.clock.steps;
        this._clock.seconds = snapshot.clock.seconds;
        this._internals.gravity = snapshot.gravity;
        expireMatrices(this._scene);
        this._bodies.load(snapshot.bodies, snapshot.time);
        this._restored = snapshot;
    }

    private _dropFrom(tick: number): void {
        while ((this._snapshots.at(-1)?.tick ?? NaN) >= tick) {
            this._release(this._snapshots.pop()!);
        }
    }

    private _release({ memory, bodies }: ISnapshot): void {
        this._internals.memory.release(memory);
        this._bodies.release(bodies);
    }

    private _checkUsable(name: string): void {
        if (!this._cleanUps || this._internals.isDisposed) {
            throw new Error(`HavokHistory.${name} was called after the history or its scene's physics was disposed.`);
        }
        if (this._isStepping && name !== "hash") {
            throw new Error(`HavokHistory.${name} was called in the middle of a step. Call it between steps.`);
        }
    }
}
