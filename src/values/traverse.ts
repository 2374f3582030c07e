// The one traversal of live values for all that is no capture.
import type { Fields } from "../common/fields.js";
import type { Steps } from "../format/steps.js";
import { fieldsOf, type IFieldRules, kindUnder } from "./contents.js";
import { isObject, type ObjectKind } from "./kinds.js";
import { readBox, waitingIn } from "./waiting.js";

/** An object that a traversal has come to. */
export interface IVisit {
    readonly live: object;
    readonly kind: ObjectKind;
    readonly holder: IVisit | undefined;
    readonly key: string | number;
}

/** How many items a traversal reads between two pauses. */
const ItemsPerStep = 256;

/**
 * Visits each object that `root` leads to, once and nearest first. It enters those for which `visit` returns true, and
 * an instance with a `save` by way of what that returns. It may be paused, also inside a large collection.
 * A node is entered only by way of what `fieldsOfNode` gives. An object that `isPassedOver` is not even remembered.
 */
export function* traverse(
    root: unknown,
    rules: IFieldRules,
    visit: (it: IVisit) => boolean,
    fieldsOfNode?: (it: IVisit) => Fields | undefined,
    isPassedOver?: (live: object) => boolean,
): Steps {
    const seen = new Set<unknown>();
    const queue: IVisit[] = [];
    const add = (live: unknown, holder: IVisit | undefined, key: string | number): void => {
        if (isObject(live) && !seen.has(live) && !isPassedOver?.(live)) {
            const kind = kindUnder(live, rules);
            // A node is visited at each of its places, since each may need another node.
            void (kind === "node" || seen.add(live));
            queue.push({ live, kind, holder, key });
        }
    };
    add(root, undefined, "");
    let count = 0;
    for (const it of queue) {
        const { live, kind } = it;
        const pair = visit(it) ? kind !== "plain" && live !== rules.state && rules.types?.of(live)?.pair : null;
        if (pair) {
            add(
                readBox(live, () => pair.save(live)),
                it,
                "value",
            );
        } else if (pair !== null && (kind === "plain" || kind === "instance")) {
            const fields = fieldsOf(live, kind, rules);
            for (const key of Object.keys(fields)) {
                add(fields[key], it, key);
                if (++count % ItemsPerStep === 0) {
                    yield;
                }
            }
        } else if (pair !== null && kind === "node") {
            add(fieldsOfNode?.(it), it, "");
        } else if (pair !== null && kind === "list") {
            const list = live as unknown[];
            for (let index = 0; index < list.length; index++) {
                const start = index;
                index = skipNumbers(list, start);
                add(list[index], it, index);
                if (++count % ItemsPerStep === 0 || index - start > ItemsPerStep) {
                    yield;
                }
            }
        } else if (pair !== null && (kind === "set" || kind === "map")) {
            let index = 0;
            waitingIn(live)?.members?.forEach(([key, value]) => add(value, it, key.id));
            for (const item of live as Iterable<unknown>) {
                if (kind === "map") {
                    add((item as unknown[])[0], it, index++);
                    add(
                        (item as unknown[])[1],
                        it,
                        isObject((item as unknown[])[0]) ? index - 1 : ((item as unknown[])[0] as string),
                    );
                } else {
                    add(item, it, index++);
                }
                if (++count % ItemsPerStep === 0) {
                    yield;
                }
            }
        }
    }
}

/** The index of the first item from `start` on that is no number, or of the last of a step's worth of numbers. */
function skipNumbers(list: readonly unknown[], start: number): number {
    const last = Math.min(list.length - 1, start + 128 * ItemsPerStep);
    let index = start;
    while (index < last && typeof list[index] === "number") {
        index++;
    }
    return index;
}
