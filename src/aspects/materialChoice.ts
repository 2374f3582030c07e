// Which materials a mesh and a multi-material have. Each goes by the id of its entry, or the id that it would have.
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { copyStored, hashValue } from "../values/freeValues.js";
import type { IAspectContext, ILinkedAspect } from "./aspect.js";
import { Asset, assets } from "./asset.js";

type Choice = Nullable<Material> | undefined;
type Id = Nullable<string>;

const initials = new WeakMap<Mesh, Nullable<Material>>();
const lists = new WeakMap<MultiMaterial, { readonly initial: readonly Choice[]; last?: Id[] }>();
/** For a material that is not saved: whether a saved one has its name, as the original of a clone may. */
const namesakes = new WeakMap<Material, boolean>();

/** Which material a mesh has. */
export const materialChoice: ILinkedAspect<Mesh> = {
    name: "material",
    noteInitial: (mesh) => void initials.set(mesh, mesh.material),
    hashInitial: (mesh, seed) => hashValue({ value: initials.get(mesh)?.name }, seed),
    capture: (mesh) => idOf(mesh.material, initials.get(mesh)),
    isInitial: (mesh, id) => id === idOf(initials.get(mesh)),
    fits: (value) => typeof value === "string",
    apply: (mesh, saved, context) => {
        const initial = initials.get(mesh);
        const id = saved === undefined ? idOf(initial) : (saved as Id);
        const material = choose(id, initial, mesh.material, mesh.getScene(), context);
        if (material !== mesh.material) {
            mesh.material = material;
        }
    },
};

/** Which materials a multi-material has. */
export const subMaterials: ILinkedAspect<MultiMaterial> = {
    name: "subMaterials",
    noteInitial: (multi) => void lists.set(multi, { initial: [...multi.subMaterials] }),
    hashInitial: (multi, seed) => hashValue({ value: lists.get(multi)!.initial.map((each) => each?.name) }, seed),
    capture: (multi) => {
        const list = lists.get(multi)!;
        const ids = Array.from(multi.subMaterials, (each, at) => idOf(each, list.initial[at] ?? null));
        return (list.last = copyStored(ids, list.last, {}) as Id[]);
    },
    isInitial: (multi, ids) => JSON.stringify(ids) === JSON.stringify(initialIdsOf(multi)),
    fits: (value) => Array.isArray(value) && value.every((each) => each === null || typeof each === "string"),
    apply: (multi, saved, context) => {
        const [{ initial }, present] = [lists.get(multi)!, multi.subMaterials];
        const ids = (saved as Id[] | null | undefined) ?? initialIdsOf(multi);
        const chosen = ids.map((id, at) => choose(id, initial[at], present[at], multi.getScene(), context));
        if (chosen.length !== present.length || chosen.some((each, at) => each !== present[at])) {
            // Babylon's own `splice` on this array ignores the items to insert.
            present.splice(0, present.length);
            present.push(...chosen);
        }
    },
};

function initialIdsOf(multi: MultiMaterial): Id[] {
    return lists.get(multi)!.initial.map((each) => idOf(each));
}

/** `initial` is the material that was in its place at first. */
function idOf(material: Choice, initial: Choice = material): Id {
    if (!material) {
        return null;
    }
    const id = assets.get(material)?.entry.id;
    if (id !== undefined) {
        return id;
    }
    // Under its name alone, a later session would take the original for a clone that play has made and changed.
    const isCopy = material !== initial && (material.name === initial?.name || hasSavedNamesake(material));
    return `material:${material.name}${isCopy ? " (copy)" : ""}`;
}

function hasSavedNamesake(material: Material): boolean {
    if (!namesakes.has(material)) {
        const isNamesake = (other: Material): boolean => other.name === material.name && !!assets.get(other)?.isSaved;
        namesakes.set(material, materialsOf(material.getScene()).some(isNamesake));
    }
    return namesakes.get(material)!;
}

/** The material with an id. If the game has none, that is reported, and the `present` one stays. */
function choose(id: Id, initial: Choice, present: Choice, scene: Scene, context: IAspectContext): Nullable<Material> {
    if (id === null) {
        return null;
    }
    const fits = (material: Choice): boolean =>
        !!material && idOf(material, initial ?? null) === id && !assets.get(material)?.isDisposed();
    // The newest in the scene, since a map that was built again leaves its old materials behind.
    const material = [initial, present].find(fits) ?? findSaved(id, context) ?? materialsOf(scene).reverse().find(fits);
    if (!material) {
        const cause = `"${context.id}" had the ${id.replace(":", ' "')}", which is not in the game`;
        context.references.report({ code: "missingReference", message: `${cause}. Make it before the load.` });
    }
    return material ?? present ?? null;
}

function findSaved(id: string, { references, section = "" }: IAspectContext): Material | undefined {
    const { owners } = references.state;
    for (const owner of [owners.get(section), ...owners.all()]) {
        const asset = owner?.entries.get(id)?.asset;
        if (asset instanceof Asset) {
            return asset.target as Material;
        }
    }
    return undefined;
}

function materialsOf({ materials, multiMaterials }: Scene): Material[] {
    return [...materials, ...multiMaterials];
}
