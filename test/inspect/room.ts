import "@babylonjs/core/Animations/animatable.js";
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateLines } from "@babylonjs/core/Meshes/Builders/linesBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { MorphTarget } from "@babylonjs/core/Morph/morphTarget.js";
import { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
// Babylon loads shaders on demand, and Jest fails when two such imports share a module at the same time.
import "@babylonjs/core/Shaders/color.fragment.js";
import "@babylonjs/core/Shaders/color.vertex.js";
import "@babylonjs/core/Shaders/default.fragment.js";
import "@babylonjs/core/Shaders/default.vertex.js";
import "@babylonjs/core/Shaders/particles.fragment.js";
import "@babylonjs/core/Shaders/particles.vertex.js";
import "@babylonjs/core/Shaders/pbr.fragment.js";
import "@babylonjs/core/Shaders/pbr.vertex.js";
import "@babylonjs/core/Shaders/postprocess.vertex.js";
import "@babylonjs/core/Shaders/rgbdDecode.fragment.js";
import { FindUnsavedAsync } from "babylon-continuity/inspect";
import { createGame, ok } from "../support/game.js";

export const findAsync = async (game, change, watch?) =>
    (await ok(FindUnsavedAsync(game, change, { watch }))).differences;
export const namesOf = (differences) => differences.map(({ id, property }) => `${id} ${property}`);

export function createRoom(options = {}) {
    const session = createGame(options);
    const { scene } = session;
    const box = CreateBox("box", { updatable: true }, scene);
    const paint = (box.material = new PBRMaterial("paint", scene));
    paint.albedoTexture = RawTexture.CreateRGBATexture(new Uint8Array(4), 1, 1, scene);
    const face = CreateBox("face", {}, scene);
    face.material = new StandardMaterial("skin", scene);
    (face.morphTargetManager = new MorphTargetManager(scene)).addTarget(MorphTarget.FromMesh(face, "smile", 0));
    const grass = CreateBox("grass", {}, scene);
    grass.thinInstanceSetBuffer("matrix", Float32Array.from(Matrix.Identity().m));
    const door = new TransformNode("door", scene);
    const swing = new Animation("swing", "rotation.y", 60, Animation.ANIMATIONTYPE_FLOAT);
    swing.setKeys([0, 60].map((frame) => ({ frame, value: frame / 60 })));
    const opening = new AnimationGroup("opening", scene);
    opening.addTargetedAnimation(swing, door);
    const [copy, lamp, smoke] = [
        box.createInstance("copy"),
        new PointLight("lamp", Vector3.Zero(), scene),
        new ParticleSystem("smoke", 1, scene),
    ];
    const [lawn, rope] = [CreateGround("lawn", {}, scene), CreateLines("rope", { points: [Vector3.Up()] }, scene)];
    const rust = new StandardMaterial("rust", scene);
    const armour = (lawn.material = Object.assign(new MultiMaterial("armour", scene), { subMaterials: [paint] }));
    return { ...session, lawn, rope, rust, armour, box, paint, face, grass, door, opening, copy, lamp, smoke };
}
