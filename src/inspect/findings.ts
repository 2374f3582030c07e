// What differs between two moments of a game, before it is grouped and given hints.
import type { Node } from "@babylonjs/core/node.js";
import { isSameShape } from "../aspects/shapes.js";
import { registryOf } from "../state/builds.js";
import { withoutNumbers } from "./names.js";
import type { Subjects } from "./readGame.js";
import type { ISubject } from "./readScene.js";
import { compare, type Mismatch, whole } from "./readings.js";

/** One thing that did not come back. */
export interface IFinding {
    readonly subject: ISubject;
    /** For a thing that is on one side only, the path is "exists". */
    readonly mismatch: Mismatch;
    /** What shows it: a load in the same game, only a restart, or that its value is a reading of the page's clock. */
    readonly by: "load" | "restart" | "clock";
    /** Whether the value that is saved of it differs too. */
    readonly isInSavedValue?: boolean;
}

/** Each side is read at once, and again after some still frames, in which the game sets what follows from its state. */
export type Side = readonly [atOnce: Subjects, settled: Subjects];

/** How far two numbers of the scene may differ. Havok keeps places and velocities in single precision. */
const SceneTolerance = 1e-4;

/** Compares the game at a save with the game after that save's load. `isStreamedIn` excuses a thing that is new. */
export function findDifferences(
    [first, second]: Side,
    [third, fourth]: Side,
    by: "load" | "restart",
    isStreamedIn: (subject: ISubject) => boolean,
): IFinding[] {
    const found: IFinding[] = [];
    for (const key of new Set([...second.keys(), ...fourth.keys()])) {
        const [before, after] = [second.get(key), fourth.get(key)];
        const subject = after ?? before!;
        if (before && after) {
            const mismatches = between(before, after);
            // What changes in each frame, even a still one, counts only if it was wrong right after the load too.
            const restless = new Set(
                mismatches.length > 0 ? between(first.get(key), before).map(([path]) => path) : [],
            );
            if (restless.size > 0) {
                between(first.get(key), third.get(key)).forEach(([path]) => restless.delete(path));
            }
            mismatches.forEach((mismatch) => restless.has(mismatch[0]) || found.push({ subject, mismatch, by }));
        } else if (
            isNews(subject, before ? fourth : second, !after) &&
            (before ? first.has(key) : !isStreamedIn(subject))
        ) {
            // What the still frames after the save have made, such as a random shot, is not the save's to bring back.
            found.push({ subject, mismatch: ["exists", whole(!!before), whole(!!after)], by });
        }
    }
    return withoutRepeats(withoutExchanges(found, second, fourth));
}

/** A pool gives instances other meshes of one name after a load. That is no difference if the enabled ones are as they were. */
function withoutExchanges(findings: readonly IFinding[], ...sides: [Subjects, Subjects]): IFinding[] {
    const isExchanged = (id: string): boolean => {
        const all = sides.map((side) => [...side.values()].filter((each) => each.kind === "node" && each.id === id));
        const [before, after] = all.map((list) =>
            list.filter(({ reading }) => reading.parts?.get(".isEnabled")?.shown),
        );
        const takeTwin = (one: ISubject): boolean => {
            const at = after.findIndex((other) => between(one, other).length === 0);
            return at >= 0 && after.splice(at, 1).length > 0;
        };
        return all.some((list) => list.length > 1) && before.length === after.length && before.every(takeTwin);
    };
    const held = sides.flatMap((side) =>
        [...side.values()].filter(({ kind, object }) => kind === "node" && isHeld(object as Node)),
    );
    const heldIds = new Set(held.map(({ id }) => id));
    const ids = new Set(
        [...new Set(findings.map(({ subject }) => subject.id))].filter((id) => heldIds.has(id) && isExchanged(id)),
    );
    return findings.filter(({ subject }) => subject.kind !== "node" || !ids.has(subject.id));
}

function isHeld(node: Node): boolean {
    return !!registryOf(node.getScene()).closedWorld?.isHeld(node);
}

/** A saved value that is also watched differs in both. Only the watched one is kept, since it has the game's own name. */
function withoutRepeats(findings: readonly IFinding[]): IFinding[] {
    const pathsOf = ({ subject, mismatch: [path] }: IFinding): string[] =>
        // A watched object may be a state itself, or a field of one.
        subject.kind === "value" ? [subject.id + path, path.slice(1)] : [subject.id + path];
    const [watched, values] = (["watched", "value"] as const).map(
        (kind) => new Set(findings.filter(({ subject }) => subject.kind === kind).flatMap(pathsOf)),
    );
    return findings
        .filter((finding) => finding.subject.kind !== "value" || !pathsOf(finding).some((path) => watched.has(path)))
        .map((finding) =>
            finding.subject.kind === "watched" && values.has(pathsOf(finding)[0])
                ? { ...finding, isInSavedValue: true }
                : finding,
        );
}

function between(before: ISubject | undefined, after: ISubject | undefined): Mismatch[] {
    if (!before || !after) {
        return [];
    }
    const isExact = before.kind === "value" || before.kind === "watched";
    const mismatches = compare(before.reading, after.reading, isExact ? 0 : SceneTolerance);
    // A thing that was made again may have got the next number in its name.
    const isRenumbered = ([path, a, b]: Mismatch): boolean =>
        /\.(name|id|material)$/.test(path) && withoutNumbers(String(a?.shown)) === withoutNumbers(String(b?.shown));
    // A mesh that was stretched to its saved size differs in the last bits.
    const isRounded = ([path]: Mismatch): boolean =>
        path === ".vertices" && !!before.shape && !!after.shape && isSameShape(before.shape, after.shape);
    return isExact || before.object === after.object
        ? mismatches
        : mismatches.filter((each) => !isRenumbered(each) && !isRounded(each));
}

/** Whether a thing that the `other` side lacks is a difference of its own. A node's children and looks come and go with it. */
function isNews({ kind, parent, reading }: ISubject, other: Subjects, isGone: boolean): boolean {
    if (kind === "sound") {
        return reading.parts?.get(".isPlaying")?.shown === true;
    }
    // A new group does no harm by being there, and what it moves is named by itself.
    const counts = kind === "animationGroup" ? isGone : ["node", "sprite", "particleSystem", "control"].includes(kind);
    return counts && (parent === undefined || other.has(parent));
}
