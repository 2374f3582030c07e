import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import CRC32 from "crc-32";
import { assetsByHost, type IAsset } from "../state/aspects.js";
import { registryOf } from "../state/builds.js";
import { Entry, type EntryOptions } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import type { IMake } from "../state/namesakes.js";
import { FieldControls } from "./fieldControls.js";
import { FieldIds } from "./fieldIds.js";
import { FieldObservers } from "./fieldObservers.js";

/** The `state` of a call of `SaveAll`. It is saved under the id "state", with the content that the call covers. */
export class ContentState implements IAsset {
    public readonly description = "the state of SaveAll";
    public readonly users = [];
    public readonly mayBeShared = false;
    public readonly entry: Entry;
    /** Once `listFields` has found nodes of created instances in it: those, and what saves their ids. */
    public fields: { readonly ids: FieldIds; readonly saver: ContentState } | undefined;
    public observers: FieldObservers | undefined;
    private _controls: FieldControls | undefined;
    /** What saves those two, by its id. */
    private readonly _savers = new Map<string, ContentState>();
    private _isListed = false;

    /** `host` is a node of that content; null for a whole scene. */
    public constructor(
        options: EntryOptions,
        public readonly host: Nullable<Node>,
        private readonly _scene: Scene,
        id = "state",
    ) {
        const registry = registryOf(_scene);
        this.entry = Object.assign(new Entry(options), { id, name: id, asset: this });
        this.entry.values.noteBuilt(registry.listener?.context.types);
        if (host) {
            assetsByHost.set(host, [...(assetsByHost.get(host) ?? []), this.entry]);
        }
        registry.add(this.entry);
        void (options.state && this._listHeld());
    }

    public makeWith({ shape, place }: IMake): IMake {
        return { shape: CRC32.str(this.host?.name ?? "", shape), place };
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
        this._listHeld();
    }

    /** Finds `fields`, the first time. `findDisposed` gives the entry of a disposed node by its id. */
    public listFields(
        { owners, settings: { types } }: GameState,
        findDisposed: (id: string) => Entry | undefined,
    ): void {
        const { values, options } = this.entry;
        if (this._isListed || !types.hasFactories || !values.built) {
            return;
        }
        this._isListed = true;
        owners.assign();
        const ids = new FieldIds(
            values.built,
            types,
            owners.game,
            (id) => owners.game.entries.get(id) ?? findDisposed(id),
        );
        if (!ids.isEmpty) {
            const pair = {
                group: options.group,
                changesOnly: false,
                save: () => ids.read(),
                load: () => ids.takeNames(),
            };
            this.fields = { ids, saver: new ContentState(pair, null, this._scene, "state.nodes") };
        }
    }

    /** Stops saving it. */
    public stop(): void {
        this.fields?.saver.stop();
        this._savers.forEach((saver) => saver.stop());
        this._savers.clear();
        this.fields = this.observers = this._controls = undefined;
        registryOf(this._scene).remove(this.entry, false);
    }

    /** Finds the observers and the GUI controls that it is built with. */
    private _listHeld(): void {
        const { built } = this.entry.values;
        this.observers = new FieldObservers(built, this._scene);
        this._controls = new FieldControls(built);
        this._save("state.observers", () => this.observers);
        this._save("state.controls", () => this._controls);
    }

    private _save(id: string, find: () => FieldObservers | FieldControls | undefined): void {
        if (!find()!.isEmpty && !this._savers.has(id)) {
            const pair = {
                group: this.entry.options.group,
                changesOnly: false,
                save: () => find()!.read(),
                load: (saved: unknown) => find()?.write(saved),
            };
            this._savers.set(id, new ContentState(pair, this.host, this._scene, id));
        }
    }
}
