import { Color3, CreateCapsule, type Mesh, type Scene, StandardMaterial, Vector3 } from "@babylonjs/core";

/** In metres a frame. */
const Step = 0.04;

/** An enemy that creeps up on the ball while it rolls. */
export class Ghost {
    readonly mesh: Mesh;
    /** How near it comes, in metres. */
    reach = 1.5 + Math.random() * 1.5;

    constructor(scene: Scene) {
        const material = new StandardMaterial("ghost", scene);
        material.emissiveColor = new Color3(0.45, 0.45, 0.7);
        this.mesh = CreateCapsule("ghost", { height: 1.4, radius: 0.35 }, scene);
        this.mesh.material = material;
        this.mesh.position.set(Math.random() * 12 - 6, 0.9, 5);
    }

    follow({ x, z }: Vector3): void {
        const way = new Vector3(x - this.mesh.position.x, 0, z - this.mesh.position.z);
        if (way.length() > this.reach) {
            this.mesh.position.addInPlace(way.normalize().scale(Step));
        }
    }

    dispose(): void {
        this.mesh.dispose(false, true);
    }
}
