// Restores and disposes of the nodes that an instance with a `create` holds.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { guard } from "../common/notify.js";
import { SavedRef } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { expectThat } from "../format/faults.js";
import type { BodyState } from "../motion/bodyAdapter.js";
import { isBodyState, writeBodyState } from "../motion/restoreBodyState.js";
import { parentOf, writeParent } from "../motion/bones.js";
import { writeTransform } from "../motion/place.js";
import { writeVelocity } from "../motion/velocity.js";
import type { IRestoredHeld } from "../values/context.js";
import { type CreatedAsset, createdThings } from "../values/createdAssets.js";
import { isObject } from "../values/kinds.js";
import { placeOfVector, vectorAt, VectorPaths, VectorPrefix } from "../values/nodeVectors.js";
import { disposeInstances } from "../values/takeOut.js";
import { ChildrenKey } from "../values/tree.js";
import { isMovedBy, placePathsOf, writtenPathsOf } from "../values/writtenVectors.js";
import { dependentsOf, newerIn, newerNodesIn } from "./content.js";
import { entries } from "./entry.js";
import type { GameState } from "./gameState.js";
import { carriedBy, flagsOf } from "./heldNodes.js";
import type { Anchor } from "./metadata.js";
import { contentOwners } from "./owner.js";
import { reparent } from "./places.js";
import type { References } from "./references.js";
import { writeLooks } from "./writeLooks.js";

/** What `References` does to held nodes and their instances. */
export const heldWriter = {
    writeHeld,
    watchNodes,
    dropCarried,
    disposeHeld,
    disposeQuietly,
    disposeInstances,
    writtenPathsOf,
};

/** The type of `heldWriter`. */
export type HeldWriter = typeof heldWriter;

/** Runs some of the game's code, and adds the nodes that it makes to `made`. What it spawns is disposed again, since the load builds the saved spawns itself. */
function watchNodes<T>(state: GameState, made: Set<Node>, run: () => T, onAssets: (assets: CreatedAsset[]) => void): T {
    const { scene } = state.world;
    const build = state.owners.builds.begin(scene);
    try {
        return build.run(run);
    } finally {
        newerNodesIn(scene, build.firstUniqueId).forEach((node) => made.add(node));
        const lists: CreatedAsset[][] = [scene.particleSystems as ParticleSystem[], scene.animationGroups];
        const others = lists.flatMap((list) => newerIn(list, build.firstUniqueId));
        [...made, ...build.assets, ...others].forEach((thing) => createdThings.add(thing));
        onAssets([...build.assets.filter((asset) => "getBindedMeshes" in asset), ...others]);
        build.isAdopted = true;
        build.end();
    }
}

/** The inverse of both, for all that the value `name` holds. Each step is done for all before the next. */
function writeHeld(all: readonly IRestoredHeld[], name: string, references: References): void {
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
    each(nodes, ({ live, state, maybeShared }) => maybeShared?.size && copySharedVectors(live, state, maybeShared));
    each(present, ({ live, state }) => heldAspects?.write(live, state.aspects, true));
    each(nodes, ({ live, state }) => writePlace(live as Pawn, state, references));
    each(present, ({ live, state: { aspects } }) => {
        if (heldAspects) {
            heldAspects.write(live, aspects, false);
        } else if (isPlainObject(aspects)) {
            flagsOf(live).forEach((flag) => flag in aspects && Object.assign(live, { [flag]: aspects[flag] }));
        }
    });
    void (heldAspects || guard(`Setting the colours of "${name}"`, () => writeLooks(nodes, report), report));
    each(nodes, ({ live, fields }) => shareVectors(live, fields));
    each(all, ({ live, state, fields }) => {
        void (
            state.isDisposed && (fields ? (live as Node).isDisposed() || live.dispose() : heldAspects?.dispose(live))
        );
    });
}

/** Gives a node the vectors and colours that it had in common with a value. They have the saved content, as its own do. */
function shareVectors(node: Node, fields: Fields): void {
    for (const path of VectorPaths) {
        const vector = fields[VectorPrefix + path];
        if (isObject(vector) && "asArray" in vector && vector !== vectorAt(node, path)) {
            Reflect.set(placeOfVector(node, path), path, vector);
        }
    }
}

/** Gives a node its own copy of each vector that the game may share, and that its saved transform would change. */
function copySharedVectors(node: Node, { transform }: Fields, maybeShared: ReadonlySet<object>): void {
    const vectors = node as unknown as Record<string, Vector3 | undefined>;
    for (const key of placePathsOf(node)) {
        const vector = vectors[key];
        void (
            vector &&
            maybeShared.has(vector) &&
            isMovedBy(transform, key, vector) &&
            (vectors[key] = vector.clone())
        );
    }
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

/** Gives a held node the parent that `anchors` lead to. An unsaved one is left to `create`, since nothing tells it from its namesakes. */
function writeHeldParent(node: Node, anchors: readonly Anchor[], references: References): void {
    const isSaved = anchors.some(({ ref, player, section }) => (ref ?? player ?? section) !== undefined);
    const parent = isSaved ? references.follow(anchors, node.getScene()) : null;
    if (parent || anchors.length === 0) {
        void (parent !== parentOf(node) && writeParent(node as Pawn, parent, anchors[0]?.bone));
    } else if (isSaved || !node.parent) {
        const message = `The node "${node.name}" had a parent that is not in the game, or that its create has not given it.`;
        references.report({ code: "missingReference", message });
    }
}

/** Puts the saved nodes that were under a held one there again. */
function writeCarried(node: Node, carried: readonly [SavedRef, number[]][], references: References): void {
    for (const [ref, transform] of carried) {
        const child = ref instanceof SavedRef && (references.nodeOf(ref) as Pawn | null);
        if (child && parentOf(child) !== node) {
            writeParent(child, node);
            writeTransform(child, transform);
        }
    }
}

/** Disposes of nodes that instances have left behind, but for those that are saved or that others are made from. */
function disposeHeld(nodes: Iterable<Node>, references: References): void {
    const going = new Set([...nodes].filter((node) => mayGo(node, references)));
    const isNeeded = (node: Node): boolean =>
        [...dependentsOf(node), ...node.getChildren((child) => entries.has(child))].some(
            (each) => !isPartOfAny(each, going),
        );
    for (const node of [...going].filter((each) => !isNeeded(each))) {
        disposeQuietly(`"${node.name}"`, () => node.isDisposed() || node.dispose(), references);
    }
}

/**
 * Runs the disposal of `what` for a restore. The game may take that for a death in play, and make debris or loot, which
 * is disposed of too.
 */
function disposeQuietly(what: string, dispose: () => unknown, references: References): void {
    const { scene } = references.state.world;
    const first = scene.getUniqueId();
    const disposeOf = (each: string, run: () => unknown): unknown =>
        guard(`Disposing of ${each}`, run, references.report);
    disposeOf(what, dispose);
    if (scene.getUniqueId() > first + 1) {
        const isNew = ({ uniqueId }: { uniqueId: number }): boolean => uniqueId > first;
        for (const node of scene.rootNodes.filter((each) => isNew(each) && mayGo(each, references))) {
            disposeOf(`"${node.name}"`, () => node.dispose());
        }
        (scene.particleSystems as ParticleSystem[]).filter(isNew).forEach((system) => system.dispose(false));
    }
}

function isPartOfAny(node: Nullable<Node>, roots: ReadonlySet<Node>): boolean {
    return node !== null && !entries.has(node) && (roots.has(node) || isPartOfAny(node.parent, roots));
}

/** Takes the saved nodes off a held one and its descendants, so that they are not disposed with it. */
function dropCarried(node: Node, references: References): void {
    carriedBy(node, references).forEach((child) => reparent(child, null));
    node.getChildren().forEach((child) => dropCarried(child, references));
}

function mayGo(node: Node, references: References): boolean {
    return !node.isDisposed() && !references.refOf(node) && !contentOwners.has(node);
}
