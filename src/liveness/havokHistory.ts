import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { check, checkInteger } from "../common/checks.js";
import { listen } from "../common/listen.js";
import { type Havok, havokOf } from "../motion/internals.js";
import { HavokBodies, type IBodiesSnapshot } from "./havokBodies.js";
import { HavokInternals, type IControllerClock, watchControllers } from "./havokInternals.js";
import { checkTick } from "./options.js";
import { type IPhysicsHooks, physicsHooks } from "./physicsHooks.js";

interface ISnapshot {
    readonly tick: number;
    /** See `HavokObjects.time`. */
    readonly time: number;
    readonly memory: Uint8Array;
    readonly bodies: IBodiesSnapshot;
    readonly clock: IControllerClock;
    readonly loadGravity: () => void;
}

const scenesInUse = /* @__PURE__ */ new WeakSet<Scene>();

/** The whole of a scene's Havok world, tick by tick. It takes over the stepping, and needs a Havok instance of its own. */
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
    /** The memory of dropped snapshots, for the next ones. */
    private readonly _spareBuffers: ArrayBufferLike[] = [];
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
        if (scenesInUse.has(_scene)) {
            throw new Error("This scene has a HavokHistory already. Dispose of that one first.");
        }
        this._internals = new HavokInternals(_scene);
        this._clock = { steps: 0, seconds: this._internals.timeStep };
        const bodies = (this._bodies = new HavokBodies(this._internals, this._clock, havokOf(_scene) as Havok));
        const hooks: IPhysicsHooks = {
            onCreateStart: () => bodies.objects.startCreate(),
            onCreateEnd: (subject) => bodies.endCreate(subject),
            onClaim: (subject) => bodies.claim(subject),
            onSuspendStart: (life, isRemoved) => bodies.startSuspension(life, isRemoved),
            onSuspendEnd: () => bodies.endSuspension(),
            // A game that restores before it rewinds its tracker has had bodies moved by the liveness of the wrong tick.
            onRewind: () => this._restored && bodies.hasChanges && this._load(this._restored),
        };
        const { physicsEnabled } = _scene;
        const listeners = [
            listen(_scene.onDisposeObservable, () => this.dispose()),
            listen(_scene.onAfterRenderObservable, () => this._expireMatrices()),
        ];
        _scene.physicsEnabled = false;
        scenesInUse.add(_scene);
        physicsHooks.add(hooks);
        this._cleanUps = [
            () => listeners.forEach((listener) => listener.dispose()),
            () => (_scene.physicsEnabled = physicsEnabled),
            () => scenesInUse.delete(_scene),
            () => physicsHooks.delete(hooks),
            watchControllers(_scene, (controller) => bodies.addController(controller)),
            () => bodies.dispose(),
        ];
    }

    /** Steps the world by `seconds`, between the scene's `onBeforePhysicsObservable` and `onAfterPhysicsObservable`. */
    public step(seconds: number): void {
        check(Number.isFinite(seconds) && seconds > 0, "seconds", "a number above 0", seconds);
        this._checkUsable("step");
        const { _scene: scene, _bodies: bodies } = this;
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
            this._expireMatrices();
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
     * Keeps the present state as the one that `tick` begins with, in place of that tick and all later ones.
     * For another loop; `RollbackLoop` calls it itself.
     */
    public record(tick: number): void {
        checkTick(tick);
        this._checkUsable("record");
        this._internals.checkUnshared();
        const { _snapshots: snapshots, _bodies: bodies } = this;
        const { objects } = bodies;
        this._restored = undefined;
        this._dropFrom(tick);
        if (snapshots.length > this.historyTicks) {
            this._spareBuffers.push((snapshots.shift() as ISnapshot).memory.buffer);
        }
        objects.nextBatch();
        bodies.flush();
        objects.prune(snapshots[0]?.time ?? objects.time);
        snapshots.push({
            tick,
            bodies: bodies.save(),
            memory: this._copyMemory(),
            time: objects.time++,
            clock: { ...this._clock },
            loadGravity: this._internals.saveGravity(),
        });
    }

    /**
     * Goes back to the state that was recorded for `tick`, and forgets the later ticks. False, with nothing changed,
     * when there is none. For another loop; `RollbackLoop` calls it itself.
     */
    public restore(tick: number): boolean {
        const snapshot = this._snapshotToRestore(checkTick(tick));
        if (snapshot) {
            this._dropFrom(tick + 1);
            this._load(snapshot);
        }
        return snapshot !== undefined;
    }

    /** An unsigned 32-bit hash of the places and velocities of all that is in the world. Equal on machines that agree. */
    public hash(): number {
        this._checkUsable("hash");
        this._bodies.flush();
        const { direct } = this._bodies.objects;
        const read = (name: string, handle: unknown): unknown => (direct[`HP_Body_Get${name}`](handle) as unknown[])[1];
        const numbers: number[] = [];
        for (const { object, controller } of this._bodies.inWorld) {
            const [position, rotation] = read("QTransform", object.handle) as number[][];
            const velocities = ["LinearVelocity", "AngularVelocity"].map((name) => read(name, object.handle));
            numbers.push(...position, ...rotation, ...(velocities as number[][]).flat());
            // A controller is known only once it has been used, so one at rest must count as one that is not known.
            if (controller?.velocity.lengthSquared()) {
                numbers.push(...controller.position.asArray(), ...controller.velocity.asArray());
            }
        }
        // Machines differ in the bits of NaN.
        const words = new Uint32Array(new Float64Array(numbers.map((each) => (isNaN(each) ? Infinity : each))).buffer);
        let hash = 0x811c9dc5;
        for (const word of words) {
            hash = Math.imul(hash ^ word, 0x9e3779b1);
            hash ^= hash >>> 15;
        }
        return hash >>> 0;
    }

    /** Frees the history and gives the stepping back to the scene. Disposing of the scene does it too. */
    public dispose(): void {
        const cleanUps = this._cleanUps;
        this._cleanUps = this._restored = undefined;
        this._snapshots.length = this._spareBuffers.length = 0;
        cleanUps?.forEach((cleanUp) => cleanUp());
    }

    /**
     * Whether `restore` would return true. Throws what that would throw.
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
        this._expireMatrices();
    }

    /**
     * A `RollbackLoop` has restored the liveness of `nextTick`, and what the game makes now belongs to no step.
     * @internal
     */
    public endTick(nextTick: number): void {
        this._bodies.objects.nextBatch({ origin: "betweenTicks", tick: nextTick });
        this._bodies.flush();
    }

    private _snapshotToRestore(tick: number): ISnapshot | undefined {
        this._checkUsable("restore");
        this._internals.checkUnshared();
        const snapshot = this._snapshots.find((each) => each.tick === tick);
        if (snapshot) {
            this._bodies.checkLoad(snapshot.bodies);
        }
        return snapshot;
    }

    private _load(snapshot: ISnapshot): void {
        this._bodies.objects.nextBatch();
        // Memory that has grown since stays, and the allocator takes it again as it needs it.
        this._internals.havok.HEAPU8.set(snapshot.memory);
        Object.assign(this._clock, snapshot.clock);
        snapshot.loadGravity();
        this._expireMatrices();
        this._bodies.load(snapshot.bodies, snapshot.time);
        this._restored = snapshot;
    }

    private _copyMemory(): Uint8Array {
        const used = this._internals.usedMemory();
        const spare = this._spareBuffers.pop();
        // With some room, so that memory that creeps up does not cost a new buffer at each tick.
        const buffer = spare && spare.byteLength >= used.length ? spare : new ArrayBuffer(Math.ceil(used.length * 1.1));
        const copy = new Uint8Array(buffer, 0, used.length);
        copy.set(used);
        return copy;
    }

    private _dropFrom(tick: number): void {
        while ((this._snapshots.at(-1)?.tick ?? NaN) >= tick) {
            this._spareBuffers.push((this._snapshots.pop() as ISnapshot).memory.buffer);
        }
    }

    /** Babylon computes a world matrix once per render, and a replay has no renders between its ticks. */
    private _expireMatrices(): void {
        this._scene.incrementRenderId();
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
