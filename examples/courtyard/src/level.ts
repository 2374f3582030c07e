import {
    type AssetContainer,
    Color3,
    DirectionalLight,
    HemisphericLight,
    LoadAssetContainerAsync,
    type PBRMaterial,
    PhysicsAggregate,
    PhysicsMotionType,
    PhysicsShapeType,
    type Scene,
    Vector3,
} from "@babylonjs/core";
import "@babylonjs/loaders/glTF/2.0";

/** The courtyard of level.glb: coins, crates, a windmill, and a gate with a lamp. */
export class Level {
    static async load(scene: Scene): Promise<Level> {
        return new Level(scene, await LoadAssetContainerAsync("level.glb", scene));
    }

    private constructor(
        private readonly scene: Scene,
        private readonly assets: AssetContainer,
    ) {
        assets.addAllToScene();
        new HemisphericLight("sky", Vector3.Up(), scene).intensity = 0.6;
        new DirectionalLight("sun", new Vector3(-1, -2, 1.5), scene).intensity = 0.8;
        for (const mesh of assets.meshes.filter(({ name }) => /^(Ground|Wall|Tower|Gate|Crate)/.test(name))) {
            new PhysicsAggregate(mesh, PhysicsShapeType.BOX, { mass: mesh.name.startsWith("Crate") ? 1 : 0 }, scene);
        }
        // The gate's collider follows its animation.
        const gate = scene.getMeshByName("Gate")!.physicsBody!;
        gate.setMotionType(PhysicsMotionType.ANIMATED);
        gate.disablePreStep = false;
    }

    /** Returns whether there was a coin. The third one opens the gate. */
    takeCoinAt(position: Vector3): boolean {
        const coins = this.scene.meshes.filter(({ name }) => name.startsWith("Coin"));
        const left = coins.filter((coin) => coin.isEnabled());
        const coin = left.find((each) => Vector3.Distance(each.getAbsolutePosition(), position) < 1);
        if (!coin) {
            return false;
        }
        coin.dispose();
        // Two of the five lie behind the gate.
        if (left.length === 3) {
            this.openGate();
        }
        return true;
    }

    private openGate(): void {
        this.assets.animationGroups.find(({ name }) => name === "OpenGate")!.play();
        const lamp = this.scene.getMaterialByName("Lamp") as PBRMaterial;
        lamp.emissiveColor = new Color3(0.1, 0.9, 0.2);
    }
}
