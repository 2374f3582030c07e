// What play has disposed of in content that no map or cell can build again. Its release is put off, so that a retry, a
// new game or an older save can bring it back. This holds at most what the game has built.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { shadow } from "../motion/adapter.js";
import {
    deferGroupDisposal,
    deferMaterialDisposal,
    deferNodeDisposal,
    deferParticlesDisposal,
    type IDeferredDisposal,
} from "../motion/deferredDisposal.js";
import { registryOf } from "../state/builds.js";
import { entries, type Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import { extraOf, listNames } from "../state/metadata.js";
import { has, type Parts } from "../state/parts.js";
import { SaveBehavior } from "../state/saveBehavior.js";
import { assets, type AssetTarget } from "./asset.js";
import { calls } from "./lateContent.js";
import { asPlay } from "./playCallbacks.js";

/** A node or an asset. */
export type Thing = Node | AssetTarget;
type Args = (boolean | undefined)[];
type Disposer = { dispose(...args: Args): void };

interface IKept {
    readonly thing: Thing;
    readonly args: Args;
    readonly disposal: IDeferredDisposal;
    /** What a filter has left out and went with it, such as a child. */
    readonly companions: readonly IKept[];
}

/** The `dispose` that a thing had as its own property before it was intercepted. */
const ownDisposers = new WeakMap<Thing, Disposer["dispose"]>();
/** What is disposed to the game, or on its way there, and has not been released. */
const deferred = new WeakSet<Thing>();
const contents = new WeakMap<Scene, DisposedContent>();

/** The disposed things of one scene. */
export class DisposedContent {
    /** By entry. A child comes before its parent, and an instance before its source. */
    public readonly kept = new Map<Entry, IKept>();
    /** Those that went before the game first loaded or started, and so may have been only a stand-in. */
    private _early = new Set<Entry>();
    /** An index of `kept`. It goes out of date when a load numbers namesakes anew. */
    private readonly _byId = new Map<string, Entry>();
    /** The companions of the thing that is being disposed of. */
    private _companions: IKept[] | undefined;

    public constructor(private readonly _scene: Scene) {
        contents.set(_scene, this);
    }

    /** From now on a built thing's `dispose` comes here. */
    public intercept(thing: Thing): void {
        if (thing.dispose !== disposeBuilt) {
            void (Object.hasOwn(thing, "dispose") && ownDisposers.set(thing, (thing as Disposer).dispose));
            thing.dispose = disposeBuilt;
        }
    }

    /** The kept entry with an id. */
    public find(id: string): Entry | undefined {
        const known = this._byId.get(id);
        if (known?.id !== id || !this.kept.has(known)) {
            this._byId.clear();
            this.kept.forEach((_, entry) => this._byId.set(entry.id, entry));
        }
        return this._byId.get(id);
    }

    /** What has gone so far comes back only if a save has it. */
    public markEarly(): void {
        this._early = new Set(this.kept.keys());
    }

    /** Disposes of a thing for the game alone, if a load may want it again. Returns whether it did. */
    public defer(thing: Thing, args: Args): boolean {
        const { listener, unassigned } = registryOf(this._scene);
        const entry = thing instanceof Node ? entries.get(thing) : assets.get(thing)?.entry;
        const outer = this._companions;
        if (entry && listener && unassigned.has(entry)) {
            listener.state.owners.assign();
        }
        const owners = listener?.state.owners;
        const isGames = owners && entry?.owner === owners.game && !entry.mayBeAdopted && !owners.unloader.isUnloading;
        if (entry ? !isGames : !outer) {
            return false;
        }
        const companions = (this._companions = []);
        deferred.add(thing);
        void (entry && (entry.isDestroyed = false));
        try {
            const disposal = asPlay(this._scene, () => this._deferDisposal(thing, args));
            const kept = { thing, args, companions, disposal };
            void (entry ? this.kept.set(entry, kept) && this._byId.set(entry.id, entry) : outer!.push(kept));
        } finally {
            this._companions = outer;
        }
        if (entry?.node) {
            registryOf(this._scene).remove(entry, true);
            entry.isDestroyed = true;
        }
        // A leaving player's node, for one, is unloaded rather than gone.
        void (entry && !owners!.game.disposed.has(entry.id) && this.release(entry));
        return true;
    }

    /** The records of `parts` have been replaced: brings back what they do not have as disposed. */
    public revive(state: GameState, parts: Parts, report: Report): void {
        const { owners, pending } = state;
        const { game } = owners;
        const revived: Thing[] = [];
        for (const [entry, kept] of [...this.kept].reverse()) {
            const [last, record] = [game.disposed.get(entry.id), pending.get(game.key, entry.id)];
            const isGone = record?.isDestroyed && (!entry.options.isImplicit || extraOf(record).aspects?.isDisposed);
            if (last && (record ? isGone : !has(parts, last.part, extraOf(last).player))) {
                continue;
            }
            if (!last || (kept.thing as InstancedMesh).sourceMesh?.isDisposed()) {
                this.release(entry);
            } else if (!record && this._early.has(entry)) {
                game.disposed.delete(entry.id);
                game.namesakes?.remove(entry);
                this.release(entry);
            } else {
                this.kept.delete(entry);
                this._early.delete(entry);
                guard(`Bringing "${entry.id}" back`, () => undo(kept), report);
                entry.isDestroyed = false;
                assets.get(kept.thing)?.resume();
                rejoin(entry, state);
                owners.removals.markReplaced(entry);
                revived.push(kept.thing);
            }
        }
        this._reportTextures(revived, report);
    }

    /** Frees a thing that will not come back. */
    public release(entry: Entry): void {
        const kept = this.kept.get(entry);
        this.kept.delete(entry);
        this._byId.delete(entry.id);
        this._early.delete(entry);
        void (kept && release(kept));
    }

    private _deferDisposal(thing: Thing, args: Args): IDeferredDisposal {
        return thing instanceof Node
            ? deferNodeDisposal(thing, args, SaveBehavior.Get(thing))
            : "getBindedMeshes" in thing
              ? deferMaterialDisposal(thing, args)
              : "targetedAnimations" in thing
                ? deferGroupDisposal(thing as AnimationGroup, this._scene)
                : deferParticlesDisposal(thing as IParticleSystem, this._scene);
    }

    /** A texture that the game has disposed of by itself is gone. */
    private _reportTextures(revived: readonly Thing[], report: Report): void {
        const materials = new Set(revived.map((thing) => (thing as AbstractMesh).material ?? thing));
        const listed = new Set(revived.length > 0 ? this._scene.textures : []);
        const lost = [...materials]
            .flatMap((each) => (each as Partial<Material>).getActiveTextures?.() ?? [])
            .filter((texture) => !listed.has(texture) && !texture.getInternalTexture());
        if (lost.length > 0) {
            const cause = `The game has disposed of the texture ${listNames([...new Set(lost.map(({ name }) => name))])}`;
            report({ code: "missingObject", message: `${cause}, so what has come back is without it.` });
        }
    }
}

/** Gives an entry the place of the disposed one with its id. */
export function rejoin(entry: Entry, { owners: { game }, settings, shares }: GameState): void {
    entry.join({ types: settings.types, shares });
    game.add(entry);
    game.recreated?.delete(entry.id);
}

/** The `dispose` of every intercepted thing. A node's class of the game's own still runs its override. */
function disposeBuilt(this: Thing, ...args: Args): void {
    const babylons = classWithDispose(this);
    const original = originalOf(this);
    const { dispose } = babylons;
    const scene = (this as Node).getScene();
    const isSelf = (thing: unknown): boolean => thing === this;
    const intercepted = function (this: Thing, ...given: Args): void {
        const isLive = isSelf(this) && !(this instanceof Node && this.isDisposed()) && scene;
        if (!deferred.has(this) && !(isLive && contents.get(scene)?.defer(this, given))) {
            (dispose === original || this instanceof Node ? dispose : original).apply(this, given);
            // The game may go on holding it, and its call holds all the nodes that it covers.
            calls.delete(this as Node);
        }
    };
    if (original === dispose || !(this instanceof Node)) {
        return intercepted.apply(this, args);
    }
    const unshadow = shadow(babylons, { dispose: intercepted });
    try {
        original.apply(this, args);
    } finally {
        unshadow();
    }
}

function originalOf(thing: Thing): Disposer["dispose"] {
    return ownDisposers.get(thing) ?? (Object.getPrototypeOf(thing) as Disposer).dispose;
}

/** The nearest of Babylon's prototypes that has a `dispose`. Each of those has a `getClassName` of its own. */
function classWithDispose(thing: Thing): Disposer {
    let each: Disposer | null = Object.getPrototypeOf(thing);
    while (each && !(Object.hasOwn(each, "dispose") && Object.hasOwn(each, "getClassName"))) {
        each = Object.getPrototypeOf(each);
    }
    return each ?? Object.getPrototypeOf(thing);
}

function undo({ thing, disposal, companions }: IKept): void {
    deferred.delete(thing);
    disposal.undo();
    [...companions].reverse().forEach(undo);
}

function release({ thing, args, disposal, companions }: IKept): void {
    companions.forEach(release);
    deferred.delete(thing);
    disposal.finish();
    if (thing instanceof Node) {
        // Its children, particle systems and material have had calls of their own.
        classWithDispose(thing).dispose.call(thing, true);
        calls.delete(thing);
    } else {
        originalOf(thing).apply(thing, "subMaterials" in thing ? args.slice(0, 2) : args);
    }
}
