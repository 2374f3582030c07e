import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IIssue, Report } from "../common/issues.js";
import { notify } from "../common/notify.js";
import { createReporter } from "../common/reporter.js";
import type { IGameLink } from "../plugin/link.js";

/**
 * Sends issues to a server's or client's observable, and to its game. Logs one that the game, or else that end, has no
 * observer for.
 */
export function createNetReporter(observable: Observable<IIssue>, link: IGameLink | undefined): Report {
    if (!link) {
        return createReporter(observable);
    }
    return (issue) => {
        notify(observable, issue);
        link.report(issue);
    };
}
