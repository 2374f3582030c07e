// Under a floating origin there is one Havok world for each region. Babylon's character controller asks only the
// first, and so falls through all distant ground. This file sends its queries to the region that its body is in.
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { dataOf, type Handle, havokOfBody, need } from "./internals.js";

type Point = number[];
type Query = (world: Handle, collector: Handle, input: unknown[]) => unknown;
/** The third part of a hit is about the body that was hit, and the fourth part of that is where. */
type Read = (collector: Handle, index: number) => [status: unknown, hit: [unknown, unknown, Point[]]];

/** Havok's two kinds of query, each with the indices of the points in its input. */
const Queries = { Proximity: [1], Cast: [2, 3] };

/** By the collector of a controller's hits, that controller's body. */
const bodies = new WeakMap<Handle, PhysicsBody>();
const redirected = new WeakSet<object>();

/** Lets the controller that has this body and these collectors collide in every region. */
export function collideInAllRegions(body: PhysicsBody, collectors: readonly Handle[]): void {
    collectors.forEach((collector) => bodies.set(collector, body));
    const { native } = havokOfBody(body);
    if (!redirected.has(native)) {
        redirected.add(native);
        Object.entries(Queries).forEach(([kind, points]) => redirect(native as never, kind, points));
    }
}

function redirect(native: Record<string, Query | Read>, kind: string, points: number[]): void {
    const [queryName, readName] = [`HP_World_Shape${kind}WithCollector`, `HP_QueryCollector_GetShape${kind}Result`];
    need(native, `${queryName} ${readName}`);
    const [query, read] = [native[queryName] as Query, native[readName] as Read];
    /** By collector, the origin of the region that its hits are in. */
    const origins = new WeakMap<Handle, Point>();

    native[queryName] = (world: Handle, collector: Handle, input: unknown[]): unknown => {
        const body = bodies.get(collector);
        if (!body) {
            return query(world, collector, input);
        }
        const region = dataOf(body)[0].worldRegion;
        const origin = region.floatingOrigin.asArray();
        origins.set(collector, origin);
        const toRegion = (point: Point): Point => point.map((value, axis) => value - origin[axis]);
        const local = input.map((part, at) => (points.includes(at) ? toRegion(part as Point) : part));
        return query(region.world, collector, local);
    };
    native[readName] = (collector: Handle, index: number): ReturnType<Read> => {
        const result = read(collector, index);
        origins.get(collector)?.forEach((value, axis) => (result[1][2][3][axis] += value));
        return result;
    };
}
