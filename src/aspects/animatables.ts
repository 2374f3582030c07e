// Finds the animatables outside groups that move a saved target.
import type { Animatable } from "@babylonjs/core/Animations/animatable.core.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { SceneSettings } from "./sceneSettings.js";
import { builtSprites } from "./sprites.js";

const None: readonly never[] = [];

/** A scene's animatables outside groups, by their targets. */
export class Animatables {
    private readonly _byTarget = new Map<unknown, readonly Animatable[]>();
    /** Whether one has a target that may be a part of a saved one, such as a vector or a skeleton. */
    private _hasParts = false;
    /** What the scene was like when it was read. */
    private _pass: object | undefined;
    private _frame = -1;
    private _count = 0;
    private _last: Animatable | undefined;

    public constructor(public readonly scene: Scene) {}

    /** Those that move `target` or a part of it. The scene is read once for each `pass`: a capture or a restore. */
    public of(target: object, pass: object | undefined): readonly Animatable[] {
        const all = this.scene.animatables;
        if (all.length === 0) {
            this._count = 0;
            return None;
        }
        const frame = this.scene.getFrameId();
        // A game that adds its models one by one only appends to the list.
        const isKnown = pass === this._pass && frame === this._frame && all[this._count - 1] === this._last;
        if (!isKnown || all.length > this._count) {
            this._read(isKnown ? this._count : 0);
            [this._pass, this._frame, this._count, this._last] = [pass, frame, all.length, all.at(-1)];
        }
        return this.seenOf(target);
    }

    /** The same, as the last call of `of` found the scene. */
    public seenOf(target: object): readonly Animatable[] {
        if (this.scene.animatables.length === 0) {
            return None;
        }
        if (this._hasParts && this._mayMovePartOf(target)) {
            return partsOf(target).flatMap((part): readonly Animatable[] => this._byTarget.get(part) ?? None);
        }
        return (this._byTarget.size > 0 && this._byTarget.get(target)) || None;
    }

    /** Takes in that all of a target's animatables were stopped and others started, so that the scene is not read again. */
    public replace(stopped: readonly Animatable[], started: readonly Animatable[]): void {
        if (this._count === 0) {
            this._byTarget.clear();
        }
        stopped.forEach(({ target }) => this._byTarget.delete(target));
        started.forEach((each) => this._add(each));
        [this._count, this._last] = [this.scene.animatables.length, this.scene.animatables.at(-1)];
    }

    /** Spares the usual mesh its list of parts. */
    private _mayMovePartOf(target: object): boolean {
        const { position, rotation, scaling, skeleton, morphTargetManager } = target as Mesh;
        const all = this._byTarget;
        return (
            !position ||
            !!skeleton ||
            !!morphTargetManager ||
            all.has(position) ||
            all.has(rotation) ||
            all.has(scaling)
        );
    }

    /** Reads the scene's list from an index on. */
    private _read(start: number): void {
        const { animatables, animationGroups: groups } = this.scene;
        const loose = new Set(animatables.slice(start));
        for (let at = groups.length - 1; at >= 0 && loose.size > 0; at--) {
            groups[at].animatables.forEach((each) => loose.delete(each));
        }
        if (start === 0) {
            this._byTarget.clear();
            this._hasParts = false;
        }
        loose.forEach((each) => this._add(each));
    }

    private _add(animatable: Animatable): void {
        const { target } = animatable;
        if (target && animatable.getAnimations().length > 0) {
            this._byTarget.set(target, [...(this._byTarget.get(target) ?? []), animatable]);
            this._hasParts ||= "getSkeleton" in target || !("isEnabled" in target || "getBindedMeshes" in target);
        }
    }
}

const byScene = new WeakMap<Scene, Animatables>();

/** The animatables of a target's scene. */
export function animatablesOf(target: object): Animatables {
    const scene = (target as Mesh).getScene?.() ?? (target as { scene: Scene }).scene;
    return byScene.get(scene) ?? byScene.set(scene, new Animatables(scene)).get(scene)!;
}

/** What an animatable may be given to move a target, in an order that is the same in every session. */
export function partsOf(target: object): (object | null | undefined)[] {
    if (target instanceof SceneSettings) {
        return [target.scene];
    }
    const { position, rotation, scaling, skeleton, morphTargetManager: morphs } = target as Mesh;
    const parts: (object | null | undefined)[] = [target, position, rotation, scaling, skeleton];
    const sprites = builtSprites.get(target);
    if (!skeleton && !morphs && !sprites) {
        return parts;
    }
    const morphTargets = Array.from({ length: morphs?.numTargets ?? 0 }, (_, at) => morphs!.getTarget(at));
    return [...parts, ...(skeleton?.bones ?? []), ...morphTargets, ...(sprites?.keys() ?? [])];
}

/** An animatable's target, with all that `beginAnimation` plays along with it. */
export function reachOf(target: object): object[] {
    return [target, ...((target as Mesh).getAnimatables?.() ?? []).flatMap(reachOf)];
}
