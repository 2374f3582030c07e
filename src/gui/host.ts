import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check } from "../common/checks.js";
import { everyFrame } from "../common/frames.js";
import { logIssue, type Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { guard } from "../common/notify.js";
import type { Player } from "../players/player.js";
import type { Continuity } from "../plugin/continuity.js";
import { linkOf } from "../plugin/link.js";

interface IScreenHooks {
    /** Runs before each frame of the current scene. */
    update(elapsedMs: number): void;
    /** Runs when the game or scene goes. */
    dispose(): void;
}

/** Ties a screen to its game: to the frames of whichever scene is current, and to the game's end. */
export class ScreenHost {
    public readonly game: Nullable<Continuity>;
    public readonly report: Report;
    public scene: Scene;
    public isDisposed = false;
    private readonly _listeners: IDisposable[] = [];
    private _frames: IDisposable;

    public constructor(
        owner: Continuity | Scene,
        private readonly _hooks: IScreenHooks,
    ) {
        if (typeof (owner as Partial<Scene> | undefined)?.getEngine === "function") {
            this.game = null;
            this.report = logIssue;
            this.scene = owner as Scene;
            check(!this.scene.isDisposed, "scene", "one that is not disposed", owner);
            this.listen(this.scene.onDisposeObservable, _hooks.dispose);
        } else {
            this.game = owner as Continuity;
            const link = linkOf(this.game);
            check(!link.isDisposed, "game", "one that is not disposed", owner);
            this.report = link.report;
            this.scene = this.game.scene;
            this.listen(link.onDisposeObservable, _hooks.dispose);
            // The scene is checked in each frame too: a map that fails as it starts has changed the scene, and fires no
            // event.
            this.listen(this.game.world.onMapStartedObservable, () => this._follow());
            this.listen(this.scene.getEngine().onBeginFrameObservable, () => this._follow());
        }
        this._frames = this._watchFrames();
    }

    /** The players at this machine, in the order in which they were added. */
    public get localPlayers(): Player[] {
        return [...(this.game?.players ?? [])].filter(({ isLocal }) => isLocal);
    }

    /** Observes until the screen is disposed. */
    public listen<T>(observable: Observable<T>, callback: (event: T) => void): void {
        this._listeners.push(listen(observable, callback));
    }

    /** Calls back whenever a player has come or gone, until the screen is disposed. */
    public onPlayersChanged(callback: () => void): void {
        if (this.game) {
            this.listen(this.game.players.onAddedObservable, callback);
            this.listen(this.game.players.onRemovedObservable, callback);
        }
    }

    public dispose(): void {
        this.isDisposed = true;
        [this._frames, ...this._listeners.splice(0)].forEach((listener) => listener.dispose());
    }

    private _follow(): void {
        if (this.game && this.game.scene !== this.scene) {
            this._frames.dispose();
            this.scene = this.game.scene;
            this._frames = this._watchFrames();
        }
    }

    private _watchFrames(): IDisposable {
        // An error here would end the engine's render loop.
        return everyFrame(this.scene, (elapsed) => guard("A screen", () => this._hooks.update(elapsed), this.report));
    }
}
