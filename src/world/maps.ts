import { type IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce } from "../common/listen.js";
import { attachWaiting } from "../common/nodeBehavior.js";

import { keyOf } from "../snapshot/facts.js";
import { Owner } from "../snapshot/owner.js";
import { registryOf } from "../snapshot/registry.js";
import type { Adoption } from "./adoption.js";
import type { IBuild } from "./builds.js";
import { boundsOf, type IBox, type ICellOptions } from "./cell.js";
import type { Cells } from "./cells.js";
import { checkContent, isContent } from "./content.js";
import type { Ownership } from "./ownership.js";
import type { Spawns } from "./spawns.js";
import type { Stage } from "./stage.js";

/** What a map's builder is given by the world. */
export interface IBuildContext {
    scene: Scene;
    signal: AbortSignal;
    addCell(options: ICellOptions): IDisposable;
    addKeepArea(box: IBox): IDisposable;
}

/** Builds a map and takes in what it returns, in the game's scene or in one of the map's own. */
export class Maps {
    /** The map that is open or being built. */
    public owner: Owner;
    /** The last map that opened, even if it has been left since. */
    public lastOpened: Nullable<string> = null;
    /** How many maps have been built. */
    public buildCount = 0;
    private _build: Nullable<{ build: IBuild; olderScenes: ReadonlySet<Scene> }> = null;
    /** Scenes of maps that have been left, each disposed once another map has started. */
    private readonly _spentScenes = new Set<Scene>();

    public constructor(
        private readonly _stage: Stage,
        private readonly _ownership: Ownership,
        private readonly _adoption: Adoption,
        private readonly _cells: Cells,
        private readonly _spawns: Spawns,
    ) {
        this.owner = this.openBare();
    }

    /** Whether `scene` was made while the current builder has been running. */
    public isBuilding(scene: Scene): boolean {
        return this._build !== null && !this._build.olderScenes.has(scene);
    }

    public addKeepArea(box: IBox): IDisposable {
        const { owner } = this;
        const bounds = boundsOf("a keep area", box);
        owner.facts = { ...owner.facts, keepAreas: [...(owner.facts.keepAreas ?? []), bounds] };
        return disposeOnce(() => {
            owner.facts = { ...owner.facts, keepAreas: owner.facts.keepAreas?.filter((area) => area !== bounds) };
        });
    }

    /** Opens the scene as it stands, with no builder. */
    public openBare(): Owner {
        this._stage.owners.set(this._begin(null).key, this.owner);
        return this.owner;
    }

    /**
     * Runs a builder, and calls `onBuilt` in the same step that adopts its content. Rejects with what the builder
     * threw. Once aborted it calls nothing, and disposes of whatever comes.
     */
    public async buildAsync(
        map: string,
        builder: (context: IBuildContext) => unknown,
        onBuilt: () => void,
    ): Promise<void> {
        const { homeScene } = this._stage;
        const { scenes } = homeScene.getEngine();
        const owner = this._begin(map);
        const build = this._ownership.builds.begin(homeScene);
        const { signal } = build;
        const olderScenes = new Set([homeScene, ...scenes]);
        this._build = { build, olderScenes };
        this._spawns.mapBuild = {
            counts: new Map(),
            scene: () => scenes.findLast((each) => !olderScenes.has(each)) ?? homeScene,
        };
        // The builder's own scenes are those made until it fails or is replaced.
        let ownScenes: Scene[] = [];
        signal.addEventListener("abort", () => (ownScenes = scenes.filter((each) => !olderScenes.has(each))));
        const nothing = { dispose: () => undefined };
        try {
            const built = await builder({
                scene: homeScene,
                signal,
                addCell: (options) => (signal.aborted || owner.isClosed ? nothing : this._cells.add(options)),
                addKeepArea: (box) => (signal.aborted || owner.isClosed ? nothing : this.addKeepArea(box)),
            });
            if (signal.aborted) {
                return this._discard(built, build);
            }
            this._adopt(owner, built, build);
        } catch (error) {
            // What it made before it failed is sorted while it still counts as a build, so that saves do not miss it.
            if (!signal.aborted) {
                this.abortBuild();
            }
            this._ownership.sort();
            ownScenes.forEach((scene) => this._discard(scene, build));
            throw error;
        } finally {
            build.end();
        }
        this._build = this._spawns.mapBuild = null;
        this.lastOpened = map;
        this.buildCount++;
        onBuilt();
    }

    public abortBuild(): void {
        const build = this._build?.build;
        this._build = this._spawns.mapBuild = null;
        build?.abort();
    }

    /** Disposes of the map's content. A scene of its own stays on screen until `disposeSpentScenes`. */
    public close(): void {
        this._adoption.close(this.owner);
        if (this._stage.scene !== this._stage.homeScene) {
            this._spentScenes.add(this._stage.scene);
        }
    }

    /** Disposes of the scenes that left maps made, but for the one on screen. */
    public disposeSpentScenes(except: Nullable<Scene> = this._stage.scene): void {
        for (const scene of [...this._spentScenes].filter((each) => each !== except)) {
            this._spentScenes.delete(scene);
            this._ownership.unwatch(scene);
            this._adoption.disposeQuietly([scene]);
        }
    }

    private _begin(map: Nullable<string>): Owner {
        this._stage.map = map;
        return (this.owner = new Owner(keyOf("map", "", map), { kind: "map", map, isWhole: true }));
    }

    private _adopt(owner: Owner, built: unknown, build: IBuild): void {
        const stage = this._stage;
        if (!(built instanceof Scene)) {
            checkContent(built, stage.homeScene);
            this._adoption.adopt(owner, built, build);
            stage.scene = stage.homeScene;
            return;
        }
        if (this._isInUse(built) || built.isDisposed) {
            throw new Error("It must return the content that it built, or a new scene of its own.");
        }
        attachWaiting();
        stage.owners.set(owner.key, owner);
        for (const { node } of [...registryOf(built).unsorted.keys()]) {
            this._adoption.adoptNode(owner, node!);
        }
        this._ownership.watch(built, owner);
        stage.scene = built;
    }

    private _discard(built: unknown, build: IBuild): void {
        if (isContent(built)) {
            this._adoption.discard(new Owner("", { kind: "map" }), built, build);
        } else if (built instanceof Scene && !this._isInUse(built)) {
            built.dispose();
        }
    }

    private _isInUse(scene: Scene): boolean {
        return scene === this._stage.homeScene || scene === this._stage.scene;
    }
}
