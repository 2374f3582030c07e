// What `HavokHistory.export` writes beside Havok's memory. Objects refer to each other by address; 0 is none.
import * as v from "valibot";
import { PoseLength } from "./havokInternals.js";
import { anyNumber, type IPackKind } from "./packing.js";

export const PhysicsPack: IPackKind = { tag: 0x42435001, name: "physics snapshot" };

/** The calls that may wait for a body to enter the world. */
export const WaitingCalls = [
    "HP_Body_SetLinearVelocity",
    "HP_Body_SetAngularVelocity",
    "HP_Body_ApplyImpulse",
    "HP_Body_ApplyAngularImpulse",
] as const;

// A function, so that a bundle without `HavokHistory` drops it.
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type
export function physicsSchema() {
    const address = v.pipe(v.number(), v.integer(), v.minValue(0));
    const numbers = v.array(anyNumber());
    /** A flat object of Babylon's, with each vector or quaternion as its numbers. */
    const fields = v.record(v.string(), v.union([anyNumber(), v.boolean(), numbers]));
    const controller = v.object({
        fields,
        shape: address,
        shapeOptions: fields,
        contacts: v.array(v.object({ body: address, fields })),
        platforms: v.array(v.object({ body: address, frameId: v.number(), matrix: v.pipe(numbers, v.length(16)) })),
    });
    const state = v.object({
        parent: v.nullable(v.string()),
        boneHost: v.nullable(v.string()),
        prestep: v.number(),
        disableSync: v.boolean(),
        shape: address,
        /** One for the body, or for each of its thin instances. */
        massProperties: v.array(fields),
        matrices: v.optional(numbers),
        controller: v.optional(controller),
    });
    const body = v.object({
        name: v.string(),
        address,
        firstShape: address,
        isAlive: v.boolean(),
        /** Only the first of a body's thin instances has states. */
        state: v.optional(v.object({ ...state.entries, pose: v.pipe(numbers, v.length(PoseLength)) })),
        /** Its last state while it was alive: null for `state` itself. */
        alive: v.nullish(state),
        entry: v.optional(
            v.object({
                startsAsleep: v.boolean(),
                calls: v.array(v.object({ name: v.picklist(WaitingCalls), args: v.array(numbers) })),
            }),
        ),
    });
    const contact = v.object({
        a: address,
        b: address,
        isTrigger: v.boolean(),
        entries: v.number(),
        isLost: v.boolean(),
        isJustEntered: v.boolean(),
    });
    return v.object({
        havok: v.number(),
        babylon: v.string(),
        level: v.number(),
        tick: v.pipe(v.number(), v.safeInteger()),
        /** The plugin's world and its two query collectors. */
        roots: v.tuple([address, address, address]),
        clock: v.object({ steps: v.number(), seconds: v.number() }),
        gravity: v.pipe(numbers, v.length(3)),
        bodies: v.array(body),
        inWorld: v.array(address),
        shapes: v.array(
            v.object({
                name: v.string(),
                address,
                isSpawned: v.boolean(),
                isTrigger: v.boolean(),
                material: v.optional(fields),
            }),
        ),
        joints: v.array(v.object({ name: v.string(), address, ends: v.array(address) })),
        /** What is in the memory, and of no use to another peer. */
        unused: v.array(v.object({ kind: v.picklist(["Body", "Shape", "Constraint", "QueryCollector"]), address })),
        contacts: v.array(contact),
        departed: v.array(v.object({ body: address, isBack: v.boolean() })),
    });
}

export type PhysicsData = v.InferOutput<ReturnType<typeof physicsSchema>>;
export type StateData = NonNullable<PhysicsData["bodies"][number]["alive"]>;
export type ControllerData = NonNullable<StateData["controller"]>;
export type Fields = ControllerData["fields"];
