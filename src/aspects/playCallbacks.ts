// A timer or an observer of frames lives in a closure. No save can hold it, and a load cannot tell whether to cancel it,
// since it may respawn the hero or only hide a message. So both name those that play has started and that still run.
// The page's other timers are not seen, since `setTimeout` and `setInterval` are wrapped only while the game's code runs.
import { PointerEventTypes } from "@babylonjs/core/Events/pointerEvents.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { IIssue } from "../common/issues.js";
import { ownCallbacks } from "../common/ownCallbacks.js";
import { logTexts } from "../common/reporter.js";
import { shadow } from "../motion/adapter.js";
import { registryOf } from "../state/builds.js";
import { listNames } from "../state/metadata.js";
import { callAbove } from "./lateContent.js";

/** Babylon polls for shaders and textures with timers of up to this many milliseconds. */
const MaxPollMs = 100;
const MaxNameLength = 80;
const Advice = {
    Timer: "Have it check that it is still due, or clear it in an onRestored, and set it again there from saved state.",
    Observer:
        "Keep it in a field of an instance with a create, or remove it in an onRestored, and add it again there from saved state.",
};

type Callback = (...args: unknown[]) => unknown;
type Name = "setTimeout" | "setInterval" | "clearTimeout" | "clearInterval";

/** The running timers by their handles, each with the scenes whose code has set it. */
const running = new Map<unknown, { readonly callback: Callback; readonly scenes: readonly Scene[] }>();
const playsObservers = new WeakSet<object>();
/** The scenes whose code is running, innermost last. */
const entered: Scene[] = [];
let unwrapSetters: (() => void) | undefined;
let unwrapClearers: (() => void) | undefined;

/** Notes the timers and observers that are started in a scene's frames and input events, until the scene is disposed. */
export function watchCallbacks(scene: Scene): void {
    const engine = scene.getEngine();
    const start = (): void => (enter(scene), leaveAfterTask());
    const end = (): void => leave(scene);
    const onBegin = engine.onBeginFrameObservable.add(start, undefined, true);
    const onEnd = engine.onEndFrameObservable.add(end);
    scene.onBeforeAnimationsObservable.add(start, undefined, true);
    scene.onAfterRenderObservable.add(end);
    scene.onPrePointerObservable.add(start, PointerEventTypes.POINTERDOWN | PointerEventTypes.POINTERUP, true);
    scene.onPreKeyboardObservable.add(start, undefined, true);
    frameObservablesOf(scene).forEach((observable) => watchObservers(observable, scene));
    scene.onDisposeObservable.add(() => {
        engine.onBeginFrameObservable.remove(onBegin);
        engine.onEndFrameObservable.remove(onEnd);
        running.forEach(
            ({ scenes }, handle) => scenes.every((each) => each === scene || each.isDisposed) && forget(handle),
        );
    });
}

/** Runs the game's code, and notes the timers and observers that it starts. */
export function asPlay<T>(scene: Scene, run: () => T): T {
    enter(scene);
    try {
        return run();
    } finally {
        leave(scene);
    }
}

/**
 * The issues that name what still runs, if `SaveAll` covers the scene. They leave out the observers that saved fields
 * hold. `logged` has the names that the log has had.
 */
export function callbackIssues(
    scene: Scene,
    isHeld: (observer: object) => boolean,
    logged: Set<string>,
    outcome: string,
): IIssue[] {
    const options = callAbove(null, scene)?.options;
    const issuesOf = (kind: keyof typeof Advice, found: readonly { callback: object }[]): IIssue[] => {
        const passes = (name: string): boolean =>
            !options!.filter || options!.filter({ name, getClassName: () => kind });
        const names = [...new Set(found.map(({ callback }) => nameOf(callback as Callback)))].filter(passes);
        const textOf = (list: readonly string[]): string =>
            `Play has started the ${kind.toLowerCase()} ${listNames(list)}, ${outcome}. ${Advice[kind]} ` +
            `If it needs no saving, leave it out with SaveAll's filter, where its getClassName() is "${kind}".`;
        const issue: IIssue = { code: "unsavedObject", message: textOf(names) };
        logTexts.set(issue, () => {
            const fresh = names.filter((name) => logged.size < logged.add(name).size);
            return fresh.length > 0 ? textOf(fresh) : undefined;
        });
        return names.length > 0 ? [issue] : [];
    };
    const timers = [...running.values()].filter(({ scenes }) => scenes.includes(scene));
    const observers = frameObservablesOf(scene)
        .flatMap((each) => each.observers)
        .filter(
            (each) =>
                playsObservers.has(each) && !each._willBeUnregistered && !each.unregisterOnNextCall && !isHeld(each),
        );
    return options ? [...issuesOf("Timer", timers), ...issuesOf("Observer", observers)] : [];
}

function frameObservablesOf(scene: Scene): Observable<Scene>[] {
    return [scene.onBeforeRenderObservable, scene.onAfterRenderObservable];
}

/** What is added before the first load or start is built, and a prefab or a loader adds its own again. */
function watchObservers(observable: Observable<Scene>, scene: Scene): void {
    const original = observable.add.bind(observable) as Callback;
    const add = (...args: unknown[]): unknown => {
        const observer = original(...args);
        const { isClosed, listener } = registryOf(scene);
        const isPlays = isClosed && entered.includes(scene) && !listener?.state.owners.builds.current;
        void (isPlays && observer && !ownCallbacks.has(args[0] as object) && playsObservers.add(observer));
        return observer;
    };
    shadow(observable, { add: add as typeof observable.add });
}

/** A function's name, or else the start of its code. */
function nameOf(callback: Callback): string {
    return callback.name || String(callback).replace(/\s+/g, " ").slice(0, MaxNameLength);
}

function enter(scene: Scene): void {
    entered.push(scene);
    unwrapSetters ??= wrap(["setTimeout", "setInterval"], noteTimer);
}

function leave(scene: Scene): void {
    const index = entered.lastIndexOf(scene);
    void (index >= 0 && entered.splice(index, 1));
    void (entered.length === 0 && leaveAll());
}

/** Babylon announces no end of an input event, nor of a frame that throws. */
function leaveAfterTask(): void {
    void Promise.resolve().then(leaveAll);
}

function leaveAll(): void {
    entered.length = 0;
    unwrapSetters?.();
    unwrapSetters = undefined;
}

function noteTimer(name: Name, set: Callback, [callback, delayMs, ...args]: unknown[]): unknown {
    const isPlays = entered.length > 0 && typeof callback === "function" && !ownCallbacks.has(callback);
    if (!isPlays || !(Number(delayMs) > MaxPollMs)) {
        return set(callback, delayMs, ...args);
    }
    const scenes = [...new Set(entered)];
    const run = function (this: unknown, ...given: unknown[]): void {
        void (name === "setTimeout" && forget(handle));
        // A timer that it sets is play's too, also after an `await` that it ends.
        scenes.forEach((scene) => scene.isDisposed || enter(scene));
        try {
            callback.apply(this, given);
        } finally {
            leaveAfterTask();
        }
    };
    ownCallbacks.add(run);
    const handle = set(run, delayMs, ...args);
    running.set(handle, { callback: callback as Callback, scenes });
    // Anew, since a test may have put fake timers in their place.
    unwrapClearers?.();
    unwrapClearers = wrap(["clearTimeout", "clearInterval"], (_, clear, [each]) => (forget(each), clear(each)));
    return handle;
}

function forget(handle: unknown): void {
    if (running.delete(handle) && running.size === 0) {
        unwrapClearers!();
        unwrapClearers = undefined;
    }
}

/** Sends the calls of some global functions to `call`. The result undoes that, except where other code has replaced one since. */
function wrap(names: readonly Name[], call: (name: Name, original: Callback, args: unknown[]) => unknown): () => void {
    const globals = globalThis as unknown as Record<Name, Callback>;
    const undos = names.map((name) => {
        const original = globals[name];
        const proxy = (globals[name] = new Proxy(original, { apply: (_, __, args) => call(name, original, args) }));
        return (): unknown => globals[name] === proxy && (globals[name] = original);
    });
    return () => undos.forEach((undo) => undo());
}
