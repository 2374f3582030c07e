// A timer or an observer of frames lives in a closure. No save can hold it, and a load cannot tell whether to cancel it,
// since it may respawn the hero or only hide a message. So both name those that play has started and that still run.
// A timer that a DOM listener or an async loop sets shows no scene, so it counts for each game that is being played.
import { PointerEventTypes } from "@babylonjs/core/Events/pointerEvents.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import type { IIssue, Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { ownCallbacks } from "../common/ownCallbacks.js";
import { shadow } from "../motion/adapter.js";
import { isEngineTimer } from "../motion/engineTimers.js";
import { registryOf } from "../state/builds.js";
import { listNames } from "../state/metadata.js";
import { isObject } from "../values/kinds.js";
import { isGuiTexture } from "./gui.js";
import { callAbove, namingIssue } from "./lateContent.js";

/** Added to a number that is a handle, so that no other field can equal it. Browsers drop a handle's fraction. */
const HandleMark = Math.LN2 / 1000;
const MaxNameLength = 80;
const Names = ["setTimeout", "setInterval", "clearTimeout", "clearInterval"] as const;
/** The key under which a wrapped function gives its wrapper, also through proxies. */
const Wrapper = Symbol();
const globals = globalThis as unknown as Record<Name, Callback>;
const Advice = {
    Timer: "Have it check that it is still due, or clear it in an onRestored, and set it again there from saved state. Add a built field with its handle to skip.",
    Observer:
        "Keep it in a field of an instance with a create, or remove it in an onRestored, and add it again there from saved state.",
};

type Callback = (...args: unknown[]) => unknown;
type Name = (typeof Names)[number];

/** What has started a timer or an observer. Those of a load's `create` count as saved while its instance stays. */
interface IOrigin {
    isUnsaved: boolean;
    /** Whether the game's `dispose` has ended its instance. A timeout that this leaves to run out does so in play too. */
    isDisposed?: boolean;
    /** For a `create`: the handles of the timers that it has set. */
    readonly handles?: Set<unknown>;
}

/** A field in which a new instance has come with the handle of a timer. */
export type HandleField = [instance: Fields, key: string, handle: unknown];

interface ITimer {
    readonly callback: Callback;
    /** The scenes whose code has set it. */
    readonly scenes: readonly Scene[];
    origin: IOrigin;
    readonly repeats: boolean;
}

/** The running timers by their handles. */
const running = new Map<unknown, ITimer>();
const origins = new WeakMap<object, IOrigin>();
const watched = new WeakSet<object>();
/** The frame in which each watched scene was last restored; infinite during a transition. */
const restoredAt = new Map<Scene, number>();
/** The trail that may have added an observer. That is Babylon's own, and outlasts a disposed trail. */
const newestTrails = new WeakMap<object, Node>();
/** The call of a load's `create` that has made each instance. */
const creations = new WeakMap<object, IOrigin>();
const Play: IOrigin = { isUnsaved: true };
/** A game sets itself up before and right after a load, and does so in each session. */
const SetUp: IOrigin = { isUnsaved: false };
/** What the code that is running belongs to. */
let origin = Play;
/** The scenes whose code is running, innermost last. */
const entered: Scene[] = [];
/** The timer whose callback is running. */
let firing: ITimer | undefined;
/** The global functions that are wrapped while a scene is watched. */
const wrapped = new Map<Name, { original: Callback; proxy: Callback }>();

/** Notes the timers and observers that play starts, until the scene is disposed. */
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
    noteTransition(scene, true);
    scene.onDisposeObservable.add(() => {
        engine.onBeginFrameObservable.remove(onBegin);
        engine.onEndFrameObservable.remove(onEnd);
        restoredAt.delete(scene);
        running.forEach(({ scenes }, handle) => scenes.some((each) => restoredAt.has(each)) || running.delete(handle));
        void (restoredAt.size === 0 && unwrapTimers());
    });
}

/** A load, travel or new game begins, or it `isRestored`. */
export function noteTransition(scene: Scene, isRestored: boolean): void {
    void (scene.isDisposed || restoredAt.set(scene, isRestored ? scene.getFrameId() : Infinity));
    wrapTimers();
    frameObservablesOf(scene).forEach((each) => watched.has(each) || watchObservers(each, scene));
}

/** The game loads or starts for the first time, so what is running is part of how it was built. */
export function takeAsBuilt(scene: Scene): void {
    running.forEach((timer) => timer.scenes.includes(scene) && (timer.origin = SetUp));
    frameObservablesOf(scene).forEach(({ observers }) => observers.forEach((each) => origins.delete(each)));
}

/** Runs the game's code, and notes the timers and observers that it starts. */
export function asPlay<T>(scene: Scene, run: () => T, own = origin): T {
    const outer = origin;
    origin = own;
    enter(scene);
    try {
        return run();
    } finally {
        origin = outer;
        leave(scene);
    }
}

/** Runs a `create` for a load, and adds to `handleFields`. */
export function asCreate<T>(scene: Scene, create: () => T, handleFields: Set<HandleField>): T {
    const own = { isUnsaved: false, handles: new Set() };
    const note = (instance: unknown): void => {
        if (isObject(instance)) {
            creations.set(instance, own);
            for (const [key, handle] of own.handles.size > 0 ? Object.entries(instance) : []) {
                void (own.handles.has(handle) && handleFields.add([instance as Fields, key, handle]));
            }
        }
    };
    const result = asPlay(scene, create, own);
    void (result instanceof Promise ? result.then(note, note) : note(result));
    return result;
}

/**
 * A saved handle means nothing any more. So each field that a restore has filled gets that of its `create` back, or if it
 * was saved empty, has that timer cleared.
 */
export function restoreHandles(fields: Set<HandleField>): void {
    for (const field of fields) {
        const [instance, key, handle] = field;
        if (instance[key] !== handle && fields.delete(field)) {
            void (instance[key] ? Reflect.set(instance, key, handle) : clearTimeout(handle as number));
        }
    }
}

/** A load has taken an instance out of the game, so what its `create` has started should have ended. */
export function noteGone(instance: object, isDisposed: boolean): void {
    Object.assign(creations.get(instance) ?? {}, { isUnsaved: true, isDisposed });
}

/**
 * Runs the disposal of instances that a load takes out, with their `nodes`. A timer that a node's `onDispose` sets,
 * such as a respawn, answers a death that the loaded game has not had, so this cancels and names it.
 */
export function cancelReactions(scene: Scene, nodes: Iterable<Node>, dispose: () => void, report: Report): void {
    const own = { isUnsaved: true };
    const undos = [...new Set([...nodes].flatMap((node) => [node, ...node.getDescendants()]))]
        .filter((node) => node.onDisposeObservable.hasObservers())
        .map(({ onDisposeObservable: observable }) => {
            const notify = observable.notifyObservers.bind(observable);
            return shadow(observable, { notifyObservers: (...args) => asPlay(scene, () => notify(...args), own) });
        });
    try {
        dispose();
    } finally {
        undos.forEach((undo) => undo());
    }
    const names = new Set<string>();
    for (const [handle, timer] of undos.length > 0 ? running : []) {
        const isDue = (): boolean => isWanted(scene, "Timer", nameOf(timer.callback));
        if (timer.origin === own && guard("SaveAll's filter", isDue, report)) {
            names.add(nameOf(timer.callback));
            clearTimeout(handle as number);
        }
    }
    if (names.size > 0) {
        const cause = `The game set the timer ${listNames([...names])} as this load disposed of a node`;
        const advice =
            "Have its class's dispose remove that onDispose first, or let the timer run with SaveAll's filter.";
        report({ code: "unsavedObject", message: `${cause}, so the load has cancelled it. ${advice}` });
    }
}

/**
 * The issues that name what still runs, if `SaveAll` covers the scene. `isHeld` tells the observers and nodes that saved
 * fields hold, and `logged` has the names that the log has had.
 */
export function callbackIssues(
    scene: Scene,
    isHeld: (thing: object) => boolean,
    logged: Set<string>,
    outcome: string,
): (IIssue | undefined)[] {
    const issueOf = (kind: keyof typeof Advice, found: readonly { callback: object }[]): IIssue | undefined => {
        const names = [...new Set(found.map(({ callback }) => nameOf(callback as Callback)))].filter((name) =>
            isWanted(scene, kind, name),
        );
        const textOf = (list: string): string =>
            `Play has started the ${kind.toLowerCase()} ${list}, ${outcome}. ${Advice[kind]} ` +
            `If it needs no saving, leave it out with SaveAll's filter, where its getClassName() is "${kind}".`;
        return namingIssue(names, textOf, logged);
    };
    return [issueOf("Timer", unsavedTimers(scene)), issueOf("Observer", unsavedObservers(scene, isHeld))];
}

/** All but those that Node does not wait for, which are a server's or a library's. */
function unsavedTimers(scene: Scene): ITimer[] {
    return [...running].flatMap(([handle, timer]) => {
        const { origin, repeats, scenes } = timer;
        const isUnsaved = origin.isUnsaved && (repeats || !origin.isDisposed) && scenes.includes(scene);
        return isUnsaved && (handle as { hasRef?(): boolean }).hasRef?.() !== false ? timer : [];
    });
}

/** All but those of saved fields, of GUIs and trails, and of held nodes' behaviors, which go with their nodes. */
function unsavedObservers(scene: Scene, isHeld: (thing: object) => boolean): { callback: object }[] {
    const observers = frameObservablesOf(scene)
        .flatMap((each) => each.observers)
        .filter((each) => origins.get(each)?.isUnsaved && !each._willBeUnregistered && !each.unregisterOnNextCall)
        .filter((each) => !isHeld(each));
    if (observers.length === 0) {
        return [];
    }
    const nodes = [...scene.meshes, ...scene.transformNodes].filter(
        (each) => each.behaviors.length > 0 && isHeld(each),
    );
    const holders = [
        ...scene.textures.filter(isGuiTexture),
        ...observers.flatMap((each) => newestTrails.get(each) ?? []),
        ...nodes.flatMap(({ behaviors }) => behaviors),
    ];
    const owned = new Set(holders.flatMap(Object.values));
    return observers.filter((each) => !owned.has(each));
}

/** Whether `SaveAll` covers the scene, and its filter takes a timer or an observer of this name. */
function isWanted(scene: Scene, kind: keyof typeof Advice, name: string): boolean {
    const options = callAbove(null, scene)?.options;
    return !!options && (!options.filter || options.filter({ name, getClassName: () => kind }));
}

/** Those of physics come with `enablePhysics`. */
function frameObservablesOf(scene: Scene): Observable<Scene>[] {
    const { onBeforePhysicsObservable, onAfterPhysicsObservable, onBeforeStepObservable, onAfterStepObservable } =
        scene;
    const steps = [onBeforePhysicsObservable, onAfterPhysicsObservable, onBeforeStepObservable, onAfterStepObservable];
    return [scene.onBeforeRenderObservable, scene.onAfterRenderObservable, ...steps.filter(Boolean)];
}

/**
 * What is added before the first load or start is built, and a prefab or a loader adds its own again. A game also sets
 * itself up right after a load, so outside play's code an observer counts only once a frame has passed, and only where
 * it may be an instance's.
 */
function watchObservers(observable: Observable<Scene>, scene: Scene): void {
    const original = observable.add.bind(observable) as Callback;
    const isPlays = (): boolean => {
        const { isClosed, listener } = registryOf(scene);
        const builds = listener?.state.owners.builds;
        const isLate = listener?.context.types.hasFactories && builds!.isIdle && isPlayed(scene);
        return isClosed && (entered.includes(scene) ? !builds?.current : !!isLate);
    };
    const add = (...args: unknown[]): unknown => {
        const observer = original(...args);
        if (observer && (origin !== Play || isPlays()) && !ownCallbacks.has(args[0] as object)) {
            const newest = scene.meshes.at(-1);
            origins.set(observer, origin);
            void (newest?.getClassName() === "TrailMesh" && newestTrails.set(observer, newest));
        }
        return observer;
    };
    watched.add(observable);
    shadow(observable, { add: add as typeof observable.add });
}

/** Whether a frame has passed since a scene's game was restored. */
function isPlayed(scene: Scene): boolean {
    return scene.getFrameId() > restoredAt.get(scene)!;
}

/** A function's name, or else the start of its code. What resolves a promise has neither. */
function nameOf(callback: Callback): string {
    const code = String(callback).replace(/\s+/g, " ");
    return callback.name || (code.endsWith("{ [native code] }") ? "await" : code.slice(0, MaxNameLength));
}

function enter(scene: Scene): void {
    entered.push(scene);
    wrapTimers();
}

function leave(scene: Scene): void {
    const index = entered.lastIndexOf(scene);
    void (index >= 0 && entered.splice(index, 1));
}

/** Babylon announces no end of an input event, nor of a frame that throws. */
function leaveAfterTask(): void {
    void Promise.resolve().then(() => (entered.length = 0));
}

function noteTimer(name: Name, set: Callback, [callback, delayMs, ...args]: unknown[]): unknown {
    const repeats = name === "setInterval";
    if (
        typeof callback !== "function" ||
        ownCallbacks.has(callback) ||
        isEngineTimer(callback as Callback, delayMs, repeats)
    ) {
        return set(callback, delayMs, ...args);
    }
    const isOutsideBuilds = (scene: Scene): boolean => !registryOf(scene).listener?.state.owners.builds.current;
    const all = [...restoredAt.keys()];
    const players = entered.length > 0 ? [...new Set(entered)] : all.filter(isPlayed).filter(isOutsideBuilds);
    // A timer that sets itself again is an interval.
    const first = firing && !firing.origin.isUnsaved && String(firing.callback) === String(callback) && firing;
    const timer: ITimer = {
        callback: callback as Callback,
        scenes: first ? first.scenes : players.length > 0 ? players : all,
        origin: first ? first.origin : players.length > 0 ? origin : SetUp,
        repeats,
    };
    const run = function (this: unknown, ...own: unknown[]): void {
        void (repeats || running.delete(handle));
        // A timer that it sets is play's too, also during a load and after an `await` that it ends.
        timer.scenes.forEach((scene) => timer.origin === SetUp || scene.isDisposed || enter(scene));
        firing = timer;
        try {
            callback.apply(this, own);
        } finally {
            firing = undefined;
            leaveAfterTask();
        }
    };
    const given = set(run, delayMs, ...args);
    const handle = origin.handles && typeof given === "number" ? given + HandleMark : given;
    origin.handles?.add(handle);
    running.set(handle, timer);
    return handle;
}

function clearTimer(clear: Callback, [handle]: unknown[]): unknown {
    running.delete(handle);
    return clear(typeof handle === "number" ? Math.floor(handle) : handle);
}

/**
 * It wraps a function anew once other code has replaced it, as a test's fake timers do. A proxy around ours is no
 * replacement: that of a second copy of this package would otherwise be wrapped in each frame, and ours by it.
 */
function wrapTimers(): void {
    for (const name of restoredAt.size > 0 ? Names : []) {
        const original = globals[name];
        if (Reflect.get(original, Wrapper) !== (wrapped.get(name)?.proxy ?? null)) {
            const apply = (_: unknown, __: unknown, args: unknown[]): unknown =>
                name.startsWith("clear")
                    ? clearTimer(original, args)
                    : wrapped.get(name)?.proxy === proxy
                      ? noteTimer(name, original, args)
                      : original(...args);
            const get = (_: unknown, key: string | symbol): unknown =>
                key === Wrapper ? proxy : Reflect.get(original, key);
            const proxy: Callback = (globals[name] = new Proxy<Callback>(original, { apply, get }));
            wrapped.set(name, { original, proxy });
        }
    }
}

function unwrapTimers(): void {
    wrapped.forEach(({ original, proxy }, name) => globals[name] === proxy && (globals[name] = original));
    wrapped.clear();
}
