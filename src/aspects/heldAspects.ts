// The aspects of the nodes and assets that instances with a `create` hold. These have no entries, and nobody saw how they
// were built, so each aspect is saved whole.
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { ownFieldsOf } from "../motion/ownFields.js";
import { findMaterial } from "../motion/unlisted.js";
import type { References } from "../state/references.js";
import { privateFieldsOf } from "../values/classFields.js";
import type { Held, IHeldAspects } from "../values/context.js";
import { type CreatedAsset, disposeAsset, isInScene } from "../values/createdAssets.js";
import type { Identity } from "../values/identity.js";
import { vertexCountOf } from "../values/kinds.js";
import { copyData, isSameData } from "../values/storedData.js";
import { partsOf } from "./animatables.js";
import { groupsMoving } from "./animationIndex.js";
import type { Aspect, IAspectContext } from "./aspect.js";
import { Asset, assets, type IFoundAsset } from "./asset.js";
import { heldKindsOf, type IHeldKind } from "./heldObjects.js";
import { aspectsOfAsset, aspectsOfNode } from "./kinds.js";
import { filtered } from "./lateContent.js";
import { setSubMaterials } from "./materialChoice.js";
import { makeFromRecipe, recipeOf } from "./particleRecipes.js";
import { asCreate, asPlay, cancelReactions, type HandleField, noteGone, restoreHandles } from "./playCallbacks.js";
import { isSameShape, type Shape, shapeOf } from "./shapes.js";

/** The keys under which a held node is stored with the fields of the game's subclass, and with what comes along with it. */
const OwnKey = "#fields";
const AssetsKey = "#assets";
const SubMaterialsKey = "#subMaterials";

const ownFields = new WeakMap<Node, Fields | undefined>();

/** Reads and writes them for one capture or restore. */
export class HeldAspects implements IHeldAspects {
    private readonly _kinds: readonly IHeldKind[];
    /** What `read` has last given for each list of aspects. */
    private readonly _lastRead = new Map<object, Fields>();
    private readonly _handleFields = new Set<HandleField>();
    private _byEmitter = new Map<unknown, ParticleSystem[]>();
    /** How many particle systems there were when that was filled, and the last of them. */
    private _indexed: [count: number, last: unknown] = [0, undefined];

    public constructor(
        private readonly _scene: Scene,
        private readonly _references: References,
        gui: IHeldKind,
    ) {
        this._kinds = heldKindsOf(_scene, gui);
    }

    public addFields(node: Node, fields: Fields): void {
        const own = ownFields.has(node)
            ? ownFields.get(node)
            : ownFields.set(node, ownFieldsOf(node, privateFieldsOf)).get(node);
        const [attached, multi] = [this._attachedTo(node), this._multiMaterialOf(node)];
        void (hasOwnMaterial(node) && (fields.material = node.material));
        void (multi && (fields[SubMaterialsKey] = [...multi.subMaterials]));
        void (own && (fields[OwnKey] = own));
        void (attached.length > 0 && (fields[AssetsKey] = attached));
    }

    public writeFields(node: Node, fields: Fields): void {
        if (hasOwnMaterial(node) && fields.material !== undefined && fields.material !== node.material) {
            node.material = fields.material as Material;
        }
        const [own, multi, chosen] = [ownFields.get(node), this._multiMaterialOf(node), fields[SubMaterialsKey]];
        // One that is missing has been named, and the others must keep their indices.
        void (Array.isArray(chosen) && chosen.length === multi?.subMaterials.length && setSubMaterials(multi, chosen));
        void (own && fields[OwnKey] !== own && Object.assign(own, fields[OwnKey]));
        const saved = new Set(fields[AssetsKey] as object[] | undefined);
        saved.forEach((asset) => "emitter" in asset && (asset.emitter = node));
        this._attachedTo(node).forEach((asset) => saved.has(asset) || disposeAsset(asset));
    }

    public read(target: Held): Fields {
        const [context, aspects] = [this._contextOf(target), wholeAspectsOf(target)];
        // Instances of a class mostly look alike. Sharing one object spares the garbage collector thousands.
        const last = this._lastRead.get(aspects);
        const values = aspects.map((aspect): unknown => aspect.read(target, aspect.hold?.(target), context));
        if (last && aspects.every(({ name }, at) => isSameData(values[at], last[name]))) {
            return last;
        }
        const fields: Fields = {};
        aspects.forEach(({ name, isReadFinal }, at) => {
            void (values[at] === undefined || (fields[name] = isReadFinal ? values[at] : copyData(values[at])));
        });
        this._lastRead.set(aspects, fields);
        return fields;
    }

    public write(target: Held, saved: unknown, isBeforePlaces: boolean): void {
        if (!(target instanceof Node) && !kindOfAsset(target)) {
            return void (isBeforePlaces || this._kindOf(target)?.write(target as never, saved));
        }
        const context = this._contextOf(target);
        for (const aspect of isPlainObject(saved) && !assets.has(target) ? wholeAspectsOf(target) : []) {
            if (isBeforePlaces === (aspect.movesNodes === true)) {
                const [value = null, held] = [(saved as Fields)[aspect.name], aspect.hold?.(target)];
                if (value !== null && !aspect.fits(value)) {
                    throw new TypeError(`Its saved ${aspect.name} is malformed.`);
                }
                if (aspect.isAlwaysWritten || !isSameData(aspect.read(target, held, context) ?? null, value)) {
                    aspect.write(target, value, held, context);
                }
            }
        }
    }

    public isUnsavedAsset(live: object): live is CreatedAsset {
        return kindOfAsset(live) !== undefined && !assets.has(live) && !filtered.has(live);
    }

    public identify(live: object, isHeld: boolean): Identity | undefined {
        const kind = isHeld && this._kindOf(live);
        if (kind) {
            const aspects = kind.read(live as never);
            return { className: kind.className, state: aspects === undefined ? { isDisposed: true } : { aspects } };
        }
        if (!this.isUnsavedAsset(live)) {
            const { owner, id, formerRef } = assets.get(live)?.entry ?? {};
            return owner ? { section: owner.key, id } : formerRef && { ...formerRef };
        }
        const isGone = !("getBindedMeshes" in live) && !isInScene(live);
        const state = isGone ? { isDisposed: true } : { aspects: this.read(live) };
        const recipe = isHeld && !isGone && "emitter" in live ? recipeOf(live) : undefined;
        const identity = { className: live.getClassName(), name: live.name, state };
        return recipe ? { ...identity, recipe } : identity;
    }

    public find({ section, id, className, name }: Identity): object | undefined {
        const asset = this._references.state.owners.get(section!)?.entries.get(id!)?.asset;
        if (name === undefined) {
            return asset instanceof Asset ? asset.target : undefined;
        }
        return findMaterial(this._scene, (each) => each.name === name && each.getClassName() === className);
    }

    public remake({ recipe }: Identity): object | undefined {
        return makeFromRecipe(recipe, this._scene);
    }

    public copy(live: object): object | undefined {
        return kindOfAsset(live) === "material"
            ? ((live as Material).clone((live as Material).name) ?? undefined)
            : undefined;
    }

    public dispose(live: object): void {
        void (this.isUnsavedAsset(live) ? disposeAsset(live) : this._kindOf(live)?.dispose?.(live as never));
    }

    public watchCreate<T>(create: () => T): T {
        return asCreate(this._scene, create, this._handleFields);
    }

    public restoreHandles(): void {
        restoreHandles(this._handleFields);
    }

    public noteGone(instance: object, isDisposed: boolean): void {
        noteGone(instance, isDisposed);
    }

    public watchDisposal(nodes: Iterable<Node>, areGone: boolean, dispose: () => void): void {
        const { _scene: scene, _references: references } = this;
        void (areGone ? cancelReactions(scene, nodes, dispose, references.report) : asPlay(scene, dispose));
    }

    public makeStandIn({ name, vertices, aspects }: Fields): Node {
        const shape = (aspects as { vertices?: { shape?: Shape } } | undefined)?.vertices?.shape ?? [];
        const model = (this._scene.meshes as Mesh[]).findLast(
            (mesh) =>
                hasOwnMaterial(mesh) &&
                mesh.geometry &&
                vertexCountOf(mesh) === vertices &&
                isSameShape(shapeOf(mesh.geometry), shape),
        );
        const node = model?.clone(String(name)) ?? new TransformNode(String(name), this._scene);
        // A clone shares its model's metadata, which a restore would fill.
        [node, ...node.getDescendants()].forEach((each) => (each.metadata = null));
        const what = model ? `a clone of "${model.name}"` : "an empty node";
        const message = `No create has made the node "${name}" again, so ${what} takes its place.`;
        this._references.report({ code: "missingReference", message });
        return node;
    }

    private _kindOf(live: object): IHeldKind | undefined {
        return this._kinds.find((kind) => kind.is(live));
    }

    private _multiMaterialOf(node: Node): MultiMaterial | undefined {
        const material = hasOwnMaterial(node) ? node.material : null;
        return material && "subMaterials" in material && this.isUnsavedAsset(material)
            ? (material as MultiMaterial)
            : undefined;
    }

    private _contextOf({ name }: Held): IAspectContext {
        return { entry: { id: name, owner: null }, references: this._references };
    }

    /** The unsaved particle systems that a node emits, and the unsaved groups that begin by moving it. */
    private _attachedTo(node: Node): CreatedAsset[] {
        const scene = node.getScene();
        const systems = scene.particleSystems as ParticleSystem[];
        if (systems.length !== this._indexed[0] || systems.at(-1) !== this._indexed[1]) {
            this._indexed = [systems.length, systems.at(-1)];
            this._byEmitter = new Map();
            systems.forEach((each) =>
                this._byEmitter.set(each.emitter, [...(this._byEmitter.get(each.emitter) ?? []), each]),
            );
        }
        if (systems.length + scene.animationGroups.length === 0) {
            return [];
        }
        const material = hasOwnMaterial(node) ? node.material : null;
        const parts =
            scene.animationGroups.length > 0 ? [...partsOf(node), material].flatMap((each) => each ?? []) : [];
        const groups = [...groupsMoving(scene, parts)].filter((each) =>
            parts.includes(each.targetedAnimations[0].target),
        );
        return [...(this._byEmitter.get(node) ?? []), ...groups].filter((each) => this.isUnsavedAsset(each));
    }
}

/** An instance has the material of its source. */
function hasOwnMaterial(node: Node): node is Mesh {
    return "isPickable" in node && !("sourceMesh" in node);
}

function kindOfAsset(live: object): IFoundAsset["kind"] | undefined {
    const isSystem = "emitter" in live && "isStarted" in live;
    return "getBindedMeshes" in live
        ? "material"
        : "targetedAnimations" in live
          ? "animationGroup"
          : isSystem
            ? "particleSystem"
            : undefined;
}

/** By a node's list of aspects, or an asset's class. */
const wholes = new WeakMap<object, readonly Aspect<Held>[]>();

function wholeAspectsOf(target: Held): readonly Aspect<Held>[] {
    const ofNode = target instanceof Node ? aspectsOfNode(target) : undefined;
    const key = ofNode ?? target.constructor;
    if (!wholes.has(key)) {
        const list = (ofNode ??
            aspectsOfAsset({ kind: kindOfAsset(target)!, target: target as CreatedAsset })) as readonly Aspect<Held>[];
        wholes.set(
            key,
            list.filter(({ whole }) => whole !== null).map((each) => ({ ...each, hold: undefined, ...each.whole })),
        );
    }
    return wholes.get(key)!;
}
