// The few shapes and colours that the whole game is made of. Nothing here concerns saving.
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateDisc } from "@babylonjs/core/Meshes/Builders/discBuilder.js";
import { CreateIcoSphere } from "@babylonjs/core/Meshes/Builders/icoSphereBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import type { Scene } from "@babylonjs/core/scene.js";

export type Triple = readonly [number, number, number];

/** Where a shape goes: under a node, or loose in a scene. */
export type Parent = TransformNode | Scene;

/** The scene's one material of this colour. `glow` runs from 0 to 1; at 1 it is unlit, which is quick to draw. */
export function paint(scene: Scene, color: string, glow = 0): StandardMaterial {
    const name = `${color} ${glow}`;
    let material = scene.getMaterialByName(name) as StandardMaterial | null;
    if (!material) {
        material = new StandardMaterial(name, scene);
        material.diffuseColor = Color3.FromHexString(color).scale(1 - glow / 2);
        material.emissiveColor = Color3.FromHexString(color).scale(glow);
        material.disableLighting = glow === 1;
        material.specularColor = Color3.Black();
    }
    return material;
}

interface IShape {
    at: Triple;
    color: string;
    glow?: number;
}

function place(parent: Parent, { at, color, glow }: IShape, create: (scene: Scene) => Mesh): Mesh {
    const isNode = "getScene" in parent;
    const mesh = create(isNode ? parent.getScene() : parent);
    mesh.parent = isNode ? parent : null;
    mesh.position.set(...at);
    mesh.material = paint(mesh.getScene(), color, glow);
    mesh.isPickable = false;
    return mesh;
}

export function box(parent: Parent, name: string, shape: IShape & { size: Triple }): Mesh {
    const [width, height, depth] = shape.size;
    return place(parent, shape, (scene) => CreateBox(name, { width, height, depth }, scene));
}

/** An upright prism; with `top: 0`, a cone. */
export function prism(
    parent: Parent,
    name: string,
    shape: IShape & { radius: number; top?: number; height: number; sides?: number },
): Mesh {
    const { radius, top = radius, height, sides = 7 } = shape;
    const options = { diameterBottom: radius * 2, diameterTop: top * 2, height, tessellation: sides };
    return place(parent, shape, (scene) => CreateCylinder(name, options, scene).convertToFlatShadedMesh());
}

export function orb(parent: Parent, name: string, shape: IShape & { radius: number; detail?: number }): Mesh {
    const { radius, detail = 1 } = shape;
    return place(parent, shape, (scene) => CreateIcoSphere(name, { radius, subdivisions: detail }, scene));
}

/** A round patch of shade. Real shadows would be too slow without a graphics card. */
export function shade(parent: Parent, at: Triple, radius: number): Mesh {
    const patch = place(parent, { at, color: "#10243c", glow: 1 }, (scene) =>
        CreateDisc("shade", { radius, tessellation: 14 }, scene),
    );
    patch.rotation.x = Math.PI / 2;
    patch.material!.alpha = 0.2;
    return patch;
}

/** Gives a mesh a Havok body. With no mass it never moves. */
export function solid(mesh: Mesh, mass = 0, type = PhysicsShapeType.CONVEX_HULL): Mesh {
    new PhysicsAggregate(mesh, type, { mass, friction: 0.6, restitution: 0 }, mesh.getScene());
    return mesh;
}

/** Sets the colour of the sky and of the haze that hides cells as they come and go. */
export function setSky(scene: Scene, color: string): void {
    scene.fogColor = Color3.FromHexString(color);
    scene.clearColor = scene.fogColor.toColor4();
}
