import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { attachWaitingOn } from "../common/nodeBehavior.js";
import { guard } from "../common/notify.js";
import type { Pawn } from "../common/types.js";
import { entries } from "../snapshot/entry.js";
import { contentOwners, type Owner } from "../snapshot/owner.js";
import { reparent } from "../snapshot/places.js";
import { registryOf } from "../snapshot/registry.js";
import type { IBuild } from "./builds.js";
import { type Content, rootsOf, show } from "./content.js";
import { nameWithin, type Ownership } from "./ownership.js";
import type { Stage } from "./stage.js";

/** Takes in what a builder returned, and disposes of it when its map, cell or spawn goes. */
export class Adoption {
    private readonly _contents = new WeakMap<Owner, Content>();

    public constructor(
        private readonly _stage: Stage,
        private readonly _ownership: Ownership,
    ) {}

    /** Makes the saved nodes of `content` the owner's, designed as they are now. */
    public adopt(owner: Owner, content: Content, build: IBuild): void {
        show(content);
        this._contents.set(owner, content);
        this._stage.owners.set(owner.key, owner);
        this._claim(owner, content, build).forEach((node) => this.adoptNode(owner, node));
    }

    /** Makes one node's entry the owner's, if it has one. */
    public adoptNode(owner: Owner, node: Node, isQuiet = false): void {
        attachWaitingOn(node as Pawn);
        const entry = entries.get(node);
        if (entry) {
            registryOf(node.getScene()).unsorted.delete(entry);
            entry.owner?.remove(entry);
            entry.isDoubtful = false;
            entry.batch = owner;
            nameWithin(owner, entry);
            entry.designValues(this._stage.types);
            this._stage.designs.recall(entry);
            entry.designNode();
            this._ownership.enrol(owner, entry, isQuiet);
        }
    }

    /** Disposes of content that nobody wants any more, leaving no trace in saves. */
    public discard(owner: Owner, content: Content, build: IBuild): void {
        this._contents.set(owner, content);
        this._claim(owner, content, build).forEach((node) => this.adoptNode(owner, node, true));
        this.close(owner);
    }

    /** Disposes of an owner's content. Whatever others have put in it is taken out first. */
    public close(owner: Owner): void {
        const stage = this._stage;
        const nodes = [...owner.entries.values(), ...owner.duplicates].flatMap(({ node }) => node ?? []);
        const content = this._contents.get(owner);
        if (content) {
            const references = stage.references();
            for (const guest of this._guestsOf(owner, [...owner.roots, ...nodes])) {
                const entry = entries.get(guest);
                if (entry && owner.facts.kind === "cell") {
                    entry.waitingParent = references.anchorsOf(guest.parent);
                }
                reparent(guest as Pawn, null);
            }
        }
        this.forget(owner);
        if (content) {
            // A node that the game has moved out of the content is still the content's.
            this.disposeQuietly([content, ...nodes]);
        }
    }

    /** Disposes of things that are only being unloaded: what they spawn as they go, such as loot, goes with them. */
    public disposeQuietly(things: readonly (Content | Node | Scene)[]): void {
        const build = this._ownership.builds.begin(this._stage.homeScene);
        for (const thing of things) {
            if (!(thing instanceof Node && thing.isDisposed())) {
                guard("Disposing content", () => build.run(() => thing.dispose()), this._stage.report);
            }
        }
        build.end();
    }

    /** Stops saving an owner, and leaves its content as it is. */
    public forget(owner: Owner): void {
        owner.isClosed = true;
        owner.entries.forEach((entry) => this._stage.designs.remember(entry));
        owner.entries.clear();
        owner.roots = [];
        this._contents.delete(owner);
        if (this._stage.owners.get(owner.key) === owner) {
            this._stage.owners.delete(owner.key);
        }
    }

    /** Marks the content's nodes as the owner's, and returns them. */
    private _claim(owner: Owner, content: Content, build: IBuild): Node[] {
        owner.roots = rootsOf(content);
        const views = this._playersNodes();
        const claimed: Node[] = [];
        for (const root of [...owner.roots, ...build.extras.splice(0)]) {
            if (root.isDisposed() || contentOwners.get(root) === owner) {
                continue;
            }
            // A builder may hang an older pawn, camera or saved node under its new root; that stays whose it was.
            const isOlder = (node: Node): boolean =>
                node.uniqueId < build.firstUniqueId && root.uniqueId > build.firstUniqueId;
            walk(root, (node) => {
                const isGuest = isOlder(node) && (views.has(node) || entries.has(node));
                if (node !== root && (isGuest || contentOwners.get(node)?.isClosed === false)) {
                    return false;
                }
                contentOwners.set(node, owner);
                claimed.push(node);
                return true;
            });
        }
        return claimed;
    }

    private _guestsOf(owner: Owner, tops: readonly Node[]): Set<Node> {
        const views = this._playersNodes();
        const guests = new Set<Node>();
        const seen = new Set<Node>();
        for (const top of tops) {
            walk(top, (node) => {
                const holder = entries.get(node)?.owner ?? contentOwners.get(node);
                if (holder ? holder !== owner && !holder.isClosed : views.has(node)) {
                    guests.add(node);
                    return false;
                }
                return seen.size < seen.add(node).size;
            });
        }
        return guests;
    }

    private _playersNodes(): Set<Nullable<Node>> {
        return new Set(
            [...this._stage.players].flatMap(({ camera, starts }) => [
                camera,
                ...starts.firsts.map(({ pawn }) => pawn),
            ]),
        );
    }
}

/** Visits a node, and its children for as long as `visit` returns true. */
function walk(node: Node, visit: (node: Node) => boolean): void {
    if (visit(node)) {
        node.getChildren().forEach((child) => walk(child, visit));
    }
}
