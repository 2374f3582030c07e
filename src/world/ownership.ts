import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { disposeOnce } from "../common/listen.js";
import { attachWaiting } from "../common/nodeBehavior.js";
import { soon } from "../common/soon.js";
import { Capture } from "../snapshot/capture.js";
import type { Entry } from "../snapshot/entry.js";
import type { Owner } from "../snapshot/owner.js";
import { contentOwnerOf, defaultId } from "../snapshot/paths.js";
import { type Registry, registryOf } from "../snapshot/registry.js";
import { Builds } from "./builds.js";
import type { Stage } from "./stage.js";

/** What the rest of the world does when entries come and go. */
export interface IOwnershipHost {
    /** These came on their own, not with some content, and may have records waiting. */
    onJoined(entries: Entry[]): void;
    /** Returns true when the entry was a spawn's root, which leaves no record behind. */
    onLeaving(entry: Entry): boolean;
    onDestroyed(entry: Entry): void;
}

/** Finds out whose each saved node and handler is. */
export class Ownership {
    public readonly builds = new Builds();
    /** Each watched scene's registry, with the owner of the nodes that no content holds. */
    private readonly _scenes = new Map<Registry, Owner>();
    // Not at once: games often add the behavior first, and then the parent that says whose the node is.
    private readonly _sortSoon = soon(() => this.sort());

    public constructor(
        private readonly _stage: Stage,
        private readonly _host: IOwnershipHost,
    ) {
        this.watch(_stage.homeScene, _stage.game);
    }

    /** From now on, the saved nodes of `scene` that no content holds are `owner`'s. */
    public watch(scene: Scene, owner: Owner): void {
        const registry = registryOf(scene);
        this._scenes.set(registry, owner);
        registry.listener = {
            onAdded: () => this._sortSoon(),
            onRemoved: (entry, isDisposed) => this._onRemoved(entry, isDisposed),
            onDestroyed: (entry) => this._host.onDestroyed(entry),
        };
        this._sortSoon();
    }

    public unwatch(scene: Scene): void {
        registryOf(scene).listener = null;
        this._scenes.delete(registryOf(scene));
    }

    /** Gives an owner to each new saved node that no build under way may still claim. */
    public sort(): void {
        attachWaiting();
        const joined: Entry[] = [];
        const { horizon } = this.builds;
        for (const [{ unsorted }, sceneOwner] of this._scenes) {
            for (const [entry, count] of unsorted) {
                const holder = contentOwnerOf(entry.node!);
                if (holder || count < horizon) {
                    unsorted.delete(entry);
                    const owner = holder ?? sceneOwner;
                    entry.isDoubtful = !holder && this.builds.mayOwn(count);
                    if (holder) {
                        nameWithin(holder, entry);
                    }
                    if (!owner.isClosed && this.enrol(owner, entry, entry.isDoubtful) && !entry.node!.isDisposed()) {
                        joined.push(entry);
                    }
                }
            }
        }
        if (joined.length > 0) {
            this._host.onJoined(joined);
        }
    }

    /** The saved nodes that a build under way may still claim, each with the owner that it gets if none does. */
    public undecided(): [Entry, Owner][] {
        return [...this._scenes].flatMap(([{ unsorted }, owner]) =>
            Array.from(unsorted.keys(), (entry): [Entry, Owner] => [entry, owner]),
        );
    }

    /** Adds an entry to an owner. False when its id is taken. That is an issue, unless `isQuiet`. */
    public enrol(owner: Owner, entry: Entry, isQuiet = false): boolean {
        // Nodes of one name that are made together, as in a loop, come in the same order in every session.
        // One that comes later is more likely to be the first one's successor.
        const isNamesake =
            entry.options.id === undefined && entry.node && owner.entries.get(entry.id)?.batch === entry.batch;
        const numbered = isNamesake ? owner.number(entry) : undefined;
        const isAdded = owner.add(entry);
        const issue = isAdded ? numbered : owner.duplicateIssue(entry);
        if (issue && !isQuiet) {
            this._stage.report(issue);
        }
        return isAdded;
    }

    public addHandler(owner: Owner, entry: Entry): IDisposable {
        entry.designValues(this._stage.types);
        if (this.enrol(owner, entry)) {
            this._host.onJoined([entry]);
        }
        return disposeOnce(() => entry.owner?.remove(entry));
    }

    /** Hands the game's saved nodes back, for another plugin on the same scene. */
    public dispose(): void {
        const { game, homeScene } = this._stage;
        for (const registry of this._scenes.keys()) {
            registry.listener = null;
        }
        this._scenes.clear();
        for (const entry of [...game.entries.values(), ...game.duplicates]) {
            entry.owner = null;
            if (entry.node) {
                registryOf(homeScene).add(entry);
            }
        }
        game.entries.clear();
    }

    private _onRemoved(entry: Entry, isDisposed: boolean): void {
        if (!entry.owner && isDisposed && this._isTheGames(entry)) {
            this.sort();
        }
        const { owner } = entry;
        if (!owner || owner.isClosed) {
            return;
        }
        if (this._host.onLeaving(entry) || !isDisposed || entry.isDoubtful) {
            owner.remove(entry);
            return;
        }
        const { parting } = entry;
        if (parting && !this._stage.players.get(parting.player)) {
            owner.remove(entry);
            return this._stage.ledger.put({ key: owner.key, owner: owner.facts, records: [parting.record] });
        }
        const silent = this._stage.references(() => undefined);
        owner.remove(entry, new Capture(silent, "lenient").remains(entry));
        this._stage.ledger.take(owner.key, entry.id);
    }

    private _isTheGames(entry: Entry): boolean {
        const registry = registryOf(entry.node!.getScene());
        const count = registry.unsorted.get(entry);
        const isOutsideContent = !entry.designedParent || !contentOwnerOf(entry.designedParent);
        const isInHome = this._scenes.get(registry) === this._stage.game;
        return count !== undefined && isInHome && isOutsideContent && !this.builds.mayOwn(count);
    }
}

/** Gives an entry its id within some content, unless the game gave one. */
export function nameWithin(owner: Owner, entry: Entry): void {
    const node = entry.node as Node;
    const root = owner.roots.length === 1 ? owner.roots[0] : undefined;
    entry.id = entry.options.id ?? (node === root ? (owner.facts.prefab ?? node.id) : defaultId(node, root));
}
