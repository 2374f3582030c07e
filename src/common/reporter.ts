import type { Observable } from "@babylonjs/core/Misc/observable.js";
import { type IIssue, logIssue, type Report } from "./issues.js";
import { notify } from "./notify.js";

const MaxRemembered = 256;

/** For an issue that repeats with other details: gives what the log has not had of it yet, if anything. */
export const logTexts = new WeakMap<IIssue, () => string | undefined>();

/** Sends issues to `observable`, or to the log, once each, while nobody observes it. */
export function createReporter(observable: Observable<IIssue>): Report {
    const logged = new Set<string>();
    return (issue) => {
        if (observable.observers.length > 0) {
            notify(observable, issue);
        } else if (logTexts.has(issue)) {
            const message = logTexts.get(issue)!();
            void (message && logIssue({ ...issue, message }));
        } else if (!logged.has(issue.message)) {
            if (logged.size === MaxRemembered) {
                logged.clear();
            }
            logged.add(issue.message);
            logIssue(issue);
        }
    };
}
