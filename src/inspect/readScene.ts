// Reads a scene for the checker: each thing by Babylon's own `serialize()`, with the running state that this leaves out.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { NodeMaterial } from "@babylonjs/core/Materials/Node/nodeMaterial.js";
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
import { controlFields } from "../aspects/gui.js";
import { measure, type Shape } from "../aspects/shapes.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { messageOf, type Report } from "../common/issues.js";
import type { Pawn } from "../common/types.js";
import { shadow } from "../motion/adapter.js";
import { readBodyState } from "../motion/bodyState.js";
import { isHelperNode } from "../motion/helperNodes.js";
import { isEmitting } from "../motion/internals.js";
import { isRemoved } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import { bytesOf } from "../values/leaves.js";
import { type IName, type Names, withoutNumbers } from "./names.js";
import { findControls, nameControl } from "./readGui.js";
import { findSounds, soundFields } from "./readSounds.js";
import { type IReaderOptions, type IReading, Reader, stepTo, whole } from "./readings.js";

/** What sort of thing a subject is. A "value" is a saved one, and a "watched" one is the game's own object. */
export type SubjectKind =
    | "node"
    | "material"
    | "animationGroup"
    | "particleSystem"
    | "sprite"
    | "scene"
    | "skeleton"
    | "control"
    | "sound"
    | "watched"
    | "value";

/** One thing of the game at one moment. */
export interface ISubject {
    /** What a difference calls it. */
    readonly id: string;
    readonly kind: SubjectKind;
    readonly object?: object;
    /** The key of the node that it comes and goes with: a node's parent, or what an animation group moves. */
    readonly parent?: string;
    readonly reading: IReading;
    /** Of a mesh's geometry. */
    readonly shape?: Shape;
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

/** One reading of a scene. */
export class SceneReader {
    /** For reading the game's own objects in step with the scene. */
    public readonly options: IReaderOptions;
    private readonly _hashes = new Map<Geometry, number>();
    private _controls = new Set<object>();

    public constructor(
        private readonly _names: Names,
        leftAlone: ReadonlySet<string>,
        report: Report,
    ) {
        const readNode = (node: Node): IReading => {
            const { key, id } = _names.ofNode(node);
            // A load gives null for a node that is gone.
            return node.isDisposed() ? whole(null) : whole(id, key);
        };
        this.options = { readNode, isInScene: (object) => this._controls.has(object), leftAlone, report };
    }

    /** Everything in the scene, by key. A destroyed node is left out, as a disposed one is. */
    public read(scene: Scene): Map<string, ISubject> {
        const names = this._names;
        const nodes = [...scene.transformNodes, ...scene.meshes, ...scene.lights, ...scene.cameras].filter(
            (node: Node) => !isHelperNode(node),
        );
        const sprites = (scene.spriteManagers ?? []).flatMap((manager) => manager.sprites);
        // Content that is a node leaves its groups behind when it is unloaded.
        const groups = scene.animationGroups.filter((group) => !firstMovedBy(group)?.isDisposed());
        const [controls, sounds] = [findControls(scene), findSounds(scene)];
        this._controls = new Set(controls.map(({ control }) => control));
        names.begin(
            nodes,
            [groups, scene.particleSystems, sprites, scene.skeletons, sounds, [...this._controls]].flat(),
        );

        const inScene = new Set<Node>(nodes);
        const subjects = new Map<string, ISubject>();
        const add = (
            kind: SubjectKind,
            object: object,
            { key, id }: IName,
            read: () => Fields,
            parent?: string,
        ): void => {
            const { geometry } = object as Mesh;
            const shape = kind === "node" && geometry && !("sourceMesh" in object) ? measure(geometry) : undefined;
            subjects.set(key, { id, kind, object, parent, shape, reading: this._reading(object, id, read) });
        };
        const addNamed = <T extends { name: string }>(
            kind: SubjectKind,
            list: readonly T[],
            read: (thing: T) => Fields,
        ): void =>
            list.forEach((thing) =>
                add(kind, thing, names.claim(thing, `${kind} ${thing.name}`, thing.name), () => read(thing)),
            );

        const undo = [
            // A texture's own `serialize()` reads its pixels back.
            ...scene.textures.map((texture) =>
                shadow(texture, { serialize: () => SerializationHelper.Serialize(texture) }),
            ),
            // An action's `serialize()` copies the mesh that triggers it, and through that the whole scene, without end.
            ...[...new Set(scene.meshes.flatMap((mesh) => mesh.actionManager ?? []))].map((manager) =>
                shadow(manager, { serialize: () => undefined }),
            ),
            // Babylon 8 asks each mesh for its impostor, even in a game that has not imported the first physics API.
            ...scene.meshes.map((mesh) => shadow(mesh, { getPhysicsImpostor: () => null })),
        ];
        try {
            for (const node of nodes.filter((each) => !isRemoved(each))) {
                const parent = inScene.has(node.parent!) ? names.ofNode(node.parent!).key : undefined;
                add("node", node, names.ofNode(node), () => this._nodeFields(node), parent);
            }
            // A material goes by its name and its first user, since a map that is built again may leave the old one behind.
            const materials = new Set<Material>();
            const meshes = scene.meshes.filter((mesh) => subjects.has(names.ofNode(mesh).key));
            for (const mesh of meshes.sort((a, b) => (names.ofNode(a).key < names.ofNode(b).key ? -1 : 1))) {
                for (const [index, material] of materialsOf(mesh).entries()) {
                    if (!materials.has(material)) {
                        materials.add(material);
                        const key = `material ${withoutNumbers(material.name)} ${index} of ${names.ofNode(mesh).key}`;
                        add("material", material, names.keep(material, key, material.name), () =>
                            materialFields(material),
                        );
                    }
                }
            }
            // A material that no mesh has is compared only with itself, and only while it is the newest of its name.
            const byAge = [...scene.materials].sort((a, b) => a.uniqueId - b.uniqueId);
            for (const material of new Map(byAge.map((each) => [each.name, each])).values()) {
                const name = names.keep(material, `spare ${material.uniqueId}`, material.name);
                if (!subjects.has(name.key)) {
                    add("material", material, name, () => materialFields(material));
                }
            }
            for (const group of groups) {
                const moved = firstMovedBy(group);
                const parent = moved && names.ofNode(moved).key;
                const name = names.claim(group, `animationGroup ${group.name} of ${parent}`, group.name);
                add("animationGroup", group, name, () => animationFields(group), parent);
            }
            addNamed("particleSystem", scene.particleSystems, (system) => ({
                ...system.serialize(false),
                id: undefined,
                isStarted: isEmitting(system),
            }));
            for (const found of controls) {
                const [name, parent] = nameControl(found, names);
                add("control", found.control, name, () => controlFields(found.control), parent);
            }
            addNamed("sound", sounds, soundFields);
            addNamed("sprite", sprites, (sprite) => sprite.serialize());
            addNamed("skeleton", scene.skeletons, ({ bones }) => ({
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
            this.options.report({
                code: "callbackFailed",
                message: `"${id}" is not checked, since Babylon cannot serialise it: ${messageOf(error)}`,
            });
        }
        const parts = new Reader(this.options, true).read(fields);
        // Metadata is the game's own, so it is read as a watched object is.
        const { metadata, rotation, rotationQuaternion } = object as Mesh;
        if (metadata !== null && metadata !== undefined) {
            parts.set(".metadata", new Reader(this.options).read([["metadata", metadata]]).get("metadata")!);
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
                collisionGroup: mesh.collisionGroup,
                collisionMask: mesh.collisionMask,
                renderingGroupId: mesh.renderingGroupId,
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
}

function materialsOf({ material }: AbstractMesh): Material[] {
    return [material, ...((material as MultiMaterial | null)?.subMaterials ?? [])].flatMap((each) => each ?? []);
}

function materialFields(material: Material): Fields {
    // The material that Babylon gives a lines mesh takes the mesh's colour as it is drawn.
    if (material.doNotSerialize && material.name === "colorShader") {
        return {};
    }
    // A node material's blocks are numbered anew in each session, so only its inputs are read.
    const inputs = (material as NodeMaterial).getInputBlocks?.().filter((block) => block.isUniform);
    if (inputs) {
        const set = inputs.filter(({ isSystemValue, animationType }) => !isSystemValue && !animationType);
        return {
            ...SerializationHelper.Serialize(material),
            inputs: new Map(set.map(({ name, value }) => [name, value])),
        };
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

/** Serialised data with no underscore before its names, without what is `Ignored`, and without the addresses that an embedded texture gets anew each time. */
function tidy(data: unknown): unknown {
    if (!isPlainObject(data)) {
        return data;
    }
    const isKept = ([key, value]: [string, unknown]): boolean =>
        !Ignored.test(key) && !(typeof value === "string" && /^(data|blob):/.test(value));
    return Object.fromEntries(
        Object.entries(data)
            .filter(isKept)
            .map(([key, value]) => [key.replace(/^_/, ""), tidy(value)]),
    );
}

/** The property that a serialised field stands for: `diffuseColor` for "diffuse", and `isPickable` for "pickable". */
function propertyOf(object: object, key: string): string {
    return (
        [key, `${key}Color`, `is${key.charAt(0).toUpperCase()}${key.slice(1)}`].find((name) => name in object) ?? key
    );
}
