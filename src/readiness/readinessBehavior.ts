import type { Nullable } from "@babylonjs/core/types.js";
import { check as checkArgument } from "../common/checks.js";
import { attachWaiting, NodeBehavior } from "../common/nodeBehavior.js";
import type { Pawn } from "../common/types.js";
import { ReadyCheck } from "./readyCheck.js";
import { checkId } from "./update.js";

/**
 * Makes its node a participant of a check for as long as it is attached, also across resets. While its scene is
 * loading, it registers in a microtask, or as soon as `isReady` is used.
 */
export class ReadinessBehavior extends NodeBehavior {
    /** The name for `getBehaviorByName`. */
    public readonly name = "Readiness";

    private readonly _check: ReadyCheck;
    private readonly _participantId?: string;
    private _id: Nullable<string> = null;

    /** `participantId` defaults to the node's id. */
    public constructor(check: ReadyCheck, participantId?: string) {
        super();
        checkArgument(check instanceof ReadyCheck, "check", "a ReadyCheck", check);
        this._check = check;
        this._participantId = participantId === undefined ? undefined : checkId("participantId", participantId);
    }

    /** Whether this participant is ready. Assigning calls `setReady`, and does nothing while detached. */
    public get isReady(): boolean {
        attachWaiting();
        return this._id !== null && this._check.isParticipantReady(this._id);
    }

    public set isReady(value: boolean) {
        attachWaiting();
        if (this._id !== null) {
            this._check.setReady(this._id, value);
        }
    }

    protected _onAttach(node: Pawn): void {
        this._id = this._participantId ?? checkId("The node's id", node.id);
        this._check._keep(this._id);
    }

    protected _onDetach(): void {
        const id = this._id;
        this._id = null;
        if (id !== null) {
            this._check._letGo(id);
        }
    }
}
