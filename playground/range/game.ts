// The game itself. It knows nothing of the network: a match gives it each tick's inputs, and may have it run ticks again.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import "@babylonjs/core/Physics/joinedPhysicsEngineComponent.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { type PhysicsShape, PhysicsShapeBox, PhysicsShapeSphere } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { HavokHistory } from "babylon-continuity";
import { type IMatchOptions, type Match, PortableMath } from "babylon-continuity/match";
import { MaxPlayers, TicksPerSecond } from "./rules.js";

export const FieldSize = 20;
export const CrateSize = 0.8;
export const BulletSize = 0.55;
export const TankSize = 1.6;

const ReloadTicks = 18;
const BulletTicks = 70;
const PileTicks = 15 * TicksPerSecond;
const PileRows = 5;

export interface IInput {
    /** Each from -1 to 1. */
    steer: number;
    drive: number;
    fire: boolean;
}

export interface IPlayer {
    /** From 0 to 3: its colour and its corner. */
    place: number;
    tank: TransformNode;
    /** In radians, clockwise from north. */
    heading: number;
    hits: number;
    loadedAt: number;
}

/** Gives the game's nodes something to look at. A bot's copy of the game has none. */
export interface IView {
    showTank(node: TransformNode, place: number): void;
    showBullet(node: TransformNode, place: number): void;
    showCrate(node: TransformNode, row: number): void;
    showHit(position: Vector3): void;
}

/** Another player's page may send any plain data. */
const axis = (value: unknown) => (typeof value === "number" ? Math.max(-1, Math.min(1, value)) : 0);
const directionOf = (heading: number) => new Vector3(PortableMath.sin(heading), 0, PortableMath.cos(heading));

export class RangeGame {
    /** The match rolls this back, and sends it to whoever joins late. Bodies need nothing of the kind. */
    public readonly state = { players: new Map<string, IPlayer>() };
    /** For `new Match` or `Match.Replay`, whose result goes into `match`. */
    public readonly options: Omit<IMatchOptions<IInput>, "readInput">;
    public match!: Match<IInput>;
    private readonly _physics: HavokHistory;

    /** `havok` is an instance that no other scene uses. */
    public constructor(
        private readonly _scene: Scene,
        havok: unknown,
        private readonly _view?: IView,
    ) {
        _scene.enablePhysics(new Vector3(0, -9.81, 0), new HavokPlugin(true, havok));
        const box = (at: number[], size: number[]) =>
            new PhysicsShapeBox(Vector3.FromArray(at), Quaternion.Identity(), Vector3.FromArray(size), _scene);
        const edge = FieldSize / 2 + 0.5;
        // Far higher than they are drawn, since a tank can climb on crates.
        const walls = [-edge, edge].flatMap((at) => [
            box([at, 0, 0], [1, 100, 2 * edge]),
            box([0, 0, at], [2 * edge, 100, 1]),
        ]);
        for (const shape of [box([0, -0.5, 0], [2 * edge, 1, 2 * edge]), ...walls]) {
            new PhysicsBody(new TransformNode("field", _scene), PhysicsMotionType.STATIC, false, _scene).shape = shape;
        }
        const [tankShape, bulletShape] = [TankSize, BulletSize].map(
            (size) => new PhysicsShapeSphere(Vector3.Zero(), size / 2, _scene),
        );
        const crateShape = box([0, 0, 0], [CrateSize, CrateSize, CrateSize]);
        // Half a second, since each tick holds a copy of Havok's memory. The match covers a longer way with input delay.
        this._physics = new HavokHistory(_scene, { historyTicks: 30 });

        const spawners = {
            tank: {
                create: (place: number) => {
                    const node = this._createBody("tank", tankShape, 8);
                    // It neither rolls nor tips. Its step turns it.
                    node.physicsBody!.setMassProperties({ mass: 8, inertia: Vector3.Zero() });
                    node.physicsBody!.disablePreStep = false;
                    _view?.showTank(node, place);
                    return node;
                },
                init: (node: TransformNode, place: number) => {
                    node.position.copyFrom(directionOf(this._startHeadingOf(place)).scale(-9)).y = TankSize / 2;
                },
            },
            bullet: {
                create: (id: string) => {
                    const node = this._createBody("bullet", bulletShape, 2);
                    node.physicsBody!.setGravityFactor(0.1);
                    node.metadata = { id };
                    return node;
                },
                init: (node: TransformNode, id: string) => {
                    const { tank, heading, place } = this.state.players.get(id)!;
                    node.position.copyFrom(directionOf(heading).scale(1.3).addInPlace(tank.position));
                    node.physicsBody!.setLinearVelocity(directionOf(heading).scale(18));
                    _view?.showBullet(node, place);
                },
            },
            crate: {
                create: ({ row }: { row: number }) => {
                    const node = this._createBody("crate", crateShape, 1);
                    _view?.showCrate(node, row);
                    return node;
                },
                init: (node: TransformNode, { row, column }: { row: number; column: number }) => {
                    node.position.set(
                        (column - (row + PileRows - 1) / 2) * CrateSize * 1.08,
                        (row + 0.5) * CrateSize * 1.02,
                        0,
                    );
                },
            },
        };
        this.options = {
            step: (tick, inputs) => this._step(tick, inputs),
            physics: this._physics,
            state: this.state,
            spawners,
        };
    }

    private _step(tick: number, inputs: ReadonlyMap<string, IInput | undefined>): void {
        if (tick % PileTicks === 0) {
            this._stackPile(tick);
        }
        this._seat(tick, inputs);
        this.state.players.forEach((player, id) => this._drive(tick, id, player, inputs.get(id)));
        this._physics.step(1 / TicksPerSecond);
        for (const node of this.match.loop.liveness.living() as TransformNode[]) {
            if (node.name === "bullet") {
                this._score(node, tick);
            }
        }
    }

    private _createBody(name: string, shape: PhysicsShape, mass: number): TransformNode {
        const node = new TransformNode(name, this._scene);
        const body = new PhysicsBody(node, PhysicsMotionType.DYNAMIC, false, this._scene);
        body.shape = shape;
        body.setMassProperties({ mass });
        if (this._view) {
            this.match.smooth(node);
        }
        return node;
    }

    /** The first two players face each other across the pile. */
    private _startHeadingOf(place: number): number {
        return [0.25, 1.25, 1.75, 0.75][place] * Math.PI;
    }

    /** Whoever is in `inputs` is in the match, so joining and leaving need no events. */
    private _seat(tick: number, inputs: ReadonlyMap<string, unknown>): void {
        const { players } = this.state;
        for (const [id, { tank }] of players) {
            if (!inputs.has(id)) {
                this.match.loop.liveness.despawn(tank, tick);
                players.delete(id);
            }
        }
        for (const id of inputs.keys()) {
            if (!players.has(id)) {
                const taken = Array.from(players.values(), ({ place }) => place);
                const place = Array.from({ length: MaxPlayers }, (_, each) => !taken.includes(each)).indexOf(true);
                const tank = this.match.spawn<TransformNode>("tank", `tank of ${id}`, place);
                players.set(id, { place, tank, heading: this._startHeadingOf(place), hits: 0, loadedAt: 0 });
            }
        }
    }

    private _drive(tick: number, id: string, player: IPlayer, input: IInput | undefined): void {
        const { physicsBody: body, rotationQuaternion } = player.tank;
        player.heading += axis(input?.steer) * 0.05;
        // Babylon's own angles go through Math.sin, whose last bit differs from browser to browser.
        rotationQuaternion!.set(0, PortableMath.sin(player.heading / 2), 0, PortableMath.cos(player.heading / 2));
        const velocity = body!.getLinearVelocity();
        const wanted = directionOf(player.heading).scale(axis(input?.drive) * 7);
        body!.setLinearVelocity(Vector3.Lerp(velocity, wanted.addInPlaceFromFloats(0, velocity.y, 0), 0.15));
        if (input?.fire && tick >= player.loadedAt) {
            player.loadedAt = tick + ReloadTicks;
            // A replay that fires this shot again gets the same node. One that does not leaves it hidden, then disposed.
            this.match.loop.liveness.despawn(this.match.spawn("bullet", `shot of ${id}`, id), tick + BulletTicks);
        }
    }

    /** A pyramid in the middle of the field, which lasts until the next one. */
    private _stackPile(tick: number): void {
        for (let row = 0; row < PileRows; row++) {
            for (let column = row; column < PileRows; column++) {
                const crate = this.match.spawn("crate", `crate ${row} ${column}`, { row, column });
                this.match.loop.liveness.despawn(crate, tick + PileTicks - 1);
            }
        }
    }

    private _score(bullet: TransformNode, tick: number): void {
        const { players } = this.state;
        const shooter = players.get(bullet.metadata.id);
        const isHit = (target: IPlayer) =>
            target !== shooter &&
            Vector3.Distance(target.tank.position, bullet.position) < (TankSize + BulletSize) / 2 + 0.3;
        if (shooter && [...players.values()].some(isHit)) {
            shooter.hits++;
            // This is only a prediction: a rollback to before it brings the bullet back. The flash waits until it is sure.
            this.match.loop.liveness.despawn(bullet, tick);
            const position = bullet.position.clone();
            this.match.whenConfirmed(() => this._view?.showHit(position));
        }
    }
}
