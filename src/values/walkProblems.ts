// What a walk says about the things that it cannot store.
import { Failure } from "../common/result.js";
import { subjectOf } from "./contents.js";
import type { IValueContext } from "./context.js";
import type { ValueStatus } from "./shares.js";
import type { Path } from "./tree.js";
import type { Scope, ValueCapture } from "./valueCapture.js";

/** A refusal names this many fields at most. */
const MaxProblems = 20;

/** A walk of the value of a saved object: the game, the capture, and the value's name and scope in it. */
export interface IWalkWithin {
    readonly name: string;
    readonly context: IValueContext;
    readonly capture: ValueCapture;
    readonly scope: Scope;
    readonly status: ValueStatus;
}

/** Adds a reason to refuse the value `name`. Throws once there are many. */
export function addProblem(problems: string[], name: string, path: Path, problem: string): void {
    if (problems.push(`${subjectOf(name, path)} ${problem}.`) === MaxProblems) {
        throw new Failure("invalidInput", `${problems.join(" ")} There may be more.`);
    }
}

/** The failure for a value that passes a limit at `path`, with its earlier `problems`. */
export function tooLarge(problems: readonly string[] = [], name: string, path: Path, problem: string): Failure {
    return new Failure("tooLarge", [...problems, `${subjectOf(name, path.slice(0, 4))} ${problem}.`].join(" "));
}

/** Reports a loss, once in a capture for all fields of one name. */
export function warn(within: IWalkWithin | undefined, path: Path, problem: string): undefined {
    const kind = `${path.findLast((key) => typeof key === "string")} ${problem}`;
    if (within && within.capture.named.size < within.capture.named.add(kind).size) {
        within.context.report({ code: "unsavableValue", message: `${subjectOf(within.name, path)} ${problem}.` });
    }
}
