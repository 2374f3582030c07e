// What a walk notes of the objects that its value has in common with other values, and with nodes.
import type { Built } from "./built.js";
import { type IFieldRules, pathOf } from "./contents.js";
import { kindOf } from "./kinds.js";
import { addHeldVector, findVector, indexVectors } from "./nodeVectors.js";
import type { IMark, Path } from "./tree.js";
import { type IWalkWithin, warn } from "./walkProblems.js";

/** Notes that the value holds another's built object, if it can hold all its content, so that a load may fill that in place. */
export function borrow(home: Built, { types, isLenient }: IFieldRules, { capture, context }: IWalkWithin): void {
    const { live, value } = home;
    const type = types?.of(live);
    if (
        !value.lent?.has(home) &&
        (type ? !(type.pair ?? type.factory) : !isLenient || kindOf(live).kind !== "instance")
    ) {
        (value.lent ??= new Set()).add(home);
        context.shares.set(live, value.status);
        capture.isStale = true;
    }
}

/** The data of the mark `lent`: the built objects that play has moved to other values, and that the walk `id` has not met. */
export function awayOf(lent: ReadonlySet<Built>, id: number, { capture, context }: IWalkWithin): Path[] {
    return [...lent].flatMap((built) => {
        const shared = built.walk !== id && context.shares.idOf(built.live);
        capture.isStale ||= built.isAway !== Boolean(shared);
        built.isAway = Boolean(shared);
        return shared ? [[shared, ...pathOf(built)]] : [];
    });
}

/** Names an object that a value of another map or cell has too: the one that was built with it, or met it `earlier`. */
export function checkScope(
    home: Built | undefined,
    earlier: number | undefined,
    path: Path,
    within: IWalkWithin,
): void {
    const { capture, scope } = within;
    // The value that it was built in may come later in the capture.
    capture.checks.push(() => {
        const other = earlier === undefined ? home!.value.status.walked : capture.walkOf(earlier);
        const outcome =
            "If one of the two is unloaded, it may load as it was then. Keep it in one, and its id in the other";
        // What the game was built with stays in the game, so it is always there for a cell's or a map's value to find.
        return other && other.scope !== scope && (earlier !== undefined || other.scope !== null)
            ? warn(within, path, `is also in "${other.name}", of another map or cell. ${outcome}`)
            : undefined;
    });
}

/** Has the scene's vectors indexed, once in a capture. */
export function needVectors({ capture, context }: IWalkWithin): void {
    void (capture.hasVectors || indexVectors(context.scene, (each) => context.refOf(each)));
    capture.hasVectors = true;
}

/** The data of the mark `ofNode`, if a vector or a colour is a saved node's. A held node is stored with it, and so shares it. */
export function nodeOfVector(
    vector: object,
    isBuilt: boolean,
    pathNow: () => Path,
    within: IWalkWithin,
): IMark["ofNode"] {
    const { capture, context } = within;
    needVectors(within);
    const [node, key] = findVector(vector, (each) => context.refOf(each)) ?? [];
    const ref = node && context.refOf(node);
    if (node && !ref) {
        capture.isStale = (addHeldVector(node, key!) && context.types.hasFactories) || capture.isStale;
        if (!isBuilt && /position$/i.test(key!)) {
            const [path, problem] = [
                pathNow(),
                `is the ${key} of "${node.name}", which is not saved, so it may load as a copy`,
            ];
            capture.checks.push(() => void (capture.heldNodes.has(node) || warn(within, path, problem)));
        }
    }
    return ref && [ref, key!];
}
