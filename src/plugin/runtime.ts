import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { everyFrame } from "../common/frames.js";
import type { IIssue, Report } from "../common/issues.js";
import { notify } from "../common/notify.js";
import type { IStoredValue } from "../common/records.js";
import type { Autosaves } from "../flows/autosaves.js";
import type { IEvents, IFlowContext } from "../flows/context.js";
import { downloadLaterCode, later } from "../flows/later.js";
import { LazySlots } from "../flows/lazySlots.js";
import { Requests } from "../flows/requests.js";
import { ControllerWatch } from "../motion/controllerWatch.js";
import type { IThumbnailOptions } from "../pictures/thumbnailOptions.js";
import { ThumbnailService } from "../pictures/thumbnailService.js";
import { PlayerInput } from "../playthrough/playerInput.js";
import { Playthrough } from "../playthrough/playthrough.js";
import { WorldParts } from "../world/worldParts.js";
import { WorldState } from "../world/worldState.js";
import type { IGameLink } from "./link.js";
import type { ISettings } from "./settings.js";

const MaxRecentIssues = 100;

/** Wires one game's parts together. The public classes and the other entry points reach them through it. */
export class Runtime implements IFlowContext, IGameLink {
    public readonly authority = { isClient: false };
    public readonly events: IEvents = {
        saveStarted: new Observable(),
        saveFinished: new Observable(),
        loadStarted: new Observable(),
        loadProgress: new Observable(),
        loadFinished: new Observable(),
        mapStarted: new Observable(),
        ready: new Observable(),
    };
    public readonly onDisposeObservable = new Observable<void>();
    public readonly requests: Requests = new Requests(this);
    public readonly playthrough: Playthrough;
    public readonly thumbnails: ThumbnailService;
    public readonly worldParts: WorldParts;
    public readonly world: WorldState;

    public readonly slots: LazySlots;
    public readonly report: Report;
    /** For the Inspector's pane, which opens later. */
    public readonly recentIssues: IIssue[] = [];
    public autosaves: Autosaves | undefined;
    public isDisposed = false;
    public isWaitingForServer = false;
    private readonly _input: PlayerInput;
    private readonly _download: IDisposable;

    public constructor(
        scene: Scene,
        public readonly settings: ISettings,
        thumbnails: IThumbnailOptions | undefined,
        reportToGame: Report,
    ) {
        const report = (this.report = (issue: IIssue): void => {
            this.recentIssues.splice(0, this.recentIssues.push(issue) - MaxRecentIssues);
            reportToGame(issue);
        });
        const { authority, events, requests } = this;
        // First, since it may refuse its options, and nothing listens to the scene yet.
        this.thumbnails = new ThumbnailService(thumbnails, {
            scene: () => this.worldParts.maps.scene,
            isClient: () => authority.isClient,
            firstCamera: () => [...this.worldParts.players].find(({ isLocal }) => isLocal)?.camera ?? null,
            location: () => this.playthrough.location,
            report,
        });
        this.playthrough = new Playthrough(settings.rewindPoints);
        this.worldParts = new WorldParts(scene, settings, report, {
            authority,
            isInTransition: () => requests.isUnderWay,
            isLoading: () => requests.isLoading,
            onProgress: (progress) => notify(events.loadProgress, { phase: "waitingForWorld", progress }, report),
            onReady: (slot) => notify(events.ready, { slot }, report),
        });
        this.worldParts.hooks.add((each) => new ControllerWatch(each));
        this.thumbnails.prepare();
        this.world = new WorldState(this.worldParts, new Set(settings.maps.keys()));
        this._download = downloadLaterCode(report);
        this.slots = new LazySlots(settings, report, (slot) => this.thumbnails.forget(slot));
        this._input = new PlayerInput(() => this.playthrough.onInput());
        this.worldParts.hooks.add((each) =>
            everyFrame(each, (ms) => {
                const playedMs = this.playthrough.tick(ms);
                this._input.poll(each);
                this.autosaves?.tick(playedMs);
            }),
        );
        later.whenThere((code) => {
            this.autosaves = this.isDisposed ? undefined : new code.Autosaves(this);
            this.worldParts.complete(new code.LaterParts(this.worldParts, settings));
        });
    }

    public get isBuilding(): boolean {
        return this.requests.isBuilding;
    }

    public get mapArgs(): IStoredValue {
        return this.worldParts.maps.args;
    }

    public get buildCount(): number {
        return this.worldParts.maps.buildCount;
    }

    /** For calls that return no `Result`. */
    public checkAlive(): void {
        if (this.isDisposed) {
            throw new Error("The game has been disposed.");
        }
    }

    /** `dyingScene` is being disposed by the game. */
    public dispose(dyingScene: Nullable<Scene>): void {
        this.autosaves?.onEnding();
        this.isDisposed = true;
        this.worldParts.readiness.dispose();
        this.requests.dispose();
        notify(this.onDisposeObservable, undefined, this.report);
        this.autosaves?.dispose();
        this._input.dispose();
        this._download.dispose();
        this.slots.tell((each) => each.dispose());
        this.thumbnails.dispose();
        this.world.dispose(dyingScene);
        this.playthrough.forget();
        [this.onDisposeObservable, ...Object.values(this.events)].forEach((observable) => observable.clear());
    }
}
