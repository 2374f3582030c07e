// The nodes that an instance with a `create` holds in its fields. They have no ids: a save finds them by their field.
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import type { Color3 } from "@babylonjs/core/Maths/math.color.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import type { Pawn } from "../common/types.js";
import { readBodyState } from "../motion/bodyState.js";
import { readTransform } from "../motion/place.js";
import { isEnabled } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import { vertexCountOf } from "../values/kinds.js";
import { heldVectorPaths, vectorAt, VectorPrefix } from "../values/nodeVectors.js";
import { ChildrenKey } from "../values/tree.js";
import { entries } from "./entry.js";
import type { References } from "./references.js";

/** What is stored of a held node as a value is: its metadata, its children, the vectors that values hold too, and under `SaveAll` its assets. */
export function fieldsOfHeld(node: Node, references: References): Fields {
    if (node.isDisposed()) {
        return {};
    }
    const fields: Fields = { metadata: node.metadata ?? null };
    references.heldAspects?.addFields(node, fields);
    heldVectorPaths.get(node)?.forEach((path) => (fields[VectorPrefix + path] = vectorAt(node, path)));
    const children = node.getChildren((child) => !entries.has(child) && !references.pawns.has(child));
    void (children.length > 0 && (fields[ChildrenKey] = children));
    return fields;
}

/** The rest of its state. `isChild` says that it is stored among its parent's children. */
export function readHeld(node: Node, isChild: boolean, references: References): Fields {
    const { name, id } = node;
    if (node.isDisposed()) {
        return { name, isDisposed: true };
    }
    const pawn = node as Pawn;
    const { heldAspects, state } = references;
    // Spreading the optional fields into one literal takes a sixth of a capture's time.
    const fields: Fields = {
        name,
        transform: readTransform(pawn),
        isEnabled: isEnabled(pawn),
        vertices: vertexCountOf(node),
    };
    const add = (key: string, value: unknown): unknown => value && (fields[key] = value);
    void (id === name || (fields.id = id));
    add("parent", !isChild && references.anchorsOfParent(node));
    add("written", state.heldWriter?.writtenPathsOf(node));
    add("velocity", readVelocity(pawn));
    add("body", readBodyState(pawn));
    fields.aspects = heldAspects?.read(node) ?? {
        ...Object.fromEntries(flagsOf(node).map((flag) => [flag, (node as unknown as Fields)[flag]])),
        looks: colouredOf(node).map(lookOf),
    };
    // A held node has no id, so it records its saved children as well as its parent.
    const carried = carriedBy(node, references).map((child) => [references.refOf(child), readTransform(child)]);
    add("carried", carried.length > 0 && carried);
    return fields;
}

/** The saved nodes and pawns that play has put under a held node. */
export function carriedBy(node: Node, references: References): Pawn[] {
    const isCarried = (child: Node): boolean =>
        references.pawns.has(child) || (entries.has(child) && entries.get(child)!.initialParent !== node);
    return node.getChildren((child) => isCarried(child) && references.refOf(child) !== undefined) as Pawn[];
}

/** The names of the colours and strengths that `lookOf` reads. */
const LookKeys = /* @__PURE__ */ (
    "alpha intensity color diffuse specular groundColor diffuseColor emissiveColor specularColor ambientColor " +
    "albedoColor reflectivityColor baseColor"
).split(" ");

/** What has a node's colours: the node, its instance's attributes, its material and that one's sub-materials. */
export function colouredOf(node: Node): (Nullable<object> | undefined)[] {
    const { instancedBuffers, material } = node as Mesh;
    return [node, instancedBuffers, material, ...((material as Nullable<MultiMaterial>)?.subMaterials ?? [])];
}

/** The name and the colours of one of those. A game with no `SaveAll` saves these in place of aspects. */
export function lookOf(thing: Nullable<object> | undefined): Nullable<Fields> {
    const fields = thing as Record<string, number | Color3> | undefined;
    const look: Fields = fields?.getBindedMeshes ? { name: fields.name } : {};
    for (const key of LookKeys) {
        const value = (fields?.[key] as Color3 | undefined)?.asArray?.() ?? fields?.[key];
        void ((typeof value === "number" || Array.isArray(value)) && (look[key] = value));
    }
    return thing ? look : null;
}

/** What is saved of a mesh in place of its aspects in a game with no `SaveAll`, which does not bundle those. */
export function flagsOf(live: object): string[] {
    const ofMesh = ["isVisible", "checkCollisions", "isPickable", ...("sourceMesh" in live ? [] : ["visibility"])];
    return "isPickable" in live ? ofMesh : [];
}
