import type { IIssue } from "../common/issues.js";
import type { IHoldOptions } from "../hold/holdOptions.js";
import { validateHolds } from "../hold/validate.js";
import { controllerWatches } from "../motion/controllerWatches.js";
import type { Runtime } from "./runtime.js";

/** What is wrong with a game's set-up. It makes a trial capture, which finds what a save would. */
export function validate({ world, worldParts, settings }: Runtime, hold: IHoldOptions): IIssue[] {
    const issues = validateHolds(hold, worldParts.maps.scene);
    issues.push(...(controllerWatches.get(worldParts.maps.scene)?.findUnlinked("validate") ?? []));
    world.capture(null, "lenient", (issue) => issues.push(issue));
    issues.push(...worldParts.state.owners.all().flatMap((owner) => owner.idIssues()));
    issues.push(...(worldParts.later?.findUnclaimed(true) ?? []));
    for (const from of Object.keys(settings.migrations).filter((key) => Number(key) >= settings.version)) {
        const message = `migrations[${from}] never runs, since the game's version is ${settings.version}.`;
        issues.push({ code: "unusedMigration", message });
    }
    return issues;
}
