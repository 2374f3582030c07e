// Instances whose class has a `create`: a restore takes those of the old game out.
import { UniqueIdGenerator } from "@babylonjs/core/Misc/uniqueIdGenerator.js";
import { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { guard } from "../common/notify.js";
import { runNow } from "../format/steps.js";
import { type Built, BuiltValue } from "./built.js";
import { type IVisit, traverse } from "./contents.js";
import { CreatedAssets } from "./createdAssets.js";
import type { IReviveOptions } from "./reviver.js";

/** Several values may hold an instance, and only the first to be restored disposes of it. */
export const disposedInstances = new WeakSet<object>();

/** The instances in one value that have a `create`, and their nodes. */
export class Instances {
    /** The nodes that `create` has made, and those that the instances held which were taken out. */
    public nodes = new Set<Node>();
    public readonly assets = new CreatedAssets();
    /** A node with a lower `uniqueId` is older than the value, and so none that play made. */
    private readonly _firstUniqueId = UniqueIdGenerator.UniqueId;

    /** Disposes of the instances in `live` that are not `wanted`. Returns the built ones that are still in the game. */
    public takeOut(live: unknown, name: string, options: IReviveOptions, wanted: ReadonlySet<Built>): Set<Built> {
        const { rules, context, built, status } = options;
        const present = new Set<Built>();
        const going: object[] = [];
        const isInGoing = new Set<IVisit | undefined>();
        const visit = (it: IVisit): boolean => {
            const own = built?.get(it.live);
            const factory = it.kind === "instance" && it.holder && context.types.of(it.live)?.factory;
            const isOthers = own
                ? own.kind === "foreign" || own.isOthersState
                : BuiltValue.HomeOf(it.live)?.value.status.game === context.shares ||
                  (factory && rules.isLenient) ||
                  context.shares.get(context.shares.idOf(it.live), (holder) => holder.restore !== status?.restore);
            if (isOthers) {
                return false;
            }
            if (own && (!factory || wanted.has(own))) {
                present.add(own);
            } else if (factory || isInGoing.has(it.holder)) {
                isInGoing.add(it);
                void (factory && going.push(it.live));
                if (it.live instanceof Node && it.live.uniqueId > this._firstUniqueId) {
                    this.nodes.add(it.live);
                    context.dropCarried(it.live);
                }
            }
            return true;
        };
        runNow(traverse(live, rules, visit));
        for (const instance of going.filter((each) => !disposedInstances.has(each))) {
            const { name: type, factory } = context.types.of(instance)!;
            const dispose = (): void =>
                factory!.dispose ? factory!.dispose(instance) : (instance as Partial<IDisposable>).dispose?.();
            disposedInstances.add(instance);
            guard(`Disposing of a ${type} of "${name}"`, dispose, context.report);
        }
        return present;
    }

    /** The value has left the game with its owner. */
    public dispose(live: unknown, name: string, options: IReviveOptions): void {
        this.takeOut(live, name, options, new Set(options.built?.all));
        options.context.disposeHeld(this.nodes);
        this.nodes.clear();
        this.assets.sweep();
    }
}
