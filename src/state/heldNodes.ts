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
import { isObject, vertexCountOf } from "../values/kinds.js";
import { copyData, isSameData } from "../values/storedData.js";
import { registryOf } from "./builds.js";
import { dependentsOf } from "./content.js";
import { entries } from "./entry.js";
import { readCarried, writeCarried, writeHeldParent } from "./heldParents.js";
import { contentOwners } from "./owner.js";
import type { References } from "./references.js";

/** The state of a held node and of its descendants. */
export function readHeld(node: Node, references: References): Fields {
    const { name, id, metadata } = node;
    if (node.isDisposed()) {
        return { name, isDisposed: true };
    }
    const pawn = node as Pawn;
    const looks = registryOf(node.getScene()).looks?.read(node, references);
    const [velocity, body] = [readVelocity(pawn), readBodyState(pawn)];
    const children = node.getChildren((child) => !entries.has(child)).map((child) => readHeld(child, references));
    const flags = Object.fromEntries(flagsOf(node).map((flag) => [flag, (node as unknown as Fields)[flag]]));
    const state = { name, transform: readTransform(pawn), isEnabled: isEnabled(pawn), ...flags };
    const own = { ...(id !== name && { id }), ...(isPlainObject(metadata) && { metadata: plainDataOf(metadata) }) };
    return {
        ...state,
        ...own,
        ...readCarried(node, references),
        vertices: vertexCountOf(node),
        ...(velocity && { velocity }),
        ...(body && { body }),
        ...(looks && { looks }),
        children,
    };
}

/** The inverse of `readHeld`. Children go by their order if they are as many as were saved, and otherwise by name. */
export function writeHeld(node: Node, state: Fields, references: References): void {
    const { transform, velocity = null, body, looks, children } = state;
    if (state.isDisposed) {
        return void (node.isDisposed() || node.dispose());
    }
    const isNumbers = (value: unknown, ...lengths: number[]): value is number[] =>
        Array.isArray(value) && lengths.includes(value.length) && value.every((each) => typeof each === "number");
    const isWellFormed =
        Array.isArray(children) && children.every(isPlainObject) && (body === undefined || isBodyState(body));
    expectThat(
        isWellFormed && isNumbers(transform, 9, 10) && (velocity === null || isNumbers(velocity, 6)),
        "a node is malformed",
    );
    const pawn = node as Pawn;
    if (typeof state.name === "string") {
        // Games number their nodes, and keep that name or id to find them by.
        Object.assign(node, { name: state.name, id: typeof state.id === "string" ? state.id : state.name });
    }
    if (isPlainObject(state.metadata)) {
        node.metadata = withData(node.metadata, state.metadata);
    }
    node.setEnabled(state.isEnabled === true);
    if (isPlainObject(looks)) {
        registryOf(node.getScene()).looks?.write(node, looks, references);
    }
    for (const name of flagsOf(node)) {
        if (state[name] !== undefined && typeof state[name] === typeof (node as unknown as Fields)[name]) {
            Object.assign(node, { [name]: state[name] });
        }
    }
    if (Array.isArray(state.parent)) {
        writeHeldParent(node, state.parent, references);
    }
    writeTransform(pawn, transform);
    writeCarried(node, Array.isArray(state.carried) ? state.carried : [], references);
    writeBodyState(pawn, body as BodyState | undefined);
    writeVelocity(pawn, velocity);
    const present = node.getChildren((child) => !entries.has(child));
    const isSameCount = present.length === children.length;
    for (const saved of children as Fields[]) {
        const index = isSameCount ? 0 : present.findIndex(({ name }) => name === saved.name);
        if (index >= 0) {
            writeHeld(present.splice(index, 1)[0], saved, references);
        } else {
            const message = `The node "${node.name}" had the child "${saved.name}", which its create has not made again.`;
            references.report({ code: "missingObject", message });
        }
    }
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

/** The names of the flags and numbers that are saved of a held node. An instance has the visibility of its source. */
function flagsOf(node: Node): string[] {
    const ofMesh = ["isVisible", "checkCollisions", "isPickable", ...("sourceMesh" in node ? [] : ["visibility"])];
    return "isPickable" in node ? ofMesh : [];
}

/** The primitives of some metadata, also in lists and nested. Whatever else it holds is for `create` to put there. */
function plainDataOf(metadata: Fields, above: readonly Fields[] = []): Fields {
    const isPrimitive = (value: unknown): boolean => !isObject(value) && typeof value !== "symbol";
    const fields = Object.entries(metadata).flatMap(([key, value]): [string, unknown][] => {
        if (isPlainObject(value)) {
            return above.length < 4 && !above.includes(value) ? [[key, plainDataOf(value, [...above, metadata])]] : [];
        }
        const isList = Array.isArray(value) && value.every(isPrimitive);
        return isList || isPrimitive(value) ? [[key, isList ? [...value] : value]] : [];
    });
    return Object.fromEntries(fields);
}

/** `live` if it has this data already, and otherwise a copy with it, since clones share their metadata. */
function withData(live: unknown, data: Fields): Fields {
    const present = isPlainObject(live) ? live : {};
    const changes = Object.entries(data)
        .map(([key, value]): [string, unknown] => [
            key,
            isPlainObject(value) ? withData(present[key], value) : copyData(value),
        ])
        .filter(([key, value]) => value !== present[key] && !(Array.isArray(value) && isSameData(value, present[key])));
    return changes.length > 0 ? { ...present, ...Object.fromEntries(changes) } : present;
}

function isPartOfAny(node: Nullable<Node>, roots: ReadonlySet<Node>): boolean {
    return node !== null && !entries.has(node) && (roots.has(node) || isPartOfAny(node.parent, roots));
}
