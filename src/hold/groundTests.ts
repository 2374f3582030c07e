import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce } from "../common/listen.js";
import type { Pawn } from "../common/types.js";
import type { Colliders } from "../motion/colliders.js";
import type { IFooting } from "../motion/footing.js";
import { GroundProbe, type IGround, Tolerance } from "../motion/ground.js";
import { moveTogether } from "../motion/moveTogether.js";
import { setWorldPose, worldPositionOf } from "../motion/place.js";
import type { IHoldOptions } from "./holdOptions.js";
import type { Holds } from "./holds.js";

/** What a ground test is asked about. */
export interface IGroundTestQuery {
    readonly pawn: Pawn;
    /** The pawn's world position. */
    readonly position: Vector3;
    readonly holds: Holds;
    /** What the ray hit; null before the ray, and where none is cast. */
    ground: Nullable<Node>;
}

/** Returns what is missing, or null to pass. */
export type GroundTest = (query: IGroundTestQuery) => Nullable<string>;

/** How one run of the tests treats the ray. */
export interface IRayOptions {
    readonly savedGround?: IFooting["ground"];
    /** What a pawn with no ground below it may be lifted onto, beside its saved ground. */
    readonly liftOnto?: "terrain" | "anything";
    readonly colliders?: Colliders;
    onLifted(ground: Node, height: number): void;
}

interface IEntry {
    /** "ownCell" asks only about the cell that the pawn is in, and is not one of the tests of `testGround`. */
    readonly when: "ownCell" | "beforeRay" | "afterRay";
    readonly test: GroundTest;
}

const entries = new WeakMap<Scene, readonly IEntry[]>();

/** Adds a test for every hold whose pawn is in `scene`. */
export function addGroundTest(scene: Scene, when: IEntry["when"], test: GroundTest): IDisposable {
    const entry = { when, test };
    entries.set(scene, [...(entries.get(scene) ?? []), entry]);
    return disposeOnce(() => entries.set(scene, entries.get(scene)?.filter((other) => other !== entry) ?? []));
}

/** Says which cell is missing where the pawn is, or returns null. */
export function testOwnCell(holds: Holds, pawn: Pawn): Nullable<string> {
    return run("ownCell", queryFor(holds, pawn));
}

/** Says which cell is missing around the pawn, or returns null. It casts no ray, and moves nothing. */
export function testCells(holds: Holds, pawn: Pawn): Nullable<string> {
    return run("beforeRay", queryFor(holds, pawn));
}

/**
 * Runs the tests in order. Returns what the first one to fail is missing, or null when the ground has loaded.
 * Once the cells are there, it lifts a pawn that lies under its ground.
 */
export function testGround(
    holds: Holds,
    pawn: Pawn,
    options: Required<IHoldOptions>,
    ray: IRayOptions,
): Nullable<string> {
    const query = queryFor(holds, pawn);
    return run("beforeRay", query) ?? testRay(query, options, ray) ?? run("afterRay", query);
}

/** Only the lift of `testGround`, for a wait that asks no more than the pawn's own cell. */
export function liftIfBuried(holds: Holds, pawn: Pawn, options: Required<IHoldOptions>, ray: IRayOptions): void {
    testRay(queryFor(holds, pawn), options, ray);
}

function queryFor(holds: Holds, pawn: Pawn): IGroundTestQuery {
    return { pawn, position: worldPositionOf(pawn, new Vector3()), holds, ground: null };
}

function run(when: IEntry["when"], query: IGroundTestQuery): Nullable<string> {
    for (const entry of entries.get(query.pawn.getScene()) ?? []) {
        const missing = entry.when === when ? entry.test(query) : null;
        if (missing !== null) {
            return missing;
        }
    }
    return null;
}

function testRay(query: IGroundTestQuery, options: Required<IHoldOptions>, ray: IRayOptions): Nullable<string> {
    const { pawn, position } = query;
    const probe =
        options.groundRay && ray.savedGround !== null && new GroundProbe(pawn, position, options, ray.colliders);
    if (!probe || !probe.needsGround) {
        return null;
    }
    const ground = chooseGround(probe, ray);
    if (!ground) {
        return probe.isBlind
            ? "the code that finds ground has not downloaded"
            : `the ground ray found nothing within ${options.groundDistance} below the pawn`;
    }
    if (ground.depth < -Tolerance) {
        const height = probe.footDepth - ground.depth;
        moveTogether([pawn], () => setWorldPose(pawn, position.subtractInPlace(probe.down.scale(height))));
        ray.onLifted(ground.node, height);
    }
    probe.joinRegionOf(ground);
    query.ground = ground.node;
    return null;
}

function chooseGround(probe: GroundProbe, { savedGround, liftOnto }: IRayOptions): Nullable<IGround> {
    const first = probe.findBelow();
    // A crate or another pawn that had ground in the save would fall without it.
    const below = savedGround === undefined || first?.node.name === savedGround ? first : probe.findFirm(first);
    // A patch may have raised the saved ground over the pawn, and left a sea floor below it.
    const looksUp = (savedGround !== undefined && below?.node.name !== savedGround) || (!below && liftOnto);
    const above = looksUp ? probe.findAbove() : null;
    const mayLift = above && !below && (liftOnto === "anything" || (liftOnto === "terrain" && above.isTerrain));
    return mayLift || (above && above.node.name === savedGround) ? above : below;
}
