import { Observable } from "@babylonjs/core/Misc/observable.js";
import { type IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check } from "../common/checks.js";
import type { IIssue } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { registryOf } from "../state/builds.js";
import { createReporter } from "../common/reporter.js";
import type { Result } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { continueAsync } from "../flows/continueGame.js";
import { type INewGameOptions, type INewGamePlusOptions, startNewGameAsync } from "../flows/newGame.js";
import type { IHoldOptions } from "../hold/holdOptions.js";
import { loadCounts } from "../liveness/loadCounts.js";
import type { Players } from "../players/players.js";
import { runtimes } from "./link.js";
import type { IContinuityOptions } from "./options.js";
import { Runtime } from "./runtime.js";
import { Saves } from "./saves.js";
import { settingsOf } from "./settings.js";
import { Thumbnails } from "./thumbnails.js";
import { validate } from "./validate.js";
import { World } from "./world.js";

// By the scene that each was made with, and by every scene that its maps have brought.
const games = new WeakMap<Scene, Continuity>();

/**
 * The plugin. One per scene; a second throws, unless the game has disposed of the whole level that `SaveAll` covered, as
 * for an end screen. It then takes the first one's place. Disposing its current scene disposes it.
 */
export class Continuity implements IDisposable {
    /** Who plays, with which pawn and camera, and their holds. */
    public readonly players: Players;
    /** Maps, streamed cells and spawned objects. */
    public readonly world: World;
    /** Saving, loading and the slots. */
    public readonly saves: Saves;
    /** The pictures of saves. */
    public readonly thumbnails: Thumbnails;
    /** Fires for every issue, also one that is in no call's result. Each is logged once while nobody observes. */
    public readonly onIssueObservable = new Observable<IIssue>();
    private readonly _runtime: Runtime;
    private readonly _holdOptions: IHoldOptions;

    /** The plugin that runs this scene, or is building it. */
    public static Get(scene: Scene): Nullable<Continuity> {
        const others = scene.getEngine().scenes.map((each) => games.get(each));
        return games.get(scene) ?? others.find((game) => game?._runtime.worldParts.maps.isBuilding(scene)) ?? null;
    }

    /** Throws an error that names the first bad option. */
    public constructor(scene: Scene, options: IContinuityOptions) {
        check(scene instanceof Scene && !scene.isDisposed, "scene", "a Scene that is not disposed", scene);
        const earlier = games.get(scene);
        if (earlier && !registryOf(scene).closedWorld?.isTornDown(earlier._runtime.worldParts.state)) {
            throw new Error("This scene has a Continuity already. Use Continuity.Get(scene), or dispose it first.");
        }
        const settings = settingsOf(options, this);
        // The scene may have the next game's level already.
        earlier?._runtime.autosaves?.onEnding(false);
        earlier?.dispose();
        const runtime = new Runtime(scene, settings, options.thumbnails, createReporter(this.onIssueObservable));
        this._runtime = runtime;
        this._holdOptions = { ...options.hold };
        this.players = runtime.worldParts.players;
        this.world = new World(runtime);
        this.saves = new Saves(runtime);
        this.thumbnails = new Thumbnails(runtime);
        runtimes.set(this, runtime);
        const countLoad = (): unknown => loadCounts.byScene.set(this.scene, ++loadCounts.total);
        runtime.events.mapStarted.add(countLoad);
        runtime.events.loadFinished.add(({ result }) => result.ok && countLoad());
        runtime.worldParts.hooks.add((each) => {
            games.set(each, this);
            return listen(each.onDisposeObservable, () => this._dispose(each));
        });
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "Continuity";
    }

    /** The scene to render. It changes when a map brings its own. */
    public get scene(): Scene {
        return this._runtime.worldParts.maps.scene;
    }

    /**
     * False at first. A new game, a travel, a load of the world or a successful save of it makes it true. `quitAsync`
     * and `endRunAsync` make it false until the next load or new game. While it is false, an autosave or checkpoint of
     * the world or the players is "notInProgress", unless no game has been in progress and the profile holds no save.
     */
    public get isInProgress(): boolean {
        return this._runtime.playthrough.isInProgress;
    }

    /**
     * Goes to a title screen, at start or from play, with `map` as its backdrop. First it makes the `onLeave` autosave
     * and waits until all saves are written; if one fails, nothing changes. Until a load or a new game, every save of
     * the world or the players is then "notInProgress".
     */
    public quitAsync(options?: { map?: string }): Promise<Result> {
        return this._runtime.slots.askAsync((_, code) => code.quitAsync(this._runtime, options?.map));
    }

    /**
     * Loads the latest save, or starts a new game with `options` when the profile holds none: `info` is then null.
     * It fails as those calls do, so a save that does not open is never played over.
     */
    public continueAsync(options?: INewGameOptions): Promise<Result<{ info: Nullable<ISlotInfo> }>> {
        return continueAsync(this.saves.loadLatestAsync(), () => this.startNewGameAsync(options));
    }

    /**
     * Starts over in `map`, with everything in its initial state, cycle 0 and no play time. No block refuses it. With
     * no `maps`, pawns go back to their first place.
     */
    public startNewGameAsync(options?: INewGameOptions): Promise<Result> {
        return startNewGameAsync(this._runtime, options);
    }

    /**
     * Starts over in `map` with what `carry` names and what is inside keep areas, one cycle higher. On a server,
     * `players` carries remote players too.
     *
     * It is "invalidInput" when `carry` has `world` or is empty, or the map is left out (issue "badCarry"), and when a
     * group's name is not 1 to 64 letters, digits, _ or - (issue "badGroupName"). It is "blocked" under a save block,
     * "busy" during a load, travel or new game, and "missingMap" for a map that the game lacks. A refused call changes
     * nothing. If the builder throws, it is "travelFailed": the old game is gone, the cycle, play time and location
     * stay, and calling again carries the same values.
     */
    public startNewGamePlusAsync(options: INewGamePlusOptions): Promise<Result<{ cycle: number }>> {
        return this._runtime.slots.askAsync((_, code) => code.startNewGamePlusAsync(this._runtime, options));
    }

    /** Checks the set-up: duplicate ids, values that cannot be saved, a `groundMask` of 0, and the like. */
    public validate(): IIssue[] {
        return validate(this._runtime, this._holdOptions);
    }

    /**
     * Flushes waiting saves and releases everything, with what maps, cells and prefabs built.
     * Await `saves.flushAsync()` to know that the saves are written.
     */
    public dispose(): void {
        this._dispose(null);
    }

    private _dispose(dyingScene: Nullable<Scene>): void {
        const runtime = this._runtime;
        if (!runtime.isDisposed) {
            games.delete(this.scene);
            games.delete(runtime.worldParts.maps.homeScene);
            runtime.dispose(dyingScene);
            this.onIssueObservable.clear();
        }
    }
}
