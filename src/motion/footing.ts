// Keeps a pawn on a platform that moves while the pawn cannot: during a hold, or while it is out of the game.
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { motionTypeOf } from "./bodyAdapter.js";
import type { Colliders } from "./colliders.js";
import { GroundProbe, type IGround, type IGroundQuery } from "./ground.js";
import { AnimatedMotion } from "./havok.js";
import { isDynamic } from "./joints.js";
import { bodyOf } from "./kinds.js";
import { moveTogether } from "./moveTogether.js";
import { setWorldPose, worldPositionOf } from "./place.js";
import { readVelocity } from "./velocity.js";

/** How far above a platform a pawn's feet may be, as in a jump, for it to be aboard. */
const MaxJump = 2;

/** What is below a pawn. */
export interface IFooting {
    /** The name of the ground, under any crate or character that has some; null if there is none, or undefined if that is unknown. */
    readonly ground?: Nullable<string>;
    /** The ground, if the pawn is near enough to move with it. */
    readonly platform?: Node;
}

/** What is below a pawn now. */
export function findFooting(pawn: Pawn, query: IGroundQuery): IFooting {
    const probe = new GroundProbe(pawn, worldPositionOf(pawn, new Vector3()), query);
    const ground = probe.findBelow();
    if (!ground) {
        return probe.needsGround && !probe.isBlind ? { ground: null } : {};
    }
    const { name } = (probe.findFirm(ground) ?? ground).node;
    return { ground: name, platform: isAboard(probe, ground) ? ground.node : undefined };
}

function isAboard(probe: GroundProbe, ground: IGround): boolean {
    return ground.depth <= probe.footDepth + MaxJump;
}

/** Whether the game drives a node's body, by velocities or by moving the node. */
export function isAnimated(node: Node): boolean {
    const body = bodyOf(node);
    return body !== null && !isDynamic(body) && (motionTypeOf(body) === AnimatedMotion || !body.disablePreStep);
}

/** The pawn's position in the platform's space (3), the platform's yaw (1) and linear velocity (3), and its up (3). */
export function readPlaceAboard(pawn: Pawn, platform: Node): number[] {
    const matrix = platform.computeWorldMatrix(true);
    const local = Vector3.TransformCoordinates(worldPositionOf(pawn, new Vector3()), Matrix.Invert(matrix));
    const up = Vector3.TransformNormal(Vector3.UpReadOnly, Matrix.Invert(matrix));
    return [...local.asArray(), yawOf(matrix), ...linearVelocityOf(platform), ...up.asArray()];
}

export function yawOf({ m }: Matrix): number {
    return Math.atan2(m[8], m[10]);
}

export function linearVelocityOf(node: Node): [number, number, number] {
    const [x, y, z] = readVelocity(node as Pawn) ?? [0, 0, 0];
    return [x, y, z];
}

/** Carries a stopped pawn along with the ground that it stands on. */
export class Ride {
    public platform: Nullable<Node> = null;
    /** As of the last update. */
    private readonly _matrix = new Matrix();
    private readonly _position = new Vector3(NaN);
    private _local = new Vector3();

    public constructor(
        private readonly _pawn: Pawn,
        private readonly _query: IGroundQuery,
    ) {}

    /** Looks for the platform if something else has moved the pawn, and otherwise follows it. */
    public update(colliders?: Colliders): void {
        const pawn = this._pawn;
        const position = worldPositionOf(pawn, new Vector3());
        if (!position.equals(this._position)) {
            const probe = new GroundProbe(pawn, position, this._query, colliders);
            const ground = probe.findBelow();
            if (probe.isBlind) {
                return;
            }
            // A stopped pawn is an obstacle to a dynamic body, and would follow one that it pushes away.
            const mayCarry = ground && !(ground.body && isDynamic(ground.body)) && isAboard(probe, ground);
            this.board(mayCarry ? ground.node : null);
        } else if (this.platform?.isDisposed() === false) {
            const matrix = this.platform.computeWorldMatrix(true);
            if (!matrix.equals(this._matrix)) {
                this._matrix.copyFrom(matrix);
                moveTogether([pawn], () => setWorldPose(pawn, Vector3.TransformCoordinates(this._local, matrix)));
                worldPositionOf(pawn, this._position);
            }
        }
    }

    /** Follows `platform` from where the pawn is now. */
    public board(platform: Nullable<Node>): void {
        worldPositionOf(this._pawn, this._position);
        this.platform = platform;
        if (platform) {
            this._matrix.copyFrom(platform.computeWorldMatrix(true));
            this._local = Vector3.TransformCoordinates(this._position, Matrix.Invert(this._matrix));
        }
    }
}
