// Reads a scene for the checker: each thing by Babylon's own `serialize()`, with the running state that this leaves out.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { Matrix, Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { SerializationHelper } from "@babylonjs/core/Misc/decorators.serialization.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import CRC32 from "crc-32";
import { type Fields, isPlainObject } from "../common/fields.js";
import { messageOf, type Report } from "../common/issues.js";
import type { SavedRef } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { shadow } from "../motion/adapter.js";
import { readBodyState } from "../motion/bodyState.js";
import { isEmitting } from "../motion/internals.js";
import { isRemoved } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import { bytesOf } from "../values/leaves.js";
import { type IReading, Reader, stepTo, whole } from "./readings.js";

/** What sort of thing a subject is. A "value" is a saved one, and a "watched" one is the game's own object. */
export type SubjectKind =
    "node" | "material" | "animationGroup" | "particleSystem" | "sprite" | "scene" | "other" | "watched" | "value";

/** One thing of the game at one moment. */
export interface ISubject {
    /** What a difference calls it. */
    readonly id: string;
    readonly kind: SubjectKind;
    readonly object?: object;
    /** The key of the node that it comes and goes with: a node's parent, or what an animation group moves. */
    readonly parent?: string;
    readonly reading: IReading;
}

/** Serialised fields that are numbered anew in each session, are read in another way, or are not the game's state. */
const Ignored =
    /uniqueId$|^(parentId|parentInstanceIndex|materialId|geometryId|skeletonId|morphTargetManagerId|instances|animations|ranges|actions|subMeshes|metadata|freezeWorldMatrix|inputsmgr|inertial.*|internalTextureLabel|_imageProcessingConfiguration)$/i;
const SceneFields = [
    "clearColor",
    "ambientColor",
    "fogEnabled",
    "fogMode",
    "fogColor",
    "fogStart",
    "fogEnd",
    "fogDensity",
    "gravity",
    "environmentIntensity",
    "animationTimeScale",
    "physicsEnabled",
] as const;

/** Reads a game's scene, any number of times. A thing has the same key in each reading, also if it is built again. */
export class SceneReader {
    private readonly _names = new WeakMap<object, { key: string; id: string }>();
    private _taken = new Set<string>();
    private readonly _counts = new Map<string, number>();
    private readonly _hashes = new Map<Geometry, number>();

    public constructor(
        private readonly _refOf: (node: Node) => SavedRef | undefined,
        private readonly _report: Report,
    ) {}

    /** The reading of a field that holds a node. */
    public readonly readNode = (node: Node): IReading => {
        const { key, id } = this._nameOf(node);
        // A load gives null for a node that is gone.
        return node.isDisposed() ? whole(null) : whole(id, key);
    };

    /** Everything in the scene, by key. A destroyed node is left out, as a disposed one is. */
    public read(scene: Scene): Map<string, ISubject> {
        const nodes: Node[] = [...scene.transformNodes, ...scene.meshes, ...scene.lights, ...scene.cameras];
        const sprites = (scene.spriteManagers ?? []).flatMap((manager) => manager.sprites);
        // Content that is a node leaves its groups behind when it is unloaded.
        const groups = scene.animationGroups.filter((group) => !firstMovedBy(group)?.isDisposed());
        const things = [...nodes, ...groups, ...scene.particleSystems, ...sprites, ...scene.skeletons];
        this._taken = new Set(things.flatMap((thing) => this._names.get(thing)?.key ?? []));
        this._counts.clear();
        this._hashes.clear();

        const subjects = new Map<string, ISubject>();
        const add = (
            kind: SubjectKind,
            object: object,
            { key, id }: { key: string; id: string },
            read: () => Fields,
            parent?: string,
        ): void => {
            subjects.set(key, { id, kind, object, parent, reading: this._reading(object, id, read) });
        };
        const addNamed = <T extends { name: string }>(
            kind: SubjectKind,
            list: readonly T[],
            read: (thing: T) => Fields,
        ): void =>
            list.forEach((thing) =>
                add(kind, thing, this._claim(thing, `${kind} ${thing.name}`, thing.name), () => read(thing)),
            );

        const undo = [
            // A texture's own `serialize()` reads its pixels back.
            ...scene.textures.map((texture) =>
                shadow(texture, { serialize: () => SerializationHelper.Serialize(texture) }),
            ),
            // Babylon 8 asks each mesh for its impostor, even in a game that has not imported the first physics API.
            ...scene.meshes.map((mesh) => shadow(mesh, { getPhysicsImpostor: () => null })),
        ];
        try {
            for (const node of nodes.filter((each) => !isRemoved(each))) {
                const parent = node.parent ? this._nameOf(node.parent).key : undefined;
                add("node", node, this._nameOf(node), () => this._nodeFields(node), parent);
            }
            // A material goes by its name and its first user, since a map that is built again may leave the old one behind.
            const materials = new Set<Material>();
            for (const mesh of scene.meshes) {
                for (const material of materialsOf(mesh).filter((each) => !materials.has(each))) {
                    materials.add(material);
                    const name = this._names.get(material) ?? {
                        key: `material ${material.name} of ${this._nameOf(mesh).key}`,
                        id: material.name,
                    };
                    this._names.set(material, name);
                    add("material", material, name, () => materialFields(material));
                }
            }
            // A material that no mesh has is compared only with itself, and only while it is the newest of its name.
            const byAge = [...scene.materials].sort((a, b) => a.uniqueId - b.uniqueId);
            for (const material of new Map(byAge.map((each) => [each.name, each])).values()) {
                const name = this._names.get(material) ?? { key: `spare ${material.uniqueId}`, id: material.name };
                this._names.set(material, name);
                if (!subjects.has(name.key)) {
                    add("material", material, name, () => materialFields(material));
                }
            }
            for (const group of groups) {
                const moved = firstMovedBy(group);
                const parent = moved && this._nameOf(moved).key;
                const name = this._claim(group, `animationGroup ${group.name} of ${parent}`, group.name);
                add("animationGroup", group, name, () => animationFields(group), parent);
            }
            addNamed("particleSystem", scene.particleSystems, (system) => ({
                ...system.serialize(false),
                id: undefined,
                isStarted: isEmitting(system),
            }));
            addNamed("sprite", sprites, (sprite) => sprite.serialize());
            addNamed("other", scene.skeletons, ({ bones }) => ({
                // The other bones follow nodes.
                bones: new Map(
                    bones.filter((bone) => !bone.getTransformNode()).map((bone) => [bone.name, bone.getLocalMatrix()]),
                ),
            }));
            add("scene", scene, { key: "scene", id: "scene" }, () => ({
                ...Object.fromEntries(SceneFields.map((field) => [field, scene[field]])),
                activeCamera: scene.activeCamera,
                environmentTexture: scene.environmentTexture?.serialize(),
                imageProcessingConfiguration: scene.imageProcessingConfiguration.serialize(),
                physicsGravity: scene.getPhysicsEngine?.()?.gravity,
            }));
        } finally {
            undo.forEach((each) => each());
        }
        return subjects;
    }

    private _reading(object: object, id: string, read: () => Fields): IReading {
        let fields: [string, unknown][] = [];
        try {
            fields = Object.entries(tidy(read()) as Fields).map(([key, value]) => [
                stepTo(propertyOf(object, key)),
                value,
            ]);
        } catch (error) {
            this._report({
                code: "callbackFailed",
                message: `"${id}" is not checked, since Babylon cannot serialise it: ${messageOf(error)}`,
            });
        }
        const parts = new Reader(this.readNode, true).read(fields);
        // Metadata is the game's own, so it is read as a watched object is.
        const { metadata, rotation, rotationQuaternion } = object as Mesh;
        if (metadata !== null && metadata !== undefined) {
            parts.set(".metadata", new Reader(this.readNode).read([["metadata", metadata]]).get("metadata")!);
        }
        if (typeof rotation?.toQuaternion === "function") {
            // Angles, a quaternion and its negative may all be the same turn, which has only one matrix.
            const turn = Matrix.FromQuaternionToRef(
                rotationQuaternion ?? Quaternion.FromEulerVector(rotation),
                new Matrix(),
            );
            const shown = (rotationQuaternion ?? rotation).asArray();
            parts.delete(".rotation");
            parts.delete(".rotationQuaternion");
            parts.set(".rotation", { shown, kind: "numbers", numbers: Array.from(turn.m) });
        }
        return { shown: undefined, kind: "Object", parts };
    }

    private _nodeFields(node: Node): Fields {
        const mesh = node as Mesh;
        const morphs = mesh.morphTargetManager;
        const velocity = readVelocity(node as Pawn) ?? [0, 0, 0, 0, 0, 0];
        // A ground and a lines mesh fill the object that they are given, and return nothing.
        const filled = {};
        return {
            ...(mesh.serialize(filled) ?? filled),
            isEnabled: node.isEnabled(false),
            parent: node.parent,
            linearVelocity: velocity.slice(0, 3),
            angularVelocity: velocity.slice(3),
            physicsBody: bodyFields(mesh),
            ...("isPickable" in node && {
                isVisible: mesh.isVisible,
                pickable: mesh.isPickable,
                checkCollisions: mesh.checkCollisions,
                instancedBuffers: mesh.instancedBuffers,
            }),
            // An instance has these from its source mesh.
            ...("isPickable" in node &&
                !("sourceMesh" in node) && {
                    material: mesh.material?.name ?? null,
                    renderOutline: mesh.renderOutline,
                    vertices: mesh.geometry ? this._hashOf(mesh.geometry) : undefined,
                    morphTargets:
                        morphs &&
                        Array.from({ length: morphs.numTargets }, (_, index) => morphs.getTarget(index).influence),
                }),
        };
    }

    private _hashOf(geometry: Geometry): string {
        let hash = this._hashes.get(geometry);
        if (hash === undefined) {
            const lists = [
                geometry.getIndices(),
                ...geometry
                    .getVerticesDataKinds()
                    .filter((kind) => !geometry.getVertexBuffer(kind)?.getIsInstanced())
                    .sort()
                    .map((kind) => geometry.getVerticesData(kind)),
            ];
            hash = lists.reduce((sum: number, list) => CRC32.buf(bytesOf(Float32Array.from(list ?? [])), sum), 0);
            this._hashes.set(geometry, hash);
        }
        return `${geometry.getTotalVertices()} vertices, hash ${(hash >>> 0).toString(16)}`;
    }

    /** A saved node goes by its record, and any other by its parent and its id. */
    private _nameOf(node: Node): { key: string; id: string } {
        const known = this._names.get(node);
        if (known) {
            return known;
        }
        const ref = this._refOf(node);
        const parent = node.parent && this._nameOf(node.parent);
        const id = parent ? `${parent.id}/${node.id}` : node.id;
        return this._claim(node, ref ? `${ref.section} ${ref.id}` : `${parent?.key ?? "node"}/${node.id}`, id);
    }

    /** A thing keeps the key that it had. A new one takes the first that none of its namesakes has. */
    private _claim(thing: object, base: string, id: string): { key: string; id: string } {
        let name = this._names.get(thing);
        if (!name) {
            let count = (this._counts.get(base) ?? 0) + 1;
            while (this._taken.has(`${base}#${count}`)) {
                count++;
            }
            this._counts.set(base, count);
            name = { key: `${base}#${count}`, id };
            this._names.set(thing, name);
        }
        return name;
    }
}

function materialsOf({ material }: AbstractMesh): Material[] {
    return [material, ...((material as MultiMaterial | null)?.subMaterials ?? [])].flatMap((each) => each ?? []);
}

function materialFields(material: Material): Fields {
    // The material that Babylon gives a lines mesh takes the mesh's colour as it is drawn.
    if (material.doNotSerialize && material.name === "colorShader") {
        return {};
    }
    const { subMaterials } = material as MultiMaterial;
    return subMaterials ? { subMaterials: subMaterials.map((each) => each?.name ?? null) } : material.serialize();
}

function bodyFields(mesh: Mesh): Fields | undefined {
    const { physicsBody: body } = mesh;
    const state = readBodyState(mesh);
    if (!body || !state) {
        return body ? {} : undefined;
    }
    const { friction, restitution } = body.shape?.material ?? {};
    return {
        motionType: state[0],
        gravityFactor: state[1],
        mass: body.getMassProperties().mass,
        linearDamping: body.getLinearDamping(),
        angularDamping: body.getAngularDamping(),
        friction,
        restitution,
        isTrigger: body.shape?.isTrigger,
    };
}

function firstMovedBy({ targetedAnimations }: AnimationGroup): Node | undefined {
    return targetedAnimations.find(({ target }) => target instanceof Node)?.target;
}

function animationFields(group: AnimationGroup): Fields {
    const { isPlaying, isStarted, speedRatio, loopAnimation, weight } = group;
    return {
        isPlaying: isPlaying === true,
        speedRatio,
        loopAnimation,
        weight,
        frame: isStarted ? group.getCurrentFrame() : undefined,
    };
}

/** Serialised data without what is `Ignored`, and without the addresses that an embedded texture gets anew each time. */
function tidy(data: unknown): unknown {
    if (!isPlainObject(data)) {
        return data;
    }
    const isKept = ([key, value]: [string, unknown]): boolean =>
        !Ignored.test(key) && !(typeof value === "string" && /^(data|blob):/.test(value));
    return Object.fromEntries(
        Object.entries(data)
            .filter(isKept)
            .map(([key, value]) => [key, tidy(value)]),
    );
}

/** The property that a serialised field stands for: `diffuseColor` for "diffuse", and `isPickable` for "pickable". */
function propertyOf(object: object, key: string): string {
    const bare = key.replace(/^_/, "");
    return (
        [bare, `${bare}Color`, `is${bare.charAt(0).toUpperCase()}${bare.slice(1)}`].find((name) => name in object) ??
        key
    );
}
