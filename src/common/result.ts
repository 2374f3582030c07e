import { type IIssue, messageOf } from "./issues.js";

/** Why a call failed. Later releases may add statuses. */
export type FailureStatus =
    | "invalidInput"
    | "blocked"
    | "busy"
    | "notFound"
    | "notInProgress"
    | "missingMap"
    | "travelFailed"
    | "replaced"
    | "damaged"
    | "tampered"
    | "newerVersion"
    | "tooLarge"
    | "conflict"
    | "storageFull"
    | "storageFailed"
    | "notAuthority"
    | "disconnected";

/** The outcome of a call that never throws or rejects. Check `ok` to reach the fields of `T`, or `message`. */
export type Result<T = object> =
    | ({ readonly ok: true; readonly status: "success"; readonly issues: readonly IIssue[] } & T)
    | {
          readonly ok: false;
          readonly status: FailureStatus;
          readonly message: string;
          readonly issues: readonly IIssue[];
      };

/** The failed half of a `Result`. */
export type Failed = Extract<Result, { ok: false }>;

/** Thrown inside the library; the public call turns it into a failed `Result`. */
export class Failure extends Error {
    public constructor(
        public readonly status: FailureStatus,
        message: string,
    ) {
        super(message);
    }
}

/** A successful result that carries `fields`. */
export function succeed<T extends object>(fields: T, issues: readonly IIssue[] = []): Result<T> {
    return { ok: true, status: "success", issues, ...fields };
}

/** A failed result. */
export function fail(status: FailureStatus, message: string, issues: readonly IIssue[] = []): Failed {
    return { ok: false, status, message, issues };
}

/** The result for something thrown: a `Failure` keeps its status, anything else gets `otherwise`. */
export function failWith(
    error: unknown,
    issues?: readonly IIssue[],
    otherwise: FailureStatus = "invalidInput",
): Failed {
    return fail(error instanceof Failure ? error.status : otherwise, messageOf(error), issues);
}
