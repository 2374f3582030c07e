import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** A scene's animation groups by what they move, so that finding those of one model does not read them all. */
class AnimationIndex {
    private readonly _byTarget = new WeakMap<object, AnimationGroup[]>();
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
                const groups = this._byTarget.get(target);
                void (groups ? groups.at(-1) === group || groups.push(group) : this._byTarget.set(target, [group]));
            }
        }
    }

    /** A group that is disposed has lost its animations. */
    public addGroupsOf(target: object, found: Set<AnimationGroup>): void {
        this._byTarget.get(target)?.forEach((group) => group.targetedAnimations.length > 0 && found.add(group));
    }
}

const indices = new WeakMap<Scene, AnimationIndex>();

/** The groups of a scene that move any of `targets`. */
export function groupsMoving(scene: Scene, targets: readonly object[]): Set<AnimationGroup> {
    const index = indices.get(scene) ?? indices.set(scene, new AnimationIndex()).get(scene)!;
    index.update(scene);
    const found = new Set<AnimationGroup>();
    targets.forEach((target) => index.addGroupsOf(target, found));
    return found;
}
