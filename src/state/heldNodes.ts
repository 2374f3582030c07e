// The nodes that an instance with a `create` holds in its fields. They have no ids: a save finds them by their field.
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { guard } from "../common/notify.js";
import type { Pawn } from "../common/types.js";
import { expectThat } from "../format/faults.js";
import type { BodyState } from "../motion/bodyAdapter.js";
import { isBodyState, readBodyState, writeBodyState } from "../motion/bodyState.js";
import { readTransform, writeTransform } from "../motion/place.js";
import { isEnabled } from "../motion/suspend.js";
import { readVelocity, writeVelocity } from "../motion/velocity.js";
import type { IRestoredHeld } from "../values/context.js";
import { vertexCountOf } from "../values/kinds.js";
import { ChildrenKey } from "../values/tree.js";
import { dependentsOf } from "./content.js";
import { entries } from "./entry.js";
import { readCarried, writeCarried, writeHeldParent } from "./heldParents.js";
import { contentOwners } from "./owner.js";
import type { References } from "./references.js";

/** What is stored of a held node as a value is: its metadata, its children, and under `SaveAll` its assets. */
export function fieldsOfHeld(node: Node, references: References): Fields {
    if (node.isDisposed()) {
        return {};
    }
    const children = node.getChildren((child) => !entries.has(child) && !references.pawns.has(child));
    return {
        metadata: node.metadata ?? null,
        ...references.heldAspects?.fieldsOf(node),
        ...(children.length > 0 && { [ChildrenKey]: children }),
    };
}

/** The rest of its state. `isChild` says that it is stored among its parent's children. */
export function readHeld(node: Node, isChild: boolean, references: References): Fields {
    const { name, id } = node;
    if (node.isDisposed()) {
        return { name, isDisposed: true };
    }
    const pawn = node as Pawn;
    const [velocity, body] = [readVelocity(pawn), readBodyState(pawn)];
    return {
        name,
        ...(id !== name && { id }),
        transform: readTransform(pawn),
        isEnabled: isEnabled(pawn),
        ...(!isChild && { parent: references.anchorsOfParent(node) }),
        ...readCarried(node, references),
        vertices: vertexCountOf(node),
        ...(velocity && { velocity }),
        ...(body && { body }),
        aspects: references.heldAspects?.read(node) ?? { isVisible: node.isVisible },
    };
}

/** The inverse of both, for all that the value `name` holds. Each step is done for all before the next. */
export function writeHeld(all: readonly IRestoredHeld[], name: string, references: References): void {
    const { heldAspects, report } = references;
    const each = <T extends IRestoredHeld>(list: readonly T[], step: (held: T) => void): void =>
        list.forEach((held) => guard(`Setting "${held.live.name}" of "${name}"`, () => step(held), report));
    const present = all.filter(({ state }) => !state.isDisposed);
    const nodes = present.filter((held): held is IRestoredHeld & { live: Node; fields: Fields } => !!held.fields);
    const children = new Set<Node>();
    each(nodes, ({ live: node, state, fields }) => {
        if (typeof state.name === "string") {
            // Games number their nodes, and keep that name or id to find them by.
            Object.assign(node, { name: state.name, id: typeof state.id === "string" ? state.id : state.name });
        }
        node.metadata = fields.metadata;
        heldAspects?.writeFields(node, fields);
        for (const child of (fields[ChildrenKey] ?? []) as Node[]) {
            children.add(child);
            child.parent = node;
        }
    });
    each(nodes, ({ live: node, state: { parent } }) => {
        void (Array.isArray(parent) && !children.has(node) && writeHeldParent(node, parent, references));
    });
    each(present, ({ live, state }) => heldAspects?.write(live, state.aspects, true));
    each(nodes, ({ live, state }) => writePlace(live as Pawn, state, references));
    each(present, ({ live, state: { aspects } }) => {
        if (heldAspects) {
            heldAspects.write(live, aspects, false);
        } else if (isPlainObject(aspects) && typeof aspects.isVisible === "boolean") {
            (live as Node).isVisible = aspects.isVisible;
        }
    });
    each(all, ({ live, state, fields }) => {
        void (
            state.isDisposed && (fields ? (live as Node).isDisposed() || live.dispose() : heldAspects?.dispose(live))
        );
    });
}

function writePlace(pawn: Pawn, state: Fields, references: References): void {
    const { transform, velocity = null, body, carried } = state;
    const isNumbers = (value: unknown, ...lengths: number[]): value is number[] =>
        Array.isArray(value) && lengths.includes(value.length) && value.every((each) => typeof each === "number");
    expectThat(
        isNumbers(transform, 9, 10) &&
            (velocity === null || isNumbers(velocity, 6)) &&
            (body === undefined || isBodyState(body)),
        "a node is malformed",
    );
    pawn.setEnabled(state.isEnabled === true);
    writeTransform(pawn, transform);
    writeCarried(pawn, Array.isArray(carried) ? carried : [], references);
    writeBodyState(pawn, body as BodyState | undefined);
    writeVelocity(pawn, velocity);
}

/** Disposes of nodes that instances have left behind, but for those that are saved or that others are made from. */
export function disposeHeld(nodes: Iterable<Node>, references: References): void {
    const going = new Set(
        [...nodes].filter((node) => !node.isDisposed() && !references.refOf(node) && !contentOwners.has(node)),
    );
    const isNeeded = (node: Node): boolean =>
        [...dependentsOf(node), ...node.getChildren((child) => entries.has(child))].some(
            (each) => !isPartOfAny(each, going),
        );
    for (const node of [...going].filter((each) => !isNeeded(each))) {
        guard(`Disposing of "${node.name}"`, () => node.isDisposed() || node.dispose(), references.report);
    }
}

function isPartOfAny(node: Nullable<Node>, roots: ReadonlySet<Node>): boolean {
    return node !== null && !entries.has(node) && (roots.has(node) || isPartOfAny(node.parent, roots));
}
