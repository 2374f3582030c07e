// Objects of one owner that share a name are numbered as they come, as in "coin#2". A save records how each was built,
// so that another session can give each the number that it had, in whatever order they come there.
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import CRC32 from "crc-32";
import type { Pawn } from "../common/types.js";
import { readTransform } from "../motion/place.js";
import { entries, type Entry, savedChildNames } from "./entry.js";
import type { OwnerMetadata } from "./metadata.js";

/** How an object was built: hashes of what it is, and of where it stood. An asset has these of its host. */
export interface IMake {
    readonly shape: number;
    /** Above its 32 bits an asset has 20 of a hash of its own built state, such as its colours. */
    readonly place: number;
}

/** One of some objects with one name. It stays when its node is disposed, since that has a record too. */
export interface INamesake extends IMake {
    id: string;
    readonly entry?: Entry;
}

/** For a root that a loader has spawned: its id before it was numbered, and a hash of its prefab and args. */
export const spawnedAs = new WeakMap<Node, { readonly id: string; readonly hash: number }>();

/** Of the nodes that have no entry to keep theirs. */
const makes = new WeakMap<object, IMake>();

/** The namesakes of one owner. */
export class Namesakes {
    public readonly groups = new Map<string, INamesake[]>();
    public stored: OwnerMetadata["namesakes"];

    public has(name: string): boolean {
        return this.groups.has(name);
    }

    /** Adds an entry under its present id, in place of any earlier one with that id. */
    public add(entry: Entry, replacesEarlier = false): void {
        const group = this.groups.get(entry.name) ?? [];
        const kept = replacesEarlier ? group.filter(({ id }) => id !== entry.id) : group;
        kept.push({ id: entry.id, entry, ...makeOf(entry) });
        this.groups.set(entry.name, kept);
        this.stored = undefined;
    }

    /** An entry has turned out to be another owner's. */
    public remove(entry: Entry): void {
        const group = this.groups.get(entry.name);
        const index = group?.findLastIndex((each) => each.entry === entry) ?? -1;
        if (index >= 0 && group!.splice(index, 1) && group!.length === 0) {
            this.groups.delete(entry.name);
        }
        this.stored = undefined;
    }

    /** What a save holds of them: the same list for as long as nothing changes. `saved` has those that are still to come. */
    public store(saved: OwnerMetadata["namesakes"]): OwnerMetadata["namesakes"] {
        const rowsOf = ([name, group]: [string, INamesake[]]): (string | number)[] =>
            group.flatMap(({ id, shape, place }) => [name, id, shape, place]);
        this.stored ??= [...this.groups].flatMap(rowsOf);
        const absent = [...groupsOf(saved)].filter(([name]) => !this.groups.has(name));
        return absent.length > 0 ? [...this.stored, ...absent.flatMap(rowsOf)] : this.stored;
    }

    /** For each name that has two objects that were built alike, one of those. */
    public ties(): Entry[] {
        return [...this.groups.values()].flatMap((group) => {
            const seen = new Set<unknown>();
            return group.find((each) => each.entry?.owner && seen.size === seen.add(keyOfMake(each)).size)?.entry ?? [];
        });
    }
}

/** Whether two objects of one name are different things, such as two models or two kinds of chest. */
export function differInShape(first: Entry, second: Entry): boolean {
    return makeOf(first).shape !== makeOf(second).shape;
}

/** The namesakes that a save holds, by name. */
export function groupsOf(saved: OwnerMetadata["namesakes"] = []): Map<string, INamesake[]> {
    const groups = new Map<string, INamesake[]>();
    for (let at = 0; at < saved.length; at += 4) {
        const [name, id, shape, place] = saved.slice(at, at + 4) as [string, string, number, number];
        void (groups.get(name)?.push({ id, shape, place }) ?? groups.set(name, [{ id, shape, place }]));
    }
    return groups;
}

function makeOf({ node, asset }: Entry): IMake {
    return node ? makeOfNode(node) : asset!.makeWith(makeOfNode(asset!.host));
}

/** A node's shape is its children's names, its vertex count, its prefab and args, and its parent's shape. */
function makeOfNode(node: Nullable<Node>): IMake {
    const entry = entries.get(node!);
    let make = node ? (entry ? entry.make : makes.get(node)) : { shape: 0, place: 0 };
    if (!make) {
        const above = makeOfNode(entry ? entry.initialParent : node!.parent);
        const unsaved = node!.getChildren((child) => !entries.has(child)).map(({ name }) => name);
        const names = [...new Set([...unsaved, ...(savedChildNames.get(node!) ?? [])])].sort();
        const shape = [names, (node as AbstractMesh).getTotalVertices?.(), spawnedAs.get(node!)?.hash];
        const position = (entry?.initial.transform ?? readTransform(node as Pawn))
            .slice(0, 3)
            .map((each) => Math.round(each * 1000));
        // Play says where a spawn is made.
        const isSpawn = entry?.owner?.metadata.kind === "spawn" && entry.owner.roots[0] === node;
        const place = isSpawn ? 0 : CRC32.str(position.join(), above.place);
        make = { shape: CRC32.str(JSON.stringify(shape), above.shape), place };
        void (entry ? (entry.make = make) : makes.set(node!, make));
    }
    return make;
}

/** The same for two objects that were built alike. */
export function keyOfMake({ shape, place }: IMake): string {
    return `${shape} ${place}`;
}
