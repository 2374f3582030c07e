import type { PhysicsShape } from "@babylonjs/core/Physics/v2/physicsShape.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IInstance } from "../motion/internals.js";
import type { HavokBodies, IMember, IState } from "./havokBodies.js";
import { type ControllerData, type Fields, type PhysicsData, type StateData, WaitingCalls } from "./havokFormat.js";
import type { ISnapshot } from "./havokHistory.js";
import { type HavokInternals, type IControllerState, PoseLength } from "./havokInternals.js";
import type { IHavokObject } from "./havokObjects.js";

/** The numbers, flags, vectors and quaternions among an object's fields. */
function fieldsOf(object: object | undefined): Fields {
    const fields: Fields = {};
    for (const [name, value] of Object.entries(object ?? {})) {
        if (typeof value === "number" || typeof value === "boolean") {
            fields[name] = value;
        } else if (typeof value?.asArray === "function") {
            fields[name] = value.asArray();
        }
    }
    return fields;
}

const addressOf = (object: IHavokObject | undefined): number => Number(object?.handle[0] ?? 0);

/** Babylon's side of a snapshot, as plain data. It reads nothing of Havok's memory, which may be at a later tick. */
export function describeSnapshot(snapshot: ISnapshot, bodies: HavokBodies, internals: HavokInternals): PhysicsData {
    const { tick, time } = snapshot;
    const { objects, names } = bodies;
    const nodeNames = names.closeLevel();
    const inMemory = [...objects.all].filter(
        ({ madeAt, relist, freedAt, handle }) =>
            madeAt <= time && !relist && (freedAt ?? Infinity) > time && handle[0] !== 0n,
    );
    // No rollback brings a disposed body back, unlike a shape or a joint.
    const nameOf = names.nameAll(
        inMemory.filter(({ kind, releasedAt = Infinity }) => releasedAt > (kind === "Body" ? Number.MAX_VALUE : time)),
    );
    const named = (kind: IHavokObject["kind"]): [IHavokObject, string][] =>
        [...nameOf].filter(([object]) => object.kind === kind);

    const members = named("Body").flatMap(([{ handle }]) => bodies.members.get(handle) ?? []);
    members.sort((a, b) => a.order - b.order);
    const addresses = new Map<unknown, number[]>();
    for (const { body, index, object } of members) {
        addresses.set(body, Object.assign(addresses.get(body) ?? [], { [index]: addressOf(object) }));
    }
    const addressOfInstance = ({ body, index }: IInstance): number => addresses.get(body)?.[index] ?? 0;
    const addressOfShape = (shape: PhysicsShape | null | undefined): number => addressOf(names.objectOf(shape));
    // A node with no name is one that the importer cannot have, so it will refuse.
    const nameOfNode = (node: Node | null): string | null => node && (nodeNames.nameOf(node) ?? node.name);

    function describeController({ values, vectors, contacts, platforms }: IControllerState): ControllerData {
        return {
            fields: fieldsOf({ ...values, ...vectors }),
            shape: addressOfShape(values._shape as PhysicsShape),
            shapeOptions: fieldsOf(values._shapeOptions as object),
            contacts: contacts.map((each) => ({ body: addressOfInstance(each.bodyB), fields: fieldsOf(each) })),
            platforms: [...platforms].map(([uniqueId, { frameId, prevWorldMatrix }]) => ({
                body: addressOf(members.find(({ body }) => body?.transformNode.uniqueId === uniqueId)?.object),
                frameId,
                matrix: Array.from(prevWorldMatrix.m),
            })),
        };
    }

    function describeState(member: IMember, state: IState): StateData {
        const { parent, boneHost, prestep, disableSync, shape, massProperties, instances } = state.body;
        const controller = bodies.controllerStateOf(member, state);
        return {
            parent: nameOfNode(parent),
            boneHost: nameOfNode(boneHost),
            prestep,
            disableSync,
            shape: addressOfShape(shape),
            massProperties: (instances?.massProperties ?? [massProperties]).map(fieldsOf),
            matrices: instances?.matrices && Array.from(instances.matrices),
            controller: controller && describeController(controller),
        };
    }

    const { world, entries, records, poses, contacts } = snapshot.bodies;
    const recordOf = new Map(records.map((record, index) => [record.member, { ...record, at: index * PoseLength }]));
    const inWorld = new Set(world);
    const lost = new Set(contacts.lost);
    return {
        ...internals.versions,
        level: names.levelHash,
        tick,
        roots: internals.readRoots(),
        clock: snapshot.clock,
        gravity: snapshot.gravity,
        bodies: members.map((member) => {
            const { object, life } = member;
            const { state, alive, at = 0 } = recordOf.get(member) ?? {};
            const entry = entries.get(member);
            return {
                name: nameOf.get(object)!,
                address: addressOf(object),
                firstShape: addressOf(names.firstShapeOf(object)),
                isAlive: life ? life.isAliveAt(tick) : inWorld.has(member),
                state: state && { ...describeState(member, state), pose: [...poses.subarray(at, at + PoseLength)] },
                alive: alive && (alive === state ? null : describeState(member, alive)),
                entry: entry && {
                    startsAsleep: entry.startsAsleep,
                    calls: entry.calls.flatMap((call) => {
                        const name = WaitingCalls.find((each) => each === call.name);
                        return name ? { name, args: call.args.slice(1) as number[][] } : [];
                    }),
                },
            };
        }),
        inWorld: world.map(({ object }) => addressOf(object)),
        shapes: named("Shape").map(([object, name]) => {
            const { isTrigger, material } = objects.shapeSettingsAt(object, time);
            const [address, isSpawned] = [addressOf(object), names.isSpawned(object)];
            return { name, address, isSpawned, isTrigger, material: material && fieldsOf(material) };
        }),
        joints: named("Constraint").map(([object, name]) => ({
            name,
            address: addressOf(object),
            ends: object.ends!.map(addressOf),
        })),
        unused: inMemory
            .filter((each) => !nameOf.has(each) && (each.kind === "QueryCollector" || each.releasedAt !== undefined))
            .map((each) => ({ kind: each.kind, address: addressOf(each) })),
        contacts: contacts.open.map(({ contact, entries: count }) => ({
            a: addressOfInstance(contact.a),
            b: addressOfInstance(contact.b),
            isTrigger: contact.isTrigger,
            entries: count,
            isLost: lost.has(contact),
            isJustEntered: contacts.justEntered.has(contact),
        })),
        departed: contacts.departed.map(([body, presence]) => ({
            body: addressOfInstance({ body, index: 0 }),
            isBack: presence === "present",
        })),
    };
}
