import type { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkText, checkVector } from "../common/checks.js";
import { everyFrame } from "../common/frames.js";
import type { Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { notify } from "../common/notify.js";
import type { Pawn } from "../common/types.js";
import { controllerOf } from "../motion/adapters.js";
import { collidersOfFrame } from "../motion/colliders.js";
import type { IFooting } from "../motion/footing.js";
import { pawns } from "../motion/ground.js";
import { teleport } from "../motion/place.js";
import { loosenPin } from "../motion/position.js";
import { type IRayOptions, liftIfBuried, testGround, testOwnCell } from "./groundTests.js";
import { checkHoldOptions, type IHoldOptions } from "./holdOptions.js";
import type { IHoldable, IHoldRequest } from "./holdable.js";
import { PawnStop } from "./pawnStop.js";

/** How long a pawn under the terrain waits for a floor of its own, such as a cave's, before it is lifted. */
const LiftAfterMs = 1000;

/** The furthest that a pawn is taken to walk in one frame, in scene units. */
export const MaxStep = 3;

/** A hold that ends by itself. */
interface IWait {
    /** All the ground tests, those as far as a save says that the pawn needs them, or only the pawn's own cell. */
    readonly until: "ground" | "savedGround" | "cell";
    waitedMs: number;
}

/** @internal */
export interface IHoldHost {
    report: Report;
    /** Who is held, for messages. */
    name(): string;
    /** False where another machine decides. */
    isAllowed?(): boolean;
    /** While true, frames do not count against `maxHoldMs`. */
    isClockStopped?(): boolean;
}

/** The holds of one player or node. `Player` extends it, which is why its private names all say "hold". */
export class Holds implements IHoldable {
    public readonly onHeldObservable = new Observable<{ reason: string }>();
    public readonly onReleasedObservable = new Observable<{ timedOut: boolean }>();
    /**
     * Called after any change of the set of holds, silent or not, after the public events.
     * @internal
     */
    public onChanged?: () => void;

    /** @internal */
    protected readonly _holdOptions: Required<IHoldOptions>;
    private readonly _holdHost: IHoldHost;
    /** @internal By reason: what the hold waits for, or null for one that lasts until it is released. */
    protected readonly _waits = new Map<string, Nullable<IWait>>();
    /** @internal Whether a wait has ended before the pawn's cell came, so that the pawn stays paused until it does. */
    protected _isPausedForCell = false;
    /** @internal */
    protected _savedFooting: IFooting = {};
    private _heldPawn: Nullable<Pawn> = null;
    /** The scene of the last pawn: its frames time a hold whose pawn went. */
    private _heldScene: Nullable<Scene> = null;
    /** @internal */
    protected _holdStop?: PawnStop;
    private _holdWatch?: { scene: Scene; listeners: IDisposable[] };
    /** Keeps the two events in turn, also when a mover's callback holds or releases. */
    private _isHoldAnnounced = false;
    private _areHoldsDisposed = false;

    /** @internal */
    public constructor(options: IHoldOptions, host: IHoldHost) {
        this._holdOptions = checkHoldOptions(options);
        this._holdHost = host;
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "Holds";
    }

    public get isHeld(): boolean {
        return this._waits.size > 0;
    }

    public get holdReasons(): readonly string[] {
        return [...this._waits.keys()];
    }

    public hold(options: IHoldRequest = {}): boolean {
        check(Object(options) === options, "options", "an object such as { reason }", options);
        const { reason = "game", untilGround = true } = options;
        checkText("reason", reason);
        check(typeof untilGround === "boolean", "untilGround", "true or false", untilGround);
        return this._addHold(reason, untilGround ? { until: "ground", waitedMs: 0 } : null);
    }

    public release(reason?: string): void {
        this._endHolds(reason === undefined ? this.holdReasons : [checkText("reason", reason)], { timedOut: false });
    }

    public teleport(position: Vector3, rotation?: Quaternion): boolean {
        checkVector("position", position);
        const length = rotation ? Math.hypot(rotation.x, rotation.y, rotation.z, rotation.w) : 1;
        check(length > 0 && length < Infinity, "rotation", "a finite Quaternion that is not zero", rotation);
        const pawn = this._livePawn();
        if (pawn) {
            teleport(pawn, position, rotation);
            controllerOf(pawn)?.place(true);
            this._savedFooting = {};
            this.hold({ reason: "teleport" });
        }
        return this.isHeld;
    }

    /**
     * The holds move to the new pawn, and the old one moves again.
     * @internal
     */
    public setPawn(pawn: Nullable<Pawn>): void {
        if (!this._areHoldsDisposed) {
            if (pawn !== this._heldPawn) {
                this._isPausedForCell = false;
                this._savedFooting = {};
            }
            if (pawn) {
                pawns.add(pawn);
            }
            this._heldPawn = pawn;
            this._heldScene = pawn?.getScene() ?? this._heldScene;
            this._applyHolds();
        }
    }

    /**
     * Ends one hold, or all, without the released event.
     * @internal
     */
    public endSilently(reason?: string): void {
        if (reason === undefined) {
            this._isPausedForCell = false;
            this._applyHolds();
        }
        this._endHolds(reason === undefined ? this.holdReasons : [reason], null);
    }

    /** @internal */
    public dispose(): void {
        this._areHoldsDisposed = true;
        this._heldPawn = this._heldScene = null;
        this.endSilently();
        this.onHeldObservable.clear();
        this.onReleasedObservable.clear();
    }

    /** @internal */
    protected _livePawn(): Nullable<Pawn> {
        return this._heldPawn?.isDisposed() === false ? this._heldPawn : null;
    }

    /** @internal */
    protected _addHold(reason: string, wait: Nullable<IWait>): boolean {
        if (
            !this._livePawn() ||
            // Only a client itself knows that it has outrun its own streaming.
            (wait?.until !== "cell" && this._holdHost.isAllowed?.() === false) ||
            (wait && this._testWait(wait.until) === null)
        ) {
            return false;
        }
        const isNew = !this._waits.has(reason);
        // Ground must not end a hold that does not wait for it, whichever of the two came first.
        this._waits.set(reason, this._waits.get(reason) === null ? null : wait);
        this._applyHolds();
        if (this.isHeld && !this._isHoldAnnounced) {
            this._isHoldAnnounced = true;
            notify(this.onHeldObservable, { reason }, this._holdHost.report);
        }
        if (isNew) {
            this.onChanged?.();
        }
        return true;
    }

    /** What a wait still lacks, or null. */
    private _testWait(until: IWait["until"], ray?: Partial<IRayOptions>): Nullable<string> {
        const pawn = this._livePawn();
        if (!pawn) {
            return "its pawn went away";
        }
        const onLifted = (ground: Node, height: number): void => {
            const message = `${this._holdHost.name()} was under "${ground.name}", and was lifted ${height.toFixed(2)} onto it.`;
            this._holdHost.report({ code: "pawnLifted", message });
        };
        const { ground, platform } = until === "ground" ? ({} as IFooting) : this._savedFooting;
        const options = { savedGround: ground, onLifted, ...ray };
        const missing = until === "cell" ? testOwnCell(this, pawn) : testGround(this, pawn, this._holdOptions, options);
        if (missing === null && until === "cell" && (ground || this._isPausedForCell)) {
            liftIfBuried(this, pawn, this._holdOptions, options);
        }
        if (missing === null && ground) {
            // From here on the pawn may walk under what it stood on.
            this._savedFooting = { platform };
        }
        return missing;
    }

    private _endHolds(reasons: readonly string[], event: Nullable<{ timedOut: boolean }>): void {
        const endsWait = reasons.some((reason) => this._waits.get(reason));
        if (reasons.filter((reason) => this._waits.delete(reason)).length > 0) {
            const pawn = this._livePawn();
            if (endsWait && event && pawn && testOwnCell(this, pawn) !== null) {
                this._isPausedForCell = true;
            }
            this._applyHolds();
            if (!this.isHeld && this._isHoldAnnounced) {
                this._isHoldAnnounced = false;
                if (event) {
                    notify(this.onReleasedObservable, event, this._holdHost.report);
                }
            }
            this.onChanged?.();
        }
    }

    /** Makes the frame listener and the stop match the holds. */
    private _applyHolds(): void {
        const scene = this.isHeld || this._isPausedForCell ? this._heldScene : null;
        if (scene !== (this._holdWatch?.scene ?? null)) {
            this._holdWatch?.listeners.forEach((listener) => listener.dispose());
            this._holdWatch = scene ? { scene, listeners: this._watchHolds(scene) } : undefined;
        }
        const pawn = scene && this._holdOptions.method === "stopMovement" ? this._livePawn() : null;
        const mode = this.isHeld ? "pin" : "pause";
        const old = this._holdStop;
        if (pawn !== (old?.pawn ?? null) || (old && old.mode !== mode)) {
            this._holdStop = pawn ? new PawnStop(pawn, mode, this._holdOptions) : undefined;
            this._holdStop?.start(this._savedFooting.platform);
            old?.dispose();
        }
        if (pawn) {
            // The game has not asked for a hold for streaming, and may be about to put the pawn elsewhere.
            loosenPin(pawn, [...this._waits.values()].every((wait) => wait?.until === "cell") ? MaxStep : Infinity);
        }
    }

    private _watchHolds(scene: Scene): IDisposable[] {
        return [
            everyFrame(scene, (elapsedMs) => this._tickHolds(scene, this._holdHost.isClockStopped?.() ? 0 : elapsedMs)),
            listen(scene.onDisposeObservable, () => this.endSilently()),
        ];
    }

    private _tickHolds(scene: Scene, elapsedMs: number): void {
        const colliders = collidersOfFrame(scene);
        const pawn = this._livePawn();
        if (pawn) {
            this._holdStop?.ride.update(colliders);
        }
        const lastTry = { colliders, liftOnto: this.isHeld ? undefined : "terrain" } as const;
        if (this._isPausedForCell && (!pawn || this._testWait("cell", lastTry) === null)) {
            this._isPausedForCell = false;
            this._applyHolds();
        }
        const { maxHoldMs } = this._holdOptions;
        const met: string[] = [];
        const overdue: string[] = [];
        let cause: Nullable<string> = null;
        // Most waits ask the same, and are then tested once.
        const answers = new Map<string, Nullable<string>>();
        for (const [reason, wait] of this._waits) {
            if (wait) {
                const periods = Math.floor(wait.waitedMs / LiftAfterMs);
                wait.waitedMs += elapsedMs;
                const isOverdue = maxHoldMs > 0 && wait.waitedMs >= maxHoldMs;
                const looksUp = Math.floor(wait.waitedMs / LiftAfterMs) > periods;
                const liftOnto = isOverdue ? "anything" : looksUp ? "terrain" : undefined;
                const key = `${wait.until} ${liftOnto}`;
                const missing = answers.has(key)
                    ? answers.get(key)!
                    : this._testWait(wait.until, { colliders, liftOnto });
                answers.set(key, missing);
                if (missing === null) {
                    met.push(reason);
                } else if (isOverdue) {
                    overdue.push(reason);
                    cause = missing;
                }
            }
        }
        if (met.length + overdue.length > 0) {
            this._endHolds([...overdue, ...met], { timedOut: overdue.length > 0 });
        }
        if (cause !== null) {
            const holds = `${this._holdHost.name()} was held for "${overdue.join('" and "')}"`;
            this._holdHost.report({ code: "holdTimedOut", message: `${holds} for ${maxHoldMs} ms, but ${cause}.` });
        }
    }
}
