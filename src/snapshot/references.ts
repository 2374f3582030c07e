import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import { SavedRef } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import type { IValueContext } from "../values/context.js";
import type { TypeRegistry } from "../values/types.js";
import { entries, type Entry } from "./entry.js";
import { type Anchor, keyOf } from "./facts.js";
import type { Ledger } from "./ledger.js";
import { contentOwners, type Owner } from "./owner.js";

/** The live game, as a capture or a restore sees it. */
export interface IDirectory {
    readonly scene: Scene;
    /** The open map. */
    readonly map: Nullable<string>;
    /** By section key. */
    readonly owners: ReadonlyMap<string, Owner>;
    readonly ledger: Ledger;
    readonly types: TypeRegistry;
    /** Each possessed node with its player's id. */
    pawns(): Map<Node, string>;
}

/** Turns nodes into names and back, for the length of one capture or restore. */
export class References {
    public pawns: Map<Node, string>;
    public readonly values: IValueContext;

    public constructor(
        public readonly directory: IDirectory,
        public readonly report: Report,
    ) {
        this.pawns = directory.pawns();
        this.values = {
            types: directory.types,
            report,
            refOf: (node) => this.refOf(node) ?? this.pawnRefOf(node),
            nodeOf: (ref) => this.nodeOf(ref),
            isExpected: ({ section }) => this.isExpected(section),
        };
    }

    /** The player whose pawn `node` is, or is under. */
    public playerOf(node: Nullable<Node>): string | undefined {
        for (let each = node; each; each = each.parent) {
            const player = this.pawns.get(each);
            if (player !== undefined) {
                return player;
            }
        }
        return undefined;
    }

    /** The part that an entry is in now. */
    public partOf(entry: Entry): string {
        const isPlayers = entry.node ? this.playerOf(entry.node) !== undefined : entry.owner?.facts.kind === "player";
        return entry.group ?? (isPlayers ? "players" : "world");
    }

    /** The reference to a saved node, also to one that went with its cell or map. */
    public refOf(node: Node): SavedRef | undefined {
        const entry = entries.get(node);
        if (entry?.owner) {
            return entry.owner.duplicates.has(entry) ? undefined : new SavedRef(entry.owner.key, entry.id);
        }
        return entry && !node.isDisposed() ? new SavedRef(keyOf("game"), entry.id) : undefined;
    }

    /** The reference to a pawn that is saved only with its player. */
    public pawnRefOf(node: Node): SavedRef | undefined {
        const player = this.pawns.get(node);
        return player === undefined ? undefined : new SavedRef(keyOf("pose", player), "pawn");
    }

    public nodeOf({ section, id }: SavedRef): Nullable<Pawn> {
        const entry = this.directory.owners.get(section)?.entries.get(id);
        const pawn = entry ? undefined : [...this.pawns].find(([, player]) => keyOf("pose", player) === section);
        return entry?.node ?? (pawn?.[0] as Pawn) ?? null;
    }

    /** Whether a section that is not built now may be later. */
    public isExpected(section: string): boolean {
        const { owners, ledger } = this.directory;
        return !owners.has(section) && (ledger.sections.has(section) || /^(map|cell):/.test(section));
    }

    /** Whether one of the anchors starts from something that may be built later. */
    public leadsToExpected(anchors: readonly Anchor[]): boolean {
        return anchors.some(({ ref, section }) => this.isExpected(ref?.section ?? section ?? ""));
    }

    /** The ways to a node, best first: from its nearest saved ancestor or its content, and from the pawn above it. */
    public anchorsOf(node: Nullable<Node>): Anchor[] {
        const anchors: Anchor[] = [];
        const path: string[] = [];
        for (let each = node; each; each = each.parent) {
            const ref = anchors.length === 0 ? this.refOf(each) : undefined;
            if (ref) {
                anchors.push({ ref, path: [...path] });
            }
            const player = this.pawns.get(each);
            if (player !== undefined) {
                return [...anchors, { player, path }];
            }
            path.unshift(each.id);
            const owner = contentOwners.get(each);
            if (anchors.length === 0 && owner?.roots.includes(each)) {
                // A lone root may be named anew each time, so the way leaves it out.
                anchors.push({ section: owner.key, path: path.slice(owner.roots.length === 1 ? 1 : 0) });
            }
        }
        return node && anchors.length === 0 ? [{ path }] : anchors;
    }

    /** The node of `scene` that the first good anchor leads to. */
    public follow(anchors: readonly Anchor[], scene: Scene): Nullable<Node> {
        for (const anchor of anchors) {
            const node = this._followOne(anchor, scene);
            if (node?.getScene() === scene && !node.isDisposed()) {
                return node;
            }
        }
        return null;
    }

    private _followOne({ ref, section, player, path }: Anchor, scene: Scene): Nullable<Node> {
        if (player !== undefined) {
            // Another pawn may lack the hand that held it; then the pawn itself holds it.
            const pawn = [...this.pawns].find(([, id]) => id === player)?.[0] ?? null;
            return descend(pawn, path) ?? pawn;
        }
        if (ref) {
            return descend(this.nodeOf(ref), path);
        }
        const roots = section === undefined ? scene.rootNodes : (this.directory.owners.get(section)?.roots ?? []);
        if (section !== undefined && roots.length === 1) {
            return descend(roots[0], path);
        }
        return descend(roots.find(({ id }) => id === path[0]) ?? null, path.slice(1));
    }
}

function descend(from: Nullable<Node>, path: readonly string[]): Nullable<Node> {
    return path.reduce((node, id) => node?.getChildren((child) => child.id === id)[0] ?? null, from);
}
