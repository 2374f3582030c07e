// The pawn that a player starts with: a node that a Havok character controller moves.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { CharacterSupportedState, PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { LinkMover, SaveBehavior } from "babylon-continuity";
import { box, orb, prism, shade } from "./shapes.js";
import { beside } from "./streaming.js";

/** Each player's colour, by number. */
export const HeroColors = ["#ff6b4a", "#3f8cff", "#b566f2", "#22b88a"];

const Speed = 8;
const JumpSpeed = 8;
const Gravity = new Vector3(0, -22, 0);

export interface IHero {
    /** The pawn. Disposing it disposes the controller. */
    node: TransformNode;
    /** Worn in New Game+. */
    crown: TransformNode;
    /** Moves it for one frame. `direction` is level, and at most 1 long. */
    walk(seconds: number, direction: Vector3, jump: boolean): void;
}

/** A hero's looks alone, which is all that a player on another machine needs. `index` picks its colour. */
export function createFigure(scene: Scene, name: string, index: number) {
    const node = new TransformNode(name, scene);
    const color = HeroColors[index % HeroColors.length];
    prism(node, "coat", { at: [0, -0.35, 0], radius: 0.5, top: 0.28, height: 1.1, sides: 10, color });
    orb(node, "head", { at: [0, 0.5, 0], radius: 0.38, detail: 3, color: "#ffd9b3", glow: 0.2 });
    box(node, "goggles", { at: [0, 0.55, 0.28], size: [0.52, 0.14, 0.2], color: "#26304a" });
    box(node, "pack", { at: [0, -0.15, -0.4], size: [0.5, 0.55, 0.3], color: "#7b5233" });
    prism(node, "hat", { at: [0, 1.02, 0], radius: 0.42, top: 0, height: 0.6, sides: 10, color });
    const crown = prism(node, "crown", { at: [0, 0.9, 0], radius: 0.36, top: 0.5, height: 0.3, color: "#ffc629" });
    crown.setEnabled(false);
    return { node, crown, shadow: shade(node, [0, -0.88, 0], 0.6) };
}

/** A hero in the camp. `id` is its player's, and `index` picks its colour and its place. */
export function createHero(scene: Scene, id: string, index: number): IHero {
    const { node, crown, shadow } = createFigure(scene, `hero ${id}`, index);
    node.position = beside([0, 0.95, 0], index);
    node.rotation.y = Math.PI;

    const controller = new PhysicsCharacterController(
        node.position,
        { capsuleHeight: 1.8, capsuleRadius: 0.45 },
        scene,
    );
    controller.characterMass = 60;
    // The library cannot see a controller on the node. Once told, it stops it for holds and moves it for loads.
    LinkMover(node, controller);
    // As a saved node, the hero is possessed again by a load that finds its player in a ball.
    node.addBehavior(new SaveBehavior());
    node.onDisposeObservable.add(() => scene.getPhysicsEngine() && controller.dispose());

    const walk = (seconds: number, direction: Vector3, jump: boolean) => {
        const support = controller.checkSupport(seconds, Vector3.DownReadOnly);
        const rise = controller.getVelocity().y;
        const isStanding = support.supportedState === CharacterSupportedState.SUPPORTED && rise < JumpSpeed / 2;
        const velocity = direction.scale(Speed);
        velocity.y = isStanding ? (jump ? JumpSpeed : 0) : rise + Gravity.y * seconds;
        controller.setVelocity(velocity);
        controller.integrate(seconds, support, Gravity);
        node.position.copyFrom(controller.getPosition());
        shadow.isVisible = isStanding;
        if (direction.lengthSquared() > 0) {
            node.rotation.y = Math.atan2(direction.x, direction.z);
        }
    };
    return { node, crown, walk };
}
