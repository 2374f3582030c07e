import type { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { IIssue } from "../common/issues.js";
import { attachWaiting, NodeBehavior } from "../common/nodeBehavior.js";
import { createReporter } from "../common/reporter.js";
import type { Pawn } from "../common/types.js";
import { watchPhysics } from "../motion/watchPhysics.js";
import { supportWithoutHavok } from "../motion/withoutHavok.js";
import type { IHoldOptions } from "./holdOptions.js";
import type { IHoldable, IHoldRequest } from "./holdable.js";
import { Holds } from "./holds.js";
import { validateGroundMask } from "./validate.js";

/** Keeps its node still until the ground below it has loaded, or until released. Works alone, with no `Continuity`. */
export class HoldBehavior extends NodeBehavior implements IHoldable {
    public readonly name: string = "Hold";
    /** "holdTimedOut", "pawnLifted", "noGroundTypes" and "callbackFailed". Each is logged once while nobody observes. */
    public readonly onIssueObservable = new Observable<IIssue>();
    public readonly onHeldObservable: Observable<{ reason: string }>;
    public readonly onReleasedObservable: Observable<{ timedOut: boolean }>;

    private readonly _report = createReporter(this.onIssueObservable);
    private readonly _options: IHoldOptions;
    private readonly _holds: Holds;
    private _physicsWatch?: IDisposable;

    public constructor(options: IHoldOptions = {}) {
        super();
        supportWithoutHavok();
        this._options = { ...options };
        this._holds = new Holds(options, { report: this._report, name: () => `Node "${this.attachedNode?.name}"` });
        this.onHeldObservable = this._holds.onHeldObservable;
        this.onReleasedObservable = this._holds.onReleasedObservable;
    }

    public get isHeld(): boolean {
        return this._holds.isHeld;
    }

    public get holdReasons(): readonly string[] {
        return this._holds.holdReasons;
    }

    public hold(options?: IHoldRequest): boolean {
        attachWaiting();
        return this._holds.hold(options);
    }

    public release(reason?: string): void {
        this._holds.release(reason);
    }

    public teleport(position: Vector3, rotation?: Quaternion): boolean {
        attachWaiting();
        return this._holds.teleport(position, rotation);
    }

    protected _onAttach(node: Pawn): void {
        this._physicsWatch = watchPhysics(node.getScene());
        this._holds.setPawn(node);
        // Physics and colliding meshes may still be on their way, so their absence is no issue yet.
        validateGroundMask(this._options).forEach(this._report);
    }

    protected _onDetach(): void {
        this._physicsWatch?.dispose();
        this._holds.setPawn(null);
        this._holds.endSilently();
    }
}
