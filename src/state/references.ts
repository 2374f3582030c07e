import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import { SavedRef } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { ready, runNow, type Steps } from "../format/steps.js";
import { parentOf, readBone } from "../motion/bones.js";
import { impostorNodesOf } from "../motion/sceneBodies.js";
import type { IHeldAspects, IRestoredHeld, IValueContext } from "../values/context.js";
import type { CreatedAsset } from "../values/createdAssets.js";
import type { Shares } from "../values/shares.js";
import type { TypeRegistry } from "../values/types.js";
import { registryOf } from "./builds.js";
import { entries, type Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { fieldsOfHeld, readHeld } from "./heldNodes.js";
import { type Anchor, extraOf, FormerPrefix, keyOf, startOf } from "./metadata.js";
import { contentOwners } from "./owner.js";
import type { HeldWriter } from "./writeHeld.js";

const PosePrefix = /* @__PURE__ */ keyOf("pose");

/**
 * Turns nodes into names and back. It remembers what it has found out about the hierarchy, so make a new one once
 * parents or pawns may have changed.
 */
export class References implements IValueContext {
    public readonly types: TypeRegistry;
    public readonly shares: Shares;
    /** What `noteChanged` has been told. */
    public changed: string[] | undefined;
    private _heldAspects: IHeldAspects | undefined;

    private _carriers: Map<Node, string | undefined> | undefined;
    private _children: Map<readonly Node[] | Node, Map<string, Node[]>> | undefined;

    /** `pawns` has each possessed node with its player's id. */
    public constructor(
        public readonly state: GameState,
        public readonly report: Report,
        public readonly pawns: ReadonlyMap<Node, string> = state.world.pawns,
    ) {
        this.types = state.settings.types;
        this.shares = state.shares;
    }

    /** Takes pawns, and nodes that have got an impostor, off the table's short way. Nothing announces either. */
    public unsettleMovers(): void {
        for (const node of [...this.pawns.keys(), ...impostorNodesOf(this.state.world.scene)]) {
            entries.get(node)?.unsettle();
        }
    }

    public noteChanged(name: string): void {
        (this.changed ??= []).push(name);
    }

    public get heldAspects(): IHeldAspects | undefined {
        return (this._heldAspects ??= registryOf(this.state.world.scene).closedWorld?.heldAspects(this));
    }

    public fieldsOfHeld(node: Node): Fields {
        return fieldsOfHeld(node, this);
    }

    public readHeld(node: Node, isChild: boolean): Fields {
        return readHeld(node, isChild, this);
    }

    public writeHeld(all: readonly IRestoredHeld[], name: string): void {
        this.state.heldWriter!.writeHeld(all, name, this);
    }

    public dropCarried(node: Node): void {
        this.state.heldWriter!.dropCarried(node, this);
    }

    public disposeHeld(nodes: Iterable<Node>): void {
        this.state.heldWriter!.disposeHeld(nodes, this);
    }

    public nameLosses(...args: Parameters<IValueContext["nameLosses"]>): Steps {
        const { state } = this;
        return (
            state.nameLosses?.(...args) ?? ready(state.world.whenRestorable(() => runNow(state.nameLosses!(...args))))
        );
    }

    public disposeInstances(...args: Parameters<HeldWriter["disposeInstances"]>): void {
        const { state } = this;
        const dispose = (): void => state.heldWriter!.disposeInstances(...args);
        void (state.heldWriter
            ? dispose()
            : state.world.whenRestorable(() => state.owners.unloader.disposeUnloaded([], dispose)));
    }

    public disposeQuietly(what: string, dispose: () => unknown): void {
        this.state.heldWriter!.disposeQuietly(what, dispose, this);
    }

    public replaceNodes(heirs: ReadonlyMap<Node, Node>): void {
        registryOf(this.state.owners.homeScene).closedWorld?.replaceNodes(heirs, this.state);
    }

    public watchNodes<T>(made: Set<Node>, run: () => T, onAssets: (assets: CreatedAsset[]) => void): T {
        return this.state.heldWriter!.watchNodes(this.state, made, run, onAssets);
    }

    public get scene(): Scene {
        return this.state.world.scene;
    }

    /** The player whose pawn `node` is, or is under. */
    public playerOf(node: Nullable<Node>): string | undefined {
        return node && this.pawns.size > 0 ? (this.pawns.get(node) ?? this._carrierOf(parentOf(node))) : undefined;
    }

    /** The player whose pawn, carried node or own values an entry is, or whose pawn alone uses its asset. */
    public playerOfEntry({ node, asset, owner }: Entry): string | undefined {
        if (asset && owner?.metadata.kind === "spawn") {
            return this.playerOf(owner.roots[0]);
        }
        if (asset) {
            const player = this.playerOf(asset.host);
            const isOwn = player !== undefined && asset.users.every((user) => this.playerOf(user) === player);
            return isOwn ? player : undefined;
        }
        return node ? this.playerOf(node) : owner?.metadata.kind === "player" ? owner.metadata.player : undefined;
    }

    /** The part that an entry is in now. */
    public partOf(entry: Entry): string {
        return entry.group ?? (this.playerOfEntry(entry) === undefined ? "world" : "players");
    }

    /** The reference to a saved node, also to one that has been unloaded. */
    public savedRefOf(node: Node): SavedRef | undefined {
        const entry = entries.get(node);
        if (entry?.owner) {
            return entry.owner.duplicates.has(entry) ? undefined : new SavedRef(entry.owner.key, entry.id);
        }
        const isGone = node.isDisposed() && (!entry || this._disposedNode(entry.id) !== node);
        return entry && (entry.formerRef ?? (isGone ? undefined : new SavedRef(keyOf("game"), entry.id)));
    }

    /** The same, and for a pawn that is saved only with its player. */
    public refOf(node: Node): SavedRef | undefined {
        const player = node.isDisposed() ? undefined : this.pawns.get(node);
        return this.savedRefOf(node) ?? (player === undefined ? undefined : new SavedRef(PosePrefix + player, "pawn"));
    }

    public nodeOf({ section, id }: SavedRef): Nullable<Pawn> {
        return section.startsWith(PosePrefix)
            ? (this.state.world.pawnOf(section.slice(PosePrefix.length)) ?? null)
            : (this.state.owners.get(section)?.entries.get(id)?.node ??
                  this.state.owners.heirOf(section, id)?.node ??
                  (section === keyOf("game") ? this._disposedNode(id) : null));
    }

    public isUnbuilt({ section, id }: SavedRef): boolean {
        const record = this.state.pending.get(section, id);
        return record !== undefined && extraOf(record).aspects !== undefined;
    }

    /** Whether a node that is not there now may be built later. Without an id, whether its section may. */
    public isExpected({ section, id }: { section: string; id?: string }): boolean {
        const { owners, pending } = this.state;
        if (owners.get(section)) {
            const record = id === undefined ? undefined : pending.get(section, id);
            return record !== undefined && record.mayBeAbsent;
        }
        if (section.startsWith(FormerPrefix)) {
            return (
                pending.get(section, id ?? "") !== undefined ||
                (id === undefined && pending.metadataOf(section) !== undefined)
            );
        }
        return pending.metadataOf(section) !== undefined || /^(map|cell):/.test(section);
    }

    /** Whether one of the anchors starts from something that may be built later. */
    public leadsToExpected(anchors: readonly Anchor[]): boolean {
        return anchors.some((anchor) => this.isExpected(startOf(anchor)));
    }

    /** The ways to a node, best first: from its nearest saved ancestor or its content, and from the pawn above it. */
    public anchorsOf(node: Nullable<Node>): Anchor[] {
        const anchors: Anchor[] = [];
        const path: string[] = [];
        const isCarried = this.playerOf(node) !== undefined;
        for (let each = node; each && (isCarried || anchors.length === 0); each = each.parent) {
            const ref = anchors.length === 0 ? this.savedRefOf(each) : undefined;
            if (ref) {
                anchors.push({ ref, path: [...path] });
            }
            const player = this.pawns.get(each);
            if (player !== undefined) {
                return [...anchors, { player, path }];
            }
            const below = [...path];
            path.unshift(this._stepTo(each, each.parent ?? each.getScene().rootNodes));
            const owner = contentOwners.get(each);
            if (anchors.length === 0 && owner?.roots.includes(each)) {
                // A lone root may be named anew each time, so the path leaves it out.
                const isLone = owner.roots.length === 1;
                anchors.push({
                    section: owner.key,
                    path: isLone ? below : [this._stepTo(each, owner.roots), ...below],
                });
            }
        }
        return node && anchors.length === 0 ? [{ path }] : anchors;
    }

    /** The ways to the node that this one moves with, each with the bone that it is attached to. */
    public anchorsOfParent(node: Node): Anchor[] {
        const bone = readBone(node);
        return this.anchorsOf(parentOf(node)).map((anchor) => (bone ? { ...anchor, bone } : anchor));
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

    /** A node that `SaveAll` keeps for later loads, and that the game's values may still hold. */
    private _disposedNode(id: string): Nullable<Pawn> {
        const { owners } = this.state;
        return (owners.game.disposed.has(id) && registryOf(owners.homeScene).closedWorld?.disposedNode(id)) || null;
    }

    private _followOne({ ref, section, player, path }: Anchor, scene: Scene): Nullable<Node> {
        if (player !== undefined) {
            // Another pawn may lack the hand that held the object; then the pawn itself holds it.
            const pawn = this.state.world.pawnOf(player) ?? null;
            return this._descend(pawn, path) ?? pawn;
        }
        if (ref) {
            return this._descend(this.nodeOf(ref), path);
        }
        const roots = section === undefined ? scene.rootNodes : (this.state.owners.get(section)?.roots ?? []);
        return section !== undefined && roots.length === 1
            ? this._descend(roots[0], path)
            : this._descend(this._childOf(roots, path[0]), path.slice(1));
    }

    private _descend(from: Nullable<Node>, path: readonly string[]): Nullable<Node> {
        return path.reduce((node, id) => node && this._childOf(node, id), from);
    }

    /** A node's id. Where others `among` which it is have that too, a line follows with its age among them and its position. */
    private _stepTo(node: Node, among: readonly Node[] | Node): string {
        const namesakes = this._withId(among, node.id);
        return namesakes.length > 1 ? `${node.id}\n${namesakes.indexOf(node)} ${placeOf(node)}` : node.id;
    }

    /** The node that `_stepTo` describes, in a list or among a node's children. Age only breaks a tie. */
    private _childOf(among: readonly Node[] | Node, step: string): Nullable<Node> {
        const [, id = step, age = 0, place] = /^(.*)\n(\d+) (\S+)$/s.exec(step) ?? [];
        const namesakes = this._withId(among, id);
        const there = namesakes.filter((node) => placeOf(node) === place);
        return (there.includes(namesakes[+age]) ? undefined : there[0]) ?? namesakes[+age] ?? null;
    }

    /** The nodes with an id in a list, or among a node's children, oldest first. */
    private _withId(among: readonly Node[] | Node, id: string): Node[] {
        let byId = (this._children ??= new Map()).get(among);
        if (!byId) {
            const nodes = "getChildren" in among ? among.getChildren() : [...among];
            this._children.set(among, (byId = new Map()));
            for (const node of nodes.sort((a, b) => a.uniqueId - b.uniqueId)) {
                void (byId.get(node.id)?.push(node) ?? byId.set(node.id, [node]));
            }
        }
        return byId.get(id) ?? [];
    }

    /** `playerOf` for a parent. Each ancestor is visited once, however many nodes are below it. */
    private _carrierOf(parent: Nullable<Node>): string | undefined {
        if (!parent) {
            return undefined;
        }
        const carriers = (this._carriers ??= new Map<Node, string | undefined>());
        if (!carriers.has(parent)) {
            carriers.set(parent, this.playerOf(parent));
        }
        return carriers.get(parent);
    }
}

function placeOf(node: Node): string {
    return String((node as Pawn).position?.asArray());
}
