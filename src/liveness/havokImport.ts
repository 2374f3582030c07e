import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsShape } from "@babylonjs/core/Physics/v2/physicsShape.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IIssue } from "../common/issues.js";
import { Failure } from "../common/result.js";
import type { ISavedContacts } from "../motion/contacts.js";
import type { HavokBodies, IBodiesSnapshot, IEntry, IMember, IRecord, IState } from "./havokBodies.js";
import type { ControllerData, Fields, PhysicsData, StateData } from "./havokFormat.js";
import type { HavokInternals, IContact, IControllerState } from "./havokInternals.js";
import { fromImage } from "./havokMemory.js";
import type { IHavokObject } from "./havokObjects.js";

/** The inverse of the export's `fieldsOf`. */
function objectOf(fields: Fields): Record<string, unknown> {
    const read = (value: Fields[string]): unknown =>
        Array.isArray(value) ? (value.length === 4 ? Quaternion : Vector3).FromArray(value) : value;
    return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, read(value)]));
}

/** Another peer's snapshot, matched with the objects of this one. */
export class HavokImport {
    /** What will differ from the exporter's game. */
    public readonly issues: IIssue[] = [];

    /** This peer's counterpart of each object, by its address in the snapshot. */
    private readonly _objects = new Map<number, IHavokObject>();
    private readonly _extraBodies: IMember[];
    private _nodes?: Map<string | undefined, Node>;

    /** Throws a `Failure`, with nothing changed, for a snapshot that cannot be applied. */
    public constructor(
        private readonly _data: PhysicsData,
        private readonly _memory: Uint8Array,
        private readonly _bodies: HavokBodies,
        private readonly _internals: HavokInternals,
    ) {
        const { havok, babylon } = _internals.versions;
        if (_data.havok !== havok) {
            throw new Failure("invalidInput", "This snapshot is from another version of Havok.");
        }
        if (_data.babylon !== babylon) {
            const theirs = _data.babylon.slice(0, 20);
            throw new Failure("invalidInput", `This snapshot is from Babylon ${theirs}, and this is ${babylon}.`);
        }
        if (_data.level !== _bodies.names.levelHash) {
            const message = "This snapshot is of another level: its bodies have other names, places or shapes.";
            throw new Failure("invalidInput", message);
        }
        _bodies.objects.nextBatch();
        this._extraBodies = this._match();
        for (const { state, alive } of _data.bodies) {
            [state?.parent, state?.boneHost, alive?.parent, alive?.boneHost].forEach((name) => this._nodeOf(name));
        }
        const addresses = _data.bodies.map(({ address }) => address);
        if (!_internals.canRun(_memory, _data.roots[0], addresses)) {
            throw new Failure("damaged", "This physics snapshot is damaged: Havok cannot run its memory.");
        }
    }

    /** Replaces Havok's memory, and points Babylon's objects into it. Returns what is left to load. */
    public apply(): IBodiesSnapshot {
        const { _data: data, _bodies: bodies, _internals: internals } = this;
        const { objects } = bodies;
        this._extraBodies.forEach(({ body }) => body?.dispose());
        internals.memory.load(fromImage(this._memory));
        objects.moveAll(new Map([...this._objects].map(([address, object]) => [object, BigInt(address)])));
        internals.writeRoots(data.roots);
        for (const { kind, address } of data.unused) {
            if (kind === "Body") {
                objects.direct.HP_World_RemoveBody(internals.world, [BigInt(address)]);
            }
            objects.direct[`HP_${kind}_Release`]([BigInt(address)]);
        }
        this._applyShapes();
        for (const { address, ends } of data.joints) {
            const joint = this._objects.get(address) ?? objects.objectOf([BigInt(address)], "Constraint");
            joint.ends = ends.flatMap((end) => this._objects.get(end) ?? []);
            internals.joints.set(BigInt(address), ends.map(BigInt));
        }

        const records: IRecord[] = [];
        const entries = new Map<IMember, IEntry>();
        for (const each of data.bodies) {
            const member = this._memberAt(each.address)!;
            const state = each.state && this._readState(member, each.state);
            bodies.adopt(member, state?.controller);
            if (state) {
                const alive = each.alive === null ? state : each.alive && this._readState(member, each.alive);
                records.push({ member, state, alive });
            }
            if (each.entry) {
                const calls = each.entry.calls.map(({ name, args }) => ({
                    name,
                    args: [member.object.handle, ...args],
                }));
                entries.set(member, { startsAsleep: each.entry.startsAsleep, calls });
            }
        }
        const world = data.inWorld.flatMap((address) => this._memberAt(address) ?? []);
        const poses = Float64Array.from(data.bodies.flatMap(({ state }) => state?.pose ?? []));
        const nodes = records.map(({ member }) => member.body!.transformNode);
        return { world, entries, records, nodes, poses, hasInstances: true, contacts: this._readContacts() };
    }

    /** Fills `_objects`, and returns the bodies that only this peer has. */
    private _match(): IMember[] {
        const { _data: data, _objects: matched } = this;
        const { names, objects, members } = this._bodies;
        const nameOf = names.nameAll([...objects.all].filter((each) => each.releasedAt === undefined || each.isKept));
        const byName = new Map([...nameOf].map(([object, name]) => [`${object.kind} ${name}`, object]));
        const taken = new Set<IHavokObject>();
        const pair = (address: number, object: IHavokObject | undefined): void => {
            if (object && nameOf.has(object) && !taken.has(object) && !matched.has(address)) {
                taken.add(object);
                matched.set(address, object);
            }
        };
        const shapes = new Set(data.shapes.map(({ address }) => address));
        for (const { name, address, firstShape, isAlive, state } of data.bodies) {
            pair(address, byName.get(`Body ${name}`));
            const member = this._memberAt(address);
            const count = member?.body && Math.max(member.body.numInstances, 1);
            if (!member || (state && state.massProperties.length !== count)) {
                throw new Failure("notFound", `The snapshot has a body that this scene lacks: ${name.slice(0, 200)}.`);
            }
            // Several bodies may share a shape that the first of them made, and peers differ in which that was.
            pair(firstShape, shapes.has(firstShape) ? names.firstShapeOf(member.object) : undefined);
            const { life } = member;
            if (isAlive !== (life ? life.isAliveAt(data.tick) : member.isWanted)) {
                const [there, here] = isAlive ? ["alive", "dead"] : ["dead", "alive"];
                const message = `At that tick a body is ${there} in the snapshot, but stays ${here} here: ${name}.`;
                this.issues.push({ code: "contentChanged", message });
            }
        }
        data.shapes.forEach(({ name, address }) => pair(address, byName.get(`Shape ${name}`)));
        for (const { name, address } of data.joints) {
            pair(address, byName.get(`Constraint ${name}`));
            if (!matched.has(address)) {
                const message = `This scene has no PhysicsConstraint for the ${name}. It holds, but cannot be changed.`;
                this.issues.push({ code: "missingObject", message });
            }
        }
        const extra = [...members.values()].filter(({ object }) => nameOf.has(object) && !taken.has(object));
        const present = extra.filter(({ object }) => !object.relist);
        for (const { object } of present) {
            const message = `A body that the snapshot lacks is disposed: ${nameOf.get(object)}.`;
            this.issues.push({ code: "stateDropped", message });
        }
        return present;
    }

    private _applyShapes(): void {
        const { objects, names } = this._bodies;
        const states = this._data.bodies.flatMap(({ state, alive }) => [state, alive]);
        const used = new Set(states.flatMap((state) => [state?.shape, state?.controller?.shape]));
        for (const { name, address, isSpawned, isTrigger, material } of this._data.shapes) {
            let object = this._objects.get(address);
            if (!object && isSpawned && !used.has(address)) {
                objects.direct.HP_Shape_Release([BigInt(address)]);
                continue;
            }
            if (!object) {
                // A step of the exporter's has made it, such as a crouching controller's.
                object = objects.objectOf([BigInt(address)], "Shape");
                names.noteShape(object, this._internals.wrapShape(object.handle), name);
                this._objects.set(address, object);
            }
            this._internals.writeShapeSettings(object.shape!, { isTrigger, material });
        }
    }

    private _memberAt(address: number): IMember | undefined {
        const object = this._objects.get(address);
        return object && this._bodies.members.get(object.handle);
    }

    private _shapeAt(address: number): PhysicsShape | null {
        return this._objects.get(address)?.shape ?? null;
    }

    private _nodeOf(name: string | null | undefined): Node | null {
        if (typeof name !== "string") {
            return null;
        }
        const node = (this._nodes ??= this._bodies.names.closeLevel().list()).get(name);
        if (!node) {
            throw new Failure(
                "notFound",
                `A body's parent in the snapshot is not in this scene: ${name.slice(0, 200)}.`,
            );
        }
        return node;
    }

    private _readState({ body }: IMember, data: StateData): IState {
        const { prestep, disableSync, matrices, controller } = data;
        const massProperties = data.massProperties.map(objectOf);
        return {
            body: {
                parent: this._nodeOf(data.parent),
                boneHost: this._nodeOf(data.boneHost) as TransformNode | null,
                prestep,
                disableSync,
                shape: this._shapeAt(data.shape),
                massProperties: massProperties[0],
                instances: body!.numInstances
                    ? { massProperties, matrices: matrices && Float32Array.from(matrices) }
                    : undefined,
            },
            controller: controller && this._readController(controller),
        };
    }

    private _readController(data: ControllerData): IControllerState {
        const fields = Object.entries(objectOf(data.fields));
        const only = (isVector: boolean): object =>
            Object.fromEntries(fields.filter(([, value]) => value instanceof Vector3 === isVector));
        return {
            values: { ...only(false), _shape: this._shapeAt(data.shape), _shapeOptions: data.shapeOptions },
            vectors: only(true) as IControllerState["vectors"],
            // A controller drops its contacts with disposed bodies by itself.
            contacts: data.contacts.flatMap(({ body, fields: contact }) => {
                const bodyB = this._internals.bodyAt([BigInt(body)]);
                return bodyB ? ({ ...objectOf(contact), bodyB } as IContact) : [];
            }),
            platforms: new Map(
                data.platforms.flatMap(({ body, frameId, matrix }) => {
                    const node = this._memberAt(body)?.body?.transformNode;
                    return node ? [[node.uniqueId, { frameId, prevWorldMatrix: Matrix.FromArray(matrix) }]] : [];
                }),
            ),
        };
    }

    private _readContacts(): ISavedContacts {
        const all = this._data.contacts.flatMap((data) => {
            const [a, b] = [data.a, data.b].map((address) => this._internals.bodyAt([BigInt(address)]));
            return a && b ? { ...data, contact: { a, b, isTrigger: data.isTrigger, entries: data.entries } } : [];
        });
        return {
            open: all,
            lost: all.filter(({ isLost }) => isLost).map(({ contact }) => contact),
            justEntered: new Set(all.filter(({ isJustEntered }) => isJustEntered).map(({ contact }) => contact)),
            departed: this._data.departed.flatMap(({ body: address, isBack }) => {
                const body = this._memberAt(address)?.body;
                return body ? [[body, isBack ? "present" : "removed"] as const] : [];
            }),
        };
    }
}
