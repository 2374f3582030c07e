import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import type { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import CRC32 from "crc-32";
import { listen } from "../common/listen.js";
import { assetsByHost, type IAsset } from "../state/aspects.js";
import { registryOf } from "../state/builds.js";
import { Entry, type EntryOptions } from "../state/entry.js";
import { keyOf } from "../state/metadata.js";
import type { IMake } from "../state/namesakes.js";
import { contentOwnerOf, type Owner } from "../state/owner.js";
import type { PendingRecords } from "../state/pending.js";
import { topOf } from "../values/kinds.js";
import type { SceneSettings } from "./sceneSettings.js";

/** What `SaveAll` saves beside nodes. */
export type AssetTarget = Material | AnimationGroup | IParticleSystem | SpriteManager | SceneSettings;

/** An asset as `SaveAll` finds it. */
export interface IFoundAsset {
    readonly kind: "material" | "animationGroup" | "particleSystem" | "spriteManager" | "settings";
    readonly target: AssetTarget;
    /** The first node that has it, is moved by it or emits it. */
    readonly host: Nullable<Node>;
    /** Whether a container lists it, and so disposes of it. */
    readonly isListed: boolean;
}

/** The latest `Asset` of each target. It outlives its owner, since later content may use a material again. */
export const assets = new WeakMap<object, Asset>();
const watchedScenes = new WeakSet<Scene>();

/** A saved material, animation group, particle system or sprite manager, or the settings of a scene. */
export class Asset implements IAsset {
    public readonly target: AssetTarget;
    public readonly host: Nullable<Node>;
    public readonly entry: Entry;
    public readonly description: string;
    public readonly mayBeShared: boolean;
    private readonly _isListed: boolean;
    /** The key of the content that had it before, and whether other content has it too. */
    private readonly _formerKey: string | undefined;
    private readonly _isShared: boolean;
    private _onDispose: IDisposable | undefined;
    private _isDisposed = false;

    /** Starts saving the asset. One that was saved before, with other content, keeps its initial state. */
    public constructor(
        { kind, target, host, isListed }: IFoundAsset,
        options: EntryOptions,
        private readonly _scene: Scene,
    ) {
        const former = assets.get(target);
        this.target = target;
        this.host = host;
        this._isListed = isListed;
        this.mayBeShared = kind === "material" && !isListed;
        this._formerKey = former?.entry.formerRef?.section;
        this._isShared = former?.isSaved === true;
        former?.stop();
        const id = `${kind}:${target.name}`;
        this.description = `the ${kind.replace(/[A-Z]/, (letter) => ` ${letter.toLowerCase()}`)} "${target.name}"`;
        this.entry = Object.assign(new Entry(options), { id, name: id, asset: this });
        this.entry.aspects = former?.entry.aspects;
        assets.set(target, this);
        if (host) {
            assetsByHost.set(host, [...(assetsByHost.get(host) ?? []), this.entry]);
        }
        this.resume();
        if (kind === "animationGroup" && !watchedScenes.has(_scene)) {
            watchedScenes.add(_scene);
            // A group has no event for its disposal, but loses its animations just before it leaves the scene.
            _scene.onAnimationGroupRemovedObservable.add((group) => {
                if (group.targetedAnimations.length === 0) {
                    assets.get(group)?._end(true);
                }
            });
        }
        registryOf(_scene).add(this.entry);
    }

    /** Whether it is saved, or will be once its owner is known. */
    public get isSaved(): boolean {
        return this.entry.owner !== null || registryOf(this._scene).unassigned.has(this.entry);
    }

    public get users(): readonly Node[] {
        const { target } = this;
        if ("targetedAnimations" in target) {
            const moved = target.targetedAnimations.map((each): unknown => each.target);
            // A bone is not under the mesh that it moves.
            return moved.filter((each): each is Node => each instanceof Node && !("getSkeleton" in each));
        }
        return "getBindedMeshes" in target ? target.getBindedMeshes() : [];
    }

    /** Whether it is some content's own, although `host`, of other content, has it too. */
    public isBorrowedBy(host: Nullable<Node>): boolean {
        const owner = this.entry.mayBeAdopted ? null : this.entry.owner;
        if (!this.mayBeShared || this._isShared || !host || !this.host) {
            return false;
        }
        return owner ? !!owner.content && contentOwnerOf(host) !== owner : topOf(host) !== topOf(this.host);
    }

    public makeWith({ shape, place }: IMake): IMake {
        const { emitter } = this.target as { emitter?: Partial<Vector3> };
        const own = (this.entry.aspects?.hashBuilt(CRC32.str(`${emitter?.asArray?.() ?? ""}`)) ?? 0) >>> 12;
        return { shape: CRC32.str(this.host?.name ?? "", shape), place: place + own * 2 ** 32 };
    }

    public belongsTo(owner: Owner, pending: PendingRecords): boolean {
        if (owner.key === this._formerKey) {
            // The game has kept it while its content was built again, so it takes its record or else is reset.
            this.entry.restoring = "replaced";
            return true;
        }
        if (this._formerKey !== undefined) {
            // It is in use again with other content, so what was kept with the first is out of date.
            pending.take(this._formerKey, this.entry.name);
        }
        const { uniqueId } = this.target as Material;
        const { name } = this.entry;
        const wasShared = this.mayBeShared && pending.get(keyOf("game"), name) && !pending.get(owner.key, name);
        return this._isListed || (!this._isShared && !wasShared && uniqueId > owner.firstUniqueId);
    }

    public isDisposed(): boolean {
        return this._isDisposed;
    }

    /** Watches for its disposal, at first and once a load has brought it back. */
    public resume(): void {
        const { target } = this;
        this._isDisposed = false;
        if ("onDisposeObservable" in target) {
            this._onDispose = listen(target.onDisposeObservable as Observable<unknown>, () => this._end(true));
        }
    }

    /** Stops saving it. */
    public stop(): void {
        this._end(false);
    }

    private _end(isDisposed: boolean): void {
        if (!this._isDisposed) {
            this._isDisposed = isDisposed;
            this._onDispose?.dispose();
            registryOf(this._scene).remove(this.entry, isDisposed);
        }
    }
}
