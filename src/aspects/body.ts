import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsShape } from "@babylonjs/core/Physics/v2/physicsShape.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { isUsable } from "../motion/havok.js";
import { havokOfBody, masksOf } from "../motion/internals.js";
import { bodyOf } from "../motion/kinds.js";
import { keepRevivable, revive } from "../motion/revival.js";
import { isSameData } from "../values/storedData.js";
import { type IAspect, isNumbers, reportLoss } from "./aspect.js";
import { keyed } from "./settings.js";

/** Empty for a body with no shape. */
type Filter = [membership: number, collidesWith: number, isTrigger: number] | [];

/** "made": it has a body or a shape that it was not built with. */
type Body = [state: "built" | "made" | "disposed", filter: Filter];

interface IBuilt {
    readonly body: PhysicsBody;
    readonly shape: Nullable<PhysicsShape>;
    readonly filter: Filter;
    /** Whether it came after `SaveAll`, so that a session that neither loaded nor started has saved it as "made". */
    readonly isLate: boolean;
}

/** Whether a node's Havok body is disposed, and its shape's masks, if play has changed these. */
export const body: IAspect<TransformNode, Body, IBuilt | undefined> = {
    name: "body",
    movesNodes: true,
    endsWithNode: true,
    whole: {
        read: (node) => (usableBodyOf(node) ? ["made", filterOf(usableBodyOf(node)!)] : undefined),
        write: (node, value: Body | null, _, context) =>
            value ? body.write(node, value, undefined, context) : usableBodyOf(node)?.dispose(),
    },
    hold: (node) => hold(node, false),
    holdMore: (node, built) => built ?? hold(node, true),
    read: (node, built) => {
        const present = usableBodyOf(node);
        if (!present) {
            return built && ["disposed", []];
        }
        const filter = filterOf(present);
        const isBuilt = present === built?.body && present.shape === built.shape;
        return isBuilt && isSameData(filter, built.filter) ? undefined : [isBuilt ? "built" : "made", filter];
    },
    settings: /* @__PURE__ */ keyed<Body, IBuilt | undefined>(
        (value, built) => value?.[1] ?? built?.filter ?? [],
        (masks, [state, filter]) => [
            state,
            state === "built" ? (filter.map((each, at) => masks[at] ?? each) as Filter) : filter,
        ],
    ),
    fits: (value) =>
        Array.isArray(value) &&
        ["built", "made", "disposed"].includes(value[0]) &&
        isNumbers(value[1]) &&
        [0, 3].includes(value[1].length),
    write: (node, value, built, context) => {
        const [state, filter] = value ?? [built ? "built" : "disposed", built?.filter ?? []];
        if (state === "disposed" && built) {
            return usableBodyOf(node)?.dispose();
        }
        if (built && !usableBodyOf(node) && !revive(built.body)) {
            return reportLoss(context, "stays without the physics body that play has disposed of.");
        }
        const present = usableBodyOf(node);
        if (state === "built" && built?.shape && present === built.body && present.shape !== built.shape) {
            present.shape = masksOf(built.shape, havokOfBody(present)) ? built.shape : present.shape;
        }
        const isMade = !!present && (present !== built?.body || present.shape !== built.shape);
        if (isMade !== (state === "made") && (isMade || !built?.isLate)) {
            const what = isMade ? "keeps a physics body or shape" : "had a physics body or shape";
            reportLoss(context, `${what} that play made, which no save holds. Set it up in onRestored.`);
        }
        if (present && filter.length > 0 && filterOf(present).length > 0) {
            const [filterMembershipMask, filterCollideMask, isTrigger] = filter;
            Object.assign(present.shape!, { filterMembershipMask, filterCollideMask, isTrigger: isTrigger === 1 });
        }
    },
};

function usableBodyOf(node: TransformNode): PhysicsBody | undefined {
    const present = bodyOf(node);
    return present && isUsable(present) ? present : undefined;
}

function hold(node: TransformNode, isLate: boolean): IBuilt | undefined {
    const present = usableBodyOf(node);
    if (present) {
        keepRevivable(present);
    }
    return present && { body: present, shape: present.shape, filter: filterOf(present), isLate };
}

function filterOf(present: PhysicsBody): Filter {
    const masks = present.shape && masksOf(present.shape, havokOfBody(present));
    return masks ? [masks[0], masks[1], Number(present.shape!.isTrigger)] : [];
}
