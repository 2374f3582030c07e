import { check, checkName } from "../common/checks.js";
import { guard, notify } from "../common/notify.js";
import type { ISave } from "../common/records.js";
import { Failure, type Result } from "../common/result.js";
import type { IScope, ISlotInfo, SaveKind } from "../common/slotInfo.js";
import { nextTaskAsync, runSlicedAsync, type Steps } from "../format/steps.js";
import { controllerWatches } from "../motion/controllerWatches.js";
import { isThumbnailHold, type IThumbnailHold } from "../pictures/thumbnailHold.js";
import { Player } from "../players/player.js";
import { notInProgress } from "../playthrough/playthrough.js";
import { has, hasAnyPlayer, type Parts, partsOf } from "../state/parts.js";
import { copyPlainValue } from "../values/freeValues.js";
import { Call } from "./call.js";
import type { IFlowContext } from "./context.js";
import { later } from "./later.js";

/** What one save holds. */
export interface ISaveOptions {
    /** The parts to save, merged over what the slot holds. Default: everything. */
    scope?: IScope;
    /** Any small value for the game's own menu; a listing gives it back. Default: what `getSummary` returns. */
    summary?: unknown;
    /** Whose view to picture, or a picture taken earlier. Default: the first local player's. */
    thumbnail?: Player | IThumbnailHold;
}

const FixedSlots = { quick: "Quick Save", checkpoint: null, auto: null };
/** What a save gives when the game's own state rules it out. That is no failure, so it fires no event. */
const Refusals: readonly string[] = ["busy", "blocked", "notInProgress", "notAuthority"];

/** Captures the game now and stores it. Everything up to the store's queue happens before this returns. */
export async function saveAsync(
    context: IFlowContext,
    kind: SaveKind,
    name?: string,
    options?: ISaveOptions,
    call = new Call(context),
): Promise<Result<{ info: ISlotInfo }>> {
    const { playthrough, events, report } = context;
    const isAutomatic = kind === "auto" || kind === "checkpoint";
    const { run } = playthrough;
    let slot: string | undefined;
    const onSlot = (chosen: string): void => {
        slot = chosen;
        context.thumbnails.forget(slot);
        notify(events.saveStarted, { slot, kind }, report);
    };
    let result = await writeAsync(context, call, kind, name, options ?? {}, onSlot).catch((error) => call.fail(error));
    // Nobody may be awaiting an automatic save, so its failure is announced.
    if (isAutomatic && !result.ok && !Refusals.includes(result.status) && !(context.isDisposed && !slot)) {
        slot ??= run ?? (kind === "auto" ? "Autosave" : "Checkpoint");
        if (result.status !== "conflict") {
            call.report({
                code: "saveFailed",
                message: `"${slot}" was not saved (${result.status}): ${result.message}`,
            });
        }
    }
    result = call.finish(result);
    if (slot !== undefined) {
        notify(events.saveFinished, { slot, result }, report);
    }
    return result;
}

/** Keeps the game as it is now in memory, for `rewindAsync`. */
export function addRewindPoint(context: IFlowContext): Result {
    const call = new Call(context);
    try {
        context.playthrough.addRewindPoint(captureWhole(context, call));
        return call.succeed({});
    } catch (error) {
        return call.fail(error);
    }
}

/** The whole game as it is now, for a save that stays in memory. Throws what refuses it. */
export function captureWhole(context: IFlowContext, call: Call, hasSummary = false): ISave {
    call.refuseWithoutAuthority();
    refuseIfNotWhole(context, null);
    if (hasNoMap(context)) {
        throw noMapFailure();
    }
    return captureSave(context, call, "auto", null, hasSummary ? undefined : null);
}

async function writeAsync(
    context: IFlowContext,
    call: Call,
    kind: SaveKind,
    name: string | undefined,
    { scope, summary, thumbnail }: ISaveOptions,
    onSlot: (slot: string) => void,
): Promise<Result<{ info: ISlotInfo }>> {
    const { playthrough, slots, thumbnails } = context;
    call.refuseWithoutAuthority();
    const named = kind === "manual" ? checkName("A slot's name", name!) : FixedSlots[kind];
    const parts = partsOf(scope, call.report);
    const isSource = thumbnail === undefined || thumbnail instanceof Player || isThumbnailHold(thumbnail);
    check(isSource, "thumbnail", "a Player or a thumbnail hold", thumbnail);
    refuseIfNotWhole(context, parts);

    // On a title or death screen, a timer or a pagehide listener would otherwise bury real progress.
    const isOfPlay = has(parts, "world") || hasAnyPlayer(parts);
    const onlyIfNoSave = isOfPlay && playthrough.checkMaySave(named === null);
    if (isOfPlay && kind !== "manual" && hasNoMap(context)) {
        const listing = onlyIfNoSave ? await slots.askAsync((each) => each.listAsync()) : undefined;
        throw listing?.ok && listing.slots.length > 0 ? notInProgress() : noMapFailure();
    }

    if (isOfPlay && kind === "auto") {
        context.world.refuseIfTornDown(call.report);
    }

    let checked: Promise<void> | undefined;
    const save = captureSave(context, call, kind, parts, summary, (check) => (checked = checkSoonAsync(check)));

    const earlier = playthrough.checkpoint;
    if (kind === "checkpoint") {
        playthrough.checkpoint = parts && earlier ? laidOver(earlier, save) : save;
    }
    const { checkpoint, epoch } = playthrough;
    const claimSlot = playthrough.beginSlotChange();
    const written = await slots.writeAsync({
        slot: playthrough.run ?? named,
        save,
        picture: thumbnails.takeForSave(
            kind,
            thumbnail instanceof Player ? (thumbnail.camera ?? undefined) : thumbnail,
        ),
        onSlot,
        onlyIfNoSave,
    });
    await checked;
    if (written.ok) {
        claimSlot(written.info.slot);
        if (has(parts, "world") && epoch === playthrough.epoch) {
            playthrough.onPlayed();
        }
    } else if (written.status === "notInProgress" && save.meta.isRun && !onlyIfNoSave) {
        // Another tab or device has ended the run.
        call.report({ code: "saveFailed", message: written.message });
        if (epoch === playthrough.epoch) {
            playthrough.endRun();
        }
    } else if (written.status === "notInProgress" && playthrough.checkpoint === checkpoint) {
        playthrough.checkpoint = earlier;
    }
    return written;
}

/** A part save laid over an older one. Only a load reads it, so it may wait for the code that loads. */
function laidOver(base: ISave, overlay: ISave): ISave {
    const save = { ...overlay };
    later.whenThere((code) => Object.assign(save, code.layOver(base, save)));
    return save;
}

/** Takes the first step now, which is all of a small game's, and the others in slices. */
function checkSoonAsync(check: Steps): Promise<void> | undefined {
    // The capture has used up this turn of the event loop, and the next task may still be part of that.
    return check.next().done
        ? undefined
        : nextTaskAsync()
              .then(nextTaskAsync)
              .then(() => runSlicedAsync(check));
}

function refuseIfNotWhole({ requests, playthrough, worldParts }: IFlowContext, parts: Parts): void {
    requests.refuseIfBuilding(parts);
    if (worldParts.maps.phase === "failed") {
        throw new Failure("busy", "The last map failed to open. Load, travel or start a new game first.");
    }
    playthrough.refuseIfBlocked();
}

/** Whether a game with maps has none open. */
export function hasNoMap({ settings, worldParts }: IFlowContext): boolean {
    return settings.maps.size > 0 && worldParts.maps.map === null;
}

function noMapFailure(): Failure {
    return new Failure("busy", "No map is open yet. Load, travel or start a new game first.");
}

function captureSave(
    { settings, world, worldParts, playthrough }: IFlowContext,
    call: Call,
    kind: SaveKind,
    parts: Parts,
    summary: unknown,
    defer?: (check: Steps) => void,
): ISave {
    const copy = (value: unknown): unknown => copyPlainValue(value, "summary");
    controllerWatches.get(worldParts.maps.scene)?.findUnlinked("save").forEach(call.report);
    const { playTimeMs, activeTimeMs } = playthrough;
    const meta = {
        gameId: settings.gameId,
        version: settings.version,
        kind,
        savedAt: Date.now(),
        map: worldParts.maps.map,
        location: playthrough.location,
        playTimeMs,
        ...(activeTimeMs < playTimeMs && { activeTimeMs }),
        newGamePlusCycle: playthrough.cycle,
        isRun: playthrough.run !== null,
        parts,
        // A fault in the menu's text is no reason to lose the save.
        summary:
            summary === undefined
                ? guard("getSummary", () => copy(settings.getSummary?.()), call.report)
                : copy(summary),
    };
    return { meta, sections: world.capture(parts, "strict", call.report, defer) };
}
