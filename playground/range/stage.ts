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
import { BulletSize, CrateSize, FieldSize, type IView, TankSize } from "./game.js";

export const PlaceColors = ["#4aa8ff", "#ff9a3c", "#c98bff", "#ffe14d"];

const FlashMs = 300;

export class Stage implements IView {
    public readonly scene: Scene;
    private readonly _paints: StandardMaterial[];
    private readonly _glows: StandardMaterial[];
    private readonly _woods: StandardMaterial[];
    private readonly _iron: StandardMaterial;
    private readonly _flash: StandardMaterial;

    /** `onBullet` is called once for each. */
    public constructor(
        engine: Engine,
        private readonly _onBullet: (node: TransformNode, place: number) => void,
    ) {
        const scene = (this.scene = new Scene(engine));
        scene.clearColor = Color4.FromHexString("#22305aff");
        const camera = new FreeCamera("camera", new Vector3(0, 21, -21), scene);
        camera.setTarget(new Vector3(0, -1.5, -0.5));
        // On a narrow screen the view widens, so that the whole field stays in it.
        scene.onBeforeRenderObservable.add(
            () => (camera.fov = 0.66 * Math.max(1, 1.35 / engine.getAspectRatio(camera))),
        );
        new HemisphericLight("sky", Vector3.Up(), scene).intensity = 0.65;
        new DirectionalLight("sun", new Vector3(-1, -2, 1), scene).intensity = 0.55;

        const lawns = [this._paint("#3f8f6b"), this._paint("#48a078")];
        for (let stripe = 0; stripe < FieldSize / 2; stripe++) {
            const lawn = CreateBox("lawn", { width: FieldSize, height: 1, depth: 2 }, scene);
            this._put(lawn, lawns[stripe % 2], 0, -0.5, stripe * 2 + 1 - FieldSize / 2);
        }
        const stone = this._paint("#c9c2b0");
        for (const at of [-1, 1].map((side) => side * (FieldSize / 2 + 0.5))) {
            this._put(CreateBox("wall", { width: 1, height: 2, depth: FieldSize + 2 }, scene), stone, at, 0, 0);
            this._put(CreateBox("wall", { width: FieldSize, height: 2, depth: 1 }, scene), stone, 0, 0, at);
        }
        this._paints = PlaceColors.map((color) => this._paint(color));
        this._glows = PlaceColors.map((color) => this._paint(color, 0.7));
        this._woods = ["#d9a55b", "#b97f3e"].map((color) => this._paint(color));
        this._iron = this._paint("#39415a");
        this._flash = this._paint("#ffffff", 1);
    }

    public showTank(node: TransformNode, place: number): void {
        const { scene } = this;
        const barrel = CreateCylinder("barrel", { diameter: 0.45, height: 1.2 }, scene);
        barrel.rotation.x = Math.PI / 2;
        this._put(barrel, this._paints[place], 0, 0.1, 0.7).parent = node;
        this._put(CreateSphere("dome", { diameter: 1.25, segments: 12 }, scene), this._paints[place], 0, 0, 0).parent =
            node;
        this._put(CreateCylinder("base", { diameter: TankSize, height: 0.6 }, scene), this._iron, 0, -0.5, 0).parent =
            node;
    }

    /** Each replay of a shot calls it again. */
    public showBullet(node: TransformNode, place: number): void {
        if (node.getChildren().length === 0) {
            const ball = CreateSphere("ball", { diameter: BulletSize, segments: 8 }, this.scene);
            this._put(ball, this._glows[place], 0, 0, 0).parent = node;
            this._onBullet(node, place);
        }
    }

    public showCrate(node: TransformNode, row: number): void {
        this._put(CreateBox("wood", { size: CrateSize }, this.scene), this._woods[row % 2], 0, 0, 0).parent = node;
    }

    public showHit({ x, y, z }: Vector3): void {
        const flash = this._put(
            CreateSphere("flash", { diameter: 1.4, segments: 6 }, this.scene),
            this._flash,
            x,
            y,
            z,
        );
        flash.visibility = 0.6;
        setTimeout(() => flash.dispose(), FlashMs);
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
