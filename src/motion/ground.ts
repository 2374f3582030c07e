import type { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { PhysicsRaycastResult } from "@babylonjs/core/Physics/physicsRaycastResult.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { controllerOf, forEachInTree } from "./adapters.js";
import { ownerOf } from "./bodyAdapter.js";
import { reachOf } from "./bodyQueries.js";
import { isPartOf, parentOf } from "./bones.js";
import { Colliders } from "./colliders.js";
import { frozenBodies } from "./contacts.js";
import { changeRegion, isUsable } from "./havok.js";
import { dataOf, type Havok, havokOf, type IRegion } from "./internals.js";
import { draggedBy, isDynamic, joinedTo } from "./joints.js";
import { bodyOf, impostorMassOf, isCamera } from "./kinds.js";
import type { castAtMeshes } from "./meshRay.js";
import { isRemoved, isSuspended, walkers } from "./suspend.js";

/** How far above the pawn's origin the ray starts: a ray that starts inside the ground misses it. */
const RayStart = 0.5;
/** How far past a surface the next ray starts. */
const Skip = 0.005;
const MaxSkips = 256;
/** Heights that differ by less count as the same. */
export const Tolerance = 0.05;

/** Where to look for ground. */
export interface IGroundQuery {
    readonly groundDistance: number;
    readonly groundMask: number;
}

/** A surface below or above a pawn. */
export interface IGround {
    readonly node: Node;
    /** How far below the pawn's origin it is; negative above it. */
    readonly depth: number;
    /** Null for a mesh with `checkCollisions`. */
    readonly body: Nullable<PhysicsBody>;
    readonly region?: IRegion;
}

/** The nodes that have been a pawn. */
export const pawns = new WeakSet<Node>();

let hit: PhysicsRaycastResult | undefined;
let castRay: typeof castAtMeshes | undefined;

/** Gives probes the code that they need for meshes. */
export function provideRay(cast: typeof castAtMeshes): void {
    castRay = cast;
}

/** Casts rays along gravity through a pawn's world position. They find only what could carry that pawn. */
export class GroundProbe {
    public readonly down: Vector3;
    /** Whether it has passed a mesh that it could not test, since `provideRay` has not been called. */
    public isBlind = false;
    private readonly _havok: Nullable<Havok>;
    private readonly _body: Nullable<PhysicsBody>;

    public constructor(
        private readonly _pawn: Pawn,
        public readonly position: Vector3,
        private readonly _query: IGroundQuery,
        private readonly _colliders = new Colliders(_pawn.getScene()),
    ) {
        this._havok = havokOf(_pawn.getScene());
        const gravity = this._gravity;
        this.down = gravity?.lengthSquared() ? gravity.normalizeToNew() : Vector3.Down();
        const body = controllerOf(_pawn)?.body ?? bodyOf(_pawn);
        this._body = body && isUsable(body) ? body : null;
    }

    /** False with no gravity, and where nothing could be ground and the pawn does not fall: a wait would only freeze it. */
    public get needsGround(): boolean {
        const pawn = this._pawn;
        const gravity = (this._body || !walks(pawn) ? this._gravity : undefined) ?? pawn.getScene().gravity;
        if (gravity.lengthSquared() === 0) {
            return false;
        }
        return this._isSimulated || walks(pawn) || this._colliders.all.some((mesh) => this._mayCarry(mesh));
    }

    /** How far the pawn's collider reaches below its origin. */
    public get footDepth(): number {
        const pawn = this._pawn;
        if (this._body && this._body.numInstances === 0) {
            return reachOf(this._body, this.position, this.down);
        }
        const { ellipsoid, ellipsoidOffset } = pawn as AbstractMesh;
        if (ellipsoid && walks(pawn)) {
            return ellipsoid.y * (isCamera(pawn) ? 2 : 1) - ellipsoidOffset.y;
        }
        const lowest = isCamera(pawn) ? Infinity : pawn.getHierarchyBoundingVectors().min.y;
        return Math.max(0, this.position.y - lowest);
    }

    /** The ground below the pawn; failing that, one that its origin has sunk a little into, unless that is a character. */
    public findBelow(): Nullable<IGround> {
        const { groundDistance } = this._query;
        const first = this._cast(-RayStart, groundDistance);
        if (!first || first.depth >= -Tolerance) {
            return first;
        }
        return this._cast(-Tolerance, groundDistance) ?? (isCharacter(first.node) ? null : first);
    }

    /** `ground` itself, or else what is under the characters and dynamic bodies that it begins with. */
    public findFirm(ground: Nullable<IGround>): Nullable<IGround> {
        for (let skips = 0; ground && isLoose(ground) && skips < MaxSkips; skips++) {
            ground = this._cast(ground.depth + Skip, this._query.groundDistance);
        }
        return ground;
    }

    /**
     * The top of the nearest thing above the pawn that stays in place. Terrain has no underside, unlike a roof or a
     * bridge: it is a single sheet, or the pawn is inside it. There is none in a scene without gravity.
     */
    public findAbove(): Nullable<IGround & { isTerrain: boolean }> {
        const surfaces: IGround[] = [];
        let from = this._gravity?.lengthSquared() === 0 ? 0 : -this._query.groundDistance;
        for (let next; surfaces.length < MaxSkips && from < 0 && (next = this._cast(from, 0));) {
            from = next.depth + Skip;
            surfaces.unshift(next);
        }
        const nearest = surfaces.find((surface) => !isLoose(surface));
        if (!nearest) {
            return null;
        }
        // A ray hits both sides of a closed mesh, but only the outside of a convex shape.
        const sides = surfaces.filter(({ node }) => node === nearest.node);
        const top = sides[sides.length % 2 === 0 ? 1 : 0];
        return { ...top, isTerrain: this._cast(0, Math.min(0, top.depth + Tolerance))?.node !== top.node };
    }

    /** Under a floating origin, bodies meet only within one region, so the pawn's bodies move to that of its ground. */
    public joinRegionOf({ region }: IGround): void {
        if (region && this._havok!.regions.length > 1) {
            forEachInTree(this._pawn, (node) => {
                for (const body of [controllerOf(node)?.body, bodyOf(node), ...draggedBy(bodyOf(node))]) {
                    const isElsewhere = body?.numInstances === 0 && dataOf(body)[0].worldRegion !== region;
                    if (isElsewhere && !isRemoved(ownerOf(body))) {
                        changeRegion(body, region);
                    }
                }
            });
        }
    }

    private get _isSimulated(): boolean {
        return Boolean(this._havok ?? impostorMassOf(this._pawn));
    }

    private get _gravity(): Vector3 | undefined {
        return this._isSimulated ? this._pawn.getScene().getPhysicsEngine()?.gravity : undefined;
    }

    /** The first surface on the way from one depth to another. */
    private _cast(from: number, to: number): Nullable<IGround> {
        let nearest: Nullable<IGround> = null;
        for (const region of this._havok?.regions ?? []) {
            if (this._canEnter(region)) {
                nearest = this._castInRegion(region, from, nearest ? nearest.depth : to) ?? nearest;
            }
        }
        // Havok does not see `checkCollisions` meshes, and they cannot carry a body.
        return nearest ?? (this._havok && (this._body || !walks(this._pawn)) ? null : this._castAtMeshes(from, to));
    }

    /** Babylon takes a body out of a distant region. */
    private _canEnter(region: IRegion): boolean {
        const { regions, regionReach } = this._havok!;
        return (
            regions.length === 1 || !this._body || Vector3.Distance(region.floatingOrigin, this.position) <= regionReach
        );
    }

    private _castInRegion(region: IRegion, from: number, to: number): Nullable<IGround> {
        const sign = Math.sign(to - from);
        const end = this._pointAt(to);
        hit ??= new PhysicsRaycastResult();
        let ignored = this._body ? dataOf(this._body)[0] : undefined;
        for (let skips = 0, depth = from; skips < MaxSkips && (to - depth) * sign > 0; skips++, depth += Skip * sign) {
            if (!this._havok!.castRay(region, this._pointAt(depth), end, hit, this._query.groundMask, ignored)) {
                break;
            }
            const { body, bodyIndex = 0 } = hit;
            depth += hit.hitDistance * sign;
            // The result is shared, and must not keep a scene alive.
            hit.reset();
            if (body && !frozenBodies.has(body) && !this._isOwn(body)) {
                return { node: body.transformNode, depth, body, region };
            }
            // Havok can leave out only one body, so the others are stepped over.
            ignored = body && dataOf(body)[bodyIndex];
        }
        return null;
    }

    private _isOwn(body: PhysicsBody): boolean {
        const isPart = (each: PhysicsBody): boolean => isPartOf(ownerOf(each), this._pawn);
        return isPart(body) || (joinedTo(body).some(isPart) && isDynamic(body));
    }

    /** A dynamic impostor stands on static ones, and any other pawn on a mesh with `checkCollisions`. */
    private _mayCarry(mesh: AbstractMesh): boolean {
        const collides = impostorMassOf(this._pawn) ? impostorMassOf(mesh) === 0 : mesh.checkCollisions;
        return collides && !isPartOf(mesh, this._pawn);
    }

    private _castAtMeshes(from: number, to: number): Nullable<IGround> {
        const sign = Math.sign(to - from);
        const origin = this._pointAt(from);
        const mayHit = (mesh: AbstractMesh): boolean =>
            Boolean(mesh.collisionGroup & this._query.groundMask) &&
            this._mayCarry(mesh) &&
            !passesThrough(mesh, origin);
        if (!castRay) {
            const { x, y, z } = this.position;
            const isNear = (mesh: AbstractMesh): boolean => {
                const { minimumWorld: min, maximumWorld: max } = mesh.getBoundingInfo().boundingBox;
                return min.x <= x && x <= max.x && min.z <= z && z <= max.z && y - max.y <= to;
            };
            const isVertical = this.down.x === 0 && this.down.z === 0;
            this.isBlind ||= this._colliders.all.some((mesh) => (!isVertical || isNear(mesh)) && mayHit(mesh));
        }
        const pick = castRay?.(this._colliders, origin, this.down.scale(sign), Math.abs(to - from), mayHit);
        return pick ? { node: pick[0], depth: from + pick[1] * sign, body: null } : null;
    }

    private _pointAt(depth: number): Vector3 {
        return this.down.scale(depth).addInPlace(this.position);
    }
}

/** Whether a surface needs ground itself. */
function isLoose({ node, body }: IGround): boolean {
    return (body !== null && isDynamic(body)) || isCharacter(node);
}

/** Whether a node is part of a pawn, or of something that a controller or `moveWithCollisions` moves. */
function isCharacter(node: Nullable<Node>): boolean {
    const body = node && bodyOf(node);
    const owner = body ? ownerOf(body) : node;
    return (
        owner !== null &&
        (pawns.has(owner) ||
            Boolean(controllerOf(owner) ?? (owner as AbstractMesh).collider) ||
            isCharacter(parentOf(owner)))
    );
}

/** As with bodies, a ray misses a character that is waiting for ground itself, or that it starts inside. */
function passesThrough(mesh: AbstractMesh, origin: Vector3): boolean {
    return isCharacter(mesh) && (isSuspended(mesh) || mesh.getBoundingInfo().boundingBox.intersectsPoint(origin));
}

/** Whether the pawn, or a part of it, is set up for Babylon's own gravity and collisions. */
function walks(pawn: Node): boolean {
    if (isCamera(pawn)) {
        return Boolean((pawn as FreeCamera).applyGravity);
    }
    const { checkCollisions, collider, ellipsoid } = pawn as AbstractMesh;
    const isSized = ellipsoid?.equalsToFloats(0.5, 1, 0.5) === false;
    return Boolean(checkCollisions || collider) || isSized || walkers.has(pawn) || pawn.getChildren().some(walks);
}
