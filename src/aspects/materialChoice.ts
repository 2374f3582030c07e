import type { Material } from "@babylonjs/core/Materials/material.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { hashValue } from "../values/freeValues.js";
import type { IAspectContext, ILinkedAspect } from "./aspect.js";
import { Asset, assets } from "./asset.js";

const initials = new WeakMap<Mesh, Nullable<Material>>();

/** Which material a mesh has: the id of the material's entry, or the id that it would have. */
export const materialChoice: ILinkedAspect<Mesh> = {
    name: "material",
    noteInitial: (mesh) => void initials.set(mesh, mesh.material),
    hashInitial: (mesh, seed) => hashValue({ value: initials.get(mesh)?.name }, seed),
    capture: (mesh) => idOf(mesh.material),
    isInitial: (mesh, id) => id === idOf(initials.get(mesh)!),
    fits: (value) => typeof value === "string",
    apply: (mesh, saved, context) => {
        const id = saved === undefined ? idOf(initials.get(mesh)!) : (saved as Nullable<string>);
        const material = id === null ? null : find(id, mesh, context);
        if (material === undefined) {
            const cause = `"${context.id}" had the ${id!.replace(":", ' "')}", which is not in the game`;
            context.references.report({ code: "missingReference", message: `${cause}. Make it before the load.` });
        } else if (material !== mesh.material) {
            mesh.material = material;
        }
    },
};

function idOf(material: Nullable<Material>): Nullable<string> {
    return material && (assets.get(material)?.entry.id ?? `material:${material.name}`);
}

function find(id: string, mesh: Mesh, { references, section = "" }: IAspectContext): Material | undefined {
    const fits = (material: Nullable<Material> | undefined): boolean =>
        !!material && idOf(material) === id && !assets.get(material)?.isDisposed();
    const known = [initials.get(mesh), mesh.material].find(fits);
    if (known) {
        return known;
    }
    const { owners } = references.state;
    for (const owner of [owners.get(section), ...owners.all()]) {
        const asset = owner?.entries.get(id)?.asset;
        if (asset instanceof Asset) {
            return asset.target as Material;
        }
    }
    // The newest, since a map that was built again leaves its old materials behind.
    const { materials, multiMaterials } = mesh.getScene();
    return [...materials, ...multiMaterials].reverse().find(fits);
}
