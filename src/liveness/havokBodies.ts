import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { logIssue } from "../common/issues.js";
import { Stopped } from "../motion/adapter.js";
import { forEachInTree } from "../motion/adapters.js";
import { bodyAdapterOf, ownerOf } from "../motion/bodyAdapter.js";
import { type ISavedContacts, loadContacts, loseContacts, saveContacts, trackContacts } from "../motion/contacts.js";
import { type Handle, handleOf } from "../motion/internals.js";
import { trackJoints } from "../motion/joints.js";
import { Sleep, writeSleep } from "../motion/sleep.js";
import { isRemoved, refresh } from "../motion/suspend.js";
import {
    ControllerInternals,
    copyPoses,
    hasState,
    type HavokInternals,
    type IBodyState,
    type IControllerClock,
    type IControllerState,
    loadBody,
    loadParent,
    loadSyncSettings,
    PoseLength,
    saveBody,
    setTransformOffset,
} from "./havokInternals.js";
import { HavokNames } from "./havokNames.js";
import { HavokObjects, type IBatch, type ICall, type IHavokObject, type IWorldCalls } from "./havokObjects.js";
import { BodyRows } from "./havokRows.js";
import { compareLives, type Life } from "./life.js";
import { ownLifeOf } from "./nodeNames.js";

/** A body, or one of its thin instances. Only the first of a body's instances has states. */
export interface IMember {
    readonly object: IHavokObject;
    /** Babylon lists a body only after it has added it, so this is filled in later. */
    body?: PhysicsBody;
    index: number;
    /** Counts up each time a member is made, or made again. */
    order: number;
    /** Whether Babylon and liveness have asked for the body to be in the world. `flush` makes `isInWorld` match. */
    isWanted: boolean;
    isInWorld: boolean;
    /** Whether a hold or the like had stopped it, when `countStops` last looked. */
    isStopped?: boolean;
    life?: Life;
    controller?: ControllerInternals;
    /** What the last import has for its controller, which is known only once the game has used it. */
    importedController?: IControllerState;
    /** Its state when it was new. */
    initial?: IPosedState;
    /** What the last snapshot has of it, which the next one shares if it still holds. */
    record?: IRecord;
    /** The last state recorded while `isWanted` was true. A revived body takes its settings from it. */
    alive?: IState;
    /** Its state and velocities at the end of the tick that last spawned it. */
    spawned?: { state: IPosedState; velocities: ICall[] };
}

export interface IState {
    readonly body: IBodyState;
    readonly controller?: IControllerState;
}

interface IPosedState extends IState {
    readonly pose: Float64Array;
}

/** A body in a snapshot. */
export interface IRecord {
    readonly member: IMember;
    readonly state: IState;
    /** See `IMember.alive`. */
    readonly alive: IState | undefined;
}

/** How a new body enters the world. Havok ignores impulses on a body outside the world, so they wait here. */
export interface IEntry {
    readonly startsAsleep: boolean;
    readonly calls: readonly ICall[];
}

/** All that a snapshot holds of the bodies, apart from Havok's memory. */
export interface IBodiesSnapshot {
    readonly world: readonly IMember[];
    readonly entries: ReadonlyMap<IMember, IEntry>;
    readonly contacts: ISavedContacts;
    readonly records: readonly IRecord[];
    /** One of each for each record. */
    readonly nodes: readonly TransformNode[];
    readonly poses: Float64Array;
    /** False if no record has thin instances. */
    readonly hasInstances: boolean;
}

/** Orders bodies as `living()` orders their subjects, which no rollback changes, and otherwise by creation. */
function compareMembers(a: IMember, b: IMember): number {
    return (a.life && b.life ? compareLives(a.life, b.life) : Number(!a.life) - Number(!b.life)) || a.order - b.order;
}

function lifeOf(body: PhysicsBody): Life | undefined {
    for (let node: Node | null = ownerOf(body); node; node = node.parent) {
        const life = ownLifeOf(node);
        if (life) {
            return life;
        }
    }
    return undefined;
}

function saveState(body: PhysicsBody, controller?: ControllerInternals): IPosedState {
    const pose = new Float64Array(PoseLength);
    copyPoses([body.transformNode], pose, "save");
    return { body: saveBody(body), controller: controller?.save(), pose };
}

/** Also updates the member's `alive`. Adds it to `reparented` if it has another parent than in its last record. */
function saveRecord(member: IMember, reparented: IMember[]): IRecord {
    const { record: last, controller } = member;
    const body = member.body!;
    const isSame = last && !controller && hasState(body, body.transformNode, last.state.body);
    const state = isSame ? last.state : { body: saveBody(body), controller: controller?.save() };
    if (state.body.parent !== (last?.state.body.parent ?? null)) {
        reparented.push(member);
    }
    const alive = (member.alive = member.isWanted ? state : member.alive);
    return isSame && alive === last.alive ? last : (member.record = { member, state, alive });
}

function isKept({ member }: IRecord): boolean {
    return member.object.releasedAt === undefined;
}

/** Throws when a load could not put a snapshot's thin instances back. */
export function checkInstances({ records }: IBodiesSnapshot): void {
    for (const { member, state } of records) {
        const [{ body }, { instances }] = [member, state.body];
        if (instances && !body?.isDisposed && instances.massProperties.length !== body?.numInstances) {
            throw new Error(
                `HavokHistory cannot go back to before the number of thin instances of ` +
                    `"${body?.transformNode.name}" changed. Give bodies that come and go a node each.`,
            );
        }
    }
}

/**
 * Decides which bodies are in the Havok world, and rolls back what Babylon keeps of them.
 *
 * Havok's results depend on the order in which bodies entered and left, and peers that guessed differently have
 * registered their subjects in different orders. So a request to add or remove a body is only noted, and `flush`
 * carries the requests out in an order that all peers share.
 */
export class HavokBodies implements IWorldCalls {
    public readonly objects: HavokObjects;
    public readonly names: HavokNames;
    public readonly members = new Map<Handle, IMember>();

    /** In the order in which they entered. The list is replaced, never changed, so that snapshots can share it. */
    private _world: readonly IMember[] = [];
    /** The members whose `isWanted` may differ from their `isInWorld`. */
    private readonly _changed = new Set<IMember>();
    private _entries = new Map<IMember, IEntry>();
    /** Absent bodies and constraints that were made between ticks, and return when the replay gets there. */
    private readonly _scheduled = new Set<IHavokObject>();
    private readonly _batchesBySubject = new WeakMap<object, IBatch>();
    /** The `time` at which each `Life` was first seen here. */
    private readonly _livesSince = new WeakMap<Life, number>();
    /** The bodies of the subjects that `predictSpawn` has returned since the last snapshot. */
    private readonly _claimed = new Set<IMember>();
    /** The bodies that liveness has put back since `startSuspension`. */
    private readonly _revived: IMember[] = [];
    /** Each controller's member. A dead one has what puts it back where `startSuspension` found it. */
    private readonly _controllerPlaces = new Map<IMember, (() => void) | undefined>();
    private readonly _contacts: ReturnType<typeof trackContacts>;
    private readonly _joints: ReturnType<typeof trackJoints>;
    /** Those of released snapshots, for the next ones. */
    private readonly _sparePoses: Float64Array[] = [];
    /** Whatever changes a member, other than `save` and `load`, clears it. */
    private _rows?: BodyRows;
    /** The members whose motion type has been set since `countStops`. A hold sets it as it starts and ends. */
    private readonly _retyped = new Set<IMember>();
    private _stops = 0;
    private _suspensionDepth = 0;
    private _isFlushing = false;
    private _made = 0;

    public constructor(
        private readonly _internals: HavokInternals,
        private readonly _clock: IControllerClock,
        scene: Scene,
    ) {
        const { shared: plugin } = _internals;
        // These two wrap the plugin's methods for good, so they come before the wrappers that `dispose` takes off.
        this._contacts = trackContacts(plugin);
        this._joints = trackJoints(plugin);
        this.objects = new HavokObjects(_internals, this);
        this.names = new HavokNames(scene, _internals, this.objects);
        _internals
            .shapes()
            .forEach((shape) => this.names.noteShape(this.objects.objectOf(handleOf(shape)!, "Shape"), shape));
        const { havok } = _internals;
        for (const handle of _internals.bodyHandles()) {
            const member = this._addMember(this.objects.objectOf(handle, "Body"));
            const [result] = havok.HP_Body_GetWorldTransformOffset(handle) as unknown[];
            member.isWanted = member.isInWorld = result === havok.Result.RESULT_OK;
            this.names.noteBody(member.object, this._identify(member)!, member.index, member.life);
            this._retyped.add(member);
        }
        this.objects.noteOldJoints();
        this._world = [...this.members.values()].filter(({ isInWorld }) => isInWorld);
    }

    /** Whether a body waits to enter or leave. */
    public get hasChanges(): boolean {
        return this._changed.size > 0;
    }

    /** The bodies and thin instances in the world, in an order that peers share. */
    public get inWorld(): readonly Readonly<IMember>[] {
        return this._world;
    }

    /** How often a hold or the like has stopped a body, or let it go. */
    public countStops(): number {
        if (this._retyped.size > 0) {
            for (const member of this._retyped) {
                const body = this._identify(member);
                const isStopped = body ? Boolean(bodyAdapterOf(body).state & Stopped) : member.isStopped;
                this._stops += Number(!isStopped !== !member.isStopped);
                member.isStopped = isStopped;
            }
            this._retyped.clear();
        }
        return this._stops;
    }

    public add(object: IHavokObject, startsAsleep: boolean): void {
        let member = this.members.get(object.handle);
        if (!member) {
            member = this._addMember(object);
            this._entries.set(member, { startsAsleep, calls: [] });
        }
        this._want(member, true);
        if (this._suspensionDepth > 0) {
            this._revived.push(member);
        }
    }

    public remove(handle: Handle): void {
        const member = this.members.get(handle);
        if (member) {
            this._identify(member);
            this._want(member, false);
            // A removal that liveness did not ask for acts at once: the caller may be re-adding the body so that rays
            // find it.
            if (this._suspensionDepth === 0 && member.isInWorld) {
                this.flush();
            }
        }
    }

    public defer(call: ICall): boolean {
        const member = this.members.get(call.args[0] as Handle);
        if (member && call.name === "HP_Body_SetMotionType") {
            this._retyped.add(member);
        } else if (call.name === "HP_Body_SetMassProperties") {
            this._rows?.noteNewMass();
        }
        if (!member || member.isInWorld || !/Velocity|Impulse|Target|ActivationState/.test(call.name)) {
            return false;
        }
        const entry = this._entries.get(member);
        if (entry) {
            this._entries.set(member, { ...entry, calls: [...entry.calls, call] });
        } else if (member.isWanted) {
            this.flush();
        }
        // A velocity is also set now, so that it can be read back.
        return entry !== undefined && !call.name.endsWith("Velocity");
    }

    public flush(): void {
        if (this._changed.size === 0 || this._isFlushing || this._suspensionDepth > 0) {
            return;
        }
        const changed = [...this._changed].filter((member) => member.isWanted !== member.isInWorld);
        this._changed.clear();
        changed.forEach((member) => this._identify(member));
        changed.sort(compareMembers);
        const entering = changed.filter(({ isWanted, object }) => isWanted && !this._scheduled.has(object));
        this._isFlushing = true;
        try {
            for (const member of changed.filter(({ isWanted }) => !isWanted)) {
                this.objects.direct.HP_World_RemoveBody(this._internals.world, member.object.handle);
                member.isInWorld = false;
                if (member.body) {
                    loseContacts(member.body, "removed");
                }
            }
            entering.forEach((member) => this._remakeForLiveness(member));
            entering.forEach((member) => this._enter(member));
        } finally {
            this._isFlushing = false;
        }
        if (changed.length > 0) {
            this._world = [...this._world, ...entering].filter(({ isInWorld }) => isInWorld);
        }
    }

    public onBatchEnd({ objects }: IBatch): void {
        for (const object of objects) {
            const shape = object.kind === "Shape" && this._internals.shapeAt(object.handle);
            if (shape) {
                this.names.noteShape(object, shape);
            }
        }
        for (const object of objects) {
            const member = this.members.get(object.handle);
            const body = member && this._identify(member);
            if (body) {
                this.names.noteBody(object, body, member.index, member.life);
            }
            if (body && member.index === 0) {
                this._rows = undefined;
                member.initial = saveState(body, member.controller);
                member.alive ??= member.isWanted ? member.initial : undefined;
            }
        }
    }

    public addController(controller: PhysicsCharacterController): void {
        const internals = new ControllerInternals(controller, this._clock);
        for (const member of this.members.values()) {
            if (this._identify(member) === internals.body) {
                member.controller = internals;
                this._rows = undefined;
                this._controllerPlaces.set(member, undefined);
                // Nothing has used it yet, so this is its state in every snapshot so far.
                member.initial = { ...(member.initial ?? saveState(internals.body)), controller: internals.save() };
                if (member.importedController) {
                    internals.load(member.importedController);
                }
            }
        }
        internals.collectors.forEach((handle) => this.objects.noteCollector(handle));
    }

    /** The state of a member's controller in a snapshot, which may be from before the controller was known. */
    public controllerStateOf(member: IMember, state: IState | undefined): IControllerState | undefined {
        return state?.controller ?? member.importedController ?? member.initial?.controller;
    }

    /** A member is about to load another peer's state. Call it in that peer's order of members. */
    public adopt(member: IMember, controller: IControllerState | undefined): void {
        member.order = this._made++;
        member.importedController = controller;
        this._rows = undefined;
        this._changed.add(member);
    }

    public endCreate(subject: object | undefined): void {
        const batch = this.objects.endCreate();
        if (subject && batch?.objects.length) {
            this._batchesBySubject.set(subject, batch);
        }
    }

    /** Brings back what the subject's `create` made, as it was when `create` returned. */
    public claim(life: Life): void {
        const batch = this._batchesBySubject.get(life.subject);
        this.names.noteOwner(batch?.objects ?? [], life);
        for (const object of batch?.objects ?? []) {
            const member = this.members.get(object.handle);
            if (member) {
                this._claimed.add(member);
                if (object.relist && !member.life) {
                    this._want(member, true);
                }
            }
            if (object.releasedAt === undefined) {
                this._remake(object);
            }
        }
    }

    /**
     * Drops calls to Havok until `endSuspension`, since a rewind revives and kills bodies that a peer with no rewind
     * leaves alone.
     */
    public startSuspension(life: Life | undefined, isRemoved: boolean): void {
        if (isRemoved) {
            // End the batch, so that a new body's initial state is recorded before suspension changes it.
            this.objects.nextBatch();
        }
        if (life && !this._livesSince.has(life)) {
            this._livesSince.set(life, this.objects.time);
        }
        if (!isRemoved) {
            // A revival moves a controller or its node by their places at the latest death, which may have been undone.
            for (const member of this._controllerPlaces.keys()) {
                this._controllerPlaces.set(member, member.isWanted ? undefined : member.controller?.savePlace());
            }
        }
        this._suspensionDepth++;
        // `defer` does not see the calls that are dropped.
        this._rows?.noteNewMass();
        // `flush` marks the contacts that are lost, in the order that peers share.
        this.objects.isMuted = this._contacts.isMuted = true;
    }

    public endSuspension(): void {
        // Suspension restores the settings of the latest death, whose tick may have been undone, so use the recorded
        // ones.
        for (const member of this._revived.splice(0)) {
            const { body, controller, alive } = member;
            if (body && alive) {
                body.iterateOverAllInstances((_body, index) => writeSleep(body, Sleep.awake, index));
                loadSyncSettings(body, alive.body);
                if (alive.controller) {
                    this._controllerPlaces.get(member)?.();
                    controller?.resume(alive.controller);
                }
            }
        }
        this.objects.isMuted = this._contacts.isMuted = --this._suspensionDepth > 0;
    }

    /** Brings back what was made just before `tick` in the first run. */
    public startTick(tick: number): void {
        this.flush();
        for (const object of this._scheduled) {
            if ((object.recipe?.batch.tick ?? tick) <= tick) {
                this._scheduled.delete(object);
                if (object.releasedAt === undefined) {
                    this._remake(object);
                }
            }
        }
        this.flush();
    }

    public save(): IBodiesSnapshot {
        const reparented: IMember[] = [];
        const last = this._rows;
        last?.update(last.findChanges(last.records), (row) => saveRecord(last.records[row].member, reparented));
        const { records, nodes, hasInstances } = (this._rows ??= this._saveAll(reparented));
        for (const member of this._claimed) {
            const { body, controller, object } = member;
            if (member.isInWorld && body && member.index === 0) {
                member.spawned = {
                    state: saveState(body, controller),
                    velocities: this._saveVelocities(object.handle),
                };
            }
        }
        this._claimed.clear();
        const spare = this._sparePoses.pop();
        const length = nodes.length * PoseLength;
        const poses = spare && spare.length >= length ? spare : new Float64Array(length);
        copyPoses(nodes, poses, "save");
        const [entries, contacts] = [new Map(this._entries), saveContacts(this._contacts)];
        // A body that was moved under a dead node, or out from under one, leaves or enters with this tick's deaths.
        for (const { body, isWanted } of reparented) {
            if (isRemoved(body!.transformNode) === isWanted) {
                this._followParent(body!);
            }
        }
        return { world: this._world, entries, records, nodes, poses, hasInstances, contacts };
    }

    /** The snapshot is not used again. */
    public release({ poses }: IBodiesSnapshot): void {
        this._sparePoses.push(poses);
    }

    /** Call it once Havok's memory is back at the snapshot, which was taken at `time`. */
    public load(snapshot: IBodiesSnapshot, time: number): void {
        const { records, poses, entries, contacts, world } = snapshot;
        // Most rollbacks have only moved bodies, and each call here would wait for its code to come from memory.
        const absent = this.objects.hasChanges ? this._rewindObjects(records, time) : undefined;
        if (this._claimed.size + this._entries.size + entries.size > 0) {
            this._claimed.clear();
            this._entries = new Map(entries);
        }
        const { all, departed } = this._contacts;
        if (all.size + departed.size + contacts.open.length + contacts.departed.length > 0) {
            loadContacts(this._contacts, contacts);
        }
        this._joints.invalidate();
        if (world !== this._world) {
            this._loadWorld(world, time);
        }
        const rows = (this._rows = this._rows?.nodes === snapshot.nodes ? this._rows : undefined);
        rows?.update(rows.findChanges(records), (row) => this._loadRecord(records[row]));
        // A body that has gone back to a dead parent, or from one, has cleared the rows.
        if (this._rows) {
            copyPoses(snapshot.nodes, poses, "load");
        } else {
            const nodes = snapshot.nodes.map((node, row) => (isKept(records[row]) ? node : undefined));
            records.filter(isKept).forEach((record) => this._loadRecord(record));
            copyPoses(nodes, poses, "load");
        }
        absent?.forEach((object) => this._planReturn(object));
        this.flush();
    }

    public dispose(): void {
        if (!this._internals.isDisposed) {
            this.startTick(Infinity);
        }
        for (const { body, object, controller } of this.members.values()) {
            controller?.dispose();
            // An absent body cannot be made again without this history, so dispose of it.
            if (object.relist && !this._internals.isDisposed) {
                body?.dispose();
            }
        }
        this.objects.dispose();
    }

    private _addMember(object: IHavokObject): IMember {
        // The fields that each tick reads are there from the start, so that V8 keeps them in the object itself.
        const member: IMember = {
            object,
            index: 0,
            order: this._made++,
            isWanted: false,
            isInWorld: false,
            body: undefined,
            controller: undefined,
            record: undefined,
            alive: undefined,
        };
        this.members.set(object.handle, member);
        return member;
    }

    /** Finds the member's body and life, and returns the body unless that is disposed. */
    private _identify(member: IMember): PhysicsBody | undefined {
        if (!member.body) {
            Object.assign(member, this._internals.bodyAt(member.object.handle));
        }
        const body = member.body?.isDisposed ? undefined : member.body;
        // A body that was carried by a subject for a while is no longer part of it, but a destroyed one stays so.
        if (body?.transformNode && member.life?.status !== "destroyed") {
            member.life = lifeOf(body);
        }
        return body;
    }

    private _want(member: IMember, isWanted: boolean): void {
        member.isWanted = isWanted;
        this._rows = undefined;
        this._changed.add(member);
    }

    private _enter(member: IMember): void {
        const { direct } = this.objects;
        const { handle } = member.object;
        const { body } = member;
        const entry = this._entries.get(member);
        this._entries.delete(member);
        // Thin instances have places of their own.
        if (body?.numInstances === 0) {
            const node = body.transformNode;
            node.computeWorldMatrix(true);
            const place = [node.absolutePosition.asArray(), node.absoluteRotationQuaternion.asArray()];
            direct.HP_Body_SetQTransform(handle, place);
        }
        direct.HP_World_AddBody(this._internals.world, handle, entry?.startsAsleep ?? false);
        member.isInWorld = true;
        if (body && member.index === 0) {
            loseContacts(body, "present");
        }
        this._updateOffset(member);
        entry?.calls.forEach(({ name, args }) => direct[name](...args));
    }

    private _updateOffset({ body, index, object }: IMember): void {
        if (body && index < body.numInstances) {
            const [, offset] = this.objects.direct.HP_Body_GetWorldTransformOffset(object.handle) as [unknown, number];
            setTransformOffset(body, index, offset);
        }
    }

    private _remake(object: IHavokObject): void {
        const member = this.members.get(object.handle);
        if (!object.relist) {
            return;
        }
        if (member) {
            member.order = this._made++;
            member.alive = member.initial;
            member.record = this._rows = undefined;
            this._entries.set(member, { startsAsleep: member.body?.startAsleep ?? false, calls: [] });
            this._changed.add(member);
            if (member.initial && member.index === 0) {
                this._loadPosedState(member, member.initial);
            }
        }
        // A constraint waits for both of its bodies.
        if (this.objects.bodiesOf(object).every(({ relist }) => !relist)) {
            this.objects.remake(object);
            if (object.kind === "Constraint") {
                this._joints.invalidate();
            }
        }
    }

    /**
     * For an absent body that is alive with no step to claim it: a late spawn, or a prediction that `spawn` confirmed.
     */
    private _remakeForLiveness(member: IMember): void {
        const { object, spawned } = member;
        if (!object.relist) {
            return;
        }
        this._remake(object);
        if (spawned && !member.life?.claim) {
            this._loadPosedState(member, spawned.state);
            this._entries.set(member, { startsAsleep: false, calls: spawned.velocities });
        }
        for (const other of object.recipe?.batch.objects ?? []) {
            if (other.releasedAt === undefined && this.objects.bodiesOf(other).includes(object)) {
                this._remake(other);
            }
        }
    }

    private _saveVelocities(handle: Handle): ICall[] {
        return ["Linear", "Angular"].map((kind) => {
            const [, velocity] = this.objects.direct[`HP_Body_Get${kind}Velocity`](handle) as unknown[];
            return { name: `HP_Body_Set${kind}Velocity`, args: [handle, velocity] };
        });
    }

    /** Returns the objects that have become absent. */
    private _rewindObjects(records: readonly IRecord[], time: number): IHavokObject[] {
        let shapes: Set<unknown> | undefined;
        const findShapes = (): Set<unknown> => {
            const newer = [...this.members.values()].filter(({ object }) => object.madeAt > time && !object.releasedAt);
            const states = [
                ...records.filter(isKept).map(({ state }) => state),
                ...newer.map(({ initial }) => initial),
            ];
            return new Set(states.map((state) => state?.body.shape));
        };
        return this.objects.rewind(time, () => (shapes ??= findShapes()));
    }

    private _loadWorld(world: readonly IMember[], time: number): void {
        this._world.forEach((member) => (member.isInWorld = false));
        world.forEach((member) => (member.isInWorld = true));
        for (const member of [...this._world, ...world]) {
            if (member.isWanted !== member.isInWorld) {
                this._changed.add(member);
            }
        }
        for (const member of world) {
            this._updateOffset(member);
            if ((member.object.releasedAt ?? 0) > time && member.index === 0 && member.life?.status !== "destroyed") {
                logIssue({
                    code: "missingObject",
                    message:
                        `The body of "${member.body?.transformNode.name}" was disposed, so the replay runs without it. ` +
                        `Give its node a LivenessBehavior and despawn it instead.`,
                });
            }
        }
        this._world = world;
    }

    /** Forgets the members that are released. */
    private _saveAll(reparented: IMember[]): BodyRows {
        const records: IRecord[] = [];
        for (const member of this.members.values()) {
            const { body, object } = member;
            if (object.releasedAt !== undefined) {
                this.members.delete(object.handle);
                this._entries.delete(member);
                this._controllerPlaces.delete(member);
            } else if (body && member.index === 0 && !object.relist) {
                records.push(saveRecord(member, reparented));
            }
        }
        return new BodyRows(records);
    }

    /** All but the pose. Returns the record. */
    private _loadRecord(record: IRecord): IRecord {
        const { member, state, alive } = record;
        member.record = record;
        member.alive = alive;
        this._loadState(member, state);
        // A snapshot is taken before its tick's revivals, and liveness does not repeat one that it has made.
        if (alive !== state && member.isWanted && alive?.controller) {
            member.controller?.resume(alive.controller);
        }
        return record;
    }

    /** A body has another parent, and either one may be dead. */
    private _followParent(body: PhysicsBody): void {
        this.startSuspension(undefined, false);
        forEachInTree(body.transformNode, refresh);
        this.endSuspension();
    }

    private _loadPosedState(member: IMember, state: IPosedState): void {
        this._loadState(member, state);
        copyPoses([member.body?.transformNode], state.pose, "load");
    }

    private _loadState(member: IMember, state: IState): void {
        const { body, controller, alive } = member;
        if (body) {
            if (loadParent(body, state.body)) {
                this._followParent(body);
            }

            loadBody(body, state.body);
            // While a body is out of the world, suspension owns its two sync settings.
            if (member.isWanted && alive) {
                loadSyncSettings(body, alive.body);
            }
        }
        controller?.load(this.controllerStateOf(member, state)!);
    }

    /**
     * Decides what brings an absent body or constraint back:
     *
     * | Made                         | Comes back                                  |
     * | ---------------------------- | ------------------------------------------- |
     * | with a new liveness subject  | when that is alive                          |
     * | in `predictSpawn`'s `create` | when a step claims the subject              |
     * | between ticks                | when the replay reaches that tick           |
     * | elsewhere in a step          | never, since the replay makes its own       |
     */
    private _planReturn(object: IHavokObject): void {
        const member = this.members.get(object.handle);
        const origin = object.recipe?.batch.origin;
        const hasNewLife = (each?: IMember): boolean => {
            const life = each && this._identify(each) && each.life;
            const batch = each?.object.recipe?.batch;
            // What a step gives to a subject of `predictSpawn`, as in `init`, the replay gives it again.
            if (!life || (life.key !== "" && batch?.origin === "step")) {
                return false;
            }
            return origin === "create" || (this._livesSince.get(life) ?? 0) >= (batch?.time ?? Infinity);
        };
        if (object.releasedAt !== undefined) {
            return;
        }
        if (member && hasNewLife(member)) {
            this._changed.add(member);
        } else if (origin === "create") {
            if (member) {
                this._want(member, false);
            }
        } else if (origin === "betweenTicks") {
            this._scheduled.add(object);
        } else if (member) {
            member.body?.dispose();
        } else if (
            !this.objects.bodiesOf(object).some((each) => each.relist && hasNewLife(this.members.get(each.handle)))
        ) {
            object.detach?.();
        }
    }
}
