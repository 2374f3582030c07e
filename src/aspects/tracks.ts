// What a playing track has beside its frame: the events that it has fired, and how far it has blended in.
import type { Animation } from "@babylonjs/core/Animations/animation.js";
import type { AnimationGroup, TargetedAnimation } from "@babylonjs/core/Animations/animationGroup.js";
import type { RuntimeAnimation } from "@babylonjs/core/Animations/runtimeAnimation.js";
import { isPlainObject } from "../common/fields.js";
import { dueEventsOf, readBlend, startValuesOf, writeBlend, writeSpentEvents } from "../motion/internals.js";
import { type IAspect, isNumbers } from "./aspect.js";

/** Babylon's `ANIMATIONLOOPMODE_RELATIVE_FROM_CURRENT`. */
const FromCurrent = 5;

type Numbers = number | number[] | null;

/** Each field is there only for a track that has such state. */
export type TrackState = {
    /** Indices into the animation's events. */
    spent?: number[];
    blend?: [factor: number, from: Numbers];
    /** What a track that is relative to its target's value adds to. */
    start?: Numbers;
};

/** The state of each track of a started group that has any, by the track's index. */
export const groupTracks: IAspect<AnimationGroup, [number, TrackState][]> = {
    name: "tracks",
    isAlwaysWritten: true,
    read: (group) => {
        const states = tracksOf(group).flatMap(([at, animation, runtime]): [number, TrackState][] => {
            // A track that is shorter than the rest has ended already.
            const state = runtime ? readTrack(runtime) : { spent: animation.getEvents().map((_, index) => index) };
            return state ? [[at, state]] : [];
        });
        return states.length > 0 ? states : undefined;
    },
    fits: (value) => Array.isArray(value) && value.every((each) => isTrackState(each?.[1])),
    write: (group, value) => {
        const states = new Map(value);
        tracksOf(group).forEach(([at, , runtime]) => runtime && writeTrack(runtime, states.get(at)));
    },
};

/** Undefined for the usual track. */
export function readTrack(runtime: RuntimeAnimation): TrackState | undefined {
    const { animation } = runtime;
    const [events, blend, state] = [animation.getEvents(), readBlend(runtime), {} as TrackState];
    if (events.length > 0) {
        const due = dueEventsOf(runtime);
        state.spent = events.flatMap(({ frame, action }, at) =>
            due.some((each) => each.frame === frame && each.action === action) ? [] : at,
        );
    }
    if (blend) {
        state.blend = [blend[0], toNumbers(blend[1])];
    }
    if (animation.loopMode === FromCurrent) {
        state.start = toNumbers(startValuesOf(runtime)[0]);
    }
    return Object.keys(state).length > 0 ? state : undefined;
}

/** The inverse of `readTrack`, for a track that is at its frame. */
export function writeTrack(runtime: RuntimeAnimation, { spent, blend, start = null }: TrackState = {}): void {
    writeBlend(runtime, blend?.[0], fromNumbers(blend?.[1] ?? null, runtime.animation));
    if (spent) {
        writeSpentEvents(runtime, spent);
    }
    if (start !== null) {
        startValuesOf(runtime)[0] = fromNumbers(start, runtime.animation);
    }
}

/** Whether a value from a save is a `TrackState`. */
export function isTrackState(value: unknown): boolean {
    return (
        isPlainObject(value) &&
        isNumbers(value.spent ?? []) &&
        (value.blend === undefined || (Array.isArray(value.blend) && typeof value.blend[0] === "number"))
    );
}

/** The tracks of a started group that may have state, each with its index. */
function tracksOf(group: AnimationGroup): [number, Animation, RuntimeAnimation | undefined][] {
    const mayHaveState = ({ animation, target }: TargetedAnimation): boolean =>
        animation.getEvents().length > 0 ||
        animation.loopMode === FromCurrent ||
        (target.animationPropertiesOverride ?? animation).enableBlending;
    if (!group.isStarted || !group.targetedAnimations.some(mayHaveState)) {
        return [];
    }
    const playing = new Map<unknown, RuntimeAnimation[]>();
    for (const each of group.animatables) {
        playing.set(each.target, [...(playing.get(each.target) ?? []), ...each.getAnimations()]);
    }
    return group.targetedAnimations.flatMap((track, at) => {
        const runtime = playing.get(track.target)?.find(({ animation }) => animation === track.animation);
        return mayHaveState(track) ? [[at, track.animation, runtime]] : [];
    });
}

function toNumbers(value: unknown): Numbers {
    const numbers = (value as { asArray?(): ArrayLike<number> } | null)?.asArray?.();
    return typeof value === "number" ? value : numbers ? Array.from(numbers) : null;
}

/** A value of the kind that the animation's keys have. */
function fromNumbers(numbers: Numbers, animation: Animation): unknown {
    return Array.isArray(numbers) ? animation.getKeys()[0].value.constructor.FromArray(numbers) : numbers;
}
