// A lift with a trigger around its shaft. It needs no code for saves: its height is its node's place, and the trigger's
// events stay true across loads.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import {
    PhysicsEventType,
    PhysicsMotionType,
    PhysicsShapeType,
} from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { PhysicsShapeBox } from "@babylonjs/core/Physics/v2/physicsShape.js";
import type { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import { SaveBehavior } from "babylon-continuity";
import { box, orb, paint, prism, solid } from "./shapes.js";
import { things } from "./things.js";

const [Bottom, Top] = [-0.13, 4];
/** In metres a second. */
const Speed = 0.8;

/** A lift that rises, and lights its lamp, while anything is in its shaft. */
export function addLift(parent: TransformNode, [x, z]: readonly number[]): void {
    const scene = parent.getScene();
    const lift = box(parent, "lift", { at: [x, Bottom, z], size: [3.4, 0.3, 3.4], color: "#5b6ee1", glow: 0.2 });
    const body = solid(lift, 0, PhysicsShapeType.BOX).physicsBody!;
    body.setMotionType(PhysicsMotionType.ANIMATED);
    // The body follows the node.
    body.disablePreStep = false;
    lift.addBehavior(new SaveBehavior());
    prism(parent, "mast", { at: [x + 1.9, 2.7, z + 1.9], radius: 0.14, height: 5.4, color: "#8d93a1" });
    const lamp = orb(parent, "lamp", { at: [x + 1.9, 5.6, z + 1.9], radius: 0.45, detail: 2, color: "#59607a" });

    const shaft = new TransformNode("shaft", scene);
    shaft.parent = parent;
    shaft.position.set(x, 4.5, z);
    const shape = new PhysicsShapeBox(Vector3.Zero(), Quaternion.Identity(), new Vector3(1.6, 8, 1.6), scene);
    shape.isTrigger = true;
    const trigger = new PhysicsBody(shaft, PhysicsMotionType.STATIC, false, scene);
    trigger.shape = shape;

    let riders = 0;
    const { onTriggerCollisionObservable } = scene.getPhysicsEngine()!.getPhysicsPlugin() as HavokPlugin;
    const observer = onTriggerCollisionObservable.add(({ type, collider, collidedAgainst }) => {
        const bodies = [collider, collidedAgainst];
        if (bodies.includes(trigger) && !bodies.includes(body)) {
            riders += type === PhysicsEventType.TRIGGER_ENTERED ? 1 : -1;
        }
    });
    shaft.onDisposeObservable.add(() => {
        observer.remove();
        shape.dispose();
    });

    things.set(lift, {
        update: (seconds) => {
            const height = lift.position.y + (riders > 0 ? Speed : -Speed) * seconds;
            lift.position.y = Math.min(Top, Math.max(Bottom, height));
            lamp.material = riders > 0 ? paint(scene, "#ffe066", 1) : paint(scene, "#59607a");
        },
    });
}
