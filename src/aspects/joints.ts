import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { isPlainObject } from "../common/fields.js";
import { bodyOf } from "../motion/kinds.js";
import { type Joint, jointsOf } from "../motion/mendableJoints.js";
import { entries } from "../state/entry.js";
import { isSameData } from "../values/storedData.js";
import { type IAspect, type IAspectContext, reportLoss } from "./aspect.js";

/** A joint that play made: the name of the node at its other end, and its type and pivots where they are known. */
type Made = [other: string, form: number[]];

type Joints = {
    /** The keys of the built joints that were whole and are broken, or the reverse. */
    changed: string[];
    made: Made[];
};

/** `key` is the name of the node at its other end, numbered where that has several. */
type Built = readonly { readonly joint: Joint; readonly key: string; readonly isWhole: boolean }[] | undefined;

const None: readonly never[] = [];

/** Which joints of a node's body play has broken or made. Both ends save a built joint, since either may be unsaved. */
export const joints: IAspect<TransformNode, Joints, Built> = {
    name: "joints",
    endsWithNode: true,
    hold: (node) => holdMore(node, undefined),
    holdMore,
    read: (node, built) => {
        if (!built && allOf(node).length === 0) {
            return undefined;
        }
        // One whose other node is gone, as with an unloaded cell, comes back with that node or not at all.
        const changed = (built ?? []).filter(
            ({ joint, isWhole }) => !otherOf(joint, node).isDisposed() && joint.isWhole !== isWhole,
        );
        const made = madeOf(node).filter(({ isWhole }) => isWhole);
        return changed.length + made.length === 0
            ? undefined
            : { changed: changed.map(({ key }) => key), made: made.map((joint) => describe(joint, node)) };
    },
    fits: (value) =>
        isPlainObject(value) &&
        Array.isArray(value.changed) &&
        Array.isArray(value.made) &&
        value.made.every((each) => Array.isArray(each?.[1])),
    write: (node, value, built, context) => {
        for (const { joint, key, isWhole } of built ?? []) {
            joint.isWhole = isWhole !== (value?.changed.includes(key) ?? false);
        }
        writeMade(node, value?.made ?? [], context);
    },
};

function holdMore(node: TransformNode, built: Built): Built {
    const added = allOf(node).filter((joint) => !built?.some((each) => each.joint === joint));
    const all = [...(built ?? None)];
    for (const joint of added) {
        const { name } = otherOf(joint, node);
        const count = all.filter((each) => otherOf(each.joint, node).name === name).length;
        joint.isBuilt = true;
        all.push({ joint, key: count === 0 ? name : `${name}#${count + 1}`, isWhole: joint.isWhole });
    }
    return all.length > 0 ? all : undefined;
}

function allOf(node: TransformNode): readonly Joint[] {
    const body = bodyOf(node);
    return body ? jointsOf(body) : None;
}

/** A joint that play made is saved by one end: its child if `SaveAll` covers that. */
function madeOf(node: TransformNode): Joint[] {
    return allOf(node).filter(({ isBuilt, ends }) => {
        const child = ends[1].body.transformNode;
        return !isBuilt && (child === node || !entries.get(child)?.aspects);
    });
}

function otherOf({ ends: [parent, child] }: Joint, node: TransformNode): TransformNode {
    return (parent.body.transformNode === node ? child : parent).body.transformNode;
}

function describe(joint: Joint, node: TransformNode): Made {
    const { constraint } = joint;
    const pivots = [constraint?.options.pivotA, constraint?.options.pivotB].flatMap((each) => each?.asArray() ?? []);
    return [otherOf(joint, node).name, constraint ? [constraint.type, ...pivots] : []];
}

/** Those that the save lacks are disabled and not disposed of, so that a later save of this page can have them again. */
function writeMade(node: TransformNode, saved: readonly Made[], context: IAspectContext): void {
    const left = new Set(madeOf(node));
    for (const made of saved) {
        const isIt = (joint: Joint): boolean => {
            const [other, form] = describe(joint, node);
            return other === made[0] && (form.length === 0 || made[1].length === 0 || isSameData(form, made[1]));
        };
        const joint = [...left].find((each) => each.isWhole && isIt(each)) ?? [...left].find(isIt);
        if (joint) {
            left.delete(joint);
            joint.isWhole = true;
        } else if (!allOf(node).some((each) => each.isBuilt && isIt(each))) {
            reportLoss(context, `had a joint to "${made[0]}" that play made. Make it again in onRestored.`);
        }
    }
    left.forEach((joint) => (joint.isWhole = false));
}
