// Of an aspect with several settings, those that play had not touched follow a patch.
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { MorphTarget } from "@babylonjs/core/Morph/morphTarget.js";
import { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { createGame, ok } from "../support/game.js";
import { createBox } from "../support/scene.js";

function spin(frames) {
    const animation = new Animation("spin", "rotation.y", 60, Animation.ANIMATIONTYPE_FLOAT);
    animation.setKeys([0, frames].map((frame) => ({ frame, value: frame })));
    return animation;
}

function groupOf(scene, n) {
    const group = new AnimationGroup("idle", scene);
    group.addTargetedAnimation(spin(60 * n), createBox(scene, "mill"));
    return group;
}

/** Each builds with `n`, and gives what play does, what that has changed, and what should be `n`. */
const cases: Record<string, (scene, n: number) => [() => unknown, () => unknown, () => number[]]> = {
    "a running group": (scene, n) => {
        const group = groupOf(scene, n).start(n === 1, n);
        group.weight = n / 4;
        const run = () => group.animatables[0];
        return [
            () => group.goToFrame(20),
            () => run().masterFrame,
            () => [group.speedRatio, run().speedRatio, run().weight * 4, run().toFrame / 60, 2 - +run().loopAnimation],
        ];
    },
    "a group that play has started and sped up": (scene, n) => {
        const group = groupOf(scene, n);
        return [
            () => group.start(true, 5),
            () => [group.isPlaying, group.speedRatio, group.loopAnimation],
            () => [group.animatables[0].toFrame / 60],
        ];
    },
    "an animation outside groups": (scene, n) => {
        scene.beginDirectAnimation(createBox(scene, "mill"), [spin(60 * n)], 0, 60 * n, true, n);
        const run = () => scene.animatables[0];
        return [
            () => run().goToFrame(20),
            () => [scene.animatables.length, run().masterFrame],
            () => [run().speedRatio, run().toFrame / 60, run().getAnimations()[0].animation.getHighestFrame() / 60],
        ];
    },
    "a mesh's collisions": (scene, n) => {
        const mesh = Object.assign(createBox(scene, "wall"), { collisionGroup: n });
        return [() => (mesh.isPickable = false), () => mesh.isPickable, () => [mesh.collisionGroup]];
    },
    "a body's masks": (scene, n) => {
        const shape = createBox(scene, "crate", { mass: 1 }).physicsBody!.shape!;
        shape.filterMembershipMask = n;
        return [() => (shape.filterCollideMask = 8), () => shape.filterCollideMask, () => [shape.filterMembershipMask]];
    },
    "morph weights": (scene, n) => {
        const manager = (createBox(scene, "face").morphTargetManager = new MorphTargetManager(scene));
        const [smile, age] = ["smile", "age"].map((name) => new MorphTarget(name, n / 4, scene));
        [smile, age].forEach((each) => manager.addTarget(each));
        return [() => (smile.influence = 1), () => smile.influence, () => [age.influence * 4]];
    },
    bones: (scene, n) => {
        const skeleton = (createBox(scene, "body").skeleton = new Skeleton("rig", "rig", scene));
        const [arm, leg] = ["arm", "leg"].map((name) => new Bone(name, skeleton, null, Matrix.Translation(n, 0, 0)));
        return [() => (arm.position = new Vector3(9, 0, 0)), () => arm.position.x, () => [leg.position.x]];
    },
    "instanced buffers": (scene, n) => {
        const mesh = createBox(scene, "tree");
        ["wear", "age"].forEach((kind) => (mesh.registerInstancedBuffer(kind, 1), (mesh.instancedBuffers[kind] = n)));
        const { instancedBuffers: buffers } = mesh;
        return [() => (buffers.wear = 9), () => buffers.wear, () => [buffers.age]];
    },
    "sub-materials": (scene, n) => {
        const paints = [0, 1, 2].map((name) => new StandardMaterial(`${name}`, scene));
        const { subMaterials } = (createBox(scene, "wall").material = new MultiMaterial("multi", scene));
        subMaterials.push(paints[n], paints[n]);
        return [() => (subMaterials[0] = paints[0]), () => subMaterials[0]!.name, () => [+subMaterials[1]!.name]];
    },
    sprites: (scene, n) => {
        const manager = new SpriteManager("trees", "", 2, 8, scene);
        const [oak, elm] = ["oak", "elm"].map((name) => Object.assign(new Sprite(name, manager), { width: n }));
        elm.position.x = n;
        return [() => (oak.position.x = 9), () => oak.position.x, () => [oak.width, elm.position.x]];
    },
};

test.each(Object.keys(cases).flatMap((name) => [1, 2].map((version) => [name, version] as const)))(
    "%s in version %i: what play had not touched is as saved at the same version, and else as built",
    async (name, version) => {
        const start = (n, options = {}) => {
            const session = createGame({ physics: name.includes("body"), ...options });
            const [touch, played, others] = cases[name](session.scene, n);
            SaveAll(session.scene);
            return { ...session, touch, played, others };
        };
        const first = start(1);
        first.touch();
        await ok(first.saves.saveAsync("a"));
        const { saves, played, others } = start(2, { store: first.store, version });
        await ok(saves.loadAsync("a"));
        expect([played(), others()]).toEqual([first.played(), first.others().fill(version)]);
    },
);
