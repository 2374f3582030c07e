// What the range looks like. Nothing here is rolled back.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import type { Engine } from "@babylonjs/core/Engines/engine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Scene } from "@babylonjs/core/scene.js";
import { BulletSize, CrateSize } from "./duel.js";

export const SideColors = ["#4aa8ff", "#ff9a3c"];

export class Stage {
    public readonly scene: Scene;
    private readonly _glows: StandardMaterial[];
    private readonly _woods: StandardMaterial[];
    private readonly _cannons: { base: Mesh; shield: Mesh }[];

    public constructor(engine: Engine) {
        const scene = (this.scene = new Scene(engine));
        scene.clearColor = Color4.FromHexString("#22305aff");
        const camera = new FreeCamera("camera", new Vector3(7, 10.5, -17), scene);
        camera.setTarget(new Vector3(0, -0.5, -2.5));
        // On a narrow screen the view widens, so that both cannons stay in it.
        scene.onBeforeRenderObservable.add(
            () => (camera.fov = 0.66 * Math.max(1, 1.35 / engine.getAspectRatio(camera))),
        );
        new HemisphericLight("sky", Vector3.Up(), scene).intensity = 0.65;
        new DirectionalLight("sun", new Vector3(-1, -2, 1), scene).intensity = 0.55;

        const lawns = [this._paint("#3f8f6b"), this._paint("#48a078")];
        for (let stripe = 0; stripe < 12; stripe++) {
            const lawn = CreateBox("lawn", { width: 13, height: 1, depth: 2 }, scene);
            this._put(lawn, lawns[stripe % 2], 0, -0.5, stripe * 2 - 11);
        }
        const stone = this._paint("#c9c2b0");
        for (const x of [-6.8, 6.8]) {
            this._put(CreateBox("wall", { width: 0.6, height: 1.6, depth: 24 }, scene), stone, x, -0.2, 0);
        }
        this._glows = SideColors.map((color) => this._paint(color, 0.7));
        this._woods = ["#d9a55b", "#b97f3e"].map((color) => this._paint(color));
        this._cannons = SideColors.map((color, side) => this._createCannon(color, side === 0 ? 1 : -1));
    }

    public showBullet(node: TransformNode, side: number): void {
        const ball = CreateSphere("ball", { diameter: BulletSize, segments: 8 }, this.scene);
        this._put(ball, this._glows[side], 0, 0, 0).parent = node;
    }

    public showCrate(node: TransformNode, row: number): void {
        this._put(CreateBox("wood", { size: CrateSize }, this.scene), this._woods[row % 2], 0, 0, 0).parent = node;
    }

    public draw(cannons: readonly { x: number; isShielded: boolean }[]): void {
        this._cannons.forEach(({ base, shield }, side) => {
            base.position.x = cannons[side].x;
            shield.setEnabled(cannons[side].isShielded);
        });
        this.scene.render();
    }

    private _createCannon(color: string, direction: number): { base: Mesh; shield: Mesh } {
        const { scene } = this;
        const paint = this._paint(color);
        const glass = this._paint(color, 0.6);
        glass.alpha = 0.45;
        const base = CreateCylinder("base", { diameter: 2, height: 0.6 }, scene);
        const dome = CreateSphere("dome", { diameter: 1.5, segments: 12 }, scene);
        const barrel = CreateCylinder("barrel", { diameter: 0.6, height: 1.4 }, scene);
        const shield = CreateBox("shield", { width: 5, height: 1.8, depth: 0.15 }, scene);
        barrel.rotation.x = Math.PI / 2;
        this._put(base, this._paint("#39415a"), 0, 0.3, -8 * direction);
        this._put(dome, paint, 0, 0.5, 0).parent = base;
        this._put(barrel, paint, 0, 0.6, 0.8 * direction).parent = base;
        this._put(shield, glass, 0, 0.6, 3 * direction).parent = base;
        return { base, shield };
    }

    private _put(mesh: Mesh, material: StandardMaterial, x: number, y: number, z: number): Mesh {
        mesh.material = material;
        mesh.position.set(x, y, z);
        return mesh;
    }

    private _paint(color: string, glow = 0): StandardMaterial {
        const material = new StandardMaterial(color, this.scene);
        material.diffuseColor = Color3.FromHexString(color);
        material.emissiveColor = material.diffuseColor.scale(glow);
        material.specularColor = new Color3(0.12, 0.12, 0.12);
        return material;
    }
}
