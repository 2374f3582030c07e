// Which materials a mesh and a multi-material have. Each goes by the id of its entry, or the id that it would have. One
// of another map, cell or spawn goes by a reference.
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { SavedRef } from "../common/records.js";
import { findMaterial } from "../motion/unlisted.js";
import type { Owner } from "../state/owner.js";
import { isSameData } from "../values/storedData.js";
import type { IAspect, IAspectContext } from "./aspect.js";
import { Asset, assets } from "./asset.js";
import { listed } from "./settings.js";

type Choice = Nullable<Material> | undefined;
type Id = Nullable<string | SavedRef>;

/** For a material that is not saved: whether a saved one has its name, as the original of a clone may. */
const namesakes = new WeakMap<Material, boolean>();

/** Which material a mesh has. */
export const materialChoice: IAspect<Mesh, Id, Nullable<Material>> = {
    name: "material",
    whole: null,
    hold: (mesh) => mesh.material,
    read: (mesh, built, context) => idOf(mesh.material, built, context),
    isAsBuilt: (mesh, built) => mesh.material === built,
    fits: isId,
    write: (mesh, id, built, context) => {
        const material = choose(id, built, mesh.material, mesh.getScene(), context);
        return material instanceof SavedRef ? material.section : void (mesh.material = material);
    },
    reset: (mesh, built) => void (mesh.material = assets.get(built!)?.isDisposed() ? mesh.material : built),
};

/** Which materials a multi-material has. */
export const subMaterials: IAspect<MultiMaterial, Id[], readonly Choice[]> = {
    name: "subMaterials",
    whole: null,
    hold: (multi) => [...multi.subMaterials],
    read: (multi, built, context) =>
        Array.from(multi.subMaterials, (each, at) => idOf(each, built[at] ?? null, context)),
    isAsBuilt: ({ subMaterials: present }, built) =>
        present.length === built.length && built.every((each, at) => each === present[at]),
    settings: /* @__PURE__ */ listed(),
    fits: (value) => Array.isArray(value) && value.every(isId),
    write: (multi, ids, built, context) => {
        const chosen = (ids ?? []).map((id, at) =>
            choose(id, built[at], multi.subMaterials[at], multi.getScene(), context),
        );
        const waiting = chosen.find((each) => each instanceof SavedRef);
        return waiting ? waiting.section : setSubMaterials(multi, chosen as Choice[]);
    },
    reset: setSubMaterials,
};

/** Fills the list that a multi-material has. */
export function setSubMaterials({ subMaterials: present }: MultiMaterial, chosen: readonly Choice[]): void {
    if (chosen.length !== present.length || chosen.some((each, at) => each !== present[at])) {
        // Babylon's own `splice` on this array ignores the items to insert.
        present.splice(0, present.length);
        present.push(...Array.from(chosen, (each) => each ?? null));
    }
}

function isId(value: unknown): boolean {
    return value === null || typeof value === "string" || value instanceof SavedRef;
}

/** `built` is the material that was in its place at first. */
function idOf(material: Choice, built: Choice, context: IAspectContext): Id {
    if (!material) {
        return null;
    }
    const entry = assets.get(material)?.entry;
    if (entry) {
        const section = material === built ? undefined : (entry.owner?.key ?? entry.formerRef?.section);
        return section === undefined || section === context.entry.owner?.key
            ? entry.id
            : new SavedRef(section, entry.id);
    }
    // Under its name alone, a later session would take the original for a clone that play has made and changed.
    const isCopy = material !== built && (material.name === built?.name || hasSavedNamesake(material));
    return `material:${material.name}${isCopy ? " (copy)" : ""}`;
}

function hasSavedNamesake(material: Material): boolean {
    if (!namesakes.has(material)) {
        const isNamesake = (other: Material): boolean => other.name === material.name && !!assets.get(other)?.isSaved;
        namesakes.set(material, materialsOf(material.getScene()).some(isNamesake));
    }
    return namesakes.get(material)!;
}

/**
 * The material with an id, or the reference to wait for. If the game has none, that is reported, and the `present` one
 * stays.
 */
function choose(
    id: Id,
    built: Choice,
    present: Choice,
    scene: Scene,
    context: IAspectContext,
): Nullable<Material> | SavedRef {
    if (id === null) {
        return null;
    }
    const { entry, references } = context;
    const { owners } = references!.state;
    const name = id instanceof SavedRef ? id.id : id;
    const savedIn = (owner: Owner | undefined): Material | undefined => {
        const asset = owner?.entries.get(name)?.asset;
        return asset instanceof Asset ? (asset.target as Material) : undefined;
    };
    const referred = id instanceof SavedRef ? savedIn(owners.get(id.section)) : undefined;
    if (id instanceof SavedRef && !referred && references!.isExpected(id) && !savedIn(owners.game)) {
        return id;
    }
    const fits = (material: Choice): boolean =>
        !!material && isSameData(idOf(material, built ?? null, context), id) && !assets.get(material)?.isDisposed();
    // One that is made on first use may be another owner's in this session.
    const material =
        referred ??
        [built, present].find(fits) ??
        [entry.owner ?? undefined, ...owners.all()].map(savedIn).find(Boolean) ??
        findMaterial(scene, fits);
    if (!material) {
        const cause = `"${entry.id}" had the ${name.replace(":", ' "')}", which is not in the game`;
        references!.report({ code: "missingReference", message: `${cause}. Make it before the load.` });
    }
    return material ?? present ?? null;
}

function materialsOf({ materials, multiMaterials }: Scene): Material[] {
    return [...materials, ...multiMaterials];
}
