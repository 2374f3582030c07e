// What an async prefab makes after an `await` comes amid what the game makes meanwhile. V8's stack traces list the async
// functions that await the running code, so each call of a prefab is awaited by a function with a name of its own, and a
// thing is that call's if the name was in the stack as it was made. Where it was not, as in a callback or on an engine
// without such traces, nothing is known, and `doubts.ts` names the thing.
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { soon } from "../common/soon.js";
import { shadow } from "../motion/adapter.js";
import type { IBuild } from "./builds.js";
import { newerAssetsIn, newerIn, newerNodesIn } from "./content.js";

/** Enough frames to lead from a constructor of Babylon's, through a model's loader, to the prefab. */
const StackDepth = 64;
/** One call of a prefab, with the top nodes that it has made while it waited. */
interface ICall {
    readonly build: IBuild;
    readonly nodes: Node[];
}

let callCount = 0;

/** Finds what the async prefabs of one scene make while they wait. */
export class AsyncOrigins {
    /** The calls that are waiting, by the names of the functions that await them. */
    private readonly _calls = new Map<string, ICall>();
    /** By `uniqueId`, for what has been made since the last `_sort`. Only reading a stack's text takes long. */
    private readonly _stacks = new Map<number, Error>();
    private readonly _sortSoon = soon(() => this._sort());
    private _unhook: (() => void) | undefined;

    /** `_isInFrame` spares the frames, in which no code after an `await` runs. */
    public constructor(
        private readonly _scene: Scene,
        private readonly _isInFrame: () => boolean,
    ) {}

    /** Awaits what a prefab has returned. Adds the assets that it makes meanwhile to `build`, and the top nodes to `nodes`. */
    public trace(result: PromiseLike<unknown>, build: IBuild, nodes: Node[]): Promise<unknown> {
        const name = `awaitPrefab${callCount++}`;
        this._calls.set(name, { build, nodes });
        this._unhook ??= this._hook();
        const named = {
            [name]: async (): Promise<unknown> => {
                try {
                    return await result;
                } finally {
                    this._sort();
                    this._calls.delete(name);
                    void (this._calls.size === 0 && (this._unhook = void this._unhook!()));
                }
            },
        };
        return named[name]();
    }

    /** The build of the prefab whose code is running after an `await`, if the stack shows one. */
    public get current(): IBuild | undefined {
        return this._calls.size > 0 && !this._isInFrame() ? this._callIn(captureStack())?.build : undefined;
    }

    /** The innermost call, since one prefab may await another. */
    private _callIn(error: Error | undefined): ICall | undefined {
        return this._calls.get(/awaitPrefab\d+/.exec(error?.stack ?? "")?.[0] ?? "");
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
        const [first = Infinity] = stacks.keys();
        const callOf = ({ uniqueId }: { uniqueId: number }): ICall | undefined => this._callIn(stacks.get(uniqueId));
        for (const node of newerNodesIn(scene, first - 1)) {
            void (stacks.has(node.parent?.uniqueId ?? -1) || callOf(node)?.nodes.push(node));
        }
        for (const asset of newerAssetsIn(scene, first - 1)) {
            const isWorn = "getBindedMeshes" in asset && asset.getBindedMeshes().length > 0;
            void (isWorn || callOf(asset)?.build.assets.push(asset));
        }
        newerIn(scene.particleSystems, first - 1).forEach((each) => callOf(each)?.build.particleSystems.push(each));
        stacks.clear();
    }
}

function captureStack(): Error {
    const limit: unknown = Reflect.get(Error, "stackTraceLimit");
    Reflect.set(Error, "stackTraceLimit", StackDepth);
    const error = new Error();
    Reflect.set(Error, "stackTraceLimit", limit);
    return error;
}
