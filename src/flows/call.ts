import type { IIssue, Report } from "../common/issues.js";
import { type Failed, Failure, failWith, type Result, succeed } from "../common/result.js";
import type { IFlowContext } from "./context.js";

/** A result holds this many issues at most. The observable hears of all. */
const MaxIssues = 100;

/** One public call that returns a `Result`. Its issues go to the game as they come, and into that result. */
export class Call {
    private readonly _issues = new Map<string, IIssue>();

    public constructor(private readonly _context: IFlowContext) {}

    public readonly report: Report = (issue) => {
        if (!this._issues.has(issue.message)) {
            this._issues.set(issue.message, issue);
            this._context.report(issue);
        }
    };

    public refuseIfDisposed(): void {
        if (this._context.isDisposed) {
            throw new Failure("invalidInput", "The game has been disposed.");
        }
    }

    /** For calls that only a server or a standalone game may make. */
    public refuseWithoutAuthority(): void {
        this.refuseIfDisposed();
        if (this._context.authority.isClient) {
            throw new Failure("notAuthority", "This machine is a client: the server saves, loads and changes the map.");
        }
    }

    /** The fields of an inner result, whose issues become this call's. Throws its failure. */
    public unwrap<T>(result: Result<T>): T {
        result.issues.forEach(this.report);
        if (!result.ok) {
            throw new Failure(result.status, result.message);
        }
        return result;
    }

    public succeed<T extends object>(fields: T): Result<T> {
        return succeed(fields, this._listed());
    }

    public fail(error: unknown): Failed {
        return failWith(error, this._listed());
    }

    /** An inner result as this call's. */
    public finish<T extends object>(result: Result<T>): Result<T> {
        result.issues.forEach(this.report);
        return { ...result, issues: this._listed() };
    }

    /** Past the limit, the first issue of each code is still listed. */
    private _listed(): IIssue[] {
        const codes = new Set<string>();
        return [...this._issues.values()].filter(
            ({ code }, index) => codes.size < codes.add(code).size || index < MaxIssues,
        );
    }
}

/** Makes a call of `work`, which starts at once and may throw. */
export async function callAsync<T extends object>(
    context: IFlowContext,
    work: (call: Call) => Promise<Result<T>>,
): Promise<Result<T>> {
    const call = new Call(context);
    try {
        call.refuseIfDisposed();
        return call.finish(await work(call));
    } catch (error) {
        return call.fail(error);
    }
}
