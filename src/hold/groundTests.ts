import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce } from "../common/listen.js";
import type { Pawn } from "../common/types.js";
import { findGround, needsGround } from "../motion/ground.js";
import { worldPositionOf } from "../motion/place.js";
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

interface IEntry {
    readonly when: "beforeRay" | "afterRay";
    readonly test: GroundTest;
}

const entries = new WeakMap<Scene, readonly IEntry[]>();

/** Adds a test for every hold whose pawn is in `scene`. */
export function addGroundTest(scene: Scene, when: IEntry["when"], test: GroundTest): IDisposable {
    const entry = { when, test };
    entries.set(scene, [...(entries.get(scene) ?? []), entry]);
    return disposeOnce(() => entries.set(scene, entries.get(scene)?.filter((other) => other !== entry) ?? []));
}

/** Runs the tests in order. Returns what the first one to fail is missing, or null when the ground has loaded. */
export function testGround(holds: Holds, pawn: Pawn, options: Required<IHoldOptions>): Nullable<string> {
    const query = { pawn, position: worldPositionOf(pawn, new Vector3()), holds, ground: null };
    return run("beforeRay", query) ?? testRay(query, options) ?? run("afterRay", query);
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

function testRay(query: IGroundTestQuery, options: Required<IHoldOptions>): Nullable<string> {
    if (!options.groundRay || !needsGround(query.pawn)) {
        return null;
    }
    query.ground = findGround(query.pawn, query.position, options);
    return query.ground ? null : `the ground ray found nothing within ${options.groundDistance} below the pawn`;
}
