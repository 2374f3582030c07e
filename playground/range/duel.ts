// The game itself. It knows nothing of the network: it asks for each tick's inputs, and may be asked to run ticks again.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import "@babylonjs/core/Physics/joinedPhysicsEngineComponent.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { type PhysicsShape, PhysicsShapeBox, PhysicsShapeSphere } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { HavokHistory, LivenessBehavior, RollbackLoop } from "babylon-continuity";

export const TickMs = 1000 / 30;
/** A little over the longest latency, since each tick holds a copy of Havok's memory. */
export const HistoryTicks = 34;
export const CrateSize = 0.8;
export const BulletSize = 0.55;

const ReloadTicks = 7;
const BulletTicks = 50;
const PileTicks = 360;
const PileRows = 5;

/** 0 is you, 1 the rival. */
export type Side = 0 | 1;

export interface IInput {
    move: number;
    fire: boolean;
    shield: boolean;
}

/** Gives the game's nodes something to look at. The rival's copy of the game has none. */
export interface IView {
    showBullet(node: TransformNode, side: Side): void;
    showCrate(node: TransformNode, row: number): void;
}

export class Duel {
    public readonly loop: RollbackLoop;
    /** The hash of the physics after each recent tick. A replay overwrites it. */
    public readonly hashes = new Map<number, number>();
    public cannons = [0, 1].map(() => ({ x: 0, isShielded: false, hits: 0, loadedAt: 0 }));
    private readonly _physics: HavokHistory;
    private readonly _bulletShape: PhysicsShape;
    private readonly _crateShape: PhysicsShape;

    /** `havok` is an instance that no other scene uses. */
    public constructor(
        private readonly _scene: Scene,
        havok: unknown,
        private readonly _inputOf: (side: Side, tick: number) => IInput,
        private readonly _view?: IView,
    ) {
        _scene.enablePhysics(new Vector3(0, -9.81, 0), new HavokPlugin(true, havok));
        const box = (x: number, y: number, z: number, size: Vector3) =>
            new PhysicsShapeBox(new Vector3(x, y, z), Quaternion.Identity(), size, _scene);
        const walls = [-6.8, 6.8].map((x) => box(x, -0.2, 0, new Vector3(0.6, 1.6, 24)));
        for (const shape of [box(0, -0.5, 0, new Vector3(13, 1, 24)), ...walls]) {
            new PhysicsBody(new TransformNode("field", _scene), PhysicsMotionType.STATIC, false, _scene).shape = shape;
        }
        this._bulletShape = new PhysicsShapeSphere(Vector3.Zero(), BulletSize / 2, _scene);
        this._crateShape = box(0, 0, 0, Vector3.One().scale(CrateSize));

        this._physics = new HavokHistory(_scene, { historyTicks: HistoryTicks });
        this.loop = new RollbackLoop({ step: (tick) => this._step(tick), physics: this._physics });
        // Bodies and their nodes need no tracking. The cannons never die, so they are tracked but not registered.
        this.loop.track(this, {
            save: () => structuredClone(this.cannons),
            load: (saved) => (this.cannons = structuredClone(saved)),
        });
    }

    private _step(tick: number): void {
        if (tick % PileTicks === 0) {
            this._stackPile(tick);
        }
        for (const side of [0, 1] as const) {
            const input = this._inputOf(side, tick);
            const cannon = this.cannons[side];
            cannon.x = Math.max(-4, Math.min(4, cannon.x + input.move * 0.12));
            cannon.isShielded = input.shield;
            if (input.fire && !input.shield && tick >= cannon.loadedAt) {
                cannon.loadedAt = tick + ReloadTicks;
                this._fire(side, tick);
            }
        }
        this._physics.step(TickMs / 1000);
        for (const node of this.loop.liveness.living() as TransformNode[]) {
            if (node.name === "bullet") {
                this._score(node, tick);
            }
        }
        this.hashes.set(tick, this._physics.hash());
        this.hashes.delete(tick - HistoryTicks);
    }

    private _createBody(name: string, shape: PhysicsShape, mass: number): TransformNode {
        const node = new TransformNode(name, this._scene);
        const body = new PhysicsBody(node, PhysicsMotionType.DYNAMIC, false, this._scene);
        body.shape = shape;
        body.setMassProperties({ mass });
        node.addBehavior(new LivenessBehavior(this.loop.liveness));
        return node;
    }

    /** A pyramid in the middle of the field, which lasts until the next one. */
    private _stackPile(tick: number): void {
        const { liveness } = this.loop;
        for (let row = 0; row < PileRows; row++) {
            for (let column = row; column < PileRows; column++) {
                const x = (column - (row + PileRows - 1) / 2) * CrateSize * 1.08;
                const crate = liveness.predictSpawn(`crate ${row} ${column} at ${tick}`, tick, {
                    create: () => {
                        const node = this._createBody("crate", this._crateShape, 1);
                        this._view?.showCrate(node, row);
                        return node;
                    },
                    init: (node) => node.position.set(x, (row + 0.5) * CrateSize * 1.02, 0),
                });
                liveness.despawn(crate, tick + PileTicks - 1);
            }
        }
    }

    private _fire(side: Side, tick: number): void {
        const direction = side === 0 ? 1 : -1;
        // A replay that fires this shot again gets the same node. One that does not leaves it hidden, then disposed.
        const bullet = this.loop.liveness.predictSpawn(`side ${side} fires at ${tick}`, tick, {
            create: () => {
                const node = this._createBody("bullet", this._bulletShape, 2);
                node.metadata = { side };
                node.physicsBody!.setGravityFactor(0);
                this._view?.showBullet(node, side);
                return node;
            },
            init: (node) => {
                node.position.set(this.cannons[side].x, 0.9, -7 * direction);
                node.physicsBody!.setLinearVelocity(new Vector3(0, 0, 15 * direction));
            },
        });
        this.loop.liveness.despawn(bullet, tick + BulletTicks);
    }

    private _score(bullet: TransformNode, tick: number): void {
        const side: Side = bullet.metadata.side;
        const target = this.cannons[1 - side];
        const { x, y, z } = bullet.position;
        const reach = side === 0 ? z : -z;
        const miss = y < 2 ? Math.abs(x - target.x) : Infinity;

        const isBlocked = Math.abs(reach - 5) < 0.3 && target.isShielded && miss < 2.5;
        const isHit = Math.abs(reach - 8) < 0.3 && miss < 1.25;
        this.cannons[side].hits += Number(isHit);
        if (isBlocked || isHit || reach > 12) {
            // Inside a step this is only a prediction: a rollback to before it brings the bullet back.
            this.loop.liveness.despawn(bullet, tick);
        }
    }
}
