import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Node } from "@babylonjs/core/node.js";
import { check } from "../common/checks.js";
import { messageOf } from "../common/issues.js";
import type { ISave, ISection } from "../common/records.js";
import { Failure, failWith, type Result } from "../common/result.js";
import type { Call } from "../flows/call.js";
import type { Continuity } from "../plugin/continuity.js";
import { ValueEditor } from "../values/editor.js";
import type { IDifference } from "./diffSaves.js";
import { existenceHint, propertyHint } from "./hints.js";
import { type ISubject, SceneReader } from "./readScene.js";
import { compare, type Mismatch, Reader, show, whole } from "./readings.js";
import { Trial } from "./trial.js";

/** What `FindUnsavedAsync` reads beside the scene. */
export interface IFindUnsavedOptions {
    /** The game's own objects, to be read field by field. Their keys are the ids of their differences. */
    watch?: Record<string, object>;
}

/** How far two numbers of the scene may differ. Havok keeps places and velocities in single precision. */
const SceneTolerance = 1e-4;

/** The whole game at one moment, by keys that a load does not change. */
type Subjects = Map<string, ISubject>;

/**
 * The checker: saves in memory, runs `play`, loads, and names all that is not as it was, each with a hint. It reads
 * the scene by Babylon's own serialisation, so it also sees what the library has no way to save. Something that is
 * there on one side only is the property "exists". It finds only what `play` changes, and it writes no slot.
 */
export async function FindUnsavedAsync(
    game: Continuity,
    play: () => void | Promise<void>,
    options?: IFindUnsavedOptions,
): Promise<Result<{ differences: IDifference[] }>> {
    let call: Call | undefined;
    try {
        const trial = new Trial(game);
        call = trial.call;
        const watch = options?.watch ?? {};
        check(typeof play === "function", "play", "a function", play);
        Object.entries(watch).forEach(([key, each]) =>
            check(Object(each) === each, `watch["${key}"]`, "an object", each),
        );

        const scenes = new SceneReader((node) => trial.refOf(node), call.report);
        const read = (): Subjects => {
            const subjects = scenes.read(game.scene);
            return new Map([
                ...subjects,
                ...readWatched(watch, scenes, subjects),
                ...readValues(trial.sections(), scenes),
            ]);
        };
        // Each side is read before and after some still frames, in which the game sets what follows from its state.
        const [save, before] = trial.save(read);
        try {
            await play();
        } catch (error) {
            throw new Failure("invalidInput", `play threw: ${messageOf(error)}`);
        }
        const after = await trial.loadAsync(save, read);
        return call.succeed({ differences: differencesOf(before, after, trial, save) });
    } catch (error) {
        return call?.fail(error) ?? failWith(error);
    }
}

function readWatched(watch: Record<string, object>, scenes: SceneReader, scene: Subjects): [string, ISubject][] {
    const reader = new Reader(scenes.readNode);
    // A field that holds a node's own vector is that vector, and is right only while it stays so.
    for (const { kind, id, object } of scene.values()) {
        for (const field of kind === "node" ? (["position", "rotation", "scaling"] as const) : []) {
            reader.paths.set((object as Record<string, object>)[field], `the ${field} of "${id}"`);
        }
    }
    return Array.from(reader.read(Object.entries(watch)), ([id, reading]) => [
        `watched ${id}`,
        { id, kind: "watched", reading },
    ]);
}

/** The game's values as a save holds them, which shows a `load` that does not undo its `save`. */
function readValues(sections: readonly ISection[], scenes: SceneReader): [string, ISubject][] {
    const editor = new ValueEditor();
    return sections
        .filter(({ owner }) => owner.kind !== "pose")
        .flatMap(({ key, records }) =>
            records.map((record): [string, ISubject] => {
                const reading = new Reader(scenes.readNode).read([["value", editor.open(record)]]).get("value")!;
                return [`value ${key} ${record.id}`, { id: record.id, kind: "value", reading }];
            }),
        );
}

function differencesOf(
    [first, second]: Subjects[],
    [third, fourth]: Subjects[],
    trial: Trial,
    save: ISave,
): IDifference[] {
    const found: [ISubject, Mismatch][] = [];
    const differences: IDifference[] = [];
    for (const key of new Set([...second.keys(), ...fourth.keys()])) {
        const [before, after] = [second.get(key), fourth.get(key)];
        const subject = after ?? before!;
        if (before && after) {
            const between = (a?: ISubject, b?: ISubject): Mismatch[] =>
                a && b
                    ? compare(a.reading, b.reading, /^(value|watched)$/.test(subject.kind) ? 0 : SceneTolerance)
                    : [];
            const mismatches = between(before, after);
            if (mismatches.length > 0) {
                // What changes in each frame, even a still one, counts only if it was wrong right after the load too.
                const restless = new Set(between(first.get(key), before).map(([path]) => path));
                between(first.get(key), third.get(key)).forEach(([path]) => restless.delete(path));
                mismatches
                    .filter(([path]) => !restless.has(path))
                    .forEach((mismatch) => found.push([subject, mismatch]));
            }
        } else if (
            isExistenceNews(subject, before ? fourth : second, !after) &&
            (before || !trial.isStreamedIn(subject, save))
        ) {
            const hint = existenceHint(subject, !after);
            differences.push({ id: subject.id, property: "exists", before: !!before, after: !!after, hint });
        }
    }
    const unsavedGroups = found.flatMap(([{ kind, object }]) =>
        kind === "animationGroup" ? (object as AnimationGroup) : [],
    );
    const context = { unsavedGroups, isSaved: (node: Node) => trial.refOf(node) !== undefined };
    const watchedPaths = new Set(found.map(([{ kind, id }, [path]]) => kind === "watched" && id + path));
    for (const [subject, mismatch] of found) {
        const [path, before = whole(undefined), after = whole(undefined)] = mismatch;
        if (subject.kind !== "value" || !watchedPaths.has(subject.id + path)) {
            differences.push({
                id: subject.id,
                property: (subject.kind === "value" ? `value${path}` : path).replace(/^\./, ""),
                before: show(before),
                after: show(after),
                hint: propertyHint(subject, mismatch, context),
            });
        }
    }
    return differences;
}

/** Whether a thing that the `other` side lacks is a difference of its own. A node's children and looks come and go with it. */
function isExistenceNews({ kind, parent }: ISubject, other: Subjects, isGone: boolean): boolean {
    // A new group does no harm by being there, and what it moves is named by itself.
    const counts =
        kind === "animationGroup" ? isGone : kind === "node" || kind === "sprite" || kind === "particleSystem";
    return counts && (parent === undefined || other.has(parent));
}
