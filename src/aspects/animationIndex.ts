import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** A scene's animation groups by what they move, so that finding those of one model does not read them all. */
class AnimationIndex {
    private readonly _byTarget = new WeakMap<object, Set<AnimationGroup>>();
    /** How many animations each group had when it was read. */
    private readonly _counts = new WeakMap<AnimationGroup, number>();
    /** Those that had none yet. */
    private readonly _empty = new Set<AnimationGroup>();

    /** Reads the groups that are new, or that have grown and are the newest. Babylon appends each to its list. */
    public update({ animationGroups: all }: Scene): void {
        const isDue = (group: AnimationGroup): boolean => this._counts.get(group) !== group.targetedAnimations.length;
        const due = [...this._empty].filter(isDue);
        for (let at = all.length - 1; at >= 0 && (isDue(all[at]) || this._empty.has(all[at])); at--) {
            due.push(all[at]);
        }
        for (const group of due) {
            const { targetedAnimations } = group;
            this._counts.set(group, targetedAnimations.length);
            this._empty[targetedAnimations.length === 0 ? "add" : "delete"](group);
            for (const { target } of targetedAnimations) {
                this._byTarget.set(target, (this._byTarget.get(target) ?? new Set()).add(group));
            }
        }
    }

    /** A group that is disposed has lost its animations. */
    public of(target: object): AnimationGroup[] {
        return [...(this._byTarget.get(target) ?? [])].filter((group) => group.targetedAnimations.length > 0);
    }
}

const indices = new WeakMap<Scene, AnimationIndex>();

/** The groups of a scene that move any of `targets`. */
export function groupsMoving(scene: Scene, targets: Iterable<object>): Set<AnimationGroup> {
    const index = indices.get(scene) ?? indices.set(scene, new AnimationIndex()).get(scene)!;
    index.update(scene);
    return new Set(scene.animationGroups.length > 0 ? [...targets].flatMap((target) => index.of(target)) : []);
}
