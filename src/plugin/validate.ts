import type { IIssue } from "../common/issues.js";
import type { IHoldOptions } from "../hold/holdOptions.js";
import { validateHolds } from "../hold/validate.js";
import { Capture } from "../snapshot/capture.js";
import type { Runtime } from "./runtime.js";

/** What is wrong with a game's set-up. It makes a trial capture, which finds what a save would. */
export function validate({ world, settings }: Runtime, hold: IHoldOptions): IIssue[] {
    const issues = validateHolds(hold, world.stage.scene);
    world.ownership.sort();
    world.keptState.capture(
        new Capture(
            world.stage.references((issue) => issues.push(issue)),
            "lenient",
        ),
        null,
    );
    world.stage.owners.forEach((owner) => issues.push(...owner.namesakeIssues()));
    for (const from of Object.keys(settings.migrations).filter((key) => Number(key) >= settings.version)) {
        const message = `migrations[${from}] never runs, since the game's version is ${settings.version}.`;
        issues.push({ code: "unusedMigration", message });
    }
    return issues;
}
