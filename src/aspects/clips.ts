// An `Animation` as a save holds it.
import { Animation } from "@babylonjs/core/Animations/animation.js";
import type { IEasingFunction } from "@babylonjs/core/Animations/easing.js";
import type { Fields } from "../common/fields.js";

/** An easing function is code, so a save holds its curve, in this many straight pieces. */
const EasingSteps = 128;

/** One that its target is built with goes by its name and property. Any other is held whole. */
export type Clip = { name: string; property: string; data?: Fields; easing?: Float32Array };

const built = new WeakSet<Animation>();

/** Notes the animations that an object is built with. */
export function noteBuiltClips(holder: object | null | undefined): void {
    animationsOf(holder)?.forEach((animation) => built.add(animation));
}

/** `holder` is the object that the animation moves. */
export function clipOf(animation: Animation, holder: object): Clip {
    const clip: Clip = { name: animation.name, property: animation.targetProperty };
    if (built.has(animation) && animationOf(clip, holder) === animation) {
        return clip;
    }
    const easing = animation.getEasingFunction();
    const curve = easing && Float32Array.from({ length: EasingSteps + 1 }, (_, at) => easing.ease(at / EasingSteps));
    // Babylon gives the keys of a matrix as typed arrays, and leaves gaps among the tangents.
    const data = animation.serialize();
    data.keys.forEach((key: { values: unknown[] }) => (key.values = Array.from(key.values ?? [])));
    return { ...clip, data, ...(curve && { easing: curve }) };
}

/** The inverse of `clipOf`. Undefined if `holder` is no longer built with it. */
export function animationOf({ name, property, data, easing }: Clip, holder: object): Animation | undefined {
    if (!data) {
        return animationsOf(holder)?.find(
            (each) => built.has(each) && each.name === name && each.targetProperty === property,
        );
    }
    const animation = Animation.Parse(data);
    if (easing) {
        animation.setEasingFunction(easingOf(easing.slice()));
    }
    return animation;
}

/** Whether an animation has code of the game's that its clip lacks. */
export function losesCode(animation: Animation, { data }: Clip): boolean {
    return !!data && (animation.getEvents().length > 0 || animation.getKeys().some((key) => key.easingFunction));
}

function animationsOf(holder: object | null | undefined): Animation[] | undefined {
    return (holder as { animations?: Animation[] } | undefined)?.animations;
}

function easingOf(curve: Float32Array): IEasingFunction {
    return {
        ease: (gradient) => {
            const position = Math.min(Math.max(gradient, 0), 1) * (curve.length - 1);
            const at = Math.floor(position);
            return curve[at] + ((curve[at + 1] ?? curve[at]) - curve[at]) * (position - at);
        },
    };
}
