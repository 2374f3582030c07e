// A saved part that outlives its spawn, such as the gun that a guard has dropped, goes on as a spawn of its own. To build
// it again, its prefab is run, and the rest of what that makes is disposed of.
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { groupBy } from "../common/groupBy.js";
import { readTransform, writeTransform } from "../motion/place.js";
import { entries, type Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import { argsFields, argsOf, type OwnerMetadata } from "../state/metadata.js";
import { contentOwners, Owner } from "../state/owner.js";
import { reparent } from "../state/places.js";
import type { References } from "../state/references.js";
import type { ISpawn, Spawns } from "./spawns.js";

/** Makes spawns of the saved nodes that are left of one whose root the game has disposed of. */
export function keepParts(state: GameState, spawns: Spawns, { owner }: ISpawn): void {
    const isGoing = (node: Node): boolean =>
        node.isDisposed() || owner.looseNodes.some((top) => node === top || node.isDescendantOf(top));
    const left = new Set([...owner.entries.values()].filter(({ node }) => node && !isGoing(node)));
    const parts = groupBy([...left].reverse(), (entry) => builtLineOf(entry).findLast((each) => left.has(each)));
    parts.forEach((members, top) => splitOff(state, spawns, owner, top as Entry, members));
}

/** Gives the part that `metadata` names the key of the `whole` that its prefab has just made, and disposes of the rest. */
export function takePart(spawns: Spawns, whole: ISpawn, metadata: OwnerMetadata, references: References): ISpawn {
    const { owner } = whole;
    const { key } = owner;
    const { state } = references;
    const top = owner.entries.get(metadata.root!);
    spawns.rekey(whole);
    try {
        if (!top?.node || top === whole.rootEntry) {
            throw new Error(`It no longer makes the part "${metadata.root}", which had outlived its spawn.`);
        }
        const members = [...owner.entries.values()].filter((each) => each.node && builtLineOf(each).includes(top));
        reparent(top.node, null);
        void (metadata.start && writeTransform(top.node, metadata.start));
        return splitOff(state, spawns, owner, top, members, key);
    } finally {
        references.disposeQuietly(`"${whole.root.name}"`, () => state.owners.unloader.close(spawns.remove([whole])));
    }
}

/** An entry, and then those of the nodes that its node was built under. */
function builtLineOf(entry: Entry): Entry[] {
    const line = [entry];
    for (let node: Nullable<Node> = entry.initialParent; node;) {
        const above = entries.get(node);
        void (above && line.push(above));
        node = above ? above.initialParent : node.parent;
    }
    return line;
}

/** Moves `members`, with their assets and the records of what was disposed of under `top`, to a new spawn. */
function splitOff(state: GameState, spawns: Spawns, from: Owner, top: Entry, members: Entry[], key?: string): ISpawn {
    const root = top.node as TransformNode;
    const { prefab, map = state.world.map } = from.metadata;
    const start = top.savesPlace ? {} : { start: readTransform(root) };
    const made = { prefab, ...argsFields(argsOf(from.metadata)), root: top.id, isPart: true };
    const owner = new Owner("", { kind: "spawn", ...made, map, ...start }, from.isChangesOnly);
    Object.assign(owner, { content: root, roots: [root], firstUniqueId: from.firstUniqueId, made: [...from.made] });
    const spawn = { owner, root, rootEntry: top, isJustBuilt: false };
    spawns.rekey(spawn, key);

    for (const node of members.flatMap((each) => [each.node!, ...each.node!.getDescendants()])) {
        void (contentOwners.get(node) === from && contentOwners.set(node, owner));
    }
    const isOwn = (node: Nullable<Node>): boolean => contentOwners.get(node!) === owner;
    const assets = [...from.entries.values()].filter(({ asset }) => asset && [asset.host, ...asset.users].some(isOwn));
    Object.assign(top, { initialParent: null, initialBone: undefined, isPlaceUncertain: true });
    for (const entry of [...members, ...assets]) {
        from.remove(entry);
        entry.join({ types: state.settings.types, shares: state.shares });
        owner.add(entry);
    }
    for (const [, id] of state.owners.unloader.disposedUnder.get(root) ?? []) {
        void (from.disposed.has(id) && owner.setDisposed(from.disposed.get(id)!, id));
    }
    return spawn;
}
