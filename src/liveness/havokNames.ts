import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsShape } from "@babylonjs/core/Physics/v2/physicsShape.js";
import type { Scene } from "@babylonjs/core/scene.js";
import CRC32 from "crc-32";
import type { HavokInternals } from "./havokInternals.js";
import type { HavokObjects, IHavokObject } from "./havokObjects.js";
import type { Life } from "./life.js";
import { createNumbering, NodeNames } from "./nodeNames.js";

/** How an object was built. */
interface IOrigin {
    /** For a body its node's name and place, and its shape; for a shape its type and size. */
    readonly label: string;
    /** The subject that it was made for. */
    life?: Life;
    /** The shape that a body was built with. */
    readonly firstShape?: PhysicsShape | null;
}

/**
 * Names Havok's objects by how they were built, since their addresses differ from peer to peer. What a subject with a
 * key brought goes by that key. Order only tells apart objects that were built alike.
 */
export class HavokNames {
    private readonly _origins = new WeakMap<IHavokObject, IOrigin>();
    private readonly _shapeObjects = new WeakMap<PhysicsShape, IHavokObject>();
    private _level?: { readonly hash: number; readonly nodes: NodeNames };

    public constructor(
        private readonly _scene: Scene,
        private readonly _internals: HavokInternals,
        private readonly _objects: HavokObjects,
    ) {}

    /** A hash of the level's bodies, whatever their order. Until `closeLevel`, of those that there are so far. */
    public get levelHash(): number {
        if (this._level) {
            return this._level.hash;
        }
        this._objects.nextBatch();
        let hash = 0;
        for (const object of this._objects.all) {
            const origin = object.kind === "Body" && object.releasedAt === undefined && this._origins.get(object);
            hash = origin && !origin.life?.key ? (hash + CRC32.str(origin.label)) >>> 0 : hash;
        }
        return hash;
    }

    /** What has been built so far is the level. Later calls change nothing. Returns the names of the nodes. */
    public closeLevel(): NodeNames {
        return (this._level ??= { hash: this.levelHash, nodes: new NodeNames(this._scene) }).nodes;
    }

    public noteBody(object: IHavokObject, body: PhysicsBody, index: number, life: Life | undefined): void {
        const { name, position } = body.transformNode;
        const firstShape = body.shape;
        const shape = firstShape && this._shapeObjects.get(firstShape);
        const instance = body.numInstances > 0 ? ` instance ${index}` : "";
        const label = `${JSON.stringify(name)}${instance} at ${position.asArray()}, ${(shape && this._origins.get(shape)?.label) ?? "no shape"}`;
        this._origins.set(object, { label, life, firstShape });
    }

    /** `label` is for a shape that another peer has described. */
    public noteShape(object: IHavokObject, shape: PhysicsShape, label?: string): void {
        object.shape = shape;
        this._shapeObjects.set(shape, object);
        this._origins.set(object, { label: label ?? this._internals.describeShape(object.handle) });
    }

    /** The objects that `create` made belong to this subject. */
    public noteOwner(objects: readonly IHavokObject[], life: Life): void {
        for (const object of objects) {
            const origin = this._origins.get(object);
            if (origin) {
                origin.life = life;
            }
        }
    }

    public objectOf(shape: PhysicsShape | null | undefined): IHavokObject | undefined {
        return shape ? this._shapeObjects.get(shape) : undefined;
    }

    public firstShapeOf(body: IHavokObject): IHavokObject | undefined {
        return this.objectOf(this._origins.get(body)?.firstShape);
    }

    /** Whether it came with a subject that has a key. */
    public isSpawned(object: IHavokObject): boolean {
        return Boolean(this._origins.get(object)?.life?.key);
    }

    /** The names of those of `objects` that are bodies, shapes or joints. */
    public nameAll(objects: readonly IHavokObject[]): Map<IHavokObject, string> {
        const number = createNumbering();
        const names = new Map<IHavokObject, string>();
        for (const object of objects) {
            const origin = this._origins.get(object);
            if (origin) {
                const { label, life } = origin;
                const isBody = object.kind === "Body";
                names.set(object, number(life?.key ? `${isBody ? "body" : label} of ${life.key}` : label));
            }
        }
        for (const object of objects.filter(({ kind }) => kind === "Constraint")) {
            const ends = object.ends?.map((end) => names.get(end));
            if (ends?.every(Boolean)) {
                names.set(object, number(`joint of ${ends.join(" and ")}`));
            }
        }
        return names;
    }
}
