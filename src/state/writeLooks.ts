// Restores the colours of held nodes in a game with no `SaveAll`, whose materials have no entries.
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { Color3 } from "@babylonjs/core/Maths/math.color.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Node } from "@babylonjs/core/node.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import { findMaterial } from "../motion/unlisted.js";
import { createdThings } from "../values/createdAssets.js";
import { stemOf } from "../values/standIns.js";
import { isSameData } from "../values/storedData.js";
import { colouredOf, lookOf } from "./heldNodes.js";
import { listNames } from "./metadata.js";

/** The index of a node's material in `colouredOf`. */
const MaterialAt = 2;

/** A material that no `create` has made may be the whole game's, so it is left as it is. Names the nodes that look otherwise than they did. */
export function writeLooks(all: readonly { live: Node; state: Fields }[], report: Report): void {
    const saved = all.flatMap(({ live, state: { aspects } }) =>
        isPlainObject(aspects) && Array.isArray(aspects.looks) ? { live, looks: aspects.looks as unknown[] } : [],
    );
    for (const { live, looks } of saved) {
        chooseMaterial(live as Mesh, looks[MaterialAt]);
        colouredOf(live).forEach((thing, at) => {
            const look = looks[at];
            void (thing && isPlainObject(look) && (at < MaterialAt || createdThings.has(thing)) && paint(thing, look));
        });
    }
    const differs = ({ live, looks }: (typeof saved)[0]): boolean =>
        !isSameData(colouredOf(live).map(lookOf).map(withoutName), looks.map(withoutName));
    const names = new Set(saved.filter(differs).map(({ live }) => live.name));
    if (names.size > 0) {
        const cause = `${listNames([...names])} had a material that its create has not made, or other colours in one that is shared`;
        report({ code: "missingReference", message: `${cause}. Call SaveAll, which saves materials.` });
    }
}

/** Gives a mesh the material of the saved name, unless it has that one. Games number the materials that they make. */
function chooseMaterial(mesh: Mesh, look: unknown): void {
    const { material } = mesh;
    const name = isPlainObject(look) ? look.name : undefined;
    const isOwn = material && createdThings.has(material) && stemOf(material.name) === stemOf(name);
    if ("isPickable" in mesh && !("sourceMesh" in mesh) && !isOwn && material?.name !== name) {
        const isIt = (each: Material): boolean => each.name === name;
        mesh.material = look === null ? null : (findMaterial(mesh.getScene(), isIt) ?? material);
    }
}

/** A colour is replaced and not filled, since it may be a constant. */
function paint(thing: object, look: Fields): void {
    const fields = thing as Fields;
    for (const [key, present] of Object.entries(lookOf(thing)!)) {
        const value = look[key];
        if (key !== "name" && typeof value === typeof present && !isSameData(value, present)) {
            fields[key] = Array.isArray(value) ? (fields[key] as Color3).clone().fromArray(value) : value;
            void ((thing as Material).isFrozen && (thing as Material).markDirty(true));
        }
    }
}

function withoutName(look: unknown): unknown {
    return isPlainObject(look) ? { ...look, name: undefined } : look;
}
