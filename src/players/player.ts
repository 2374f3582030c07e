import { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkText } from "../common/checks.js";
import type { Report } from "../common/issues.js";
import { disposeOnce } from "../common/listen.js";
import type { IAuthority, Pawn } from "../common/types.js";
import { testOwnCell } from "../hold/groundTests.js";
import type { IHoldOptions } from "../hold/holdOptions.js";
import { Holds } from "../hold/holds.js";
import { controllerWatches } from "../motion/controllerWatches.js";
import { findFooting, type IFooting } from "../motion/footing.js";
import { writeView } from "../motion/view.js";
import { Entry } from "../state/entry.js";
import { keyOf } from "../state/metadata.js";
import { Owner } from "../state/owner.js";
import type { SavedValues } from "../values/savedValues.js";
import { StartingPlaces } from "./startingPlaces.js";

/**
 * What the rest of the plugin does when players change.
 * @internal
 */
export interface IPlayerHost {
    readonly holdOptions: IHoldOptions;
    readonly authority: IAuthority;
    readonly report: Report;
    isBetweenMaps(): boolean;
    addHandler(owner: Owner, entry: Entry): IDisposable;
    /** Gives a new player its state, and then calls `announce`. */
    onAdded(player: Player, values: Nullable<Entry>, announce: () => void): void;
    onRemoving(player: Player): void;
    /** The game has given it another pawn or camera. */
    onPoseChanged(player: Player): void;
    onHoldsChanged(): void;
    onReleaseAll(): void;
}

/**
 * Someone who plays, on this machine or another. Made by `players.add`. A save holds its values, the saved node that it
 * possesses, its pawn's place, velocity and platform, and its camera's view.
 */
export class Player extends Holds {
    /** Names the player in saves. */
    public readonly id: string;
    /** Whether it plays on this machine. */
    public readonly isLocal: boolean;
    /** Whether a load goes on without waiting for it to have a pawn. */
    public readonly isSpectator: boolean;
    /** @internal */
    public readonly owner: Owner;
    /** @internal */
    public readonly starts = new StartingPlaces();
    /** @internal */
    public isPresent = false;
    private _pawn: Nullable<Pawn> = null;
    private _camera: Nullable<Camera> = null;
    private _locks = 0;
    /** @internal */
    private readonly _host: IPlayerHost;
    /** @internal */
    private readonly _onPawnChanged: (from: Nullable<Pawn>, to: Nullable<Pawn>) => void;

    /** @internal */
    public constructor(
        id: string,
        isLocal: boolean,
        isSpectator: boolean,
        host: IPlayerHost,
        onPawnChanged: (from: Nullable<Pawn>, to: Nullable<Pawn>) => void,
    ) {
        super(host.holdOptions, {
            report: host.report,
            name: () => `Player "${id}"`,
            isAllowed: () => !host.authority.isClient,
            // No cell loads while a map is built, so that time does not count against a hold.
            isClockStopped: () => host.isBetweenMaps(),
        });
        this.id = id;
        this.isLocal = isLocal;
        this.isSpectator = isSpectator;
        this.owner = new Owner(keyOf("player", id), { kind: "player", player: id });
        this._host = host;
        this._onPawnChanged = onPawnChanged;
    }

    /** Assign to possess. The player's holds move to the new pawn. Null once the node is disposed. */
    public get pawn(): Nullable<Pawn> {
        return this._pawn?.isDisposed() ? null : this._pawn;
    }

    public set pawn(value: Nullable<Pawn>) {
        const pawn = value ?? null;
        if (pawn !== this._pawn) {
            const isPawn = pawn instanceof TransformNode || pawn instanceof Camera;
            const expected = "a mesh, transform node or camera that is not disposed";
            check(pawn === null || (isPawn && !pawn.isDisposed()), "A pawn", expected, pawn);
            this.possess(pawn);
            this._poseChanged();
        }
    }

    /**
     * The pawn, even if it is disposed.
     * @internal
     */
    public get lastPawn(): Nullable<Pawn> {
        return this._pawn;
    }

    /** This player's view: its viewport frames the thumbnails and the screens. Null once the camera is disposed. */
    public get camera(): Nullable<Camera> {
        return this._camera?.isDisposed() ? null : this._camera;
    }

    public set camera(value: Nullable<Camera>) {
        const camera = value ?? null;
        if (camera !== this._camera) {
            check(camera === null || camera instanceof Camera, "A player's camera", "a Camera", camera);
            this._camera = camera;
            this.starts.noteCamera(camera);
            this._poseChanged();
        }
    }

    /** For the game's input code: true while stopped by a hold, or locked. */
    public get isMoveInputIgnored(): boolean {
        return this._locks > 0 || this.isStopped;
    }

    /** The game's own lock, stacked with holds and other locks, until disposed. */
    public lockMoveInput(): IDisposable {
        this._locks++;
        return disposeOnce(() => this._locks--);
    }

    /** Saves values with this player until disposed, such as one that the server accepted. */
    public register<T, State extends object = object>(options: { id: string } & SavedValues<T, State>): IDisposable {
        checkText("A handler's id", options?.id);
        if (!this.isPresent) {
            throw new Error(`The player "${this.id}" has been removed.`);
        }
        return this._host.addHandler(this.owner, new Entry(options));
    }

    /** Moves the pawn at once, at rest, and holds it until its ground has loaded. Returns whether it is held. */
    public override teleport(position: Vector3, rotation?: Quaternion): boolean {
        this.starts.pendingPlatform = undefined;
        if (this.pawn) {
            controllerWatches.get(this.pawn.getScene())?.standInFor(this.pawn)?.notePlace();
        }
        const isHeld = super.teleport(position, rotation);
        if (this.camera && this.camera !== this.pawn) {
            writeView(this.camera, undefined);
        }
        return isHeld;
    }

    /**
     * Sets the pawn without telling the host, which is the caller.
     * @internal
     */
    public possess(pawn: Nullable<Pawn>): void {
        if (pawn !== this._pawn) {
            this._onPawnChanged(this._pawn, pawn);
            this._pawn = pawn;
            this.starts.pendingPlatform = undefined;
            this.starts.notePawn(pawn);
            this.setPawn(pawn);
        }
    }

    /**
     * Held, with the method "stopMovement".
     * @internal
     */
    public get isStopped(): boolean {
        return this.isHeld && this._holdOptions.method === "stopMovement";
    }

    /** @internal */
    public isHeldFor(reason: string): boolean {
        return this._waits.has(reason);
    }

    /** @internal What the hold for `reason` waits for. Undefined for one that lasts until it is released. */
    public holdTestOf(reason: string): string | undefined {
        return this._waits.get(reason)?.until;
    }

    /**
     * As `hold`, but going by what `setSavedGround` has said.
     * @internal
     */
    public holdAsSaved(reason: string): boolean {
        return this._addHold(reason, { until: "savedGround", waitedMs: 0 });
    }

    /**
     * Holds a free pawn that is in a cell that has not loaded.
     * @internal
     */
    public holdForOwnCell(): void {
        if (!this.isHeld && !this._isPausedForCell) {
            this._addHold("streaming", { until: "cell", waitedMs: 0 });
        }
    }

    /**
     * Whether the pawn is held, or paused for its cell.
     * @internal
     */
    public get isWaiting(): boolean {
        return this.isHeld || this._isPausedForCell;
    }

    /**
     * What is below the pawn, for a save. While its ground may be on its way, that is what an earlier save said.
     * @internal
     */
    public readFooting(): IFooting {
        const pawn = this._livePawn();
        const mayLackGround = !pawn || [...this._waits.values()].some(Boolean) || testOwnCell(this, pawn) !== null;
        const footing = mayLackGround ? this._savedFooting : findFooting(pawn, this._holdOptions);
        return { ground: footing.ground, platform: this._holdStop?.ride.platform ?? footing.platform };
    }

    /**
     * Says what the pawn stood on in the save that has placed it, for the holds that follow.
     * @internal
     */
    public setSavedGround(ground: IFooting["ground"]): void {
        this._savedFooting = { ground };
    }

    /**
     * Says that the pawn is on its saved platform again, which `hasMoved` since the save or not.
     * @internal
     */
    public setSavedPlatform(platform: Node, hasMoved: boolean): void {
        const [{ name }, pawn] = [platform, this._livePawn()];
        const hadGround = !hasMoved && (this._savedFooting.ground ?? name) !== name;
        // A crate whose own ground has yet to come is about to fall, and must not take the pawn along.
        if (!(hadGround && pawn && findFooting(pawn, this._holdOptions).ground === name)) {
            this._savedFooting = { ground: name, platform };
            this._holdStop?.ride.board(platform);
        }
    }

    private _poseChanged(): void {
        if (this.isPresent) {
            this._host.onPoseChanged(this);
        }
    }
}
