// What an async prefab makes after an `await` comes amid what the game makes meanwhile. V8's stack traces list the async
// functions that await the running code, so each call of a prefab is awaited by a function with a name of its own. Where
// that is the first of them, the running code is the prefab, or the game's own work that a `then` of the prefab waits for.
// It is the prefab if that function is on the stack, or if it goes on to give the prefab's result without waiting again.
// Of anything else nothing is known, as on an engine without such traces, and `doubts.ts` names it.
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { soon } from "../common/soon.js";
import { shadow } from "../motion/adapter.js";
import type { IBuild } from "./builds.js";
import { newerAssetsIn, newerIn, newerNodesIn } from "./content.js";
import { birthOf, fixturesOf } from "./fixtures.js";

/** Enough frames to lead from a constructor of Babylon's to the prefab. */
const StackDepth = 64;

/** A frame of one of V8's stack traces. */
interface ICallSite {
    isAsync(): boolean;
    getFunctionName(): string | null;
}

/** One call of a prefab that is waiting. */
interface ICall {
    readonly functionName: string;
    readonly build: IBuild;
    readonly nodes: object[];
    /** Whether what it spawns is part of it, unlike a map's builder's. */
    readonly isPrefab: boolean;
    /** Each adds a thing that is the call's if the code that made it has given the result. */
    readonly ifLast: Set<() => unknown>;
}

let callCount = 0;

/** Finds what the async prefabs of one scene make while they wait. */
export class AsyncOrigins {
    /** By the names of the functions that await them. */
    private readonly _calls = new Map<unknown, ICall>();
    /** By `uniqueId`, for what has been made since the last `_sort`. Few are ever read. */
    private readonly _stacks = new Map<number, Error>();
    private readonly _sortSoon = soon(() => this._sort());
    private _unhook: (() => void) | undefined;

    /** `_isInFrame` spares the frames, in which no code after an `await` runs. */
    public constructor(
        private readonly _scene: Scene,
        private readonly _isInFrame: () => boolean,
    ) {}

    /** The build of the prefab that is on the stack after an `await`, if one is. */
    public get current(): IBuild | undefined {
        const [call, isOnStack] = this._calls.size > 0 && !this._isInFrame() ? this._callIn(captureStack()) : [];
        return isOnStack && call!.isPrefab ? call!.build : undefined;
    }

    /** Awaits what a prefab or a map's builder has returned. Adds what it makes meanwhile to `build`, but a prefab's top nodes to `nodes`. */
    public trace(result: PromiseLike<unknown>, functionName: string, build: IBuild, nodes?: Node[]): Promise<unknown> {
        const name = `awaitPrefab${callCount++}`;
        const call: ICall = { functionName, build, nodes: nodes ?? build.traced, isPrefab: !!nodes, ifLast: new Set() };
        this._calls.set(name, call);
        this._unhook ??= this._hook();
        const named = {
            [name]: async (): Promise<unknown> => {
                try {
                    return await result;
                } finally {
                    call.ifLast.forEach((add) => add());
                    this._calls.delete(name);
                    void (this._calls.size === 0 && (this._unhook = void this._unhook!()));
                }
            },
        };
        return named[name]();
    }

    /** The call that is the first to await the code of a stack, and whether its prefab is that code. */
    private _callIn(error: Error | undefined): [call?: ICall, isOnStack?: boolean] {
        const sites: unknown = withErrorSetting(
            "prepareStackTrace",
            (_: Error, all: ICallSite[]) => all,
            () => error?.stack,
        );
        const all: ICallSite[] = Array.isArray(sites) ? sites : [];
        const call = this._calls.get(all.find((site) => site.isAsync())?.getFunctionName());
        return call ? [call, all.some((site) => !site.isAsync() && site.getFunctionName() === call.functionName)] : [];
    }

    /** Each node and asset asks its scene for an id as it is made. */
    private _hook(): () => void {
        const { _scene: scene } = this;
        const next = scene.getUniqueId.bind(scene);
        const getUniqueId = (): number => {
            const id = next();
            if (!this._isInFrame()) {
                this._stacks.set(id, captureStack());
                this._sortSoon();
            }
            return id;
        };
        return shadow(scene, { getUniqueId });
    }

    /** Gives each new thing to its call. One under a new node, and a material that a mesh has, goes with that node. */
    private _sort(): void {
        const { _scene: scene, _stacks: stacks } = this;
        const first = stacks.keys().next().value! - 1;
        const give = <T>(thing: T, listOf: (call: ICall) => T[], id = (thing as Node).uniqueId): void => {
            const [call, isOnStack] = this._callIn(stacks.get(id));
            const add = (): unknown => listOf(call!).push(thing);
            if (isOnStack) {
                add();
            } else if (call) {
                // Microtasks run in order. If the code that made it gave the result, what awaits that is queued already.
                call.ifLast.add(add);
                queueMicrotask(() => call.ifLast.delete(add));
            }
        };
        for (const node of newerNodesIn(scene, first)) {
            void (stacks.has(node.parent?.uniqueId ?? -1) || give<object>(node, ({ nodes }) => nodes));
        }
        for (const asset of newerAssetsIn(scene, first)) {
            const isWorn = "getBindedMeshes" in asset && asset.getBindedMeshes().length > 0;
            void (isWorn || give(asset, ({ build }) => build.assets));
        }
        newerIn(scene.particleSystems, first).forEach((each) => give(each, ({ build }) => build.particleSystems));
        for (const fixture of fixturesOf(scene).filter((each) => stacks.has(birthOf(each)))) {
            give<object>(fixture, ({ build }) => build.traced, birthOf(fixture));
        }
        stacks.clear();
    }
}

function captureStack(): Error {
    return withErrorSetting("stackTraceLimit", StackDepth, () => new Error());
}

function withErrorSetting<T>(key: string, value: unknown, run: () => T): T {
    const before: unknown = Reflect.get(Error, key);
    Reflect.set(Error, key, value);
    const result = run();
    Reflect.set(Error, key, before);
    return result;
}
