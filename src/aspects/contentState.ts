import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { assetsByHost, type IAsset } from "../state/aspects.js";
import { registryOf } from "../state/builds.js";
import { Entry, type EntryOptions } from "../state/entry.js";

/** The `state` of a call of `SaveAll`. It is saved under the id "state", with the content that the call covers. */
export class ContentState implements IAsset {
    public readonly description = "the state of SaveAll";
    public readonly users = [];
    public readonly mayBeShared = false;
    public readonly entry: Entry;

    /** `host` is a node of that content; null for a whole scene. */
    public constructor(
        options: EntryOptions,
        public readonly host: Nullable<Node>,
        private readonly _scene: Scene,
    ) {
        const registry = registryOf(_scene);
        this.entry = Object.assign(new Entry(options), { id: "state", name: "state", asset: this });
        this.entry.values.noteBuilt(registry.listener?.context.types);
        if (host) {
            assetsByHost.set(host, [...(assetsByHost.get(host) ?? []), this.entry]);
        }
        registry.add(this.entry);
    }

    public belongsTo(): boolean {
        return true;
    }

    public isDisposed(): boolean {
        return false;
    }

    /** Takes it as it is now for the state that the game was built with. */
    public noteBuilt(): void {
        const { context } = registryOf(this._scene).listener!;
        this.entry.values.noteBuilt(context.types);
        this.entry.join(context);
    }

    /** Stops saving it. */
    public stop(): void {
        registryOf(this._scene).remove(this.entry, false);
    }
}
