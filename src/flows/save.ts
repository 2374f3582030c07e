import { check, checkName } from "../common/checks.js";
import { guard, notify } from "../common/notify.js";
import type { ISave } from "../common/records.js";
import { Failure, type Result } from "../common/result.js";
import type { IScope, ISlotInfo, SaveKind } from "../common/slotInfo.js";
import { copyPlainValue } from "../values/freeValues.js";
import { type IThumbnailHold, isThumbnailHold } from "../pictures/thumbnailHold.js";
import { Player } from "../players/player.js";
import { Capture } from "../snapshot/capture.js";
import { has, type Parts, partsOf } from "../snapshot/parts.js";
import { Call } from "./call.js";
import type { IFlowContext } from "./context.js";
import { combine } from "./savedGame.js";
import type { Transitions } from "./transitions.js";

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

/** Captures the game now and stores it. Everything up to the store's queue happens before this returns. */
export async function saveAsync(
    context: IFlowContext,
    transitions: Transitions,
    kind: SaveKind,
    name: string | undefined,
    options?: ISaveOptions,
): Promise<Result<{ info: ISlotInfo }>> {
    const { playthrough, slots, thumbnails, events, report } = context;
    const call = new Call(context);
    try {
        call.refuseWithoutAuthority();
        const named = kind === "manual" ? checkName("A slot's name", name!) : FixedSlots[kind];
        const { scope, summary, thumbnail } = options ?? {};
        const parts = partsOf(scope, call.report);
        const isSource = thumbnail === undefined || thumbnail instanceof Player || isThumbnailHold(thumbnail);
        check(isSource, "thumbnail", "a Player or a thumbnail hold", thumbnail);

        const save = captureSave(context, transitions, call, kind, parts, summary);
        if (kind === "checkpoint") {
            const earlier = playthrough.checkpoint;
            playthrough.checkpoint = parts && earlier ? combine(earlier, save, context.settings) : save;
        }
        const claimSlot = playthrough.beginSlotChange();
        let slot = "";
        const written = await slots.writeAsync({
            slot: playthrough.run ?? named,
            save,
            picture: thumbnails.takeForSave(
                kind,
                thumbnail instanceof Player ? (thumbnail.camera ?? undefined) : thumbnail,
            ),
            onSlot: (chosen) => {
                slot = chosen;
                thumbnails.forget(slot);
                notify(events.saveStarted, { slot, kind }, report);
            },
        });
        if (written.ok) {
            claimSlot(slot);
        }
        const result = call.finish(written);
        notify(events.saveFinished, { slot, result }, report);
        return result;
    } catch (error) {
        return call.fail(error);
    }
}

/** Keeps the game as it is now in memory, for `rewindAsync`. */
export function addRewindPoint(context: IFlowContext, transitions: Transitions): Result {
    const call = new Call(context);
    try {
        call.refuseWithoutAuthority();
        context.playthrough.addRewindPoint(captureSave(context, transitions, call, "auto", null, null));
        return call.succeed({});
    } catch (error) {
        return call.fail(error);
    }
}

function captureSave(
    { settings, world, playthrough }: IFlowContext,
    transitions: Transitions,
    call: Call,
    kind: SaveKind,
    parts: Parts,
    summary: unknown,
): ISave {
    transitions.refuseIfHalfBuilt();
    playthrough.refuseIfBlocked();
    // On a title screen, a timer or a pagehide listener would otherwise bury real progress under an empty world.
    if (
        kind !== "manual" &&
        settings.maps.size > 0 &&
        world.stage.map === null &&
        (has(parts, "world") || has(parts, "players"))
    ) {
        throw new Failure("busy", "No map is open yet. Load, travel or start a new game first.");
    }
    const copy = (value: unknown): unknown => copyPlainValue(value, "summary");
    const meta = {
        gameId: settings.gameId,
        version: settings.version,
        kind,
        savedAt: Date.now(),
        map: world.stage.map,
        location: playthrough.location,
        playTimeMs: playthrough.playTimeMs,
        newGamePlusCycle: playthrough.cycle,
        isRun: playthrough.run !== null,
        parts,
        // A fault in the menu's text is no reason to lose the save.
        summary:
            summary === undefined
                ? guard("getSummary", () => copy(settings.getSummary?.()), call.report)
                : copy(summary),
    };
    world.ownership.sort();
    return {
        meta,
        sections: world.keptState.capture(new Capture(world.stage.references(call.report), "strict"), parts),
    };
}
