import type { Node } from "@babylonjs/core/node.js";
import { check, checkCallback } from "../common/checks.js";
import { messageOf } from "../common/issues.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import { Failure, failWith, type Result } from "../common/result.js";
import type { ISaveStore } from "../common/saveStore.js";
import type { Continuity } from "../plugin/continuity.js";
import { runtimes } from "../plugin/link.js";
import { Causes } from "./causes.js";
import { ClockReadings } from "./clockReadings.js";
import type { IDifference } from "./diffSaves.js";
import { findDifferences, type IFinding } from "./findings.js";
import { hintFor } from "./hints.js";
import { GameReader } from "./readGame.js";
import { show } from "./readings.js";
import { type IMoment, Trial } from "./trial.js";

/** What `FindUnsavedAsync` reads beside the scene, and what it lets pass. */
export interface IFindUnsavedOptions {
    /** The game's own objects, to be read field by field. Their keys are the ids of their differences. */
    watch?: Record<string, object>;
    /**
     * Starts the game a second time, on this store, as after a page load, within two minutes. The store holds a save
     * from the end of `play`, which is then loaded into that game and compared with the first. That finds random
     * builders, clocks and all that only a restart loses. Its `watch` has the same keys. It may
     * dispose of the first game, and the caller disposes of the second.
     */
    restart?(store: ISaveStore): Promise<{ game: Continuity; watch?: Record<string, object> }>;
    /** Differences that the game accepts. It is asked about each one, before they are grouped. */
    ignore?(difference: IDifference): boolean;
}

/** How long `restart` may take, in milliseconds. */
const MaxRestartMs = 120_000;

/** The games that are being checked. The checker draws frames, so a call from the game's frame code would never end. */
const running = new WeakSet<Continuity>();

/** The findings of one comparison, with what their hints need. */
interface IRound {
    readonly findings: IFinding[];
    readonly trial: Trial;
    readonly holders: ReadonlyMap<Node, string>;
}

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
    let trial: Trial | undefined;
    try {
        if (running.has(game)) {
            throw new Failure("busy", "This game is being checked already.");
        }
        trial = new Trial(game);
        running.add(game);
        check(typeof play === "function", "play", "a function", play);
        checkCallback("restart", options?.restart);
        checkCallback("ignore", options?.ignore);
        const rounds = await runAsync(trial, play, checkWatch(options?.watch), options?.restart?.bind(options));
        return trial.call.succeed({ differences: describe(rounds, (each) => options?.ignore?.(each) ?? false) });
    } catch (error) {
        return trial?.call.fail(error) ?? failWith(error);
    } finally {
        running.delete(trial?.game as Continuity);
    }
}

async function runAsync(
    trial: Trial,
    play: () => void | Promise<void>,
    watch: Record<string, object>,
    restart: IFindUnsavedOptions["restart"],
): Promise<IRound[]> {
    const { report } = trial.call;
    const reader = new GameReader(trial, watch, report);
    const start = trial.save(reader.read);
    const clock = restart && new ClockReadings();
    await callGameAsync("play", play).finally(clock?.dispose);

    // A restart is tried with all that play has done. Play may have ended where no save can be made, as in a death.
    const endReader = new GameReader(trial, watch, report);
    const end = restart && trial.canSave ? trial.save(endReader.read) : undefined;
    const after = await trial.loadAsync(start, reader.read);
    const findings = findDifferences(start.readings, after, "load", (each) => trial.isStreamedIn(each, start));
    const rounds: IRound[] = [{ findings, trial, holders: reader.holders }];
    if (restart) {
        findings.forEach(({ subject }) => subject.object && trial.howSaved(subject.object));
        const round = await restartAsync(trial, restart, end ?? start, end ? endReader : reader);
        rounds.push({ ...round, findings: [...round.findings, ...clock!.findIn((end ?? start).readings[1])] });
    }
    return rounds;
}

async function restartAsync(
    first: Trial,
    restart: NonNullable<IFindUnsavedOptions["restart"]>,
    moment: IMoment,
    firstReader: GameReader,
): Promise<IRound> {
    const store = await first.storeAsync(moment.save);
    let timer: ReturnType<typeof setTimeout> | undefined;
    const timeout = new Promise<never>((_, reject) => {
        timer = setOwnTimeout(
            () => reject(new Failure("busy", `restart has not ended after ${MaxRestartMs} ms.`)),
            MaxRestartMs,
        );
    });
    const started = await Promise.race([callGameAsync("restart", () => restart(store)), timeout]).finally(() =>
        clearTimeout(timer),
    );
    const game = started?.game;
    check(runtimes.has(game) && game !== first.game, "The game that restart returns", "a new Continuity", game);

    const trial = new Trial(game, first.call);
    const watch = checkWatch(started.watch);
    const unwatched = [...moment.readings[1].values()].find(({ kind, id }) => kind === "watched" && !(id in watch));
    if (unwatched) {
        const message = `"${unwatched.id}" is not checked across the restart, since the watch that restart returns lacks it.`;
        first.call.report({ code: "missingObject", message });
    }
    const reader = new GameReader(trial, watch, first.call.report, firstReader);
    const after = await trial.loadStoredAsync(moment, reader.read);
    const findings = findDifferences(moment.readings, after, "restart", (each) => trial.isStreamedIn(each, moment));
    return { findings, trial, holders: new Map([...firstReader.holders, ...reader.holders]) };
}

/** Gives each finding its hint, and groups them. A restart adds only what a load in the same game has not shown. */
function describe(rounds: readonly IRound[], ignore: (difference: IDifference) => boolean): IDifference[] {
    const known = new Set<string>();
    const nameOf = ({ subject, mismatch, by }: IFinding): string =>
        JSON.stringify([subject.id, mismatch[0], by === "clock"]);
    const causes = new Causes(
        rounds.flatMap(({ findings }) => findings),
        new Map(rounds.flatMap(({ holders }) => [...holders])),
    );
    const rows = rounds.flatMap(({ findings, trial }) => {
        const fresh = findings.filter((finding) => !known.has(nameOf(finding)));
        fresh.forEach((finding) => known.add(nameOf(finding)));
        return fresh.map((finding) => {
            const { subject, mismatch } = finding;
            const { mend, text } = hintFor(finding, causes, trial);
            const property = (subject.kind === "value" ? `value${mismatch[0]}` : mismatch[0]).replace(/^\./, "");
            const difference = {
                id: subject.id,
                property,
                before: show(mismatch[1]),
                after: show(mismatch[2]),
                hint: text,
            };
            return { finding, mend, difference };
        });
    });
    return causes.group(rows.filter(({ difference }) => !ignore(difference))).map(([first, ...rest]) => {
        const others = rest.map(({ difference }) => difference);
        const hint = `${first.difference.hint} ${others.length} more differences have this cause.`;
        return others.length > 0 ? { ...first.difference, hint, others } : first.difference;
    });
}

function checkWatch(watch: Record<string, object> = {}): Record<string, object> {
    Object.entries(watch).forEach(([key, each]) => check(Object(each) === each, `watch["${key}"]`, "an object", each));
    return watch;
}

async function callGameAsync<T>(name: string, callback: () => T | Promise<T>): Promise<T> {
    try {
        return await callback();
    } catch (error) {
        throw new Failure("invalidInput", `${name} threw: ${messageOf(error)}`);
    }
}
