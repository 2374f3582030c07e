import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce } from "../common/listen.js";
import type { IStoredValue } from "../common/records.js";
import type { IBuild } from "../state/builds.js";
import type { GameState } from "../state/gameState.js";
import { argsFields, argsOf, keyOf } from "../state/metadata.js";
import { Owner } from "../state/owner.js";
import { NoValue } from "../values/storedData.js";
import { boundsOf, type IBox } from "./boxes.js";

/** The world's state machine: open → left → building → built → open, or building → failed. Any may be left. */
type WorldPhase =
    | { readonly name: "open" | "left" | "built" | "failed" }
    | { readonly name: "building"; readonly build: IBuild; readonly olderScenes: ReadonlySet<Scene> };

/** Which map is open, and in which scene.  */
export class Maps {
    private _phase: WorldPhase = { name: "open" };
    private _scene: Scene;
    private _owner!: Owner;
    private _lastOpened: Nullable<string> = null;
    private _buildCount = 0;
    /** Scenes of maps that have been left, each disposed once another map has started. */
    private readonly _leftScenes = new Set<Scene>();

    public constructor(
        /** The game's own scene, which maps build in unless they bring one. */
        public readonly homeScene: Scene,
        private readonly _state: GameState,
    ) {
        this._scene = homeScene;
        _state.owners.open(this.begin(null, NoValue));
    }

    public get phase(): WorldPhase["name"] {
        return this._phase.name;
    }

    public get isBetweenMaps(): boolean {
        return this.phase !== "open" && this.phase !== "failed";
    }

    /** The scene to render. */
    public get scene(): Scene {
        return this._scene;
    }

    /** Of the map that is open or being built. */
    public get owner(): Owner {
        return this._owner;
    }

    /** The map that is open or being built. Null is the scene as it stands, and what is left between maps. */
    public get map(): Nullable<string> {
        return this._owner.isClosed ? null : this._owner.metadata.map!;
    }

    /** The last map that opened, even if it has been left since. */
    public get lastOpened(): Nullable<string> {
        return this._lastOpened;
    }

    /** How many maps have been built. */
    public get buildCount(): number {
        return this._buildCount;
    }

    /** The scene that the running builder builds in: the last that it has made, or else the game's. */
    public get builderScene(): Scene | undefined {
        return this._phase.name === "building"
            ? (this.homeScene.getEngine().scenes.findLast((scene) => this.isBuilding(scene)) ?? this.homeScene)
            : undefined;
    }

    /** What the map is built from. */
    public get args(): IStoredValue {
        return argsOf(this._owner.metadata);
    }

    public set args(args: IStoredValue) {
        this._owner.metadata = { ...this._owner.metadata, args: undefined, argsMarks: undefined, ...argsFields(args) };
    }

    /** Whether `scene` was made while the current builder has been running. */
    public isBuilding(scene: Scene): boolean {
        return this._phase.name === "building" && !this._phase.olderScenes.has(scene);
    }

    public addKeepArea(box: IBox): IDisposable {
        const owner = this._owner;
        const bounds = boundsOf("a keep area", box);
        owner.metadata = { ...owner.metadata, keepAreas: [...(owner.metadata.keepAreas ?? []), bounds] };
        return disposeOnce(() => {
            const keepAreas = owner.metadata.keepAreas?.filter((area) => area !== bounds);
            owner.metadata = { ...owner.metadata, keepAreas };
        });
    }

    /** Stops a build that is under way. What it returns is disposed. */
    public abortBuild(): void {
        if (this._phase.name === "building") {
            const { build } = this._phase;
            this._phase = { name: "left" };
            build.abort();
        }
    }

    /** The caller closes the map's owner. A scene of the map's own stays on screen until `disposeLeftScenes`. */
    public leave(): void {
        this.abortBuild();
        this._phase = { name: "left" };
        if (this._scene !== this.homeScene) {
            this._leftScenes.add(this._scene);
        }
    }

    /** A builder is about to run. It has not made `olderScenes`. */
    public onBuilding(build: IBuild, olderScenes: ReadonlySet<Scene>): void {
        this._phase = { name: "building", build, olderScenes };
    }

    /** The map is in `scene`. The scene as it stands has no builder. */
    public onBuilt(scene: Scene, hasBuilder: boolean): void {
        this._scene = scene;
        this._phase = { name: "built" };
        this._buildCount += Number(hasBuilder);
    }

    /** The built map is about to get its state. */
    public open(): void {
        this._phase = { name: "open" };
        this._lastOpened = this.map;
    }

    /** No map could be opened, so the scene stands as it is. */
    public fail(): void {
        this._phase = { name: "failed" };
        this._state.owners.open(this.begin(null, NoValue));
    }

    /** Disposes of the scenes that left maps made, but for the one on screen. */
    public disposeLeftScenes(except: Nullable<Scene> = this._scene): void {
        const scenes = [...this._leftScenes].filter((each) => each !== except);
        scenes.forEach((scene) => this._leftScenes.delete(scene));
        this._state.owners.unloader.disposeUnloaded(scenes);
    }

    /** `dyingScene` is being disposed by the game. */
    public dispose(dyingScene: Nullable<Scene>): void {
        this.disposeLeftScenes(dyingScene);
        this._scene = this.homeScene;
        this._phase = { name: "failed" };
    }

    /** Gives the next map its owner. */
    public begin(map: Nullable<string>, args: IStoredValue): Owner {
        const metadata = { kind: "map", map, isWhole: true, ...argsFields(args) } as const;
        return (this._owner = new Owner(keyOf("map", "", map), metadata, this._state.settings.changesOnly));
    }
}
