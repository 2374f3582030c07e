import type { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkText, checkVector } from "../common/checks.js";
import { everyFrame } from "../common/frames.js";
import type { Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { notify } from "../common/notify.js";
import type { Pawn } from "../common/types.js";
import { teleport } from "../motion/place.js";
import { suspend } from "../motion/suspend.js";
import { testGround } from "./groundTests.js";
import type { IHoldable, IHoldRequest } from "./holdable.js";
import { checkHoldOptions, type IHoldOptions } from "./holdOptions.js";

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

    private readonly _holdOptions: Required<IHoldOptions>;
    private readonly _holdHost: IHoldHost;
    /** By reason: how long the hold has waited for ground, or null for one that lasts until it is released. */
    private readonly _waits = new Map<string, Nullable<number>>();
    private _heldPawn: Nullable<Pawn> = null;
    /** The scene of the last pawn: its frames time a hold whose pawn went. */
    private _heldScene: Nullable<Scene> = null;
    private _holdPin?: { pawn: Pawn; suspension?: IDisposable };
    private _holdWatch?: { scene: Scene; listeners: IDisposable[] };
    /** Keeps the two events in turn, also when a mover's callback holds or releases. */
    private _isHoldAnnounced = false;
    private _areHoldsDisposed = false;

    /** @internal */
    public constructor(options: IHoldOptions, host: IHoldHost) {
        this._holdOptions = checkHoldOptions(options);
        this._holdHost = host;
    }

    public get isHeld(): boolean {
        return this._waits.size > 0;
    }

    public get holdReasons(): readonly string[] {
        return [...this._waits.keys()];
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

    public hold(options: IHoldRequest = {}): boolean {
        check(Object(options) === options, "options", "an object such as { reason }", options);
        const { reason = "game", untilGround = true } = options;
        checkText("reason", reason);
        check(typeof untilGround === "boolean", "untilGround", "true or false", untilGround);
        const pawn = this._livePawn();
        if (!pawn || this._holdHost.isAllowed?.() === false) {
            return false;
        }
        if (untilGround && testGround(this, pawn, this._holdOptions) === null) {
            return false;
        }
        const isNew = !this._waits.has(reason);
        // Ground must not end a hold that does not wait for it, whichever of the two came first.
        this._waits.set(reason, untilGround && this._waits.get(reason) !== null ? 0 : null);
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

    private _livePawn(): Nullable<Pawn> {
        return this._heldPawn?.isDisposed() === false ? this._heldPawn : null;
    }

    private _endHolds(reasons: readonly string[], event: Nullable<{ timedOut: boolean }>): void {
        if (reasons.filter((reason) => this._waits.delete(reason)).length > 0) {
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

    /** Makes the frame listener and the pin match the holds. */
    private _applyHolds(): void {
        const scene = this.isHeld ? this._heldScene : null;
        if (scene !== (this._holdWatch?.scene ?? null)) {
            this._holdWatch?.listeners.forEach((listener) => listener.dispose());
            this._holdWatch = scene ? { scene, listeners: this._watchHolds(scene) } : undefined;
        }
        const pawn = this.isStopped ? this._livePawn() : null;
        const old = this._holdPin;
        if (pawn !== (old?.pawn ?? null)) {
            const pin: typeof old = pawn ? { pawn } : undefined;
            this._holdPin = pin;
            if (pin) {
                pin.suspension = suspend(pin.pawn, "pin");
                // A mover's `stop` may have ended the hold already.
                if (this._holdPin !== pin) {
                    pin.suspension.dispose();
                }
            }
            old?.suspension?.dispose();
        }
    }

    private _watchHolds(scene: Scene): IDisposable[] {
        return [
            everyFrame(scene, (elapsedMs) => this._waitForGround(this._holdHost.isClockStopped?.() ? 0 : elapsedMs)),
            listen(scene.onDisposeObservable, () => this.endSilently()),
        ];
    }

    private _waitForGround(elapsedMs: number): void {
        const waiting = (): string[] => this.holdReasons.filter((reason) => this._waits.get(reason) !== null);
        if (waiting().length === 0) {
            return;
        }
        const pawn = this._livePawn();
        const missing = pawn ? testGround(this, pawn, this._holdOptions) : "its pawn went away";
        if (missing === null) {
            return this._endHolds(waiting(), { timedOut: false });
        }
        const { maxHoldMs } = this._holdOptions;
        const overdue = waiting().filter((reason) => {
            const waitedMs = (this._waits.get(reason) ?? 0) + elapsedMs;
            this._waits.set(reason, waitedMs);
            return maxHoldMs > 0 && waitedMs >= maxHoldMs;
        });
        if (overdue.length > 0) {
            const holds = `${this._holdHost.name()} was held for "${overdue.join('" and "')}"`;
            this._endHolds(overdue, { timedOut: true });
            this._holdHost.report({ code: "holdTimedOut", message: `${holds} for ${maxHoldMs} ms, but ${missing}.` });
        }
    }
}
