import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { readProgress, writeBlend, writeProgress } from "../motion/internals.js";
import { type IAspect, isNumbers } from "./aspect.js";
import { pausedWithPage, type ReadPlaying } from "./pagePause.js";
import { keyed } from "./settings.js";

type Playback = {
    speed: number;
    weight: number;
    isLooping: boolean;
    isPlaying: boolean;
    /** While it is started. `progress` is in seconds of animation since `from`, over all loops. */
    run?: [
        frame: number,
        progress: number,
        from: number,
        to: number,
        speed: number,
        weight: number,
        isAdditive: number,
    ];
};

type Range = [from: number, to: number];

/** Whether an animation group plays, where it is, and how fast, how strongly and over which frames it goes on. */
export const playback: IAspect<AnimationGroup, Playback, Range> = {
    name: "playback",
    movesNodes: true,
    hold: ({ from, to }) => [from, to],
    settings: /* @__PURE__ */ keyed(split, join),
    read: (group) => (pausedWithPage.get(group) as Playback | undefined) ?? read(group),
    fits: (value) =>
        isPlainObject(value) &&
        isNumbers([value.speed, value.weight]) &&
        (value.run === undefined || (isNumbers(value.run) && value.run.length === 7)),
    write: (group, value) => {
        // The game's observers must not take this for the animation's end.
        group.stop(true);
        if (!value) {
            return;
        }
        Object.assign(group, { speedRatio: value.speed, weight: value.weight, loopAnimation: value.isLooping });
        if (value.run) {
            const [frame, progress, fromFrame, toFrame, speedRatio, weight, isAdditive] = value.run;
            group.start(value.isLooping, value.speed, fromFrame, toFrame, isAdditive === 1);
            for (const animatable of group.animatables) {
                // `start` swaps the frames and the speed's sign of a group that runs backwards.
                Object.assign(animatable, { fromFrame, toFrame, speedRatio, weight });
                animatable.getAnimations().forEach((runtime) => writeBlend(runtime));
                if (!animatable.paused) {
                    animatable.goToFrame(frame);
                }
                writeProgress(animatable, progress);
            }
            if (!value.isPlaying) {
                group.pause();
            }
        }
    },
};

/** The groups that play. */
export const playingGroups: ReadPlaying = (scene) =>
    scene.animationGroups.filter(({ isPlaying }) => isPlaying).map((group) => [group, read(group)]);

/** A group that is not started has the settings that a start would give it. */
function split(value: Playback | undefined, whole: Range): Fields {
    const { speed, weight, isLooping, isPlaying, run } = value!;
    const [frame, progress, from, to, runSpeed, runWeight, isAdditive] = run ?? [
        whole[0],
        0,
        ...whole,
        speed,
        weight,
        0,
    ];
    return {
        speed: [speed, runSpeed],
        weight: [weight, runWeight],
        isLooping,
        state: [!!run, isPlaying],
        clock: [frame, progress],
        range: [from, to],
        isAdditive,
    };
}

function join(settings: Fields): Playback {
    const { speed, weight, clock, range } = settings as Record<string, number[]>;
    const [isStarted, isPlaying] = settings.state as boolean[];
    const run = [...clock, ...range, speed[1], weight[1], settings.isAdditive] as Playback["run"];
    const isLooping = settings.isLooping as boolean;
    return { speed: speed[0], weight: weight[0], isLooping, isPlaying, ...(isStarted && { run }) };
}

function read(group: AnimationGroup): Playback {
    const { speedRatio: speed, weight, loopAnimation: isLooping, isPlaying, isStarted, animatables, mask } = group;
    // What a mask leaves out stands still.
    const first = animatables.find(({ target }) => !mask || mask.retainsTarget(target.name)) ?? animatables[0];
    const settings = { speed, weight, isLooping, isPlaying: isPlaying === true };
    if (!isStarted || !first?.getAnimations().length) {
        return settings;
    }
    const { masterFrame, fromFrame, toFrame, speedRatio, isAdditive } = first;
    const progress = readProgress(first);
    return {
        ...settings,
        run: [masterFrame, progress, fromFrame, toFrame, speedRatio, first.weight, Number(isAdditive)],
    };
}
