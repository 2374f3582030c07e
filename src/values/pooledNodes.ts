// A `create` that takes its node from a pool gets whichever is free. Where the game was built with part of that pool, a
// save gives each of those nodes to one instance, so another that has just come with it needs the one that is left over.
import { Node } from "@babylonjs/core/node.js";
import type { Fields } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import { vertexCountOf } from "./kinds.js";
import type { Reviver } from "./reviver.js";
import { markAt, stemOf } from "./standIns.js";

/**
 * `instances` has the new instance of each stored one, and `isLate` says that some came after saved nodes had been
 * restored. Returns the unsaved nodes that none of them has a use for.
 */
export function exchangePooled(instances: ReadonlyMap<object, object>, reviver: Reviver, isLate: boolean): Node[] {
    const { tree, options } = reviver;
    const { context } = options;
    const marks = tree.marks!;
    const nodeOf = (item: unknown): unknown => item instanceof SavedRef && context.nodeOf(item);
    const makeOf = (node: Node): string => `${stemOf(node.name)} ${vertexCountOf(node)}`;
    const created = tree.notable.filter((stored) => marks.get(stored)!.created !== undefined);
    const taken = new Set(created.flatMap((stored) => Object.values(stored).map(nodeOf).filter(Boolean)));
    const free = new Set<Node>();
    const needs: [instance: Fields, key: string][] = [];
    for (const [stored, instance] of taken.size > 0 ? instances : []) {
        for (const [key, item] of Object.entries(stored)) {
            const [given, saved] = [(instance as Fields)[key], nodeOf(item)];
            if (given instanceof Node && saved instanceof Node) {
                void (taken.has(given) || makeOf(given) !== makeOf(saved) || free.add(given));
            } else if (given instanceof Node && context.refOf(given) && markAt(item, marks)?.node) {
                needs.push([instance as Fields, key]);
            }
        }
    }
    const isUnsaved = (node: Node): boolean => !context.refOf(node);
    const late = [...free, ...needs.map(([instance, key]) => instance[key] as Node)].find((node) => !isUnsaved(node));
    if (isLate && late) {
        const cause = `An async create of "${reviver.name}" got the saved node "${late.name}" after that was restored`;
        const message = `${cause}, and may have changed it. If it comes from a pool, let create return without a promise.`;
        context.report({ code: "unsavedObject", message });
    }
    for (const [instance, key] of needs) {
        const given = instance[key] as Node;
        const alike = [...free].filter((node) => makeOf(node) === makeOf(given));
        const node = alike.find(isUnsaved) ?? (taken.has(given) ? (alike[0] ?? null) : given);
        free.delete(node!);
        void (node !== given && !taken.has(given) && free.add(given));
        Reflect.set(instance, key, node);
    }
    return [...free].filter(isUnsaved);
}
