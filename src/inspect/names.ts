import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { SavedRef } from "../common/records.js";

/** What the checker calls a thing. */
export interface IName {
    /** The same in each reading, also if the thing is built again. */
    readonly key: string;
    /** What a difference shows. */
    readonly id: string;
}

/** A name without its numbers, which games often count up for each thing that they make. */
export function withoutNumbers(name: string): string {
    return name.replace(/\d+/g, "");
}

/** Names the things of one game's scene, over any number of readings. */
export class Names {
    private readonly _names = new WeakMap<object, IName>();
    private _taken = new Set<string>();
    private _inScene = new Set<Node>();
    private readonly _counts = new Map<string, number>();
    /**
     * For the last two readings: the keys of their nodes, by name and position. Each moment is read twice, and a node
     * that ignores the frame's length moves in between.
     */
    private _byPlace: readonly Map<string, string[]>[] = [];

    /** With `other`, the first reading follows on that one's last, as for a game that was started again. */
    public constructor(
        private readonly _refOf: (node: Node) => SavedRef | undefined,
        other?: Names,
    ) {
        this._byPlace = other?._byPlace ?? this._byPlace;
    }

    /**
     * Starts a reading. Of several new nodes with one name, each takes the key of the one that stood at its place, so
     * that the order in which they were made again is no difference.
     */
    public begin(nodes: readonly Node[], others: readonly object[]): void {
        this._taken = new Set([...nodes, ...others].flatMap((thing) => this._names.get(thing)?.key ?? []));
        this._counts.clear();
        const byPlace = new Map<string, string[]>();
        const all = (this._inScene = new Set(nodes));
        let level = nodes.filter(({ parent }) => !parent || !all.has(parent));
        for (; level.length > 0; level = level.flatMap((node) => node.getChildren((child) => all.has(child)))) {
            level.sort((a, b) => a.uniqueId - b.uniqueId);
            const found = level.map((node) => ({ node, places: this._placesOf(node) }));
            for (const [choice, known] of [0, 1].flatMap((at) => this._byPlace.map((each) => [at, each] as const))) {
                for (const { node, places } of found.filter((each) => !this._names.has(each.node))) {
                    const keys = known.get(places[choice]) ?? [];
                    while (keys.length > 0 && this._taken.has(keys.at(-1)!)) {
                        keys.pop();
                    }
                    if (keys.length > 0) {
                        this._give(node, { key: keys.pop()!, id: this._describe(node).id });
                    }
                }
            }
            for (const { node, places } of found) {
                const { key } = this.ofNode(node);
                places.forEach((place) => (byPlace.get(place) ?? byPlace.set(place, []).get(place)!).push(key));
            }
        }
        byPlace.forEach((keys) => keys.reverse());
        this._byPlace = [...this._byPlace.slice(-1), byPlace];
    }

    public ofNode(node: Node): IName {
        const known = this._names.get(node);
        if (known) {
            return known;
        }
        const { key, id } = this._describe(node);
        // One that is in no scene, such as a container's root, has no place by which to tell it from its namesakes.
        return this._inScene.has(node) ? this.claim(node, key, id) : { key, id };
    }

    /** A thing keeps the key that it had. A new one takes the first that none of its namesakes has. */
    public claim(thing: object, base: string, id: string): IName {
        const known = this._names.get(thing);
        if (known) {
            return known;
        }
        let count = (this._counts.get(base) ?? 0) + 1;
        while (this._taken.has(`${base}#${count}`)) {
            count++;
        }
        this._counts.set(base, count);
        return this._give(thing, { key: `${base}#${count}`, id });
    }

    /** As `claim`, but a new thing may share the key of an old one that is still there. */
    public keep(thing: object, key: string, id: string): IName {
        return this._names.get(thing) ?? this._give(thing, { key, id });
    }

    private _give(thing: object, name: IName): IName {
        this._names.set(thing, name);
        this._taken.add(name.key);
        return name;
    }

    /** A saved node goes by its record, and any other by its parent and its id. */
    private _describe(node: Node, ownId = node.id): IName {
        const ref = this._refOf(node);
        const parent = node.parent && this.ofNode(node.parent);
        const key = ref ? `${ref.section} ${ref.id}` : `${parent?.key ?? "node"}/${ownId}`;
        return { key, id: parent ? `${parent.id}/${node.id}` : node.id };
    }

    /** Its position with its own name, and with that name's numbers left out. */
    private _placesOf(node: Node): string[] {
        const position = (node as TransformNode).position?.asArray().map((number) => Math.round(number * 1000));
        return [node.id, withoutNumbers(`${node.id}`)].map(
            (id, at) => `${at} ${this._describe(node, id).key} ${position}`,
        );
    }
}
