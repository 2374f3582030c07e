import type { PhysicsShape } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { shadow } from "../motion/adapter.js";
import { historyCounts } from "../motion/freeBody.js";
import type { Handle } from "../motion/internals.js";
import type { HavokFunction, HavokInternals, HavokModule, IShapeSettings } from "./havokInternals.js";

type Kind = "Body" | "Shape" | "Constraint" | "QueryCollector";

/** A call into Havok. The first argument is the object that it is about, unless it makes one. */
export interface ICall {
    readonly name: `HP_${string}`;
    readonly args: readonly unknown[];
    /** Copies of the data that arguments point at, by the argument's index. */
    readonly buffers?: readonly (readonly [number, Uint8Array])[];
}

/** Objects that were made together. While the batch is open, calls on them are added to their recipes. */
export interface IBatch {
    /** Inside `predictSpawn`'s `create`, between a `RollbackLoop`'s ticks, or anywhere else. */
    readonly origin: "create" | "betweenTicks" | "step";
    readonly objects: IHavokObject[];
    isOpen: boolean;
    /** The `time` at which it got its first object. */
    time?: number;
    /** For "betweenTicks", the tick that came next. */
    readonly tick?: number;
}

/** A body, shape, constraint or query collector in Havok's memory. */
export interface IHavokObject {
    readonly kind: Kind;
    /** The array that Babylon holds. Its address is 0 while the object is absent, and changes when it is made again. */
    handle: Handle;
    /** The `time` at which it was last made. */
    madeAt: number;
    /** The calls that made the object, kept while a snapshot is older than it, and for good for shapes and collectors. */
    recipe?: { readonly batch: IBatch; readonly calls: ICall[] };
    /** Set while it is absent, that is, since a restore went back to before it. Lists it with Babylon again. */
    relist?: () => void;
    releasedAt?: number;
    freedAt?: number;
    /** For a constraint: takes it off Babylon's `PhysicsConstraint`. */
    detach?: () => void;
    /** For a constraint that was disposed: puts it back on Babylon's `PhysicsConstraint`. */
    attach?: () => void;
    /** For a constraint: the two bodies that it joins. */
    ends?: IHavokObject[];
    /** For a constraint of the level, which an import of an earlier tick may bring back long after it was freed. */
    isKept?: boolean;
    /** For a shape: Babylon's object. */
    shape?: PhysicsShape;
}

/** The calls that involve the Havok world, which `HavokBodies` answers. */
export interface IWorldCalls {
    add(object: IHavokObject, startsAsleep: boolean): void;
    remove(handle: Handle): void;
    /** A query is about to read the world. */
    flush(): void;
    /** Sees each call that changes a body. True when it has kept the call for later. */
    defer(call: ICall): boolean;
    onBatchEnd(batch: IBatch): void;
}

interface IUndo {
    readonly time: number;
    /** For a change of a shape's settings. */
    readonly shape?: { readonly handle: Handle; readonly before: IShapeSettings };
    undo(shapesInUse: () => Set<unknown>): void;
}

/** For the functions that take data by address: each such argument's index, and the data's size in bytes. */
const Buffers: Record<string, (args: number[]) => [number, number][]> = {
    HP_Shape_CreateConvexHull: (args) => [[0, args[1] * 12]],
    HP_Shape_CreateMesh: (args) => [
        [0, args[1] * 12],
        [2, args[3] * 12],
    ],
    HP_Shape_CreateHeightField: (args) => [[3, args[0] * args[1] * 4]],
};

const FirstTime = 1;
/** How many hits each of a character controller's collectors holds. */
const ControllerHits = 16;

/** Shapes and collectors have no effect on the world by themselves, so an absent one is made again on first use. */
function keepsRecipe({ kind }: IHavokObject): boolean {
    return kind === "Shape" || kind === "QueryCollector";
}

/**
 * Keeps Babylon's handles valid while Havok's memory goes back in time, by wrapping Havok's functions.
 * An object that is newer than a restored snapshot is absent, and is made again from the calls that first made it.
 * An object that the game releases is freed only once no snapshot can bring it back into use.
 */
export class HavokObjects {
    /** Counts up with each snapshot, which holds the objects that were made up to its own time. */
    public time = FirstTime;
    /** While true, calls that would change an object are dropped. */
    public isMuted = false;
    /** Havok's own functions. */
    public readonly direct: Record<`HP_${string}`, HavokFunction> = {};
    /** Every object that is in Havok's memory or may come back to it, oldest first. */
    public readonly all = new Set<IHavokObject>();

    private readonly _havok: HavokModule;
    private readonly _byHandle = new WeakMap<Handle, IHavokObject>();
    /** The objects that are present, and newer than the oldest snapshot. */
    private readonly _recent = new Set<IHavokObject>();
    private readonly _released = new Set<IHavokObject>();
    /** Changes on Babylon's side, oldest first. */
    private _undos: IUndo[] = [];
    /** The constraints that are older than this history, by their first address, until the game first uses them. */
    private readonly _unseenJoints = new Map<bigint, IHavokObject>();
    private _hasMoved = false;
    /** The open batches: one for the present part of the tick, then one for each `create` that is running. */
    private readonly _batches: IBatch[] = [{ origin: "step", objects: [], isOpen: true }];
    private readonly _unshadow: (() => void)[];

    public constructor(
        private readonly _internals: HavokInternals,
        private readonly _world: IWorldCalls,
    ) {
        const havok = (this._havok = _internals.havok);
        const wrappers: Record<string, HavokFunction> = {};
        for (const name of Object.keys(havok).filter((key) => key.startsWith("HP_")) as ICall["name"][]) {
            this.direct[name] = _internals.memory.bodyRecords.watch(name, havok[name]);
            wrappers[name] = this._wrap(name, this.direct[name]);
        }
        const count = (more: number): void => void historyCounts.set(havok, (historyCounts.get(havok) ?? 0) + more);
        count(1);
        this._unshadow = [shadow<object>(havok, wrappers), this._watchChanges(), () => count(-1)];
        _internals.shapesWithoutMaterial().forEach((shape) => this._setDefaultMaterial(shape));
    }

    /** False when `rewind` has nothing to do. */
    public get hasChanges(): boolean {
        return this._undos.length + this._recent.size + this._released.size > 0;
    }

    /** The object that a handle names. One that is older than this history is noted when first asked for. */
    public objectOf(handle: Handle, kind: Kind): IHavokObject {
        let object = this._byHandle.get(handle);
        if (!object) {
            this._byHandle.set(handle, (object = { kind, handle, madeAt: 0 }));
            this.all.add(object);
        }
        return object;
    }

    /** Notes the constraints that are older than this history. Nothing leads to Babylon's objects for them. */
    public noteOldJoints(): void {
        for (const [address, ends] of this._internals.joints) {
            const joint = this.objectOf([address], "Constraint");
            joint.ends = this._bodiesAt(ends);
            joint.isKept = true;
            this._unseenJoints.set(address, joint);
        }
    }

    /** Notes a character controller's query collector. One that is older than this history has no recipe yet. */
    public noteCollector(handle: Handle): void {
        if (!this._byHandle.has(handle)) {
            const object = this.objectOf(handle, "QueryCollector");
            const batch: IBatch = { origin: "step", objects: [], isOpen: false };
            object.recipe = { batch, calls: [{ name: "HP_QueryCollector_Create", args: [ControllerHits] }] };
            if (this._hasMoved) {
                handle[0] = 0n;
                object.relist = () => {};
            }
        }
    }

    /** The settings that a shape had in the snapshot of `time`. */
    public shapeSettingsAt({ handle, shape }: IHavokObject, time: number): IShapeSettings {
        const change = this._undos.find((each) => each.time > time && each.shape?.handle === handle);
        return change?.shape?.before ?? this._internals.readShapeSettings(shape!);
    }

    /**
     * Call it once Havok has another peer's memory, in which these objects have these addresses. Any other shape or
     * collector is absent if it can be made again, and everything else is gone.
     */
    public moveAll(addresses: ReadonlyMap<IHavokObject, bigint>): void {
        const all = [...this.all];
        const relists = all.map(({ relist, handle }) => relist ?? this._internals.unlist(handle, []));
        this._internals.unlistAll();
        this._recent.clear();
        this._released.clear();
        this._undos = [];
        this._hasMoved = true;
        all.forEach((object, index) => {
            const address = addresses.get(object);
            const isAbsent = object.releasedAt === undefined && (object.relist || keepsRecipe(object));
            object.handle[0] = address ?? 0n;
            object.relist = object.freedAt = undefined;
            if (address !== undefined) {
                object.madeAt = 0;
                object.releasedAt = undefined;
                object.attach?.();
                object.attach = undefined;
                relists[index]();
            } else if (isAbsent && object.recipe) {
                object.relist = relists[index];
            } else {
                object.releasedAt = 0;
                this._forget(object);
                if (object.shape) {
                    this._internals.markDisposed(object.shape);
                }
            }
        });
    }

    /** Ends the present part of the tick, and starts a batch for the next. By default it is of the same origin. */
    public nextBatch(next: Pick<IBatch, "origin" | "tick"> = this._batches[0]): void {
        const last = this._batches[0];
        if (next === last && last.objects.length === 0) {
            return;
        }
        this._batches[0] = { origin: next.origin, tick: next.tick, objects: [], isOpen: true };
        this._close(last);
    }

    public startCreate(): void {
        this._batches.push({ origin: "create", objects: [], isOpen: true });
    }

    public endCreate(): IBatch | undefined {
        // A history that was made inside `create` has not seen its start.
        return this._batches.length > 1 ? this._close(this._batches.pop() as IBatch) : undefined;
    }

    /** The bodies that a constraint was made to join. */
    public bodiesOf({ recipe }: IHavokObject): IHavokObject[] {
        const calls = recipe?.calls.filter(({ name }) => /^HP_Constraint_Set(Parent|Child)Body/.test(name)) ?? [];
        return calls.map(({ args }) => this.objectOf(args[1] as Handle, "Body"));
    }

    /** Makes an absent object again. Does nothing for one that is present. */
    public remake(object: IHavokObject): void {
        const { relist, recipe, handle } = object;
        if (!relist || !recipe) {
            return;
        }
        const [create, ...rest] = recipe.calls;
        handle[0] = this._create(create)[0];
        object.relist = undefined;
        object.madeAt = this.time;
        this._recent.add(object);
        this.all.add(object);
        rest.forEach((call) => this._change(object.kind, call));
        if (object.releasedAt === undefined) {
            relist();
        } else {
            // The game has released this shape, and it was made again only because a body's recipe names it.
            this._release(object);
        }
    }

    /**
     * Call it once the memory is back at the snapshot of `time`. Returns the objects that this has made absent.
     * `shapesInUse` gives the shapes that bodies and controllers had in that snapshot.
     */
    public rewind(time: number, shapesInUse: () => Set<unknown>): IHavokObject[] {
        while ((this._undos.at(-1)?.time ?? 0) > time) {
            this._undos.pop()?.undo(shapesInUse);
        }
        const absent = [...this._recent].filter(({ madeAt }) => madeAt > time);
        for (const object of absent) {
            const bodies = this.bodiesOf(object).map(({ handle }) => handle);
            object.relist = this._internals.unlist(object.handle, bodies);
            object.handle[0] = 0n;
            object.freedAt = undefined;
            this._recent.delete(object);
            this._released.delete(object);
            if (object.releasedAt !== undefined) {
                this._forget(object);
            }
        }
        for (const object of this._released) {
            object.freedAt = (object.freedAt ?? Infinity) > time ? undefined : object.freedAt;
            if (object.kind === "Constraint" && (object.releasedAt ?? 0) > time) {
                this.direct.HP_Constraint_SetEnabled(object.handle, false);
            }
        }
        return absent;
    }

    /** Frees and forgets what only snapshots from before `time` could need. */
    public prune(time: number): void {
        for (const object of this._released) {
            if (object.freedAt === undefined && (object.releasedAt ?? 0) <= time) {
                this._internals.unlist(object.handle, []);
                this.direct[`HP_${object.kind}_Release`](object.handle);
                object.freedAt = this.time;
            }
            if ((object.freedAt ?? Infinity) <= time) {
                // Havok may give the address to another object now.
                object.handle[0] = 0n;
                this._released.delete(object);
                this._forget(object);
            }
        }
        for (const object of this._recent) {
            if (object.madeAt <= time && !object.recipe?.batch.isOpen) {
                object.recipe = keepsRecipe(object) ? object.recipe : undefined;
                this._recent.delete(object);
            }
        }
        this._undos = this._undos.filter((each) => each.time > time);
    }

    /** Gives Havok its own functions back. An absent object keeps address 0, which Havok refuses without harm. */
    public dispose(): void {
        this.prune(this.time);
        this._unshadow.forEach((unshadow) => unshadow());
    }

    private _wrap(name: ICall["name"], direct: HavokFunction): HavokFunction {
        const ok = this._havok.Result.RESULT_OK;
        const [, kind, verb = ""] = name.split("_") as [string, Kind | "World", string?];
        if (name === "HP_World_Create") {
            return () => ((this._internals.mayBeShared = true), direct());
        }
        if (name === "HP_World_AddBody") {
            return (_world, body, isAsleep) => (this._world.add(this.objectOf(body as Handle, "Body"), !!isAsleep), ok);
        }
        if (name === "HP_World_RemoveBody") {
            return (_world, body) => (this._world.remove(body as Handle), ok);
        }
        if (kind === "World" && /Cast|Proximity|GetNumBodies/.test(verb)) {
            return (...args) => {
                this._world.flush();
                // The collector, and a shape at the start of the query.
                this._remakeShapes([args[1], (args[2] as unknown[] | undefined)?.[0]]);
                return direct(...args);
            };
        }
        if (kind !== "Body" && kind !== "Shape" && kind !== "Constraint" && kind !== "QueryCollector") {
            return direct;
        }
        if (/^(Get|Build|Cast|CreateDebug)/.test(verb)) {
            return (...args) => ((args[0] as Handle)?.[0] === 0n ? this._readAbsent(name, args) : direct(...args));
        }
        if (verb.startsWith("Create")) {
            return (...args) => this._add(kind, name, args);
        }
        if (verb === "Release") {
            return (handle) => (this._release(this.objectOf(handle as Handle, kind)), ok);
        }
        return (...args) => {
            if (this.isMuted) {
                return ok;
            }
            const recipe = this._byHandle.get(args[0] as Handle)?.recipe;
            if (recipe?.batch.isOpen) {
                recipe.calls.push({ name, args: args.map((arg, index) => (index === 1 ? this._original(arg) : arg)) });
            }
            return this._change(kind, { name, args }) ?? ok;
        };
    }

    private _add(kind: Kind, name: ICall["name"], args: unknown[]): unknown {
        const buffers = Buffers[name]?.(args as number[]).map(([index, bytes]) => {
            const start = args[index] as number;
            return [index, this._havok.HEAPU8.slice(start, start + bytes)] as const;
        });
        const result = this.direct[name](...args) as [unknown, Handle];
        const object = this.objectOf(result[1], kind);
        const batch = this._batches[this._batches.length - 1];
        object.madeAt = this.time;
        object.recipe = { batch, calls: [{ name, args, buffers }] };
        batch.time ??= this.time;
        batch.objects.push(object);
        this._recent.add(object);
        if (kind === "Shape") {
            this._setDefaultMaterial(object.handle);
        }
        return result;
    }

    /**
     * Havok leaves the combine modes of a new shape's friction and restitution uninitialized, so they would depend on
     * what used that memory before. These are the ones that fresh memory gives.
     */
    private _setDefaultMaterial(shape: Handle): void {
        const mean = this._havok.MaterialCombine.GEOMETRIC_MEAN;
        this._havok.HP_Shape_SetMaterial(shape, [0.5, 0.5, 0, mean, mean]);
    }

    private _create({ name, args, buffers = [] }: ICall): Handle {
        const filled = [...args];
        for (const [index, bytes] of buffers) {
            const address = (filled[index] = this._havok._malloc(bytes.length));
            this._havok.HEAPU8.set(bytes, address);
        }
        const [, handle] = this.direct[name](...filled) as [unknown, Handle];
        buffers.forEach(([index]) => this._havok._free(filled[index] as number));
        return handle;
    }

    /** A change to an absent body or constraint is lost, since Havok refuses address 0. */
    private _change(kind: Kind, call: ICall): unknown {
        this._remakeShapes(call.args);
        return kind === "Body" && this._world.defer(call) ? undefined : this.direct[call.name](...call.args);
    }

    private _remakeShapes(args: readonly unknown[]): void {
        for (const arg of args) {
            const object = (arg as Handle | undefined)?.[0] === 0n ? this._byHandle.get(arg as Handle) : undefined;
            if (object && keepsRecipe(object)) {
                this.remake(object);
            }
        }
    }

    /** An absent body or constraint answers as it did when new, through a copy that never touches the world. */
    private _readAbsent(name: ICall["name"], args: unknown[]): unknown {
        this._remakeShapes(args);
        const object = this._byHandle.get(args[0] as Handle);
        if (!object?.relist || !object.recipe) {
            return this.direct[name](...args);
        }
        const [create, ...rest] = object.recipe.calls;
        const copy = this._create(create);
        for (const call of rest.filter((each) => !/Set(Parent|Child)Body/.test(each.name))) {
            this._remakeShapes(call.args);
            this.direct[call.name](copy, ...call.args.slice(1));
        }
        const result = this.direct[name](copy, ...args.slice(1));
        this.direct[`HP_${object.kind}_Release`](copy);
        return result;
    }

    /** Havok's getters return copies of handles, which would not follow an object to its next address. */
    private _original(arg: unknown): unknown {
        const address = (arg as Handle | undefined)?.[0];
        const isCopy = typeof address === "bigint" && !this._byHandle.has(arg as Handle);
        return (isCopy && [...this._recent].find(({ handle }) => handle[0] === address)?.handle) || arg;
    }

    private _release(object: IHavokObject): void {
        if (object.kind === "Body") {
            this._world.remove(object.handle);
        }
        object.releasedAt = this.time;
        if (object.relist) {
            this._forget(object);
        } else {
            this._released.add(object);
        }
    }

    private _forget(object: IHavokObject): void {
        if (!object.isKept) {
            this.all.delete(object);
        }
    }

    private _bodiesAt(addresses: readonly bigint[]): IHavokObject[] {
        return addresses.flatMap((address) => {
            const handle = this._internals.bodyHandleAt(address);
            return handle ? this.objectOf(handle, "Body") : [];
        });
    }

    private _close(batch: IBatch): IBatch {
        batch.isOpen = false;
        this._world.onBatchEnd(batch);
        return batch;
    }

    private _watchChanges(): () => void {
        const unrelease = (object: IHavokObject): void => {
            object.releasedAt = object.attach = undefined;
            this._released.delete(object);
        };
        return this._internals.watchChanges({
            onShapeChange: (handle, before, undo) => {
                if (!this._byHandle.get(handle)?.recipe?.batch.isOpen) {
                    this._undos.push({ time: this.time, shape: { handle, before }, undo });
                }
            },
            // A disposed shape, such as a crouching controller's old one, comes back if a restored state uses it.
            onShapeDispose: (handle, shape: PhysicsShape, undo) => {
                const object = this.objectOf(handle, "Shape");
                this._undos.push({
                    time: this.time,
                    undo: (shapesInUse) => {
                        if (!object.relist && shapesInUse().has(shape)) {
                            unrelease(object);
                            undo();
                        }
                    },
                });
            },
            onConstraintAdd: (handle, ends, detach) => {
                // What is made before the first snapshot is part of the level.
                const isKept = this.time === FirstTime;
                Object.assign(this.objectOf(handle, "Constraint"), { ends: this._bodiesAt(ends), detach, isKept });
            },
            onConstraintUse: (handle) => {
                const joint = this._byHandle.has(handle) ? undefined : this._unseenJoints.get(handle[0]);
                if (joint) {
                    this._unseenJoints.delete(handle[0]);
                    handle[0] = joint.handle[0];
                    this._byHandle.set((joint.handle = handle), joint);
                }
            },
            // A joint that a step broke is whole again before that step.
            onConstraintDispose: (handle, undo) => {
                const object = this.objectOf(handle, "Constraint");
                object.attach = undo;
                if (this._batches[0].origin === "step" && !object.relist && !this.isMuted) {
                    this._undos.push({ time: this.time, undo: () => (unrelease(object), undo()) });
                }
            },
        });
    }
}
