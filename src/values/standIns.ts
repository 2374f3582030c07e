// What a restore puts where a save has only a stand-in, as for a function, a material or a node's vector.
import type { Fields } from "../common/fields.js";
import { type Built, BuiltValue } from "./built.js";
import type { IValueContext } from "./context.js";
import { classIdOf, codeOf, type Identity, methodsOf, textOf } from "./identity.js";
import { isObject } from "./kinds.js";
import { copyLeaf, fitsLeaf, isSameLeaf } from "./leaves.js";
import type { IMarksByObject } from "./markedTree.js";
import { placeOfVector, vectorAt } from "./nodeVectors.js";
import type { Reviver } from "./reviver.js";
import type { IMark } from "./tree.js";
import type { TypeRegistry } from "./types.js";

/** The mark of a stored item, or of the object that it links to. */
export function markAt(item: unknown, marks: IMarksByObject): IMark | undefined {
    const mark = marks.get(item as object);
    return mark?.link ? marks.get(mark.link) : mark;
}

/** A name without its counters and ids, which games give anew to each thing that they make. */
export function stemOf(name: unknown): string {
    return String(name).replace(/(?<![a-z])[\da-f]*\d[\da-f]*(?![a-z])|\d+/gi, "");
}

/** Whether `live` has the code of a saved function, or the class and the stem of a saved asset. What has no name goes by its field. */
export function isLike({ code, text, build, className, name }: Identity, live: unknown, types: TypeRegistry): boolean {
    if (typeof live === "function") {
        // A function that the game was built with is saved as that, and so is never the one.
        return (
            codeOf(live) === code && (build !== types.buildHash || textOf(live) === text) && !BuiltValue.HomeOf(live)
        );
    }
    if (name === undefined) {
        return className !== undefined && isObject(live);
    }
    const asset = live as { getClassName?(): string; name?: string } | null | undefined;
    return asset?.getClassName?.() === className && stemOf(asset?.name) === stemOf(name);
}

/** For each restore of a value: the saved class that each class of this game has been made for. */
const savedClasses = new WeakMap<Reviver, Map<string, string>>();

/** Reports it if what a `create` has made is not of the class with that `classIdOf`. */
export function checkClass(live: object, classId: string, reviver: Reviver): void {
    const { name, options } = reviver;
    const liveId = classIdOf(live);
    const [[was, oldCode], [now, code]] = [classId, liveId].map((id) => id.split(/ (?=[\d.]+$)|\.(?=\d+$)/));
    const saved = savedClasses.get(reviver) ?? savedClasses.set(reviver, new Map()).get(reviver)!;
    // A minifier gives a class, and the one that it extends, other short names in each build.
    const isRenamed =
        code === oldCode &&
        Math.min(was.length, now.length) <= 3 &&
        !/^[^{]*extends\s+[\w$]{4}/.test(`${live.constructor}`);
    if ((was !== now && !isRenamed) || (saved.get(liveId) ?? saved.set(liveId, classId).get(liveId)) !== classId) {
        const cause = `"${name}" held a ${was}, but a create has made ${was === now ? "another" : "a"} ${now} in its place`;
        options.context.report({
            code: "unsavableValue",
            message: `${cause}. Put its kind in the args, or add ${was} to the option types.`,
        });
    }
}

/** The method or the asset that an identity names. `owner` is the instance of a method. */
export function findAgain(identity: Identity, owner: unknown, context: IValueContext): unknown {
    if (identity.method === undefined) {
        return context.heldAspects?.find(identity) ?? context.heldAspects?.remake(identity);
    }
    return isObject(owner) ? [...methodsOf(owner)].find(([, key]) => key === identity.method)?.[0] : undefined;
}

/**
 * Readies the stand-ins' fields of `live`, an object that a restore has made anew. Each takes what `old`, the object that
 * had its place, has there, if that is the same function or asset. Returns the keys of those that stand for functions.
 */
export function takeOver(
    stored: Fields,
    live: Fields,
    old: unknown,
    marks: IMarksByObject,
    types: TypeRegistry,
): string[] {
    const isBare = typeof marks.get(stored)?.type === "string";
    return Object.keys(stored).filter((key) => {
        const mark = isObject(stored[key]) ? markAt(stored[key], marks) : undefined;
        if (mark?.unsaved === undefined || (Object.hasOwn(live, key) ? live[key] !== stored[key] : !isBare)) {
            return false;
        }
        const former = isObject(old) && Object.hasOwn(old, key) ? (old as Fields)[key] : undefined;
        void (mark.identity && isLike(mark.identity, former, types) ? (live[key] = former) : delete live[key]);
        return mark.identity?.code !== undefined;
    });
}

/**
 * The vector or the colour of a saved node, for a stored one that was that very object. The node has its own already,
 * unless the game had given it a built one. Undefined if that is still to be filled, or the node is not there.
 */
export function vectorOfNode(
    stored: object,
    mark: IMark,
    built: Built | undefined,
    reviver: Reviver,
): object | undefined {
    const { context } = reviver.options;
    const [ref, path] = mark.ofNode!;
    const node = context.nodeOf(ref);
    const own = node && vectorAt(node, path);
    const other = built?.live ?? reviver.findShared(mark);
    const given = other && BuiltValue.HomeOf(other) ? other : undefined;
    if (!fitsLeaf(own, stored)) {
        const message = `"${reviver.name}" held the ${path} of "${ref.id}", which is not in the game, so it gets a copy.`;
        void (given || !/position$/i.test(path) || context.report({ code: "missingReference", message }));
        return undefined;
    }
    // Without `SaveAll`, a colour is saved nowhere else.
    const isUnsaved = "r" in own && !context.heldAspects && !isSameLeaf(own, stored);
    const live = given ?? (isUnsaved ? copyLeaf(stored) : own);
    if (live !== own && (isUnsaved || isSameLeaf(own, stored))) {
        Reflect.set(placeOfVector(node!, path), path, live);
    }
    return given ? undefined : live;
}

/** Reports that nothing takes the place of a stand-in, a node or an instance, which messages call `what`. */
export function nameUnmade(what: string, { identity, unsaved, node, part }: IMark, { name, options }: Reviver): void {
    const own = identity?.name ?? identity?.id ?? identity?.method;
    const cause = (unsaved ?? node) ? what + (own === undefined ? "" : ` ("${own}")`) : `a ${what}`;
    const advice = part === undefined ? "" : ` Add ${what} to the option types.`;
    const message = `"${name}" held ${cause}, which this game has not made again.${advice}`;
    options.context.report({ code: node ? "missingReference" : "unsavableValue", message });
}

/** The shared object with an id, if the args of a spawn hold it. */
export function sharedInArgs({ shares }: IValueContext, id: string | undefined): object | undefined {
    return shares.get(id, (holder) => holder === shares.args);
}
