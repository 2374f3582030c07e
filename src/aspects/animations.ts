// Animations outside groups, as `beginAnimation` and `CreateAndStartAnimation` start them.
import { Animatable } from "@babylonjs/core/Animations/animatable.core.js";
import type { Animation } from "@babylonjs/core/Animations/animation.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { readProgress, rewind, targetOf, writeBlend, writeProgress } from "../motion/internals.js";
import { copyData, isSameData } from "../values/storedData.js";
import { type Animatables, animatablesOf, partsOf, reachOf } from "./animatables.js";
import { type IAspect, type IAspectContext, isNumbers, reportLoss } from "./aspect.js";
import { animationOf, type Clip, clipOf, losesCode, noteBuiltClips } from "./clips.js";
import { pausedWithPage, type ReadPlaying } from "./pagePause.js";
import { keyed } from "./settings.js";
import { isTrackState, readTrack, type TrackState, writeTrack } from "./tracks.js";

/** How many animatables of one target are remembered, so that a load in the same page gives them back to the game. */
const MaxKnown = 16;
/** The properties that a load sets by itself, some of them before it stops an animation. */
const Place = /^(position|rotation|scaling|alpha|beta|radius|target|_matrix|[xyz]$)/;

/** One animatable. */
type Run = {
    /** What it plays. `part` is an index into `partsOf`, and each track's into `reachOf`. */
    plays: { part: number; from: number; to: number; tracks: [reach: number, clip: Clip][] };
    clock: [frame: number, progress: number, speed: number, weight: number];
    isLooping: boolean;
    isAdditive: boolean;
    isPaused: boolean;
    /** Whether it calls the game, which only the animatable itself can do again. */
    hasCode: boolean;
    states: (TrackState | null)[];
};

/** A run with the live objects that it was read from. */
interface IKnown {
    readonly run: Run;
    readonly animatable: Animatable;
    readonly tracks: readonly (readonly [object, Animation])[];
    /** Gives the animatable the callbacks that it had, which Babylon drops at its end. */
    restoreCallbacks?(): void;
}

/** The usual target shares one with its whole scene. */
interface IBuilt {
    readonly all: Animatables;
    readonly known: readonly IKnown[];
}

const unanimated = new WeakMap<Animatables, IBuilt>();
/** Oldest first. */
const knownByTarget = new WeakMap<object, Map<Animatable, IKnown>>();

/** The animatables that move a target, each with its frame, speed and keys. A load stops all others. */
export const animations: IAspect<object, Run[], IBuilt> = {
    name: "animations",
    movesNodes: true,
    endsWithNode: true,
    hold: (target) => {
        const all = animatablesOf(target);
        partsOf(target).forEach(noteBuiltClips);
        const none = unanimated.get(all) ?? unanimated.set(all, { all, known: [] }).get(all)!;
        return withMore(target, none, all.of(target, undefined));
    },
    whole: {
        hold: (target) => ({ all: animatablesOf(target), known: [] }),
        // The animatables that `create` has started go on with their callbacks.
        write: (target, runs, built, context) =>
            write(target, runs ?? [], withMore(target, built, built.all.of(target, context.references)), context),
    },
    // One that ends and has begun is no part of the set-up.
    holdMore: (target, built) => {
        const isSetUp = (each: Animatable): boolean =>
            (each.loopAnimation || !each.animationStarted) && !built.known.some((one) => one.animatable === each);
        return withMore(target, built, built.all.of(target, undefined).filter(isSetUp));
    },
    read: (target, { all }, { references }) => {
        const playing = all.of(target, references);
        if (pausedWithPage.size > 0 && Array.isArray(pausedWithPage.get(target))) {
            return pausedWithPage.get(target) as Run[];
        }
        return playing.length === 0 ? undefined : playing.map((each) => remember(target, know(target, each)).run);
    },
    isAsBuilt: (target, { all, known }) =>
        known.length === 0 && all.seenOf(target).length === 0 && !Array.isArray(pausedWithPage.get(target)),
    settings: /* @__PURE__ */ keyed<Run[], IBuilt>((runs) => splitRuns(runs ?? []), joinRuns),
    fits: (value) => Array.isArray(value) && value.every(isRun),
    write: (target, runs, built, context) => write(target, runs ?? [], built, context),
    reset: (target, built, context) => {
        if (built.known.length > 0 || built.all.of(target, context.references).length > 0) {
            const runs = built.known.map(({ run }) => run);
            write(target, runs, built, context);
        }
    },
};

/** The nodes and materials that an animatable outside groups moves. */
export const animatedTargets: ReadPlaying = (scene) => {
    const targets = new Set<object>(scene.animatables.map(({ target }) => target));
    const pass = {};
    return [...targets]
        .filter((target) => target && ("isEnabled" in target || "getBindedMeshes" in target) && "getScene" in target)
        .map(
            (target) =>
                [
                    target,
                    animatablesOf(target)
                        .of(target, pass)
                        .map((each) => know(target, each).run),
                ] as const,
        )
        .filter(([, runs]) => runs.length > 0);
};

/** Runs go by what they move and by their animations' names, and then by their order. */
function byName(runs: readonly Run[]): Map<string, Run> {
    const named = new Map<string, Run>();
    for (const run of runs) {
        let name = JSON.stringify([run.plays.part, ...run.plays.tracks.map(([reach, clip]) => [reach, clip.name])]);
        while (named.has(name)) {
            name += "+";
        }
        named.set(name, run);
    }
    return named;
}

function settingsOf({ clock: [frame, progress, speed, weight], states, ...others }: Run): Fields {
    return { ...others, speed, weight, clock: [frame, progress, states] };
}

function splitRuns(runs: readonly Run[]): Fields {
    const all = [...byName(runs)].flatMap(([name, run]) =>
        Object.entries(settingsOf(run)).map(([key, value]) => [`${key} ${name}`, value]),
    );
    return Object.fromEntries(all);
}

/** A run that play had not started goes if the build no longer starts it, and one that only the build has is added. */
function joinRuns(settings: Fields, saved: Run[]): Run[] {
    const named = byName(saved);
    const built = Object.keys(settings).flatMap((key) => /^plays (.*)/s.exec(key)?.[1] ?? []);
    return [...new Set([...named.keys(), ...built])]
        .filter((name) => settings[`plays ${name}`])
        .map((name) => {
            const own = Object.keys(settings).filter((key) => key.endsWith(` ${name}`));
            const { clock, speed, weight, ...others } = {
                ...(named.has(name) && settingsOf(named.get(name)!)),
                ...Object.fromEntries(own.map((key) => [key.split(" ")[0], settings[key]])),
            };
            const [frame, progress, states] = clock as unknown[];
            return { ...others, clock: [frame, progress, speed, weight], states } as Run;
        });
}

function withMore(target: object, built: IBuilt, more: readonly Animatable[]): IBuilt {
    return more.length === 0 ? built : { ...built, known: [...built.known, ...more.map((each) => know(target, each))] };
}

function know(target: object, animatable: Animatable): IKnown {
    const { onAnimationEnd, onAnimationLoop, fromFrame: from, toFrame: to } = animatable;
    const runtimes = animatable.getAnimations();
    const reach = reachOf(animatable.target);
    const tracks = runtimes.map((runtime) => [targetOf(runtime), runtime.animation] as const);
    const clips = tracks.map(([holder, each]): [number, Clip] => [reach.indexOf(holder), clipOf(each, holder)]);
    const observables = [animatable.onAnimationEndObservable, animatable.onAnimationLoopObservable];
    const observers = observables.map((observable) => [...observable.observers]);
    const run: Run = {
        plays: { part: partsOf(target).indexOf(animatable.target), from, to, tracks: clips },
        clock: [animatable.masterFrame, readProgress(animatable), animatable.speedRatio, animatable.weight],
        isLooping: !!animatable.loopAnimation,
        isAdditive: !!animatable.isAdditive,
        isPaused: animatable.paused,
        hasCode:
            !!(onAnimationEnd ?? onAnimationLoop ?? observers.flat()[0]) ||
            tracks.some(([, animation], at) => losesCode(animation, clips[at][1])),
        states: runtimes.map((runtime) => readTrack(runtime) ?? null),
    };
    const restoreCallbacks = (): void => {
        Object.assign(animatable, { onAnimationEnd, onAnimationLoop });
        observables.forEach((observable, at) => {
            for (const { callback, mask, scope, unregisterOnNextCall } of observable.hasObservers()
                ? []
                : observers[at]) {
                observable.add(callback, mask, false, scope, unregisterOnNextCall);
            }
        });
    };
    return { run: copyData(run), animatable, tracks, restoreCallbacks };
}

function remember(target: object, known: IKnown): IKnown {
    const all = knownByTarget.get(target) ?? knownByTarget.set(target, new Map()).get(target)!;
    all.delete(known.animatable);
    all.set(known.animatable, known);
    if (all.size > MaxKnown) {
        all.delete(all.keys().next().value!);
    }
    return known;
}

function write(target: object, runs: readonly Run[], { all, known }: IBuilt, context: IAspectContext): void {
    const playing = all.of(target, context.references);
    const candidates = [...known, ...(knownByTarget.get(target)?.values() ?? [])].reverse();
    for (const animatable of playing) {
        // A property that no save holds would otherwise stay half way.
        for (const runtime of animatable.getAnimations().filter((each) => !Place.test(each.animation.targetProperty))) {
            writeBlend(runtime);
            runtime.reset(true);
        }
        // The game's observers must not take this for the animation's end.
        animatable.stop(undefined, undefined, false, true);
    }
    const started: Animatable[] = [];
    for (const run of runs) {
        const isMatch = ({ animatable, run: other }: IKnown): boolean =>
            !started.includes(animatable) && other.hasCode === run.hasCode && isSameData(other.plays, run.plays);
        const source = candidates.find(isMatch) ?? make(target, run, all, context);
        if (source) {
            started.push(start(source, run, all));
        }
    }
    all.replace(playing, started);
}

function make(target: object, run: Run, { scene }: Animatables, context: IAspectContext): IKnown | undefined {
    const part = partsOf(target)[run.plays.part];
    const reach = part ? reachOf(part) : [];
    const tracks = run.plays.tracks.map(
        ([at, clip]) => [reach[at], reach[at] && animationOf(clip, reach[at])] as const,
    );
    const what = `played the animation "${run.plays.tracks[0][1].name}"`;
    if (tracks.some(([, animation]) => !animation)) {
        return void reportLoss(context, `${what}, which the game does not build now.`);
    }
    if (run.hasCode) {
        const advice = "Use an AnimationGroup that every session builds.";
        reportLoss(
            context,
            `${what}, which goes on without its callbacks and events, as no save holds code. ${advice}`,
        );
    }
    return { run, animatable: new Animatable(scene, part), tracks: tracks as IKnown["tracks"] };
}

function start({ animatable, tracks, restoreCallbacks }: IKnown, run: Run, { scene }: Animatables): Animatable {
    const [frame, progress, speedRatio, weight] = run.clock;
    if (!scene.animatables.includes(animatable)) {
        scene.animatables.push(animatable);
    }
    restoreCallbacks?.();
    rewind(animatable);
    animatable.getAnimations().length = 0;
    const { from: fromFrame, to: toFrame } = run.plays;
    const { isLooping: loopAnimation, isAdditive } = run;
    Object.assign(animatable, { fromFrame, toFrame, speedRatio, weight, loopAnimation, isAdditive });
    tracks.forEach(([holder, animation]) => animatable.appendAnimations(holder, [animation]));
    const runtimes = animatable.getAnimations();
    runtimes.forEach((runtime, at) => writeTrack(runtime, { start: run.states[at]?.start }));
    animatable.goToFrame(frame);
    writeProgress(animatable, progress);
    runtimes.forEach((runtime, at) => writeTrack(runtime, run.states[at] ?? undefined));
    animatable[run.isPaused ? "pause" : "restart"]();
    return animatable;
}

function isRun(run: unknown): boolean {
    if (!isPlainObject(run) || !isPlainObject(run.plays)) {
        return false;
    }
    const { part, from, to, tracks } = run.plays;
    return (
        isNumbers([part, from, to]) &&
        Array.isArray(tracks) &&
        tracks.length > 0 &&
        tracks.every((track) => isPlainObject(track?.[1])) &&
        isNumbers(run.clock) &&
        run.clock.length === 4 &&
        Array.isArray(run.states) &&
        run.states.every((state) => state === null || isTrackState(state))
    );
}
