import { Node } from "@babylonjs/core/node.js";
import { guard } from "../common/notify.js";
import { MaxDepth, SavedRef } from "../common/records.js";
import { type Fields, isPlainObject, setField } from "../common/fields.js";
import { Capture } from "./capture.js";
import type { Entry } from "./entry.js";
import { reparent } from "./places.js";
import { References } from "./references.js";
import type { Restore } from "./restore.js";

/** Gives entries the nodes of newly built sections that their values and parents have been waiting for. */
export function relink(entries: readonly Entry[], built: ReadonlySet<string>, restore: Restore): void {
    const { references } = restore;
    // What is wrong with a value is for a save to say.
    const silent = new References(references.directory, () => undefined);
    const capture = new Capture(silent, "lenient");
    const isBack = (leaf: object): boolean =>
        leaf instanceof Node && leaf.isDisposed() && built.has(silent.refOf(leaf)?.section ?? "");
    for (const entry of entries) {
        const { id, options, waiting } = entry;
        findParent(entry, references);
        // A value may still hold a node that went with its cell, and only reading the value can tell.
        const isAffected =
            (waiting && [...waiting.sections].some((section) => built.has(section))) ||
            guard(
                id,
                () => holds(options.state ? Object.values(options.state) : options.save?.(), isBack),
                silent.report,
            );
        if (isAffected) {
            guard(`Loading "${id}"`, () => reassign(entry, capture.value(entry), built, restore), references.report);
        }
    }
}

function findParent(entry: Entry, references: References): void {
    const { node, waitingParent } = entry;
    const parent = node && waitingParent && references.follow(waitingParent, node.getScene());
    if (parent) {
        entry.waitingParent = undefined;
        if (!node.parent && !parent.isDescendantOf(node)) {
            reparent(node, parent);
        }
    }
}

// Only the fields that name a new node are assigned, so the others keep their identity.
function reassign(entry: Entry, value: unknown, built: ReadonlySet<string>, restore: Restore): void {
    const { options } = entry;
    const live = restore.copyFor(entry, value);
    if (options.state && isPlainObject(value)) {
        const isNew = (leaf: object): boolean => leaf instanceof SavedRef && built.has(leaf.section);
        for (const key of Object.keys(value).filter((each) => holds(value[each], isNew))) {
            setField(options.state as Fields, key, (live as Fields)[key]);
        }
    } else if (value !== undefined) {
        options.load?.(live);
    }
}

/** Whether any object in a value that is no container passes `test`. */
function holds(value: unknown, test: (leaf: object) => boolean, depth = 0): boolean {
    if (typeof value !== "object" || value === null) {
        return false;
    }
    if (depth > MaxDepth) {
        throw new RangeError("The value nests too deep.");
    }
    const isCollection = value instanceof Map || value instanceof Set;
    const items = Array.isArray(value)
        ? value
        : isPlainObject(value)
          ? Object.values(value)
          : isCollection
            ? [...value].flat()
            : null;
    return items ? items.some((item) => holds(item, test, depth + 1)) : test(value);
}
