import type { Animatable } from "@babylonjs/core/Animations/animatable.core.js";
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { IAspect } from "./aspect.js";

/** For each scene that is about to be sorted, the saved ranks of the animatables that were restored. */
const ranksByScene = new WeakMap<Scene, Map<Animatable, number>>();

/** A started group's rank among the scene's animations. Of two groups that move the same thing, the later one wins. */
export const startOrder: IAspect<AnimationGroup, number, number | undefined> = {
    name: "startOrder",
    isAlwaysWritten: true,
    hold: rankOf,
    read: rankOf,
    // The rank depends on what else the scene holds, so it tells nothing of how the content was built.
    isAsBuilt: (group, built) => !group.isStarted || (!group.isPlaying && built !== undefined),
    fits: (value) => typeof value === "number",
    write: (group, saved, built) => {
        const rank = saved ?? built;
        if (rank !== undefined) {
            const ranks = ranksToSortBy(group.getScene());
            group.animatables.forEach((animatable) => ranks.set(animatable, rank));
        }
    },
};

/** Groups are mostly asked about in the order of their starts, so each search begins where the last one ended. */
let lastRank = 0;

function rankOf(group: AnimationGroup): number | undefined {
    const [first] = group.animatables;
    if (!first) {
        return undefined;
    }
    const all = group.getScene().animatables;
    const rank = all.indexOf(first, Math.max(lastRank, 0));
    return (lastRank = rank < 0 ? all.indexOf(first) : rank);
}

/** One sort follows the whole restore. It moves only the ranked animatables, among their own places in the list. */
function ranksToSortBy(scene: Scene): Map<Animatable, number> {
    const known = ranksByScene.get(scene);
    if (known) {
        return known;
    }
    const ranks = new Map<Animatable, number>();
    ranksByScene.set(scene, ranks);
    void Promise.resolve().then(() => {
        ranksByScene.delete(scene);
        const all = scene.animatables;
        const sorted = all.filter((each) => ranks.has(each)).sort((a, b) => ranks.get(a)! - ranks.get(b)!);
        let next = 0;
        all.forEach((each, index) => (all[index] = ranks.has(each) ? sorted[next++] : each));
        scene.sortActiveAnimatables();
    });
    return ranks;
}
