import {
    Color3,
    CreateIcoSphere,
    type Mesh,
    PhysicsAggregate,
    PhysicsShapeType,
    type Scene,
    StandardMaterial,
    Vector3,
} from "@babylonjs/core";

/** In metres a second. */
const Speed = 4;

/** The ball that the player rolls. */
export class Hero {
    readonly mesh: Mesh;
    coins = 0;

    constructor(scene: Scene) {
        const material = new StandardMaterial("hero", scene);
        material.diffuseColor = new Color3(0.9, 0.25, 0.2);
        this.mesh = CreateIcoSphere("hero", { radius: 0.5, subdivisions: 2 }, scene);
        this.mesh.material = material;
        this.mesh.position.set(0, 0.5, -6);
        new PhysicsAggregate(this.mesh, PhysicsShapeType.SPHERE, { mass: 5, radius: 0.5, restitution: 0 }, scene);
    }

    get score(): string {
        return `Coins: ${this.coins}`;
    }

    collect(): void {
        this.coins += 1;
    }

    roll(direction: Vector3): void {
        const body = this.mesh.physicsBody!;
        const velocity = direction.scale(Speed);
        body.setAngularVelocity(Vector3.Up().cross(velocity).scale(2));
        body.setLinearVelocity(velocity.addInPlaceFromFloats(0, body.getLinearVelocity().y, 0));
    }
}
